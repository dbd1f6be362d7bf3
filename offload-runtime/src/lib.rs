//! Runs OpenMP target regions from Rust, on a GPU or the host-offload device.
//!
//! `offload-build` compiles the regions in a build script. [`include_kernels!`] brings in their
//! bindings, and a [`Device`] says where they run.
//!
//! ```
//! use offload_runtime::Device;
//!
//! let device = Device::best()?;
//! println!("running on {device}");
//! # Ok::<(), offload_runtime::Error>(())
//! ```
//!
//! The features `ndarray`, `num-complex` and `half` add `AsInput` and `AsOutput`, through which
//! wrappers take those crates' types.

mod call;
mod choice;
mod complex;
mod device;
mod error;
#[cfg(any(feature = "half", feature = "ndarray", feature = "num-complex"))]
mod interop;
mod mapping;
mod memory;
mod task;
mod timing;

pub use bytemuck;
pub use bytemuck::Pod;
pub use call::{DeviceInput, DeviceOutput, Input, Output};
pub use call::{HostInput, HostOutput, SingleInput, SingleOutput};
pub use complex::Complex;
pub use device::Device;
pub use error::{Error, ErrorKind, Result};
#[cfg(feature = "ndarray")]
pub use interop::ArrayOutput;
#[cfg(any(feature = "half", feature = "ndarray", feature = "num-complex"))]
pub use interop::{AsInput, AsOutput};
pub use mapping::{DataScope, Mapped, MappedMut};
pub use memory::{DeviceBuffer, DeviceSlice, DeviceSliceMut, PinnedBuffer};
pub use task::Task;
pub use timing::Timing;

/// Expands to the bindings of the library that the build script compiled under this name.
///
/// The module `sys` has a raw binding for every function with C linkage that the sources define.
/// Beside it is one wrapper for each function that is marked `OFFLOAD_SAFE` or `OFFLOAD_UNSAFE`.
///
/// ```ignore
/// mod kernels {
///     offload_runtime::include_kernels!("vector");
/// }
/// ```
#[macro_export]
macro_rules! include_kernels {
    ($name:literal $(,)?) => {
        #[allow(unused_imports)]
        use $crate::__private as __offload;
        ::core::include!(::core::concat!(
            ::core::env!(
                "OUT_DIR",
                "`include_kernels!` needs a build script that calls offload-build"
            ),
            "/offload/",
            $name,
            "/bindings.rs"
        ));
    };
}

#[doc(hidden)]
#[path = "private.rs"]
pub mod __private;
