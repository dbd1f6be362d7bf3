//! `cargo offload new`.

use crate::{files, process, ui};
use offload_toolchain::{Diagnostic, Result};
use std::path::{Path, PathBuf};

const FILES: [(&str, &str); 3] = [
    ("build.rs", include_str!("../templates/new/build.rs")),
    (
        "kernels/vector.c",
        include_str!("../templates/new/vector.c"),
    ),
    ("src/main.rs", include_str!("../templates/new/main.rs")),
];

#[derive(clap::Args)]
pub(crate) struct Args {
    /// The folder to create
    #[arg(value_name = "NAME")]
    path: PathBuf,
    /// The package's name [default: the folder's]
    #[arg(long)]
    name: Option<String>,
    /// Depend on this checkout of offload [default: the one that this program was installed from]
    #[arg(long, value_name = "DIR")]
    offload_path: Option<PathBuf>,
}

impl Args {
    pub(crate) fn run(self) -> Result<()> {
        let checkout = match &self.offload_path {
            Some(dir) => Some(checkout_at(dir).ok_or_else(|| {
                Diagnostic::new(format!("{} is not a checkout of offload", dir.display()))
                    .help("name the folder that holds offload-runtime and offload-build")
            })?),
            None => own_checkout(),
        };
        let dependencies = dependencies(checkout.as_deref())?;
        // Cargo checks the name, joins an enclosing workspace and starts version control.
        let mut cargo = process::cargo();
        cargo
            .args(["new", "--quiet", "--bin", "--edition=2024"])
            .args(self.name.iter().map(|name| format!("--name={name}")));
        process::output(cargo.arg("--").arg(&self.path)).map_err(|error| {
            let complaint = error.notes.concat();
            if complaint.is_empty() {
                error
            } else {
                Diagnostic::new(complaint.trim().trim_start_matches("error: "))
            }
        })?;

        let manifest = self.path.join("Cargo.toml");
        files::write(
            &manifest,
            files::read_text(&manifest)?.replacen("[dependencies]\n", &dependencies, 1),
        )?;
        for (name, text) in FILES {
            files::write(&self.path.join(name), text)?;
        }
        ui::status(
            "Created",
            format_args!(
                "{}: run it with `cd {} && cargo run`",
                self.path.display(),
                process::quote(self.path.as_os_str())
            ),
        );
        Ok(())
    }
}

fn checkout_at(dir: &Path) -> Option<PathBuf> {
    let has = |name: &str| dir.join(name).join("Cargo.toml").is_file();
    dir.canonicalize()
        .ok()
        .filter(|_| has("offload-runtime") && has("offload-build"))
}

/// The checkout that this program was built in, unless it came from a registry or that is gone.
pub(crate) fn own_checkout() -> Option<PathBuf> {
    checkout_at(Path::new(env!("CARGO_MANIFEST_DIR")).parent()?)
}

/// The two tables of a manifest that bring offload in.
pub(crate) fn dependencies(checkout: Option<&Path>) -> Result<String> {
    let line = |name: &str| -> Result<String> {
        let version = env!("CARGO_PKG_VERSION");
        let Some(checkout) = checkout else {
            return Ok(format!("{name} = \"{version}\"\n"));
        };
        let path = toml::Value::from(offload_toolchain::cargo::path_text(&checkout.join(name))?);
        Ok(format!(
            "{name} = {{ version = \"{version}\", path = {path} }}\n"
        ))
    };
    Ok(format!(
        "[dependencies]\n{}\n[build-dependencies]\n{}",
        line("offload-runtime")?,
        line("offload-build")?
    ))
}
