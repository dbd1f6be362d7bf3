//! The standard sets of instructions that a host's processors come in.

/// One of them. The loader has its own table of what each needs.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct CpuLevel {
    /// As clang, rustc and `cpu_levels` spell it.
    pub name: &'static str,
    /// Whether an optimised build has it unless the user says otherwise.
    pub is_default: bool,
    /// Whether it has the vectors that LLVM's table of libmvec takes for granted.
    pub has_wide_vectors: bool,
}

const fn level(name: &'static str, is_default: bool, has_wide_vectors: bool) -> CpuLevel {
    CpuLevel {
        name,
        is_default,
        has_wide_vectors,
    }
}

/// A host's levels, and the flags that bear on them.
#[derive(Debug, PartialEq, Eq, Hash)]
pub struct CpuLevels {
    /// Each has all that the one before it has. The first is what compilers assume.
    pub all: &'static [CpuLevel],
    /// The sets of instructions that `-mNAME` and `-mno-NAME` choose, by the starts of their names.
    pub instruction_sets: &'static [&'static str],
    /// LLVM's name for the wide vectors.
    pub wide_vectors: &'static str,
    /// Gives rustc the wide vectors.
    pub wide_rustflags: &'static [&'static str],
}

pub(crate) const X86_64: CpuLevels = CpuLevels {
    all: &[
        level("x86-64", false, false),
        level("x86-64-v2", false, false),
        level("x86-64-v3", true, true),
        level("x86-64-v4", false, true),
    ],
    instruction_sets: &["sse", "ssse", "avx", "fma", "f16c", "bmi", "general-regs"],
    wide_vectors: "avx2",
    wide_rustflags: &["-Ctarget-feature=+avx2,+bmi1,+bmi2,+f16c,+lzcnt,+movbe,+popcnt"],
};
