//! Writes a kernel's wrapper and its documentation.

use super::text::{doc_lines, indent, join};
use super::types::{Types, integer};
use crate::model::{Bound, Expression, Identifier, Kernel, Memory, Names, Operator};
use crate::model::{Parameter, Pointer, Role, Rule, Section};

/// The wrapper of the function that the source calls `function`, and Rust calls `own`. `alignment`
/// is the most that the library's code assumes of any pointer.
pub(super) fn wrapper(
    types: Types,
    function: &str,
    own: &Identifier,
    kernel: &Kernel,
    alignment: u64,
) -> String {
    let mut names = Names::with(kernel.parameters.iter().map(|p| p.name.label()));
    let [device, call, check, values] =
        ["device", "call", "check", "values"].map(|n| names.claim(n));
    let mut signature = format!("{device}: &__offload::Device,\n");
    let [mut borrows, mut inferences, mut passes] = [const { String::new() }; 3];
    for Parameter { name, ty, role, .. } in &kernel.parameters {
        let (label, ty) = (name.label(), types.ty(ty));
        match role {
            Role::Value => signature += &format!("{name}: {ty},\n"),
            Role::LengthOf(slice) => {
                let arguments = format!("{function:?}, {label:?}, {:?}", slice.label());
                inferences +=
                    &format!("let {name}: {ty} = __offload::infer({arguments}, {slice}.len())?;\n");
            }
            Role::Pointer(pointer @ Pointer { usage, .. }) => {
                let (rust, borrow) = pointer_type(pointer, &ty, name);
                signature += &format!("{name}: {rust},\n");
                let care = care(pointer, alignment);
                borrows += &format!("let {name} = __offload::Argument::{borrow}{care};\n");
                passes +=
                    &format!("let {name} = {call}.pass({label:?}, {name}, Use::{usage:?})?;\n");
            }
        }
    }
    let mut checks = checks(kernel, &check);
    if !checks.is_empty() {
        checks = format!(
            "let {values} = [{}];\nlet {check} = __offload::Check::new({function:?}, &{values});\n{checks}",
            values_for_errors(kernel),
        );
    }
    let arguments = join(kernel.parameters.iter().map(|p| match p.is_promoted {
        true => format!("{}.into()", p.name),
        false => p.name.to_string(),
    }));
    let body = format!(
        "{borrows}{inferences}{checks}\
         let mut {call} = __offload::Call::new({device}, __library(), {function:?}, __IN_PLACE)?;\n\
         {passes}{call}.run(|| __offload::vouched!(sys::{own}({arguments})))\n",
    );
    let qualifiers = match kernel.is_safe {
        true => "pub fn",
        false => "#[allow(unsafe_code)]\npub unsafe fn",
    };
    let result = kernel.result.as_ref().map_or("()".into(), |r| types.ty(r));
    let (docs, signature, body) = (docs(kernel), indent(&signature), indent(&body));
    format!("{docs}{qualifiers} {own}(\n{signature}) -> __offload::Result<{result}> {{\n{body}}}\n")
}

/// The type of a pointer parameter, and the constructor of `Argument` that takes it.
fn pointer_type(pointer: &Pointer, element: &str, name: &Identifier) -> (String, String) {
    let (reference, kind, direction, host) = match pointer.is_const {
        true => ("&", "Ref", "Input", "host"),
        false => ("&mut ", "Mut", "Output", "host_mut"),
    };
    let borrow = direction.to_lowercase();
    let (bound, borrow) = match pointer.usage.memory() {
        _ if pointer.is_single() => {
            let slice = format!("::core::slice::from_{}({name})", kind.to_lowercase());
            return (format!("{reference}{element}"), format!("{host}({slice})"));
        }
        Memory::Any => (format!("__offload::{direction}<{element}>"), &*borrow),
        Memory::Device => (format!("__offload::Device{direction}<{element}>"), &*borrow),
        Memory::Host => (format!("As{kind}<[{element}]>"), host),
    };
    let ty = format!("{reference}(impl {bound} + ?Sized)");
    (ty, format!("{borrow}({name})"))
}

