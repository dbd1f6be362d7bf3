//! Whether the code for `cpu` checks itself, and which findings are intended.

use super::Target;
use crate::config::Settings;
use crate::engine::{File, Places};
use offload_toolchain::{Diagnostic, Result, SANITIZE, cargo, env, nearest};

const KINDS: [&str; 7] = [
    "unmapped",
    "out-of-bounds",
    "uninitialised",
    "unwritten",
    "stale",
    "lost-write",
    "race",
];

pub(crate) struct Sanitizer {
    /// The shared library that offload-sys has built.
    pub(crate) library: File,
    /// Lines of `kind function`.
    pub(crate) allowed: String,
}

impl Sanitizer {
    /// The settings are checked in every build, so that a mistake shows where it is made.
    pub(super) fn resolve(
        name: &str,
        settings: &Settings,
        places: &Places,
        targets: &[Target],
    ) -> Result<Option<Self>> {
        let lines = (settings.sanitize_allow.iter()).map(|(function, kind)| line(function, kind));
        let allowed = lines.collect::<Result<String>>()?;
        if !env::switch(SANITIZE) {
            return Ok(None);
        }
        if targets.iter().all(|target| target.arch.is_gpu()) {
            cargo::warn(&format!(
                "{SANITIZE} checks only code for cpu, and `{name}` has none\nhelp: set OFFLOAD_ARCH=cpu, or use `cargo offload sanitize`"
            ));
            return Ok(None);
        }
        let library = ["RUNTIME", "SYS"]
            .iter()
            .find_map(|links| env::untracked(&format!("DEP_OFFLOAD_{links}_SANITIZER")));
        let library = library.ok_or_else(|| {
            Diagnostic::new(format!(
                "offload-runtime was built without the sanitizer that {SANITIZE} asks for"
            ))
            .help("set the variable for the whole build, and run `cargo update offload-runtime`")
        })?;
        let library = places.file(library);
        Ok(Some(Self { library, allowed }))
    }
}

fn line(function: &str, kind: &str) -> Result<String> {
    let (function, typed) = (function.trim(), kind);
    let kind = kind.trim().to_lowercase().replace([' ', '_'], "-");
    let kind = kind.replace("ized", "ised");
    if !KINDS.contains(&&*kind) {
        let help = nearest(&kind, KINDS).map_or_else(
            || format!("the kinds are `{}`", KINDS.join("`, `")),
            |meant| format!("did you mean `{meant}`?"),
        );
        return Err(Diagnostic::new(format!(
            "the sanitizer has no kind of finding named {typed:?}"
        ))
        .help(help));
    }
    if function.is_empty() || function.contains(|c: char| c.is_control() || "<>*".contains(c)) {
        return Err(Diagnostic::new(format!(
            "`sanitize_allow` cannot name the function {function:?}"
        ))
        .help("give one function's name, without template arguments"));
    }
    Ok(format!("{kind} {function}\n"))
}
