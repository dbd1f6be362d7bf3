//! Proves from a whole library what two of clang's `-fopenmp-assume-*` flags only assume.
//!
//! Without them, a GPU's runtime must expect each thread to have its own copy of OpenMP's settings,
//! and looks for that copy whenever it reads one.

use super::{lines_starting, places, replace_lines, rest_of_line, start_of_line, symbols, syntax};
use std::collections::{HashMap, HashSet};

const NO_NESTING: &str = "__omp_rtl_assume_no_nested_parallelism";
const NO_THREAD_STATE: &str = "__omp_rtl_assume_no_thread_state";

/// The functions that open a parallel region, in LLVM 19 to 22. The third argument is its `if`.
const OPENERS: [&str; 2] = ["__kmpc_parallel_51", "__kmpc_parallel_60"];

/// How the names of the runtime's functions start.
const RUNTIME: [&str; 6] = [
    "__kmpc_",
    "omp_",
    "ompx_",
    "llvm_omp_",
    "__llvm_omp_",
    "_ZN4ompx",
];

/// The same for those that neither change a setting nor start a task or a region. A function that a
/// later LLVM adds is not trusted.
const STATELESS: &[&str] = &[
    "__kmpc_alloc_shared",
    "__kmpc_barrier",
    "__kmpc_critical",
    "__kmpc_dispatch_",
    "__kmpc_distribute_static_fini",
    "__kmpc_distribute_static_init_",
    "__kmpc_end_critical",
    "__kmpc_end_mas",
    "__kmpc_end_single",
    "__kmpc_flush",
    "__kmpc_for_static_fini",
    "__kmpc_for_static_init_",
    "__kmpc_free_shared",
    "__kmpc_get_",
    "__kmpc_global_thread_num",
    "__kmpc_masked",
    "__kmpc_master",
    "__kmpc_nvptx_parallel_reduce_",
    "__kmpc_nvptx_teams_reduce_",
    "__kmpc_reduction_get_fixed_buffer",
    "__kmpc_shuffle_",
    "__kmpc_single",
    "__kmpc_syncwarp",
    "__kmpc_target_deinit",
    "__kmpc_target_init",
    "__kmpc_warp_active_thread_mask",
    "llvm_omp_target_dynamic_shared_alloc",
    "omp_destroy_lock",
    "omp_get_",
    "omp_in_parallel",
    "omp_init_lock",
    "omp_is_initial_device",
    "omp_set_lock",
    "omp_test_lock",
    "omp_unset_lock",
    "ompx_block_",
    "ompx_thread_id",
];

/// The runtime's constants that may be set for `library`, which is all of an image's code but the
/// runtime. Code that joins later may call only what `library` takes the address of.
pub(crate) fn prove(library: &str) -> Vec<&'static str> {
    let starts = |name: &str, prefixes: &[&str]| prefixes.iter().any(|it| name.starts_with(it));
    let all = symbols::all(library);
    let is_known = |symbol: &symbols::Symbol<'_>| {
        let name = &*symbol.name;
        !symbol.is_function
            || !starts(name, &RUNTIME)
            || starts(name, STATELESS)
            || OPENERS.contains(&name)
    };
    if !all.iter().all(is_known) {
        return Vec::new();
    }
    let uses = uses(library);
    if may_nest(&uses) {
        return Vec::new();
    }
    // A region whose `if` is false gives its thread a state, as a nested one does.
    let mut opens = OPENERS.iter().filter_map(|name| uses.get(name)).flatten();
    match opens.all(|it| syntax::call(it.line).is_some_and(|call| call.1.get(2) == Some(&"i32 1")))
    {
        true => vec![NO_NESTING, NO_THREAD_STATE],
        false => vec![NO_NESTING],
    }
}

/// A mention of a symbol in a function's code or in a variable's value.
struct Use<'a> {
    /// The symbol's name, as a piece of `line`.
    name: &'a str,
    line: &'a str,
    function: Option<&'a str>,
}

/// By the symbol's name as the IR spells it, without the `@`.
type Uses<'a> = HashMap<&'a str, Vec<Use<'a>>>;

