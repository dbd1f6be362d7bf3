//! What makes `cpu` fast must not change a result. The benchmarks show how fast it is.

mod launches;
#[cfg(target_arch = "x86_64")]
mod versions;
