//! The driver's state, and what every call does before its own work.

mod api;
mod failures;
mod image;
mod meeting;
mod settings;
mod stream;

use crate::memory::Memory;
use crate::status::{Result, Status};
use failures::Failures;
use fastrand::Rng;
use image::Module;
use meeting::Meeting;
use settings::Model;
use std::cell::Cell;
use std::collections::BTreeMap;
use std::fmt::Arguments;
use std::fs::File;
use std::io::Write;
use std::sync::{LazyLock, Mutex, PoisonError};
use stream::{Event, Stream};

const DEFAULT_SEED: u64 = 1;

/// One call runs at a time, and kernels run inside the call that waits for them.
static DRIVER: LazyLock<Mutex<Driver>> = LazyLock::new(|| Mutex::new(Driver::new()));

thread_local! {
    /// The GPU whose context is current.
    static CURRENT: Cell<Option<usize>> = const { Cell::new(None) };
}

/// A context, stream, event, module or function. No number is used twice, and none is an address.
type Handle = usize;

struct Driver {
    /// `None` until the first `cuInit`.
    init: Option<Status>,
    gpus: Vec<Gpu>,
    memory: Memory,
    streams: BTreeMap<Handle, Stream>,
    events: BTreeMap<Handle, Event>,
    modules: BTreeMap<Handle, Module>,
    /// A module, and an index among its functions.
    functions: BTreeMap<Handle, (Handle, usize)>,
    last_handle: Handle,
    failures: Failures,
    meeting: Meeting,
    log: Option<File>,
    rng: Rng,
    checks_races: bool,
}

struct Gpu {
    model: Model,
    /// Of its primary context, which is the only kind. It stays the same when that is reopened.
    handle: Handle,
    flags: u32,
    context: Context,
}

/// All that is forgotten when a context closes.
#[derive(Default)]
struct Context {
    references: usize,
    error: Option<Status>,
    default_stream: Handle,
    limits: BTreeMap<i32, usize>,
    memory_used: usize,
    heap_used: usize,
}

/// What a call is about, which decides the GPU that it belongs to.
#[derive(Clone, Copy)]
enum Subject {
    /// It works even before `cuInit`.
    Library,
    Machine,
    /// A GPU itself, whatever the state of its context.
    Device(i32),
    /// A context's handle, whatever its state.
    Context(Handle),
    Current,
    /// The current context, and a stream that must be its own.
    Enqueue(Handle),
    Stream(Handle),
    Event(Handle),
    Module(Handle),
    Function(Handle),
}

/// The call in progress.
#[derive(Clone, Copy)]
struct Call {
    name: &'static str,
    /// Meaningless for a call about the library or the machine.
    gpu: usize,
}

fn call(
    name: &'static str,
    subject: Subject,
    work: impl FnOnce(&mut Driver, Call) -> Result,
) -> Status {
    let mut driver = DRIVER.lock().unwrap_or_else(PoisonError::into_inner);
    if let ("cuStreamSynchronize", Subject::Stream(stream)) = (name, subject) {
        driver = meeting::hold(driver, stream);
    }
    let call = driver.admit(name.trim_end_matches("_v2"), subject);
    let result = call.and_then(|call| work(&mut driver, call));
    result.err().unwrap_or(Status::SUCCESS)
}

impl Driver {
    fn new() -> Self {
        Self {
            init: None,
            gpus: Vec::new(),
            memory: Memory::new(),
            streams: BTreeMap::new(),
            events: BTreeMap::new(),
            modules: BTreeMap::new(),
            functions: BTreeMap::new(),
            last_handle: 0x1000,
            failures: Failures::default(),
            meeting: Meeting::default(),
            log: None,
            rng: Rng::with_seed(DEFAULT_SEED),
            checks_races: true,
        }
    }

    /// Reads the variables, at the first `cuInit`.
    fn configure(&mut self) {
        self.init = Some(Status::NOT_INITIALIZED);
        for model in settings::gpus() {
            let handle = self.new_handle();
            self.gpus.push(Gpu {
                model,
                handle,
                flags: 0,
                context: Context::default(),
            });
        }
        self.rng
            .seed(settings::number("FAKE_CUDA_SEED").unwrap_or(DEFAULT_SEED));
        self.checks_races = settings::number("FAKE_CUDA_CHECK_RACES") != Some(0);
        const LOG: &str = "FAKE_CUDA_LOG";
        self.log = settings::text(LOG)
            .filter(|path| !path.is_empty())
            .map(|path| {
                let file = File::options().create(true).append(true).open(&path);
                file.unwrap_or_else(|error| settings::reject(LOG, format_args!("{path}: {error}")))
            });
        self.log(format_args!("init"));
    }

