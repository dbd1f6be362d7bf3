use offload_runtime::Device;

mod kernels {
    offload_runtime::include_kernels!("vector");
}

fn main() -> offload_runtime::Result<()> {
    let device = Device::best()?;
    let (a, b) = (vec![1.0; 1024], vec![2.0; 1024]);
    let mut c = vec![0.0; 1024];
    kernels::vector_add(&device, &a, &b, &mut c)?;
    assert!(c.iter().all(|sum| *sum == 3.0));
    println!("Added {} pairs on {device}", c.len());
    Ok(())
}
