use offload_kernel::kernel;

#[kernel]
fn no_count(#[index] _i: usize) {}

#[kernel]
fn no_width(#[each] _row: &mut [f32]) {}

#[kernel]
fn unknown_width(#[each(columns)] _row: &mut [f32]) {}

#[kernel]
fn narrow_index(#[index] _i: u32, #[each] _x: &f32) {}

#[kernel]
fn lost_result(#[each] x: &f32) -> f32 {
    *x
}

#[kernel(reduce = product)]
fn unknown_reduction(#[each] x: &f32) -> f32 {
    *x
}

#[kernel(reduce = sum)]
fn small_sum(#[each] x: &u8) -> u8 {
    *x
}

#[kernel]
fn unlisted<T>(#[each] _x: &T) {}

#[kernel]
unsafe fn promised(#[each] _x: &f32) {}

#[kernel]
struct Kernel;

fn main() {}
