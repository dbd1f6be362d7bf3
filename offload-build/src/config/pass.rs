//! A user's change to the IR.

use offload_toolchain::{Arch, Backend, Diagnostic, Result};
use std::fmt;
use std::sync::{Arc, Mutex};

pub(crate) type Transform =
    dyn FnMut(&mut Ir) -> Result<(), Box<dyn std::error::Error + Send + Sync>> + Send;

/// A pipeline or a closure, with when and where it runs. Give it to [`Build::pass`](crate::Build::pass).
///
/// ```no_run
/// use offload_build::{Build, Pass};
///
/// Build::new()
///     .file("kernels/vector.c")
///     .pass(Pass::device("loop-unroll").option("-unroll-count=4").only("gpu").after_optimization())
///     .compile("vector");
/// ```
#[derive(Clone, Debug)]
#[must_use]
pub struct Pass {
    pub(crate) action: Action,
    pub(crate) on_host: bool,
    pub(crate) options: Vec<String>,
    pub(crate) only: Vec<String>,
    pub(crate) is_late: bool,
}

#[derive(Clone)]
pub(crate) enum Action {
    Pipeline(String),
    Transform(Arc<Mutex<Transform>>),
}

impl fmt::Debug for Action {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Pipeline(pipeline) => pipeline.fmt(f),
            Self::Transform(_) => f.write_str("transform"),
        }
    }
}

impl Pass {
    fn new(action: Action) -> Self {
        Self {
            action,
            on_host: false,
            options: Vec::new(),
            only: Vec::new(),
            is_late: false,
        }
    }

    /// An `opt` pipeline for the device IR.
    pub fn device(pipeline: impl AsRef<str>) -> Self {
        Self::new(Action::Pipeline(pipeline.as_ref().into()))
    }

    /// An `opt` pipeline for each source's host IR.
    pub fn host(pipeline: impl AsRef<str>) -> Self {
        Self {
            on_host: true,
            ..Self::device(pipeline)
        }
    }

    /// A closure over the device IR.
    pub fn transform<F>(transform: F) -> Self
    where
        F: FnMut(&mut Ir) -> Result<(), Box<dyn std::error::Error + Send + Sync>> + Send + 'static,
    {
        Self::new(Action::Transform(Arc::new(Mutex::new(transform))))
    }

    /// Gives `opt` an option, such as `-unroll-count=4`.
    pub fn option(mut self, option: impl AsRef<str>) -> Self {
        self.options.push(option.as_ref().into());
        self
    }

    /// Limits it to an architecture, or to a family: `gpu`, `sm_*` or `gfx*`. Calls add up.
    pub fn only(mut self, arch: impl AsRef<str>) -> Self {
        self.only.push(arch.as_ref().into());
        self
    }

    /// Runs it on the optimised IR, just before code generation.
    pub fn after_optimization(mut self) -> Self {
        self.is_late = true;
        self
    }

    /// Refuses a setting that would have no effect.
    pub(crate) fn validate(&self) -> Result<()> {
        let idle = match &self.action {
            Action::Pipeline(pipeline) if pipeline.trim().is_empty() => {
                Some(("a pipeline is empty", "name a pass, such as `mem2reg`"))
            }
            Action::Transform(_) if !self.options.is_empty() => {
                Some(("a transform has `opt` options", "give them to a pipeline"))
            }
            _ if self.on_host && !self.only.is_empty() => Some((
                "a host pass is limited to architectures",
                "remove the limit: one host serves them all",
            )),
            _ => None,
        };
        match idle {
            Some((message, help)) => Err(Diagnostic::new(message).help(help)),
            None => self
                .only
                .iter()
                .try_for_each(|pattern| matches(pattern, Arch::CPU).map(drop)),
        }
    }

    /// Whether it acts on an architecture's IR, or with `None`, on the host's.
    pub(crate) fn acts_on(&self, arch: Option<Arch>) -> bool {
        match arch {
            None => self.on_host,
            Some(arch) => {
                !self.on_host
                    && (self.only.is_empty()
                        || self
                            .only
                            .iter()
                            .any(|pattern| matches(pattern, arch) == Ok(true)))
            }
        }
    }
}

fn matches(pattern: &str, arch: Arch) -> Result<bool> {
    Ok(match pattern {
        "gpu" => arch.is_gpu(),
        "sm_*" => arch.backend() == Backend::Nvidia,
        "gfx*" => arch.backend() == Backend::Amd,
        "native" => {
            return Err(Diagnostic::new("a pass cannot be limited to `native`").help("use `gpu`"));
        }
        name => name.parse::<Arch>()? == arch,
    })
}

/// One architecture's device code, as a [`transform`](crate::Build::transform) sees it.
#[derive(Debug)]
pub struct Ir {
    pub(crate) arch: Arch,
    pub(crate) text: String,
}

impl Ir {
    /// `cpu`, or a GPU such as `sm_90`.
    pub fn arch(&self) -> &'static str {
        self.arch.name()
    }

    /// The module as LLVM's text IR.
    pub fn text(&self) -> &str {
        &self.text
    }

    /// Replaces the module. It is verified before the build goes on.
    pub fn set_text(&mut self, text: String) {
        self.text = text;
    }
}
