//! AMD's device libraries, which hold its math functions.

use crate::{Arch, Diagnostic, Host, Llvm, Result, Tool, env, tool};
use std::path::{Path, PathBuf};

/// These libraries know every current card, and every supported LLVM reads them.
const GET_NEWER: &str = "run `cargo offload setup --portable --amd`";

/// A folder of ROCm's bitcode.
#[derive(Clone, Debug)]
pub struct Rocm {
    /// The folder of `ocml.bc`.
    pub bitcode_dir: PathBuf,
    /// How it was found, to follow "found through".
    pub origin: &'static str,
}

impl Rocm {
    /// The first libraries that `llvm` can read, and that know all of `archs`.
    pub fn find(llvm: &Llvm, archs: &[Arch]) -> Result<Self> {
        let mut failure = None;
        for rocm in places(llvm).filter(|rocm| rocm.file("ocml").is_file()) {
            match rocm.check(llvm, archs) {
                Ok(()) => return Ok(rocm),
                Err(error) => failure = failure.or(Some(error)),
            }
        }
        Err(failure.unwrap_or_else(|| {
            Diagnostic::new("cannot find AMD's device libraries")
                .help("run `cargo offload setup --amd`, or point ROCM_PATH at ROCm")
        }))
    }

    /// The prefix that `cargo offload setup --amd` fills where it installs no package.
    pub fn setup_prefix() -> Option<PathBuf> {
        Some(env::data_dir()?.join("rocm"))
    }

    /// The math library with the switches that it reads, set as clang's driver sets them.
    pub fn math_libraries(&self, arch: Arch) -> Vec<PathBuf> {
        // From gfx1010 on, a wavefront has 32 lanes.
        let wave64 = if isa(arch).len() > 3 { "off" } else { "on" };
        let switches = [
            "daz_opt_off",
            "unsafe_math_off",
            "finite_only_off",
            "correctly_rounded_sqrt_on",
            &format!("wavefrontsize64_{wave64}"),
        ]
        .map(|switch| self.file(&format!("oclc_{switch}")));
        let required = [self.file("ocml"), self.isa_file(arch)];
        // Releases differ in which switches they have.
        let switches = switches.into_iter().filter(|path| path.is_file());
        required.into_iter().chain(switches).collect()
    }

    fn check(&self, llvm: &Llvm, archs: &[Arch]) -> Result<()> {
        if let Some(arch) = archs.iter().find(|arch| !self.isa_file(**arch).is_file()) {
            let is_setups =
                Self::setup_prefix().is_some_and(|prefix| self.bitcode_dir.starts_with(prefix));
            return Err(
                Diagnostic::new(format!("AMD's device libraries are too old for {arch}"))
                    .note(format!("there is no {}", self.isa_file(*arch).display()))
                    .help(if is_setups {
                        "point ROCM_PATH at a newer ROCm"
                    } else {
                        GET_NEWER
                    }),
            );
        }
        let mut opt = std::process::Command::new(llvm.tool(Tool::Opt));
        let read = tool::run(opt.arg("-disable-output").arg(self.file("ocml")));
        read.map(drop).map_err(|error| Diagnostic {
            message: format!(
                "LLVM {} cannot read AMD's device libraries in {}",
                llvm.version.major,
                self.bitcode_dir.display()
            ),
            ..error.help(GET_NEWER)
        })
    }

    fn isa_file(&self, arch: Arch) -> PathBuf {
        self.file(&format!("oclc_isa_version_{}", isa(arch)))
    }

    fn file(&self, name: &str) -> PathBuf {
        self.bitcode_dir.join(format!("{name}.bc"))
    }
}

fn isa(arch: Arch) -> &'static str {
    arch.name().trim_start_matches("gfx")
}

fn places(llvm: &Llvm) -> impl Iterator<Item = Rocm> {
    let debian = Host::current().map(|host| Path::new("/usr/lib").join(host.multiarch));
    let usual = [
        Some("/opt/rocm".into()),
        debian.ok(),
        Some("/usr/lib64".into()),
    ];
    let own = [
        (env::var("ROCM_PATH").map(PathBuf::from), "ROCM_PATH"),
        (Some(llvm.resource_dir.clone()), "clang"),
        (Rocm::setup_prefix(), "`cargo offload setup`"),
    ];
    let all = own
        .into_iter()
        .chain(usual.map(|prefix| (prefix, "the usual places")));
    all.filter_map(|(prefix, origin)| {
        let bitcode_dir = prefix?.join("amdgcn/bitcode");
        Some(Rocm {
            bitcode_dir,
            origin,
        })
    })
}
