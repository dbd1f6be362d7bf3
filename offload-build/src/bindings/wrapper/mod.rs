//! The checked Rust function for a marked C function, or the reason that there can be none.

mod body;
mod calls;
mod changes;
mod declarations;
mod emit;
mod expression;
mod globals;
mod marks;
mod pointer;
mod tokens;
mod usage;
mod value;

pub(super) use globals::Globals;
pub(super) use marks::Marks;

use super::clang::{Cursor, Kind, Type};
use super::layout::Facts;
use super::text::Names;
use super::types::Types;
use body::Body;
use expression::Scope;
use marks::{ParameterMarks, Written};
use offload_toolchain::{Diagnostic, Result};
use pointer::{Pointer, SHIM};
use value::Value;

/// What a C parameter is to the wrapper.
enum Role<'u> {
    Value,
    /// It is the length of the parameter at this position.
    Inferred(usize),
    Pointer(Pointer<'u>),
}

struct Parameter<'u> {
    name: String,
    ty: Type<'u>,
    role: Role<'u>,
}

/// Everything that is known to be checkable about a function.
struct Plan<'u> {
    name: String,
    is_safe: bool,
    parameters: Vec<Parameter<'u>>,
    result: Type<'u>,
    requires: Vec<Value>,
    /// The identifiers that the parameters have taken.
    names: Names,
}

/// The start of every error about `function`. `culprit` gives it a line.
pub(super) fn refusal(function: Cursor, culprit: Cursor, error: Diagnostic) -> Diagnostic {
    error.context(format_args!(
        "{}: cannot wrap `{}`",
        culprit.place(),
        function.name()
    ))
}

/// The wrapper of the definition `function`.
pub(super) fn write<'u>(
    types: &mut Types,
    globals: &Globals<'u>,
    function: Cursor<'u>,
    marks: &Marks<'u>,
) -> Result<String> {
    let body = Body::new(&function.printed());
    check_function(function, marks, &body).map_err(|error| refusal(function, function, error))?;

    let (cursors, mut names) = (function.parameters(), Names::default());
    let or_unnamed = |name: String| {
        if name.is_empty() {
            "unnamed".to_owned()
        } else {
            name
        }
    };
    let rust_names: Vec<_> = cursors
        .iter()
        .map(|cursor| names.claim(&or_unnamed(cursor.name())))
        .collect();
    let scope = Scope {
        globals,
        parameters: &cursors,
        names: &rust_names,
        body: Some(&body),
    };

    let mut parameters = Vec::new();
    for ((cursor, marks), name) in cursors.iter().zip(&marks.parameters).zip(&rust_names) {
        let role = role(*cursor, marks, &body, scope)
            .map_err(|error| refusal(function, *cursor, error))?;
        parameters.push(Parameter {
            name: name.clone(),
            ty: cursor.ty(),
            role,
        });
    }
    for (index, cursor) in cursors
        .iter()
        .enumerate()
        .filter(|(index, _)| marks.parameters[*index].infer)
    {
        let source = length_source(&parameters, index).ok_or_else(|| {
            let name = cursor.name();
            let error = Diagnostic::new(format!(
                "`{name}` is marked OFFLOAD_INFER, but it is not the extent of any pointer"
            ))
            .help(format!(
                "remove the mark, or give a pointer `OFFLOAD_LEN({name})`"
            ));
            refusal(function, *cursor, error)
        })?;
        parameters[index].role = Role::Inferred(source);
    }
    let requires = marks.requires.iter().map(|written| {
        read_mark("OFFLOAD_REQUIRES", written, scope)
            .map_err(|error| refusal(function, written.declaration, error))
    });
    let plan = Plan {
        name: function.name(),
        is_safe: marks.safe,
        parameters,
        result: function.ty().result(),
        requires: requires.collect::<Result<_>>()?,
        names,
    };
    Ok(emit::function(types, plan))
}

fn read_mark<'u>(mark: &str, written: &Written<'u>, scope: Scope<'_, 'u>) -> Result<Value> {
    let parameters = written.declaration.parameters();
    let scope = Scope {
        parameters: &parameters,
        body: None,
        ..scope
    };
    scope.read_text(&written.text).map_err(|why| {
        Diagnostic::new(format!("`{mark}({})` cannot be checked: {why}", written.text))
            .help("use only integer parameters, constants and C's operators; pass any other value as a parameter")
    })
}

fn role<'u>(
    parameter: Cursor<'u>,
    marks: &ParameterMarks<'u>,
    body: &Body,
    scope: Scope<'_, 'u>,
) -> Result<Role<'u>> {
    let (name, kind) = (parameter.name(), parameter.ty().canonical().kind());
    if marks.infer && !matches!(kind, Kind::Integer { .. } | Kind::Char { .. }) {
        return Err(Diagnostic::new(format!(
            "`{name}` is marked OFFLOAD_INFER, but it is not an integer"
        ))
        .help("put the mark before the parameter that holds a length"));
    }
    if matches!(
        kind,
        Kind::Pointer | Kind::Reference | Kind::Array | Kind::Function
    ) {
        let len = marks
            .len
            .as_ref()
            .map(|len| read_mark("OFFLOAD_LEN", len, scope));
        let len = len
            .transpose()
            .map_err(|error| error.context(format_args!("the extent of `{name}` is unknown")))?;
        return Pointer::new(parameter, len, marks.is_device_address, body, scope)
            .map(Role::Pointer);
    }
    if marks.len.is_some() {
        return Err(Diagnostic::new(format!(
            "`{name}` has an OFFLOAD_LEN, but it is not a pointer"
        ))
        .help("put the mark after the name of the pointer that it measures"));
    }
    check_value(&format!("`{name}`"), parameter.ty()).map(|()| Role::Value)
}

