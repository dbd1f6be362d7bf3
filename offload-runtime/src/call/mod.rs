//! One call of a wrapper: the pointers that C is given, and what keeps them valid.

mod argument;
mod check;
mod exception;
mod handle;
mod int;
mod kinds;
mod loan;
mod panic;
mod program;

pub(crate) use argument::Seal;
pub use argument::{Argument, DeviceInput, DeviceOutput, Input, Output};
pub use check::{Check, infer};
pub use exception::Caught;
pub use handle::Handle;
pub use int::Int;
pub use kinds::{HostInput, HostOutput, SingleInput, SingleOutput};
pub use panic::Launch;
pub use program::{Strings, run_main};

use crate::mapping::{Extent, Extents, Frame, Record, observe_constructs};
use crate::{Device, Error, ErrorKind, Pod, Result};
use argument::Place;
use check::refuse;
use loan::{Loan, Memory, Request};
use offload_sys::loader::Library;
use std::mem::take;
use std::ops::Range;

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
    /// A clause says that it is a device address. A slice is copied there, and back.
    DeviceAddress,
    /// The same for a Rust kernel, which on `cpu` can work on the slice itself.
    RustKernel,
}

/// A call that is being set up. Its arguments stay borrowed for `'a`.
pub struct Call<'a> {
    device: &'a Device,
    function: &'static str,
    in_place: bool,
    loans: Vec<Loan>,
    extents: Vec<Extent>,
    records: Vec<Record>,
    /// The name and the value of each pointer of the records that C may change.
    pointers: Vec<(&'static str, usize)>,
}

/// Whether regions can work on the host's memory. The sanitizer must see the copies that a GPU would make.
fn shares_memory(device: &Device) -> bool {
    !device.is_gpu() && device.sanitizer().is_none()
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
            in_place: in_place && shares_memory(device),
            loans: Vec::new(),
            extents: Vec::new(),
            records: Vec::new(),
            pointers: Vec::new(),
        })
    }

    /// The pointer to give to C for the parameter `name`.
    pub fn pass<T: Pod>(
        &mut self,
        name: &'static str,
        argument: Argument<'a, T>,
        mut usage: Use,
    ) -> Result<*mut T> {
        let element_size = size_of::<T>();
        let (start, len, memory) = match argument.place {
            Place::Host {
                start,
                unmapped,
                len,
            } => {
                let unmapped = unmapped * element_size;
                (start, len, Memory::Host { unmapped })
            }
            Place::Device(span) => {
                let (home, mapped) = (span.device, span.mapped.map(<*mut T>::cast));
                (span.address, span.len, Memory::Device { home, mapped })
            }
        };
        if usage == Use::RustKernel {
            if matches!(memory, Memory::Host { .. }) && shares_memory(self.device) {
                return Ok(start);
            }
            usage = Use::DeviceAddress;
        }
        let request = Request {
            name,
            start: start.cast(),
            bytes: len * element_size,
            element_size,
            memory,
            care: argument.care,
            usage,
        };
        self.lend(&request).map(<*mut u8>::cast)
    }

    fn lend(&mut self, request: &Request) -> Result<*mut u8> {
        let name = request.name;
        let lent = request.grant(self.device, self.in_place, &self.extents);
        let (loan, extent) =
            lent.map_err(|error| refuse(self.function, error.context(format_args!("`{name}`"))))?;
        let address = loan.address;
        self.loans.push(loan);
        self.extents.extend(extent);
        Ok(address)
    }

    /// The pointer to give to C for a struct. It has pointers at `offsets`, which `fields` name.
    pub fn record<T>(
        &mut self,
        name: &'static str,
        value: &'a mut T,
        (offsets, fields): (&'static [usize], &[&'static str]),
        is_writable: bool,
    ) -> *mut T {
        let value = std::ptr::from_mut(value);
        let record = Record::new(value, offsets, is_writable);
        let own @ Range { start, .. } = record.addresses();
        self.extents.push(Extent {
            name,
            address: start,
            element_size: size_of::<T>(),
            allowed: own.clone(),
            territory: own,
            is_resident: false,
            on_device: None,
            stays_mapped: false,
            mirror: None,
        });
        if is_writable {
            (self.pointers).extend(fields.iter().copied().zip(record.targets()));
        }
        self.records.push(record);
        value
    }

    /// Makes the call, on the device.
    pub fn run<R>(self, function: impl FnOnce() -> R) -> Result<R> {
        self.run_catching(|_| function())
    }

    /// The same for a function that reports its exceptions.
    pub fn run_catching<R>(mut self, function: impl FnOnce(*mut Caught) -> R) -> Result<R> {
        let (mut function, mut value) = (Some(function), None);
        let result = self.run_checked(&mut |caught| value = function.take().map(|it| it(caught)));
        self.finish(result)?;
        Ok(value.expect("the call was made"))
    }

    /// The same for the loop of a Rust kernel.
    pub fn run_kernel<R>(mut self, function: impl FnOnce(&Launch) -> R) -> Result<R> {
        let (mut function, mut value) = (Some(function), None);
        let result = panic::catch(self.device, &mut |launch| {
            self.run_checked(&mut |_| value = function.take().map(|it| it(launch)))
        });
        self.finish(result)?;
        Ok(value.expect("the call was made"))
    }

    /// If the call went well, puts its results where the caller expects them.
    fn finish(self, result: Result<()>) -> Result<()> {
        let ended = result.and_then(|()| self.loans.iter().try_for_each(|it| it.end(self.device)));
        ended.map_err(|error| error.context(format_args!("`{}` failed", self.function)))
    }

    /// It is not generic, so that it is compiled once and not for each wrapper.
    #[inline(never)]
    fn run_checked(&mut self, function: &mut dyn FnMut(*mut Caught)) -> Result<()> {
        let (extents, records) = (take(&mut self.extents), take(&mut self.records));
        let enforced = Extents::enforce(self.device, extents, records, Frame::here());
        let mut caught = Caught::new();
        self.loans.iter().for_each(Loan::begin);
        let result = self.device.run(|| {
            if let Some(sanitizer) = self.device.sanitizer() {
                for (name, memory, element_size) in
                    self.loans.iter().filter_map(|loan| loan.view.as_ref())
                {
                    sanitizer.lend(name, memory, *element_size);
                }
            }
            function(&raw mut caught);
        });
        enforced.refusal().map_or(result, Err)?;
        caught.error.map_or(Ok(()), Err)?;
        self.check_pointers(enforced.records())
    }

    /// The Rust struct borrows its arrays, and cannot follow C to others.
    fn check_pointers(&self, records: &[Record]) -> Result<()> {
        let now = records
            .iter()
            .filter(|it| it.is_writable)
            .flat_map(Record::targets);
        match self
            .pointers
            .iter()
            .zip(now)
            .find(|(before, now)| before.1 != *now)
        {
            Some(((name, _), _)) => Err(Error::new(
                ErrorKind::Argument,
                format!("it left `{name}` pointing to other memory"),
                "swap copies of the pointers, or put them back before the function returns",
            )),
            None => Ok(()),
        }
    }
}
