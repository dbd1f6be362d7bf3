//! The sanitizer: a shared library that checks each access of `cpu` code, and runs its teams.
//!
//! The build script compiles it, always optimised, when `OFFLOAD_SANITIZE` is set. It uses only the
//! standard library. `docs/architecture.md` explains the method.

mod access;
mod bounds;
mod bulk;
mod construct;
mod interface;
mod launch;
mod loader;
mod memory;
mod ompt;
mod openmp;
mod owner;
mod races;
mod reports;
mod site;
mod system;

use std::sync::{Mutex, MutexGuard, PoisonError};

fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

/// Defines functions for instrumented code. `offload-build` finds them by their prefix, and sends
/// each call of the plain name to them.
macro_rules! exports {
    ($($(#[$attribute:meta])* fn $name:ident($($parameter:tt)*) $(-> $result:ty)? $body:block)*) => {$(
        $(#[$attribute])*
        #[allow(non_snake_case)]
        #[unsafe(export_name = concat!("offload_sanitizer_", stringify!($name)))]
        unsafe extern "C" fn $name($($parameter)*) $(-> $result)? $body
    )*};
}
use exports;