/// The slice to take `parameters[index]` from. One with no other section is the surest.
fn length_source(parameters: &[Parameter], index: usize) -> Option<usize> {
    let candidates = parameters
        .iter()
        .enumerate()
        .filter_map(|(position, parameter)| match &parameter.role {
            Role::Pointer(pointer) if pointer.is_measured_by(index) => {
                Some((pointer.sections.len(), position))
            }
            _ => None,
        });
    candidates.min().map(|(_, position)| position)
}

fn check_value(what: &str, ty: Type) -> Result<()> {
    let facts = Facts::of(ty);
    let (problem, help) = if facts.has_pointer {
        ("holds a pointer", SHIM)
    } else if !facts.by_value {
        (
            "Rust cannot pass by value",
            "use `float`, `double` or an integer of the same size",
        )
    } else if !facts.transparent {
        ("holds a union", "use a number, or a struct of numbers")
    } else {
        return Ok(());
    };
    Err(Diagnostic::new(format!("{what} is a `{}`, which {problem}", ty.spelling())).help(help))
}

/// A name in the host's code that starts a thread.
fn thread_starter<'b>(function: Cursor, body: &'b Body) -> Option<&'b str> {
    const STARTERS: [&str; 5] = [
        "thread",
        "jthread",
        "async",
        "pthread_create",
        "thrd_create",
    ];
    let tokens = &body.tokens;
    let is_variable = |name: &str| {
        let declares = |at: usize| declarations::is_declaration(tokens, at);
        function.parameters().iter().any(|p| p.name() == name)
            || body.mentions(name).into_iter().any(declares)
    };
    body.host_code()
        .filter(|at| STARTERS.contains(&tokens.at(*at)) && tokens.at(at + 1) != "::")
        .find(|at| match tokens.before(*at) {
            "." | "->" => false,
            "::" => true,
            _ => tokens.at(*at).ends_with("_create") || !is_variable(tokens.at(*at)),
        })
        .map(|at| tokens.at(at))
}

fn check_function(function: Cursor, marks: &Marks, body: &Body) -> Result<()> {
    let ty = function.ty();
    if marks.safe && marks.not_safe {
        return Err(
            Diagnostic::new("it is marked both OFFLOAD_SAFE and OFFLOAD_UNSAFE")
                .help("keep one of the two"),
        );
    }
    if ty.is_variadic() {
        return Err(
            Diagnostic::new("it is variadic").help("name each parameter, or call it through `sys`")
        );
    }
    match ty.result().canonical().kind() {
        Kind::Void => {}
        Kind::Pointer | Kind::Reference => {
            return Err(Diagnostic::new("it returns a pointer")
                .help("return an index, or write to an output parameter"));
        }
        _ => check_value("its result", ty.result())?,
    }
    let caller_chooses = "remove it: the Rust caller chooses the device";
    if !body.mentions("omp_set_default_device").is_empty() {
        return Err(Diagnostic::new("it calls `omp_set_default_device`").help(caller_chooses));
    }
    if let Some(name) = thread_starter(function, body) {
        let help = "call it from several Rust threads, or use `#pragma omp parallel`, whose threads inherit the device";
        return Err(Diagnostic::new(format!(
            "it uses `{name}`, and a new thread would not use the caller's device"
        ))
        .help(help));
    }
    for directive in &body.directives {
        let refuse = |problem: &str, help: &str| {
            Err(Diagnostic::new(problem)
                .note(body.quote(directive))
                .help(help))
        };
        let mut conditions = directive
            .clauses
            .iter()
            .filter(|clause| clause.name == "if");
        if directive.is_target() && directive.has("device") {
            return refuse("it has a `device` clause", caller_chooses);
        }
        if directive.is_target()
            && conditions.any(|clause| clause.modifiers.is_empty() || clause.has("target"))
        {
            let help = "remove it, since the Rust caller chooses the device, or narrow it, as in `if(parallel: ...)`";
            return refuse("it has an `if` clause that applies to `target`", help);
        }
        let is_deferred = (directive.is_target() && directive.has("nowait"))
            || directive.word(0) == "task"
            || directive.has("nogroup");
        if is_deferred && !body.waits_for(directive) {
            let help = "remove `nowait`, or end the function with `#pragma omp taskwait`; to overlap calls, make them from several threads";
            return refuse("it starts work that may outlive the call", help);
        }
    }
    Ok(())
}
