//! Refuses a function whose work may leave the caller's device, or outlive the call.

use super::body::Body;
use super::directive::Directive;
use super::globals::Globals;
use super::libclang::Cursor;
use crate::check::refuse;
use offload_toolchain::Result;

const CALLER_CHOOSES: &str = "remove it: the Rust caller chooses the device";

pub(super) fn check(function: Cursor, body: &Body, globals: &Globals) -> Result<()> {
    if !body.mentions("omp_set_default_device").is_empty() {
        return refuse("it calls `omp_set_default_device`", CALLER_CHOOSES);
    }
    if let Some(name) = thread_starter(function, body, globals) {
        let problem =
            format!("it uses `{name}`, and a new thread would not use the caller's device");
        let help = "call it from several Rust threads, or use `#pragma omp parallel`, whose threads inherit the device";
        return refuse(problem, help);
    }
    body.directives.iter().try_for_each(|directive| {
        check_directive(body, directive).map_err(|error| error.note(body.quote(directive)))
    })
}

fn check_directive(body: &Body, directive: &Directive) -> Result<()> {
    if directive.is_target() && directive.has("device") {
        return refuse("it has a `device` clause", CALLER_CHOOSES);
    }
    if directive.is_conditional() {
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
    Ok(())
}

/// A name in the host's code that starts a thread.
fn thread_starter<'b>(function: Cursor, body: &'b Body, globals: &Globals) -> Option<&'b str> {
    let tokens = &body.tokens;
    let is_local = |name: &str| {
        function.parameters().iter().any(|p| p.name() == name)
            || !body.declarations(name).is_empty()
    };
    let starts_thread = |at: &usize| match (tokens.before(*at), tokens.at(*at), tokens.at(at + 1)) {
        ("." | "->", _, _) | (_, _, "::") => false,
        (_, "pthread_create" | "thrd_create", _) => true,
        (before, name @ "async", after) => {
            let is_called = after == "(" || (after == "<" && tokens.is_attached(at + 1));
            is_called && (before == "::" || !is_local(name))
        }
        ("::", name @ ("thread" | "jthread"), _) => {
            !globals.is_value(&format!("{}::{name}", tokens.before(at - 1)))
        }
        (_, name @ ("thread" | "jthread"), _) => !is_local(name) && !globals.is_value(name),
        _ => false,
    };
    body.host_code().find(starts_thread).map(|at| tokens.at(at))
}
