//! What the user and the job's launcher say about devices.

use super::problem::say;
use std::sync::{LazyLock, Once};

/// Where launchers put a process's rank among those on its node: Open MPI, MPICH, MVAPICH, Cray's
/// PALS and PMI, Flux and Slurm. The schedulers are last, since a launcher inside a job inherits
/// the job's value.
const LOCAL_RANKS: [&str; 7] = [
    "OMPI_COMM_WORLD_LOCAL_RANK",
    "MPI_LOCALRANKID",
    "MV2_COMM_WORLD_LOCAL_RANK",
    "PALS_LOCAL_RANKID",
    "PMI_LOCAL_RANK",
    "FLUX_TASK_LOCAL_ID",
    SLURM_LOCAL_RANK,
];
const SLURM_LOCAL_RANK: &str = "SLURM_LOCALID";

/// A process's rank in the whole job.
const RANKS: [&str; 8] = [
    "PMI_RANK",
    "PMIX_RANK",
    "OMPI_COMM_WORLD_RANK",
    "MV2_COMM_WORLD_RANK",
    "PALS_RANKID",
    "ALPS_APP_PE",
    "FLUX_TASK_RANK",
    "SLURM_PROCID",
];

/// How many ranks the job has.
const SIZES: [&str; 6] = [
    "PMI_SIZE",
    "OMPI_COMM_WORLD_SIZE",
    "MV2_COMM_WORLD_SIZE",
    "FLUX_JOB_SIZE",
    "SLURM_STEP_NUM_TASKS",
    "SLURM_NTASKS",
];

/// A variable's value without the blanks around it. Empty counts as unset.
pub fn variable(name: &str) -> Option<String> {
    Some(std::env::var_os(name)?.to_string_lossy().trim().to_owned())
        .filter(|value| !value.is_empty())
}

fn number(name: &str) -> Option<i64> {
    variable(name)?.parse().ok()
}

/// `OFFLOAD_DEVICE`, in lower case.
pub(super) fn wanted_device() -> String {
    variable("OFFLOAD_DEVICE")
        .unwrap_or_default()
        .to_lowercase()
}

/// `OMP_DEFAULT_DEVICE`, as libomp read it.
pub(super) fn default_device() -> Option<i64> {
    static DEFAULT: LazyLock<Option<i64>> = LazyLock::new(|| number("OMP_DEFAULT_DEVICE"));
    *DEFAULT
}

fn local_rank_setting() -> Option<(&'static str, String)> {
    LOCAL_RANKS
        .into_iter()
        .find_map(|name| Some((name, variable(name)?)))
}

/// A variable that shows that the job has several ranks.
fn sign_of_ranks() -> Option<(&'static str, i64)> {
    let least = SIZES.map(|name| (name, 2)).into_iter();
    least
        .chain(RANKS.map(|name| (name, 1)))
        .find_map(|(name, least)| Some((name, number(name).filter(|value| *value >= least)?)))
}

/// Whether the node's other GPUs are probably those of other processes.
pub(super) fn shares_node() -> bool {
    local_rank_setting().is_some()
        || sign_of_ranks().is_some()
        || wanted_device().starts_with("gpu:")
}

/// The variable with this process's rank on its node, and its value. If there are several ranks and
/// that rank is not known, it says so once.
pub fn local_rank() -> Option<(&'static str, String)> {
    static SAID: Once = Once::new();
    let setting = local_rank_setting();
    let rank = RANKS.into_iter().find_map(number);
    let is_known = setting.as_ref().is_some_and(|(name, _)| {
        let is_inherited = number("SLURM_PROCID").is_some_and(|slurm| Some(slurm) != rank);
        *name != SLURM_LOCAL_RANK || !is_inherited
    });
    if let Some((name, value)) = sign_of_ranks().filter(|_| !is_known) {
        SAID.call_once(|| {
            say(format_args!(
                "the job has several ranks ({name}={value}), but no variable gives the local rank, so those on a node all choose one device (help: set MPI_LOCALRANKID for each, or give each its own CUDA_VISIBLE_DEVICES or ROCR_VISIBLE_DEVICES)"
            ));
        });
    }
    setting
}
