//! Changes the variables that the runtime sees as it starts.

use std::ffi::{CStr, c_char};

unsafe extern "C" {
    static mut environ: *const *const c_char;
}

/// While it lives, the process has another list of variables. `setenv` could free the list under a
/// thread that reads it, so the whole list is swapped.
pub(super) struct Swap {
    original: *const *const c_char,
    changed: *const *const c_char,
}

impl Swap {
    /// The `added` entries, such as `NAME=1`, take the place of any that have their names.
    pub(super) fn new(added: &[&'static CStr], is_hidden: fn(&CStr) -> bool) -> Self {
        let mut list = Vec::from_iter(added.iter().map(|entry| entry.as_ptr()));
        // SAFETY: `environ` is null or a list of C strings that ends with null, and both lists live
        // for ever.
        unsafe {
            let original = environ;
            let mut next = original;
            while !next.is_null() && !(*next).is_null() {
                let entry = CStr::from_ptr(*next);
                if !is_hidden(entry) && added.iter().all(|new| name(new) != name(entry)) {
                    list.push(*next);
                }
                next = next.add(1);
            }
            list.push(std::ptr::null());
            let changed = list.leak().as_ptr();
            environ = changed;
            Self { original, changed }
        }
    }
}

fn name(entry: &CStr) -> Option<&[u8]> {
    entry.to_bytes().split(|byte| *byte == b'=').next()
}

impl Drop for Swap {
    fn drop(&mut self) {
        // SAFETY: as above. If a driver has added a variable meanwhile, its list stays.
        unsafe {
            if environ == self.changed {
                environ = self.original;
            }
        }
    }
}
