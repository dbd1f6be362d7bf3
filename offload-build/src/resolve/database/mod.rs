//! The sources of an existing project, with their flags, from its `compile_commands.json`.

mod command;
mod filter;
mod foreign;

use super::{Context, Language};
use crate::config::{CompileCommands, similar_path};
use crate::engine::{Arg, read_text};
use command::Command;
use offload_toolchain::{Diagnostic, Result};
use serde::Deserialize;
use serde_json::value::RawValue;
use std::collections::BTreeSet;
use std::path::{Component, Path, PathBuf};

const MAKE_ONE: &str = "CMake writes one with -DCMAKE_EXPORT_COMPILE_COMMANDS=ON, and Meson always; for Make, run `bear -- make -B`";

/// The files in which a project describes its build.
const BUILD_FILES: [&str; 3] = ["CMakeLists.txt", "meson.build", "Makefile"];

#[derive(Default)]
pub(super) struct Databases {
    pub(super) sources: Vec<ProjectSource>,
    /// The databases, and the files that they were made from.
    pub(super) files: BTreeSet<PathBuf>,
    pub(super) warnings: Vec<String>,
}

pub(super) struct ProjectSource {
    pub(super) path: PathBuf,
    pub(super) language: Language,
    pub(super) flags: Vec<Arg>,
}

#[derive(Deserialize)]
#[serde(expecting = "an object with `directory`, `file` and `command` or `arguments`")]
struct Written {
    directory: PathBuf,
    file: PathBuf,
    command: Option<String>,
    arguments: Option<Vec<String>>,
    output: Option<PathBuf>,
}

struct Entry {
    /// The database, and the line at which the entry starts.
    place: String,
    path: PathBuf,
    command: Command,
}

pub(super) fn read(all: &[CompileCommands], context: &Context) -> Result<Databases> {
    let (mut databases, package) = (Databases::default(), &context.places.package);
    for database in all {
        let mut shown = database.path.clone();
        if package.join(&shown).is_dir() {
            shown.push("compile_commands.json");
        }
        let entries = filter::apply(database, entries(&shown, context)?, package)
            .map_err(|error| error.context(shown.display()))?;
        let mut described_by = BTreeSet::new();
        for entry in entries {
            let build_files = entry.path.ancestors().skip(1);
            let build_files = build_files.flat_map(|dir| BUILD_FILES.map(|name| dir.join(name)));
            described_by.extend(build_files.filter(|file| file.is_file()));
            databases.files.extend(entry.command.files.iter().cloned());
            databases.sources.push(entry.into_source(package)?);
        }
        databases
            .warnings
            .extend(staleness(&shown, &described_by, package));
        databases.files.extend(described_by);
        databases.files.insert(package.join(shown));
    }
    let unknown = foreign::remove(&mut databases.sources, context);
    databases.warnings.extend(unknown);
    Ok(databases)
}

/// A warning if one of `build_files` has changed since the database was made.
fn staleness(database: &Path, build_files: &BTreeSet<PathBuf>, package: &Path) -> Option<String> {
    let modified = |path: &Path| path.metadata().and_then(|it| it.modified()).ok();
    let made = modified(&package.join(database))?;
    // CMake may write a Makefile after the database.
    let is_later = |it: &&PathBuf| !it.ends_with("Makefile") && modified(it) > Some(made);
    let newer = build_files.iter().rfind(is_later)?;
    Some(format!(
        "{} is newer than {}, whose sources and flags may be out of date\nhelp: configure the project again",
        newer.strip_prefix(package).unwrap_or(newer).display(),
        database.display()
    ))
}

