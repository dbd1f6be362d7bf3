//! Runs kernels from Rust, on a GPU or on the CPU.
//!
//! `offload-build` compiles the kernels in a build script, and [`include_kernels!`] brings in a safe
//! function for each. A [`Device`] says where it runs. It takes slices, or a [`DeviceBuffer`] that
//! stays on the device between calls:
//!
//! ```ignore
//! mod kernels {
//!     offload_runtime::include_kernels!("vector");
//! }
//!
//! let device = offload_runtime::Device::best()?;
//! let mut sums = device.zeroed::<f32>(3)?;
//! kernels::vector_add(&device, &[1.0, 2.0, 3.0], &[4.0, 5.0, 6.0], &mut sums)?;
//! assert_eq!(sums.to_vec()?, [5.0, 7.0, 9.0]);
//! ```
//!
//! `offload-build` shows the C of `vector_add`. Devices and their memory also work without kernels:
//!
//! ```
//! let device = offload_runtime::Device::best()?;
//! let buffer = device.upload(&[1, 2, 3])?;
//! println!("{:?} is on {device}", buffer.to_vec()?);
//! # Ok::<(), offload_runtime::Error>(())
//! ```
//!
//! [`Device::spawn`] runs work in the background, and [`Device::time`] measures it. The features
//! `ndarray`, `num-complex` and `half` add `AsInput` and `AsOutput`, through which kernels take those
//! crates' types.
//!
//! The machine needs Linux and LLVM, which `cargo offload setup`, from `offload-cli`, installs.
//! NVIDIA code has run only on an emulator, and AMD code not at all.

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
