//! Lends host memory to a device without letting the runtime abort.
//!
//! The runtime aborts when a mapping overlaps another or does not fit. So a range is first claimed,
//! and its device memory is allocated, while an error can still be returned.

mod claim;
mod extents;
mod mirror;
mod scope;

pub(crate) use claim::{Claim, HostRange, observe_constructs};
pub(crate) use extents::{Extent, Extents};
pub(crate) use mirror::Mirror;
pub use scope::{DataScope, Mapped, MappedMut};
