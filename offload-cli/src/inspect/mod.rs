//! `cargo offload inspect` and `extract`.

mod images;
mod kernels;

pub(crate) use images::{Image, images_in};

use crate::table::Table;
use crate::ui::{self, BOLD};
use crate::{files, process};
use kernels::Kernel;
use offload_toolchain::{Diagnostic, Result};
use serde::Serialize;
use std::fs::{self, File};
use std::io::Write;
use std::path::{Path, PathBuf};

#[derive(clap::Args)]
pub(crate) struct Args {
    /// A program, library, archive, object, bundle or image
    file: PathBuf,
    /// Print JSON
    #[arg(long)]
    json: bool,
}

#[derive(Serialize)]
struct Described<'a> {
    #[serde(flatten)]
    image: &'a Image,
    size: usize,
    /// `None` if they cannot be read.
    kernels: Option<Vec<Kernel>>,
}

impl Args {
    pub(crate) fn run(self) -> Result<()> {
        let images = images_in(&self.file)?;
        let describe = |image| Described {
            image,
            size: image.bytes.len(),
            kernels: kernels::of(image),
        };
        let described: Vec<_> = images.iter().map(describe).collect();
        if self.json {
            return ui::print_json(&serde_json::json!({ "images": described }));
        }
        ui::print(described.iter().map(render).collect::<Vec<_>>().join("\n"))
    }
}

fn render(
    Described {
        image,
        size,
        kernels,
    }: &Described,
) -> String {
    let owner = [&image.library, &image.member].into_iter().flatten().next();
    let title = owner.map_or_else(
        || image.target(),
        |owner| format!("{owner} for {}", image.target()),
    );
    let mut facts = vec![image.format.name().to_owned(), ui::size(*size as u64)];
    facts.extend(image.llvm.iter().map(|version| format!("LLVM {version}")));
    let heading = format!(
        "{BOLD}{}{BOLD:#} ({})\n",
        ui::printable(&title),
        ui::printable(&facts.join(", "))
    );
    let kernels = match kernels.as_deref() {
        None => return heading + "  its kernels cannot be read\n",
        Some([]) => return heading + "  no kernels\n",
        Some(kernels) => kernels,
    };
    let headings = [
        "function",
        ">line",
        ">registers",
        ">spills and stack",
        ">shared memory",
    ];
    let has_resources = kernels.iter().any(|kernel| kernel.resources.is_some());
    let mut table = Table::new(if has_resources {
        &headings
    } else {
        &headings[..2]
    });
    for Kernel { name, resources } in kernels {
        let resources = resources.iter().flat_map(|used| {
            [
                used.registers.to_string(),
                ui::size(used.local_bytes),
                ui::size(used.shared_bytes),
            ]
        });
        table.row(
            [name.function.clone(), name.line.to_string()]
                .into_iter()
                .chain(resources),
        );
    }
    format!("{heading}{table}")
}

#[derive(clap::Args)]
pub(crate) struct ExtractArgs {
    /// A program, library, archive, object or bundle
    file: PathBuf,
    /// The folder to write to
    #[arg(long, short, value_name = "DIR", default_value = ".")]
    output: PathBuf,
    /// Only the images for this architecture
    #[arg(long)]
    arch: Option<String>,
    /// Replace files that exist
    #[arg(long)]
    force: bool,
}

impl ExtractArgs {
    pub(crate) fn run(self) -> Result<()> {
        let all = images_in(&self.file)?;
        let images: Vec<_> = all
            .iter()
            .filter(|image| self.arch.as_ref().is_none_or(|arch| *arch == image.arch))
            .collect();
        if images.is_empty() {
            let message = format!(
                "{} has no image for {}",
                self.file.display(),
                self.arch.unwrap_or_default()
            );
            return Err(Diagnostic::new(message).help(format!(
                "run `cargo offload inspect {}`",
                process::quote(self.file.as_os_str())
            )));
        }
        let paths = self.paths(&images);
        // A link counts as a file, wherever it points.
        let mut existing = paths.iter().filter(|path| path.symlink_metadata().is_ok());
        match existing.clone().next() {
            Some(path) if !self.force => {
                return Err(Diagnostic::new(format!("{} exists", path.display()))
                    .help("pass --force to replace it"));
            }
            _ => existing.try_for_each(|path| {
                fs::remove_file(path).map_err(|error| Diagnostic::io("replace", path, &error))
            })?,
        }
        files::create_dir(&self.output)?;
        for (image, path) in images.iter().zip(&paths) {
            File::create_new(path)
                .and_then(|mut file| file.write_all(&image.bytes))
                .map_err(|error| Diagnostic::io("write", path, &error))?;
            ui::print(format_args!("{}\n", path.display()))?;
        }
        Ok(())
    }

    /// `<library>.<arch>.<extension>`, with a number where two images would share that.
    fn paths(&self, images: &[&Image]) -> Vec<PathBuf> {
        let mut paths = Vec::new();
        for image in images {
            let source = image
                .member
                .as_deref()
                .map_or(&*self.file, Path::new)
                .file_stem()
                .unwrap_or_default()
                .to_string_lossy();
            let stem = format!(
                "{}.{}",
                harmless(image.library.as_deref().unwrap_or(&source)),
                harmless(&image.target())
            );
            let path = |number: usize| {
                let number = if number == 1 {
                    String::new()
                } else {
                    format!(".{number}")
                };
                self.output
                    .join(format!("{stem}{number}.{}", image.format.extension()))
            };
            paths.extend((1..).map(path).find(|path| !paths.contains(path)));
        }
        paths
    }
}

/// A name from inside a file, as part of a file name that cannot lead to another folder.
fn harmless(name: &str) -> String {
    let keep = |c: char| {
        if c.is_ascii_alphanumeric() || "-+".contains(c) {
            c
        } else {
            '_'
        }
    };
    let name: String = name.chars().take(100).map(keep).collect();
    if name.is_empty() {
        "image".to_owned()
    } else {
        name
    }
}
