//! One call of a wrapper: the pointers that C is given, and what keeps them valid.

mod argument;
mod check;
mod int;

pub(crate) use argument::Seal;
pub use argument::{Argument, DeviceInput, DeviceOutput, Input, Output};
pub use check::{Check, infer};
pub use int::Int;

use crate::mapping::{Claim, HostRange, Mirror, observe_constructs};
use crate::memory::Span;
use crate::memory::raw::{self, Association, Pages};
use crate::{Device, Error, ErrorKind, Pod, Result};
use argument::Place;
use check::refuse;
use offload_sys::loader::Library;
use std::ptr;
use std::sync::Arc;

/// What the C function does with a pointer.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Use {
    /// It only reads or writes elements on the host.
    Host,
    /// The host uses it, and it may be mapped too.
    HostAndRegions,
    /// Only regions use it, and not all that they write is copied back.
    Regions,
    /// Only regions use it, and the result is the same if they work on the host's memory.
    RegionsInPlace,
    /// Only regions use it, and none has a clause for it.
    RegionsWithoutClause,
    /// A clause says that it is a device address.
    DeviceAddress,
}

/// What one argument holds until the call ends.
#[derive(Default)]
struct Loan {
    // Fields drop in order: a mapping ends before another call can claim its addresses.
    association: Option<Association>,
    mirror: Option<Arc<Mirror>>,
    /// Whether the mirror is open for the whole call.
    is_resident: bool,
    claim: Option<Claim>,
    stand_in: Option<Pages>,
}

impl Drop for Loan {
    fn drop(&mut self) {
        if let Some(mirror) = &self.mirror {
            // A call that ran has taken its failure already.
            let _ = mirror.close();
        }
    }
}

/// A call that is being set up. Its arguments stay borrowed for `'a`.
pub struct Call<'a> {
    device: &'a Device,
    function: &'static str,
    in_place: bool,
    loans: Vec<Loan>,
}

impl<'a> Call<'a> {
    /// With `in_place`, a host-offload device may work on the caller's slices.
    pub fn new(
        device: &'a Device,
        library: &Library,
        function: &'static str,
        in_place: bool,
    ) -> Result<Self> {
        // Asking for the runtime registers a library that was loaded after the device was opened.
        offload_sys::loader::runtime()
            .and_then(|runtime| runtime.check(library, device.id.into()))
            .map_err(|problem| refuse(function, Error::from_problem(problem)))?;
        observe_constructs();
        Ok(Self {
            device,
            function,
            in_place: in_place && !device.is_gpu(),
            loans: Vec::new(),
        })
    }

    /// The pointer to give to C for the parameter `name`.
    pub fn pass<T: Pod>(
        &mut self,
        name: &str,
        argument: Argument<'a, T>,
        usage: Use,
    ) -> Result<*mut T> {
        let address = match argument.0 {
            Place::Host {
                start,
                unmapped,
                len,
                writable,
            } => match HostRange::new(start, len, writable) {
                Some(range) => self
                    .lend(range, unmapped * size_of::<T>(), usage)
                    .map(<*mut u8>::cast),
                // The runtime would take an empty slice for whatever is mapped at its address.
                None => Ok(ptr::dangling_mut()),
            },
            Place::Device(span) => self.resident(span, usage),
        };
        address.map_err(|error| refuse(self.function, error.context(format_args!("`{name}`"))))
    }

    fn lend(&mut self, range: HostRange, unmapped: usize, usage: Use) -> Result<*mut u8> {
        let device = self.device;
        let claim = Claim::new(
            device,
            range,
            matches!(usage, Use::Host | Use::HostAndRegions),
        )?;
        let address = claim.address;
        let mut loan = Loan::default();
        let claim = loan.claim.insert(claim);
        // What C code has mapped for itself behaves as OpenMP says: it is not copied again.
        if usage == Use::Host
            || (!claim.is_stand_in() && raw::is_present(device, address.wrapping_add(unmapped)))
        {
        } else if self.in_place && matches!(usage, Use::RegionsInPlace | Use::RegionsWithoutClause)
        {
            // SAFETY: the address is claimed, and this device's memory is the host's.
            loan.association =
                Some(unsafe { Association::new(device, address, range.start, range.bytes)? });
        } else {
            // A function that the pointer is handed to may have clauses of its own.
            let first = if usage == Use::HostAndRegions {
                0
            } else {
                unmapped
            };
            let mirror = Arc::new(Mirror::new(device, range, first, address)?);
            claim.watch(Arc::clone(&mirror));
            loan.is_resident = usage == Use::RegionsWithoutClause;
            loan.mirror = Some(mirror);
        }
        self.loans.push(loan);
        Ok(address)
    }

    fn resident<T: Pod>(&mut self, span: Span<T>, usage: Use) -> Result<*mut T> {
        let (device, home) = (self.device, span.device);
        if home != device {
            return Err(Error::new(
                ErrorKind::WrongDevice,
                format!(
                    "the buffer is on device {} ({home}), but the call is on device {} ({device})",
                    home.id, device.id
                ),
                "copy it there with `to_device`, or call on the buffer's own device",
            ));
        }
        match span.mapped {
            _ if usage == Use::DeviceAddress => Ok(span.address),
            _ if span.bytes() == 0 => Ok(ptr::dangling_mut()),
            Some(mapped) => Ok(mapped),
            None => {
                let mut loan = Loan::default();
                let stand_in = loan
                    .stand_in
                    .insert(Pages::reserve(span.bytes(), align_of::<T>())?)
                    .start();
                // SAFETY: the pages are new, and the span is borrowed for the call.
                loan.association = Some(unsafe {
                    Association::new(device, stand_in, span.address.cast(), span.bytes())?
                });
                self.loans.push(loan);
                Ok(stand_in.cast())
            }
        }
    }

    /// Makes the call, on the device.
    pub fn run<R>(self, function: impl FnOnce() -> R) -> Result<R> {
        let mirrors = || {
            self.loans
                .iter()
                .filter_map(|loan| Some((loan.mirror.as_ref()?, loan.is_resident)))
        };
        let resident =
            || mirrors().filter_map(|(mirror, is_resident)| is_resident.then_some(mirror));
        resident().for_each(|mirror| mirror.enter(&[mirror.whole()]));
        let result = self.device.run(function).and_then(|value| {
            resident().for_each(|mirror| mirror.exit(&[mirror.whole()]));
            mirrors()
                .try_for_each(|(mirror, _)| mirror.close())
                .map(|()| value)
        });
        result.map_err(|error| error.context(format_args!("`{}` failed", self.function)))
    }
}
