//! Finds libomptarget and opens it.

use super::built::{INSTALL_RUNTIME, LIBOMPTARGET, LLVM_MAJOR};
use super::guard::{DataFunction, LaunchFunction};
use super::{Cause, Problem, alias, modules};
use crate::Api;
use crate::symbols::Symbols;
use libloading::os::unix::{Library, RTLD_LOCAL, RTLD_NOW};
use offload_gpu::load_failure;
use std::ffi::{CStr, OsStr, c_char, c_int, c_void};
use std::fs;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

/// The folder beside a program in which `cargo offload bundle` puts the runtime.
const BUNDLE_FOLDER: &str = "offload-runtime";
pub(super) const POLICY_DISABLED: c_int = 0;

/// The runtime's functions that compilers call, which `omp.h` does not declare.
pub(super) struct Internals {
    library: Symbols,
    pub(super) init: unsafe extern "C" fn(),
    pub(super) set_defaults: unsafe extern "C" fn(*const c_char),
    pub(super) target_offload_policy: unsafe extern "C" fn() -> c_int,
    pub(super) register: unsafe extern "C" fn(*const c_void),
    pub(super) launch: LaunchFunction,
    /// Each pair is the waiting form, then the `nowait` one.
    pub(super) data_begin: [DataFunction; 2],
    pub(super) data_end: [DataFunction; 2],
    pub(super) data_update: [DataFunction; 2],
}

impl Internals {
    /// # Safety
    ///
    /// `library` is libomptarget.
    unsafe fn new(library: Symbols) -> Result<Self, libloading::Error> {
        // SAFETY: each field's type is that of the function in libomptarget or libomp.
        unsafe {
            let data = |verb: &str| -> Result<[DataFunction; 2], libloading::Error> {
                let get =
                    |form| library.get(format!("__tgt_target_data_{verb}{form}_mapper").as_bytes());
                Ok([get("")?, get("_nowait")?])
            };
            Ok(Self {
                init: library.get(b"__tgt_rtl_init")?,
                set_defaults: library.get(b"kmpc_set_defaults")?,
                target_offload_policy: library.get(b"__kmpc_get_target_offload")?,
                register: library.get(b"__tgt_register_lib")?,
                launch: library.get(b"__tgt_target_kernel")?,
                data_begin: data("begin")?,
                data_end: data("end")?,
                data_update: data("update")?,
                library,
            })
        }
    }

    /// The address of any function of libomptarget or libomp.
    pub(super) fn symbol(&self, name: &CStr) -> Result<*const c_void, Problem> {
        (self.library.address(name.to_bytes()))
            .map_err(|error| unusable(Path::new(LIBOMPTARGET), &error))
    }

    /// The function that the dynamic linker would give libomptarget for `name`.
    pub(super) fn as_linked(&self, name: &CStr) -> Option<*const c_void> {
        // SAFETY: the address is only handed on.
        let global = unsafe { libc::dlsym(libc::RTLD_DEFAULT, name.as_ptr()) };
        (!global.is_null())
            .then_some(global.cast_const())
            .or_else(|| self.symbol(name).ok())
    }
}

pub(super) fn open() -> Result<(Api, Internals), Problem> {
    let path = match already_loaded()? {
        Some(path) => path,
        None => locate()?,
    };
    // SAFETY: the file has the name of the libomptarget that this program was built for, and the
    // others are those that a bundle lists for it.
    unsafe {
        let open = |path: &Path| {
            Library::open(Some(path), RTLD_NOW | RTLD_LOCAL | libc::RTLD_NODELETE)
                .map(Symbols)
                .map_err(|error| unusable(path, &error))
        };
        for name in fs::read_to_string(path.with_file_name("preload"))
            .unwrap_or_default()
            .lines()
        {
            // A GPU's driver may need the machine's own C++ library, and a process has only one.
            if !name.starts_with("libstdc++.") || open(Path::new(name)).is_err() {
                open(&path.with_file_name(name))?;
            }
        }
        let api = Api::from_library(open(&path)?).map_err(|error| unusable(&path, &error))?;
        let internals = Internals::new(open(&path)?).map_err(|error| unusable(&path, &error))?;
        alias::host_runtime();
        Ok((api, internals))
    }
}

fn file_name() -> &'static OsStr {
    Path::new(LIBOMPTARGET).file_name().unwrap_or_default()
}

