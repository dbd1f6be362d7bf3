//! Lets a panic end one iteration of a Rust kernel on a GPU, where nothing can unwind.
//!
//! Each function that may panic is inlined into the kernel's entry. There a panic fills a report
//! and returns, which costs the other paths nothing.

use super::calls::{bodies, names_in};
use super::syntax::{operands, value, words};
use super::{contains, lines_starting, places, replace_lines, rest_of_line, symbols};
use std::collections::{HashMap, HashSet};

/// How the name of each entry starts. Its last parameter is the address of the report.
pub(crate) const ENTRY: &str = "offload_kernel_";
/// What the panic handler calls. It is only declared.
const PANIC: &str = "__offload_rust_panic";
const REPORT: &str = "__offload_rust_report";
const STOP: &str = "__offload_rust_stop";

/// Marks what must be inlined. `None` stands for a module without kernels, or without panics.
pub(crate) fn mark_for_inlining(ir: &str) -> Option<String> {
    let mut callers = HashMap::<String, Vec<String>>::new();
    for (name, body) in bodies(ir) {
        for callee in names_in(body).skip(1) {
            callers.entry(callee).or_default().push(name.clone());
        }
    }
    let (mut panicking, mut pending) = (HashSet::new(), vec![PANIC]);
    while let Some(name) = pending.pop() {
        let callers = callers.get(name).into_iter().flatten().map(String::as_str);
        pending.extend(callers.filter(|caller| panicking.insert(*caller)));
    }
    panicking.iter().find(|name| name.starts_with(ENTRY))?;
    let groups = lines_starting(ir, "attributes #").into_iter();
    let groups = HashMap::<_, _>::from_iter(groups.filter_map(|line| {
        (line.strip_prefix("attributes ")?.strip_suffix(" }")?).split_once(" = {")
    }));
    let starts = |ir, prefix| places(ir, prefix).map(|place| place + 1);
    let marked = replace_lines(ir, starts(ir, "\ndefine "), |line, _| {
        let name = names_in(line).next()?;
        let group = words(line.strip_suffix(" {")?)
            .into_iter()
            .find(|it| it.starts_with('#'))?;
        let own = groups.get(group)?.replace(" noinline", "");
        (panicking.contains(&*name) || name == REPORT)
            .then(|| line.replacen(&format!(" {group} "), &format!(" alwaysinline{own} "), 1))
    })?;
    // A call repeats its callee's `noinline`, in a group that names no processor.
    let plain = replace_lines(&marked, starts(&marked, "\nattributes #"), |line, _| {
        (!line.contains("target-cpu")).then(|| line.replace(" noinline ", " cold "))
    });
    Some(plain.unwrap_or(marked))
}

/// Makes each panic in an entry return from it, and any other stop the kernel.
pub(crate) fn resolve(ir: &str) -> String {
    let (mut edited, mut entry) = (String::new(), None);
    let (call, declaration) = (format!("call void @{PANIC}("), format!(" @{PANIC}("));
    for (number, line) in ir.lines().enumerate() {
        if line.starts_with("define ") {
            entry = Entry::read(line);
            edited += entry.as_ref().map_or(line, |entry| &entry.header);
        } else if !contains(line, &declaration) {
            edited += line;
        } else if let (Some(entry), Some((_, arguments))) = (&entry, line.split_once(&call)) {
            let (Entry { report, exit, .. }, arguments) = (entry, operands(arguments).join(", "));
            edited += &format!(
                "  %offload.report.{number} = inttoptr i64 {report} to ptr
  call void @{REPORT}(ptr %offload.report.{number}, {arguments})
  {exit}
offload.dead.{number}:"
            );
        } else if !line.starts_with("declare ") {
            edited += &line.replace(PANIC, STOP);
        }
        edited.push('\n');
    }
    edited
}

struct Entry {
    /// Without the attributes, which rustc has inferred on the grounds that a panic never returns.
    header: String,
    report: String,
    exit: String,
}

impl Entry {
    fn read(line: &str) -> Option<Self> {
        let (start, rest) = line.split_once(" @")?;
        let (name, list) = symbols::name(rest_of_line(rest, 0));
        if !name.starts_with(ENTRY) {
            return None;
        }
        let (result, parameters) = (*words(start).last()?, operands(list.get(1..)?));
        let plain = (parameters.iter()).map(|it| format!("{} {}", words(it)[0], value(it)));
        let plain = Vec::from_iter(plain).join(", ");
        Some(Self {
            header: format!("define {result} @{name}({plain}) alwaysinline convergent nounwind {{"),
            report: value(parameters.last()?).to_owned(),
            exit: match result {
                "void" => "ret void".to_owned(),
                _ => format!("ret {result} zeroinitializer"),
            },
        })
    }
}

#[cfg(test)]
mod tests {
    const MODULE: &str = "
define noundef range(i32 1, 5) i32 @offload_kernel_0_k(i64 noundef returned %0, i64 %r) unnamed_addr #0 {
  tail call void @__offload_rust_panic(ptr nonnull @file, i32 7) #1
  unreachable
}
define internal void @for_c() unnamed_addr #1 {
  call void @__offload_rust_panic(ptr @file, i32 9) #1
  unreachable
}
define internal void @harmless() unnamed_addr #2 {
  ret void
}
declare void @__offload_rust_panic(ptr, i32) #1
attributes #0 = { nounwind }
attributes #1 = { noinline noreturn }
attributes #2 = { noinline \"target-cpu\"=\"sm_30\" }
";

    #[test]
    fn only_what_may_panic_is_inlined() {
        let marked = super::mark_for_inlining(MODULE).unwrap();
        assert!(marked.contains("@for_c() unnamed_addr alwaysinline noreturn {"));
        assert!(marked.contains("@harmless() unnamed_addr #2 {"));
        assert!(marked.contains("#1 = { cold noreturn }") && marked.contains("#2 = { noinline"));
        assert_eq!(
            super::mark_for_inlining(&MODULE.replace(super::ENTRY, "")),
            None
        );
    }

    #[test]
    fn an_entry_returns_and_promises_nothing_of_its_result() {
        let resolved = super::resolve(MODULE);
        for wanted in [
            "define i32 @offload_kernel_0_k(i64 %0, i64 %r) alwaysinline",
            "inttoptr i64 %r to ptr",
            ", ptr nonnull @file, i32 7)\n  ret i32 zeroinitializer\n",
            "call void @__offload_rust_stop(ptr @file, i32 9) #1",
        ] {
            assert!(resolved.contains(wanted), "{wanted}: {resolved}");
        }
        assert!(!resolved.contains(super::PANIC));
    }
}
