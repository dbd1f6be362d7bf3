//! What the `cc` crate would make of the environment, so that one setting serves both crates.

use super::{Language, Library};
use crate::engine::capture_printing;
use offload_toolchain::env::switch;
use offload_toolchain::{Diagnostic, Result, Tool, env};
use std::ffi::OsString;
use std::path::Path;

/// cc runs its compiler to learn the family, which its rules for variables do not depend on.
const NO_COMPILER: &str = "/dev/null";

fn builder(language: Language, compiler: &Path) -> cc::Build {
    let mut build = cc::Build::new();
    build.cpp(language == Language::Cxx).compiler(compiler);
    build
        .no_default_flags(true)
        .inherit_rustflags(false)
        .cargo_warnings(false);
    build
}

/// Asks cc a question. Returns its answer, and the libraries that it would have Cargo link. The
/// variables that it read are tracked as ours, so that no error is shown under a page of directives.
fn ask<T>(question: impl FnOnce() -> Result<T, cc::Error>) -> Result<(T, Vec<String>)> {
    // What other threads print must not be taken for cc's.
    let _others_wait = std::io::stdout().lock();
    let (answer, printed) = capture_printing(question)?;
    let mut libraries = Vec::new();
    for line in printed.lines() {
        match line.split_once('=') {
            Some(("cargo:rerun-if-env-changed", name)) => check_quotes(name, env::var(name))?,
            Some(("cargo:rustc-link-lib", library)) => libraries.push(library.to_owned()),
            _ => {}
        }
    }
    let answer = answer.map_err(|error| Diagnostic::new(format!("the cc crate fails: {error}")))?;
    Ok((answer, libraries))
}

/// cc would drop all that follows a quote that is not closed.
fn check_quotes(name: &str, value: Option<OsString>) -> Result<()> {
    let value = value.unwrap_or_default().display().to_string();
    if name.contains("FLAGS") && switch("CC_SHELL_ESCAPED_FLAGS") && shlex::split(&value).is_none()
    {
        return Err(
            Diagnostic::new(format!("{name} has a quote that is not closed"))
                .note(value)
                .help("close it, or unset CC_SHELL_ESCAPED_FLAGS"),
        );
    }
    Ok(())
}

/// Says which variables of flags are set. cc copies the environment for each, so a build shares one.
#[derive(Default)]
pub(super) struct Variables(cc::Build);

impl Variables {
    /// Every form of `CPPFLAGS` and then of `CFLAGS` or `CXXFLAGS`, the most specific last. With
    /// them comes whether the latter is set, and so chooses the warnings.
    pub(super) fn flags(&mut self, language: Language) -> Result<(Vec<OsString>, bool)> {
        let variable = match language {
            Language::C => "CFLAGS",
            Language::Cxx => "CXXFLAGS",
        };
        let question = || {
            let are_set =
                [variable, "CPPFLAGS"].map(|name| self.0.try_flags_from_environment(name).is_ok());
            // Asking for the flags themselves makes cc try to start its compiler.
            if are_set == [false; 2] {
                return Ok((Vec::new(), false));
            }
            let mut build = builder(language, NO_COMPILER.as_ref());
            // These two then come first, whatever is set.
            build.warnings(true).extra_warnings(true);
            Ok((build.try_get_compiler()?.args()[2..].to_vec(), are_set[0]))
        };
        Ok(ask(question)?.0)
    }
}

/// The C++ library as `rustc-link-lib` names it, or `None` if `CXXSTDLIB` is empty.
pub(crate) fn cxx_library(library: &Library<'_>) -> Result<Option<String>> {
    const LIBCXX: &str = "-stdlib=libc++";
    let mut build = builder(Language::Cxx, NO_COMPILER.as_ref());
    if library
        .all_flags()
        .any(|flags| flags.args.iter().any(|arg| **arg == *LIBCXX))
    {
        build
            .compiler(library.context.llvm.tool(Tool::Clang))
            .flag(LIBCXX);
    }
    // cc names its C++ library only as the last of those that an archive needs.
    let (_, libraries) = ask(|| cc::try_emit_link_directives(&build, "./libours.a"))?;
    Ok(libraries.into_iter().nth(1))
}
