//! Explains why `llc` or `ptxas` failed on a GPU's code. They crash, or speak of their own input.

use super::origins::Origins;
use crate::engine::{File, Finished, Invocation, Job};
use crate::ir::trail::Program;
use crate::ir::{contains, names, syntax};
use offload_toolchain::{Diagnostic, Result};

/// What some GPU's tools cannot compile.
struct Fault {
    is_in: fn(instruction: &str) -> bool,
    cause: &'static str,
    help: &'static str,
}

const FAULTS: [Fault; 3] = [
    Fault {
        is_in: |line| contains(line, " x86_fp80") || contains(line, " fp128"),
        cause: "computes with `long double`, which no GPU has",
        help: LONG_DOUBLE,
    },
    Fault {
        is_in: |line| {
            let operands = line
                .split_once(" = alloca ")
                .map(|it| syntax::operands(it.1));
            // The optimiser moves such a block to the stack.
            contains(line, "@__kmpc_alloc_shared(i64 %")
                || operands.is_some_and(|all| all.get(1).is_some_and(|count| count.contains(" %")))
        },
        cause: "has an array whose length is not a constant, which this LLVM cannot put on this GPU's stack",
        help: VARIABLE_ARRAY,
    },
    Fault {
        is_in: |line| contains(line, " asm "),
        cause: "has inline assembly that this GPU's assembler rejects",
        help: ASSEMBLY,
    },
];

pub(in crate::pipeline) const LONG_DOUBLE: &str = "use `double`. If it is a real distribution of <random>, which has `long double` inside, scale the engine's integers yourself: `(g() - g.min()) / (g.max() - g.min() + 1.0)` is uniform in [0, 1)";
pub(in crate::pipeline) const VARIABLE_ARRAY: &str = "give the array a constant length that is always enough, or take it from `omp_alloc` and give it back with `omp_free`";
pub(in crate::pipeline) const ASSEMBLY: &str = "put the processor's own code under `#if !defined(__NVPTX__) && !defined(__AMDGPU__)`, with plain C in the `#else`";

/// Runs `tool`, which compiles `ir` or what has been made of it.
pub(super) fn run(
    job: &mut Job<'_>,
    tool: &Invocation,
    ir: &File,
    origins: &Origins,
) -> Result<()> {
    let output = job.attempt(tool)?;
    if output.status.success() {
        return job.accept(tool, &output);
    }
    let (optimised, modules) = (job.read_text(ir)?, origins.modules(job)?);
    let (optimised, sources) = (Program::new([&optimised]), Program::new(&modules));
    let is_about_syntax = ["Parsing error", "<inline asm>", "instruction", "constraint"];
    let is_about_syntax = is_about_syntax.iter().any(|it| output.text.contains(it));
    for fault in FAULTS
        .iter()
        .filter(|it| it.help != ASSEMBLY || is_about_syntax)
    {
        // A source's use of it may have been optimised away.
        let kernels = Vec::from_iter(optimised.trails(fault.is_in).flat_map(|it| it.functions));
        let mut trails = sources.trails(fault.is_in);
        if let Some(trail) = trails.find(|it| kernels.contains(&it.functions[0])) {
            let (place, way) = (origins.place(&trail), origins.way(job, &trail));
            return Err(
                Diagnostic::new(format!("{place}: a region {}", fault.cause))
                    .note(format!("it is {way}"))
                    .help(fault.help),
            );
        }
    }
    Err(unknown(job, tool, &output, origins, &sources))
}

/// What the tool says of a failure, at the region that it names.
fn unknown(
    job: &Job<'_>,
    tool: &Invocation,
    output: &Finished,
    origins: &Origins,
    sources: &Program<'_>,
) -> Diagnostic {
    let after = |start: &str| {
        let mut lines = output.text.lines();
        lines.find_map(|line| Some(line.split_once(start)?.1.trim_end_matches('\'')))
    };
    let Some(function) = after("In function: ").or_else(|| after("' on function '@")) else {
        return job.failure(tool, output);
    };
    let mut trails = sources.trails(|_| true);
    let culprit = match trails.find(|it| function.starts_with(&it.functions[0])) {
        Some(trail) => origins.way(job, &trail),
        None => origins.demangle(job, &names::describe(function)),
    };
    let reason = after("LLVM ERROR: ").unwrap_or("LLVM gives no reason");
    let help = if reason.to_lowercase().contains("atomic") {
        "use `relaxed` atomics of at most 64 bits, with `#pragma omp flush` where their order matters"
    } else {
        "move parts of the region to the host until it builds, or try another LLVM, as with `cargo offload setup --portable` and OFFLOAD_LLVM=portable"
    };
    Diagnostic::new(format!(
        "{culprit} has an operation that this LLVM cannot express on this GPU"
    ))
    .note(reason)
    .help(help)
}
