//! The Rust compiler, and what it needs to build for a device.

use crate::{Arch, Backend, Candidate, Diagnostic, Llvm, Result, Tool, Version, candidates};
use crate::{advice, env, tool};
use std::path::{Path, PathBuf};
use std::process::Command;

/// The rustc that Cargo uses.
#[derive(Clone, Debug)]
pub struct Rustc {
    program: PathBuf,
    /// Its version, such as `1.95.0`.
    pub release: String,
    /// Tells it from every other build of rustc.
    pub id: String,
    /// The LLVM inside it.
    pub llvm: Version,
    sysroot: PathBuf,
}

/// Where a target's `core` comes from.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Core {
    /// rustc has the target.
    Installed,
    /// `setup` built it, into this sysroot.
    Built(PathBuf),
    /// It has to be built from this `lib.rs`.
    Source(PathBuf),
}

impl Rustc {
    /// The one that `RUSTC` names, else the one on `PATH`.
    pub fn find() -> Result<Self> {
        let program = PathBuf::from(env::untracked("RUSTC").unwrap_or_else(|| "rustc".into()));
        let about = tool::output(&program, &["-vV"])?;
        let field = |name: &str| about.lines().find_map(|line| line.strip_prefix(name));
        let (Some(release), Some(llvm)) = (
            field("release: "),
            field("LLVM version: ").and_then(Version::find),
        ) else {
            let message = format!("{} does not say which LLVM it has", program.display());
            return Err(Diagnostic::new(message).note(about));
        };
        let commit = field("commit-hash: ").unwrap_or_default();
        let sysroot = tool::output(&program, &["--print", "sysroot"])?;
        Ok(Self {
            release: release.to_owned(),
            id: format!("{release}-{commit:.9}"),
            llvm,
            sysroot: sysroot.lines().next().unwrap_or_default().into(),
            program,
        })
    }

    /// The folder for what `setup` installs for this rustc.
    pub fn setup_dir(&self) -> Option<PathBuf> {
        Some(env::data_dir()?.join(format!("rust-{}", self.id)))
    }

    /// Where `setup` puts the `core` that it builds for `arch`.
    pub fn setup_sysroot(&self, arch: Arch) -> Option<PathBuf> {
        Some(self.setup_dir()?.join(Self::variant(arch)))
    }

    /// Where `setup` puts `rust-src` if rustup cannot. It is laid out as a sysroot.
    pub fn setup_source(&self) -> Option<PathBuf> {
        Some(self.setup_dir()?.join("source"))
    }

