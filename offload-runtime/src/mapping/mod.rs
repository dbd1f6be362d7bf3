//! Lends host memory to a device without letting the runtime abort.
//!
//! The runtime aborts when a mapping overlaps another or does not fit. So a range is first claimed,
//! and its device memory is allocated, while an error can still be returned.

mod claim;
mod extents;
mod links;
mod map_type;
mod mirror;
mod record;
mod scope;
mod stack;

pub(crate) use claim::{Claim, HostRange, observe_constructs};
pub(crate) use extents::{Extent, Extents};
pub(crate) use mirror::Mirror;
pub(crate) use record::Record;
pub use scope::{DataScope, Mapped, MappedMut};
pub(crate) use stack::Frame;
