//! The Cargo that runs inside the build script. It has a package and a target folder of its own for
//! each target, so it waits for no lock, and it never uses the network.

use super::packages::{self, PROFILE, Package, ROOT};
use super::{Code, Crates};
use crate::context::from_cargo;
use crate::exec::Job;
use crate::flags::OUT_DIR_ALIAS;
use crate::plan::{File, Invocation};
use offload_toolchain::{Arch, Core, Diagnostic, Result, Rustc, cargo, env};
use std::collections::BTreeSet;
use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};

/// What the outer Cargo says of the package that is being built, which would mislead other build scripts.
const OUTER_VARIABLES: [&str; 4] = [
    "CARGO_FEATURE_",
    "CARGO_CFG_",
    "DEP_",
    "CARGO_MANIFEST_LINKS",
];

/// What Cargo or rustc says, and what to do about it.
const ADVICE: [(&str, &str); 4] = [
    (
        "offline",
        "a build script uses no network: add the crate to [dependencies] with the same features, or run `cargo fetch` in its folder",
    ),
    ("can't find crate for `std`", NO_STD),
    ("duplicate lang item `panic_impl`", NO_STD),
    (
        "no global memory allocator",
        "device code has no heap: do without `alloc`",
    ),
];
const NO_STD: &str = "the crate and its dependencies must be `#![no_std]` and have no `#[panic_handler]`; if `std` is a default feature, use `RustCrate::new(path).default_features(false)`";

pub(super) struct Nested<'a> {
    crates: &'a Crates<'a>,
    arch: Arch,
    dir: PathBuf,
    target: &'static str,
    rustflags: Vec<String>,
}

impl<'a> Nested<'a> {
    /// Writes the package, and builds `core` if it has to.
    pub(super) fn prepare(job: &mut Job<'_>, crates: &'a Crates<'a>, arch: Arch) -> Result<Self> {
        let context = crates.library.context;
        let dir = job.kept(&format!("rust-{}", Rustc::variant(arch)))?;
        let mut nested = Self {
            crates,
            arch,
            target: Rustc::gpu_target(arch).unwrap_or(context.llvm.host.triple),
            rustflags: inherited_flags(&context.rustflags, arch),
            dir,
        };
        let sysroot = match crates.rustc.core(arch)? {
            Core::Installed => None,
            Core::Built(sysroot) => Some(sysroot),
            Core::Source(source) => {
                let sysroot = nested.dir.join(format!("sysroot-{}", crates.rustc.id));
                crates.rustc.build_core(&source, arch, &sysroot)?;
                Some(sysroot)
            }
        };
        nested.rustflags.extend(Rustc::gpu_flags(arch));
        if let Some(sysroot) = sysroot {
            nested
                .rustflags
                .push(format!("--sysroot={}", cargo::path_text(&sysroot)?));
        }
        let workspace = packages::workspace(&context.places.package, &crates.packages[0]);
        nested.remap_paths(workspace.as_deref());
        nested.write_package(job, workspace.as_deref())?;
        Ok(nested)
    }

    /// A panic names a file as the user would, wherever the checkout lies. The last match counts.
    fn remap_paths(&mut self, workspace: Option<&Path>) {
        let own = self.crates.packages.iter();
        let own = own.map(|package| (&*package.dir, &*package.settings.path));
        let out_dir = &*self.crates.library.context.places.out_dir;
        let all = (workspace.map(|dir| (dir, Path::new(""))).into_iter())
            .chain(own)
            .chain([(out_dir, Path::new(OUT_DIR_ALIAS))]);
        for (dir, shown) in all {
            // rustc cuts the flag at its last `=`.
            let shown = shown.to_string_lossy().replace('=', "_");
            self.rustflags
                .push(format!("--remap-path-prefix={}={shown}", dir.display()));
        }
    }

