//! Lists a machine's GPUs and says which code fits them. Build scripts use it for `native`, and
//! programs to choose images.
//!
//! ```
//! // NVIDIA code runs on later cards of its own generation only.
//! assert!(offload_gpu::fit("sm_80", "sm_89").is_some());
//! assert!(offload_gpu::fit("sm_80", "sm_90").is_none());
//! ```
//!
//! This crate is internal to offload and has no stable interface. Use `offload-runtime`.

mod driver;
mod kfd;
mod nvidia;
mod rocr;

pub use rocr::{amd_gpu_holding, share_with_amd_gpus};

use std::fmt;

/// Who made a GPU.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Vendor {
    /// Driven through CUDA.
    Nvidia,
    /// Driven through HSA.
    Amd,
}

impl Vendor {
    /// The vendor of an architecture such as `sm_90`, or `None` for `cpu`.
    pub fn of_arch(arch: &str) -> Option<Self> {
        match arch {
            _ if arch.starts_with("sm_") => Some(Self::Nvidia),
            _ if arch.starts_with("gfx") => Some(Self::Amd),
            _ => None,
        }
    }

    /// The GPUs that this vendor's driver shows, in its order.
    pub fn gpus(self) -> Result<Vec<Gpu>, Absence> {
        match self {
            Self::Nvidia => nvidia::gpus(),
            Self::Amd => kfd::gpus(),
        }
    }

    /// The variable that hides this vendor's GPUs.
    pub fn visibility_variable(self) -> &'static str {
        match self {
            Self::Nvidia => "CUDA_VISIBLE_DEVICES",
            Self::Amd => "ROCR_VISIBLE_DEVICES",
        }
    }

    /// Every variable that changes what [`gpus`](Self::gpus) returns.
    pub fn variables(self) -> Vec<String> {
        let mut names = vec![self.visibility_variable().to_owned()];
        if self == Self::Amd {
            names.extend(kfd::overrides());
        }
        names
    }

    /// Why a working driver shows no GPU.
    fn none_visible(self) -> Absence {
        let variable = self.visibility_variable();
        match std::env::var_os(variable) {
            Some(value) => Absence::Hidden(format!(
                "{variable}={:?} hides every {self} GPU",
                value.to_string_lossy()
            )),
            None => Absence::NoGpu(format!("the {self} driver finds no GPU")),
        }
    }
}

impl fmt::Display for Vendor {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Nvidia => "NVIDIA",
            Self::Amd => "AMD",
        })
    }
}

/// Why a vendor has no GPU to offer, each with a sentence that says so.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Absence {
    /// The driver is not installed.
    NoDriver(String),
    /// The driver works, and the machine has no such GPU.
    NoGpu(String),
    /// A variable hides them all.
    Hidden(String),
    /// The driver is installed and fails.
    Broken(String),
}

impl fmt::Display for Absence {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (Self::NoDriver(text) | Self::NoGpu(text) | Self::Hidden(text) | Self::Broken(text)) =
            self;
        f.write_str(text)
    }
}

/// One GPU.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Gpu {
    /// Who made it.
    pub vendor: Vendor,
    /// Its number in CUDA, or among HSA's GPU agents.
    pub ordinal: u32,
    /// Such as `NVIDIA H100`.
    pub name: String,
    /// Such as `sm_90`.
    pub arch: String,
    /// Its memory in bytes.
    pub memory: u64,
    /// What the listing already shows to be in its way.
    known_obstacle: Option<Obstacle>,
}

/// Why a program cannot use a GPU that the machine has.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Obstacle {
    /// What is wrong, on one line.
    pub message: String,
    /// What to do, on one line.
    pub help: String,
}

impl Gpu {
    /// The architecture of a GPU that is too broken to say.
    pub const UNKNOWN_ARCH: &str = "unknown";

    /// What keeps libomptarget from it, as far as that shows without opening it. This starts ROCr
    /// for one of AMD's.
    pub fn obstacle(&self, runtime_reads_last_isa: bool) -> Option<Obstacle> {
        let mut obstacle = self.known_obstacle.clone().or_else(|| match self.vendor {
            Vendor::Nvidia => None,
            Vendor::Amd => rocr::check_usable(self, runtime_reads_last_isa).err(),
        })?;
        obstacle.message = format!("cannot use {self}: {}", obstacle.message);
        Some(obstacle)
    }
}

impl fmt::Display for Gpu {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} ({})", self.name, self.arch)
    }
}

/// How well code for `image` suits a `device`, both by architecture name. Higher is better, and
/// `None` does not run.
pub fn fit(image: &str, device: &str) -> Option<u32> {
    let (Some(image), Some(device)) = (image.strip_prefix("sm_"), device.strip_prefix("sm_"))
    else {
        return (image == device).then_some(0);
    };
    // A cubin runs on later minor versions of its own major one, unless it is specific (`sm_90a`).
    let specific = image.ends_with('a');
    let (image, device): (u32, u32) = (
        image.trim_end_matches('a').parse().ok()?,
        device.parse().ok()?,
    );
    let runs = if specific {
        image == device
    } else {
        image / 10 == device / 10 && image <= device
    };
    runs.then_some(image * 2 + u32::from(specific))
}

/// The error of a failed `dlopen` or `dlsym`, with the system's own words.
pub fn load_failure(error: &libloading::Error) -> String {
    std::error::Error::source(error).map_or_else(|| error.to_string(), ToString::to_string)
}

#[cfg(test)]
mod tests {
    use super::fit;

    #[test]
    fn code_fits_its_own_generation() {
        assert!(fit("sm_86", "sm_89") > fit("sm_80", "sm_89"));
        assert!(fit("sm_80", "sm_89").is_some());
        assert!(fit("sm_90a", "sm_90") > fit("sm_90", "sm_90"));
        assert!(fit("gfx90a", "gfx90a").is_some());
        for (image, device) in [
            ("sm_80", "sm_90"),
            ("sm_89", "sm_86"),
            ("sm_100a", "sm_103"),
            ("gfx908", "gfx90a"),
            ("cpu", "sm_90"),
        ] {
            assert_eq!(fit(image, device), None, "{image} on {device}");
        }
    }
}
