//! What one argument becomes for the length of a call.

use super::Use;
use super::argument::Care;
use crate::mapping::{Claim, Extent, HostRange, Mirror};
use crate::memory::isolated::Isolated;
use crate::memory::raw::{self, Allocation, Association, Pages};
use crate::{Device, Error, ErrorKind, Result};
use std::ops::Range;
use std::ptr;
use std::sync::Arc;

/// An argument without its type. Its memory is borrowed for the call.
pub(super) struct Request<'a> {
    pub(super) name: &'static str,
    pub(super) start: *mut u8,
    pub(super) bytes: usize,
    pub(super) element_size: usize,
    pub(super) memory: Memory<'a>,
    pub(super) care: Care,
    pub(super) usage: Use,
}

pub(super) enum Memory<'a> {
    Host {
        /// How many bytes at the start no clause names.
        unmapped: usize,
    },
    Device {
        home: &'a Device,
        /// The host address that it is present under, if it has one.
        mapped: Option<*mut u8>,
    },
}

/// What one argument holds until the call ends.
#[derive(Default)]
pub(super) struct Loan {
    /// What the C code is given.
    pub(super) address: *mut u8,
    /// What that is on the device, if a region may translate it.
    on_device: Option<usize>,
    /// Its name, the device memory that regions may use, and the size of an element.
    pub(super) view: Option<(&'static str, Range<usize>, usize)>,
    // Fields drop in order: a mapping ends before another call can claim its addresses.
    association: Option<Association>,
    mirror: Option<Arc<Mirror>>,
    /// Whether the mirror is open for the whole call.
    is_resident: bool,
    claim: Option<Claim>,
    stand_in: Option<Pages>,
    /// A copy that the C code works on in place of a slice.
    isolated: Option<Isolated>,
    /// Likewise, on the device.
    staged: Option<Allocation>,
    /// The start and size of the memory that such a copy goes back to.
    original: Option<(*mut u8, usize)>,
    is_on_host: bool,
    is_in_place: bool,
}

impl Request<'_> {
    /// `others` are the call's earlier arguments. A device address has no extent: no clause maps it.
    pub(super) fn grant(
        &self,
        device: &Device,
        in_place: bool,
        others: &[Extent],
    ) -> Result<(Loan, Option<Extent>)> {
        let (mut loan, mut first) = (Loan::default(), 0);
        loan.is_on_host = matches!(self.memory, Memory::Host { .. });
        let is_taken = |address: usize| others.iter().any(|other| other.address == address);
        loan.address = match self.memory {
            Memory::Device { home, .. } if home != device => return Err(elsewhere(home, device)),
            _ if self.is_mapped_address() && self.bytes > 0 => {
                let copy = self.stage(device, &mut loan)?;
                // SAFETY: the copy is new, and no host memory has its addresses.
                loan.association =
                    Some(unsafe { Association::new(device, copy, copy, self.bytes)? });
                loan.on_device = Some(copy.addr());
                copy
            }
            Memory::Device { .. } if self.usage == Use::DeviceAddress => {
                loan.address = self.stage(device, &mut loan)?;
                return Ok((loan, None));
            }
            Memory::Host { .. } if self.usage == Use::DeviceAddress && self.bytes > 0 => {
                loan.address = self.stage(device, &mut loan)?;
                return Ok((loan, None));
            }
            _ if self.bytes == 0 && !self.care.is_isolated => {
                // The runtime would take an empty argument for whatever is mapped at its address.
                let unused = (0..8)
                    .map(|n| self.care.align << n)
                    .find(|at| !is_taken(*at));
                ptr::without_provenance_mut(unused.unwrap_or(self.care.align))
            }
            Memory::Host { unmapped } => {
                // A function that the pointer is handed to may have clauses of its own.
                if !matches!(self.usage, Use::Host | Use::HostAndRegions) && !self.care.is_handed_on
                {
                    first = unmapped;
                }
                self.lend_slice(device, in_place, [unmapped, first], &mut loan)?
            }
            // Sections are told apart by their pointers, so no two arguments get the same one.
            Memory::Device { mapped, .. } => {
                self.lend_buffer(device, mapped.filter(|at| !is_taken(at.addr())), &mut loan)?
            }
        };
        let address = loan.address.addr();
        let own = address..address + self.bytes;
        let extent = Extent {
            name: self.name,
            address,
            element_size: self.element_size,
            allowed: address + first..own.end,
            territory: loan.isolated.as_ref().map_or(own, Isolated::territory),
            is_resident: !loan.is_on_host || self.is_mapped_address(),
            on_device: loan.on_device,
            stays_mapped: !loan.is_on_host || loan.is_in_place,
            mirror: loan.mirror.clone(),
        };
        Ok((loan, Some(extent)))
    }

    /// Whether one function takes it for a device address, and another maps it.
    fn is_mapped_address(&self) -> bool {
        self.usage == Use::DeviceAddress && self.care.is_handed_on
    }

    fn is_aligned(&self) -> bool {
        self.start.addr().is_multiple_of(self.care.align)
    }

    fn original(&self) -> Option<(*mut u8, usize)> {
        self.care.is_writable.then_some((self.start, self.bytes))
    }

