//! The device numbers that C and C++ see.
//!
//! The runtime numbers its GPUs, then its host-offload devices, then the host. Code that spreads work
//! over `omp_get_num_devices()` would put some on the other kind, so it sees only the kind that Rust
//! chose for it, and the host after those.

use super::problem::say;
use super::{Cause, Problem, Runtime, environment};
use std::ffi::c_int;
use std::sync::Once;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering};

/// OpenMP 5.2's `omp_initial_device`, which every routine takes for the host.
const INITIAL_DEVICE: i64 = -1;

/// A thread's default device is the one setting that a team inherits. It is normally the runtime's
/// own number. Where that would lose the view, it has this bit, the view's `home` from bit 16 on, and
/// C's number in the low bits.
const PACKED: c_int = 1 << 30;

/// Bit N says that Rust has asked for device N's number, and so may hand it to C.
static NAMED: AtomicU64 = AtomicU64::new(0);
/// Whether C has been told that the host follows the GPUs. That is also the first host-offload
/// device's number, which then no longer names it.
static HOST_IS_TOLD: AtomicBool = AtomicBool::new(false);

fn is_named(id: usize) -> bool {
    NAMED.load(Ordering::Relaxed) >> id & 1 != 0
}

/// The devices as one thread sees them.
#[derive(Clone, Copy, Debug)]
pub(super) struct View {
    gpus: usize,
    /// How many devices the runtime has, which is also its number for the host.
    total: usize,
    /// The runtime's number for the device that Rust chose.
    home: usize,
}

impl View {
    /// The host-offload devices, if they are what it shows and GPUs come before them.
    fn cpus(self) -> Option<std::ops::Range<usize>> {
        Some(self.gpus..self.total).filter(|cpus| self.gpus > 0 && cpus.contains(&self.home))
    }

    /// How many devices it shows, which is also its number for the host.
    pub(super) fn count(self) -> usize {
        match self.cpus() {
            // Rust may pass `Device::id` to C, so that number must not be the host's.
            Some(cpus) => cpus.len() - usize::from(cpus.len() == self.home),
            None if self.gpus > 0 => self.gpus,
            None => self.total,
        }
    }

    /// [`count`](Self::count), for C.
    pub(super) fn tell_count(self) -> usize {
        if self.cpus().is_none() {
            HOST_IS_TOLD.store(true, Ordering::Relaxed);
        }
        self.count()
    }

    /// The host-offload device that Rust means by `number`, where the GPUs are shown.
    fn named_cpu(self, number: i64) -> Option<usize> {
        let cpus = self.gpus..self.total;
        let id = usize::try_from(number).ok()?;
        (self.gpus > 0 && !cpus.contains(&self.home) && cpus.contains(&id) && is_named(id))
            .then_some(id)
    }

    /// Says, once, that a construct runs on the host under a number that has two meanings.
    pub(super) fn mention_if_ambiguous(self, number: i64) {
        static SAID: Once = Once::new();
        if self.named_cpu(number).is_some() {
            SAID.call_once(|| {
                say(format_args!(
                    "`device({number})` is the host here, though a host-offload device has that `id()` too (help: to use that device, make the call inside its `run`)"
                ));
            });
        }
    }

    /// C's number for one of the runtime's. Host-offload devices keep theirs where it is low enough.
    pub(super) fn number(self, id: usize) -> usize {
        match self.cpus() {
            _ if id == self.total => self.count(),
            Some(cpus) => id % cpus.len(),
            None => id,
        }
    }

    /// The runtime's number for one of C's.
    fn find(self, number: i64) -> Option<usize> {
        let count = self.count();
        let is_free = |id: &usize| *id != count || !HOST_IS_TOLD.load(Ordering::Relaxed);
        if let Some(id) = self.named_cpu(number).filter(is_free) {
            return Some(id);
        }
        if number == count as i64 || number == INITIAL_DEVICE {
            return Some(self.total);
        }
        let number = usize::try_from(number).ok()?;
        match self.cpus() {
            Some(_) if number == self.home => Some(number),
            _ if number > count => None,
            Some(mut cpus) => cpus.find(|id| self.number(*id) == number),
            None => Some(number),
        }
    }

