//! One library from start to end: check the settings, plan, run, and tell Cargo.

use crate::context::{Context, Places, switch};
use crate::exec::{self, Report};
use crate::foreign::shared;
use crate::settings::Settings;
use crate::stages::{self, Library, Wanted};
use crate::{Pass, compile_commands, docs_rs, export, identity, sources, targets, watch};
use offload_toolchain::{Diagnostic, Result, cargo};
use std::fs;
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
        docs_rs::restore(settings, name, &Places::from_cargo()?)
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
    let in_library = |error: Diagnostic| error.context(format_args!("cannot build `{name}`"));
    let context = Context::from_cargo().map_err(in_library)?;
    let places = &context.places;
    settings
        .passes
        .iter()
        .try_for_each(Pass::validate)
        .map_err(in_library)?;
    let sources = sources::resolve(&settings.files, places).map_err(in_library)?;
    if let Some(headers) = &settings.share {
        shared::validate(headers, places).map_err(in_library)?;
    }
    let targets = targets::resolve(name, &settings.archs, &context.llvm)?;
    let wanted = if switch("OFFLOAD_CHECK") {
        Wanted::Bindings
    } else {
        Wanted::Archive
    };
    let mut library =
        Library::new(name, &context, settings, sources, targets, wanted).map_err(in_library)?;
    compile_commands::write(&library)?;

    let report = run(&mut library)?;
    report
        .messages
        .iter()
        .for_each(|message| cargo::warn(message));
    if report.failure.is_none() || after_error == AfterError::MayGoOn {
        watch::inputs(&library, &report.inputs)?;
    }
    if let Some(failure) = report.failure {
        return Err(failure.error);
    }
    docs_rs::save(&library)?;
    export::save(&library)?;
    if let Some(headers) = &settings.share {
        shared::publish(name, headers, places)?;
    }
    link(&library)
}

fn run(library: &mut Library<'_>) -> Result<Report> {
    let places = &library.context.places;
    let mut restarts = 0;
    loop {
        library.header_names = watch::header_names(library);
        let report = exec::execute(
            &stages::plan(library)?,
            places,
            &library.work_dir(),
            &identity::of(library),
        )?;
        let failed_arch = report.failure.as_ref().and_then(|failure| failure.arch);
        let optional = library
            .targets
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
                library.targets.remove(index);
            }
            _ => return Ok(report),
        }
    }
}

fn link(library: &Library<'_>) -> Result<()> {
    if library.wanted == Wanted::Bindings {
        // `cargo check` links nothing. Anything else stops here, with the reason as the name.
        return cargo::directive(
            "rustc-link-lib",
            "dylib=OFFLOAD_CHECK_is_set_so_no_kernels_were_built",
        );
    }
    let work_dir = library.work_dir();
    let needs = work_dir.join(stages::SYSTEM_LIBRARIES);
    let needs =
        fs::read_to_string(&needs).map_err(|error| Diagnostic::io("read", &needs, &error))?;
    cargo::directive(
        "rustc-link-search",
        &format!("native={}", cargo::path_text(&work_dir)?),
    )?;
    // rustc unpacks all whole archives into one folder, where two of one name would collide.
    let unique = format!("{}{}", library.name, library.symbol_suffix());
    let alias = work_dir.join(format!("lib{unique}.a"));
    std::os::unix::fs::symlink(library.archive().0, &alias)
        .map_err(|error| Diagnostic::io("create", &alias, &error))?;
    // Whole, or a library that nobody calls would not register.
    cargo::directive("rustc-link-lib", &format!("static:+whole-archive={unique}"))?;
    // Cargo gives that to the package's library target alone, if it has one. This serves its
    // programs and tests that include the kernels without using that target.
    cargo::directive(
        "rustc-link-arg",
        cargo::path_text(&work_dir.join(library.archive().0))?,
    )?;
    for name in needs.lines() {
        cargo::directive("rustc-link-lib", &format!("dylib={name}"))?;
        cargo::directive("rustc-link-arg", &format!("-l{name}"))?;
    }
    Ok(())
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
