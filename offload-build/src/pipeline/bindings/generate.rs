//! From a library's interfaces to its Rust.

use super::{BINDINGS, BINDINGS_FOR_DOCS, DOCS_HEADING};
use crate::engine::{File, Input, Job, Output, Plan, inputs, value};
use crate::ir::lines::source_name;
use crate::ir::summary::Summary;
use crate::resolve::Library;
use offload_bindings::{Generated, Main, Options};
use offload_toolchain::{Diagnostic, Result};
use std::collections::{BTreeSet, HashSet};

value! {
    struct Generate {
        library: String,
        symbol_suffix: String,
        in_place: bool,
        heading: Option<&'static str>,
        main_as: Option<String>,
        /// Whether to say which functions C++ linkage keeps out.
        warns: bool,
        /// Whether something other than Rust may call the library's functions.
        has_other_callers: bool,
        interfaces: Vec<Input>,
        summaries: Vec<Input>,
        bindings: Output,
    }
}

pub(in crate::pipeline) fn plan(
    plan: &mut Plan,
    library: &Library<'_>,
    interfaces: &[File],
    summaries: &[File],
) {
    let settings = library.settings;
    let mut generate = |name: &str, symbol_suffix, in_place, heading| {
        let generate = Generate {
            library: library.name.to_owned(),
            symbol_suffix,
            in_place,
            heading,
            main_as: settings.main_as.clone(),
            warns: settings.warnings != Some(false),
            has_other_callers: settings.share.is_some()
                || settings.export.is_some()
                || !settings.pass_runtimes.is_empty(),
            interfaces: inputs(interfaces),
            summaries: inputs(summaries),
            bindings: File::built(name).output(),
        };
        plan.step(format!("make the bindings of `{}`", library.name))
            .call(generate, Generate::run);
    };
    let in_place = library.has_optimised_profile();
    generate(BINDINGS, library.symbol_suffix(), in_place, None);
    if settings.saved_bindings.is_some() {
        generate(BINDINGS_FOR_DOCS, String::new(), false, Some(DOCS_HEADING));
    }
}

impl Generate {
    fn run(&self, job: &mut Job<'_>) -> Result<()> {
        let interfaces = self.interfaces.iter().map(|file| job.read(file));
        let interfaces = interfaces.collect::<Result<Vec<_>>>()?;
        let summaries = self.summaries.iter().map(|file| job.load(file));
        let summaries = summaries.collect::<Result<Vec<Summary>>>()?;
        let defined = summaries
            .iter()
            .flat_map(|it| it.functions.iter().chain(&it.variables));
        let options = Options {
            library: &self.library,
            symbol_suffix: &self.symbol_suffix,
            in_place: self.in_place,
            defined: HashSet::from_iter(defined.map(String::as_str)),
            main: self
                .main_as
                .as_ref()
                .map(|it| main(it, &summaries))
                .transpose()?,
        };
        let generated = offload_bindings::generate(&options, &interfaces)?;
        let left_out = self.cxx_linkage_warning(&generated, &summaries);
        for warning in generated.warnings.into_iter().chain(left_out) {
            job.tell(warning);
        }
        let heading = self.heading.map(|heading| format!("{heading}\n"));
        job.write(
            &self.bindings,
            heading.unwrap_or_default() + &generated.code,
        )
    }

    /// Names the C++ functions that look meant for Rust: a header declares them, or no source calls them.
    fn cxx_linkage_warning(&self, generated: &Generated, summaries: &[Summary]) -> Option<String> {
        const MOST_SHOWN: usize = 5;
        let called = HashSet::<&String>::from_iter(summaries.iter().flat_map(|it| &it.cxx_needed));
        // A symbol does not say whether its scope is a namespace or a class, whose methods are often unused.
        let is_free = |symbol: &str| symbol[2..].starts_with(|c: char| c.is_ascii_digit());
        let uncalled = summaries
            .iter()
            .flat_map(|it| &it.cxx_uncalled)
            .filter(|symbol| {
                let is_entry = self.main_as.is_none() && !self.has_other_callers;
                is_entry
                    && !called.contains(symbol)
                    && (is_free(symbol) || !generated.has_functions)
            });
        let symbols = uncalled.chain(&generated.with_cxx_linkage);
        let symbols = symbols.filter(|symbol| !generated.bound.contains(symbol));
        let names = BTreeSet::from_iter(symbols.map(|symbol| format!("`{}`", source_name(symbol))));
        let mut listed =
            Vec::from_iter(names.iter().take(MOST_SHOWN).map(String::as_str)).join(", ");
        if names.len() > MOST_SHOWN {
            listed += &format!(" and {} more", names.len() - MOST_SHOWN);
        }
        (self.warns && !names.is_empty()).then(|| format!(
            "functions with C++ linkage are left out of `sys`: {listed}\nhelp: mark one OFFLOAD_SAFE or OFFLOAD_UNSAFE for a wrapper, or declare it `extern \"C\"`"
        ))
    }
}

fn main<'a>(name: &'a str, summaries: &[Summary]) -> Result<Main<'a>> {
    let mut defining = summaries
        .iter()
        .filter(|it| it.functions.iter().any(|it| it == "main"));
    let summary = defining.next().ok_or_else(|| {
        Diagnostic::new(format!(
            "`main_as` names `{name}`, but no source defines `main`"
        ))
        .help("add the source that has it, or remove `main_as`")
    })?;
    Ok(Main {
        name,
        is_caught: summary.compiled.has_catchers,
        returns_status: !summary.has_void_main,
    })
}
