//! What a user's flag is for.

use super::instrumentation;
use crate::resolve::Language;
use offload_toolchain::{Backend, Diagnostic, Result};

/// How the flags start that harden or arrange a processor's code, and mean nothing to a GPU.
const FOR_PROCESSORS: [&str; 12] = [
    "-fstack-",
    "-fcf-protection",
    "-fzero-call-used-regs",
    "-fpatchable-function-entry",
    "-ffixed-r",
    "-ffixed-x",
    "-fsplit-machine-functions",
    "-fbasic-block-",
    "-fveclib",
    "-fptrauth-",
    "-gz",
    "-gsplit-dwarf",
];

/// How the flags start whose code calls a library or a tool on the host.
const CALLING_HOOKS: [&str; 3] = ["-finstrument-function", "-fxray-", "-fmemory-profile"];

const NOT_RELOCATABLE: [&str; 6] = [
    "-fpie", "-fPIE", "-fno-pie", "-fno-PIE", "-fno-pic", "-fno-PIC",
];

pub(in crate::resolve) fn takes_next_argument(flag: &str) -> bool {
    matches!(
        flag,
        "-mllvm"
            | "-include"
            | "-imacros"
            | "-isysroot"
            | "-isystem"
            | "-iquote"
            | "-idirafter"
            | "-I"
            | "-D"
            | "-U"
            | "--param"
    ) || flag.starts_with("-X")
}

/// A flag that is not listed might ask for anything.
pub(super) fn only_shapes_the_ir(flag: &str) -> bool {
    let starts = "-W -w -g -march= -mcpu= -mtune= --target= --sysroot -stdlib= -fopenmp -fPIC \
        -ffunction-sections -fdata-sections -ffile- -fdebug-default- -fno-math-errno -ffast-math \
        -ffp-contract= -fvisibility -fno-omit-frame-pointer -fno-exceptions -fno-rtti";
    starts.split(' ').any(|start| flag.starts_with(start))
}

pub(super) fn refuse_conflict(flag: &str) -> Result<()> {
    let starts = |prefixes: &[&str]| prefixes.iter().any(|prefix| flag.starts_with(prefix));
    let help = if flag.contains(['\n', '\r']) {
        "remove the line break"
    } else if starts(&[
        "-fopenmp-targets",
        "--offload-arch",
        "--offload-targets",
        "-Xopenmp-target",
    ]) {
        "name architectures with `arch`, the `archs` key or OFFLOAD_ARCH, and use `device_flag` for their flags"
    } else if starts(&["--target", "-target", "-m32"]) {
        "remove it: Cargo's target decides"
    } else if starts(&["-fno-openmp", "-fopenmp=libgomp"]) && !flag.starts_with("-fno-openmp-") {
        "remove it: target regions need LLVM's OpenMP"
    } else if starts(&["-save-temps", "--save-temps"]) {
        "remove it: every intermediate file is kept, and `cargo offload ir` shows them"
    } else {
        return Ok(());
    };
    Err(Diagnostic::new(format!("the flag {flag:?} cannot be used here")).help(help))
}

/// Whether a user's flag means anything to this side. `is_own` if it was not given to both sides.
pub(super) fn reaches(
    flag: &str,
    language: Language,
    device: Option<Backend>,
    is_own: bool,
) -> bool {
    let starts = |prefixes: &[&str]| prefixes.iter().any(|prefix| flag.starts_with(prefix));
    let machine_option = flag
        .strip_prefix("-m")
        .map(|option| option.trim_start_matches("no-"));
    let is_for_amd = machine_option.is_some_and(|option| {
        ["unsafe-fp-atomics", "cumode", "amdgpu-", "code-object"]
            .iter()
            .any(|amd| option.starts_with(amd))
    });
    let is_for_cpu =
        (machine_option.is_some() && !starts(&["-mms-bitfields"])) || starts(&FOR_PROCESSORS);
    if let Some(standard) = flag.strip_prefix("-std=") {
        standard.contains("++") == (language == Language::Cxx)
    } else if starts(&["-flto", "-ffat-lto", "-foffload-lto"]) {
        // Device code is always optimised across files, and rustc links host objects, not bitcode.
        false
    } else if NOT_RELOCATABLE.contains(&flag) {
        // Rust's programs and the `cpu` image both need position-independent code.
        false
    } else if starts(&CALLING_HOOKS) {
        device.is_none() || is_own
    } else if instrumentation::is_for_it(flag) {
        device.is_none() || device == Some(Backend::Cpu) && is_own
    } else if is_for_amd {
        device == Some(Backend::Amd)
    } else {
        !is_for_cpu || matches!(device, None | Some(Backend::Cpu))
    }
}