    /// No clause names the first `unmapped` bytes, and none in a callee the first `first`.
    fn lend_slice(
        &self,
        device: &Device,
        in_place: bool,
        [unmapped, first]: [usize; 2],
        loan: &mut Loan,
    ) -> Result<*mut u8> {
        let (usage, care) = (self.usage, self.care);
        let on_host = matches!(usage, Use::Host | Use::HostAndRegions);
        let mut range = HostRange {
            start: self.start,
            bytes: self.bytes,
            align: care.align,
            writable: care.is_writable,
        };
        let mut is_mapped = false;
        if self.bytes > 0 {
            let claim = loan.claim.insert(Claim::new(device, range, on_host)?);
            // What C code has mapped for itself behaves as OpenMP says: it is not copied again.
            is_mapped = usage != Use::Host
                && !claim.is_stand_in()
                && raw::is_present(device, self.start.wrapping_add(unmapped));
        }
        if !is_mapped && (care.is_isolated || (on_host && !self.is_aligned())) {
            // SAFETY: the slice is borrowed.
            let copy = unsafe { Isolated::copy_of(self.start, self.bytes, care.align)? };
            range.start = loan.isolated.insert(copy).start();
            loan.original = self.original();
            loan.claim = (self.bytes > 0)
                .then(|| Claim::new(device, range, true))
                .transpose()?;
        }
        let Some(claim) = &loan.claim else {
            return Ok(range.start);
        };
        let is_harmless = matches!(usage, Use::RegionsInPlace | Use::RegionsWithoutClause)
            && !care.is_copied
            && self.is_aligned();
        if usage == Use::Host {
        } else if is_mapped {
            let first = raw::mapped_address(device, self.start.wrapping_add(unmapped));
            loan.on_device = Some(first.wrapping_sub(unmapped));
        } else if in_place && is_harmless {
            loan.on_device = Some(range.start.addr());
            loan.is_in_place = true;
            // SAFETY: the slice is borrowed, and this device's memory is the host's.
            unsafe { claim.lend_in_place(device, range.start) };
        } else {
            let mirror = Arc::new(Mirror::new(device, range, first, claim.address)?);
            loan.view = Some((self.name, mirror.device_range(), self.element_size));
            loan.on_device = Some(mirror.on_device(0).addr());
            claim.watch(Arc::clone(&mirror));
            loan.is_resident = usage == Use::RegionsWithoutClause;
            loan.mirror = Some(mirror);
        }
        Ok(claim.address)
    }

    fn lend_buffer(
        &self,
        device: &Device,
        mapped: Option<*mut u8>,
        loan: &mut Loan,
    ) -> Result<*mut u8> {
        let (target, align) = (self.stage(device, loan)?, self.care.align);
        loan.on_device = Some(target.addr());
        let is_usable = |at: &*mut u8| loan.staged.is_none() && at.addr().is_multiple_of(align);
        if let Some(mapped) = mapped.filter(is_usable) {
            return Ok(mapped);
        }
        let stand_in = loan
            .stand_in
            .insert(Pages::reserve(self.bytes, align)?)
            .start();
        if self.bytes > 0 {
            // SAFETY: the pages are new, and the target is borrowed for the call or in the loan.
            loan.association =
                Some(unsafe { Association::new(device, stand_in, target, self.bytes)? });
        }
        Ok(stand_in)
    }

    /// The device memory that the code works on.
    fn stage(&self, device: &Device, loan: &mut Loan) -> Result<*mut u8> {
        let start = self.own_or_copy(device, loan)?;
        loan.view = Some((
            self.name,
            start.addr()..start.addr() + self.bytes,
            self.element_size,
        ));
        Ok(start)
    }

    /// The argument's own memory, unless that would not do.
    fn own_or_copy(&self, device: &Device, loan: &mut Loan) -> Result<*mut u8> {
        let is_usable = !loan.is_on_host && self.is_aligned() && !self.care.is_overwritten;
        if self.bytes == 0 || (is_usable && !self.is_mapped_address()) {
            return Ok(self.start);
        }
        let copy = Allocation::new(device, self.bytes, self.care.align)?;
        let start = loan.staged.insert(copy).start();
        loan.original = self.original();
        let from = (loan.home(device), self.start);
        // SAFETY: the copy is new and as large as the argument, which is borrowed.
        unsafe { raw::copy((Some(device), start), from, self.bytes)? };
        Ok(start)
    }
}

fn elsewhere(home: &Device, device: &Device) -> Error {
    Error::new(
        ErrorKind::WrongDevice,
        format!(
            "the buffer is on device {} ({home}), but the call is on device {} ({device})",
            home.id, device.id
        ),
        "copy it there with `to_device`, or call on the buffer's own device",
    )
}

impl Loan {
    /// Where the caller's memory is.
    fn home<'d>(&self, device: &'d Device) -> Option<&'d Device> {
        (!self.is_on_host).then_some(device)
    }

    /// Just before the call.
    pub(super) fn begin(&self) {
        if let Some(mirror) = self.mirror.as_ref().filter(|_| self.is_resident) {
            mirror.enter(&[mirror.whole()]);
        }
    }

    /// After a call that went well, puts its results where the caller expects them.
    pub(super) fn end(&self, device: &Device) -> Result<()> {
        if let Some(mirror) = &self.mirror {
            if self.is_resident {
                mirror.exit(&[mirror.whole()]);
            }
            mirror.close()?;
        }
        match (self.original, &self.isolated, &self.staged) {
            // SAFETY: the original is borrowed mutably, and the copy is as large and apart from it.
            (Some((to, bytes)), Some(copy), _) => unsafe {
                to.copy_from_nonoverlapping(copy.start(), bytes)
            },
            // SAFETY: as above.
            (Some((to, bytes)), _, Some(copy)) => unsafe {
                raw::copy((self.home(device), to), (Some(device), copy.start()), bytes)?;
            },
            _ => {}
        }
        Ok(())
    }
}

impl Drop for Loan {
    fn drop(&mut self) {
        if let Some(mirror) = &self.mirror {
            // A call that ran has taken its failure already.
            let _ = mirror.close();
        }
    }
}
