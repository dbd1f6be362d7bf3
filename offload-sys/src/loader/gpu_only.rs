//! The kernels that use LLVM's extensions for GPUs, and would compute something else on `cpu`.

use super::{Cause, Library, Problem};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Mutex, PoisonError};

/// The host's address for each, and why it needs a GPU.
static KERNELS: Mutex<Vec<(usize, &str)>> = Mutex::new(Vec::new());
/// It spares other programs' launches the lock.
static ARE_ANY: AtomicBool = AtomicBool::new(false);

pub(super) fn add(library: &Library) {
    let mut kernels = KERNELS.lock().unwrap_or_else(PoisonError::into_inner);
    kernels.extend(library.gpu_only());
    ARE_ANY.store(!kernels.is_empty(), Ordering::Release);
}

/// For a launch on `cpu`.
pub(super) fn check(region: usize) -> Result<(), Problem> {
    if !ARE_ANY.load(Ordering::Acquire) {
        return Ok(());
    }
    let kernels = KERNELS.lock().unwrap_or_else(PoisonError::into_inner);
    match kernels.iter().find(|(address, _)| *address == region) {
        None => Ok(()),
        Some((_, reason)) => Err(Problem::new(
            Cause::NoImage,
            *reason,
            "run it on a GPU, or write it with `teams`, `parallel` and the standard `omp_` routines",
        )),
    }
}
