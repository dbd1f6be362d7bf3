//! Counts each kernel's loads and stores at run time, with the LLVM pass in `pass/`.

use offload_runtime::Device;

mod kernels {
    offload_runtime::include_kernels!("counted");
}

/// The length of the table in `kernels/counts.c`.
const MAX_KERNELS: usize = 8;

fn main() -> offload_runtime::Result<()> {
    let device = Device::best()?;
    let (mut signal, mut smoothed) = (vec![0.0; 1000], vec![0.0; 1000]);
    kernels::ramp(&device, &mut signal)?;
    kernels::smooth(&device, &signal, &mut smoothed)?;
    assert_eq!(smoothed, signal, "a ramp is smooth already");

    // The raw route: `read_counts` has no mark, so it has only a `sys` binding.
    let mut counts = [kernels::sys::AccessCount {
        name: [0; 32],
        loads: 0,
        stores: 0,
    }; MAX_KERNELS];
    // SAFETY: `counts` is as long as the table, and no kernel is running.
    device.run(|| unsafe { kernels::sys::read_counts(counts.as_mut_ptr()) })?;

    println!(
        "{:<8} {:>6} {:>6}   on {device}",
        "kernel", "loads", "stores"
    );
    for count in counts.iter().filter(|count| count.name[0] != 0) {
        let name = String::from_utf8_lossy(&count.name);
        println!(
            "{:<8} {:>6} {:>6}",
            name.trim_end_matches('\0'),
            count.loads,
            count.stores
        );
    }
    Ok(())
}
