//! Where the code that the build puts around a C++ function reports an exception.

use crate::{Error, ErrorKind};
use std::ffi::{CStr, c_char};

/// The build's catchers call its first field, with a null text if the exception has none.
#[repr(C)]
pub struct Caught {
    report: unsafe extern "C" fn(&mut Self, *const c_char),
    pub(super) error: Option<Error>,
}

impl Caught {
    pub(super) fn new() -> Self {
        unsafe extern "C" fn report(caught: &mut Caught, text: *const c_char) {
            // SAFETY: the exception lives until the catcher has reported it.
            let text = (!text.is_null()).then(|| unsafe { CStr::from_ptr(text) });
            let message = match text {
                None => "it threw something other than a `std::exception`".to_owned(),
                Some(text) => format!("it threw: {}", text.to_string_lossy()),
            };
            let help = "pass arguments that the function takes, or catch the exception in C++";
            caught.error = Some(Error::new(ErrorKind::Exception, message, help));
        }
        Self {
            report,
            error: None,
        }
    }
}
