//! `cargo offload ir`: builds the package with `OFFLOAD_EXPLAIN` set, and shows what that leaves.

mod functions;
mod remarks;
mod unit;

use crate::files;
use crate::kernel::KernelName;
use crate::project::CargoFlags;
use crate::ui::{self, BAD, BOLD, GOOD};
use offload_toolchain::{Diagnostic, Result, nearest};
use unit::{Stage, Unit};

#[derive(clap::Args)]
pub(crate) struct Args {
    /// Only these kernels and what they call: FUNCTION or FUNCTION:LINE
    kernel: Option<String>,
    /// How far along the pipeline
    #[arg(long, value_enum, default_value_t = Stage::Optimized)]
    stage: Stage,
    /// Show what your passes changed
    #[arg(long, conflicts_with = "stage")]
    diff: bool,
    /// Show LLVM's OpenMP optimisation remarks against the source
    #[arg(long, conflicts_with_all = ["stage", "diff", "kernel"])]
    remarks: bool,
    /// Print the remarks as JSON
    #[arg(long, requires = "remarks")]
    json: bool,
    /// Build for these architectures, as OFFLOAD_ARCH does
    #[arg(long)]
    arch: Option<String>,
    /// Only this offload library
    #[arg(long, value_name = "NAME")]
    library: Option<String>,
    #[command(flatten)]
    cargo: CargoFlags,
}

impl Args {
    pub(crate) fn run(self) -> Result<()> {
        let mut units = unit::build(&self.cargo, self.arch.as_deref(), self.remarks)?;
        if let Some(wanted) = &self.library {
            let known = Vec::from_iter(units.iter().map(|unit| unit.library.clone()));
            units.retain(|unit| unit.library == *wanted);
            if units.is_empty() {
                return Err(unknown("library", wanted, known));
            }
        }
        if self.remarks {
            return remarks::show(&units, self.json);
        }
        let (mut known, mut is_found) = (Vec::new(), false);
        for unit in &units {
            let all = KernelName::all_in(&files::read_text(&unit.file(Stage::FrontEnd)?)?);
            known.extend(all.iter().map(ToString::to_string));
            let chosen = self.kernel.as_ref().map(|wanted| {
                Vec::from_iter(all.into_iter().filter(|kernel| is_named(kernel, wanted)))
            });
            if chosen.as_ref().is_some_and(Vec::is_empty) {
                continue;
            }
            is_found = true;
            let read = |path: &std::path::Path| -> Result<String> {
                let text = files::read_text(path)?;
                Ok(chosen.as_ref().map_or_else(
                    || text.clone(),
                    |kernels| functions::reached_from(kernels, &text),
                ))
            };
            // The heading is no part of the code, so that the output can be piped into a tool.
            ui::status("Showing", unit);
            if self.diff {
                show_changes(unit, read)?;
            } else {
                ui::print(read(&unit.file(self.stage)?)?)?;
            }
        }
        match &self.kernel {
            Some(wanted) if !is_found => Err(unknown("kernel", wanted, known)),
            _ => Ok(()),
        }
    }
}

/// A template's name stands for all its instances.
fn is_named(kernel: &KernelName, wanted: &str) -> bool {
    let template = kernel.function.split('<').next().unwrap_or_default();
    kernel.symbol == wanted
        || [&*kernel.function, template]
            .iter()
            .any(|name| wanted == *name || wanted == format!("{name}:{}", kernel.line))
}

fn unknown(kind: &str, wanted: &str, mut known: Vec<String>) -> Diagnostic {
    known.sort();
    known.dedup();
    let functions = known.iter().map(|name| {
        name.rsplit_once(':')
            .map_or(&**name, |(function, _)| function)
    });
    Diagnostic::new(format!("the package has no {kind} `{wanted}`")).help(
        match nearest(wanted, functions.chain(known.iter().map(String::as_str))) {
            Some(near) => format!("did you mean `{near}`?"),
            None if known.is_empty() => "it has none at all".to_owned(),
            None => format!("it has {}", known.join(", ")),
        },
    )
}

fn show_changes(unit: &Unit, read: impl Fn(&std::path::Path) -> Result<String>) -> Result<()> {
    let changes = unit.passes()?;
    if changes.is_empty() {
        ui::warn(format!("no pass of yours acts on {unit}"));
    }
    for (number, before, after) in changes {
        let (before, after) = (
            without_noise(&read(&before)?),
            without_noise(&read(&after)?),
        );
        let mut diff = similar::TextDiff::configure();
        let diff = diff
            .timeout(std::time::Duration::from_secs(10))
            .diff_lines(&before, &after)
            .unified_diff()
            .to_string();
        if diff.is_empty() {
            ui::warn(format!("pass {number} changed nothing in this code"));
            continue;
        }
        let mut text = format!("{BOLD}--- before pass {number}\n+++ after pass {number}{BOLD:#}\n");
        for line in diff.lines() {
            text += &match line.chars().next() {
                Some('+') => format!("{GOOD}{line}{GOOD:#}\n"),
                Some('-') => format!("{BAD}{line}{BAD:#}\n"),
                _ => format!("{line}\n"),
            };
        }
        ui::print(text)?;
    }
    Ok(())
}

/// Without the comments that differ between two printings of one module.
fn without_noise(ir: &str) -> String {
    let lines = ir.lines().filter(|line| !line.starts_with("; ModuleID"));
    lines
        .flat_map(|line| {
            [
                line.split_once("; preds = ")
                    .map_or(line, |(label, _)| label.trim_end()),
                "\n",
            ]
        })
        .collect()
}
