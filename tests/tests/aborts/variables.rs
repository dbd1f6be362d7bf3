//! Values of OpenMP's variables that make no sense.

use crate::{both_llvms, command};
use offload_tests::{FakeGpus, LLVMS, Outcome, Project, llvm, run};
use std::collections::BTreeSet;
use std::fs;

fn with<'a>(build: &Project, variables: impl IntoIterator<Item = (&'a str, &'a str)>) -> Outcome {
    // Some values are taken for the name of a file to write.
    let folder = tempfile::tempdir().unwrap();
    let mut program = command(build, &[], "compute");
    run(program.envs(variables).current_dir(&folder))
}

/// Each word in the runtime's libraries that could be the name of a variable.
fn all_names() -> BTreeSet<String> {
    let prefixes = ["OMP_", "OMPX_", "OMPTARGET_", "KMP_", "GOMP_", "LIBOMP"];
    let is_name = |word: &&str| {
        prefixes.iter().any(|prefix| word.starts_with(prefix))
            && word.bytes().all(|byte| matches!(byte, b'A'..=b'Z' | b'_'))
    };
    let mut names = BTreeSet::new();
    for llvm in LLVMS.map(llvm) {
        for library in [llvm.libomp, llvm.libomptarget] {
            let bytes = fs::read(library).unwrap();
            let text = String::from_utf8_lossy(&bytes);
            names.extend(text.split('\0').filter(is_name).map(String::from));
        }
    }
    assert!(names.contains("OMP_NUM_THREADS") && names.contains("LIBOMPTARGET_INFO"));
    names
}

#[test]
fn blank_variables_count_as_unset() {
    let names = all_names();
    for build in both_llvms() {
        for blank in ["", " \t"] {
            let outcome = with(build, names.iter().map(|name| (&**name, blank))).ok();
            assert_eq!([outcome.stdout, outcome.stderr], ["computed\n", ""]);
        }
    }
}

#[test]
fn nonsense_in_any_variable_works_or_is_an_error() {
    let (all, huge) = (all_names(), "99999999999999999999999");
    for build in both_llvms() {
        for value in [
            "abc", "0", "-1", "2", "1.5", ",", "1000T", "/no/file", "2\r", huge,
        ] {
            // All have the value at first, and each that an error names is then left out.
            let mut names = all.clone();
            // It names no device then, and `devices.rs` tests that.
            names.remove("OMP_DEFAULT_DEVICE");
            loop {
                let outcome = with(build, names.iter().map(|name| (&**name, value)));
                if outcome.status.success() {
                    break;
                }
                let outcome = outcome.failed().says(&["Error: "]);
                let count = names.len();
                names.retain(|name| !outcome.stderr.contains(&format!("help: unset {name},")));
                assert_eq!(names.len(), count - 1, "{outcome}");
            }
        }
    }
}

#[test]
fn an_error_names_the_variable_and_what_it_takes() {
    with(both_llvms()[0], [("OMP_NUM_THREADS", "four")])
        .failed()
        .says(&[
            "Error: OpenMP's runtime cannot work with OMP_NUM_THREADS=four\n\
         help: unset OMP_NUM_THREADS, or set it to a number up to 16384, or a list of them",
        ]);
}

#[test]
fn counts_that_only_a_gpu_uses_are_errors_too() {
    for name in [
        "NUM_INITIAL_STREAMS",
        "NUM_INITIAL_EVENTS",
        "SHARED_MEMORY_SIZE",
    ] {
        let (gpus, name) = (FakeGpus::h100(), format!("LIBOMPTARGET_{name}"));
        let mut program = command(both_llvms()[0], &[], "short-threads 1 nowait");
        program.env("OFFLOAD_DEVICE", "gpu").env(&name, "-1");
        run(gpus.attach(&mut program))
            .failed()
            .says(&[&format!("help: unset {name},")]);
    }
}

#[test]
fn sensible_values_are_not_refused() {
    let variables = [
        ("OMP_NUM_THREADS", " 3, 2"),
        ("OMP_STACKSIZE", "64 m"),
        ("OMP_PLACES", "{0}:1"),
        ("OMP_PROC_BIND", "spread,close"),
        ("OMP_TOOL_VERBOSE_INIT", "stderr"),
        ("KMP_BLOCKTIME", "1ms"),
        ("KMP_ALL_THREADS", "3"),
        ("KMP_PLAIN_BARRIER", "1,1"),
        ("KMP_FORCE_REDUCTION", "critical"),
        ("LIBOMPTARGET_INFO", "-1"),
    ];
    for build in both_llvms() {
        with(build, variables).ok().says(&["computed"]);
    }
}
