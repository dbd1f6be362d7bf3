//! The little of the C library that the sanitizer needs.

use std::ffi::{CStr, c_char, c_int, c_void};
use std::ops::Range;
use std::ptr::{with_exposed_provenance, with_exposed_provenance_mut};

unsafe extern "C" {
    pub(crate) safe fn malloc(size: usize) -> *mut c_void;
    pub(crate) safe fn memalign(align: usize, size: usize) -> *mut c_void;
    pub(crate) fn realloc(block: *mut c_void, size: usize) -> *mut c_void;
    pub(crate) fn free(block: *mut c_void);
    pub(crate) safe fn getpagesize() -> c_int;
    pub(crate) fn mprotect(start: *mut c_void, size: usize, rights: c_int) -> c_int;
    pub(crate) safe fn sched_yield() -> c_int;
    pub(crate) safe fn __errno_location() -> *mut c_int;
    pub(crate) fn on_exit(handler: extern "C" fn(c_int, *mut c_void), data: *mut c_void) -> c_int;
    pub(crate) fn exit(status: c_int) -> !;
    pub(crate) safe fn _exit(status: c_int) -> !;
    fn madvise(start: *mut c_void, size: usize, advice: c_int) -> c_int;
    fn msync(start: *mut c_void, size: usize, flags: c_int) -> c_int;
    fn write(file: c_int, bytes: *const c_void, size: usize) -> isize;
    fn dl_iterate_phdr(visit: Visit, data: *mut c_void) -> c_int;
}

pub(crate) fn pointer<T>(address: usize) -> *mut T {
    with_exposed_provenance_mut(address)
}

/// # Safety
///
/// The addresses can be read while the result lives.
pub(crate) unsafe fn bytes<'a>(range: &Range<usize>) -> &'a [u8] {
    // SAFETY: the caller's promise.
    unsafe { std::slice::from_raw_parts(with_exposed_provenance(range.start), range.len()) }
}

/// # Safety
///
/// `text` is null or a C string.
pub(crate) unsafe fn text(text: *const c_char) -> String {
    // SAFETY: the caller's promise.
    let text = (!text.is_null()).then(|| unsafe { CStr::from_ptr(text) });
    text.unwrap_or_default().to_string_lossy().into_owned()
}

/// An address in the running function's frame: below those of its callers, and above its callees'.
#[inline(always)]
pub(crate) fn stack_pointer() -> usize {
    let local = 0_u8;
    std::hint::black_box(&raw const local).addr()
}

/// Whether the process has memory at all of these addresses.
pub(crate) fn exists(range: &Range<usize>) -> bool {
    const ASYNC: c_int = 1;
    let start = range.start & !(getpagesize() as usize - 1);
    // SAFETY: with this flag, Linux only looks the addresses up.
    unsafe { msync(pointer(start), range.end - start, ASYNC) == 0 }
}

/// Whether these addresses, of at most a page, can be read. The kernel tries them in our place.
pub(crate) fn can_read(range: &Range<usize>) -> bool {
    use std::os::fd::AsRawFd;
    std::io::pipe().is_ok_and(|(_reader, writer)| {
        // SAFETY: a bad address only makes the call fail.
        let written = unsafe { write(writer.as_raw_fd(), pointer(range.start), range.len()) };
        written == range.len() as isize
    })
}

/// Gives the whole pages of a range back, and keeps their addresses.
///
/// # Safety
///
/// Nothing needs what the range holds.
pub(crate) unsafe fn discard(range: &Range<usize>) {
    const DONT_NEED: c_int = 4;
    let page = getpagesize() as usize;
    let (start, end) = (range.start.next_multiple_of(page), range.end & !(page - 1));
    // SAFETY: the caller's promise.
    unsafe { madvise(pointer(start), end.saturating_sub(start), DONT_NEED) };
}

/// The start of `dl_phdr_info`.
#[repr(C)]
struct Module {
    base: usize,
    name: *const c_char,
    headers: *const Header,
    count: u16,
}

/// `Elf64_Phdr`.
#[repr(C)]
struct Header {
    kind: u32,
    flags: u32,
    offset: usize,
    address: usize,
    physical_address: usize,
    file_size: usize,
    size: usize,
    align: usize,
}

type Visit = unsafe extern "C" fn(&Module, usize, *mut c_void) -> c_int;

/// A loaded part of the program or of a shared library.
#[derive(Clone)]
pub(crate) struct Segment {
    pub(crate) range: Range<usize>,
    /// The same for all segments of one file.
    pub(crate) base: usize,
    pub(crate) is_writable: bool,
    /// Whether the file is the C or the C++ library.
    pub(crate) is_standard: bool,
}

/// The segment that holds an address.
pub(crate) fn segment_of(address: usize) -> Option<Segment> {
    type Search = (usize, Option<Segment>);
    unsafe extern "C" fn visit(module: &Module, _: usize, search: *mut c_void) -> c_int {
        const LOAD: u32 = 1;
        const WRITABLE: u32 = 2;
        // SAFETY: `search` is the one below, and the dynamic linker gives the headers and the name.
        unsafe {
            let (address, found) = &mut *search.cast::<Search>();
            for header in std::slice::from_raw_parts(module.headers, module.count.into()) {
                let start = module.base.wrapping_add(header.address);
                if header.kind == LOAD && (start..start + header.size).contains(address) {
                    let name = text(module.name);
                    *found = Some(Segment {
                        range: start..start + header.size,
                        base: module.base,
                        is_writable: header.flags & WRITABLE != 0,
                        is_standard: ["/libc.so", "/libm.so", "/libstdc++.so", "/libc++.so"]
                            .iter()
                            .any(|library| name.contains(library)),
                    });
                }
            }
            found.is_some().into()
        }
    }
    let mut search: Search = (address, None);
    // SAFETY: `visit` has the expected signature, and `search` outlives the call.
    unsafe { dl_iterate_phdr(visit, (&raw mut search).cast()) };
    search.1
}
