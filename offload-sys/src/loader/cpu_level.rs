//! Which versions of a `cpu` image this processor can run.

/// A level that this release does not know counts as too high.
#[cfg(target_arch = "x86_64")]
pub(super) fn can_run(level: &str) -> bool {
    macro_rules! has {
        ($($feature:tt),*) => { $(std::is_x86_feature_detected!($feature))&&* };
    }
    // The lists are those of the x86-64 psABI. Each processor with SSE4.2 has `lahf` too.
    let v2 = has!("cmpxchg16b", "popcnt", "sse3", "ssse3", "sse4.1", "sse4.2");
    let v3 = v2
        && has!(
            "avx", "avx2", "bmi1", "bmi2", "f16c", "fma", "lzcnt", "movbe"
        );
    match level {
        "x86-64-v2" => v2,
        "x86-64-v3" => v3,
        "x86-64-v4" => v3 && has!("avx512f", "avx512bw", "avx512cd", "avx512dq", "avx512vl"),
        _ => false,
    }
}

#[cfg(not(target_arch = "x86_64"))]
pub(super) fn can_run(_: &str) -> bool {
    false
}
