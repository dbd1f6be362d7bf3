//! Prints the route that each kind of launch takes.

use offload_runtime::{Device, Result};

mod kernels {
    offload_runtime::include_kernels!("k");
}

mod chooser {
    offload_runtime::include_kernels!("chooser");
}

/// Prints whether each kind of region is optimised on the host.
fn on_the_host(device: &Device) -> Result<()> {
    // SAFETY: neither takes a pointer.
    let by_clause = device.run(|| unsafe { [kernels::sys::region_with_if(0), kernels::sys::region_with_device()] })?;
    // SAFETY: neither takes an argument.
    let by_default = device.run(|| unsafe {
        [chooser::sys::choose_the_host(), kernels::sys::plain_region(), kernels::sys::plain_region()]
    })?;
    println!("{by_clause:?} {by_default:?} {}", kernels::plain_region(device)?);
    Ok(())
}

fn main() -> Result<()> {
    let device = &Device::best()?;
    if std::env::args().len() > 1 {
        return on_the_host(device);
    }
    // The runtime loads a device's image at its first launch.
    assert_eq!([kernels::count(device)?, kernels::count(device)?], [1, 2]);
    if !device.is_gpu() {
        let other = &Device::all()?[1];
        let counts = [other, other, device].map(|it| kernels::count(it).unwrap());
        assert_eq!(counts, [1, 2, 3]);
        assert_eq!(kernels::lost_last_values(device, 200)?, 0);
        // SAFETY: it takes no argument.
        assert_eq!(device.run(|| unsafe { chooser::sys::teams_seen_from_teams() })?, 2);
    }
    assert_eq!(kernels::mapped_parts(device)?, 11);
    assert_eq!(kernels::many_arguments(device)?, 6975.0);

    let (x, mut y) = ([1, 2, 3, 4, 5], [9; 5]);
    let route = |y: &[i32], second| {
        assert_eq!(y[1..], [second, 6, 8, 10]);
        y[0]
    };
    kernels::twice(device, &x, &mut y)?;
    let on_slices = route(&y, 4);
    let mut buffer = device.zeroed(8)?;
    kernels::twice(device, &device.upload(&x)?, &mut buffer.slice_mut(3..))?;
    let on_buffers = route(&buffer.to_vec()?[3..], 4);
    kernels::twice_and_more(device, &x, &mut y)?;
    let mixed = route(&y, 5);
    let digits = kernels::variables(device, &x)?;
    assert_eq!(digits / 10, 1647);
    kernels::twice_in_teams(device, &x, &mut y)?;
    println!("{:?}", [on_slices, on_buffers, mixed, digits % 10, route(&y, 4)]);
    Ok(())
}