    fn log(&self, event: Arguments<'_>) {
        if let Some(mut log) = self.log.as_ref() {
            // One write, so that the lines of several processes stay whole.
            let written = log.write_all(format!("{event}\n").as_bytes());
            written.unwrap_or_else(|error| settings::reject("FAKE_CUDA_LOG", error));
        }
    }

    fn new_handle(&mut self) -> Handle {
        self.last_handle += 16;
        self.last_handle
    }

    /// Checks a call's subject, and fails the call if a test asks for that.
    fn admit(&mut self, name: &'static str, subject: Subject) -> Result<Call> {
        if name == "cuInit" && self.init.is_none() {
            self.configure();
        }
        let gpu = self.gpu_of(subject)?;
        if let Some(status) = self.failures.of_call(name, gpu) {
            self.fail_on_request(name, subject, gpu, status);
            return Err(status);
        }
        if let Some(gpu) = gpu
            && !matches!(subject, Subject::Device(_) | Subject::Context(_))
            && let Some(error) = self.gpus[gpu].context.error
        {
            return Err(error);
        }
        let gpu = gpu.unwrap_or_default();
        Ok(Call { name, gpu })
    }

    fn fail_on_request(
        &mut self,
        name: &str,
        subject: Subject,
        gpu: Option<usize>,
        status: Status,
    ) {
        let Some(gpu) = gpu else {
            return self.log(format_args!("fail call={name}"));
        };
        self.log(format_args!("fail device={gpu} call={name}"));
        if status.is_sticky() && self.gpus[gpu].context.references > 0 {
            self.spoil(gpu, status);
        } else if status != Status::NOT_READY
            && (name.ends_with("Synchronize") || name.ends_with("Query"))
        {
            match subject {
                Subject::Stream(stream) => self.drop_work_of(self.stream_handle(gpu, stream)),
                Subject::Event(event) => self.drop_work_of(self.events[&event].stream),
                _ => self.drop_all_work(gpu),
            }
        }
    }

    /// Makes an error stick to a context.
    fn spoil(&mut self, gpu: usize, status: Status) {
        self.gpus[gpu].context.error.get_or_insert(status);
        self.drop_all_work(gpu);
    }

    fn gpu_of(&self, subject: Subject) -> Result<Option<usize>> {
        let known = |gpu: Option<usize>| gpu.ok_or(Status::INVALID_HANDLE);
        let of_module = |module| known(self.modules.get(module).map(|it| it.gpu));
        Ok(Some(match subject {
            Subject::Library => return Ok(None),
            _ if self.init != Some(Status::SUCCESS) => return Err(Status::NOT_INITIALIZED),
            Subject::Machine | Subject::Context(0) => return Ok(None),
            Subject::Device(ordinal) => self.ordinal(ordinal)?,
            Subject::Context(context) => self.gpu_of_context(context)?,
            Subject::Current => self.current()?,
            Subject::Stream(stream) | Subject::Enqueue(stream) if stream::is_default(stream) => {
                self.current()?
            }
            Subject::Stream(stream) => known(self.streams.get(&stream).map(|it| it.gpu))?,
            Subject::Enqueue(stream) => {
                let current = self.current()?;
                known(
                    self.streams
                        .get(&stream)
                        .map(|it| it.gpu)
                        .filter(|gpu| *gpu == current),
                )?
            }
            Subject::Event(event) => known(self.events.get(&event).map(|it| it.gpu))?,
            Subject::Module(module) => of_module(&module)?,
            Subject::Function(function) => of_module(
                &self
                    .functions
                    .get(&function)
                    .ok_or(Status::INVALID_HANDLE)?
                    .0,
            )?,
        }))
    }

    fn ordinal(&self, device: i32) -> Result<usize> {
        let ordinal = usize::try_from(device).ok();
        (ordinal.filter(|ordinal| *ordinal < self.gpus.len())).ok_or(Status::INVALID_DEVICE)
    }

    fn gpu_of_context(&self, context: Handle) -> Result<usize> {
        let gpu = self.gpus.iter().position(|gpu| gpu.handle == context);
        gpu.ok_or(Status::INVALID_CONTEXT)
    }

    fn current(&self) -> Result<usize> {
        let gpu = CURRENT.get().ok_or(Status::INVALID_CONTEXT)?;
        match self.gpus[gpu].context.references {
            0 => Err(Status::CONTEXT_IS_DESTROYED),
            _ => Ok(gpu),
        }
    }
}

impl Context {
    const STACK_SIZE: i32 = 0;
    const PRINTF_BUFFER_SIZE: i32 = 1;
    const HEAP_SIZE: i32 = 2;

    fn limit(&self, kind: i32) -> usize {
        self.limits.get(&kind).copied().unwrap_or(match kind {
            Self::STACK_SIZE => 1024,
            Self::PRINTF_BUFFER_SIZE | Self::HEAP_SIZE => 8 << 20,
            _ => 0,
        })
    }
}
