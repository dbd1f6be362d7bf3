//! The statements with which a wrapper checks its arguments.

use super::body::Locals;
use crate::emit::text::join;
use crate::emit::types::integer;
use crate::model::{Bound, Expression, Form, Identifier, Kernel, Operator};
use crate::model::{Parameter, Pointer, Role, Rule, Section, Variable};

/// `check` and `values` are the names of the variables to use.
pub(super) fn all(
    kernel: &Kernel,
    function: &str,
    locals: &Locals,
    [check, values]: [&Identifier; 2],
) -> String {
    match checks(kernel, locals, check) {
        none if none.is_empty() => none,
        checks => format!(
            "let {values} = [{}];\nlet {check} = __offload::Check::new({function:?}, &{values});\n{checks}",
            values_for_errors(kernel),
        ),
    }
}

/// The statements that check the conditions, and the length of each slice.
fn checks(kernel: &Kernel, locals: &Locals, check: &Identifier) -> String {
    let code = |bound: &Bound| compute(&bound.expression);
    let requires = |c: &Bound| format!("{check}.requires({:?}, {})?;\n", c.text, code(c));
    let mut checks = String::from_iter(kernel.conditions.iter().map(requires));
    let parts = kernel.parts();
    let pointers = parts
        .iter()
        .filter_map(|part| Some((*part, part.pointer()?)));
    let slices = pointers
        .filter(|(_, it)| matches!(it.form, Form::Slice | Form::Number) && !it.sections.is_empty());
    let reduced = (slices.clone())
        .filter(|(_, p)| p.form == Form::Slice && !p.reductions.is_empty())
        .count();
    for (part, pointer) in slices {
        let (name, label) = (locals.of(part), part.label());
        let section = |s: &Section| format!("({}, {})", code(&s.start), code(&s.length));
        let sections = join(pointer.sections.iter().map(section));
        let rows = join(pointer.rows.iter().map(code));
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
        for length in pointer
            .reductions
            .iter()
            .filter(|_| pointer.form == Form::Slice)
        {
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
        Expression::Variable(variable) => format!("Int::of({})", value(variable)),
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

fn value(variable: &Variable) -> String {
    match variable.stored {
        Some((offset, ty)) => format!(
            "__offload::vouched!({}.handle.field::<{}>({offset})) as i128",
            variable.parameter,
            integer(ty)
        ),
        None => format!("{variable} as i128"),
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
pub(super) fn extent(pointer: &Pointer) -> String {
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
    let extents = (kernel.parts().into_iter().filter_map(Parameter::pointer)).flat_map(|pointer| {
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
        format!("({:?}, {}, {slice:?})", variable.label(), value(variable))
    }))
}
