//! Puts a function around each marked C++ function, which reports an exception to its Rust caller.
//!
//! No Rust frame may be unwound by one: with `panic = "abort"`, even `extern "C-unwind"` aborts.

use super::syntax::{first_symbol, offset, operands, words};
use super::{contains, escape, lines_starting, symbols};
use offload_bindings::{CATCHER, Reach};

const DECLARATIONS: [(&str, &str); 6] = [
    (
        "__gxx_personality_v0",
        "declare i32 @__gxx_personality_v0(...)",
    ),
    ("__cxa_begin_catch", "declare ptr @__cxa_begin_catch(ptr)"),
    ("__cxa_end_catch", "declare void @__cxa_end_catch()"),
    (
        "llvm.eh.typeid.for.p0",
        "declare i32 @llvm.eh.typeid.for.p0(ptr)",
    ),
    (
        "_ZTISt9exception",
        "@_ZTISt9exception = external constant ptr",
    ),
    ("_ZTIPKc", "@_ZTIPKc = external constant ptr"),
];

/// It takes a `std::exception`'s text from `what`, the third of its virtual functions, and a thrown
/// string as it is.
const HANDLER: &str = "thrown:
  %pad = landingpad { ptr, i32 } catch ptr @_ZTISt9exception catch ptr @_ZTIPKc catch ptr null
  %exception = extractvalue { ptr, i32 } %pad, 0
  %type = extractvalue { ptr, i32 } %pad, 1
  %object = call ptr @__cxa_begin_catch(ptr %exception)
  %standard = call i32 @llvm.eh.typeid.for.p0(ptr @_ZTISt9exception)
  %is.standard = icmp eq i32 %type, %standard
  br i1 %is.standard, label %ask, label %other
ask:
  %table = load ptr, ptr %object
  %slot = getelementptr ptr, ptr %table, i64 2
  %what = load ptr, ptr %slot
  %answer = call ptr %what(ptr %object)
  br label %tell
other:
  %string = call i32 @llvm.eh.typeid.for.p0(ptr @_ZTIPKc)
  %is.string = icmp eq i32 %type, %string
  %own = select i1 %is.string, ptr %object, ptr null
  br label %tell
tell:
  %text = phi ptr [ %answer, %ask ], [ %own, %other ]
  %report = load ptr, ptr %caught
  call void %report(ptr %caught, ptr %text)
  call void @__cxa_end_catch()
";

/// `ir` with a catcher for `main`, and for each of `functions` that other files can call.
pub(crate) fn add(ir: String, functions: &[Reach]) -> String {
    if functions.is_empty() && !contains(&ir, " @main(") {
        return ir;
    }
    let (all, mut added) = (symbols::all(&ir), String::new());
    let is_wanted = |name: &str| name == "main" || functions.iter().any(|it| it.symbol == name);
    for symbol in &all {
        if symbol.is_function && symbol.is_defined && !symbol.is_local() && is_wanted(&symbol.name)
        {
            added.extend(catcher(
                &symbol.name,
                symbol.line,
                may_throw(&ir, symbol.line),
            ));
        }
    }
    for (name, line) in DECLARATIONS {
        if contains(&added, &format!("@{name}")) && !all.iter().any(|it| it.name == name) {
            added.extend(["\n", line]);
        }
    }
    ir + &added + "\n"
}

/// Code that cannot throw must not come to need the C++ library.
fn may_throw(ir: &str, definition: &str) -> bool {
    let group = words(definition).into_iter().find(|it| it.starts_with('#'));
    let lines = group.map_or(Vec::new(), |it| {
        lines_starting(ir, &format!("attributes {it} "))
    });
    !lines.iter().any(|line| contains(line, " nounwind "))
}

fn catcher(name: &str, definition: &str, may_throw: bool) -> Option<String> {
    // A variadic function gets no wrapper.
    let callee = first_symbol(definition).filter(|_| !contains(definition, "...)"))?;
    let (head, rest) = definition.split_at(offset(callee, definition));
    let mut head = words(head);
    let ty = head.pop()?;
    head.retain(|word| ["signext", "zeroext"].contains(word));
    let result = [&head[..], &[ty]].concat().join(" ");
    // Each has a name, which is its last word.
    let parameters = operands(&rest[callee.len() + 1..]).into_iter().enumerate();
    let parameters = parameters.map(|(number, text)| {
        format!(
            "{} %p{number}",
            &text[..text.rfind(" %").unwrap_or(text.len())]
        )
    });
    let parameters = Vec::from_iter(parameters);
    let (assignment, value, zero) = match ty {
        "void" => ("", "", ""),
        _ => ("%result = ", " %result", " zeroinitializer"),
    };
    let call = format!("{result} {callee}({})", parameters.join(", "));
    let (personality, body) = match may_throw {
        true => (
            " personality ptr @__gxx_personality_v0",
            format!(
                "  {assignment}invoke {call} to label %done unwind label %thrown\n{HANDLER}  ret {ty}{zero}\ndone:\n"
            ),
        ),
        false => ("", format!("  {assignment}call {call}\n")),
    };
    // Rust gives `main` all three, whichever it declares.
    let unused = ["i32 %count", "ptr %arguments", "ptr %variables"].map(String::from);
    let unused = unused.get(parameters.len()..).filter(|_| name == "main");
    let own = [
        &parameters[..],
        unused.unwrap_or_default(),
        &["ptr %caught".to_owned()],
    ]
    .concat()
    .join(", ");
    Some(format!(
        "\ndefine weak_odr {result} @\"{}{CATCHER}\"({own}) uwtable{personality} {{\n{body}  ret {ty}{value}\n}}\n",
        escape(name)
    ))
}
