use offload_runtime::{Device, Result};

mod k {
    offload_runtime::include_kernels!("k");
}

fn main() -> Result<()> {
    let device = Device::best()?;
    let error = unsafe { k::run(&device, ["unused"]) }.unwrap_err();
    println!("{}", error.to_string().lines().next().unwrap());
    let (mut numbers, mut cells) = ([1, 2], device.upload(&[1.0; 6])?);
    k::shift(&device, 10, &mut numbers)?;
    let mut grid = k::Grid { width: 2, height: 3, cells: &mut cells };
    let total = k::brighten(&device, &mut grid)?;
    println!("{numbers:?} {total} {}", k::twice(&device, 21_i64)?);

    let mut empty = k::Grid { width: 0, height: 0, cells: &mut [] };
    println!("{:?}", k::brighten(&device, &mut empty).unwrap_err().kind());
    for size in [100 << 20, 1 << 20] {
        let size = k::Pool::open(&device, size).and_then(|pool| pool.size());
        println!("{:?}", size.map_err(|error| error.kind()));
    }
    Ok(())
}
