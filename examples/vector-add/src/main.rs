//! Adds two vectors on the best device, and checks the result.

#![forbid(unsafe_code)]

use offload_runtime::Device;

mod kernels {
    offload_runtime::include_kernels!("vector");
}

fn main() -> offload_runtime::Result<()> {
    let device = Device::best()?;
    let a: Vec<f32> = (0..1 << 20).map(|i| i as f32).collect();
    let b: Vec<f32> = a.iter().map(|x| 2.0 * x).collect();
    let mut c = vec![0.0; a.len()];

    kernels::vector_add(&device, &a, &b, &mut c)?;

    assert!(
        c.iter().zip(&a).all(|(sum, x)| *sum == 3.0 * x),
        "wrong sums"
    );
    println!("added {} numbers on {device}: verified", c.len());
    Ok(())
}
