//! Compares Rust on a device with the same Rust on the host. With an argument, it panics there.

use maths::{Direction, Pair, Particle};
use offload_runtime::Device;

mod kernels {
    offload_runtime::include_kernels!("mixed");
}

fn main() {
    if std::env::args().len() > 1 {
        panic_on_device();
    } else {
        println!("mix(1) = {}", compare());
    }
}

fn expected(i: u32) -> u32 {
    let mut particle = Particle {
        steps: 0,
        place: Pair(1.5, i as f32),
        history: [[0.0, 0.25], [0.0; 2]],
    };
    maths::swap(&mut particle.place);
    let direction = if i % 2 == 1 {
        Direction::Back
    } else {
        Direction::Forward
    };
    let bits = maths::advance(&mut particle, direction, &(i as f32));
    let wide = maths::widen(
        i as i8,
        i.is_multiple_of(3),
        (!i.is_multiple_of(5)).then_some(&300),
    );
    (maths::mix(i) + bits + u32::from(particle.steps)).wrapping_add_signed(wide.into())
}

fn compare() -> u32 {
    let (device, mut out) = (Device::best().unwrap(), vec![0; 1000]);
    assert_eq!(
        kernels::compute(&device, &mut out).unwrap(),
        1,
        "it ran on the host"
    );
    assert_eq!(out, Vec::from_iter((0..1000).map(expected)));
    for count in 0..5 {
        let on_host = maths::library_calls(&[1, 2, 3, 4, 1, 2, 0, 0], count as usize);
        assert_eq!(kernels::risky(&device, count).unwrap(), on_host);
    }
    // SAFETY: it only does arithmetic.
    unsafe { kernels::sys::mix_on_host(1) }
}

fn panic_on_device() {
    println!(
        "went on with {:?}",
        kernels::risky(&Device::best().unwrap(), 13)
    );
}

#[test]
fn rust_on_the_device_equals_rust_on_the_host() {
    assert_eq!(compare(), maths::mix(1));
}

#[test]
fn a_panic_stops_the_program() {
    if std::env::var_os("PANIC_NOW").is_some() {
        return panic_on_device();
    }
    let output = std::process::Command::new(std::env::current_exe().unwrap())
        .args(["a_panic_stops_the_program", "--nocapture"])
        .env("PANIC_NOW", "1")
        .output()
        .unwrap();
    let text = String::from_utf8_lossy(&[output.stdout, output.stderr].concat()).into_owned();
    assert!(
        !output.status.success() && !text.contains("went on"),
        "{text}"
    );
    let can_print = !Device::best().unwrap().to_string().contains("gfx");
    assert!(
        !can_print || text.contains("13 is unlucky") && text.contains("maths/src/lib.rs:"),
        "{text}"
    );
}
