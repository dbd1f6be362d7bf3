//! `main SIDE WORKLOAD SIZE REPEATS`, where the side is `offload` or `rayon`. It prints the seconds
//! that each part took, then a checksum. main.c does the same for clang's driver.

mod with_offload;
mod with_rayon;

use std::time::Instant;

/// The shortest time of each part.
struct Best([f64; 5]);

impl Best {
    fn time<T>(&mut self, part: usize, work: impl FnOnce() -> T) -> T {
        let start = Instant::now();
        let result = std::hint::black_box(work());
        self.0[part] = self.0[part].min(start.elapsed().as_secs_f64());
        result
    }
}

fn ramp(len: usize) -> Vec<f32> {
    Vec::from_iter((0..len).map(|i| i as f32 / len as f32))
}

/// A square grid's temperatures, and the weights of its inner rows. The sides are held at zero.
fn plate(width: usize) -> (Vec<f64>, Vec<f32>) {
    let is_side = |i| (i + 1) % width < 2;
    let cells = (0..width * width).map(|i| if is_side(i) { 0.0 } else { (i % 7) as f64 });
    let weights = (0..width * (width - 2)).map(|i| if is_side(i) { 0.0 } else { 0.25 });
    (cells.collect(), weights.collect())
}

fn main() -> offload_runtime::Result<()> {
    let args = Vec::from_iter(std::env::args());
    let [size, repeats] = [3, 4].map(|index| args[index].parse().unwrap());
    let best = &mut Best([f64::INFINITY; 5]);
    let checksum = match (&*args[1], &*args[2]) {
        ("offload", "stream") => with_offload::stream(best, size, repeats)?,
        ("offload", "heat") => with_offload::heat(best, size, repeats)?,
        ("offload", "small") => with_offload::small(best, size, repeats)?,
        ("offload", kernel) => with_offload::elementwise(kernel, best, size, repeats)?,
        ("rayon", "stream") => with_rayon::stream(best, size, repeats),
        ("rayon", "heat") => with_rayon::heat(best, size, repeats),
        ("rayon", "small") => with_rayon::small(best, size, repeats),
        ("rayon", kernel) => with_rayon::elementwise(kernel, best, size, repeats),
        unknown => panic!("there is no {unknown:?}"),
    };
    for seconds in best.0.iter().filter(|seconds| seconds.is_finite()) {
        println!("{seconds}");
    }
    println!("{checksum}");
    Ok(())
}
