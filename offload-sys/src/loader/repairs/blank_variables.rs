//! libomptarget reads some variables long after it has started, and aborts if they are blank.

use super::linkage::Linkage;
use std::ffi::{CStr, c_char};
use std::ptr;

pub(super) fn install(libomptarget: &Linkage) {
    // SAFETY: the hook has the function's signature, and gives its answer or none.
    unsafe { libomptarget.redirect(c"getenv", variable as _) };
}

unsafe extern "C" fn variable(name: *const c_char) -> *mut c_char {
    // SAFETY: the name goes on unchanged, and the answer is null or a C string.
    unsafe {
        let value = libc::getenv(name);
        let is_blank = !value.is_null() && CStr::from_ptr(value).to_bytes().trim_ascii().is_empty();
        if is_blank { ptr::null_mut() } else { value }
    }
}
