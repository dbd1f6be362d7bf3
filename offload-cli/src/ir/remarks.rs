//! What LLVM's OpenMP optimiser did, and could not do, from its YAML records.

use super::unit::Unit;
use crate::files;
use crate::ui::{self, BOLD, DOUBTFUL, GOOD};
use offload_toolchain::{Diagnostic, Result};
use serde::Serialize;
use std::collections::BTreeMap;
use std::path::Path;
use yaml_rust2::{Yaml, YamlLoader};

#[derive(PartialEq, Eq, PartialOrd, Ord, Serialize)]
struct Remark {
    library: String,
    /// `None` where LLVM does not know the place.
    file: Option<String>,
    line: usize,
    column: usize,
    /// `passed`, `missed` or `analysis`.
    kind: String,
    message: String,
}

pub(super) fn show(units: &[Unit], as_json: bool) -> Result<()> {
    // Architectures mostly agree, so each remark is shown once with all that it holds for.
    let mut all = BTreeMap::<Remark, (Vec<&str>, &Path)>::new();
    for unit in units {
        for path in unit.remark_files()? {
            for record in files::read_text(&path)?.split("--- !").skip(1) {
                let remark = parse(record, &unit.library).ok_or_else(|| {
                    Diagnostic::new(format!("cannot read a remark in {}", path.display()))
                        .note(record)
                })?;
                let (archs, _) = all.entry(remark).or_insert((Vec::new(), &unit.package));
                archs.push(unit.arch.name());
                archs.dedup();
            }
        }
    }
    if as_json {
        #[derive(Serialize)]
        struct Row<'a> {
            #[serde(flatten)]
            remark: &'a Remark,
            archs: &'a [&'a str],
        }
        let rows = Vec::from_iter(all.iter().map(|(remark, (archs, _))| Row { remark, archs }));
        return ui::print_json(&serde_json::json!({ "remarks": rows }));
    }
    if all.is_empty() {
        let hint = if units.iter().any(|unit| unit.arch.is_gpu()) {
            ""
        } else {
            "; most are about GPUs, so try --arch sm_90"
        };
        ui::status("Finished", format_args!("with no remarks{hint}"));
    }
    ui::print(
        Vec::from_iter(
            all.iter()
                .map(|(remark, (archs, package))| render(remark, archs, package)),
        )
        .join("\n"),
    )
}

fn parse(record: &str, library: &str) -> Option<Remark> {
    let (kind, body) = record.split_once('\n')?;
    let record = YamlLoader::load_from_str(body).ok()?.into_iter().next()?;
    // The message is in pieces, each the first value of a table.
    let piece = |piece: &Yaml| match piece.as_hash()?.values().next()? {
        Yaml::Integer(number) => Some(number.to_string()),
        other => other.as_str().map(str::to_owned),
    };
    let place = &record["DebugLoc"];
    let number = |key: &str| {
        place[key]
            .as_i64()
            .and_then(|number| number.try_into().ok())
            .unwrap_or(0)
    };
    Some(Remark {
        library: library.to_owned(),
        file: place["File"]
            .as_str()
            .map(|file| file.trim_start_matches("./").to_owned()),
        line: number("Line"),
        column: number("Column"),
        kind: kind.trim().to_lowercase(),
        message: record["Args"].as_vec()?.iter().filter_map(piece).collect(),
    })
}

fn render(remark: &Remark, archs: &[&str], package: &Path) -> String {
    let Remark {
        library,
        file,
        line,
        column,
        kind,
        message,
    } = remark;
    let style = if kind == "passed" { GOOD } else { DOUBTFUL };
    let mut text = format!("{style}{kind}{style:#}: {BOLD}{message}{BOLD:#}\n");
    let archs = archs.join(", ");
    let Some(file) = file else {
        return text + &format!("  --> `{library}` ({archs})\n");
    };
    text += &format!("  --> {file}:{line}:{column} ({archs})\n");
    let source = files::read_text(&package.join(file)).unwrap_or_default();
    if let Some(code) = line
        .checked_sub(1)
        .and_then(|index| source.lines().nth(index))
    {
        // A column counts bytes. Tabs are kept, so that the mark lines up.
        let before = code.get(..column.saturating_sub(1)).unwrap_or_default();
        let indent = before.replace(|c| c != '\t', " ");
        text += &format!("{line:>5} | {code}\n{:5} | {indent}{style}^{style:#}\n", "");
    }
    text
}
