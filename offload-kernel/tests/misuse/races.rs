use core::cell::Cell;
use offload_kernel::kernel;

#[kernel]
fn whole_slice(#[index(n)] i: usize, n: usize, out: &mut [f32]) {
    out[i] = n as f32;
}

#[kernel]
fn one_total(#[each] x: &f32, total: &mut f32) {
    *total += x;
}

#[kernel]
fn cells(#[each] x: &u8, bins: &[Cell<u32>]) {
    bins[usize::from(*x)].set(1);
}

#[kernel]
fn one_cell(#[each] x: &u32, last: &Cell<u32>) {
    last.set(*x);
}

#[kernel]
fn pointer(#[each] _x: &f32, _out: *mut f32) {}

type Hidden<'a> = &'a mut [f32];

#[kernel]
fn behind_an_alias(#[each] x: &f32, out: Hidden<'_>) {
    out[0] = *x;
}

fn main() {}