/// The methods of `Argument` that keep the caller's memory from what the code may do to a pointer.
fn care(pointer: &Pointer, assumed: u64) -> String {
    let (flow, on_device) = (
        &pointer.flow,
        matches!(pointer.usage.memory(), Memory::Device),
    );
    let assumed =
        Some(assumed).filter(|bytes| *bytes > 1 && (flow.escapes || flow.is_said_aligned));
    let aligned = assumed
        .max(flow.declared_alignment)
        .map(|bytes| format!(".aligned({bytes})"));
    let on_host = matches!(pointer.usage.memory(), Memory::Host);
    aligned.unwrap_or_default()
        + match flow {
            // The code has asked for the memory itself.
            _ if on_device => "",
            _ if on_host && flow.escapes_on_host => ".isolated()",
            _ if flow.drops_const => ".overwritten()",
            // A mapper may read its bounds from the elements, so the host needs real ones.
            _ if flow.has_mapper => ".isolated()",
            _ if flow.escapes && pointer.is_const => ".copied()",
            _ => "",
        }
}

/// The statements that check the conditions, and the length of each slice.
fn checks(kernel: &Kernel, check: &Identifier) -> String {
    let code = |bound: &Bound| compute(&bound.expression);
    let requires = |c: &Bound| format!("{check}.requires({:?}, {})?;\n", c.text, code(c));
    let mut checks = String::from_iter(kernel.conditions.iter().map(requires));
    let pointers = (kernel.parameters.iter()).filter_map(|p| Some((&p.name, p.pointer()?)));
    let slices = pointers.filter(|(_, pointer)| !pointer.is_single());
    let reduced = (slices.clone())
        .filter(|(_, p)| !p.reductions.is_empty())
        .count();
    for (name, pointer) in slices {
        let section = |s: &Section| format!("({}, {})", code(&s.start), code(&s.length));
        let sections = join(pointer.sections.iter().map(section));
        let (label, rows) = (name.label(), join(pointer.rows.iter().map(code)));
        let measure = format!("{label:?}, {:?}, &[{sections}], &[{rows}]", extent(pointer));
        let is_reached = |it: &Option<Bound>| code(it.as_ref().unwrap_or(&Bound::int(1)));
        checks += &match pointer.is_exact() {
            is_exact if pointer.reached_only_if.iter().any(Option::is_some) => format!(
                "let {name} = {check}.where_reached({name}, ({label:?}, {:?}, {is_exact}), &[{sections}], &[{}], &[{rows}])?;\n",
                extent(pointer),
                join(pointer.reached_only_if.iter().map(is_reached)),
            ),
            true => format!("{check}.exactly(&{name}, {measure})?;\n"),
            false => format!("let {name} = {check}.at_least({name}, {measure})?;\n"),
        };
        let all = || format!("Int::of({name}.len() as i128)");
        for length in &pointer.reductions {
            let length = length.as_ref().map_or_else(all, code);
            checks += &format!("{check}.reduces(&{name}, {label:?}, {length}, {reduced})?;\n");
        }
    }
    for limit in &kernel.limits {
        let arguments = format!(
            "{:?}, {}, {}",
            limit.text,
            code(&limit.is_reached),
            code(&limit.value)
        );
        checks += &match &limit.rule {
            Rule::Divisor => format!("{check}.divisor({arguments})?;\n"),
            Rule::Threads => format!("{check}.threads({arguments})?;\n"),
            Rule::Size(bytes) => format!("{check}.size({arguments}, {bytes})?;\n"),
            Rule::WholeRows { rows, columns } => format!(
                "{check}.whole_rows({arguments}, {}, {})?;\n",
                code(rows),
                code(columns)
            ),
        };
    }
    checks
}

