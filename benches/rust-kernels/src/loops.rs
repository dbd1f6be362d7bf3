use offload_kernel::kernel;

#[kernel]
pub fn saxpy(a: f32, #[each] x: &f32, #[each] y: &mut f32) {
    *y += a * x;
}

#[kernel(reduce = sum)]
pub fn dot(#[each] x: &f64, #[each] y: &f64) -> f64 {
    x * y
}

/// A five-point stencil, with an iteration for each cell.
#[kernel]
pub fn cells(#[index(n, n)] (row, column): (usize, usize), n: usize, old: &[f64], #[each] new: &mut f64) {
    if row > 0 && row < n - 1 && column > 0 && column < n - 1 {
        let i = row * n + column;
        *new = 0.25 * (old[i - n] + old[i + n] + old[i - 1] + old[i + 1]);
    }
}

/// The same, with one for each row.
#[kernel]
pub fn rows(#[index] row: usize, n: usize, old: &[f64], #[each(n)] new: &mut [f64]) {
    if row > 0 && row < n - 1 {
        let [above, here, below] = [row - 1, row, row + 1].map(|row| &old[row * n..][..n]);
        for i in 1..n - 1 {
            new[i] = 0.25 * (above[i] + below[i] + here[i - 1] + here[i + 1]);
        }
    }
}
