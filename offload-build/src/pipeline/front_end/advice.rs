//! Fixes for what clang refuses only in offload code.

use crate::engine::{Invocation, Job};
use crate::ir::lines::{is_in_library, source_name};
use crate::pipeline::backend::{ASSEMBLY, LONG_DOUBLE, VARIABLE_ARRAY};
use offload_toolchain::Diagnostic;

/// A part of clang's error, and the fix.
const FOR_GPUS: [(&str, &str); 7] = [
    ("variable length arrays are not supported", VARIABLE_ARRAY),
    ("long double' type support", LONG_DOUBLE),
    (
        "thread-local storage is not supported",
        "a GPU has no thread-local variables: pass the value as a parameter, or make it `firstprivate`",
    ),
    (
        "does not support va_arg",
        "give the function an array and a count in place of `...`",
    ),
    ("cannot compile this builtin function yet", ASSEMBLY),
    (" constraint '", ASSEMBLY),
    ("unsupported option '", "give that flag to `host_flag`"),
];

/// Cuts the errors of a GPU's front end down to the first and the user's line, if it has a known fix.
pub(super) fn for_gpu(error: Diagnostic) -> Diagnostic {
    let said = error.notes.concat();
    let mut lines = said.lines().skip_while(|line| !line.contains("error: "));
    let Some((first, (_, cause))) = lines
        .next()
        .and_then(|it| Some((it, it.split_once("error: ")?)))
    else {
        return error;
    };
    let Some((_, help)) = FOR_GPUS.iter().find(|(part, _)| cause.contains(part)) else {
        return error;
    };
    // Its notes go from the function that has the error to each caller.
    let notes = lines.take_while(|line| !line.contains(" error: "));
    let mut places = [first]
        .into_iter()
        .chain(notes.filter(|it| it.contains(": note: called by ")));
    let own = places.find(|line| !is_in_library(line)).and_then(|line| {
        let with_column = line.split_once(": ")?.0;
        Some(format!("{}: ", with_column.rsplit_once(':')?.0))
    });
    let mut short = Diagnostic::new(own.unwrap_or_default() + cause).help(*help);
    if let Some((place, _)) = first.split_once(": ").filter(|_| is_in_library(first)) {
        let header = place.rsplit('/').next().unwrap_or(place);
        short = short.note(format!("that line leads to {header}"));
    }
    short
}

/// Explains the one error of the host's front end that has no place.
pub(super) fn for_host(job: &Job<'_>, front_end: &Invocation, error: Diagnostic) -> Diagnostic {
    let said = error.notes.concat();
    let symbol = (said.split_once("entry for declare target variable "))
        .and_then(|(_, rest)| rest.split_once(" is incorrect: the address is invalid"));
    let Some(name) = symbol.map(|(symbol, _)| source_name(symbol)) else {
        return error;
    };
    let filter = format!("-ast-dump-filter={name}");
    let dump = ["-fsyntax-only", "-Xclang", "-ast-dump", "-Xclang", &filter];
    let tree = job.ask(&front_end.clone().args(dump)).unwrap_or_default();
    // The variable's line is like `VarDecl 0x1 <k.cpp:3:1, col:8>`.
    let place = (tree.split_once(&format!("Dumping {name}:\nVarDecl ")))
        .and_then(|(_, rest)| rest.split_once('<')?.1.split([',', '>']).next())
        .and_then(|start| Some(format!("{}: ", start.rsplit_once(':')?.0)));
    let place = place.unwrap_or_default();
    Diagnostic::new(format!(
        "{place}clang cannot make `{name}` a `declare target` variable, since its initial value has padding, bit-fields or a run of zeros"
    ))
    .help(format!(
        "take it out of `declare target`, and each region that names it maps it. If a function on the device reads it, also make it `const`, or put `#pragma omp declare target link({name})` after it and `map(to : {name})` on the regions"
    ))
}
