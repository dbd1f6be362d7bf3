//! Device architectures.

use crate::{Diagnostic, Host, Result, nearest};
use std::fmt;
use std::str::FromStr;

/// A family of devices that share a way from IR to an image.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Backend {
    /// NVIDIA GPUs.
    Nvidia,
    /// AMD GPUs.
    Amd,
    /// The host-offload device.
    Cpu,
}

impl Backend {
    /// Every back end.
    pub const ALL: [Self; 3] = [Self::Nvidia, Self::Amd, Self::Cpu];

    /// The one spelling of this back end's triple.
    pub fn triple(self, host: &Host) -> &'static str {
        match self {
            Self::Nvidia => "nvptx64-nvidia-cuda",
            Self::Amd => "amdgcn-amd-amdhsa",
            Self::Cpu => host.triple,
        }
    }

    /// The back end that `triple` names, in any spelling.
    pub fn from_triple(triple: &str, host: &Host) -> Option<Self> {
        match triple.split('-').next()? {
            "nvptx64" => Some(Self::Nvidia),
            "amdgcn" => Some(Self::Amd),
            _ => host.is(triple).then_some(Self::Cpu),
        }
    }

    /// The architectures that some supported LLVM can build, oldest first.
    pub fn archs(self) -> impl Iterator<Item = Arch> {
        let names = match self {
            Self::Nvidia => NVIDIA,
            Self::Amd => AMD,
            Self::Cpu => "cpu",
        };
        names
            .split_whitespace()
            .enumerate()
            .map(move |(age, name)| Arch {
                backend: self,
                age,
                name,
            })
    }
}

const NVIDIA: &str = "sm_50 sm_52 sm_53 sm_60 sm_61 sm_62 sm_70 sm_72 sm_75 sm_80 sm_86 sm_87 sm_88 \
    sm_89 sm_90 sm_90a sm_100 sm_100a sm_101 sm_101a sm_103 sm_103a sm_110 sm_110a sm_120 sm_120a \
    sm_121 sm_121a";
const AMD: &str = "gfx700 gfx701 gfx801 gfx803 gfx900 gfx902 gfx904 gfx906 gfx908 gfx909 gfx90a \
    gfx90c gfx940 gfx941 gfx942 gfx950 gfx1010 gfx1011 gfx1012 gfx1013 gfx1030 gfx1031 gfx1032 \
    gfx1033 gfx1034 gfx1035 gfx1036 gfx1100 gfx1101 gfx1102 gfx1103 gfx1150 gfx1151 gfx1152 \
    gfx1153 gfx1200 gfx1201 gfx1250 gfx1251";

/// One architecture. They sort by back end, then from old to new.
#[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Arch {
    backend: Backend,
    age: usize,
    name: &'static str,
}

impl Arch {
    /// The host-offload device.
    pub const CPU: Self = Self {
        backend: Backend::Cpu,
        age: 0,
        name: "cpu",
    };

    /// Its family.
    pub fn backend(self) -> Backend {
        self.backend
    }

    /// `sm_90`, `gfx90a` or `cpu`.
    pub fn name(self) -> &'static str {
        self.name
    }

    /// Whether it is a GPU.
    pub fn is_gpu(self) -> bool {
        self.backend != Backend::Cpu
    }

    /// NVIDIA's compute capability: 90 for `sm_90` and `sm_90a`.
    pub fn compute_capability(self) -> Option<u32> {
        self.name.strip_prefix("sm_").and_then(number_in)
    }

    /// Whether ROCr, from ROCm 6.4 on, also lists a generic architecture for this one.
    pub(crate) fn has_generic_isa(self) -> bool {
        let has_none = ["gfx7", "gfx8", "gfx908", "gfx90a"];
        self.backend == Backend::Amd && !has_none.iter().any(|start| self.name.starts_with(start))
    }

    /// The closest of `choices` to this one, an older one for preference.
    pub fn nearest_of(self, choices: impl IntoIterator<Item = Self>) -> Option<Self> {
        let family = choices
            .into_iter()
            .filter(|choice| choice.backend == self.backend);
        let general = family
            .filter(|choice| choice.backend != Backend::Nvidia || !choice.name.ends_with('a'));
        general.min_by_key(|choice| (choice.age > self.age, choice.age.abs_diff(self.age)))
    }

    fn all() -> impl Iterator<Item = Self> {
        Backend::ALL.into_iter().flat_map(Backend::archs)
    }
}

fn number_in(text: &str) -> Option<u32> {
    text.chars()
        .filter(char::is_ascii_digit)
        .collect::<String>()
        .parse()
        .ok()
}

fn suggestion(typed: &str) -> Option<&'static str> {
    let plain = |name: &str| name.to_lowercase().replace(['_', '-', '.', ' '], "");
    let typed = plain(typed).replace("compute", "sm");
    if let Some(arch) = Arch::all().find(|arch| plain(arch.name) == typed) {
        return Some(arch.name);
    }
    if matches!(typed.as_str(), "host" | "x8664" | "generic") {
        return Some("cpu");
    }
    let is_nvidia = typed.starts_with("sm") || typed.starts_with(|c: char| c.is_ascii_digit());
    match number_in(&typed).filter(|_| is_nvidia) {
        Some(wanted) => Backend::Nvidia
            .archs()
            .min_by_key(|arch| arch.compute_capability().map(|own| own.abs_diff(wanted)))
            .map(Arch::name),
        None => nearest(&typed, Arch::all().map(Arch::name).chain(["native"])),
    }
}

impl FromStr for Arch {
    type Err = Diagnostic;

    fn from_str(name: &str) -> Result<Self> {
        Self::all().find(|arch| arch.name == name).ok_or_else(|| {
            Diagnostic::new(format!("unknown architecture `{name}`")).help(match suggestion(name) {
                Some(valid) => format!("did you mean `{valid}`?"),
                None => "use `cpu`, `native`, or a GPU such as `sm_90` or `gfx90a`".to_owned(),
            })
        })
    }
}

impl fmt::Display for Arch {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.name)
    }
}

impl fmt::Debug for Arch {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.name)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_misspelling_gets_the_nearest_name() {
        for (typed, meant) in [
            ("sm90", "sm_90"),
            ("SM-80", "sm_80"),
            ("compute_86", "sm_86"),
            ("9.0", "sm_90"),
            ("sm_91", "sm_90"),
            ("gxf90a", "gfx90a"),
            ("cup", "cpu"),
            ("x86_64", "cpu"),
            ("natve", "native"),
        ] {
            let help = typed.parse::<Arch>().unwrap_err().help.unwrap();
            assert_eq!(help, format!("did you mean `{meant}`?"), "{typed}");
        }
    }

    #[test]
    fn sorts_gpus_first_and_by_age() {
        let mut archs =
            ["cpu", "sm_100", "gfx90a", "sm_80"].map(|name| name.parse::<Arch>().unwrap());
        archs.sort();
        assert_eq!(archs.map(Arch::name), ["sm_80", "sm_100", "gfx90a", "cpu"]);
    }
}
