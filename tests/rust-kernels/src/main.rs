//! Its tests compare kernels on a device with the same functions on the host. The program itself
//! panics in a recursion, which loses a GPU.

mod blas;
mod calls;
mod panics;
mod shapes;
#[cfg(test)]
mod tests;

#[forbid(unsafe_code)]
mod kernels {
    offload_runtime::include_kernels!("checked");
}

fn main() {
    let device = offload_runtime::Device::best().unwrap();
    let mut depths = [1, 2];
    kernels::recursive(&device, &mut depths).unwrap();
    println!("{depths:?}");
    println!("went on with {:?}", kernels::recursive(&device, &mut [5]));
}
