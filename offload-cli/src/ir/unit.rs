//! One library's code for one architecture, as offload-build leaves it on disk.

use crate::files;
use crate::project::{Built, CargoFlags};
use offload_toolchain::{Arch, Diagnostic, Result};
use std::fmt;
use std::path::{Path, PathBuf};

#[derive(Clone, Copy, PartialEq, Eq, clap::ValueEnum)]
pub(super) enum Stage {
    /// As clang wrote it, linked into one module
    FrontEnd,
    /// After your passes, before optimisation
    Passes,
    /// As the code generator gets it
    #[value(alias = "optimised")]
    Optimized,
    /// PTX, or the device's own assembly
    Assembly,
}

pub(super) struct Unit {
    pub(super) library: String,
    pub(super) arch: Arch,
    /// The folder that its sources' paths start at.
    pub(super) package: PathBuf,
    dir: PathBuf,
}

/// Builds the chosen packages, and lists their code but not their dependencies'.
pub(super) fn build(
    flags: &CargoFlags,
    arch: Option<&str>,
    with_remarks: bool,
) -> Result<Vec<Unit>> {
    let metadata = flags.metadata()?;
    let mut cargo = flags.command("build");
    cargo
        .env(
            "OFFLOAD_EXPLAIN",
            if with_remarks { "remarks" } else { "code" },
        )
        .envs(arch.map(|arch| ("OFFLOAD_ARCH", arch)));
    let built = Built::by(&mut cargo)?;

    let is_chosen = |package: &cargo_metadata::Package| match &flags.package[..] {
        [] => metadata.workspace_default_members.contains(&package.id),
        specs => specs
            .iter()
            .any(|spec| spec.split('@').next() == Some(&package.name)),
    };
    let mut units = Vec::new();
    for package in metadata
        .packages
        .iter()
        .filter(|package| is_chosen(package))
    {
        for script in built
            .scripts
            .iter()
            .filter(|script| script.package_id == package.id)
        {
            // Only what is linked counts, since a library that was renamed leaves its folder behind.
            for library in script
                .linked_libs
                .iter()
                .filter_map(|link| link.as_str().rsplit('=').next()?.split(".offload.").next())
            {
                for dir in files::list(script.out_dir.join("offload").join(library).as_std_path())
                    .unwrap_or_default()
                {
                    let arch = dir.file_name().and_then(|name| name.to_str()?.parse().ok());
                    let package = package.manifest_path.with_file_name("").into();
                    units.extend(arch.map(|arch| Unit {
                        library: library.to_owned(),
                        arch,
                        package,
                        dir,
                    }));
                }
            }
        }
    }
    units.retain(|unit| {
        let has_ir = unit.dir.join("linked.ll").is_file();
        if !has_ir {
            crate::ui::warn(format!("{unit} has only machine code from elsewhere"));
        }
        has_ir
    });
    units.sort_by(|a, b| (&a.library, a.arch, &a.dir).cmp(&(&b.library, b.arch, &b.dir)));
    if units.is_empty() {
        return Err(Diagnostic::new("the package builds no offload library")
            .help("choose a member of the workspace that does with --package"));
    }
    Ok(units)
}

impl Unit {
    pub(super) fn file(&self, stage: Stage) -> Result<PathBuf> {
        let last_of = |stem| {
            Ok(self
                .chain(stem)?
                .pop()
                .map_or_else(|| self.dir.join(format!("{stem}.ll")), |(_, path)| path))
        };
        match stage {
            Stage::FrontEnd => Ok(self.dir.join("linked.ll")),
            Stage::Passes => last_of("linked"),
            Stage::Optimized => last_of("linked.optimized"),
            Stage::Assembly if self.arch.compute_capability().is_some() => {
                Ok(self.dir.join("device.ptx"))
            }
            Stage::Assembly => Ok(self.dir.join("device.s")),
        }
    }

    /// Each of the user's passes, in the order that they ran: its number, its input and its output.
    pub(super) fn passes(&self) -> Result<Vec<(u32, PathBuf, PathBuf)>> {
        let mut all = Vec::new();
        for stem in ["linked", "linked.optimized"] {
            let mut input = self.dir.join(format!("{stem}.ll"));
            for (number, output) in self.chain(stem)? {
                all.push((
                    number,
                    std::mem::replace(&mut input, output.clone()),
                    output,
                ));
            }
        }
        Ok(all)
    }

    /// The files `<stem>.pass-<number>.ll`.
    fn chain(&self, stem: &str) -> Result<Vec<(u32, PathBuf)>> {
        let number = |path: &Path| {
            path.file_name()?
                .to_str()?
                .strip_prefix(stem)?
                .strip_prefix(".pass-")?
                .strip_suffix(".ll")?
                .parse()
                .ok()
        };
        let mut chain = Vec::from_iter(
            files::list(&self.dir)?
                .into_iter()
                .filter_map(|path| Some((number(&path)?, path))),
        );
        chain.sort();
        Ok(chain)
    }

    pub(super) fn remark_files(&self) -> Result<Vec<PathBuf>> {
        Ok(files::list(&self.dir)?
            .into_iter()
            .filter(|path| path.extension().is_some_and(|ending| ending == "remarks"))
            .collect())
    }
}

impl fmt::Display for Unit {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "`{}` for {}", self.library, self.arch)
    }
}
