//! How long a device's kernels and copies took.

use crate::{Device, Result};
use offload_sys::loader::stopwatch;
use std::time::Duration;

/// What [`Device::time`] has measured, with the host's clock.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Timing {
    /// How many kernels were launched.
    pub launches: usize,
    /// The sum of the times from each launch until the host knew that the kernel had ended.
    ///
    /// It includes the launch itself, any wait for other work on the GPU, and loading a library's code
    /// at its first kernel. It also includes what a region maps that is no wrapper's argument, such as
    /// a reduction's result or the arrays of a call through `sys`.
    pub kernels: Duration,
    /// The time spent on copying wrappers' slices, scoped mappings and buffers.
    pub copies: Duration,
}

impl Device {
    /// Runs `body`, and measures the kernels and copies that this thread asks of this device meanwhile.
    ///
    /// ```ignore
    /// let ((), timing) = device.time(|| kernels::saxpy(&device, 2.0, &x, &mut y))?;
    /// println!("{:?} in the kernel, {:?} in copies", timing.kernels, timing.copies);
    /// ```
    ///
    /// Other threads' work is left out, so time a task inside its closure. A `nowait` region that
    /// this thread launches is waited for. Calls may nest.
    pub fn time<T>(&self, body: impl FnOnce() -> Result<T>) -> Result<(T, Timing)> {
        let (result, times) = stopwatch::measure(self.id as usize, body);
        let timing = Timing {
            launches: times.launches,
            kernels: times.kernels,
            copies: times.copies,
        };
        Ok((result?, timing))
    }
}
