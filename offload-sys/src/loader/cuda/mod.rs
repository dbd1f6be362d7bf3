//! The loader's own hold on each NVIDIA GPU, with which it tries what libomptarget would abort on.

mod deferral;
mod driver;
mod hooks;
mod images;

pub(super) use deferral::defer_contexts;
pub use hooks::surviving_traps;
pub(super) use hooks::{install as install_hooks, mapping};
pub(super) use images::set_numbers;

use super::built::LLVM_MAJOR;
use super::library::{Library, best_image};
use super::process::Process;
use super::{Cause, Problem, exiting};
use driver::{Error, Handle};
use offload_gpu::Gpu;
use std::sync::atomic::{AtomicPtr, Ordering};
use std::sync::{Mutex, OnceLock, PoisonError};

/// One GPU's primary context, which the runtime shares. It is opened on first use.
pub(super) struct Context {
    gpu: Gpu,
    handles: OnceLock<Handles>,
    /// Why the GPU cannot be used, once that is known.
    problem: OnceLock<Problem>,
    /// How many of the process's libraries it has loaded, and the newest of those.
    loaded_count: Mutex<usize>,
    loaded_newest: AtomicPtr<Library>,
}

#[derive(Clone, Copy)]
struct Handles {
    context: Handle,
    /// It has no work, so waiting for it only asks whether the context has failed.
    idle_stream: Handle,
}

impl Context {
    pub(super) fn new(gpu: Gpu) -> Self {
        Self {
            gpu,
            handles: OnceLock::new(),
            problem: OnceLock::new(),
            loaded_count: Mutex::new(0),
            loaded_newest: AtomicPtr::default(),
        }
    }

    /// Why the GPU cannot be used, if it has been tried.
    pub(super) fn known_problem(&self) -> Option<&Problem> {
        self.problem.get()
    }

    /// Opens the GPU, and loads the code of each library that is new to it.
    pub(super) fn prepare(&self, process: &Process) -> Result<(), Problem> {
        self.handles(process).map(drop)
    }

    fn handles(&self, process: &Process) -> Result<Handles, Problem> {
        let newest = process.newest_library();
        if let Some(handles) = self.handles.get()
            && self.problem.get().is_none()
            && self.loaded_newest.load(Ordering::Acquire) == newest
        {
            return Ok(*handles);
        }
        let lock = self.loaded_count.lock();
        let mut count = lock.unwrap_or_else(PoisonError::into_inner);
        if let Some(problem) = self.problem.get() {
            return Err(problem.clone());
        }
        let libraries = process.libraries();
        let handles = self
            .open_and_load(&libraries[*count..])
            .map_err(|problem| self.problem.get_or_init(|| problem).clone())?;
        *count = libraries.len();
        self.loaded_newest.store(newest, Ordering::Release);
        Ok(*self.handles.get_or_init(|| handles))
    }

    fn open_and_load(&self, libraries: &[&Library]) -> Result<Handles, Problem> {
        let (gpu, known) = (&self.gpu, self.handles.get().copied());
        let handles = known.map_or_else(|| self.open(), Ok);
        let handles = handles.and_then(Handles::bind).map_err(|error| {
            Problem::new(
                Cause::NoDevice,
                format!(
                    "the runtime did not open {gpu}: the driver reports {error} for its GPU {}",
                    gpu.ordinal
                ),
                "check that the GPU is free and that its driver works",
            )
        })?;
        for library in libraries
            .iter()
            .filter(|library| library.has_device_code() && library.llvm_major() == Some(LLVM_MAJOR))
        {
            let Some(image) = best_image(&library.images(), &gpu.arch) else {
                continue;
            };
            images::try_image(handles.context, image.bytes).map_err(|error| {
                Problem::new(
                    Cause::NoImage,
                    format!(
                        "the driver refuses the {} code of `{}` on {gpu} with {error}",
                        image.arch,
                        library.name()
                    ),
                    "check that the GPU has free memory, and that its driver is no older than the CUDA that built the program",
                )
            })?;
        }
        Ok(handles)
    }