/// A Rust expression of the runtime's type `Int`, which checks every step.
fn compute(expression: &Expression) -> String {
    match expression {
        Expression::Constant(value) => format!("Int::of({value})"),
        Expression::Variable(variable) => format!("Int::of({variable} as i128)"),
        Expression::Cast(ty, operand) => format!("{}.to::<{}>()", compute(operand), integer(*ty)),
        Expression::Binary(operator, ty, operands) => {
            let [left, right] = operands.each_ref().map(compute);
            let turbofish = ty.map_or(String::new(), |ty| format!("::<{}>", integer(ty)));
            format!("{left}.{}{turbofish}({right})", method(*operator))
        }
        Expression::Conditional(operands) => {
            let [condition, yes, no] = operands.each_ref().map(compute);
            format!("{condition}.choose({yes}, {no})")
        }
    }
}

/// The method of `Int` for an operator: its name in snake case.
fn method(operator: Operator) -> String {
    let mut name = format!("{operator:?}");
    if let Some(second_word) = name[1..].find(char::is_uppercase) {
        name.insert(1 + second_word, '_');
    }
    name.to_ascii_lowercase()
}

/// How many elements a pointer needs, in terms of the parameters.
fn extent(pointer: &Pointer) -> String {
    let end = |section: &Section| match section.starts_at_zero() {
        true => section.length.text.clone(),
        false => {
            (section.start.clone())
                .binary(Operator::Plus, section.length.clone())
                .text
        }
    };
    let end = match &pointer.sections[..] {
        [only] => end(only),
        all => format!("max({})", join(all.iter().map(end))),
    };
    if pointer.rows.is_empty() {
        return end;
    }
    let factors = std::iter::once(&end).chain(pointer.rows.iter().map(|row| &row.text));
    let factors = factors.map(|text| match text.contains(' ') {
        true => format!("({text})"),
        false => text.clone(),
    });
    factors.collect::<Vec<_>>().join(" * ")
}

/// Each value that a check reads: its name, its value, and the slice that it was taken from.
fn values_for_errors(kernel: &Kernel) -> String {
    let extents = (kernel.parameters.iter().filter_map(Parameter::pointer)).flat_map(|pointer| {
        let sections = pointer.sections.iter().flat_map(|s| [&s.start, &s.length]);
        sections.chain(&pointer.rows)
    });
    let mut variables = Vec::new();
    let limits = kernel.limits.iter().flat_map(|limit| limit.bounds());
    for bound in kernel.conditions.iter().chain(extents).chain(limits) {
        bound.expression.add_variables(&mut variables);
    }
    join(variables.into_iter().map(|variable| {
        let slice = kernel.parameters.iter().find_map(|p| match &p.role {
            Role::LengthOf(slice) if p.name == variable.parameter => Some(slice.label()),
            _ => None,
        });
        format!("({:?}, {variable} as i128, {slice:?})", variable.label())
    }))
}

fn docs(kernel: &Kernel) -> String {
    let mut text = String::new();
    for Parameter { name, role, .. } in &kernel.parameters {
        let label = name.label();
        text += &match role {
            Role::LengthOf(slice) => format!("- `{label}` is the length of `{}`.\n", slice.label()),
            Role::Pointer(pointer) if !pointer.is_single() => {
                let at_least = if pointer.is_exact() { "" } else { "at least " };
                let place = match pointer.usage.memory() {
                    Memory::Any => "",
                    Memory::Host => ", in host memory",
                    Memory::Device => ", in device memory",
                };
                let extent = extent(pointer);
                format!("- `{label}` has {at_least}`{extent}` elements{place}.\n")
            }
            _ => continue,
        };
    }
    for condition in &kernel.conditions {
        text += &format!("- `{}` holds.\n", condition.text);
    }
    if !text.is_empty() {
        text.insert_str(0, "\n# Requirements\n\n");
    }
    text += "\n# Errors\n\nIf an argument is not as required or does not fit on the device, or if the library has no\ncode for the device.\n";
    if !kernel.is_safe {
        text += "\n# Safety\n\nWith these arguments the C function must stay inside its extents, write all of each\n`from` section, keep no pointer, throw nothing, and race with no other call.\n";
    }
    doc_lines(text.lines())
}
