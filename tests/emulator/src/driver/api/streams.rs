//! Streams and events.

use super::{Out, give};
use crate::driver::stream::{Event, Work, is_default};
use crate::driver::{Handle, Subject};
use crate::status::Status;

const NON_BLOCKING: u32 = 1;

/// These get the caller's pointer back, which is a number here.
type HostFunction = Option<extern "C" fn(usize)>;
type Callback = Option<extern "C" fn(Handle, Status, usize)>;

export! {
    fn cuStreamCreate(stream: Out<'_, Handle>, flags: u32) for Subject::Current => |driver, call| {
        give(stream, driver.new_stream(call.gpu, flags & NON_BLOCKING == 0))
    };

    fn cuStreamDestroy | cuStreamDestroy_v2(stream: Handle)
    for Subject::Stream(stream) => |driver, call| {
        if is_default(stream) {
            return Err(Status::INVALID_HANDLE);
        }
        // Its work must still happen, and nothing can wait for it after this.
        let result = driver.finish(driver.end_of(call.gpu, stream));
        driver.streams.remove(&stream);
        result
    };

    fn cuStreamQuery(stream: Handle) for Subject::Stream(stream) => |driver, call| {
        driver.query(driver.end_of(call.gpu, stream))
    };

    fn cuStreamSynchronize(stream: Handle) for Subject::Stream(stream) => |driver, call| {
        driver.finish(driver.end_of(call.gpu, stream))
    };

    fn cuStreamWaitEvent(stream: Handle, event: Handle, _flags: u32)
    for Subject::Stream(stream) => |driver, call| {
        let event = *driver.events.get(&event).ok_or(Status::INVALID_HANDLE)?;
        driver.enqueue(call.gpu, stream, Work::Wait(event));
        Ok(())
    };

    fn cuLaunchHostFunc(stream: Handle, function: HostFunction, data: usize)
    for Subject::Stream(stream) => |driver, call| {
        let function = function.ok_or(Status::INVALID_VALUE)?;
        driver.enqueue(call.gpu, stream, Work::Callback(Box::new(move || function(data))));
        Ok(())
    };

    fn cuStreamAddCallback(stream: Handle, callback: Callback, data: usize, _flags: u32)
    for Subject::Stream(stream) => |driver, call| {
        let callback = callback.ok_or(Status::INVALID_VALUE)?;
        let work = Work::Callback(Box::new(move || callback(stream, Status::SUCCESS, data)));
        driver.enqueue(call.gpu, stream, work);
        Ok(())
    };

    fn cuEventCreate(event: Out<'_, Handle>, _flags: u32) for Subject::Current => |driver, call| {
        let handle = driver.new_handle();
        driver.events.insert(handle, Event::new(call.gpu));
        give(event, handle)
    };

    fn cuEventDestroy | cuEventDestroy_v2(event: Handle) for Subject::Event(event) => |driver, _| {
        driver.events.remove(&event);
        Ok(())
    };

    fn cuEventRecord(event: Handle, stream: Handle) for Subject::Stream(stream) => |driver, call| {
        let end = driver.end_of(call.gpu, stream);
        let event = driver.events.get_mut(&event).filter(|event| event.gpu == call.gpu);
        *event.ok_or(Status::INVALID_HANDLE)? = end;
        Ok(())
    };

    fn cuEventQuery(event: Handle) for Subject::Event(event) => |driver, _| {
        driver.query(driver.events[&event])
    };

    fn cuEventSynchronize(event: Handle) for Subject::Event(event) => |driver, _| {
        driver.finish(driver.events[&event])
    };
}
