//! Lets the sanitizer and the profiler watch a libomptarget that was built without OMPT, as the
//! portable one was. Its plugins' tables of virtual functions are found by its symbol table.

use super::linkage::Linkage;
use crate::loader::built::LLVM_MAJOR;
use crate::loader::sanitizer::interface::{BEGIN, Event, Listener};
use crate::loader::{Cause, Problem, alias};
use libloading::os::unix::{self, RTLD_LOCAL, RTLD_NOW};
use std::collections::BTreeMap;
use std::ffi::{CStr, c_void};
use std::ops::Range;
use std::sync::OnceLock;
use std::sync::atomic::Ordering;

/// The only version whose functions `wrappers.cpp` is known to fit.
const KNOWN_MAJOR: u32 = 22;
/// A runtime with OMPT asks libomp for this function.
const SIGN_OF_OMPT: &[u8] = b"ompt_get_callback";
const NAMESPACE: &str = "4llvm3omp6target6plugin";
/// Parts of mangled names. Only the sanitizer wants allocations, and only those on `cpu`.
const FUNCTIONS: [(&str, Event); 5] = [
    ("GenELF64DeviceTy8allocateE", Event::Allocate),
    ("14dataSubmitImplE", Event::ToDevice),
    ("16dataRetrieveImplE", Event::FromDevice),
    ("16dataExchangeImplE", Event::BetweenDevices),
    ("10launchImplE", Event::Kernel),
];
const SYMBOL_TABLE: u32 = 2;

type Wrap = unsafe extern "C" fn(*mut c_void, Event, Listener) -> *const c_void;

static LISTENER: OnceLock<Listener> = OnceLock::new();

/// Called once libomp has started its tool.
pub(super) fn install(runtime: &Linkage) -> Result<(), Problem> {
    // SAFETY: only those two tools define this name, with this type, and neither is unloaded.
    let Ok(listener) = (unsafe { unix::Library::this().get(b"offload_listener").map(|it| *it) })
    else {
        return Ok(());
    };
    let problem = |reason: &str| {
        Problem::new(
            Cause::Runtime,
            format!("no tool can watch {}: {reason}", runtime.path().display()),
            "build with an LLVM whose libomptarget has OMPT, or with OFFLOAD_LLVM=portable",
        )
    };
    let file = std::fs::read(runtime.path()).map_err(|error| problem(&error.to_string()))?;
    if contains(&file, SIGN_OF_OMPT) {
        return Ok(());
    }
    let symbols = plugin_symbols(&file).filter(|_| LLVM_MAJOR == KNOWN_MAJOR);
    let symbols = symbols.ok_or_else(|| problem("it was built without OMPT"))?;
    let mut events = BTreeMap::new();
    for (part, event) in FUNCTIONS {
        let functions = symbols.iter().filter(|(name, _)| name.contains(part));
        events.extend(functions.map(|(_, place)| (runtime.loaded(place.start), event)));
    }
    // SAFETY: the library has no constructor, and `Wrap` is its function's type.
    let wrap: Wrap = unsafe {
        let bytes = include_bytes!(concat!(env!("OUT_DIR"), "/wrappers.so"));
        let library = alias::load_bytes(bytes, RTLD_NOW | RTLD_LOCAL).map_err(|it| problem(&it))?;
        *library
            .get(b"offload_wrap")
            .map_err(|it| problem(&it.to_string()))?
    };
    for (_, place) in symbols.iter().filter(|(name, _)| name.starts_with("_ZTV")) {
        // SAFETY: the symbol is a table of addresses, and a wrapper passes every argument on. A slot
        // that another loader has wrapped is not among `events`.
        unsafe {
            for slot in runtime.slots_at(place) {
                let function = slot.load(Ordering::Relaxed);
                let Some(event) = events.get(&function.addr()) else {
                    continue;
                };
                match wrap(function, *event, listener) {
                    wrapper if wrapper.is_null() => return Err(problem("it has too many plugins")),
                    wrapper => runtime.replace(slot, wrapper),
                }
            }
        }
    }
    LISTENER.get_or_init(|| listener);
    Ok(())
}

/// Tells the tool what no plugin knows.
pub(in crate::loader) fn tell(event: Event, from: usize, to: usize) {
    if let Some(listener) = LISTENER.get() {
        listener(event, BEGIN, from, to, 0);
    }
}

fn contains(bytes: &[u8], part: &[u8]) -> bool {
    let (start, part_start) = (bytes.as_ptr().cast(), part.as_ptr().cast());
    // SAFETY: each pointer is valid for the length beside it.
    !unsafe { libc::memmem(start, bytes.len(), part_start, part.len()) }.is_null()
}

/// The names and addresses in an ELF file of what belongs to the plugins. `None` if it is stripped.
fn plugin_symbols(file: &[u8]) -> Option<Vec<(&str, Range<usize>)>> {
    let header: libc::Elf64_Ehdr = entry(file, 0, 0)?;
    let section = |index: usize| entry::<libc::Elf64_Shdr>(file, header.e_shoff, index);
    let mut sections = (0..header.e_shnum.into()).filter_map(section);
    let table = sections.find(|section| section.sh_type == SYMBOL_TABLE)?;
    let names = file.get(section(table.sh_link as usize)?.sh_offset as usize..)?;
    let count = table.sh_size as usize / size_of::<libc::Elf64_Sym>();
    let symbols = (0..count).filter_map(|index| {
        let symbol: libc::Elf64_Sym = entry(file, table.sh_offset, index)?;
        let name = CStr::from_bytes_until_nul(names.get(symbol.st_name as usize..)?);
        let (name, start) = (name.ok()?.to_str().ok()?, symbol.st_value as usize);
        contains(name.as_bytes(), NAMESPACE.as_bytes())
            .then(|| (name, start..start + symbol.st_size as usize))
    });
    Some(Vec::from_iter(symbols)).filter(|symbols| !symbols.is_empty())
}

/// One of ELF's structs, from the array at `offset`.
fn entry<T: Copy>(file: &[u8], offset: u64, index: usize) -> Option<T> {
    let rest = file.get(offset as usize..)?;
    let bytes = rest.chunks_exact(size_of::<T>()).nth(index)?;
    // SAFETY: there are enough bytes, and those structs hold only integers.
    Some(unsafe { bytes.as_ptr().cast::<T>().read_unaligned() })
}