    fn write_package(&self, job: &mut Job<'_>, workspace: Option<&Path>) -> Result<()> {
        let Crates {
            library, packages, ..
        } = self.crates;
        let file = |name: &str| File::outside(&self.dir.join(name));
        // Arithmetic that panics in the program panics on the device too. The panic handler has no
        // such checks, or it would call itself, and a GPU could not bound its stack.
        let checks = env::names()
            .iter()
            .any(|name| name == "CARGO_CFG_DEBUG_ASSERTIONS");
        let has_lines = library.link_flags(None).debug && !self.arch.is_gpu();
        let profile = format!(
            "debug = \"{}\"\n[profile.{PROFILE}.package.\"*\"]\ndebug-assertions = {checks}\noverflow-checks = {checks}",
            if has_lines {
                "line-tables-only"
            } else {
                "none"
            }
        );
        job.write(
            &file("Cargo.toml"),
            packages::root_manifest(packages, workspace, &profile)?,
        )?;
        let uses = packages
            .iter()
            .map(|package| format!("extern crate r#{};\n", package.lib_name));
        job.write(
            &file("lib.rs"),
            include_str!("root/panic.rs").to_owned() + &String::from_iter(uses),
        )?;
        let wrapper = self.dir.join("rustc.sh");
        job.write(&file("rustc.sh"), include_str!("root/rustc.sh"))?;
        fs::set_permissions(&wrapper, fs::Permissions::from_mode(0o755))
            .map_err(|error| Diagnostic::io("write", &wrapper, &error))?;

        // Cargo keeps the versions in a lock file, so the device gets those that the program has.
        if let Some(workspace) = workspace {
            let [lock, manifest] =
                ["Cargo.lock", "Cargo.toml"].map(|name| File::outside(&workspace.join(name)));
            job.write(&file("Cargo.lock"), job.read(&lock)?)?;
            job.depend_on(lock.0);
            job.depend_on(manifest.0);
        }
        Ok(())
    }

    /// Unoptimised IR of one crate, with debug information, from which its interface is read.
    pub(super) fn describe(&self, job: &mut Job<'_>, package: &Package) -> Result<String> {
        let args = [
            &format!("--package={}", package.name),
            "--crate-type=rlib",
            "--",
            "--emit=llvm-ir",
            "-Copt-level=0",
            "-Cdebuginfo=2",
        ];
        // Only then does the IR tell `extern "C"`, which cannot unwind, from Rust's own ABI.
        let unwind = (!self.arch.is_gpu()).then_some("-Cpanic=unwind");
        let cargo = self.command()?.args(args).args(unwind);
        let stem = self.run(job, &cargo, &format!("lib{}.rlib", package.lib_name), "ll")?;
        job.read_text(&File::outside(&stem.with_extension("ll")))
    }

    /// All the crates and as much of `core` as they use, as one optimised module.
    pub(super) fn compile(&self, job: &mut Job<'_>, code: &Code) -> Result<()> {
        let has_object = !self.arch.is_gpu();
        let emit = if has_object {
            "--emit=llvm-bc,obj"
        } else {
            "--emit=llvm-bc"
        };
        let stem = self.run(
            job,
            &self.command()?.args(["--", emit]),
            &format!("lib{ROOT}.a"),
            "bc",
        )?;
        let outputs = [
            Some(("bc", &code.bitcode)),
            has_object.then_some(("o", &code.object)),
        ];
        for (extension, output) in outputs.into_iter().flatten() {
            job.write(
                output,
                job.read(&File::outside(&stem.with_extension(extension)))?,
            )?;
        }
        Ok(())
    }

    /// It runs in the package's folder, where Cargo finds the configuration of vendored sources.
    fn command(&self) -> Result<Invocation> {
        let target_dir = self.dir.join("target");
        let cargo = Invocation::new(from_cargo("CARGO")?.into())
            .in_package()
            .args(["rustc", "--lib", "--offline", "--quiet", "--color=never"])
            .args(["--profile", PROFILE, "--target", self.target])
            .arg("--manifest-path")
            .arg(self.dir.join("Cargo.toml").display())
            .env("CARGO_TARGET_DIR", Some(target_dir.display().to_string()))
            .env(
                "CARGO_BUILD_BUILD_DIR",
                Some(target_dir.display().to_string()),
            )
            .env("CARGO_ENCODED_RUSTFLAGS", Some(self.rustflags.join("\x1f")))
            .env(
                "RUSTC_WRAPPER",
                Some(self.dir.join("rustc.sh").display().to_string()),
            )
            .env("RUSTC_WORKSPACE_WRAPPER", Some(String::new()));
        let is_outer = |name: &String| {
            OUTER_VARIABLES
                .iter()
                .any(|prefix| name.starts_with(prefix))
        };
        let outer = env::names().into_iter().filter(is_outer);
        Ok(outer.fold(cargo, |cargo, name| cargo.env(&name, None)))
    }

