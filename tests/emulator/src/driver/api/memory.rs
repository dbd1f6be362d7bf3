//! Allocation.

use super::{Out, give};
use crate::driver::{Call, Driver, Handle, Subject};
use crate::memory::Origin;
use crate::status::{Result, Status};

export! {
    fn cuMemAlloc | cuMemAlloc_v2(address: Out<'_, u64>, size: usize)
    for Subject::Current => |driver, call| give(address, driver.allocate(call, Origin::Device, size)?);

    fn cuMemAllocAsync(address: Out<'_, u64>, size: usize, stream: Handle)
    for Subject::Enqueue(stream) => |driver, call| {
        give(address, driver.allocate(call, Origin::Device, size)?)
    };

    fn cuMemAllocManaged(address: Out<'_, u64>, size: usize, _flags: u32)
    for Subject::Current => |driver, call| give(address, driver.allocate(call, Origin::Managed, size)?);

    fn cuMemAllocHost | cuMemAllocHost_v2(address: Out<'_, u64>, size: usize)
    for Subject::Current => |driver, call| {
        let pinned = driver.memory.allocate(call.gpu, Origin::Pinned, size);
        give(address, pinned.ok_or(Status::OUT_OF_MEMORY)?)?;
        driver.log(format_args!("pin device={}", call.gpu));
        Ok(())
    };

    // Like NVIDIA's, it waits for the whole GPU.
    fn cuMemFree | cuMemFree_v2(address: u64) for Subject::Current => |driver, call| {
        driver.finish_all(call.gpu)?;
        driver.free(call, address)
    };

    fn cuMemFreeAsync(address: u64, stream: Handle) for Subject::Enqueue(stream) => |driver, call| {
        driver.finish(driver.end_of(call.gpu, stream))?;
        driver.free(call, address)
    };

    fn cuMemFreeHost(address: u64) for Subject::Current => |driver, call| {
        driver.finish_all(call.gpu)?;
        if driver.memory.starting_at(address).is_none_or(|it| it.origin != Origin::Pinned) {
            return Err(driver.refuse(call, &format!("{address:#x} is not pinned memory")));
        }
        driver.memory.free(address);
        driver.log(format_args!("unpin device={}", call.gpu));
        Ok(())
    };

    fn cuMemGetInfo | cuMemGetInfo_v2(available: Out<'_, usize>, total: Out<'_, usize>)
    for Subject::Current => |driver, call| {
        let gpu = &driver.gpus[call.gpu];
        give(available, gpu.model.memory - gpu.context.memory_used)?;
        give(total, gpu.model.memory)
    };
}

impl Driver {
    fn allocate(&mut self, Call { gpu, .. }: Call, origin: Origin, size: usize) -> Result<u64> {
        if size == 0 {
            return Err(Status::INVALID_VALUE);
        }
        let fits = size <= self.gpus[gpu].model.memory - self.gpus[gpu].context.memory_used;
        let Some(address) = fits
            .then(|| self.memory.allocate(gpu, origin, size))
            .flatten()
        else {
            self.log(format_args!("out-of-memory device={gpu} bytes={size}"));
            return Err(Status::OUT_OF_MEMORY);
        };
        self.gpus[gpu].context.memory_used += size;
        self.log(format_args!("alloc device={gpu} bytes={size}"));
        Ok(address)
    }

    fn free(&mut self, call: Call, address: u64) -> Result {
        let (gpu, size) = match self.memory.starting_at(address) {
            Some(it) if matches!(it.origin, Origin::Device | Origin::Managed) => (it.gpu, it.size),
            _ => return Err(self.refuse(call, &format!("no allocation starts at {address:#x}"))),
        };
        self.memory.free(address);
        self.gpus[gpu].context.memory_used -= size;
        self.log(format_args!("free device={gpu} bytes={size}"));
        Ok(())
    }

    /// Reports a call that was given a bad address, and returns its error.
    pub(super) fn refuse(&self, Call { name, gpu }: Call, problem: &str) -> Status {
        eprintln!("emulator: error on GPU {gpu}: {name}: {problem}");
        self.log(format_args!("fault device={gpu} call={name}"));
        Status::INVALID_VALUE
    }
}
