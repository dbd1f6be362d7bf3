//! What every generated handle type holds.

use super::check::refuse;
use crate::{Device, Error, ErrorKind, Result};
use offload_sys::loader;
use std::ffi::c_void;
use std::io::Write;
use std::ptr::NonNull;

/// An object of the C code, which is freed on the device that made it.
pub struct Handle {
    pointer: NonNull<c_void>,
    device: Device,
    free: Free,
}

/// The name of a C function that frees an object, and a call of it.
type Free = (&'static str, fn(*mut c_void));

// SAFETY: `OFFLOAD_NEW` promises that any thread may use the object. It is not `Sync`, since `const`
// does not reach through a struct's pointers.
unsafe impl Send for Handle {}

#[allow(missing_docs)]
impl Handle {
    /// It is made inside the call, so that an object is freed if the call then fails.
    pub fn own(pointer: *mut c_void, device: &Device, free: Free) -> Option<Self> {
        NonNull::new(pointer).map(|pointer| Self {
            pointer,
            device: device.clone(),
            free,
        })
    }

    /// The result of the constructor `function`.
    pub fn made(handle: Option<Self>, function: &str) -> Result<Self> {
        handle.ok_or_else(|| {
            Error::new(
                ErrorKind::Null,
                format!("`{function}` returned a null pointer"),
                "check that it takes these arguments, and that there is enough memory",
            )
        })
    }

    pub fn device(&self) -> &Device {
        &self.device
    }

    /// The pointer to give to C for the parameter `name`, in a call on `device`.
    pub fn pass<T>(&self, device: &Device, function: &str, name: &str) -> Result<*mut T> {
        if self.device == *device {
            return Ok(self.pointer.as_ptr().cast());
        }
        let home = &self.device;
        let message = format!(
            "`{name}` is on device {} ({home}), but the call is on device {} ({device})",
            home.id, device.id
        );
        let help = "make the objects that work together on one device";
        let error = Error::new(ErrorKind::WrongDevice, message, help);
        Err(refuse(function, error))
    }

    /// # Safety
    ///
    /// The object has a field of this type at `offset`.
    pub unsafe fn field<T>(&self, offset: usize) -> T {
        // SAFETY: the caller's promise. No C code has the object now, since it is not `Sync`.
        unsafe { self.pointer.byte_add(offset).cast().read_unaligned() }
    }

    pub fn describe(&self, name: &str, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let mut text = f.debug_struct(name);
        text.field("device", &self.device).finish_non_exhaustive()
    }
}

impl Drop for Handle {
    fn drop(&mut self) {
        let (name, free) = self.free;
        let free = || loader::catch_refusal_alone(|| free(self.pointer.as_ptr()));
        if let Err(error) = self.device.as_default(free) {
            // A destructor has nobody to return it to.
            let _ = writeln!(std::io::stderr(), "offload: `{name}` failed: {error}");
        }
    }
}
