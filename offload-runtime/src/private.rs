//! What generated bindings use. It has no stable interface.
//!
//! Their `unsafe` is in these macros, so that a crate which forbids unsafe code can include them.
//! The C author's mark and the generator's checks are what make it sound.

pub use crate::call::{
    Argument, Call, Caught, Check, Handle, Int, Launch, Strings, Use, infer, run_main,
};
pub use crate::{__foreign as foreign, __library as library, __pod as pod, __vouched as vouched};
pub use crate::{Complex, Device, DeviceInput, DeviceOutput, Input, Output, Result};
pub use crate::{HostInput, HostOutput, Pod, SingleInput, SingleOutput};
pub use offload_sys::loader::Library;

#[doc(hidden)]
#[macro_export]
macro_rules! __foreign {
    ($($items:tt)*) => {
        unsafe extern "C" { $($items)* }
    };
}

#[doc(hidden)]
#[macro_export]
macro_rules! __library {
    ($name:ident, $symbol:literal) => {
        fn $name() -> &'static $crate::__private::Library {
            unsafe extern "C" {
                #[link_name = $symbol]
                safe static LIBRARY: $crate::__private::Library;
            }
            &LIBRARY
        }
    };
}

#[doc(hidden)]
#[macro_export]
macro_rules! __pod {
    ($name:ty) => {
        unsafe impl $crate::bytemuck::Zeroable for $name {}
        unsafe impl $crate::bytemuck::Pod for $name {}
    };
}

#[doc(hidden)]
#[macro_export]
macro_rules! __vouched {
    ($call:expr) => {
        unsafe { $call }
    };
}
