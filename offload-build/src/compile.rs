//! One library from start to end: check the settings, plan, run, and tell Cargo.

use crate::config::{Settings, cargo_env};
use crate::engine::{self, Report};
use crate::resolve::{Context, Library, Target, targets};
use crate::{pipeline, publish};
use offload_toolchain::{Diagnostic, Result, cargo};
use std::sync::{Mutex, PoisonError};

/// How often to start again because a source was saved during the build.
const RESTARTS: usize = 4;

/// What the build script does after an error.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum AfterError {
    /// Cargo will run it again in any case, and would show each directive above the error.
    Ends,
    MayGoOn,
}

pub(crate) fn compile(settings: &Settings, name: &str, after_error: AfterError) -> Result<()> {
    let name = library_name(name)?;
    // It also keeps two threads from building in one folder.
    static BUILT: Mutex<Vec<String>> = Mutex::new(Vec::new());
    let mut built = BUILT.lock().unwrap_or_else(PoisonError::into_inner);
    if built.iter().any(|other| other == name) {
        return Err(
            Diagnostic::new(format!("this build script compiles `{name}` twice"))
                .help("give each library a name of its own"),
        );
    }
    let result = if cargo::on_docs_rs() {
        publish::docs_rs::restore(settings, name, &cargo_env::places()?)
    } else {
        build(settings, name, after_error)
    };
    built.extend(result.is_ok().then(|| name.to_owned()));
    if result.is_ok() || after_error == AfterError::MayGoOn {
        cargo::watch_variables()?;
    }
    result
}

fn library_name(given: &str) -> Result<&str> {
    // cc takes the archive's name too.
    let name = given
        .strip_prefix("lib")
        .and_then(|rest| rest.strip_suffix(".a"))
        .unwrap_or(given);
    // The linker would find ours first, and take it for the system's.
    if [
        "c", "m", "dl", "rt", "pthread", "util", "gcc", "gcc_s", "atomic",
    ]
    .contains(&name)
    {
        return Err(Diagnostic::new(format!(
            "a library named `{name}` would hide the system's lib{name}"
        ))
        .help("choose another name"));
    }
    if name.starts_with(|c: char| c.is_alphanumeric() || c == '_')
        && name
            .chars()
            .all(|c| c.is_alphanumeric() || "_-.".contains(c))
    {
        return Ok(name);
    }
    Err(
        Diagnostic::new(format!("{given:?} cannot be the name of a library"))
            .help("use letters, digits, `_` and `-`"),
    )
}

fn build(settings: &Settings, name: &str, after_error: AfterError) -> Result<()> {
    let context = Context::from_cargo()
        .map_err(|error| error.context(format_args!("cannot build `{name}`")))?;
    let targets = targets::resolve(name, &settings.archs, &context)?;
    let (library, report) = run(name, &context, settings, targets)?;
    publish::warnings::show(&library, &report.messages);
    if report.failure.is_none() || after_error == AfterError::MayGoOn {
        publish::watch::inputs(&library, &report.inputs)?;
    }
    report
        .failure
        .map_or_else(|| publish::results(&library), |failure| Err(failure.error))
}

/// Builds until no input changes meanwhile, and without each GPU that nobody asked for and that fails.
fn run<'a>(
    name: &'a str,
    context: &'a Context,
    settings: &'a Settings,
    mut targets: Vec<Target>,
) -> Result<(Library<'a>, Report)> {
    let mut restarts = 0;
    loop {
        let library = Library::resolve(name, context, settings, targets.clone())?;
        publish::compile_commands::write(&library)?;
        let plan = pipeline::plan(&library);
        let report = engine::execute(
            &plan,
            &context.places,
            &library.work_dir(),
            &library.identity,
        )?;
        let failed_arch = report.failure.as_ref().and_then(|failure| failure.arch);
        let optional = targets
            .iter()
            .position(|target| target.is_optional && Some(target.arch) == failed_arch);
        match (&report.changed, &report.failure, optional) {
            (Some(path), ..) if restarts == RESTARTS => {
                return Err(Diagnostic::new(format!(
                    "{} keeps changing during the build",
                    path.display()
                ))
                .help("build again when it has been saved"));
            }
            (Some(_), ..) => {
                restarts += 1;
                // Files are dated by a clock that ticks more often than this.
                std::thread::sleep(std::time::Duration::from_millis(20));
            }
            (None, Some(failure), Some(index)) => {
                targets::warn_skipped(&failure.error);
                targets.remove(index);
            }
            _ => return Ok((library, report)),
        }
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn a_library_cannot_take_a_system_library_s_name() {
        let error = super::library_name("libm.a").unwrap_err();
        assert_eq!(
            error.message,
            "a library named `m` would hide the system's libm"
        );
    }
}
