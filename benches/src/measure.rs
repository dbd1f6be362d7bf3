//! Times something beside its peer, and prints the ratio.

use std::time::{Duration, Instant};

/// How long `work` takes.
pub(crate) fn time<T>(work: impl FnOnce() -> T) -> Duration {
    let start = Instant::now();
    std::hint::black_box(work());
    start.elapsed()
}

/// Takes `rounds` samples of each side in turn, after one to warm up, and prints their medians and
/// the median ratio with its quartiles. Each side returns the time that counts.
pub(crate) fn compare(
    what: &str,
    peer_name: &str,
    rounds: usize,
    mut ours: impl FnMut() -> Duration,
    mut peer: impl FnMut() -> Duration,
) {
    let samples = Vec::from_iter(
        (0..=rounds)
            .map(|_| (ours().as_secs_f64(), peer().as_secs_f64()))
            .collect::<Vec<_>>()
            .into_iter()
            .skip(1),
    );
    let quartiles = |value: fn(&(f64, f64)) -> f64| {
        let mut values = Vec::from_iter(samples.iter().map(value));
        values.sort_by(f64::total_cmp);
        [1, 2, 3].map(|quarter| values[(values.len() - 1) * quarter / 4])
    };
    let [ours, peer] = [quartiles(|pair| pair.0), quartiles(|pair| pair.1)]
        .map(|seconds| Duration::from_secs_f64(seconds[1]));
    let [low, ratio, high] = quartiles(|pair| pair.0 / pair.1);
    println!(
        "{what:<44} {ours:>9.1?}  {peer_name:<28} {peer:>9.1?}  {ratio:>6.3} ({low:.3} to {high:.3})"
    );
}
