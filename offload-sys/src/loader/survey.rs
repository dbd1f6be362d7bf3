//! Which devices can be used, and the reason for each that cannot.

use super::built::READS_LAST_ISA;
use super::library::{Library, best_image};
use super::problem::say;
use super::process::{DeviceId, OpenDevices};
use super::{Cause, Problem, Runtime, environment, numbers};
use offload_gpu::{Absence, Gpu, Vendor};
use std::sync::{Once, OnceLock};

pub(super) const VENDORS: [Vendor; 2] = [Vendor::Nvidia, Vendor::Amd];

/// What is behind one of OpenMP's device numbers.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Slot {
    /// A GPU.
    Gpu(Gpu),
    /// One of the host-offload devices.
    Cpu,
}

impl Slot {
    /// `sm_90`, `gfx90a` or `cpu`.
    pub fn arch(&self) -> &str {
        match self {
            Self::Gpu(gpu) => &gpu.arch,
            Self::Cpu => "cpu",
        }
    }
}

impl std::fmt::Display for Slot {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match self {
            Self::Gpu(gpu) => gpu.fmt(f),
            Self::Cpu => f.write_str("host-offload device (cpu)"),
        }
    }
}

/// The machine's GPUs. A driver is slow to start, so each is asked only when needed.
#[derive(Default)]
pub(super) struct Survey([OnceLock<Result<Vec<Gpu>, Absence>>; 2]);

impl Survey {
    pub(super) fn gpus(&self, vendor: Vendor) -> &Result<Vec<Gpu>, Absence> {
        self.0[vendor as usize].get_or_init(|| vendor.gpus())
    }

    pub(super) fn all_gpus(&self) -> impl Iterator<Item = &Gpu> {
        VENDORS
            .into_iter()
            .flat_map(|vendor| self.gpus(vendor).iter().flatten())
    }

    pub(super) fn slots(&self, open: &OpenDevices) -> Result<Vec<Slot>, Problem> {
        let slot = |id: &DeviceId| match *id == DeviceId::CPU {
            true => Some(Slot::Cpu),
            false => self
                .all_gpus()
                .find(|gpu| DeviceId::of(gpu) == *id)
                .cloned()
                .map(Slot::Gpu),
        };
        open.ids[..open.count]
            .iter()
            .map(slot)
            .collect::<Option<_>>()
            .ok_or_else(|| {
                Problem::new(
                    Cause::Runtime,
                    "the machine's GPUs changed while the program ran",
                    "restart the program",
                )
            })
    }
}

impl Runtime {
    /// The runtime's devices, by OpenMP's number: GPUs first. It is an error if offloading is off.
    pub fn slots(&self) -> Result<&[Slot], Problem> {
        if self.disabled {
            let message = "OMP_TARGET_OFFLOAD=disabled turns every device off";
            return Err(Problem::new(
                Cause::NoDevice,
                message,
                "unset OMP_TARGET_OFFLOAD",
            ));
        }
        Ok(&self.slots)
    }

