use offload_kernel::kernel;

#[kernel(reduce = min, for(f32, f64, i32, u32, i64, u64))]
pub fn least<T>(#[each] x: T) -> T {
    x
}

#[kernel(reduce = max, for(f32, f64, i32, u32, i64, u64))]
pub fn most<T>(#[each] x: T) -> T {
    x
}

#[kernel(reduce = sum)]
pub fn total(#[each] x: &i32) -> i32 {
    *x
}

#[kernel(reduce = sum)]
pub fn count_cells(
    #[index(rows, columns)] at: (usize, usize),
    rows: usize,
    columns: usize,
) -> usize {
    (at.0 < rows && at.1 < columns).into()
}

#[kernel(reduce = sum)]
pub fn tenths(#[index(count)] index: usize, count: usize) -> f32 {
    if index < count { 0.1 } else { 0.0 }
}
