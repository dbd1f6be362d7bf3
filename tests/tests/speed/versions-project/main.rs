//! Prints its sums, and copies each library's image in use to the folder that it is given.

use offload_runtime::{Device, Result};
use std::fs;

macro_rules! libraries {
    ($($module:ident $name:literal)*) => {
        $(mod $module { offload_runtime::include_kernels!($name); })*
    };
}
libraries!(linked "linked" passed "passed" math "math" linked_math "linked_math");

fn copy_image(address: usize, name: &str) {
    let holds = |line: &&str| {
        let ends = line.split(['-', ' ']).map(|it| usize::from_str_radix(it, 16));
        let ends = Vec::from_iter(ends.take(2).flatten());
        (ends[0]..ends[1]).contains(&address)
    };
    let maps = fs::read_to_string("/proc/self/maps").unwrap();
    let path = maps.lines().find(holds).unwrap().rsplit(' ').next().unwrap();
    fs::copy(path, format!("{}/{name}", std::env::args().nth(1).unwrap())).unwrap();
}

fn main() -> Result<()> {
    let device = &Device::best()?;
    let x = Vec::from_iter((0..1003).map(|i| 1.0 + (i * i % 977) as f32 / 3001.0));
    let unfused = Vec::from_iter(x.iter().map(|x| x * x - 1.0));
    assert_ne!(unfused, Vec::from_iter(x.iter().map(|x| x.mul_add(*x, -1.0))));
    let (mut y, mut z) = (x.clone(), x.clone());
    macro_rules! check {
        ($library:ident) => {
            $library::squares(device, &x, &mut y)?;
            $library::other_squares(device, &x, &mut z)?;
            assert!(y == unfused && z == unfused);
            let sums = ($library::sum(device, &x)?, $library::sum_by_calls(device, &x)?);
            println!("{sums:?}");
            copy_image($library::address(device)?, stringify!($library));
        };
    }
    check!(linked);
    check!(passed);

    let is_close = |got: &[f32], exact: fn(f64) -> f64| {
        let units = |(got, x): (&f32, &f32)| got.to_bits().abs_diff((exact((*x).into()) as f32).to_bits());
        got.iter().zip(&x).map(units).all(|units| units <= 4)
    };
    math::waves(device, &x, &mut y, &mut z)?;
    assert!(is_close(&y, f64::exp) && is_close(&z, f64::sin));
    linked_math::waves(device, &x, &mut y, &mut z)?;
    assert!(is_close(&y, f64::exp) && is_close(&z, f64::sin));
    Ok(())
}