/// The major version of the libomptarget at `path`, if it is one.
fn runtime_major(path: &Path) -> Option<u32> {
    let path = path.canonicalize().unwrap_or_else(|_| path.to_owned());
    path.file_name()?
        .to_str()?
        .strip_prefix("libomptarget.so.")?
        .split('.')
        .next()?
        .parse()
        .ok()
}

fn already_loaded() -> Result<Option<PathBuf>, Problem> {
    let is_runtime = |path: &PathBuf| {
        path.file_name()
            .is_some_and(|name| name.as_bytes().starts_with(b"libomptarget.so"))
    };
    let Some(path) = modules::paths().into_iter().find(is_runtime) else {
        return Ok(None);
    };
    match runtime_major(&path) {
        Some(major) if major != LLVM_MAJOR => Err(Problem::new(
            Cause::Runtime,
            format!(
                "this code needs LLVM {LLVM_MAJOR}'s offload runtime, and the process already has LLVM {major}'s ({})",
                path.display()
            ),
            format!(
                "build everything in the process with one LLVM, for instance with OFFLOAD_LLVM={major}"
            ),
        )),
        _ => Ok(Some(path)),
    }
}

fn locate() -> Result<PathBuf, Problem> {
    if let Some(dir) = std::env::var_os("OFFLOAD_RUNTIME").filter(|dir| !dir.is_empty()) {
        return in_folder(Path::new(&dir), " (OFFLOAD_RUNTIME)");
    }
    let shared_library =
        modules::own_shared_library().map(|name| PathBuf::from(OsStr::from_bytes(name.to_bytes())));
    let beside = shared_library
        .into_iter()
        .chain(std::env::current_exe().ok());
    match beside
        .map(|file| file.with_file_name(BUNDLE_FOLDER))
        .find(|dir| dir.join(file_name()).exists())
    {
        Some(bundle) => in_folder(&bundle, ""),
        None => in_folder(
            Path::new(LIBOMPTARGET).parent().unwrap_or(Path::new("/")),
            "",
        ),
    }
}

fn in_folder(dir: &Path, origin: &str) -> Result<PathBuf, Problem> {
    let path = std::path::absolute(dir)
        .unwrap_or_else(|_| dir.to_owned())
        .join(file_name());
    if path.is_file() && runtime_major(&path).is_none_or(|major| major == LLVM_MAJOR) {
        return Ok(path);
    }
    let mut message = format!(
        "cannot find LLVM {LLVM_MAJOR}'s offload runtime: there is no {} in {}{origin}",
        file_name().display(),
        dir.display()
    );
    if let Some(other) = fs::read_dir(dir)
        .into_iter()
        .flatten()
        .flatten()
        .find_map(|entry| runtime_major(&entry.path()))
    {
        message += &format!(", only LLVM {other}'s");
    }
    Err(Problem::new(Cause::Runtime, message, install_help()))
}

fn unusable(path: &Path, error: &libloading::Error) -> Problem {
    Problem::new(
        Cause::Runtime,
        format!("cannot load {}: {}", path.display(), load_failure(error)),
        install_help(),
    )
}

fn install_help() -> String {
    format!(
        "{INSTALL_RUNTIME}; or set OFFLOAD_RUNTIME to the folder of {}; or ship the program with `cargo offload bundle`",
        file_name().display()
    )
}

fn is_libomp(name: &OsStr) -> bool {
    name.as_bytes().starts_with(b"libomp.so") || name.as_bytes().starts_with(b"libiomp5.so")
}

/// Whether the process has loaded libomp.
pub(super) fn has_libomp() -> bool {
    let paths = modules::paths();
    paths
        .iter()
        .any(|path| path.file_name().is_some_and(is_libomp))
}

/// Whether libomp can ask libomptarget how a `nowait` construct is doing. It looks that function up
/// once, as it starts, and misses it unless libomptarget is what loaded it.
pub(super) fn libomp_sees_runtime() -> bool {
    let is_either =
        |name: &&OsStr| is_libomp(name) || name.as_bytes().starts_with(b"libomptarget.so");
    let paths = modules::paths();
    let first = paths
        .iter()
        .filter_map(|path| path.file_name())
        .find(is_either);
    first.is_some_and(|name| name.as_bytes().starts_with(b"libomptarget"))
}
