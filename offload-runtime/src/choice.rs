//! The ways to get a [`Device`].

use crate::{Device, Error, ErrorKind, Result};
use offload_sys::loader::{self, Runtime, Slot, variable};

impl Device {
    /// A GPU that the program has code for, else the host-offload device.
    ///
    /// If it passes over a GPU, or the program has GPU code that it cannot use, it says why, once,
    /// on standard error.
    ///
    /// `OFFLOAD_DEVICE` (`gpu`, `gpu:1` or `cpu`) says what it must return. Without that,
    /// `OMP_DEFAULT_DEVICE` does, by OpenMP's number.
    pub fn best() -> Result<Self> {
        choose(0)
    }

    /// Like [`best`](Self::best), but spreads the ranks of a node over its GPUs. It knows the
    /// launchers of Open MPI, MPICH, MVAPICH, Cray, Flux and Slurm.
    ///
    /// Any other process counts as rank 0, and says so if it is one of several.
    pub fn for_local_rank() -> Result<Self> {
        choose(loader::local_rank().map_or(Ok(0), |(name, value)| number(name, &value))?)
    }

    /// A GPU that the program has code for, or an error that says why there is none.
    pub fn gpu() -> Result<Self> {
        let runtime = runtime()?;
        let gpu = spread(runtime, Kind::Gpu, 0)?.ok_or_else(|| no_gpu(runtime))?;
        runtime.announce_choice(gpu.slot());
        Ok(gpu)
    }

    /// The host-offload device: the CPU, behind the same interface as a GPU.
    pub fn cpu() -> Result<Self> {
        let runtime = loader::runtime_for_cpu().map_err(Error::from_problem)?;
        let slots = runtime.slots().map_err(Error::from_problem)?;
        let id = slots
            .iter()
            .position(|slot| *slot == Slot::Cpu)
            .ok_or_else(|| {
                let message = "this libomptarget has no host-offload device";
                Error::new(ErrorKind::NoDevice, message, "run `cargo offload doctor`")
            })?;
        Self::listed(runtime, id)
    }

    /// Every GPU that the program has code for, in the driver's order. There may be none.
    pub fn gpus() -> Result<Vec<Self>> {
        let runtime = runtime()?;
        let gpus = usable(runtime, Kind::Gpu)?;
        if let Some(first) = gpus.first() {
            runtime.announce_choice(first.slot());
        }
        Ok(gpus)
    }

    /// [`gpus`](Self::gpus), then the runtime's four host-offload devices. Those are all the same
    /// CPU, and let code for several devices be tested anywhere.
    ///
    /// It is an error if the program has code for no device at all.
    pub fn all() -> Result<Vec<Self>> {
        let runtime = runtime()?;
        let all = [usable(runtime, Kind::Gpu)?, usable(runtime, Kind::Cpu)?].concat();
        runtime.announce_choice(all.first().ok_or_else(|| nothing_usable(runtime))?.slot());
        Ok(all)
    }
}

#[derive(Clone, Copy, PartialEq)]
enum Kind {
    Gpu,
    Cpu,
}

fn runtime() -> Result<&'static Runtime> {
    loader::runtime().map_err(Error::from_problem)
}

/// The devices of a kind that the program has code for. No GPU is opened for it.
fn listed(runtime: &'static Runtime, kind: Kind) -> Result<Vec<Device>> {
    let ids = 0..runtime.slots().map_err(Error::from_problem)?.len();
    let mut devices: Vec<_> = ids
        .filter_map(|id| Device::listed(runtime, id).ok())
        .filter(|device| device.is_gpu() == (kind == Kind::Gpu))
        .collect();
    devices.sort_by_key(|device| match device.slot() {
        Slot::Gpu(gpu) => Some((gpu.vendor as u8, gpu.ordinal)),
        Slot::Cpu => None,
    });
    Ok(devices)
}

fn usable(runtime: &'static Runtime, kind: Kind) -> Result<Vec<Device>> {
    let devices = listed(runtime, kind)?.into_iter();
    Ok(devices.filter_map(|device| device.opened().ok()).collect())
}

/// A rank's device, among those that the most libraries have code for. If that one does not open,
/// it is the next that does.
fn spread(runtime: &'static Runtime, kind: Kind, rank: usize) -> Result<Option<Device>> {
    let left_out = |device: &Device| runtime.libraries_left_out(device.id as usize).ok();
    let mut devices = listed(runtime, kind)?;
    devices.sort_by_key(left_out);
    for equals in devices.chunk_by_mut(|a, b| left_out(a) == left_out(b)) {
        equals.rotate_left(rank % equals.len());
    }
    Ok(devices.into_iter().find_map(|device| device.opened().ok()))
}

fn choose(rank: usize) -> Result<Device> {
    let runtime = runtime()?;
    if let Some(wanted) = variable("OFFLOAD_DEVICE") {
        return named(runtime, &wanted, rank)
            .map_err(|error| error.context(format_args!("OFFLOAD_DEVICE={wanted}")));
    }
    if let Some(wanted) = variable("OMP_DEFAULT_DEVICE") {
        let device = Device::listed(runtime, number("OMP_DEFAULT_DEVICE", &wanted)?)
            .and_then(Device::opened);
        let device =
            device.map_err(|error| error.context(format_args!("OMP_DEFAULT_DEVICE={wanted}")))?;
        // A number that was meant for a GPU gives the CPU if fewer opened.
        if device.id == 0 || !device.is_gpu() {
            runtime.announce_choice(device.slot());
        }
        return Ok(device);
    }
    let device = match spread(runtime, Kind::Gpu, rank)? {
        Some(gpu) => gpu,
        None => spread(runtime, Kind::Cpu, rank)?.ok_or_else(|| nothing_usable(runtime))?,
    };
    runtime.announce_choice(device.slot());
    Ok(device)
}

fn named(runtime: &'static Runtime, wanted: &str, rank: usize) -> Result<Device> {
    let wanted = wanted.to_lowercase();
    match (
        wanted.as_str(),
        wanted.strip_prefix("gpu:").map(str::parse::<usize>),
    ) {
        ("cpu", _) => spread(runtime, Kind::Cpu, rank)?.map_or_else(Device::cpu, Ok),
        ("gpu", _) => {
            let gpu = spread(runtime, Kind::Gpu, rank)?.ok_or_else(|| no_gpu(runtime))?;
            runtime.announce_choice(gpu.slot());
            Ok(gpu)
        }
        (_, Some(Ok(index))) => Device::listed(
            runtime,
            runtime.nth_gpu(index).map_err(Error::from_problem)?,
        )?
        .opened(),
        _ => Err(Error::new(
            ErrorKind::Environment,
            "this is not a device",
            "use `gpu`, `gpu:N` or `cpu`",
        )),
    }
}

fn no_gpu(runtime: &Runtime) -> Error {
    Error::from_problem(runtime.why_no_gpu()).context("no GPU can be used")
}

fn nothing_usable(runtime: &Runtime) -> Error {
    let reason = runtime.why_no_gpu();
    match Device::cpu() {
        Err(no_cpu) if reason.cause != loader::Cause::NoImage => {
            no_cpu.context(format_args!("no device can be used: {}", reason.message))
        }
        _ => Error::from_problem(reason).context("no device can be used"),
    }
}

fn number(name: &str, value: &str) -> Result<usize> {
    value.parse().map_err(|_| {
        Error::new(
            ErrorKind::Environment,
            format!("{name}={value} is not a number from 0 up"),
            format!("correct or unset {name}"),
        )
    })
}
