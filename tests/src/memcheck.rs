//! Runs programs under valgrind, with nothing suppressed.

use crate::llvm;
use std::process::Command;

/// The words before a program that make it fail on any invalid access.
pub const MEMCHECK: [&str; 6] = [
    "valgrind",
    "--error-exitcode=99",
    "--default-suppressions=no",
    "--undef-value-errors=no",
    "--fair-sched=yes",
    "--read-inline-info=no",
];

/// Sets the variables that a program of this LLVM needs under [`MEMCHECK`].
pub fn for_memcheck(command: &mut Command, major: u32) -> &mut Command {
    // valgrind 3.19 blames glibc's own `strncmp` when `dlopen` expands `$ORIGIN`. With these
    // folders searched first, it never has to.
    let lib = llvm(major).prefix.join("lib");
    let folders = format!("{}:/usr/lib/x86_64-linux-gnu", lib.display());
    command
        .env("LD_LIBRARY_PATH", folders)
        // valgrind runs one thread at a time, so spinning only wastes it.
        .env("OMP_WAIT_POLICY", "passive")
}
