//! Fills a `Kernel` from a marked function. Each mark gets its meaning here.

use super::body::Body;
use super::expression::Scope;
use super::globals::Globals;
use super::libclang::{Cursor, Kind, Type};
use super::marks::{Mark, Marks};
use super::pointer::{Said, Surroundings};
use super::reach::Reach;
use super::records::Class;
use super::types::Types;
use super::{escapes, handle, lambdas, layout, limits, pointer, prototypes, view};
use crate::check::{self, refuse};
use crate::model::{Bound, Compiled, Entry, Kernel, Limit, Names, Parameter, Role, Variable};
use offload_toolchain::{Diagnostic, Result};

pub(super) fn is_marked(marks: &Marks) -> bool {
    marks.has("safe", None) || marks.has("unsafe", None)
}

/// Whether a function has a mark that only a wrapper can act on.
pub(super) fn needs_wrapper(marks: &Marks) -> bool {
    let names = ["infer", "len", "str", "requires", "new", "for"];
    marks.all().any(|(name, _)| names.contains(&name))
}

/// Adds the start of every error about `function`. `culprit` gives it a line.
pub(super) fn blame(function: Cursor, culprit: Cursor) -> impl Fn(Diagnostic) -> Diagnostic {
    move |error| {
        error.context(format!(
            "{}: cannot wrap `{}`",
            culprit.place(),
            function.name()
        ))
    }
}

/// The kernel that `function` defines.
pub(super) fn read<'u>(
    types: &mut Types,
    globals: &Globals<'u>,
    function: Cursor<'u>,
    marks: &Marks<'u>,
    compiled: &Compiled,
) -> Result<Kernel> {
    let body = Body::new(&text(function).map_err(blame(function, function))?);
    check_signature(function, marks)
        .and_then(|()| escapes::check(function, &body, globals))
        .and_then(|()| lambdas::check(function, &body, globals, compiled))
        .map_err(blame(function, function))?;

    let (cursors, mut names) = (function.parameters(), Names::default());
    let names = Vec::from_iter(cursors.iter().map(|cursor| match &*cursor.name() {
        "" => names.claim("unnamed"),
        name => names.claim(name),
    }));
    let scope = Scope {
        globals,
        parameters: &cursors,
        names: &names,
        body: Some(&body),
        owner: None,
        is_checked_again: false,
    };
    let hint = format!("{}_type", function.name());

    let reach = Reach::new(&body, scope);
    let around = Surroundings {
        body: &body,
        scope,
        reach: &reach,
        has_mappers: compiled.has_mappers,
        function,
    };

    let (mut parameters, mut limits, passed) = (Vec::new(), Vec::new(), passed_types(function));
    for (index, name) in names.iter().cloned().enumerate() {
        let (ty, role) = parameter(types, index, marks, around, &mut limits)
            .map_err(blame(function, cursors[index]))?;
        let is_promoted = passed[index].size() != cursors[index].ty().size();
        // Only the host's code follows a handle.
        let size = ty.size().filter(|_| !matches!(role, Role::Handle(_)));
        let ty = types.read(ty, &hint);
        parameters.push(Parameter {
            path: name.to_string(),
            name,
            ty,
            size,
            role,
            is_promoted,
        });
    }
    limits::of_clauses(&body, scope, &reach, &mut limits);
    for index in (0..cursors.len()).filter(|index| marks.has("infer", Some(*index))) {
        parameters[index].role =
            check::inferred(&cursors[index].name(), &names[index], &parameters)
                .map_err(blame(function, cursors[index]))?;
    }
    let conditions = marks.named("requires").filter(|m| m.parameter.is_none());
    let conditions = conditions.map(|mark| {
        argument("OFFLOAD_REQUIRES", mark, scope).map_err(blame(function, mark.declaration))
    });
    let result = function.ty().result();
    let constructor = marks.get("new", None).map(|mark| {
        handle::constructor(types, globals, function, &mark.argument)
            .map_err(blame(function, function))
    });
    Ok(Kernel {
        supplied: Vec::new(),
        place: function.place(),
        constructor: constructor.transpose()?,
        entry: match compiled.has_catchers && compiled.reach(&function.symbol()).is_some() {
            true => Entry::Catcher,
            false => Entry::Own,
        },
        is_safe: marks.has("safe", None),
        parameters,
        limits,
        conditions: conditions.collect::<Result<_>>()?,
        result: (!result.is(Kind::Void)).then(|| types.read(result, &hint)),
    })
}

/// An import's function has no body to read, so it is taken to hand each parameter to unknown code.
fn text(function: Cursor) -> Result<String> {
    let (printed, names) = (function.printed(), prototypes::names(function));
    if function.definition().is_some() || printed.trim_end().ends_with('}') {
        return Ok(printed);
    }
    if names.iter().any(String::is_empty) {
        return refuse("a parameter has no name", "name each one in the prototype");
    }
    Ok(format!("{printed} {{ __imported({}); }}", names.join(", ")))
}

