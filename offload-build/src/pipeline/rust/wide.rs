//! The Rust kernels once more, for the versions of the `cpu` image that have wide vectors.

use super::cargo::Nested;
use super::{bitcode, linked_late, object};
use crate::engine::{File, Input, Job, Output, Plan, Untracked, value};
use crate::ir::{contains, places};
use crate::resolve::Library;
use crate::resolve::cpu_versions::CpuVersion;
use offload_toolchain::{Arch, Result};

/// The bitcode for a processor with wide vectors.
const WIDE: &str = "rust/wide.bc";

/// rustc has vectorised a kernel's loop by the time that it leaves bitcode, so wider vectors take a
/// compile of their own. Other functions are vectorised in the C that calls them.
fn wide_flags(library: &Library<'_>) -> Option<&'static [&'static str]> {
    let mut levels = library.cpu_versions.all().filter_map(|it| it.level);
    let is_wanted = linked_late(library, Arch::CPU)?.has_kernels()
        && levels.any(|level| level.has_wide_vectors);
    let levels = library.context.llvm.host.levels.filter(|_| is_wanted);
    levels.map(|levels| levels.wide_rustflags)
}

/// The bitcode and the object that suit a version of the `cpu` image.
pub(in crate::pipeline) fn for_version(library: &Library<'_>, version: CpuVersion) -> (File, File) {
    let is_wide = version.level.is_some_and(|level| level.has_wide_vectors);
    let bitcode = match wide_flags(library).filter(|_| is_wide) {
        Some(_) => File::built(WIDE),
        None => bitcode(Arch::CPU),
    };
    (bitcode.clone(), bitcode.with_ending("o"))
}

value! {
    struct Compile {
        /// The plain build, and this one.
        builds: Untracked<[Nested; 2]>,
        /// Each file of the plain build, and its like.
        bitcode: (Input, Output),
        object: (Input, Output),
    }
}

pub(super) fn plan(plan: &mut Plan, library: &Library<'_>) {
    let (Some(code), Some(flags)) = (&library.rust, wide_flags(library)) else {
        return;
    };
    let (wide, builds) = (File::built(WIDE), [None, Some(flags)]);
    let compile = Compile {
        builds: Untracked(builds.map(|flags| Nested::new(library, code, Arch::CPU, flags))),
        bitcode: (bitcode(Arch::CPU).input(), wide.output()),
        object: (object().input(), wide.with_ending("o").output()),
    };
    (plan.step("compile Rust for wide vectors")).call(compile, Compile::run);
}

impl Compile {
    fn run(&self, job: &mut Job<'_>) -> Result<()> {
        let [plain, wide] = &self.builds.0;
        // Such code might lay its types out otherwise, or add in another order.
        if tests_added_features(&plain.sources(job)) {
            let mut files = [&self.bitcode, &self.object].into_iter();
            return files.try_for_each(|(from, to)| job.write(to, job.read(from)?));
        }
        wide.describe(job, &mut Vec::new())?;
        wide.compile(job, &self.bitcode.1, Some(&self.object.1))
    }
}

/// Whether `source` tests for a feature that the wide build has, and the plain one may lack.
fn tests_added_features(source: &str) -> bool {
    const ADDED: [&str; 10] = [
        "avx", "bmi", "f16c", "lzcnt", "movbe", "popcnt", "sse3", "sse4", "ssse3", "xsave",
    ];
    let is_added = |place: usize| {
        let rest = source[place..].trim_start_matches("target_feature");
        let name = rest.trim_start_matches([' ', '=', '"']);
        ADDED.iter().any(|feature| name.starts_with(feature))
    };
    contains(source, "CARGO_CFG_TARGET_FEATURE") || places(source, "target_feature").any(is_added)
}
