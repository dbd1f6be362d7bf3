//! Writes a wrapper and its documentation.

use super::pointer::{Memory, Pointer};
use super::value::Value;
use super::{Parameter, Plan, Role};
use crate::bindings::clang::Kind;
use crate::bindings::interface::OWN_NAME;
use crate::bindings::text::indent;
use crate::bindings::types::Types;

pub(super) fn function(types: &mut Types, mut plan: Plan) -> String {
    let [device, call, check, values] =
        ["device", "call", "check", "values"].map(|name| plan.names.claim(name));
    let hint = format!("{}_type", plan.name);
    let mut signature = format!("{device}: &__offload::Device,\n");
    let [mut borrows, mut inferences, mut checks, mut passes] = [const { String::new() }; 4];
    let mut arguments = Vec::new();

    let is_reduced = |parameter: &&Parameter| matches!(&parameter.role, Role::Pointer(pointer) if !pointer.is_single() && !pointer.reductions.is_empty());
    let reduced = plan.parameters.iter().filter(is_reduced).count();

    for condition in &plan.requires {
        checks += &format!(
            "{check}.requires({:?}, {})?;\n",
            condition.text, condition.code
        );
    }
    for parameter @ Parameter { name, ty, role } in &plan.parameters {
        let label = parameter.label();
        match role {
            Role::Value => signature += &format!("{name}: {},\n", types.spell(*ty, &hint)),
            Role::Inferred(source) => {
                let source = &plan.parameters[*source];
                inferences += &format!(
                    "let {name}: {} = __offload::infer({:?}, {label:?}, {:?}, {}.len())?;\n",
                    types.spell(*ty, &hint),
                    plan.name,
                    source.label(),
                    source.name,
                );
            }
            Role::Pointer(pointer) => {
                let (rust, borrow) =
                    pointer_type(pointer, &types.spell(pointer.element, &hint), name);
                signature += &format!("{name}: {rust},\n");
                borrows += &format!("let {name} = __offload::Argument::{borrow};\n");
                if !pointer.is_single() {
                    let sections = join(
                        pointer
                            .sections
                            .iter()
                            .map(|s| format!("({}, {})", s.start.code, s.length.code)),
                    );
                    let rows = join(pointer.rows.iter().map(|row| row.code.clone()));
                    let measure =
                        format!("{label:?}, {:?}, &[{sections}], &[{rows}]", extent(pointer));
                    checks += &match pointer.is_exact() {
                        true => format!("{check}.exactly(&{name}, {measure})?;\n"),
                        false => format!("let {name} = {check}.at_least({name}, {measure})?;\n"),
                    };
                    for length in &pointer.reductions {
                        let all = || format!("Int::of({name}.len() as i128)");
                        let length = length
                            .as_ref()
                            .map_or_else(all, |length| length.code.clone());
                        let line =
                            format!("{check}.reduces(&{name}, {label:?}, {length}, {reduced})?;\n");
                        if !checks.contains(&line) {
                            checks += &line;
                        }
                    }
                }
                passes += &format!(
                    "let {name} = {call}.pass({label:?}, {name}, Use::{})?;\n",
                    pointer.usage
                );
            }
        }
        arguments.push(name.clone());
    }
    if !checks.is_empty() {
        checks = format!(
            "let {values} = [{}];\nlet {check} = __offload::Check::new({:?}, &{values});\n{checks}",
            values_for_errors(&plan),
            plan.name,
        );
    }
    let result = match plan.result.canonical().kind() {
        Kind::Void => "()".to_owned(),
        _ => types.spell(plan.result, &hint),
    };
    let body = format!(
        "{borrows}{inferences}{checks}\
         let mut {call} = __offload::Call::new({device}, __library(), {:?}, __IN_PLACE)?;\n\
         {passes}{call}.run(|| __offload::vouched!(sys::{OWN_NAME}({})))\n",
        plan.name,
        arguments.join(", "),
    );
    let qualifiers = if plan.is_safe {
        "pub fn"
    } else {
        "#[allow(unsafe_code)]\npub unsafe fn"
    };
    format!(
        "{}{qualifiers} {OWN_NAME}(\n{}) -> __offload::Result<{result}> {{\n{}}}\n",
        docs(&plan),
        indent(&signature),
        indent(&body),
    )
}

impl Parameter<'_> {
    /// Its name for a reader.
    fn label(&self) -> &str {
        self.name.trim_start_matches("r#")
    }
}

fn join(parts: impl Iterator<Item = String>) -> String {
    parts.collect::<Vec<_>>().join(", ")
}

