//! Permission to use a core, from Cargo's jobserver.

use jobserver::Client;
use offload_toolchain::{Diagnostic, Result, env};
use std::sync::OnceLock;

/// The number of jobs that Cargo was given.
pub(super) fn job_limit() -> usize {
    env::untracked("NUM_JOBS")
        .and_then(|jobs| jobs.to_str()?.parse().ok())
        .unwrap_or(1)
        .max(1)
}

/// Hands out the cores beyond the one that the build script has by running.
pub(super) fn client() -> Result<Client> {
    static CLIENT: OnceLock<std::io::Result<Client>> = OnceLock::new();
    let client = CLIENT.get_or_init(|| {
        // SAFETY: Cargo opened these descriptors for the build script. The client works on duplicates,
        // so another user of the jobserver in this process, such as `cc`, is not disturbed.
        unsafe { Client::from_env() }.map_or_else(|| Client::new(job_limit() - 1), Ok)
    });
    client.as_ref().cloned().map_err(failure)
}

pub(super) fn failure(error: &std::io::Error) -> Diagnostic {
    Diagnostic::new(format!("cannot use Cargo's jobserver: {error}"))
}