/// The types in which callers pass the parameters. An old-style definition takes `float` as `double`.
pub(super) fn passed_types(function: Cursor) -> Vec<Type> {
    let (promoted, parameters) = (function.ty().parameters(), function.parameters());
    let passed = |(index, parameter): (usize, &Cursor<'_>)| match promoted.get(index) {
        Some(ty) if ty.is(Kind::Float) && ty.size() != parameter.ty().size() => Some(*ty),
        _ => None,
    };
    let passed = parameters.iter().enumerate().map(passed);
    passed
        .zip(&parameters)
        .map(|(passed, own)| passed.unwrap_or(own.ty()))
        .collect()
}

/// Refuses a mark that is where nothing reads it.
pub(super) fn check_places(marks: &Marks) -> Result<()> {
    for (name, parameter) in marks.all() {
        let help = match (name, parameter) {
            ("safe" | "unsafe" | "requires" | "on_host" | "new" | "for", Some(_)) => {
                "put it before the function"
            }
            ("str", None) => "put it after the name of a `const char *` parameter",
            ("len" | "device", None) => "put it after the name of the pointer that it measures",
            ("infer", None) => "put it before the parameter that holds a length",
            _ => continue,
        };
        let (mark, place) = (
            name.to_uppercase(),
            parameter.map_or("the function", |_| "a parameter"),
        );
        return refuse(format!("OFFLOAD_{mark} means nothing on {place}"), help);
    }
    Ok(())
}

fn check_signature(function: Cursor, marks: &Marks) -> Result<()> {
    if marks.has("safe", None) && marks.has("unsafe", None) {
        let problem = "it is marked both OFFLOAD_SAFE and OFFLOAD_UNSAFE";
        return refuse(problem, "keep one of the two");
    }
    if function.ty().is_variadic() {
        let help = "name each parameter, or call it through `sys`";
        return refuse("it is variadic", help);
    }
    if marks.has("for", None) && function.template().is_none() {
        return refuse(
            "it has OFFLOAD_FOR, but is not a template",
            "remove the mark",
        );
    }
    let result = function.ty().result();
    match result.canonical().kind() {
        _ if marks.has("new", None) => Ok(()),
        Kind::Void => Ok(()),
        Kind::Pointer | Kind::Reference => {
            let help = "return an index, or write to an output parameter; for a new object, add OFFLOAD_NEW";
            refuse("it returns a pointer", help)
        }
        _ => check::value("its result", &result.spelling(), layout::of(result)),
    }
}

fn parameter<'u>(
    types: &mut Types,
    index: usize,
    marks: &Marks<'u>,
    around: Surroundings<'_, 'u>,
    limits: &mut Vec<Limit>,
) -> Result<(Type<'u>, Role)> {
    let scope = around.scope;
    let (name, ty) = (scope.parameters[index].name(), scope.parameters[index].ty());
    let (kind, len) = (ty.canonical().kind(), marks.get("len", Some(index)));
    if marks.has("infer", Some(index)) && !matches!(kind, Kind::Integer { .. } | Kind::Char { .. })
    {
        let problem = format!("`{name}` is marked OFFLOAD_INFER, but it is not an integer");
        return refuse(
            problem,
            "put the mark before the parameter that holds a length",
        );
    }
    let is_text = marks.has("str", Some(index));
    let len = (len
        .map(|len| argument("OFFLOAD_LEN", len, scope))
        .transpose())
    .map_err(|error| error.context(format_args!("the extent of `{name}` is unknown")))?;
    let is_one = len
        .as_ref()
        .is_none_or(|it| it.value() == Some(1) && kind != Kind::Record);
    match scope.globals.records.class(view::target(ty)) {
        _ if is_text => {}
        Class::View if is_one => {
            let place = Variable::new(scope.names[index].clone());
            let mut reader = view::Reader {
                types,
                around,
                parameter: scope.parameters[index],
                route: Vec::new(),
            };
            return Ok((
                view::target(ty),
                Role::Struct(reader.view(ty, &place, false)?),
            ));
        }
        Class::Handle if len.is_none() && kind != Kind::Record => {
            return Ok((
                ty.inner(),
                Role::Handle(handle::parameter(types, &name, ty)),
            ));
        }
        _ => {}
    }
    if let Kind::Pointer | Kind::Reference | Kind::Array | Kind::Function = kind {
        let said = Said {
            len,
            is_device_address: marks.has("device", Some(index)),
            is_text,
        };
        let (element, pointer) = pointer::read(scope.parameters[index], said, around, limits)?;
        return Ok((element, Role::Pointer(pointer)));
    }
    if len.is_some() || is_text {
        let mark = if is_text { "STR" } else { "LEN" };
        let help = "put the mark after the name of the pointer that it measures";
        return refuse(
            format!("`{name}` has an OFFLOAD_{mark}, but it is not a pointer"),
            help,
        );
    }
    check::value(&format!("`{name}`"), &ty.spelling(), layout::of(ty))?;
    Ok((ty, Role::Value))
}

/// The value of the argument of `mark`, which the user wrote as the macro `written`.
fn argument<'u>(written: &str, mark: &Mark<'u>, scope: Scope<'_, 'u>) -> Result<Bound> {
    let (parameters, text) = (&mark.declaration.parameters(), &mark.argument);
    let scope = Scope {
        parameters,
        ..scope.on_entry()
    };
    scope.read_text(text).map_err(|why| {
        Diagnostic::new(format!("`{written}({text})` cannot be checked: {why}"))
            .help("use only integer parameters, constants and C's operators; pass any other value as a parameter")
    })
}
