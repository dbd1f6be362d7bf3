//! The two files of CUDA that a build needs.

use crate::{Arch, Diagnostic, Llvm, Result, Version, discover, env, tool};
use std::path::{Path, PathBuf};

const HELP: &str = "run `cargo offload setup --cuda`, or point OFFLOAD_CUDA at a CUDA 12 toolkit";

/// A `ptxas` whose output the chosen LLVM's runtime loads, with its math library.
#[derive(Clone, Debug)]
pub struct Cuda {
    /// The assembler.
    pub ptxas: PathBuf,
    /// NVIDIA's math library, as bitcode.
    pub libdevice: PathBuf,
    /// The toolkit's release.
    pub version: Version,
    /// How it was found, to follow "found through".
    pub origin: &'static str,
}

impl Cuda {
    /// The toolkit that `OFFLOAD_CUDA` names, else the first usable one.
    pub fn find(llvm: &Llvm) -> Result<Self> {
        Self::find_with(llvm, Ok)
    }

    /// Like [`find`](Self::find), for one that knows `arch`.
    pub fn find_for(llvm: &Llvm, arch: Arch) -> Result<Self> {
        Self::find_with(llvm, |cuda| cuda.knowing(arch))
    }

    fn find_with(llvm: &Llvm, check: impl Fn(Self) -> Result<Self>) -> Result<Self> {
        if let Some(prefix) = env::var("OFFLOAD_CUDA") {
            return Self::at(Path::new(&prefix), "OFFLOAD_CUDA", llvm).and_then(check);
        }
        let mut failure = None;
        for (prefix, origin) in places() {
            match Self::at(&prefix, origin, llvm).and_then(&check) {
                Ok(cuda) => return Ok(cuda),
                Err(error) if prefix.join("bin/ptxas").exists() => {
                    failure = failure.or(Some(error))
                }
                Err(_) => {}
            }
        }
        Err(failure
            .unwrap_or_else(|| Diagnostic::new("cannot find NVIDIA's assembler, ptxas").help(HELP)))
    }

    /// The prefix that `cargo offload setup --cuda` fills.
    pub fn setup_prefix() -> Option<PathBuf> {
        Some(env::data_dir()?.join("cuda"))
    }

    /// The prefix that `cargo offload setup --nvlink` fills.
    pub fn nvlink_prefix() -> Option<PathBuf> {
        Some(env::data_dir()?.join("nvlink"))
    }

    /// NVIDIA's linker: this toolkit's, else the one that setup has installed.
    pub fn nvlink(&self) -> Option<PathBuf> {
        let of_setup = Self::nvlink_prefix().map(|prefix| prefix.join("bin/nvlink"));
        let mut places = [self.ptxas.with_file_name("nvlink")]
            .into_iter()
            .chain(of_setup);
        places.find(|path| path.is_file())
    }

    fn at(prefix: &Path, origin: &'static str, llvm: &Llvm) -> Result<Self> {
        let missing = |file: &str| {
            Diagnostic::new(format!(
                "there is no {file} in {} (found through {origin})",
                prefix.display()
            ))
            .help(HELP)
        };
        let ptxas =
            Some(prefix.join("bin/ptxas")).filter(|path| path.is_file() && path.is_absolute());
        let ptxas = ptxas.ok_or_else(|| missing("bin/ptxas"))?;
        let version = tool::version(&ptxas).map_err(|error| error.help(HELP))?;
        let mut cuda = Self {
            ptxas,
            libdevice: PathBuf::new(),
            version,
            origin,
        };
        if version.major >= 13 && !llvm.runtime_loads_cubin_abi_8() {
            return Err(cuda.too_new_for(llvm));
        }
        cuda.libdevice = ["nvvm/libdevice", "lib/nvidia-cuda-toolkit/libdevice"]
            .iter()
            .map(|dir| prefix.join(dir).join("libdevice.10.bc"))
            .find(|path| path.is_file())
            .ok_or_else(|| missing("nvvm/libdevice/libdevice.10.bc"))?;
        Ok(cuda)
    }

    fn knowing(self, arch: Arch) -> Result<Self> {
        if tool::output(&self.ptxas, &["--help"])?.contains(&format!("'{arch}'")) {
            return Ok(self);
        }
        let Version { major, minor, .. } = self.version;
        let help = match self.ptx_version(arch) {
            90.. => "point OFFLOAD_CUDA at a CUDA 13 toolkit".to_owned(),
            _ => format!(
                "leave OFFLOAD_CUDA unset, and run `OFFLOAD_ARCH={arch} cargo offload setup --cuda`"
            ),
        };
        Err(
            Diagnostic::new(format!("ptxas {major}.{minor} does not know {arch}"))
                .note(format!(
                    "it is {} (found through {})",
                    self.ptxas.display(),
                    self.origin
                ))
                .help(help),
        )
    }

    /// The error for a `ptxas` whose cubins `llvm`'s runtime would pass over without a word.
    pub fn too_new_for(&self, llvm: &Llvm) -> Diagnostic {
        let Version { major, minor, .. } = self.version;
        Diagnostic::new(format!(
            "ptxas {major}.{minor} writes images that LLVM {}'s runtime cannot load",
            llvm.version.major
        ))
        .note(format!(
            "ptxas:   {} (found through {})",
            self.ptxas.display(),
            self.origin
        ))
        .note(format!("runtime: {}", llvm.libomptarget.display()))
        .help(HELP)
    }

    /// The PTX version to write for `arch`: 80 for PTX 8.0.
    pub fn ptx_version(&self, arch: Arch) -> u32 {
        match arch.compute_capability() {
            Some(88 | 110) => 90,
            Some(103 | 121) => 88,
            Some(120) => 87,
            Some(100..) => 86,
            // CUDA 11.x reads up to PTX 7.x.
            _ if self.version.major < 12 => 70 + self.version.minor,
            _ => 80,
        }
    }
}

fn places() -> Vec<(PathBuf, &'static str)> {
    let mut places = Vec::new();
    for name in ["CUDA_PATH", "CUDA_HOME"] {
        places.extend(env::var(name).map(|prefix| (prefix.into(), name)));
    }
    places.extend(Cuda::setup_prefix().map(|prefix| (prefix, "`cargo offload setup`")));
    let on_path = which::which_all("ptxas").into_iter().flatten();
    let on_path = on_path.filter_map(|ptxas| ptxas.canonicalize().ok());
    places.extend(on_path.filter_map(|ptxas| Some((ptxas.parent()?.parent()?.to_owned(), "PATH"))));
    let mut usual = vec![
        PathBuf::from("/usr/local/cuda"),
        "/opt/cuda".into(),
        "/usr/lib/cuda".into(),
    ];
    usual.extend(
        discover::entries(Path::new("/usr/local"), |name| name.starts_with("cuda-"))
            .into_iter()
            .rev(),
    );
    places.extend(usual.into_iter().map(|prefix| (prefix, "the usual places")));
    places
}
