//! The Cargo that runs inside the build script. It has a package and a target folder of its own for
//! each target, so it waits for no lock, and it never uses the network.

use super::features;
use super::settings::{self, FILES, PROFILE, ROOT};
use crate::engine::{File, Invocation, Job};
use crate::resolve::rust::{Files, KERNEL_CRATE, Package, RustCode, Sysroot, build_dir};
use crate::resolve::{Library, OUT_DIR_ALIAS};
use offload_toolchain::{Arch, Diagnostic, Result, Rustc, cargo};
use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use toml::Table;

/// What Cargo or rustc says, and what to do about it.
const ADVICE: [(&str, &str); 8] = [
    (
        "symbol `offload_about_",
        "two kernels of a library cannot have one name, even in different modules: rename one",
    ),
    (
        "error: unexpected `cfg`",
        "a device does not get a `cfg` that a build script sets, however it is declared: use a Cargo feature, or `include!` a file from `OUT_DIR`; for one that only RUSTFLAGS can set, write `#![allow(unexpected_cfgs)]` in this file",
    ),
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
    (
        "`std`",
        "device code is `no_std`: use `core`, and put what only the program needs in another file, or behind `#[cfg(not(offload_device))]`",
    ),
    (
        " in `crate`",
        "a device has only the files that the library names: add the file of that module with `file` too",
    ),
];
const NO_STD: &str = "the crate and its dependencies must be `#![no_std]` and have no `#[panic_handler]`; if `std` is a default feature, use `RustCrate::new(path).default_features(false)`, or `default-features = false` for a dependency";

pub(super) struct Nested {
    pub(super) code: Arc<RustCode>,
    pub(super) arch: Arch,
    dir: PathBuf,
    target: &'static str,
    manifest: Table,
    /// The lints of the library's files.
    lints: Table,
    /// `cargo rustc`. It runs in the package's folder, where Cargo finds the configuration of vendored sources.
    cargo: Invocation,
}

impl Nested {
    /// With `wide` flags, it builds for the versions of the `cpu` image that have wide vectors.
    pub(super) fn new(
        library: &Library<'_>,
        code: &Arc<RustCode>,
        arch: Arch,
        wide: Option<&[&str]>,
    ) -> Self {
        let (context, mut dir) = (library.context, build_dir(&library.work_dir(), arch));
        // The program's own flags come later, and win.
        let mut rustflags = Vec::from_iter(wide.into_iter().flatten().map(|it| it.to_string()));
        if wide.is_some() {
            dir.as_mut_os_string().push("-wide");
        }
        rustflags.extend(settings::inherited_flags(&context.rustflags, arch));
        rustflags.extend(Rustc::gpu_flags(arch));
        rustflags.push("--cfg=offload_device".to_owned());
        let lints = settings::only_known_cfgs(&rustflags);
        if let Ok(Some(sysroot)) = &code.sysroots[Rustc::variant(arch)] {
            rustflags.push(format!("--sysroot={}", sysroot.dir.display()));
        }
        // A panic names a file as the user would, wherever the checkout lies. The last match counts.
        let workspace = code
            .workspace
            .iter()
            .map(|workspace| (&*workspace.dir, Path::new("")));
        let own = code
            .packages
            .iter()
            .map(|package| (&*package.dir, &*package.shown));
        for (dir, shown) in workspace
            .chain(own)
            .chain([(&*context.places.out_dir, Path::new(OUT_DIR_ALIAS))])
        {
            // rustc cuts the flag at its last `=`.
            let shown = shown.to_string_lossy().replace('=', "_");
            rustflags.push(format!("--remap-path-prefix={}={shown}", dir.display()));
        }

        let target = Rustc::gpu_target(arch).unwrap_or(context.llvm.host.triple);
        let [manifest, target_dir, wrapper] =
            ["Cargo.toml", "target", "rustc.sh"].map(|name| dir.join(name).display().to_string());
        let cargo = (code.cargo.clone().in_package())
            .args(["rustc", "--lib", "--offline", "--quiet", "--color=never"])
            .args([
                "--profile",
                PROFILE,
                "--target",
                target,
                "--manifest-path",
                &manifest,
            ])
            .env("CARGO_TARGET_DIR", Some(&target_dir))
            .env("CARGO_BUILD_BUILD_DIR", Some(&target_dir))
            .env("CARGO_ENCODED_RUSTFLAGS", Some(&rustflags.join("\x1f")))
            .env("RUSTC_WRAPPER", Some(&wrapper))
            .env("RUSTC_WORKSPACE_WRAPPER", Some(""));
        let cargo = code
            .files()
            .into_iter()
            .fold(cargo, settings::with_variables);
        let flags = library.link_flags(None);
        let has_debug_info = flags.debug && !arch.is_gpu();
        // A debugger can read few locals of optimised code.
        let level = if has_debug_info && !flags.is_optimised() {
            0
        } else {
            3
        };
        let manifest = settings::root_manifest(code, has_debug_info, level);
        Self {
            code: Arc::clone(code),
            arch,
            dir,
            target,
            manifest,
            lints,
            cargo,
        }
    }

