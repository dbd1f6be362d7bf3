//! Measures something beside its peer, and prints the ratio.

use std::fs;
use std::process::{Command, Stdio};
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

/// The most memory that a command and its children had at once, in KiB.
pub(crate) fn peak_memory(mut command: Command) -> u64 {
    fn resident(pid: &str) -> u64 {
        let status = fs::read_to_string(format!("/proc/{pid}/status")).unwrap_or_default();
        let own = status.lines().find_map(|line| {
            line.strip_prefix("VmRSS:")?
                .trim_end_matches("kB")
                .trim()
                .parse()
                .ok()
        });
        let threads = fs::read_dir(format!("/proc/{pid}/task"))
            .into_iter()
            .flatten()
            .flatten();
        let children = String::from_iter(
            threads.filter_map(|thread| fs::read_to_string(thread.path().join("children")).ok()),
        );
        own.unwrap_or(0) + children.split_whitespace().map(resident).sum::<u64>()
    }
    let (mut child, mut peak) = (command.stdout(Stdio::null()).spawn().unwrap(), 0);
    while child.try_wait().unwrap().is_none() {
        peak = peak.max(resident(&child.id().to_string()));
        std::thread::sleep(Duration::from_millis(5));
    }
    assert!(child.wait().unwrap().success());
    peak
}

/// Prints two results of [`peak_memory`], and their ratio.
pub(crate) fn compare_memory(what: &str, peer_name: &str, ours: u64, peer: u64) {
    let [ours, peer] = [ours, peer].map(|kib| kib as f64 / 1024.0);
    println!(
        "{what:<44} {ours:>5.0} MiB  {peer_name:<28} {peer:>5.0} MiB  {:>6.3}",
        ours / peer
    );
}
