//! Runs a C program that CMake describes, and then calls its solver with data from Rust.

use offload_runtime::Device;

mod poisson {
    offload_runtime::include_kernels!("poisson");
}

fn main() -> offload_runtime::Result<()> {
    let device = Device::best()?;
    println!("The program, on {device}:");
    // SAFETY: the program checks its arguments, and has no global variables.
    let status = unsafe { poisson::run(&device, std::env::args_os().skip(1)) }?;
    if status != 0 {
        std::process::exit(status);
    }

    const SIDE: usize = 9;
    let (mut source, mut solution) = ([0.0; SIDE * SIDE], [0.0; SIDE * SIDE]);
    source[SIDE * SIDE / 2] = 1000.0;
    poisson::poisson_solve(&device, SIDE as i32, 60, &source, &mut solution)?;
    println!("Its solver, on a point source from Rust:");
    for row in solution.chunks(SIDE) {
        let cells = row.iter().map(|value| format!("{value:5.1}"));
        println!("{}", String::from_iter(cells));
    }
    Ok(())
}
