//! AMD's device libraries, which hold its math functions.

use crate::{Arch, Diagnostic, Host, Result, env};
use std::path::{Path, PathBuf};

/// A folder of ROCm's bitcode.
#[derive(Clone, Debug)]
pub struct Rocm {
    /// The folder of `ocml.bc`.
    pub bitcode_dir: PathBuf,
}

impl Rocm {
    /// The libraries under `ROCM_PATH`, else in a usual place.
    pub fn find(host: &Host) -> Result<Self> {
        let named = env::var("ROCM_PATH").map(PathBuf::from);
        let usual = [
            PathBuf::from("/opt/rocm"),
            Path::new("/usr/lib").join(host.multiarch),
            "/usr/lib64".into(),
        ];
        let mut dirs = named
            .into_iter()
            .chain(usual)
            .map(|prefix| prefix.join("amdgcn/bitcode"));
        let bitcode_dir = dirs
            .find(|dir| dir.join("ocml.bc").is_file())
            .ok_or_else(|| {
                Diagnostic::new("cannot find AMD's device libraries (package rocm-device-libs)")
                    .help("run `cargo offload setup --amd`, or point ROCM_PATH at ROCm")
            })?;
        Ok(Self { bitcode_dir })
    }

    /// The math library with the switches that it reads, set as clang's driver sets them.
    pub fn math_libraries(&self, arch: Arch) -> Result<Vec<PathBuf>> {
        let isa = arch.name().trim_start_matches("gfx");
        // From gfx1010 on, a wavefront has 32 lanes.
        let wave64 = if isa.len() > 3 { "off" } else { "on" };
        let required = ["ocml".to_owned(), format!("oclc_isa_version_{isa}")];
        let path = |name: &str| self.bitcode_dir.join(format!("{name}.bc"));
        if let Some(absent) = required.iter().find(|name| !path(name).is_file()) {
            return Err(
                Diagnostic::new(format!("AMD's device libraries are too old for {arch}"))
                    .note(format!("there is no {}", path(absent).display()))
                    .help("point ROCM_PATH at a newer ROCm"),
            );
        }
        // Releases differ in which switches they have.
        let switches = [
            "daz_opt_off",
            "unsafe_math_off",
            "finite_only_off",
            "correctly_rounded_sqrt_on",
            &format!("wavefrontsize64_{wave64}"),
        ]
        .map(|switch| path(&format!("oclc_{switch}")));
        Ok(required
            .iter()
            .map(|name| path(name))
            .chain(switches.into_iter().filter(|path| path.is_file()))
            .collect())
    }
}
