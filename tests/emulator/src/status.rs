//! The driver's error codes.

use std::ffi::CStr;

/// A `CUresult`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(transparent)]
pub(crate) struct Status(pub(crate) i32);

pub(crate) type Result<T = (), E = Status> = std::result::Result<T, E>;

macro_rules! statuses {
    ($($code:literal $name:ident $text:literal,)*) => {
        impl Status {
            $(pub(crate) const $name: Self = Self($code);)*

            /// Its name in `cuda.h`, and its description.
            pub(crate) fn words(self) -> Option<[&'static CStr; 2]> {
                let name = match self {
                    Self::SUCCESS => return Some([c"CUDA_SUCCESS", c"no error"]),
                    $(Self::$name => (concat!("CUDA_ERROR_", stringify!($name), "\0"), $text),)*
                    _ => return None,
                };
                Some([CStr::from_bytes_with_nul(name.0.as_bytes()).ok()?, name.1])
            }
        }
    };
}

statuses! {
    1 INVALID_VALUE c"invalid argument",
    2 OUT_OF_MEMORY c"out of memory",
    3 NOT_INITIALIZED c"initialization error",
    4 DEINITIALIZED c"driver shutting down",
    34 STUB_LIBRARY c"CUDA driver is a stub library",
    46 DEVICE_UNAVAILABLE c"the device is busy or unavailable",
    100 NO_DEVICE c"no CUDA-capable device is detected",
    101 INVALID_DEVICE c"invalid device ordinal",
    200 INVALID_IMAGE c"device kernel image is invalid",
    201 INVALID_CONTEXT c"invalid device context",
    209 NO_BINARY_FOR_GPU c"the image does not fit the device",
    214 ECC_UNCORRECTABLE c"uncorrectable ECC error encountered",
    215 UNSUPPORTED_LIMIT c"limit is not supported on this architecture",
    218 INVALID_PTX c"a PTX JIT compilation failed",
    222 UNSUPPORTED_PTX_VERSION c"the provided PTX was compiled with an unsupported toolchain",
    400 INVALID_HANDLE c"invalid resource handle",
    500 NOT_FOUND c"named symbol not found",
    600 NOT_READY c"device not ready",
    700 ILLEGAL_ADDRESS c"an illegal memory access was encountered",
    701 LAUNCH_OUT_OF_RESOURCES c"too many resources requested for launch",
    702 LAUNCH_TIMEOUT c"the launch timed out and was terminated",
    709 CONTEXT_IS_DESTROYED c"context is destroyed",
    710 ASSERT c"device-side assert triggered",
    711 TOO_MANY_PEERS c"peer mapping resources exhausted",
    714 HARDWARE_STACK_ERROR c"hardware stack error",
    715 ILLEGAL_INSTRUCTION c"an illegal instruction was encountered",
    716 MISALIGNED_ADDRESS c"misaligned address",
    717 INVALID_ADDRESS_SPACE c"operation not supported on global/shared address space",
    718 INVALID_PC c"invalid program counter",
    719 LAUNCH_FAILED c"unspecified launch failure",
    801 NOT_SUPPORTED c"operation not supported",
    803 SYSTEM_DRIVER_MISMATCH c"system has unsupported display driver / cuda driver combination",
    999 UNKNOWN c"unknown error",
}

impl Status {
    pub(crate) const SUCCESS: Self = Self(0);

    /// Whether a context that has met it fails every later call too.
    pub(crate) fn is_sticky(self) -> bool {
        matches!(self.0, 700 | 702 | 710 | 714..=719)
    }
}

/// Something that a kernel or a copy must not do.
#[derive(Debug)]
pub(crate) struct Fault {
    pub(crate) status: Status,
    pub(crate) message: String,
}

impl Fault {
    #[cold]
    pub(crate) fn new(status: Status, message: impl Into<String>) -> Box<Self> {
        let message = message.into();
        Box::new(Self { status, message })
    }
}

/// The fault is boxed, to keep the result of a memory access small.
pub(crate) type Checked<T = ()> = Result<T, Box<Fault>>;
