//! Explains the symbols that device code needs and nothing defines.

use super::origins::Origins;
use crate::engine::Job;
use crate::ir::trail::{Program, mentions};
use crate::ir::{self, names, symbols};
use offload_toolchain::{Arch, Diagnostic, Llvm, Result};

const MOST_SHOWN: usize = 10;

/// The error without its help, and whether the sources themselves use one of the symbols.
pub(super) fn describe(
    job: &Job<'_>,
    origins: &Origins,
    missing: &[&str],
) -> Result<(Diagnostic, bool)> {
    let (missing, modules) = (
        &missing[..missing.len().min(MOST_SHOWN)],
        origins.modules(job)?,
    );
    let (program, mut notes) = (Program::new(&modules), Vec::new());
    for name in missing {
        if let Some(trail) = program.trails(|line| mentions(line, name)).next() {
            let (place, way) = (origins.place(&trail), origins.way(job, &trail));
            notes.push(format!("{place}: `{name}` is needed by {way}"));
            continue;
        }
        let with_name = modules.iter().enumerate();
        for (index, text) in with_name.filter(|(_, text)| ir::contains(text, name)) {
            let origin = origins.of_module(index);
            let note = |user| {
                format!(
                    "`{name}` is needed by {} in {origin}",
                    names::describe(user)
                )
            };
            notes.extend(symbols::users(text, name).iter().map(|user| note(user)));
        }
    }
    notes.dedup();
    let listed = Vec::from_iter(missing.iter().map(|name| format!("`{name}`"))).join(", ");
    let message = origins.demangle(job, &format!("nothing defines {listed} for the device"));
    let mut error = Diagnostic::new(message);
    let shown = notes.iter().take(MOST_SHOWN);
    error
        .notes
        .extend(shown.map(|it| origins.demangle(job, it)));
    Ok((error, !notes.is_empty()))
}

/// Parts of the names that no GPU has, each with what to do about it.
const NOT_ON_GPUS: [(&[&str], &str); 7] = [
    (
        &["_ZNSo", "basic_ostream", "_ZSt4cout", "_ZSt4cerr"],
        "a GPU has no streams: print with `printf`",
    ),
    (
        &["basic_stringIc", "_ZNSs", "_ZNKSs"],
        "much of `std::string` is in the host's C++ library: use `std::string_view` or an array of `char`",
    ),
    (
        &["__cxa_guard_"],
        "a GPU cannot initialise a function's `static` variable on first use: make it `constexpr`, or drop `static`",
    ),
    (
        &["__cxa_", "__gxx_", "_Unwind_", "__dynamic_cast", "_ZTI"],
        "a GPU has no exceptions, no `dynamic_cast` and no destructors at exit: keep these out of regions",
    ),
    (
        &["_ZSt", "_ZNSt", "_ZNKSt"],
        "of the C++ library, a GPU has only what the headers define: do this on the host, and map the result",
    ),
    (
        &["__errno_location"],
        "a GPU has no `errno`: test the result, as with `isnan`",
    ),
    (
        &["__kmpc_", "__tgt_"],
        "the GPU's OpenMP runtime lacks this construct or clause: keep it out of regions",
    ),
];

/// The fix for code that needs `name`.
pub(super) fn help(job: &Job<'_>, arch: Arch, llvm: &Llvm, name: &str) -> String {
    let has = |parts: &[&str]| parts.iter().any(|part| name.contains(part));
    if has(&["CriticalLock"]) {
        return format!(
            "LLVM {}'s device runtime has no `critical` for {arch}: use `atomic` or a reduction",
            llvm.version.major
        );
    }
    let of_c_library = || match name {
        _ if !job.is_in_c_library(name) => None,
        "rand" | "random" | "rand_r" | "drand48" | "erand48" | "srand" => Some(
            "a GPU has no random numbers from the C library: give each iteration a generator of its own, such as `x = x * 6364136223846793005u + 1` on a `uint64_t`",
        ),
        "fprintf" | "fputs" | "fflush" | "stderr" | "stdout" => {
            Some("a GPU has no files: print with `printf`")
        }
        "realloc" => Some("a GPU has no `realloc`: use `omp_alloc`, `omp_realloc` and `omp_free`"),
        _ => Some(
            "of the C library, a GPU has only math, the plain string functions, `malloc`, `printf` and `assert`: call this on the host, and map the result",
        ),
    };
    let known = NOT_ON_GPUS.iter().find(|(parts, _)| has(parts));
    let for_gpu = known.map(|(_, help)| *help).or_else(of_c_library);
    let own = "put its definition between `#pragma omp begin declare target` and `#pragma omp end declare target`, in a source of this library";
    for_gpu.filter(|_| arch.is_gpu()).unwrap_or(own).to_owned()
}