    /// rustc's name for a GPU's target.
    pub fn gpu_target(arch: Arch) -> Option<&'static str> {
        match arch.backend() {
            Backend::Nvidia => Some("nvptx64-nvidia-cuda"),
            Backend::Amd => Some("amdgcn-amd-amdhsa"),
            Backend::Cpu => None,
        }
    }

    /// A name for the architectures that share their Rust code: all of NVIDIA's do.
    pub fn variant(arch: Arch) -> &'static str {
        match arch.backend() {
            Backend::Nvidia => "nvptx",
            _ => arch.name(),
        }
    }

    /// What rustc must be told besides a GPU's target.
    pub fn gpu_flags(arch: Arch) -> Option<String> {
        (arch.backend() == Backend::Amd).then(|| format!("-Ctarget-cpu={arch}"))
    }

    /// The `core` for an architecture.
    pub fn core(&self, arch: Arch) -> Result<Core> {
        let Some(target) = Self::gpu_target(arch) else {
            return Ok(Core::Installed);
        };
        if has_core(&self.sysroot, target) {
            return Ok(Core::Installed);
        }
        if let Some(built) = self.setup_sysroot(arch).filter(|dir| has_core(dir, target)) {
            return Ok(Core::Built(built));
        }
        let rustup = match arch.backend() {
            Backend::Nvidia => format!("rustup target add {target}"),
            _ => "rustup component add rust-src".to_owned(),
        };
        self.core_source().map(Core::Source).ok_or_else(|| {
            Diagnostic::new(format!(
                "Rust {} has neither the target {target} nor rust-src",
                self.release
            ))
            .help(format!("run `{rustup}`, or `cargo offload setup --rust`"))
        })
    }

    /// The root of `core` in `rust-src`.
    pub fn core_source(&self) -> Option<PathBuf> {
        [Some(self.sysroot.clone()), self.setup_source()]
            .into_iter()
            .flatten()
            .map(|root| root.join("lib/rustlib/src/rust/library/core/src/lib.rs"))
            .find(|path| path.is_file())
    }

    /// Makes `sysroot` one for a GPU, unless it is already.
    pub fn build_core(&self, source: &Path, arch: Arch, sysroot: &Path) -> Result<()> {
        let mut commands = self.core_commands(source, arch, sysroot).into_iter();
        commands
            .try_for_each(|mut rustc| tool::run(&mut rustc).map(drop))
            .map_err(|error| error.context(format_args!("cannot build `core` for {arch}")))
    }

    /// What [`build_core`](Self::build_core) has to run. Unlike `-Zbuild-std`, this needs no registry,
    /// and the user's crates still compile as stable Rust.
    pub fn core_commands(&self, source: &Path, arch: Arch, sysroot: &Path) -> Vec<Command> {
        let Some(target) = Self::gpu_target(arch).filter(|target| !has_core(sysroot, target))
        else {
            return Vec::new();
        };
        let rustc = |name: &str| {
            let mut rustc = Command::new(&self.program);
            rustc
                .env("RUSTC_BOOTSTRAP", "1")
                .args(["--crate-name", name, "--target", target])
                .args(["--crate-type=rlib", "--edition=2024", "--cap-lints=allow"])
                .args(["-Copt-level=3", "-Ccodegen-units=1", "-Cpanic=abort"])
                // Only its bitcode is used, and AMD's machine code would take minutes.
                .args(["-Clinker-plugin-lto", "-Zforce-unstable-if-unmarked"])
                .args(Self::gpu_flags(arch))
                .args(["--sysroot".as_ref(), sysroot])
                .args(["--out-dir".as_ref(), &*libraries(sysroot, target)]);
            rustc
        };
        let (mut core, mut builtins) = (rustc("core"), rustc("compiler_builtins"));
        let mut remap = std::ffi::OsString::from("--remap-path-prefix=");
        remap.push(source.parent().unwrap_or(source));
        remap.push("=core/src");
        core.arg(remap).arg(source);
        // Link-time optimisation leaves this crate out, and a GPU's back end expands what it would
        // define. So it only has to exist.
        let attributes = ["feature(compiler_builtins)", "compiler_builtins", "no_std"];
        builtins
            .args(attributes.map(|attribute| format!("-Zcrate-attr={attribute}")))
            .arg("/dev/null");
        vec![core, builtins]
    }

    /// An LLVM that can read this rustc's bitcode: the one that `OFFLOAD_RUST_LLVM` names, else
    /// `llvm`, else the oldest that is new enough. Only its tools are used, so it needs no runtime.
    pub fn reader(&self, llvm: &Llvm) -> Result<Candidate> {
        let wanted = env::text("OFFLOAD_RUST_LLVM");
        let needed = self.llvm.major;
        if wanted.is_none() && llvm.version.major >= needed {
            return Ok(Candidate {
                prefix: llvm.prefix.clone(),
                version: llvm.version,
            });
        }
        let mut all = candidates();
        if let Some(wanted) = &wanted {
            all.retain(|candidate| wanted.trim().parse() == Ok(candidate.version.major));
            let prefix = Some(Path::new(wanted)).filter(|path| path.is_absolute());
            all.extend(prefix.and_then(Candidate::at));
        }
        let fits = |candidate: &Candidate| {
            candidate.version.major >= needed.max(llvm.version.major)
                && READER_TOOLS
                    .iter()
                    .all(|tool| candidate.tool(*tool).is_file())
        };
        // The choice does not change when the portable toolchain is installed.
        all.sort_by_key(|candidate| !candidate.is_portable());
        all.into_iter().rfind(fits).ok_or_else(|| {
            let error = Diagnostic::new(format!(
                "Rust {} writes bitcode that only LLVM {needed} or later can read",
                self.release
            ));
            match wanted {
                Some(wanted) => error
                    .note(format!("OFFLOAD_RUST_LLVM={wanted} names no such LLVM"))
                    .help("unset OFFLOAD_RUST_LLVM, or set it to a newer major version or the absolute path of its prefix"),
                None => error.help(format!(
                    "{}; LLVM {} still compiles the C and runs the program",
                    self.how_to_get_reader(),
                    llvm.version.major
                )),
            }
        })
    }

    fn how_to_get_reader(&self) -> String {
        let needed = self.llvm.major;
        if advice::has_apt() {
            let packages = self.reader_packages().join(" ");
            format!("run `cargo offload setup --rust` or `apt-get install {packages}`")
        } else if needed <= crate::portable::MAJOR {
            "run `cargo offload setup --portable`".to_owned()
        } else {
            format!(
                "install the tools and lld of LLVM {needed}, and point OFFLOAD_RUST_LLVM at them"
            )
        }
    }

    /// The Debian packages that supply a [`reader`](Self::reader).
    pub fn reader_packages(&self) -> Vec<String> {
        let mut packages = Vec::from(READER_TOOLS.map(|tool| tool.package(self.llvm.major)));
        packages.dedup();
        packages
    }
}

const READER_TOOLS: [Tool; 4] = [Tool::Opt, Tool::Llc, Tool::Link, Tool::Lld];

fn libraries(sysroot: &Path, target: &str) -> PathBuf {
    sysroot.join("lib/rustlib").join(target).join("lib")
}

/// `compiler_builtins` is built after `core`, so an interrupted build does not count.
fn has_core(sysroot: &Path, target: &str) -> bool {
    let is_last = |name: &str| name.starts_with("libcompiler_builtins") && name.ends_with(".rlib");
    !crate::discover::entries(&libraries(sysroot, target), is_last).is_empty()
}
