//! The loader. It is shared with `offload-runtime` and the objects that `offload-build` writes, and
//! has no stable interface.

mod exports;
mod guard;
mod library;
mod modules;
mod open;
mod problem;
mod process;
mod profiler;
mod register;
mod survey;

mod built {
    include!(concat!(env!("OUT_DIR"), "/built.rs"));
}

pub use guard::{MapEvent, MapObserver, Section, catch_refusal, set_map_observer};
pub use library::Library;
pub use problem::{Cause, Problem};
pub use process::ApiLock;
pub use survey::Slot;

use crate::Api;
use open::Internals;
use process::Process;
use std::sync::OnceLock;
use survey::Survey;

/// libomptarget, loaded and with its devices open. It is never unloaded.
pub struct Runtime {
    api: Api,
    internals: Internals,
    process: &'static Process,
    survey: Survey,
    /// Indexed by OpenMP's device number.
    slots: Vec<Slot>,
    /// Whether `OMP_TARGET_OFFLOAD=disabled` is in force.
    disabled: bool,
}

/// The runtime, with every library that the process has loaded so far registered.
pub fn runtime() -> Result<&'static Runtime, Problem> {
    static RUNTIME: OnceLock<Result<Runtime, Problem>> = OnceLock::new();
    let runtime = RUNTIME
        .get_or_init(Runtime::load)
        .as_ref()
        .map_err(Problem::clone)?;
    if runtime.process.has_news() {
        runtime.register_libraries();
    }
    Ok(runtime)
}

impl Runtime {
    fn load() -> Result<Self, Problem> {
        let process = Process::get();
        let mut shared = process.exclusive();
        let (api, internals) = open::open()?;
        // SAFETY: it only reads a setting.
        let disabled = unsafe { (internals.target_offload_policy)() } == open::POLICY_DISABLED;
        let mut runtime = Self {
            api,
            internals,
            process,
            survey: Survey::default(),
            slots: Vec::new(),
            disabled,
        };
        if !shared.is_open {
            runtime.open_devices(&mut shared)?;
        }
        runtime.slots = runtime.survey.slots(&shared)?;
        Ok(runtime)
    }

    /// The API, for a call on a device. No library registers while the result lives, because the
    /// runtime lets a call see a half-registered one.
    pub fn api(&self) -> ApiLock<'_> {
        self.process.lock_api(&self.api)
    }

    /// The API, for a call that touches no device.
    pub fn unlocked_api(&self) -> &Api {
        &self.api
    }
}