fn entries(shown: &Path, context: &Context) -> Result<Vec<Entry>> {
    let (package, name) = (&context.places.package, shown.display());
    let path = package.join(shown);
    let text = read_text(&path).map_err(|error| match similar_path(shown, package) {
        _ if path.exists() => error.help("save it as UTF-8"),
        Some(meant) => error.help(format!("did you mean `{}`?", meant.display())),
        None => error.help(MAKE_ONE),
    })?;
    let text = text.trim_start_matches('\u{feff}');
    let malformed = |first_line: usize, error: serde_json::Error| {
        let said = error.to_string();
        let cause = said.rsplit_once(" at line ").map_or(&*said, |it| it.0);
        Diagnostic::new(format!("{name}:{}: {cause}", first_line + error.line() - 1))
            .help(format!("make the file again: {MAKE_ONE}"))
    };
    let list: Vec<&RawValue> = match text.trim() {
        "" => Vec::new(),
        _ => serde_json::from_str(text).map_err(|error| malformed(1, error))?,
    };
    let (mut entries, mut line, mut counted) = (Vec::new(), 1, 0);
    for item in list {
        let start = item.get().as_ptr().addr() - text.as_ptr().addr();
        line += text[counted..start].matches('\n').count();
        counted = start;
        let written = serde_json::from_str(item.get()).map_err(|error| malformed(line, error))?;
        let (place, folder) = (format!("{name}:{line}"), path.parent().unwrap_or(package));
        entries.push(Entry::new(written, place, folder, context)?);
    }
    let others = Vec::from_iter(entries.extract_if(.., |it| !it.command.is_for_a_source));
    for header in others.iter().filter(|it| it.path.is_file()) {
        for entry in &mut entries {
            (entry.command).include_itself(&header.path, &context.places)?;
        }
    }
    if entries.is_empty() {
        return Err(Diagnostic::new(format!("{name}:1: it lists no source")).help(MAKE_ONE));
    }
    Ok(entries)
}

impl Entry {
    fn new(written: Written, place: String, folder: &Path, context: &Context) -> Result<Self> {
        let refuse = |cause| Diagnostic::new(format!("{place}: {cause}")).help(MAKE_ONE);
        let words = match (written.arguments, written.command) {
            (Some(words), _) => words,
            // CMake doubles a `$`, as it does for Make and Ninja.
            (None, Some(line)) => shlex::split(&line.replace("\\$$", "\\$"))
                .ok_or_else(|| refuse("the command has a quote that is not closed"))?,
            (None, None) => Vec::new(),
        };
        if words.is_empty() {
            return Err(refuse("the entry has neither `command` nor `arguments`"));
        }
        let directory = within(folder, &written.directory);
        let mut command = Command::read(words, &directory, &context.places)
            .map_err(|error| error.context(&place))?;
        command.output = written.output.or(command.output);
        let path = within(&directory, &written.file);
        Ok(Self {
            place,
            path,
            command,
        })
    }

    fn into_source(self, package: &Path) -> Result<ProjectSource> {
        let (place, path) = (&self.place, self.path);
        let shown = path.strip_prefix(package).unwrap_or(&path).display();
        let name = path.file_name().unwrap_or_default().display();
        let leave_out = format!("leave it out with `except(\"{name}\")`");
        let Some(language) = self.command.language(&path) else {
            let extension = path.extension().unwrap_or_default().to_ascii_lowercase();
            let is_fortran = ["f", "for", "f77", "f90", "f95", "f03", "f08"].map(Into::into);
            let what = match is_fortran.contains(&extension) {
                true => "is Fortran, which is not supported",
                false => "is neither C nor C++",
            };
            return Err(
                Diagnostic::new(format!("{place}: {shown} {what}")).help(format!(
                    "{leave_out}; if it has no target regions, build and link it separately"
                )),
            );
        };
        if !path.is_file() {
            return Err(Diagnostic::new(format!("{place}: {shown} does not exist")).help(format!(
                "make the database again if the project has moved or changed, build the project first if it generates that file, or {leave_out}"
            )));
        }
        let flags = self.command.flags;
        Ok(ProjectSource {
            path,
            language,
            flags,
        })
    }
}

/// A path from `directory`. Build systems reach their sources through `..`, which is taken out.
fn within(directory: &Path, path: &Path) -> PathBuf {
    let mut whole = PathBuf::new();
    for part in directory.join(path).components() {
        if part == Component::ParentDir && whole.file_name().is_some() && !whole.is_symlink() {
            whole.pop();
        } else {
            whole.push(part);
        }
    }
    whole
}
