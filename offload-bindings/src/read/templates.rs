//! Writes the C++ that instantiates a marked template, and finds the instances in its parse.

use super::globals::Globals;
use super::layout;
use super::lexer::Tokens;
use super::libclang::{Cursor, Node};
use super::marks::Marks;
use crate::check::{self, refuse};
use crate::model::INSTANCE;
use offload_toolchain::Result;

/// The types of a template's `OFFLOAD_FOR`.
pub(super) fn arguments(template: Cursor, marks: &Marks) -> Result<Vec<String>> {
    if template.is_member() {
        return refuse("it is a member of a class", check::MARK_A_CALLER);
    }
    if !template.is_external() {
        return refuse("it is not an external function", check::MAKE_EXTERNAL);
    }
    let parameters = template.template_parameters();
    let has_default = |it: &(Cursor, bool)| it.0.printed().contains('=');
    let is_pack = |it: &Cursor| it.printed().contains("...");
    if !matches!(&parameters[..], [(first, true), rest @ ..] if !is_pack(first) && rest.iter().all(has_default))
    {
        let problem = "Rust can give a template only its first parameter, which must be a type";
        return refuse(
            problem,
            "give the others defaults, or mark a template of one type that calls this one",
        );
    }
    let mut all = Vec::new();
    for mark in marks.named("for") {
        let (tokens, mut depth, mut start) = (Tokens::new(&mark.argument), 0, 0);
        for at in tokens.top_level(0..tokens.len()).chain([tokens.len()]) {
            match tokens.at(at) {
                "<" => depth += 1,
                close @ (">" | ">>") => depth -= close.len() as i32,
                "," | "" if depth == 0 => all.push(
                    tokens
                        .text(std::mem::replace(&mut start, at + 1)..at)
                        .to_owned(),
                ),
                _ => {}
            }
        }
    }
    all.retain(|it| !it.is_empty());
    if all.is_empty() {
        let help = "name them, as with OFFLOAD_FOR(float, double)";
        return refuse("it is a template, and nothing says for which types", help);
    }
    Ok(all)
}

/// The name of the overloads that free what the instances of a constructor make.
pub(super) fn freer(template: Cursor) -> String {
    format!("offload_free_{}", template.name())
}

/// C++ that follows the source, and has the compiler emit `template` for each of `arguments`.
/// `number` tells it from the source's other templates.
pub(super) fn instantiate(
    template: Cursor,
    number: usize,
    arguments: &[String],
    marks: &Marks,
    globals: &Globals,
) -> String {
    let (name, place) = (template.name(), template.place());
    let (file, line) = place.rsplit_once(':').unwrap_or_default();
    let file = file.replace('\\', "\\\\").replace('"', "\\\"");
    let mut lines = Vec::new();
    for (namespace, is_inline) in template.enclosing_namespaces() {
        lines.push(format!(
            "{}namespace {namespace} {{",
            if is_inline { "inline " } else { "" }
        ));
    }
    let depth = lines.len();
    let mut namesakes = globals.find(&template.whole_name());
    let is_overloaded = namesakes
        .any(|it| it.node() == Node::FunctionTemplate && it.identity() != template.identity());
    let own_type = format!("{INSTANCE}type_{number}");
    if is_overloaded {
        let parameter = template.template_parameters()[0].0.name();
        lines.push(format!(
            "template <class {parameter}> using {own_type} = {};",
            template.ty().spelling()
        ));
    }
    for (index, argument) in arguments.iter().enumerate() {
        let (variable, instance) = (
            format!("{INSTANCE}{number}_{index}"),
            format!("{name}<{argument} >"),
        );
        let ty = match is_overloaded {
            true => format!("{own_type}<{argument} > *"),
            false => format!("__typeof__(&{instance})"),
        };
        lines.push(format!(
            "static __attribute__((used)) {ty} {variable} = &{instance};"
        ));
        if let Some(free) = marks.get("new", None) {
            let (freer, free) = (freer(template), &free.argument);
            lines.push(format!(
                "template <class R, class... A> R {INSTANCE}result(R (*)(A...));"
            ));
            lines.push(format!("inline __attribute__((used)) void {freer}(__typeof__({INSTANCE}result({variable})) object) {{ {free}(object); }}"));
            // Instances that make one type share the function.
            if !template.ty().result().is_dependent() && index > 0 {
                lines.pop();
            }
        }
    }
    format!(
        "#line {line} \"{file}\"\n{}{}\n",
        lines.join(" "),
        " }".repeat(depth)
    )
}

/// The instance of the template with this `number` for the argument at `index`.
pub(super) fn instance<'u>(
    globals: &Globals<'u>,
    number: usize,
    index: usize,
) -> Result<Cursor<'u>> {
    let mut variables = globals.find(&format!("{INSTANCE}{number}_{index}"));
    let Some(instance) = variables.find_map(Cursor::named_function) else {
        return refuse(
            "the build has not seen its OFFLOAD_FOR in time",
            "write that mark in a source or a header of your own, not in a flag or a system header",
        );
    };
    let argument = instance.template_argument();
    if argument.size().is_none() || layout::of(argument).not_pod.is_some() {
        let problem = format!(
            "OFFLOAD_FOR has `{}`, which Rust cannot hold in a buffer",
            argument.spelling()
        );
        return refuse(
            problem,
            "use numbers, or structs of numbers with no padding",
        );
    }
    Ok(instance)
}
