//! Primary contexts.

use super::{Out, give};
use crate::driver::{CURRENT, Context, Driver, Handle, Subject};
use crate::status::Status;

export! {
    fn cuDevicePrimaryCtxRetain(context: Out<'_, Handle>, device: i32)
    for Subject::Device(device) => |driver, call| {
        let gpu = &mut driver.gpus[call.gpu];
        if gpu.model.fails_to_open {
            return Err(Status::DEVICE_UNAVAILABLE);
        }
        give(context, gpu.handle)?;
        gpu.context.references += 1;
        if gpu.context.references == 1 {
            driver.gpus[call.gpu].context.default_stream = driver.new_stream(call.gpu, true);
            driver.log(format_args!("open device={device}"));
        }
        Ok(())
    };

    fn cuDevicePrimaryCtxRelease | cuDevicePrimaryCtxRelease_v2(device: i32)
    for Subject::Device(device) => |driver, call| {
        let references = &mut driver.gpus[call.gpu].context.references;
        *references = references.checked_sub(1).ok_or(Status::INVALID_CONTEXT)?;
        if *references == 0 {
            driver.close(call.gpu);
        }
        Ok(())
    };

    fn cuDevicePrimaryCtxGetState(device: i32, flags: Out<'_, u32>, is_active: Out<'_, i32>)
    for Subject::Device(device) => |driver, call| {
        let gpu = &driver.gpus[call.gpu];
        give(flags, gpu.flags)?;
        give(is_active, (gpu.context.references > 0).into())
    };

    fn cuDevicePrimaryCtxSetFlags | cuDevicePrimaryCtxSetFlags_v2(device: i32, flags: u32)
    for Subject::Device(device) => |driver, call| {
        driver.gpus[call.gpu].flags = flags;
        Ok(())
    };

    fn cuCtxSetCurrent(context: Handle) for Subject::Context(context) => |_, call| {
        CURRENT.set((context != 0).then_some(call.gpu));
        Ok(())
    };

    fn cuCtxGetCurrent(context: Out<'_, Handle>) for Subject::Machine => |driver, _| {
        give(context, CURRENT.get().map_or(0, |gpu| driver.gpus[gpu].handle))
    };

    fn cuCtxGetDevice(device: Out<'_, i32>) for Subject::Current => |_, call| {
        give(device, call.gpu as i32)
    };

    fn cuCtxSynchronize() for Subject::Current => |driver, call| driver.finish_all(call.gpu);

    fn cuCtxGetLimit(value: Out<'_, usize>, kind: i32) for Subject::Current => |driver, call| {
        give(value, driver.gpus[call.gpu].context.limit(kind))
    };

    fn cuCtxSetLimit(kind: i32, value: usize) for Subject::Current => |driver, call| {
        driver.gpus[call.gpu].context.limits.insert(kind, value);
        driver.log(format_args!("limit device={} kind={kind} value={value}", call.gpu));
        Ok(())
    };

    // This lets copies cross. A kernel must still keep to its own GPU's memory.
    fn cuCtxEnablePeerAccess(peer: Handle, _flags: u32) for Subject::Current => |driver, call| {
        if driver.gpu_of_context(peer)? == call.gpu {
            return Err(Status::INVALID_DEVICE);
        }
        Ok(())
    };
}

impl Driver {
    fn close(&mut self, gpu: usize) {
        self.gpus[gpu].context = Context::default();
        self.streams.retain(|_, stream| stream.gpu != gpu);
        self.events.retain(|_, event| event.gpu != gpu);
        self.modules.retain(|_, module| module.gpu != gpu);
        self.memory.free_all_of(gpu);
        self.log(format_args!("close device={gpu}"));
    }
}