    /// The libraries that decide which devices are of use: those linked with this loader, or if
    /// there are none, those of the whole process.
    fn program(&self) -> Vec<&'static Library> {
        let with_code = |all: Vec<&'static Library>| {
            Vec::from_iter(all.into_iter().filter(|library| library.has_device_code()))
        };
        Some(with_code(Library::own()))
            .filter(|own| !own.is_empty())
            .unwrap_or_else(|| with_code(self.process.libraries()))
    }

    /// How many of the program's libraries have no code for device `id`. It is an error if that is
    /// all of them.
    pub fn libraries_left_out(&self, id: usize) -> Result<usize, Problem> {
        let slot = self.slot(id as i64)?;
        let program = self.program();
        let left_out = program
            .iter()
            .filter(|library| !library.runs_on(id))
            .count();
        if left_out > 0 && left_out == program.len() {
            return Err(no_image(&program, slot));
        }
        Ok(left_out)
    }

    /// Whether `library` can launch on device `id`.
    pub fn check(&self, library: &Library, id: i64) -> Result<(), Problem> {
        let slot = self.slot(id)?;
        if library.runs_on(id as usize) {
            Ok(())
        } else {
            Err(no_image(&[library], slot))
        }
    }

    /// The device with OpenMP's number `id`.
    pub fn slot(&self, id: i64) -> Result<&Slot, Problem> {
        let slots = self.slots()?;
        usize::try_from(id)
            .ok()
            .and_then(|id| slots.get(id))
            .ok_or_else(|| numbers::no_such_device(id, slots.len()))
    }

    /// The machine's GPUs that the runtime has no number for.
    pub(super) fn closed_gpus(&self) -> impl Iterator<Item = Slot> {
        let all = self.survey.all_gpus().cloned().map(Slot::Gpu);
        all.filter(|slot| !self.slots.contains(slot))
    }

    /// Why each of the machine's GPUs is not of use, and `with_absent`, why a vendor that the
    /// program has code for shows none.
    fn unused_gpus(&self, with_absent: bool) -> Vec<Problem> {
        let program = self.program();
        let images: Vec<_> = program
            .iter()
            .flat_map(|library| library.images())
            .collect();
        let mut reasons = Vec::new();
        for vendor in VENDORS {
            match self.survey.gpus(vendor) {
                Ok(gpus) => {
                    reasons.extend(gpus.iter().filter_map(|gpu| self.why_unused(gpu, &program)))
                }
                Err(absence)
                    if with_absent
                        && images
                            .iter()
                            .any(|image| Vendor::of_arch(image.arch) == Some(vendor)) =>
                {
                    reasons.push(absent(vendor, absence));
                }
                Err(_) => {}
            }
        }
        reasons.dedup_by(|a, b| a.message == b.message);
        reasons
    }

    fn why_unused(&self, gpu: &Gpu, program: &[&Library]) -> Option<Problem> {
        let slot = Slot::Gpu(gpu.clone());
        if let Some(id) = self.slots.iter().position(|open| *open == slot) {
            let known = self.contexts[id]
                .as_ref()
                .and_then(|context| context.known_problem());
            return self.libraries_left_out(id).err().or(known.cloned());
        }
        if gpu.arch != Gpu::UNKNOWN_ARCH
            && program
                .iter()
                .all(|library| best_image(&library.images(), &gpu.arch).is_none())
        {
            return Some(no_image(program, &slot));
        }
        if let Some(obstacle) = gpu.obstacle(READS_LAST_ISA) {
            return Some(Problem::new(
                Cause::NoDevice,
                obstacle.message,
                obstacle.help,
            ));
        }
        Some(Problem::new(
            Cause::NoDevice,
            format!("the runtime did not open {gpu}"),
            "check that the GPU is free and that its driver works; if this is a shared library, load it before any other runs a region",
        ))
    }

    /// OpenMP's number for the machine's GPU `index`, counted as the drivers list them.
    pub fn nth_gpu(&self, index: usize) -> Result<usize, Problem> {
        let gpus: Vec<_> = self.survey.all_gpus().collect();
        let Some(gpu) = gpus.get(index) else {
            let Some(last) = gpus.len().checked_sub(1) else {
                return Err(self.why_no_gpu());
            };
            let listed = Vec::from_iter(gpus.iter().map(ToString::to_string)).join(", ");
            let message = format!("there is no GPU {index}: the machine has {listed}");
            return Err(Problem::new(
                Cause::NoDevice,
                message,
                format!("use a number from 0 to {last}"),
            ));
        };
        let open = self
            .slots()?
            .iter()
            .position(|slot| matches!(slot, Slot::Gpu(open) if open == *gpu));
        open.ok_or_else(|| {
            self.why_unused(gpu, &self.program())
                .unwrap_or_else(|| self.why_no_gpu())
        })
    }

    /// Why no GPU is of use.
    pub fn why_no_gpu(&self) -> Problem {
        if self.keeps_gpus_closed() {
            let message = "OFFLOAD_DEVICE=cpu keeps every GPU closed";
            return Problem::new(Cause::NoDevice, message, "unset OFFLOAD_DEVICE");
        }
        let mut reasons = self.unused_gpus(true);
        if reasons.is_empty() {
            reasons.extend(VENDORS.iter().filter_map(|vendor| {
                Some(absent(*vendor, self.survey.gpus(*vendor).as_ref().err()?))
            }));
        }
        join(reasons).unwrap_or_else(|| {
            Problem::new(
                Cause::NoDevice,
                "there are no more GPUs",
                "run `cargo offload doctor`",
            )
        })
    }

    fn keeps_gpus_closed(&self) -> bool {
        self.gpu_count == 0 && self.wanted_device == "cpu"
    }

    /// Checks and announces a device that C gets because Rust has chosen none.
    pub(super) fn accept_default(&self, slot: &Slot) -> Result<(), Problem> {
        if self.gpu_count == 0 && self.wanted_device.starts_with("gpu") {
            let mut problem = self.why_no_gpu();
            problem.message = format!(
                "OFFLOAD_DEVICE={}: no GPU can be used: {}",
                self.wanted_device, problem.message
            );
            return Err(problem);
        }
        static SAID: Once = Once::new();
        if let Some(Ok(index)) = self.wanted_device.strip_prefix("gpu:").map(str::parse) {
            let wanted = self.nth_gpu(index)?;
            if self.slots[wanted] != *slot {
                SAID.call_once(|| {
                    say(format_args!(
                        "OFFLOAD_DEVICE=gpu:{index} steers `Device::best()`, and a region outside `run` uses another GPU (help: set OMP_DEFAULT_DEVICE={wanted}, or call it inside `Device::best()?.run`)"
                    ));
                });
            }
        }
        self.announce_choice(slot);
        Ok(())
    }

    /// Says, once, which GPUs were passed over in choosing `chosen`, and why.
    pub fn announce_choice(&self, chosen: &Slot) {
        static ANNOUNCED: Once = Once::new();
        if self.keeps_gpus_closed() {
            return;
        }
        ANNOUNCED.call_once(|| {
            // A program for several vendors is not at fault when one of them serves it.
            let mut reasons = self.unused_gpus(*chosen == Slot::Cpu);
            if let Some(id) = environment::default_device()
                && *chosen == Slot::Cpu
                && (1..=id).contains(&(self.gpu_count as i64))
            {
                reasons.push(Problem::new(
                    Cause::NoDevice,
                    format!("OMP_DEFAULT_DEVICE={id} is past the last GPU"),
                    format!(
                        "use a number below {}, or OFFLOAD_DEVICE=cpu",
                        self.gpu_count
                    ),
                ));
            }
            if let Some(reason) = join(reasons) {
                say(format_args!(
                    "using {chosen}: {} (help: {})",
                    reason.message, reason.help
                ));
            }
        });
    }
}

