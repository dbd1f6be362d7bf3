//! One piece of code from another build, and where it can be used.

use crate::engine::{Description, Value};
use offload_image::{Kind, Machine, Role, elf, identify};
use offload_toolchain::{Arch, Backend, Diagnostic, Llvm, Result};
use std::sync::Arc;

#[derive(Clone, Debug)]
pub(crate) struct Code {
    /// Its file, as errors name it.
    pub(crate) origin: String,
    pub(crate) bytes: Arc<[u8]>,
    pub(crate) kind: Kind,
}

impl Value for Code {
    fn describe(&self, into: &mut Description) {
        // The kind follows from the bytes.
        let Self {
            origin,
            bytes,
            kind: _,
        } = self;
        origin.describe(into);
        bytes.describe(into);
    }
}

impl Code {
    pub(crate) fn new(origin: impl Into<String>, bytes: &[u8]) -> Self {
        let bytes = offload_image::without_bom(bytes);
        Self {
            origin: origin.into(),
            kind: identify(bytes),
            bytes: bytes.into(),
        }
    }

    pub(crate) fn is_ir(&self) -> bool {
        matches!(self.kind, Kind::Ir(_))
    }

    /// Whether the host's linker takes it, as it does for the host-offload device too.
    pub(super) fn is_native_object(&self, llvm: &Llvm) -> bool {
        matches!(self.kind, Kind::Elf { machine: Machine::Processor(name), role: Role::Object } if llvm.host.triple.starts_with(name))
    }

    pub(crate) fn is_relocatable_cubin(&self) -> bool {
        matches!(
            self.kind,
            Kind::Elf {
                machine: Machine::Nvidia(_),
                role: Role::Object
            }
        )
    }

    pub(crate) fn unusable(&self, error: &offload_image::Error) -> Diagnostic {
        Diagnostic::new(format!("cannot use {}: {error}", self.origin))
    }

    /// The error for a file that is not what `wanted` describes.
    pub(super) fn is_not(&self, wanted: &str) -> Diagnostic {
        match &self.kind {
            Kind::Unreadable(error) => self.unusable(error),
            kind => Diagnostic::new(format!("{} is {kind}, not {wanted}", self.origin)),
        }
    }

    fn llvm_major(&self) -> Option<u32> {
        let version = match &self.kind {
            Kind::Ir(module) => module.llvm.clone(),
            _ => elf::clang_version(&self.bytes),
        };
        version?.split('.').next()?.parse().ok()
    }

    /// Code with regions speaks the private interface of one version's runtime.
    pub(super) fn require_same_llvm(&self, llvm: &Llvm) -> Result<()> {
        self.require_llvm(llvm, |major| major == llvm.version.major)
    }

    /// LLVM reads the IR of older versions, but not of newer ones.
    pub(super) fn require_readable(&self, llvm: &Llvm) -> Result<()> {
        self.require_llvm(llvm, |major| !self.is_ir() || major <= llvm.version.major)
    }

    fn require_llvm(&self, llvm: &Llvm, suits: impl Fn(u32) -> bool) -> Result<()> {
        let Some(major) = self.llvm_major().filter(|major| !suits(*major)) else {
            return Ok(());
        };
        let own = llvm.version.major;
        let other_way = if major >= Llvm::BASELINE {
            format!(", or set OFFLOAD_LLVM={major}")
        } else {
            String::new()
        };
        Err(Diagnostic::new(format!(
            "{} comes from LLVM {major}, and this build uses LLVM {own}",
            self.origin
        ))
        .help(format!("make it again with clang {own}{other_way}")))
    }
}

/// The device that some code was compiled for.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Device {
    /// Empty for IR that suits any device.
    triple: String,
    /// The GPUs that it names. With none, it suits every device of its triple.
    gpus: Vec<String>,
}

impl Device {
    /// `triple` and `arch` are its container's label, and may be empty. The code itself knows better.
    pub(super) fn of(code: &Code, triple: &str, arch: &str) -> Self {
        let (mut triple, mut gpus) = (triple, vec![arch]);
        match &code.kind {
            Kind::Ir(module) => {
                if !module.triple.is_empty() {
                    triple = &module.triple;
                }
                if !is_gpu(arch) {
                    gpus = module.processors.iter().map(String::as_str).collect();
                }
            }
            Kind::Elf {
                machine: Machine::Nvidia(own),
                ..
            } => (triple, gpus) = ("nvptx64", vec![own.as_str()]),
            _ => {}
        }
        let without_features = gpus.into_iter().filter_map(|gpu| gpu.split(':').next());
        Self {
            triple: triple.to_owned(),
            gpus: without_features
                .filter(|gpu| is_gpu(gpu))
                .map(String::from)
                .collect(),
        }
    }

    pub(in crate::resolve) fn from_arch(arch: Arch, llvm: &Llvm) -> Self {
        Self {
            triple: arch.backend().triple(&llvm.host).to_owned(),
            gpus: Vec::from_iter(arch.is_gpu().then(|| arch.to_string())),
        }
    }

    fn has_backend(&self, arch: Arch, llvm: &Llvm) -> bool {
        self.triple.is_empty()
            || Backend::from_triple(&self.triple, &llvm.host) == Some(arch.backend())
    }

    /// How closely it fits an architecture, if at all. NVIDIA's IR also fits every later GPU.
    pub(super) fn fit(&self, arch: Arch, llvm: &Llvm) -> Option<Fit> {
        let fit = |gpu: &String| {
            let capability = gpu
                .strip_prefix("sm_")
                .and_then(|number| number.parse::<u32>().ok());
            match (capability, arch.compute_capability()) {
                _ if gpu == arch.name() => Some(Fit::Exact),
                (Some(own), Some(wanted)) if own == wanted => Some(Fit::SameCapability),
                (Some(own), Some(wanted)) if own < wanted => Some(Fit::Older(own)),
                _ => None,
            }
        };
        let unnamed = if self.triple.is_empty() {
            Fit::AnyDevice
        } else {
            Fit::AnyOfFamily
        };
        let fits: Option<Vec<_>> = self.gpus.iter().map(fit).collect();
        self.has_backend(arch, llvm)
            .then_some(fits?.into_iter().max().unwrap_or(unnamed))
    }

    /// In the words of `Build::arch`, where it has any.
    pub(super) fn describe(&self, llvm: &Llvm) -> String {
        match &self.gpus[..] {
            [] if llvm.host.is(&self.triple) => "cpu".to_owned(),
            [] => self.triple.clone(),
            gpus => gpus.join(" with "),
        }
    }
}

fn is_gpu(name: &str) -> bool {
    name.starts_with("sm_") || name.starts_with("gfx")
}

/// From worst to best.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Fit {
    AnyDevice,
    AnyOfFamily,
    /// Made for this earlier compute capability.
    Older(u32),
    /// `sm_90` for `sm_90a`.
    SameCapability,
    Exact,
}
