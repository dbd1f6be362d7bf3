//! The loader. It is shared with `offload-runtime` and the objects that `offload-build` writes, and
//! has no stable interface.

mod alias;
mod amendment;
mod cpu_level;
mod cuda;
mod devices;
mod direct;
mod environ;
mod environment;
mod exiting;
mod exports;
mod gpu_only;
mod guard;
mod library;
mod map_list;
mod mappers;
mod modules;
mod numbers;
mod observer;
mod open;
mod outbox;
mod pinned;
mod problem;
mod process;
mod profiler;
mod refusal;
mod register;
mod repairs;
mod routines;
mod sanitizer;
mod settings;
pub mod stopwatch;
mod survey;

mod built {
    include!(concat!(env!("OUT_DIR"), "/built.rs"));
}

pub use amendment::{Amendment, Change};
pub use cuda::surviving_traps;
pub use environment::{local_rank, variable};
pub use library::Library;
pub use map_list::Section;
pub use observer::{Construct, MapEvent, MapObserver, set_map_observer};
pub use problem::{Cause, Problem};
pub use process::ApiLock;
pub use refusal::{catch_refusal, catch_refusal_alone};
pub use sanitizer::Sanitizer;
pub use survey::Slot;

use crate::Api;
use devices::FirstUse;
use offload_gpu::Vendor;
use open::Internals;
use process::Process;
use sanitizer::interface::Event;
use std::ffi::c_int;
use std::sync::OnceLock;
use survey::Survey;

/// libomptarget, loaded and with its devices open. It is never unloaded.
pub struct Runtime {
    api: Api,
    internals: Internals,
    process: &'static Process,
    survey: Survey,
    /// Indexed by the runtime's device number.
    slots: Vec<Slot>,
    /// One for each slot that is an NVIDIA GPU.
    contexts: Vec<Option<cuda::Context>>,
    gpu_count: usize,
    /// `OFFLOAD_DEVICE` at the time of loading, in lower case.
    wanted_device: String,
    /// Whether a `nowait` construct may return before its work is done.
    can_defer: bool,
    /// Whether `OMP_TARGET_OFFLOAD=disabled` is in force.
    disabled: bool,
}

/// The runtime, with every library that the process has loaded so far registered.
pub fn runtime() -> Result<&'static Runtime, Problem> {
    runtime_for(FirstUse::Any)
}

/// Like [`runtime`], for a caller that wants no GPU.
pub fn runtime_for_cpu() -> Result<&'static Runtime, Problem> {
    runtime_for(FirstUse::Cpu)
}

fn runtime_for(first_use: FirstUse) -> Result<&'static Runtime, Problem> {
    static RUNTIME: OnceLock<Result<Runtime, Problem>> = OnceLock::new();
    let loaded = RUNTIME.get().unwrap_or_else(|| {
        let _loading = exiting::Loading::begin();
        RUNTIME.get_or_init(|| Runtime::load(first_use))
    });
    let runtime = loaded.as_ref().map_err(Problem::clone)?;
    if runtime.process.has_news() {
        runtime.register_libraries();
    }
    Ok(runtime)
}

impl Runtime {
    fn load(first_use: FirstUse) -> Result<Self, Problem> {
        let process = Process::get();
        let mut shared = process.exclusive();
        settings::check()?;
        let _variables = settings::prepare();
        sanitizer::load()?;
        let had_libomp = open::has_libomp();
        let (api, internals) = open::open()?;
        repairs::install(&internals, had_libomp);
        // SAFETY: it only reads a setting.
        let disabled = unsafe { (internals.target_offload_policy)() } == open::POLICY_DISABLED;
        repairs::serve_tools(&internals)?;
        let mut runtime = Self {
            api,
            internals,
            process,
            survey: Survey::default(),
            slots: Vec::new(),
            contexts: Vec::new(),
            gpu_count: 0,
            wanted_device: environment::wanted_device(),
            can_defer: open::libomp_sees_runtime(),
            disabled,
        };
        if !shared.is_open {
            runtime.open_devices(&mut shared, first_use)?;
        }
        runtime.slots = runtime.survey.slots(&shared)?;
        for slot in &runtime.slots {
            runtime.gpu_count += usize::from(*slot != Slot::Cpu);
            runtime.contexts.push(match slot {
                Slot::Gpu(gpu) if gpu.vendor == Vendor::Nvidia => {
                    Some(cuda::Context::new(gpu.clone()))
                }
                _ => None,
            });
        }
        Sanitizer::get().map_or(Ok(()), |sanitizer| sanitizer.start(&runtime))?;
        Ok(runtime)
    }

    /// Opens device `id` if that was put off, and checks that it takes the program's code.
    pub fn prepare(&self, id: usize) -> Result<(), Problem> {
        let context = self.contexts.get(id).and_then(Option::as_ref);
        context.map_or(Ok(()), |context| context.prepare(self.process))
    }

    /// Makes a call that works on these devices, of which the host may be one. A copy's target comes
    /// first. A failure of their driver is the error, where the runtime would drop it or abort.
    pub fn on_devices<T>(&self, ids: &[usize], call: impl FnOnce(&Api) -> T) -> Result<T, Problem> {
        let (mut call, mut value) = (Some(call), None);
        self.watch(ids, &mut |api| value = call.take().map(|call| call(api)))?;
        Ok(value.expect("the call was made"))
    }

    /// It is not generic, so that it is compiled once and not for each call.
    fn watch(&self, ids: &[usize], call: &mut dyn FnMut(&Api)) -> Result<(), Problem> {
        if let (Some(to), Some(from)) = (ids.first(), ids.last()) {
            repairs::tell_tool(Event::Devices, *from, *to);
        }
        let contexts = ids.iter().filter_map(|id| self.contexts.get(*id)?.as_ref());
        cuda::watch(self.process, contexts, || call(&self.api()))
    }

    /// `omp_target_disassociate_ptr`, which on its own uses memory that it has freed.
    pub fn disassociate(&self, host: usize, id: c_int) -> c_int {
        let (api, host) = (self.api(), std::ptr::without_provenance(host));
        // SAFETY: the runtime only looks the address up.
        repairs::holding_deletions(|| unsafe { api.omp_target_disassociate_ptr(host, id) })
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