fn uses(ir: &str) -> Uses<'_> {
    let (mut uses, mut function) = (Uses::new(), None);
    for place in places(ir, "@").filter(|place| !ir[*place..].starts_with("@llvm.")) {
        let Some(symbol) = syntax::first_symbol(rest_of_line(ir, place)) else {
            continue;
        };
        let start = start_of_line(ir, place);
        let (name, line) = (&symbol[1..], rest_of_line(ir, start));
        if line.starts_with("define ") {
            function = syntax::first_symbol(line).map(|symbol| &symbol[1..]);
        } else if line.starts_with([' ', '@']) {
            let function = function.filter(|_| line.starts_with(' '));
            let found = Use {
                name,
                line,
                function,
            };
            uses.entry(name).or_default().push(found);
        }
    }
    uses
}

/// Regions cannot nest if nothing but plain calls leads to where they are opened. A region's own
/// function is passed by its address, as is whatever an indirect call reaches.
fn may_nest(uses: &Uses<'_>) -> bool {
    let starts = uses.get("__kmpc_target_init").into_iter().flatten();
    // Only the host starts a kernel, so its address may be anywhere.
    let mut settled = HashSet::<&str>::from_iter(starts.filter_map(|it| it.function));
    let mut pending = Vec::from(OPENERS);
    while let Some(name) = pending.pop() {
        for it in uses.get(name).into_iter().flatten() {
            let is_callee = |callee: &str| std::ptr::eq(&callee[1..], it.name);
            match it
                .function
                .filter(|_| syntax::callee(it.line).is_some_and(is_callee))
            {
                Some(caller) if settled.insert(caller) => pending.push(caller),
                Some(_) => {}
                None => return true,
            }
        }
    }
    false
}

/// Sets those constants in a module that has the runtime. `None` is no change.
pub(crate) fn tell_runtime(ir: &str, proved: &[&str]) -> Option<String> {
    let lines = (proved.iter()).flat_map(|name| lines_starting(ir, &format!("@{name} = ")));
    let mut starts = Vec::from_iter(lines.map(|line| syntax::offset(line, ir)));
    starts.sort_unstable();
    replace_lines(ir, starts, |line, _| {
        Some(line.replace(" constant i32 0", " constant i32 1"))
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    const BOTH: &[&str] = &[NO_NESTING, NO_THREAD_STATE];

    /// A kernel calls `opens`, which opens `region`. `rest` follows those.
    fn proved(condition: &str, in_region: &str, rest: &str) -> Vec<&'static str> {
        prove(&format!(
            "
define void @kernel() {{
  %1 = call i32 @__kmpc_target_init(ptr null, ptr null)
  call void @opens()
}}
define void @opens() {{
  call void @__kmpc_parallel_51(ptr @0, i32 %1, i32 {condition}, i32 -1, i32 -1, ptr @region)
}}
define void @region() {{
  {in_region}
}}
declare void @__kmpc_parallel_51(ptr, i32, i32, i32, i32, ptr)
{rest}
!0 = !{{ptr @kernel, !\"kernel\", i32 1}}
"
        ))
    }

    #[test]
    fn holds_where_no_region_can_reach_another() {
        assert_eq!(proved("1", "", "declare i32 @omp_get_level()"), BOTH);
        assert_eq!(proved("1", "call void %pointer()", ""), BOTH);
        assert_eq!(proved("1", "call void @opens_nothing()", ""), BOTH);
    }

    #[test]
    fn a_region_that_may_be_serial_needs_a_state() {
        assert_eq!(proved("%2", "", ""), [NO_NESTING]);
    }

    #[test]
    fn fails_for_each_way_to_a_state() {
        for (in_region, rest) in [
            ("call void @opens()", ""),
            (
                "call void @f()",
                "define void @f() {\n  call void @opens()\n}",
            ),
            (
                "call void @\"a b\"()",
                "define void @\"a b\"() {\n  call void @opens()\n}",
            ),
            ("call void @run(ptr @opens)", ""),
            ("", "@table = constant [1 x ptr] [ptr @opens]"),
            ("", "@other = alias void (), ptr @opens"),
            ("", "declare void @omp_set_num_threads(i32)"),
            ("", "declare i32 @__kmpc_omp_task(ptr, i32, ptr)"),
            ("", "declare void @__kmpc_parallel_99(ptr)"),
        ] {
            assert_eq!(proved("1", in_region, rest), [""; 0], "{in_region} {rest}");
        }
    }
}