    /// Unoptimised IR of each package, with debug information, from which its interface is read.
    /// It leaves the packages ready to be compiled, with the dependencies that it adds to `used`.
    pub(super) fn describe(
        &self,
        job: &mut Job<'_>,
        used: &mut Vec<String>,
    ) -> Result<Vec<String>> {
        let sysroot = self.code.sysroots[Rustc::variant(self.arch)].clone()?;
        for rustc in sysroot.iter().flat_map(|Sysroot { recipe, .. }| recipe) {
            job.ask(rustc)
                .map_err(|error| error.context("cannot build `core`"))?;
        }
        let files = self.code.files();
        // Most of the package's dependencies need `std`, and only rustc can tell which the files use.
        loop {
            self.write_packages(job, files, used)?;
            let all = self
                .code
                .packages
                .iter()
                .map(|it| self.describe_one(job, it));
            let result = all.collect::<Result<Vec<_>>>();
            let (Err(error), Some(files)) = (&result, files) else {
                return result;
            };
            let names = files.dependencies.keys().filter(|it| *it != KERNEL_CRATE);
            let missing = names.filter(|it| !used.contains(it) && lacks(error, it));
            let missing = Vec::from_iter(missing.cloned());
            if missing.is_empty() {
                return result;
            }
            used.extend(missing);
        }
    }

    pub(super) fn compare_features(&self, job: &mut Job<'_>) {
        if let Some(workspace) = &self.code.workspace {
            let (manifest, results) = (self.dir.join("Cargo.toml"), self.results());
            features::compare(job, &self.code.cargo, [&workspace.dir, &manifest, &results]);
        }
    }

    /// The text of every crate that it has compiled, and of their build scripts.
    pub(super) fn sources(&self, job: &Job<'_>) -> String {
        let scripts = self.dir.join("target").join(PROFILE).join("build");
        let folders = [self.results().join("deps"), scripts];
        String::from_iter(folders.map(|folder| features::source_of(job, &folder, "")))
    }

    fn results(&self) -> PathBuf {
        self.dir.join("target").join(self.target).join(PROFILE)
    }