/// The type of a pointer parameter, and the constructor of `Argument` that takes it.
fn pointer_type(pointer: &Pointer, element: &str, name: &str) -> (String, String) {
    let (reference, bound, borrow) = match (pointer.memory, pointer.is_const) {
        (_, true) if pointer.is_single() => {
            return (
                format!("&{element}"),
                format!("host(::core::slice::from_ref({name}))"),
            );
        }
        (_, false) if pointer.is_single() => {
            return (
                format!("&mut {element}"),
                format!("host_mut(::core::slice::from_mut({name}))"),
            );
        }
        (Memory::Any, true) => ("&", format!("__offload::Input<{element}>"), "input"),
        (Memory::Any, false) => ("&mut ", format!("__offload::Output<{element}>"), "output"),
        (Memory::Device, true) => ("&", format!("__offload::DeviceInput<{element}>"), "input"),
        (Memory::Device, false) => (
            "&mut ",
            format!("__offload::DeviceOutput<{element}>"),
            "output",
        ),
        (Memory::Host, true) => ("&", format!("AsRef<[{element}]>"), "host"),
        (Memory::Host, false) => ("&mut ", format!("AsMut<[{element}]>"), "host_mut"),
    };
    (
        format!("{reference}(impl {bound} + ?Sized)"),
        format!("{borrow}({name})"),
    )
}

/// How many elements a pointer needs, in terms of the parameters.
fn extent(pointer: &Pointer) -> String {
    let ends = join(
        pointer
            .sections
            .iter()
            .map(|section| section.start.sum_text(&section.length)),
    );
    let end = if pointer.sections.len() == 1 {
        ends
    } else {
        format!("max({ends})")
    };
    if pointer.rows.is_empty() {
        return end;
    }
    let factors = std::iter::once(&end).chain(pointer.rows.iter().map(|row| &row.text));
    let factors = factors.map(|text| {
        if text.contains(' ') {
            format!("({text})")
        } else {
            text.clone()
        }
    });
    factors.collect::<Vec<_>>().join(" * ")
}

/// Each value that a check reads: its name, its value, and the slice that it was taken from.
fn values_for_errors(plan: &Plan) -> String {
    let mut expressions: Vec<&Value> = plan.requires.iter().collect();
    for parameter in &plan.parameters {
        if let Role::Pointer(pointer) = &parameter.role {
            expressions.extend(
                pointer
                    .sections
                    .iter()
                    .flat_map(|section| [&section.start, &section.length]),
            );
            expressions.extend(&pointer.rows);
        }
    }
    let mut seen = std::collections::HashSet::new();
    let reads = expressions
        .into_iter()
        .flat_map(|value| &value.reads)
        .filter(|read| seen.insert(*read));
    join(reads.map(|read| {
        let source = plan
            .parameters
            .iter()
            .find_map(|parameter| match parameter.role {
                Role::Inferred(source) if parameter.name == *read => {
                    Some(plan.parameters[source].label())
                }
                _ => None,
            });
        format!("({:?}, {read} as i128, {source:?})", read.replace("r#", ""))
    }))
}

fn docs(plan: &Plan) -> String {
    let mut lengths = Vec::new();
    for parameter in &plan.parameters {
        let label = parameter.label();
        match &parameter.role {
            Role::Inferred(source) => lengths.push(format!(
                "- `{label}` is the length of `{}`.",
                plan.parameters[*source].label()
            )),
            Role::Pointer(pointer) if !pointer.is_single() => {
                let at_least = if pointer.is_exact() { "" } else { "at least " };
                let place = match pointer.memory {
                    Memory::Any => "",
                    Memory::Host => ", in host memory",
                    Memory::Device => ", in device memory",
                };
                lengths.push(format!(
                    "- `{label}` has {at_least}`{}` elements{place}.",
                    extent(pointer)
                ));
            }
            _ => {}
        }
    }
    lengths.extend(
        plan.requires
            .iter()
            .map(|condition| format!("- `{}` holds.", condition.text)),
    );
    let mut text = String::new();
    if !lengths.is_empty() {
        text += &format!("\n# Requirements\n\n{}\n", lengths.join("\n"));
    }
    text += "\n# Errors\n\nIf an argument is not as required or does not fit on the device, or if the library has no\ncode for the device.\n";
    if !plan.is_safe {
        text += "\n# Safety\n\nWith these arguments the C function must stay inside its extents, write all of each\n`from` section, keep no pointer, throw nothing, and race with no other call.\n";
    }
    text.lines()
        .map(|line| format!("/// {line}").trim_end().to_owned() + "\n")
        .collect()
}
