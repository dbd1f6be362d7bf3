//! What every step depends on without naming it: the tools, and what they read of the machine.

use super::Library;
use crate::engine::{hash, short_hash, stamp};
use offload_toolchain::{Tool, env};
use std::collections::BTreeSet;
use std::fs;
use std::path::Path;

/// Variables that clang reads for itself.
const CLANG_VARIABLES: [&str; 7] = [
    "CPATH",
    "C_INCLUDE_PATH",
    "CPLUS_INCLUDE_PATH",
    "LIBRARY_PATH",
    "COMPILER_PATH",
    "CCC_OVERRIDE_OPTIONS",
    "SOURCE_DATE_EPOCH",
];

pub(super) fn of(library: &Library<'_>) -> String {
    let llvm = &library.context.llvm;
    let mut parts = vec![
        env!("OFFLOAD_BUILD_FINGERPRINT").to_owned(),
        llvm.version.to_string(),
    ];
    let programs = Tool::ALL.map(|tool| llvm.tool(tool));
    parts.extend(
        programs
            .iter()
            .chain([&llvm.libclang, &llvm.libomptarget, &llvm.libomp])
            .map(|path| stamp(path)),
    );
    let variables = CLANG_VARIABLES.map(|name| env::text(name).unwrap_or_default());
    let places = &library.context.places;
    // Another checkout with the same value reads this one's folder, and not its own.
    if variables.iter().any(|text| places.portable(text) != *text) {
        parts.push(format!("{places:?}"));
    }
    parts.extend(variables);
    let named_by_flags = BTreeSet::from_iter(library.all_flags().flat_map(|flags| &flags.files));
    parts.extend(
        named_by_flags
            .iter()
            .map(|file| hash(&fs::read(file).unwrap_or_default())),
    );
    // Clang takes the C++ library of the newest GCC.
    let root = llvm.sysroot.as_deref().unwrap_or(Path::new("/"));
    let gccs = ["usr/lib/gcc", "usr/lib/gcc-cross"]
        .map(|dir| fs::read_dir(root.join(dir).join(llvm.host.multiarch)));
    let gccs = gccs.into_iter().flatten().flatten().flatten();
    let mut gccs: Vec<_> = gccs
        .map(|entry| entry.file_name().to_string_lossy().into_owned())
        .collect();
    gccs.sort();
    parts.extend(gccs);
    if library
        .all_flags()
        .any(|flags| flags.args.iter().any(|arg| arg.ends_with("=native")))
    {
        let processor = fs::read_to_string("/proc/cpuinfo").unwrap_or_default();
        let is_trait = |line: &&str| {
            ["model", "flags", "Features", "CPU part"]
                .iter()
                .any(|name| line.starts_with(name))
        };
        parts.extend(
            processor
                .lines()
                .take_while(|line| !line.is_empty())
                .filter(is_trait)
                .map(String::from),
        );
    }
    short_hash(&parts.join("\0"))
}