    /// `used` are the dependencies that the `files` get.
    fn write_packages(
        &self,
        job: &mut Job<'_>,
        files: Option<&Files>,
        used: &[String],
    ) -> Result<()> {
        let places = job.places();
        let file = |name: &str| places.file(self.dir.join(name));
        job.write(&file("Cargo.toml"), self.manifest.to_string())?;
        if let Some(files) = files {
            let (mut manifest, mut dependencies) =
                (files.manifest.clone(), files.dependencies.clone());
            dependencies.retain(|name, _| name == KERNEL_CRATE || used.iter().any(|it| it == name));
            manifest.insert("dependencies".to_owned(), dependencies.into());
            manifest.insert("lints".to_owned(), self.lints.clone().into());
            job.write(&file(&format!("{FILES}/Cargo.toml")), manifest.to_string())?;
            job.write(&file(&format!("{FILES}/lib.rs")), &files.root)?;
        }
        let uses = self
            .code
            .packages
            .iter()
            .map(|package| format!("extern crate r#{};\n", package.lib_name));
        job.write(
            &file("lib.rs"),
            include_str!("root/panic.rs").to_owned() + &String::from_iter(uses),
        )?;
        job.write_program(&file("rustc.sh"), include_str!("root/rustc.sh"))?;

        // Cargo keeps the versions in a lock file, so the device gets those that the program has.
        if let Some(workspace) = &self.code.workspace {
            let [lock, manifest] =
                ["Cargo.lock", "Cargo.toml"].map(|name| places.file(workspace.dir.join(name)));
            job.write(&file("Cargo.lock"), job.read(&lock)?)?;
            job.depend_on(lock.as_str());
            job.depend_on(manifest.as_str());
        }
        Ok(())
    }

    fn describe_one(&self, job: &mut Job<'_>, package: &Package) -> Result<String> {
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
        let cargo = self.cargo.clone().args(args).args(unwind);
        let stem = self.run(job, &cargo, &format!("lib{}.rlib", package.lib_name), "ll")?;
        job.read_text(&job.places().file(stem.with_extension("ll")))
    }

    /// All the crates and as much of `core` as they use, as one optimised module.
    pub(super) fn compile(
        &self,
        job: &mut Job<'_>,
        bitcode: &File,
        object: Option<&File>,
    ) -> Result<()> {
        let emit = object.map_or("--emit=llvm-bc", |_| "--emit=llvm-bc,obj");
        let stem = self.run(
            job,
            &self.cargo.clone().args(["--", emit]),
            &format!("lib{ROOT}.a"),
            "bc",
        )?;
        for (extension, output) in [("bc", bitcode)]
            .into_iter()
            .chain(object.map(|file| ("o", file)))
        {
            job.write(
                output,
                job.read(&job.places().file(stem.with_extension(extension)))?,
            )?;
        }
        Ok(())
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
        let results = self.results();
        let artifact = results.join(artifact);
        // Cargo keeps a build for each set of features that it has seen, under a hash that it does not tell.
        let current = job.read(&job.places().file(&artifact))?;
        let is_current = |path: &&PathBuf| {
            let stem = path.file_stem().unwrap_or_default().display();
            let sibling = path.with_file_name(format!("lib{stem}"));
            let sibling = sibling.with_extension(artifact.extension().unwrap_or_default());
            path.extension().is_some_and(|found| found == extension)
                && job
                    .read(&job.places().file(sibling))
                    .is_ok_and(|bytes| bytes == current)
        };
        let files = job.files_under(&results);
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
        for source in job.read_rule(&job.places().file(rule))? {
            let source = places.package.join(source);
            let manifests = source.ancestors().map(|dir| dir.join("Cargo.toml"));
            inputs.extend(manifests.flat_map(|path| job.files_under(&path)));
            // A build script may name a folder, or a file that is not there.
            inputs.extend(job.files_under(&source));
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
        for text in results
            .iter()
            .filter(is_log)
            .flat_map(|path| job.read_text(&places.file(path)))
        {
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
                job.depend_on_variable(name);
            }
        }
        Ok(())
    }
}

/// Whether rustc has failed for want of this dependency.
fn lacks(error: &Diagnostic, dependency: &str) -> bool {
    let name = format!("`{}`", dependency.replace('-', "_"));
    let mut lines = error.notes.iter().flat_map(|note| note.lines());
    lines.any(|line| line.starts_with("error") && line.contains(&name))
}