/// One problem that lists them all, with the first one's help.
fn join(reasons: Vec<Problem>) -> Option<Problem> {
    let message = Vec::from_iter(reasons.iter().map(|reason| reason.message.as_str())).join("; ");
    reasons
        .into_iter()
        .next()
        .map(|first| Problem { message, ..first })
}

fn absent(vendor: Vendor, absence: &Absence) -> Problem {
    let help = match absence {
        Absence::Hidden(_) => format!("unset {}", vendor.visibility_variable()),
        Absence::Broken(_) => format!("repair or reinstall the {vendor} driver"),
        Absence::NoDriver(_) | Absence::NoGpu(_) => {
            "run on a machine with a GPU and its driver, or choose the CPU with OFFLOAD_DEVICE=cpu"
                .to_owned()
        }
    };
    Problem::new(Cause::NoDevice, absence.to_string(), help)
}

fn no_image(libraries: &[&Library], device: &Slot) -> Problem {
    let mut archs = Vec::new();
    for image in libraries.iter().flat_map(|library| library.images()) {
        if !archs.contains(&image.arch) {
            archs.push(image.arch);
        }
    }
    let names: Vec<_> = libraries
        .iter()
        .map(|library| format!("`{}`", library.name()))
        .collect();
    let message = match names.len() {
        0 => format!("the program has no code for {device}"),
        1 => format!(
            "{} has code for {}, and none for {device}",
            names[0],
            archs.join(", ")
        ),
        _ => format!(
            "{} have code for {}, and none for {device}",
            names.join(", "),
            archs.join(", ")
        ),
    };
    archs.insert(0, device.arch());
    Problem::new(
        Cause::NoImage,
        message,
        format!("rebuild with OFFLOAD_ARCH={}", archs.join(",")),
    )
}
