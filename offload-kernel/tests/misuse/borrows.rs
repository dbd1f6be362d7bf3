use offload_kernel::kernel;

#[kernel]
fn keeps_its_element(#[each] _x: &'static mut f32) {}

fn main() {}
