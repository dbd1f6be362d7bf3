//! How a Rust kernel is launched, and where it reports a panic.

use crate::memory::pinned::PinnedBlock;
use crate::memory::raw;
use crate::{Device, Error, ErrorKind, Result};
use std::alloc::Layout;
use std::ptr;
use std::sync::{Mutex, MutexGuard, OnceLock, PoisonError};

/// The last argument of the C function that has a kernel's loop.
#[repr(C)]
pub struct Launch {
    /// How many blocks to share the iterations among, at most.
    blocks: usize,
    /// The address of a [`Panic`] on a GPU, and of what `deliver` takes on `cpu`.
    report: usize,
    deliver: unsafe extern "C" fn(&OnceLock<Error>, &Panic),
}

/// Device code has the same struct. The texts are on its device.
#[derive(Clone, Copy)]
#[repr(C)]
struct Panic {
    file: *mut u8,
    file_len: usize,
    message: *mut u8,
    message_len: usize,
    line: u32,
    column: u32,
    /// A GPU's first thread to panic sets it.
    is_taken: u32,
}

/// More blocks than threads even out a count that the threads do not divide.
const BLOCKS_FOR_EACH_THREAD: usize = 8;

/// A GPU writes to host memory, so a launch without a panic needs no copy. Such memory is slow to
/// get, and is kept for the next call.
fn spare_reports() -> MutexGuard<'static, Vec<(Device, PinnedBlock)>> {
    static SPARE: Mutex<Vec<(Device, PinnedBlock)>> = Mutex::new(Vec::new());
    SPARE.lock().unwrap_or_else(PoisonError::into_inner)
}

/// Lets `run` call a kernel's loop. A panic of an iteration is the error.
pub(super) fn catch(device: &Device, run: &mut dyn FnMut(&Launch) -> Result<()>) -> Result<()> {
    unsafe extern "C" fn deliver(first: &OnceLock<Error>, panic: &Panic) {
        // SAFETY: on `cpu` the texts are in this process, and the handler waits.
        let [file, message] =
            (panic.texts()).map(|(start, len)| unsafe { &*ptr::slice_from_raw_parts(start, len) });
        first.get_or_init(|| panic.error(file, message));
    }
    let launch = |blocks, report| Launch {
        blocks,
        report,
        deliver,
    };
    if !device.is_gpu() {
        // SAFETY: it only reads a number.
        let threads = unsafe { device.runtime.unlocked_api().omp_get_max_threads() };
        let (blocks, first) = (
            BLOCKS_FOR_EACH_THREAD * threads.max(1) as usize,
            OnceLock::new(),
        );
        run(&launch(blocks, (&raw const first).expose_provenance()))?;
        return first.into_inner().map_or(Ok(()), Err);
    }
    let spare = spare_reports().extract_if(.., |it| it.0 == *device).next();
    let block = match spare {
        Some((_, block)) => block,
        None => PinnedBlock::new(device, Layout::new::<Panic>())?,
    };
    let report = block.start().cast::<Panic>();
    // SAFETY: the block is this call's alone, and the GPU writes to it only while `run` waits.
    let panic = unsafe {
        report.write_bytes(0, 1);
        offload_sys::loader::surviving_traps(|| {
            run(&launch(usize::MAX, report.expose_provenance()))
        })?;
        report.read()
    };
    spare_reports().push((device.clone(), block));
    if panic.is_taken == 0 {
        return Ok(());
    }
    let [file, message] = panic.texts().map(|(start, len)| {
        let mut text = vec![0; len];
        // SAFETY: the text is a constant of the device's code, and the vector is as long.
        unsafe { raw::copy((None, text.as_mut_ptr()), (Some(device), start), len) }.map(|()| text)
    });
    Err(panic.error(&file?, &message?))
}

impl Panic {
    fn texts(&self) -> [(*mut u8, usize); 2] {
        [(self.file, self.file_len), (self.message, self.message_len)]
    }

    fn error(&self, file: &[u8], message: &[u8]) -> Error {
        let [file, message] = [file, message].map(String::from_utf8_lossy);
        let place = format!("it panicked at {file}:{}:{}", self.line, self.column);
        let (text, help) = match &*message {
            "" => (
                place,
                "a GPU keeps only a message without values: run on `cpu` to see this one",
            ),
            _ => (
                format!("{place}: {message}"),
                "the device is still usable, but this call may have written only some of its results",
            ),
        };
        Error::new(ErrorKind::Panic, text, help)
    }
}