    fn open(&self) -> Result<Handles, Error> {
        const NON_BLOCKING: u32 = 1;
        let (context, mut idle_stream) = (driver::open(driver::device(self.gpu.ordinal)?)?, 0);
        // SAFETY: the context is this thread's, and the pointer is to a local.
        unsafe { driver::cuStreamCreate(&mut idle_stream, NON_BLOCKING)? };
        // The driver has started, so its own exit handler runs after this one.
        exiting::watch_any_thread();
        Ok(Handles {
            context,
            idle_stream,
        })
    }

    /// Makes the context this thread's, which a launch does not do, and checks that it still works.
    fn enter(&self, process: &Process) -> Result<(), Problem> {
        let handles = self.handles(process)?.bind();
        // SAFETY: the stream is never destroyed.
        handles
            .and_then(|handles| unsafe { driver::cuStreamSynchronize(handles.idle_stream) })
            .map_err(|error| self.failure(error))
    }

    /// Page-locked host memory, or null if there is no room. Every GPU knows it by the host's address.
    pub(super) fn allocate_pinned(
        &self,
        process: &Process,
        bytes: usize,
    ) -> Result<*mut u8, Problem> {
        self.enter(process)?;
        let mut block = std::ptr::null_mut();
        // SAFETY: the context is this thread's, and the pointer is to a local.
        if unsafe { driver::cuMemAllocHost_v2(&mut block, bytes) }.is_err() {
            // The driver has several codes for too much. Unless the context has failed, it was one of them.
            return self.enter(process).map(|()| std::ptr::null_mut());
        }
        Ok(block)
    }

    /// # Safety
    ///
    /// The block is from [`allocate_pinned`](Self::allocate_pinned), and is not used again.
    pub(super) unsafe fn free_pinned(&self, process: &Process, block: *mut u8) {
        if self.enter(process).is_ok() {
            // SAFETY: the caller's promise. A failure here is the context's, and its next call reports it.
            let _ = unsafe { driver::cuMemFreeHost(block) };
        }
    }

    fn failure(&self, error: Error) -> Problem {
        let problem = Problem::new(
            Cause::Driver,
            format!("the driver of {} reports {error}", self.gpu),
            match error.is_trap() {
                true => {
                    "a kernel has stopped itself, as by an assertion or a panic that the driver prints, and the GPU is lost until the program ends"
                }
                false => {
                    "a kernel may have left its memory or followed a host pointer, and the GPU is then lost until the program ends"
                }
            },
        );
        // The runtime was told that all went well, so what it believes of this GPU is now wrong.
        self.problem.get_or_init(|| problem).clone()
    }
}

impl Handles {
    fn bind(self) -> Result<Self, Error> {
        // SAFETY: the context is never released.
        unsafe { driver::cuCtxSetCurrent(self.context)? };
        Ok(self)
    }
}

/// Makes a call into the runtime that uses these GPUs, and returns what the driver failed at.
pub(super) fn watch<'a, T>(
    process: &Process,
    contexts: impl Iterator<Item = &'a Context> + Clone,
    call: impl FnOnce() -> T,
) -> Result<T, Problem> {
    let Some(first) = contexts.clone().next() else {
        return Ok(call());
    };
    let enter = || contexts.clone().try_for_each(|gpu| gpu.enter(process));
    enter()?;
    let (value, outcome) = hooks::watch(call);
    if outcome != Some(Ok(())) {
        // Work that fails on a GPU spoils its context for good, so asking again finds which.
        enter()?;
    }
    match outcome {
        Some(Err(driver::OUT_OF_MEMORY)) => Err(Problem::new(
            Cause::OutOfMemory,
            format!("what a construct maps does not fit on {}", first.gpu),
            "drop buffers and handles that are no longer needed, or work on the data in parts",
        )),
        Some(Err(error)) => Err(first.failure(error)),
        _ => Ok(value),
    }
}

/// The GPU that `work` leaves as this thread's, among these.
pub(super) fn gpu_used_by<'a>(gpus: &[&'a Gpu], work: impl FnOnce()) -> Option<&'a Gpu> {
    // SAFETY: null is no context.
    let _ = unsafe { driver::cuCtxSetCurrent(0) };
    work();
    let device = driver::current_device();
    let is_it = |gpu: &&Gpu| device.is_ok() && driver::device(gpu.ordinal) == device;
    gpus.iter().copied().find(is_it)
}

/// The context behind one that the runtime hands out, or null.
pub(super) fn real_context(handle: Handle) -> Handle {
    deferral::real_context(handle).unwrap_or(0)
}