    /// Like [`find`](Self::find), with an error for a number that names nothing.
    pub(super) fn id(self, number: i64) -> Result<usize, Problem> {
        self.find(number)
            .ok_or_else(|| no_such_device(number, self.count()))
    }

    /// What libomp stores for a default device of this number.
    fn pack(self, number: c_int) -> c_int {
        match self.find(number.into()) {
            Some(id) if self.cpus().is_none() || id == self.home => id as c_int,
            _ => {
                let number = number.clamp(i16::MIN.into(), i16::MAX.into());
                PACKED | (self.home as c_int) << 16 | number & 0xffff
            }
        }
    }

    /// The view, and C's number for the default device, from what libomp stores.
    fn unpack(gpus: usize, total: usize, stored: c_int) -> (Self, i64) {
        let view = |home| Self { gpus, total, home };
        match usize::try_from(stored) {
            Ok(id) if id <= total => (view(id), view(id).number(id) as i64),
            Ok(packed) if stored & PACKED != 0 => {
                (view(packed >> 16 & 0xff), (stored as i16).into())
            }
            _ => (view(0), stored.into()),
        }
    }
}

pub(super) fn no_such_device(number: i64, count: usize) -> Problem {
    Problem::new(
        Cause::NoDevice,
        format!("there is no device {number}: the program has {count}, numbered from 0"),
        "check OMP_DEFAULT_DEVICE, and the `device` clause if there is one",
    )
}

impl Runtime {
    /// Lets C use the runtime's number for a host-offload device, wherever it is called from.
    pub fn name_device(&self, id: usize) {
        NAMED.fetch_or(1 << id, Ordering::Relaxed);
    }

    fn stored_default(&self) -> c_int {
        // SAFETY: it only reads a number.
        unsafe { self.api.omp_get_default_device() }
    }

    /// This thread's view, and its default device's number there.
    pub(super) fn view(&self) -> (View, i64) {
        View::unpack(self.gpu_count, self.slots.len(), self.stored_default())
    }

    /// The runtime's number for this thread's default device.
    pub(super) fn default_device(&self) -> Result<usize, Problem> {
        let (stored, total) = (self.stored_default(), self.slots.len());
        // The variable is meant to choose a device, so it does not get the host.
        if stored as usize == total && environment::default_device() == Some(stored.into()) {
            return Err(no_such_device(stored.into(), total));
        }
        match View::unpack(self.gpu_count, total, stored) {
            _ if stored as usize == total => Ok(total),
            (view, number) => view.id(number),
        }
    }

    pub(super) fn set_default_device(&self, number: c_int) {
        // SAFETY: it only stores a number for this thread.
        unsafe { self.api.omp_set_default_device(self.view().0.pack(number)) };
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_view_shows_one_kind_and_outlasts_a_change_of_default() {
        for (gpus, total) in (0..10).map(|gpus| (gpus, gpus + 4)) {
            for home in 0..total {
                let (view, default) = View::unpack(gpus, total, home as c_int);
                let count = view.count() as i64;
                assert!(default < count, "{view:?}");
                assert_eq!(
                    [view.find(default), view.find(home as i64)],
                    [Some(home); 2]
                );
                assert_eq!([view.find(count), view.find(-1)], [Some(total); 2]);
                assert_eq!(view.find(count + 1).filter(|id| *id != home), None);
                assert!(if home < gpus {
                    count == gpus as i64
                } else {
                    count >= 3
                });
                for number in 0..count {
                    let id = view.find(number).unwrap();
                    assert!(id < total && (id < gpus) == (home < gpus), "{view:?}");
                    assert_eq!(view.number(id) as i64, number);
                }
                for number in (-3..20).filter(|number| ![-1, home as i64].contains(number)) {
                    let (later, default) = View::unpack(gpus, total, view.pack(number as c_int));
                    assert_eq!(default, number, "{view:?}");
                    assert!((-3..20).all(|any| later.find(any) == view.find(any)));
                }
            }
        }
    }
}
