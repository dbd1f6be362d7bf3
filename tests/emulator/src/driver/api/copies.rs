//! Copies and fills. Each is checked and logged at its call, and done when its stream gets to it.

use crate::driver::stream::{Place, Work};
use crate::driver::{Call, Driver, Handle, Subject};
use crate::memory::Origin;
use crate::status::{Result, Status};
use std::slice;

export! {
    fn cuMemcpyHtoD | cuMemcpyHtoD_v2(to: u64, from: *const u8, size: usize)
    for Subject::Current => |driver, call| {
        // SAFETY: the caller gives `size` readable bytes.
        unsafe { driver.copy_to_device(call, 0, to, from, size) }?;
        driver.finish(driver.end_of(call.gpu, 0))
    };

    fn cuMemcpyHtoDAsync | cuMemcpyHtoDAsync_v2(to: u64, from: *const u8, size: usize, stream: Handle)
    for Subject::Enqueue(stream) => |driver, call| {
        // SAFETY: the caller gives `size` readable bytes.
        unsafe { driver.copy_to_device(call, stream, to, from, size) }
    };

    fn cuMemcpyDtoH | cuMemcpyDtoH_v2(to: *mut u8, from: u64, size: usize)
    for Subject::Current => |driver, call| {
        driver.copy_to_host(call, 0, to, from, size)?;
        driver.finish(driver.end_of(call.gpu, 0))
    };

    fn cuMemcpyDtoHAsync | cuMemcpyDtoHAsync_v2(to: *mut u8, from: u64, size: usize, stream: Handle)
    for Subject::Enqueue(stream) => |driver, call| driver.copy_to_host(call, stream, to, from, size);

    fn cuMemcpyDtoDAsync | cuMemcpyDtoDAsync_v2(to: u64, from: u64, size: usize, stream: Handle)
    for Subject::Enqueue(stream) => |driver, call| driver.copy_between(call, stream, to, from, size);

    // libomptarget swaps the two contexts. NVIDIA's driver goes by the addresses, and so does this.
    fn cuMemcpyPeerAsync(to: u64, target: Handle, from: u64, source: Handle, size: usize, stream: Handle)
    for Subject::Enqueue(stream) => |driver, call| {
        driver.gpu_of_context(target)?;
        driver.gpu_of_context(source)?;
        driver.copy_between(call, stream, to, from, size)
    };

    fn cuMemsetD8Async(to: u64, value: u8, count: usize, stream: Handle)
    for Subject::Enqueue(stream) => |driver, call| driver.fill(call, stream, to, &[value], count);

    fn cuMemsetD16Async(to: u64, value: u16, count: usize, stream: Handle)
    for Subject::Enqueue(stream) => |driver, call| {
        driver.fill(call, stream, to, &value.to_le_bytes(), count)
    };

    fn cuMemsetD32Async(to: u64, value: u32, count: usize, stream: Handle)
    for Subject::Enqueue(stream) => |driver, call| {
        driver.fill(call, stream, to, &value.to_le_bytes(), count)
    };

    // libomptarget 22 looks these up, but OpenMP has no use for them.
    fn cuMemsetD2D8Async | cuMemsetD2D16Async | cuMemsetD2D32Async()
    for Subject::Current => |_, _| Err(Status::NOT_SUPPORTED);
}

impl Driver {
    fn device_place(&mut self, call: Call, gpu: usize, address: u64, size: usize) -> Result<Place> {
        match self.memory.bytes(gpu, address, size) {
            Ok(_) => Ok(Place::Device(gpu, address)),
            Err(fault) => Err(self.refuse(call, &fault.message)),
        }
    }

    /// Tells whether the host's side of a copy is known to the driver, and checks it if it is.
    fn is_pinned(&mut self, call: Call, host: *const u8, size: usize) -> Result<bool> {
        let address = host.addr() as u64;
        match self.memory.containing(address).map(|it| it.origin) {
            None if !host.is_null() => Ok(false),
            Some(Origin::Pinned | Origin::Managed) => {
                self.device_place(call, call.gpu, address, size)?;
                self.log(format_args!("direct device={} bytes={size}", call.gpu));
                Ok(true)
            }
            _ => Err(self.refuse(call, &format!("{address:#x} is not host memory"))),
        }
    }

    /// # Safety
    ///
    /// `from` must point at `size` readable bytes.
    unsafe fn copy_to_device(
        &mut self,
        call: Call,
        stream: Handle,
        to: u64,
        from: *const u8,
        size: usize,
    ) -> Result {
        if size == 0 {
            return Ok(());
        }
        let to = self.device_place(call, call.gpu, to, size)?;
        let work = if self.is_pinned(call, from, size)? {
            let from = Place::Device(call.gpu, from.addr() as u64);
            Work::Copy { to, from, size }
        } else {
            // SAFETY: the caller promises it.
            Work::Write(to, unsafe { slice::from_raw_parts(from, size) }.to_vec())
        };
        self.enqueue(call.gpu, stream, work);
        self.log(format_args!("copy-to device={} bytes={size}", call.gpu));
        self.note_work(call.gpu, stream, "copy-to");
        Ok(())
    }

    fn copy_to_host(
        &mut self,
        call: Call,
        stream: Handle,
        to: *mut u8,
        from: u64,
        size: usize,
    ) -> Result {
        if size == 0 {
            return Ok(());
        }
        let from = self.device_place(call, call.gpu, from, size)?;
        let to = match self.is_pinned(call, to, size)? {
            true => Place::Device(call.gpu, to.addr() as u64),
            false => Place::Host(to.expose_provenance()),
        };
        self.enqueue(call.gpu, stream, Work::Copy { to, from, size });
        self.log(format_args!("copy-from device={} bytes={size}", call.gpu));
        self.note_work(call.gpu, stream, "copy-from");
        Ok(())
    }

    /// One side may be another GPU's.
    fn copy_between(
        &mut self,
        call: Call,
        stream: Handle,
        to: u64,
        from: u64,
        size: usize,
    ) -> Result {
        if size == 0 {
            return Ok(());
        }
        let owner = |address| {
            self.memory
                .containing(address)
                .map_or(call.gpu, |it| it.gpu)
        };
        let target = owner(to);
        let source = if target == call.gpu {
            owner(from)
        } else {
            call.gpu
        };
        let to = self.device_place(call, target, to, size)?;
        let from = self.device_place(call, source, from, size)?;
        self.enqueue(call.gpu, stream, Work::Copy { to, from, size });
        self.log(format_args!("copy-between device={target} bytes={size}"));
        Ok(())
    }

    fn fill(&mut self, call: Call, stream: Handle, to: u64, value: &[u8], count: usize) -> Result {
        let size = value.len().saturating_mul(count);
        if size == 0 {
            return Ok(());
        }
        if !to.is_multiple_of(value.len() as u64) {
            return Err(self.refuse(call, &format!("{to:#x} is not aligned to its elements")));
        }
        let to = self.device_place(call, call.gpu, to, size)?;
        self.enqueue(call.gpu, stream, Work::Write(to, value.repeat(count)));
        self.log(format_args!("memset device={} bytes={size}", call.gpu));
        Ok(())
    }
}
