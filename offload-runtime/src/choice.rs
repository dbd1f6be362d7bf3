//! The ways to get a [`Device`].

use crate::{Device, Error, ErrorKind, Result};
use offload_sys::loader::{self, Runtime, Slot};

/// Where Open MPI, MPICH, MVAPICH and Slurm put a process's rank among those on its node. Slurm is
/// last, since a launcher inside a Slurm job inherits the job's value.
const LOCAL_RANK_VARIABLES: [&str; 4] = [
    "OMPI_COMM_WORLD_LOCAL_RANK",
    "MPI_LOCALRANKID",
    "MV2_COMM_WORLD_LOCAL_RANK",
    "SLURM_LOCALID",
];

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

    /// Like [`best`](Self::best), but spreads the MPI or Slurm ranks of a node over its GPUs.
    ///
    /// A process that no launcher started counts as rank 0.
    pub fn for_local_rank() -> Result<Self> {
        let setting = LOCAL_RANK_VARIABLES
            .iter()
            .find_map(|name| Some((name, variable(name)?)));
        choose(setting.map_or(Ok(0), |(name, value)| number(name, &value))?)
    }

    /// A GPU that the program has code for, or an error that says why there is none.
    pub fn gpu() -> Result<Self> {
        let runtime = runtime()?;
        let gpu = spread(&usable(runtime, Kind::Gpu)?, 0).ok_or_else(|| no_gpu(runtime))?;
        runtime.announce_choice(gpu.slot());
        Ok(gpu)
    }

    /// The host-offload device: the CPU, behind the same interface as a GPU.
    pub fn cpu() -> Result<Self> {
        let runtime = runtime()?;
        let slots = runtime.slots().map_err(Error::from_problem)?;
        let id = slots
            .iter()
            .position(|slot| *slot == Slot::Cpu)
            .ok_or_else(|| {
                let message = "this libomptarget has no host-offload device";
                Error::new(ErrorKind::NoDevice, message, "run `cargo offload doctor`")
            })?;
        Self::open(runtime, id)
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

fn usable(runtime: &'static Runtime, kind: Kind) -> Result<Vec<Device>> {
    let ids = 0..runtime.slots().map_err(Error::from_problem)?.len();
    let mut devices: Vec<_> = ids
        .filter_map(|id| Device::open(runtime, id).ok())
        .filter(|device| device.is_gpu() == (kind == Kind::Gpu))
        .collect();
    devices.sort_by_key(|device| match device.slot() {
        Slot::Gpu(gpu) => Some((gpu.vendor as u8, gpu.ordinal)),
        Slot::Cpu => None,
    });
    Ok(devices)
}

/// A rank's device, among those that the most libraries have code for.
fn spread(devices: &[Device], rank: usize) -> Option<Device> {
    let left_out = |device: &Device| device.runtime.libraries_left_out(device.id() as usize).ok();
    let fewest = devices.iter().map(left_out).min()?;
    let best: Vec<_> = devices
        .iter()
        .filter(|device| left_out(device) == fewest)
        .collect();
    Some(best[rank.checked_rem(best.len())?].clone())
}

fn choose(rank: usize) -> Result<Device> {
    let runtime = runtime()?;
    if let Some(wanted) = variable("OFFLOAD_DEVICE") {
        return named(runtime, &wanted, rank)
            .map_err(|error| error.context(format_args!("OFFLOAD_DEVICE={wanted}")));
    }
    if let Some(wanted) = variable("OMP_DEFAULT_DEVICE") {
        let device = Device::open(runtime, number("OMP_DEFAULT_DEVICE", &wanted)?);
        let device =
            device.map_err(|error| error.context(format_args!("OMP_DEFAULT_DEVICE={wanted}")))?;
        // Device 0 is the CPU just when no GPU opened, which is not what its user had in mind.
        if device.id() == 0 {
            runtime.announce_choice(device.slot());
        }
        return Ok(device);
    }
    let device = match spread(&usable(runtime, Kind::Gpu)?, rank) {
        Some(gpu) => gpu,
        None => {
            spread(&usable(runtime, Kind::Cpu)?, rank).ok_or_else(|| nothing_usable(runtime))?
        }
    };
    runtime.announce_choice(device.slot());
    Ok(device)
}

fn named(runtime: &'static Runtime, wanted: &str, rank: usize) -> Result<Device> {
    let wanted = wanted.to_lowercase();
    let gpus = usable(runtime, Kind::Gpu)?;
    match (
        wanted.as_str(),
        wanted.strip_prefix("gpu:").map(str::parse::<usize>),
    ) {
        ("cpu", _) => spread(&usable(runtime, Kind::Cpu)?, rank).map_or_else(Device::cpu, Ok),
        ("gpu", _) => spread(&gpus, rank).ok_or_else(|| no_gpu(runtime)),
        (_, Some(Ok(index))) => Device::open(
            runtime,
            runtime.nth_gpu(index).map_err(Error::from_problem)?,
        ),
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

fn variable(name: &str) -> Option<String> {
    Some(std::env::var_os(name)?.to_string_lossy().trim().to_owned())
        .filter(|value| !value.is_empty())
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
