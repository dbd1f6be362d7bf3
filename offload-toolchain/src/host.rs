//! The machines that can run `main`. No other file tells their processors apart.

use crate::{CpuLevels, Diagnostic, Result, cpu_level, env};

/// A supported host platform.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Host {
    /// The one spelling of the triple. Clang empties an image if two sides spell it differently.
    pub triple: &'static str,
    /// Debian's name for the folder of this platform's libraries.
    pub multiarch: &'static str,
    /// The flag that names a processor, as Rust's `target-cpu` does.
    pub cpu_flag: &'static str,
    /// What versions the `cpu` image can have.
    pub levels: Option<&'static CpuLevels>,
    /// Whether a plain `char` has negative values.
    pub has_signed_char: bool,
    /// Whether a struct's registers in a call follow its members' alignment, apart from its own.
    pub passes_by_member_alignment: bool,
    /// Rust's names for features, with LLVM's where they differ.
    features: &'static [(&'static str, &'static str)],
}

const HOSTS: &[Host] = &[
    Host {
        triple: "x86_64-unknown-linux-gnu",
        multiarch: "x86_64-linux-gnu",
        cpu_flag: "-march=",
        levels: Some(&cpu_level::X86_64),
        has_signed_char: true,
        passes_by_member_alignment: false,
        features: &[
            ("bmi1", "bmi"),
            ("cmpxchg16b", "cx16"),
            ("lahfsahf", "sahf"),
            ("pclmulqdq", "pclmul"),
            ("rdrand", "rdrnd"),
        ],
    },
    Host {
        triple: "aarch64-unknown-linux-gnu",
        multiarch: "aarch64-linux-gnu",
        cpu_flag: "-mcpu=",
        levels: None,
        has_signed_char: false,
        passes_by_member_alignment: true,
        features: &[
            ("dpb", "ccpp"),
            ("dpb2", "ccdp"),
            ("fcma", "complxnum"),
            ("fhm", "fp16fml"),
            ("flagm2", "altnzcv"),
            ("fp16", "fullfp16"),
            ("frintts", "fptoint"),
            ("paca", "pauth"),
            ("pacg", "pauth"),
            ("pmuv3", "perfmon"),
            ("rcpc2", "rcpc-immo"),
        ],
    },
];

impl Host {
    /// The host for a Rust target.
    pub fn for_target(target: &str) -> Result<Self> {
        HOSTS
            .iter()
            .copied()
            .find(|host| host.triple == target)
            .ok_or_else(|| {
                let supported: Vec<_> = HOSTS.iter().map(|host| host.triple).collect();
                Diagnostic::new(format!("offload does not support programs for {target}"))
                    .help(format!("build for {}", supported.join(" or ")))
            })
    }

    /// The target of the build script that this code runs in.
    pub fn of_build() -> Result<Self> {
        Self::for_target(
            &env::untracked("TARGET")
                .unwrap_or_default()
                .to_string_lossy(),
        )
    }

    /// The machine that this code runs on.
    pub fn current() -> Result<Self> {
        let (arch, os) = (std::env::consts::ARCH, std::env::consts::OS);
        match os {
            "linux" => Self::with_processor(arch),
            _ => Self::for_target(&format!("{arch}-{os}")),
        }
    }

    /// Whether this code runs on another platform, and so cross-compiles for this one.
    pub fn is_foreign(&self) -> bool {
        Self::current().ok() != Some(*self)
    }

    /// The host with this processor.
    pub fn with_processor(processor: &str) -> Result<Self> {
        Self::for_target(&format!("{processor}-unknown-linux-gnu"))
    }

    /// A level of any host will do, so that one manifest serves them all.
    pub fn check_level(name: &str) -> Result<()> {
        let levels = (HOSTS.iter().filter_map(|host| host.levels)).flat_map(|levels| levels.all);
        let known = Vec::from_iter(levels.map(|level| level.name));
        if known.contains(&name) {
            return Ok(());
        }
        let error = Diagnostic::new(format!("{name:?} is not a level of `cpu`"));
        Err(error.help(format!("use `{}`", known.join("`, `"))))
    }

    /// The first part of the triple.
    pub fn processor(&self) -> &'static str {
        self.triple.split('-').next().unwrap_or_default()
    }

    /// Whether `triple`, in any spelling, names this platform.
    pub fn is(&self, triple: &str) -> bool {
        let processor = |triple: &str| {
            triple
                .split('-')
                .next()
                .map(|p| p.replace("amd64", "x86_64").replace("arm64", "aarch64"))
        };
        let has_no_system = triple
            .split('-')
            .skip(1)
            .all(|part| matches!(part, "" | "unknown" | "pc"));
        processor(triple) == processor(self.triple) && (triple.contains("linux") || has_no_system)
    }

    /// LLVM's name for one of Rust's `target-feature` names.
    pub fn llvm_feature<'a>(&self, feature: &'a str) -> &'a str {
        let renamed = self.features.iter().find(|(rust, _)| *rust == feature);
        renamed.map_or(feature, |(_, llvm)| llvm)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn knows_every_spelling_of_its_triple() {
        let host = HOSTS[0];
        for triple in [
            "x86_64-pc-linux-gnu",
            "x86_64-linux-gnu",
            "amd64-redhat-linux",
            "x86_64",
        ] {
            assert!(host.is(triple), "{triple}");
        }
        for triple in [
            "x86_64-pc-windows-msvc",
            "aarch64-unknown-linux-gnu",
            "nvptx64",
        ] {
            assert!(!host.is(triple), "{triple}");
        }
    }

    #[test]
    fn names_an_unsupported_target_and_a_supported_one() {
        assert_eq!(
            Host::for_target("aarch64-apple-darwin")
                .unwrap_err()
                .to_string(),
            "offload does not support programs for aarch64-apple-darwin\n\
             help: build for x86_64-unknown-linux-gnu or aarch64-unknown-linux-gnu"
        );
    }
}
