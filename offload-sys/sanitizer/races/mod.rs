//! Finds two accesses to one place that nothing orders.
//!
//! The threads of a kernel take turns on one thread of the host, and each access has the time of
//! its turn. Forks, joins and barriers order a whole team at once. Only locks, fences and ordered
//! atomics need a vector clock, which is empty otherwise.

mod order;
mod shadow;

pub(crate) use order::{Clock, ThreadId};
pub(crate) use shadow::{Atomicity, Conflict, Shadow, Stamp};
