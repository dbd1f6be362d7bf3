//! Eigen's settings for a device. Left alone, it takes an OpenMP compile for CUDA's, and uses the
//! host's vector instructions.

use std::collections::HashMap;

/// A file that every use of Eigen reads.
pub(in crate::pipeline) const HEADER: &str = "Eigen/src/Core/util/Macros.h";

const FOR_GPUS: [&str; 6] = [
    "EIGEN_NO_CUDA=",
    "EIGEN_NO_CPUID=",
    "EIGEN_DONT_VECTORIZE=",
    "EIGEN_DONT_PARALLELIZE=",
    "EIGEN_ASM_COMMENT(X)=",
    "EIGEN_OPTIMIZATION_BARRIER(X)=",
];

/// The flags for a device, from the host's macros as `-dM` prints them.
pub(super) fn flags(host_macros: &str, is_gpu: bool) -> Vec<String> {
    let macros = host_macros.lines().filter_map(|line| {
        let definition = line.strip_prefix("#define ")?;
        Some(definition.split_once(' ').unwrap_or((definition, "")))
    });
    let macros = HashMap::<&str, &str>::from_iter(macros);
    // Eigen aligns its types for the vectors that it uses, and both sides must lay them out alike.
    let alignments = ["EIGEN_MAX_STATIC_ALIGN_BYTES", "EIGEN_MAX_ALIGN_BYTES"].map(|name| {
        let values = std::iter::successors(macros.get(name), |value| macros.get(**value));
        Some(format!("-D{name}={}", values.take(4).last()?))
    });
    // A second definition of one that the user has set would draw a warning.
    let is_unset = |it: &&&str| !macros.contains_key(it.trim_end_matches('='));
    let for_gpus = FOR_GPUS.iter().filter(|_| is_gpu).filter(is_unset);
    let for_gpus = for_gpus.map(|definition| format!("-D{definition}"));
    alignments.into_iter().flatten().chain(for_gpus).collect()
}