    /// Runs Cargo, and returns the path of the file with `extension` that rustc wrote beside `artifact`.
    fn run(
        &self,
        job: &mut Job<'_>,
        cargo: &Invocation,
        artifact: &str,
        extension: &str,
    ) -> Result<PathBuf> {
        // Warnings are left to the crate's ordinary builds, or each would be shown several times.
        let output = job.attempt(cargo)?;
        if !output.status.success() {
            let error = job.failure(cargo, &output);
            return Err(
                match ADVICE.iter().find(|(sign, _)| output.text.contains(sign)) {
                    Some((_, help)) => error.help(*help),
                    None => error,
                },
            );
        }
        let results = self.dir.join("target").join(self.target).join(PROFILE);
        let artifact = results.join(artifact);
        // Cargo keeps a build for each set of features that it has seen, under a hash that it does not tell.
        let current = job.read(&File::outside(&artifact))?;
        let is_current = |path: &&PathBuf| {
            let stem = path.file_stem().unwrap_or_default().display();
            let sibling = path.with_file_name(format!("lib{stem}"));
            let sibling = sibling.with_extension(artifact.extension().unwrap_or_default());
            path.extension().is_some_and(|found| found == extension)
                && fs::read(sibling).is_ok_and(|bytes| bytes == current)
        };
        let files = files_in(&results);
        let found = files.iter().find(is_current).ok_or_else(|| {
            Diagnostic::new(format!(
                "rustc left no .{extension} file for {}",
                artifact.display()
            ))
        })?;
        self.report_inputs(job, &artifact.with_extension("d"), &files)?;
        Ok(found.clone())
    }

    /// Tells the outer Cargo what the inner one read.
    fn report_inputs(&self, job: &mut Job<'_>, rule: &Path, results: &[PathBuf]) -> Result<()> {
        let places = job.places();
        let mut inputs = BTreeSet::new();
        for source in job.read_rule(&File::outside(rule))? {
            let source = places.package.join(source);
            let manifests = source.ancestors().map(|dir| dir.join("Cargo.toml"));
            inputs.extend(manifests.filter(|path| path.is_file()));
            // A build script may name a folder, or a file that is not there.
            inputs.extend(files_in(&source));
        }
        for input in inputs
            .iter()
            .filter(|path| !path.starts_with(&places.out_dir))
        {
            job.depend_on(cargo::path_text(input)?);
        }
        // The variables of `env!`, and those that build scripts asked for.
        let is_log = |path: &&PathBuf| {
            path.ends_with("output") || path.extension().is_some_and(|found| found == "d")
        };
        for text in results.iter().filter(is_log).flat_map(fs::read_to_string) {
            let names = text.lines().filter_map(|line| {
                let rest = [
                    "# env-dep:",
                    "cargo:rerun-if-env-changed=",
                    "cargo::rerun-if-env-changed=",
                ]
                .iter()
                .find_map(|prefix| line.strip_prefix(prefix))?;
                rest.split('=').next()
            });
            for name in names.filter(|name| !name.starts_with("CARGO") && *name != "OUT_DIR") {
                env::var(name);
            }
        }
        Ok(())
    }
}

/// The program's `--cfg` flags, and for its own processor, what it says of that.
fn inherited_flags(rustflags: &[String], arch: Arch) -> Vec<String> {
    let mut kept = Vec::new();
    let mut flags = rustflags.iter();
    while let Some(flag) = flags.next() {
        let flag = match flag.as_str() {
            "--cfg" => format!("--cfg={}", flags.next().map_or("", String::as_str)),
            "-C" | "--codegen" => format!("-C{}", flags.next().map_or("", String::as_str)),
            _ => flag.replacen("--codegen=", "-C", 1),
        };
        let starts = |prefix: &str| flag.replace('_', "-").starts_with(prefix);
        let is_for_cpu = starts("-Ctarget-cpu=") || starts("-Ctarget-feature=");
        let is_for_all = ["--cfg=", "-Coverflow-checks", "-Cdebug-assertions"]
            .into_iter()
            .any(starts);
        if is_for_all || is_for_cpu && !arch.is_gpu() {
            kept.push(flag);
        }
    }
    kept
}

/// The file at `path`, or all that are under it, but for what Cargo or Git keeps there.
fn files_in(path: &Path) -> Vec<PathBuf> {
    let Ok(entries) = fs::read_dir(path) else {
        return Vec::from_iter(path.is_file().then(|| path.to_owned()));
    };
    let is_own = |entry: &fs::DirEntry| {
        let path = entry.path();
        let is_hidden = entry.file_name().as_encoded_bytes().starts_with(b".");
        !(is_hidden || path.join("CACHEDIR.TAG").exists() || path.is_symlink() && path.is_dir())
    };
    entries
        .flatten()
        .filter(is_own)
        .flat_map(|entry| files_in(&entry.path()))
        .collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_gpu_inherits_no_flag_of_the_processor() {
        let flags = "-C target-cpu=native --cfg fast -Clink-arg=-s --codegen=target_feature=+fma -Dwarnings";
        let flags = Vec::from_iter(flags.split(' ').map(String::from));
        assert_eq!(
            inherited_flags(&flags, Arch::CPU),
            ["-Ctarget-cpu=native", "--cfg=fast", "-Ctarget_feature=+fma"]
        );
        assert_eq!(
            inherited_flags(&flags, "sm_90".parse().unwrap()),
            ["--cfg=fast"]
        );
    }
}
