//! The program and the shared libraries that this process has loaded.

use std::ffi::{CStr, OsStr, c_int, c_void};
use std::mem::MaybeUninit;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};
use std::sync::LazyLock;

pub(super) struct Module<'a>(&'a libc::dl_phdr_info);

impl Module<'_> {
    /// Empty for the program itself.
    fn name(&self) -> &CStr {
        // SAFETY: the dynamic linker gives every module a name, which outlives the visit.
        unsafe { CStr::from_ptr(self.0.dlpi_name) }
    }

    pub(super) fn path(&self) -> &Path {
        Path::new(OsStr::from_bytes(self.name().to_bytes()))
    }

    /// What is added to the addresses in its file.
    pub(super) fn base(&self) -> usize {
        self.0.dlpi_addr as usize
    }

    /// The start and length of each segment of one kind.
    pub(super) fn segments(&self, kind: u32) -> impl Iterator<Item = (usize, usize)> {
        self.segments_where(move |header| header.p_type == kind)
    }

    fn segments_where(
        &self,
        is_wanted: impl Fn(&&libc::Elf64_Phdr) -> bool,
    ) -> impl Iterator<Item = (usize, usize)> {
        // SAFETY: the dynamic linker gives the address and count of the module's program headers.
        let headers =
            unsafe { std::slice::from_raw_parts(self.0.dlpi_phdr, self.0.dlpi_phnum.into()) };
        headers.iter().filter(is_wanted).map(|header| {
            (
                self.0.dlpi_addr.wrapping_add(header.p_vaddr) as usize,
                header.p_memsz as usize,
            )
        })
    }

    /// The contents of its note segments.
    pub(super) fn notes(&self) -> impl Iterator<Item = &[u8]> {
        self.segments(libc::PT_NOTE)
            .filter(|(start, _)| self.contains(*start))
            .map(|(start, len)| {
                // SAFETY: the segment is loaded, and stays so during the visit.
                unsafe { std::slice::from_raw_parts(std::ptr::with_exposed_provenance(start), len) }
            })
    }

    pub(super) fn contains(&self, address: usize) -> bool {
        self.segments(libc::PT_LOAD)
            .any(|(start, len)| (start..start + len).contains(&address))
    }
}

/// Visits each module. glibc holds one recursive lock throughout, so no module comes or goes
/// and no other thread visits meanwhile.
pub(super) fn visit(mut visitor: impl FnMut(&Module<'_>)) {
    type Visitor<'a> = &'a mut dyn FnMut(&Module<'_>);
    unsafe extern "C" fn each(
        info: *mut libc::dl_phdr_info,
        _: usize,
        visitor: *mut c_void,
    ) -> c_int {
        // SAFETY: `info` is valid for this call, and `visitor` is the pointer that is passed below.
        unsafe { (*visitor.cast::<Visitor<'_>>())(&Module(&*info)) };
        0
    }
    let mut visitor: Visitor<'_> = &mut visitor;
    // SAFETY: `each` has the expected signature, and `visitor` outlives the call.
    unsafe { libc::dl_iterate_phdr(Some(each), (&raw mut visitor).cast()) };
}

pub(super) fn paths() -> Vec<PathBuf> {
    let mut paths = Vec::new();
    visit(|module| paths.push(module.path().to_owned()));
    paths
}

/// Whether an address is that of a constant of the module that this loader is linked into.
pub(super) fn is_own_constant(address: usize) -> bool {
    static READ_ONLY: LazyLock<Vec<(usize, usize)>> = LazyLock::new(|| {
        let is_read_only = |header: &&libc::Elf64_Phdr| match header.p_type {
            libc::PT_LOAD => header.p_flags & libc::PF_W == 0,
            kind => kind == libc::PT_GNU_RELRO,
        };
        let (own, mut segments) = ((is_own_constant as *const c_void).addr(), Vec::new());
        visit(|module| {
            if module.contains(own) {
                segments.extend(module.segments_where(is_read_only));
            }
        });
        segments
    });
    (READ_ONLY.iter()).any(|(start, len)| address.wrapping_sub(*start) < *len)
}

/// The shared library that this loader is linked into, or `None` if that is the program.
pub(super) fn own_shared_library() -> Option<&'static CStr> {
    let address = own_shared_library as *const c_void;
    let mut in_program = false;
    visit(|module| in_program |= module.name().is_empty() && module.contains(address.addr()));
    let mut info = MaybeUninit::<libc::Dl_info>::uninit();
    // SAFETY: a nonzero result fills `info`, whose name lives as long as this code does.
    unsafe {
        (!in_program && libc::dladdr(address, info.as_mut_ptr()) != 0)
            .then(|| CStr::from_ptr(info.assume_init().dli_fname))
    }
}

/// Makes `dlclose` leave this module loaded. libomptarget keeps reading a library's images even
/// after it is unregistered.
pub(super) fn pin_self() {
    if let Some(name) = own_shared_library() {
        // SAFETY: with `RTLD_NOLOAD`, no code is loaded or run.
        unsafe {
            libc::dlopen(
                name.as_ptr(),
                libc::RTLD_LAZY | libc::RTLD_NOLOAD | libc::RTLD_NODELETE,
            )
        };
    }
}
