//! The memory that one thread sees.

use super::Grid;
use super::shared::SharedMemory;
use crate::memory::{POISON, out_of_bounds};
use crate::program::{Access, window};
use crate::ptx::Space;
use crate::status::{Checked, Fault, Status};
use std::ops::Range;

/// The most local memory that a thread of a real GPU can have.
const LOCAL_LIMIT: usize = 512 << 10;
/// What a local object costs beyond its size, so that endless recursion meets the limit.
const OBJECT_OVERHEAD: usize = 16;

/// A thread's local memory: a stack of objects, each with bounds of its own.
#[derive(Default)]
pub(super) struct Locals {
    pub(super) bytes: Vec<u8>,
    pub(super) objects: Vec<Range<usize>>,
}

impl Locals {
    /// Makes an object, and returns its address.
    pub(super) fn push(&mut self, size: usize) -> Checked<u64> {
        let (start, index) = (self.bytes.len(), self.objects.len());
        if size.saturating_add(start + index * OBJECT_OVERHEAD) > LOCAL_LIMIT {
            return Err(Fault::new(Status::ILLEGAL_ADDRESS, "the stack overflows"));
        }
        self.bytes.resize(start + size, POISON);
        self.objects.push(start..start + size);
        Ok(window::address_of(
            window::LOCAL,
            window::LOCAL_STRIDE,
            index,
        ))
    }

    pub(super) fn truncate(&mut self, objects: usize) {
        self.objects.truncate(objects);
        self.bytes
            .truncate(self.objects.last().map_or(0, |last| last.end));
    }

    #[inline]
    fn bytes(&mut self, address: u64, size: usize) -> Checked<&mut [u8]> {
        let (index, offset) = window::object_at(address, window::LOCAL_STRIDE);
        let place = match self.objects.get(index) {
            Some(object) if offset >= 0 && offset as usize + size <= object.len() => {
                return Ok(&mut self.bytes[object.start + offset as usize..][..size]);
            }
            Some(object) => out_of_bounds(offset, "a stack frame", object.len() as u64),
            None => "are not on this thread's stack".to_owned(),
        };
        Err(Fault::new(
            Status::ILLEGAL_ADDRESS,
            format!("{size} bytes {place}"),
        ))
    }
}

pub(super) struct Spaces<'s, 'a> {
    pub(super) grid: &'s mut Grid<'a>,
    pub(super) shared: &'s mut SharedMemory,
    pub(super) locals: &'s mut Locals,
    pub(super) thread: usize,
}

impl Spaces<'_, '_> {
    #[inline(always)]
    fn bytes(&mut self, address: u64, size: usize) -> Checked<&mut [u8]> {
        match address & window::MASK {
            window::LOCAL => self.locals.bytes(address, size),
            window::SHARED => self.shared.bytes(&self.grid.launch.program, address, size),
            _ => {
                let hardware = &mut self.grid.hardware;
                hardware.memory.bytes(hardware.gpu, address, size)
            }
        }
    }

    /// A load by the driver's own functions.
    pub(super) fn read(&mut self, address: u64, size: u8) -> Checked<u64> {
        Ok(read(self.bytes(address, size.into())?))
    }

    pub(super) fn string(&mut self, address: u64, limit: usize) -> Checked<Vec<u8>> {
        let mut text = Vec::new();
        while text.len() < limit {
            match self.read(address.wrapping_add(text.len() as u64), 1)? {
                0 => break,
                byte => text.push(byte as u8),
            }
        }
        Ok(text)
    }

    #[inline(always)]
    pub(super) fn load(&mut self, access: Access, address: u64, step: usize) -> Checked<u64> {
        let (address, size) = (generic(access, address)?, usize::from(access.size));
        let value = if address & window::MASK == window::KERNEL_PARAMETERS {
            let parameters = &self.grid.launch.parameters;
            let offset = (address & !window::MASK) as usize;
            read(parameters.get(offset..offset + size).ok_or_else(|| {
                Fault::new(
                    Status::ILLEGAL_ADDRESS,
                    "a read past the kernel's parameters",
                )
            })?)
        } else {
            read(self.bytes(address, size)?)
        };
        self.record(access, address, step, false)?;
        let spare = if access.is_signed { 64 - 8 * size } else { 0 };
        Ok(((value << spare) as i64 >> spare) as u64)
    }

    /// Replaces a value with a function of it, and returns the old one.
    #[inline(always)]
    pub(super) fn update(
        &mut self,
        access: Access,
        address: u64,
        step: usize,
        new: impl FnOnce(u64) -> u64,
    ) -> Checked<u64> {
        let address = generic(access, address)?;
        let bytes = self.bytes(address, access.size.into())?;
        let old = read(bytes);
        write(bytes, new(old));
        // A store of the value that is already there can neither end a wait nor spoil a result.
        if read(bytes) != old && address & window::MASK != window::LOCAL {
            self.grid.watchdog.has_progressed = true;
            self.record(access, address, step, true)?;
        }
        if access.is_ordered {
            self.shared.end_epoch(self.thread);
        }
        Ok(old)
    }

    #[inline(always)]
    fn record(&mut self, access: Access, address: u64, step: usize, is_write: bool) -> Checked {
        let is_plain_and_shared = address & window::MASK == window::SHARED && !access.is_ordered;
        if !(is_plain_and_shared && self.grid.hardware.checks_races) {
            return Ok(());
        }
        let (program, range) = (&self.grid.launch.program, (address, access.size.into()));
        self.shared
            .record(program, (self.thread, step), range, is_write)
    }
}

/// The generic form of an address, which must be aligned and in the instruction's space.
#[inline(always)]
fn generic(access: Access, address: u64) -> Checked<u64> {
    let (address, is_in_space) = match access.space {
        Space::Shared => (window::SHARED | address & 0xffff_ffff, true),
        Space::Global | Space::Const => {
            let window = address & window::MASK;
            (address, window != window::SHARED && window != window::LOCAL)
        }
        Space::Local => (address, address & window::MASK == window::LOCAL),
        _ => (address, true),
    };
    if !is_in_space || address & u64::from(access.alignment - 1) != 0 {
        return Err(bad_address(access, address, is_in_space));
    }
    Ok(address)
}

#[cold]
fn bad_address(access: Access, address: u64, is_in_space: bool) -> Box<Fault> {
    if is_in_space {
        let message = format!("{address:#x} is not aligned to {} bytes", access.alignment);
        Fault::new(Status::MISALIGNED_ADDRESS, message)
    } else {
        let message = format!("{address:#x} is not in the instruction's address space");
        Fault::new(Status::ILLEGAL_ADDRESS, message)
    }
}

#[inline(always)]
pub(super) fn read(bytes: &[u8]) -> u64 {
    match *bytes {
        [a, b, c, d, e, f, g, h] => u64::from_le_bytes([a, b, c, d, e, f, g, h]),
        [a, b, c, d] => u32::from_le_bytes([a, b, c, d]).into(),
        _ => (bytes.iter().rev()).fold(0, |value, byte| value << 8 | u64::from(*byte)),
    }
}

#[inline(always)]
pub(super) fn write(bytes: &mut [u8], value: u64) {
    let value = value.to_le_bytes();
    // With a constant length, a copy is one instruction.
    match bytes.len() {
        8 => bytes.copy_from_slice(&value),
        4 => bytes.copy_from_slice(&value[..4]),
        length => bytes.copy_from_slice(&value[..length]),
    }
}
