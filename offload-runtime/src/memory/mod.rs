//! Memory that stays on a device.

mod buffer;
pub(crate) mod isolated;
pub(crate) mod pages;
pub(crate) mod pinned;
pub(crate) mod raw;
mod span;
mod view;

pub use buffer::DeviceBuffer;
pub use pinned::PinnedBuffer;
pub(crate) use span::Span;
pub use view::{DeviceSlice, DeviceSliceMut};
