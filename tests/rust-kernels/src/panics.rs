use offload_kernel::kernel;

#[inline(never)]
fn checked(x: u32) -> u32 {
    assert!(x != 13, "13 is unlucky");
    assert!(x != 14, "{x} is too near");
    x.clamp(1, 4)
}

#[kernel(reduce = sum)]
pub fn risky(#[each] x: u32) -> u32 {
    checked(x) + checked(x / 2)
}

#[kernel]
pub fn doomed(#[index(n)] _: usize, n: usize) {
    assert!(n == usize::MAX);
    unreachable!()
}

fn branches(depth: u32) -> u32 {
    assert!(depth != 3, "deep enough");
    if depth < 2 {
        depth
    } else {
        branches(depth - 1) ^ branches(depth / 2).rotate_left(1)
    }
}

#[kernel]
pub fn recursive(#[each] x: &mut u32) {
    *x = branches(*x);
}
