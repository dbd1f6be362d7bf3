//! OpenMP for checked code, in place of libomp.
//!
//! A kernel gets many teams and threads, whatever the machine has, and they take turns in a fixed
//! order. As on a GPU, a task runs at once and a nested parallel region has one thread.

mod fibers;
mod heap;
mod locks;
mod loops;
mod routines;
mod tasks;
mod teams;

pub(crate) use fibers::Fibers;
pub(crate) use teams::{Team, Thread, pass_turn};

/// An `ident_t`, or another pointer that is not followed.
type Unused = *const std::ffi::c_void;
