//! Builds the user's package with Cargo, and learns what came of it.

use crate::process;
use cargo_metadata::{Artifact, BuildScript, Message, Metadata, MetadataCommand};
use offload_toolchain::{Diagnostic, Result};
use std::io::BufReader;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

/// Cargo's usual flags.
#[derive(clap::Args, Default)]
#[command(next_help_heading = "Cargo options")]
pub(crate) struct CargoFlags {
    /// The package to build
    #[arg(long, short, value_name = "SPEC")]
    pub(crate) package: Vec<String>,
    /// The path of Cargo.toml
    #[arg(long, value_name = "PATH")]
    manifest_path: Option<PathBuf>,
    /// Build with the release profile
    #[arg(long, short, conflicts_with = "profile")]
    release: bool,
    /// Build with this profile
    #[arg(long, value_name = "NAME")]
    profile: Option<String>,
    /// Features to activate
    #[arg(long, short = 'F')]
    features: Vec<String>,
    /// Activate all features
    #[arg(long)]
    all_features: bool,
    /// Do not activate the default features
    #[arg(long)]
    no_default_features: bool,
    /// Build for this platform
    #[arg(long, value_name = "TRIPLE")]
    target: Option<String>,
    /// The folder for build outputs
    #[arg(long, value_name = "DIR")]
    target_dir: Option<PathBuf>,
    /// Refuse to change Cargo.lock
    #[arg(long)]
    locked: bool,
    /// Do not use the network
    #[arg(long)]
    offline: bool,
    /// Do not show Cargo's progress
    #[arg(long, short)]
    quiet: bool,
}

impl CargoFlags {
    pub(crate) fn for_manifest(path: Option<&Path>) -> Self {
        Self {
            manifest_path: path.map(PathBuf::from),
            ..Self::default()
        }
    }

    /// `cargo SUBCOMMAND` with these flags. Without a profile flag, it is the release profile.
    pub(crate) fn command(&self, subcommand: &str) -> Command {
        let mut cargo = process::cargo();
        cargo.args([
            subcommand,
            "--profile",
            self.profile.as_deref().unwrap_or("release"),
        ]);
        for (flag, values) in [("--package", &self.package), ("--features", &self.features)] {
            cargo.args(values.iter().map(|value| format!("{flag}={value}")));
        }
        cargo.args(
            self.target
                .iter()
                .map(|triple| format!("--target={triple}")),
        );
        for (flag, path) in [
            ("--manifest-path", &self.manifest_path),
            ("--target-dir", &self.target_dir),
        ] {
            cargo.args(
                path.iter()
                    .flat_map(|path| [flag.as_ref(), path.as_os_str()]),
            );
        }
        let switches = [
            ("--all-features", self.all_features),
            ("--no-default-features", self.no_default_features),
            ("--locked", self.locked),
            ("--offline", self.offline),
            ("--quiet", self.quiet),
        ];
        cargo.args(
            switches
                .iter()
                .filter(|(_, is_on)| *is_on)
                .map(|(flag, _)| flag),
        );
        cargo
    }

    /// The workspace, without its dependencies.
    pub(crate) fn metadata(&self) -> Result<Metadata> {
        let mut command = MetadataCommand::new();
        if let Some(path) = &self.manifest_path {
            command.manifest_path(path);
        }
        command.no_deps().exec().map_err(|error| {
            let complaint = match error {
                cargo_metadata::Error::CargoMetadata { stderr } => stderr,
                other => other.to_string(),
            };
            Diagnostic::new("cannot read the Cargo project")
                .note(complaint.trim().trim_start_matches("error: "))
                .help("run this in a package's folder, or pass --manifest-path")
        })
    }

    pub(crate) fn target_dir(&self) -> Result<PathBuf> {
        self.target_dir
            .clone()
            .map_or_else(|| Ok(self.metadata()?.target_directory.into()), Ok)
    }
}

/// What a build made.
#[derive(Default)]
pub struct Built {
    /// Everything that rustc wrote or found fresh.
    pub artifacts: Vec<Artifact>,
    /// Every build script's run.
    pub scripts: Vec<BuildScript>,
}

impl Built {
    /// Runs a Cargo command that builds. Its progress and errors reach the user as usual.
    pub fn by(cargo: &mut Command) -> Result<Self> {
        let shown = process::display(cargo);
        cargo
            .arg("--message-format=json-render-diagnostics")
            .stdout(Stdio::piped());
        let mut child = cargo
            .spawn()
            .map_err(|error| process::cannot_start(cargo, &error))?;
        let mut built = Self::default();
        let messages = child
            .stdout
            .take()
            .into_iter()
            .flat_map(|stdout| Message::parse_stream(BufReader::new(stdout)));
        for message in messages.map_while(std::result::Result::ok) {
            match message {
                Message::CompilerArtifact(artifact) => built.artifacts.push(artifact),
                Message::BuildScriptExecuted(script) => built.scripts.push(script),
                _ => {}
            }
        }
        match child.wait() {
            Ok(status) if status.success() => Ok(built),
            _ => Err(Diagnostic::new(format!("`{shown}` failed"))),
        }
    }

    /// The executables.
    pub fn programs(&self) -> Vec<PathBuf> {
        self.artifacts
            .iter()
            .filter_map(|artifact| Some(artifact.executable.clone()?.into()))
            .collect()
    }
}
