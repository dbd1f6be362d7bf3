//! What `offload-build` writes for each access. Its `ir/sanitize/` has the same layouts.

use crate::reports::Place;
use crate::system::text;
use std::ffi::c_char;

/// An instruction that touches memory.
#[repr(C)]
pub(crate) struct Site {
    file: *const c_char,
    function: *const c_char,
    /// How the source may spell the pointer, or empty.
    pointer: *const c_char,
    /// How it spells the access, if that is to a member of what the pointer points to.
    member: *const c_char,
    line: u32,
    flags: u32,
    pub(crate) size: usize,
    /// The size of what its index counts.
    pub(crate) element: usize,
    /// The size of the variable that its pointer starts from, or 0 if that is unknown.
    pub(crate) extent: usize,
}

// SAFETY: it is constant data in an image, and no image is unloaded.
unsafe impl Sync for Site {}

impl Site {
    pub(crate) const READS: u32 = 1;
    pub(crate) const WRITES: u32 = 2;
    pub(crate) const ATOMIC: u32 = 4;
    pub(crate) const ACQUIRES: u32 = 8;
    pub(crate) const RELEASES: u32 = 16;
    /// It reads a bit-field's neighbours, only to write them back.
    pub(crate) const PRESERVES: u32 = 32;
    /// It is in a system header, so the user would rather hear of the call that led to it.
    pub(crate) const IN_LIBRARY: u32 = 64;
    /// It is how threads talk, as a ticket counter is, so its last value is not a result.
    pub(crate) const SIGNALS: u32 = 128;
    /// It is to a member of a struct whose layout is unknown, so the rest of its word may be padding.
    pub(crate) const PADS: u32 = 256;
    pub(crate) const INDEXED: u32 = 512;
    /// Its first index counts the rows of an array.
    pub(crate) const IN_ROW: u32 = 1024;
    pub(crate) const VTABLE: u32 = 2048;

    pub(crate) fn has(&self, flags: u32) -> bool {
        self.flags & flags != 0
    }

    pub(crate) fn place(&self) -> Place {
        // SAFETY: both are C strings in the image.
        let [file, function] = [self.file, self.function].map(|name| unsafe { text(name) });
        Place {
            file,
            line: self.line,
            function,
        }
    }

    pub(crate) fn pointer(&self) -> Option<String> {
        // SAFETY: it is a C string in the image.
        Some(unsafe { text(self.pointer) }).filter(|name| !name.is_empty())
    }

    pub(crate) fn member(&self) -> Option<String> {
        // SAFETY: it is a C string in the image.
        Some(unsafe { text(self.member) }).filter(|name| !name.is_empty())
    }

    pub(crate) fn verb(&self) -> &'static str {
        if self.has(Self::WRITES) {
            "writes"
        } else {
            "reads"
        }
    }
}

/// A site's state on one thread of the host. While the address is `next` and is below `limit`, the
/// instrumented code only moves `next` on.
#[repr(C)]
pub(crate) struct Cursor {
    pub(crate) next: usize,
    pub(crate) limit: usize,
    /// Its place among the launch's runs, if that run points back here.
    pub(crate) index: usize,
}
