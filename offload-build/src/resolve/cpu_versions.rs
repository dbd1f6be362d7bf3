//! The versions of the `cpu` image that a library gets.

use super::{Flags, Library};
use offload_toolchain::{Backend, CpuLevel, CpuLevels, Host, Result, Tool};
use std::process::Command;

#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct CpuVersion {
    /// What the loader must find in a processor. `None` is the version that needs no more than the program.
    pub(crate) level: Option<CpuLevel>,
    /// Whether its loops may call libmvec.
    pub(crate) has_vector_math: bool,
}

#[derive(Clone, Debug, Default)]
pub(crate) struct CpuVersions {
    /// The best comes first.
    pub(crate) further: Vec<CpuVersion>,
    pub(crate) plain: CpuVersion,
    /// The processor that the flags give to the plain version, if there are further ones.
    pub(crate) base: Option<&'static str>,
}

impl CpuVersions {
    /// With them come warnings of settings that have no effect.
    pub(super) fn resolve(library: &Library<'_>) -> Result<(Self, Vec<String>)> {
        let (settings, host) = (library.settings, &library.context.llvm.host);
        let named = settings.cpu_levels.as_deref();
        (named.into_iter().flatten()).try_for_each(|name| Host::check_level(name))?;
        let (mut versions, mut warnings) = (Self::default(), Vec::new());
        if library.archs().all(|arch| arch.is_gpu()) || library.sanitizer.is_some() {
            return Ok((versions, warnings));
        }
        let (name, flags) = (library.name, library.link_flags(Some(Backend::Cpu)));
        let wants_vector_math = settings.vector_math && flags.is_optimised();
        let Some(levels) = host.levels else {
            let triple = host.triple;
            let warning = format!("`vector_math` has no effect on `{name}` for {triple}");
            return Ok((
                versions,
                Vec::from_iter(wants_vector_math.then_some(warning)),
            ));
        };
        let is_chosen = (library.cpu_flags()).any(|flags| chooses_processor(flags, host, levels));
        let is_wanted = |level: &&CpuLevel| match named {
            Some(names) => names.iter().any(|name| name == level.name),
            None => level.is_default && flags.is_optimised() && !is_chosen,
        };
        let processor = processor(flags, host).unwrap_or(levels.all[0].name);
        match levels.all.iter().position(|level| level.name == processor) {
            Some(base) => {
                for level in levels.all[base + 1..].iter().rev().filter(is_wanted) {
                    versions.base = Some(levels.all[base].name);
                    versions.further.push(CpuVersion {
                        level: Some(*level),
                        has_vector_math: wants_vector_math && level.has_wide_vectors,
                    });
                }
            }
            None if levels.all.iter().any(|level| is_wanted(&level)) => warnings.push(format!(
                "`{name}` is built for the processor `{processor}` alone, so `cpu_levels` has no effect\nhelp: for the levels, remove `-C target-cpu` and `{}`",
                host.cpu_flag
            )),
            None => {}
        }
        if wants_vector_math {
            let has_them = |flags| has_wide_vectors(library, flags, levels);
            versions.plain.has_vector_math = is_chosen && library.cpu_flags().all(has_them);
            warnings.extend(versions.without_vector_math(library, levels));
        }
        Ok((versions, warnings))
    }

    /// Why no loop can call libmvec, if none can.
    fn without_vector_math(&self, library: &Library<'_>, levels: &CpuLevels) -> Option<String> {
        let (name, vectors) = (library.name, levels.wide_vectors);
        let wide = levels.all.iter().find(|it| it.has_wide_vectors)?.name;
        let problem = if self.plain.has_vector_math {
            return None;
        } else if library.has_say_in_optimisation() {
            format!(
                "its passes have it optimised once, for a processor without {vectors}\nhelp: build with `-C target-cpu={wide}`"
            )
        } else if self.further.iter().all(|it| !it.has_vector_math) {
            format!(
                "no version of its `cpu` image has {vectors}\nhelp: add `{wide}` to `cpu_levels`"
            )
        } else {
            return None;
        };
        Some(format!(
            "`vector_math` has no effect on `{name}`, since {problem}"
        ))
    }

    /// In the order of the library's images. Older loaders know no levels, and take the last.
    pub(crate) fn all(&self) -> impl Iterator<Item = CpuVersion> {
        self.further.iter().copied().chain([self.plain])
    }
}

fn processor<'a>(flags: &'a Flags, host: &Host) -> Option<&'a str> {
    (flags.args.iter().rev()).find_map(|flag| flag.strip_prefix(host.cpu_flag))
}

fn chooses_processor(flags: &Flags, host: &Host, levels: &CpuLevels) -> bool {
    let names_instructions = |flag: &str| {
        let name = flag.strip_prefix("-mno-").or(flag.strip_prefix("-m"));
        name.is_some_and(|name| (levels.instruction_sets.iter()).any(|set| name.starts_with(set)))
    };
    processor(flags, host).is_some()
        || (flags.args.iter()).any(|flag| **flag == *"-target-feature" || names_instructions(flag))
}

/// Only clang knows what a processor's name stands for.
fn has_wide_vectors(library: &Library<'_>, flags: &Flags, levels: &CpuLevels) -> bool {
    let mut clang = Command::new(library.context.llvm.tool(Tool::Clang));
    clang.args(flags.without_preprocessor().into_iter().map(|it| &**it));
    let wanted = format!("#define __{}__ ", levels.wide_vectors.to_uppercase());
    let macros = clang.args(["-dM", "-E", "-xc", "/dev/null"]).output();
    macros.is_ok_and(|output| String::from_utf8_lossy(&output.stdout).contains(&wanted))
}
