//! Prints what AMD's GPUs print. Their side is `amd_printing.c` in offload-build.
//!
//! The ring holds records of 64-bit words. The first word is written last, and has the record's
//! length and stream. Each piece after it is one call of `printf`: a word with the count of numbers,
//! those numbers, a format with at most one conversion, and the text if that is `%s`.

use super::library::Image;
use super::problem::say;
use offload_gpu::Vendor;
use std::ffi::{CStr, c_char};
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Mutex, MutexGuard, OnceLock, PoisonError};
use std::time::Duration;

/// In an image, it is followed by room for the ring's address. Its number is that of the layout.
const MARK: &[u8] = b"offload.outbox1\0";
const WORDS: usize = 1 << 19;
const TO_STDERR: u64 = 1 << 30;
const IS_TEXT: u64 = 1 << 8;
const PAUSE: Duration = Duration::from_millis(2);

#[repr(C)]
struct Ring {
    /// Like `reserved`, with the words that are being asked for and may not fit.
    claimed: AtomicU64,
    /// How many words the GPUs have taken so far.
    reserved: AtomicU64,
    read: AtomicU64,
    /// The records that found no room.
    lost: AtomicU64,
    words: [AtomicU64; WORDS],
}

/// The ring, from when an image needs it until the program ends. The lock is the right to read it.
static RING: Mutex<Option<&Ring>> = Mutex::new(None);

unsafe extern "C" {
    static stdout: *mut libc::FILE;
    static stderr: *mut libc::FILE;
}

/// The image as the runtime should load it: one that prints is told where to.
pub(super) fn connect(image: Image) -> Image {
    if Vendor::of_arch(image.arch) != Some(Vendor::Amd) {
        return image;
    }
    let mark = (image.bytes.windows(MARK.len() + 8)).position(|bytes| bytes.starts_with(MARK));
    let Some((mark, address)) = mark.and_then(|mark| Some((mark, address()?))) else {
        return image;
    };
    // The runtime reads the image's tables in place, so it must stay aligned.
    let words = vec![0_u64; image.bytes.len().div_ceil(8)].leak();
    // SAFETY: the words have at least this many bytes, and are not used again.
    let bytes =
        unsafe { std::slice::from_raw_parts_mut(words.as_mut_ptr().cast(), image.bytes.len()) };
    bytes.copy_from_slice(image.bytes);
    bytes[mark + MARK.len()..][..8].copy_from_slice(&address.to_le_bytes());
    Image { bytes, ..image }
}

fn address() -> Option<usize> {
    static ADDRESS: OnceLock<Option<usize>> = OnceLock::new();
    let complain = |why| {
        say(format_args!(
            "nothing that an AMD GPU prints will be shown: {why}"
        ))
    };
    *ADDRESS.get_or_init(|| open().map_err(complain).ok())
}

fn open() -> Result<usize, String> {
    static OWNER: OnceLock<u32> = OnceLock::new();
    extern "C" fn close() {
        // A forked child has neither the ring nor the thread that may hold the lock.
        if OWNER.get() == Some(&std::process::id()) {
            deliver();
            *lock() = None;
        }
    }
    OWNER.get_or_init(std::process::id);
    let memory = offload_gpu::share_with_amd_gpus(size_of::<Ring>());
    let ring = memory.map_err(|obstacle| obstacle.message)?.cast::<Ring>();
    // SAFETY: the memory is aligned, large enough and never freed, and zeros are an empty ring.
    unsafe {
        ring.write_bytes(0, 1);
        *lock() = Some(&*ring);
        libc::atexit(close);
    }
    // A failed assertion waits for it, and a long kernel would fill the ring.
    let reader = std::thread::Builder::new().name("offload-outbox".into());
    let read = || loop {
        deliver();
        std::thread::sleep(PAUSE);
    };
    reader.spawn(read).map_err(|error| error.to_string())?;
    Ok(ring.expose_provenance())
}

fn lock() -> MutexGuard<'static, Option<&'static Ring>> {
    RING.lock().unwrap_or_else(PoisonError::into_inner)
}

/// Prints the records that are complete.
pub(super) fn deliver() {
    let reading = lock();
    let Some(ring) = *reading else { return };
    let word = |at: u64| &ring.words[at as usize % WORDS];
    let (mut start, last) = (
        ring.read.load(Ordering::Relaxed),
        ring.reserved.load(Ordering::Relaxed),
    );
    let first = start;
    while start < last
        && let header @ 1.. = word(start).swap(0, Ordering::Acquire)
    {
        let end = start + (header % TO_STDERR).min(WORDS as u64);
        let body =
            (start + 1..end).flat_map(|at| word(at).swap(0, Ordering::Relaxed).to_le_bytes());
        let body = Vec::from_iter(body);
        // SAFETY: these are C's streams, and the GPU's code has made each piece fit its format.
        unsafe {
            if header & TO_STDERR == 0 {
                print(stdout, &body);
            } else {
                // The program is about to abort.
                libc::fflush(stdout);
                print(stderr, &body);
            }
        }
        ring.read.store(end, Ordering::Release);
        start = end;
    }
    if start != first {
        // SAFETY: it is C's stream. A GPU's fault would end the program without flushing it.
        unsafe { libc::fflush(stdout) };
    }
    if let lost @ 1.. = ring.lost.swap(0, Ordering::Relaxed) {
        say(format_args!(
            "an AMD GPU printed more than 4 MiB at once; calls of `printf` that were lost: {lost}"
        ));
    }
}

/// # Safety
///
/// The stream is open, and no format asks for more than its piece has.
unsafe fn print(stream: *mut libc::FILE, mut record: &[u8]) -> Option<()> {
    fn number(rest: &mut &[u8]) -> Option<u64> {
        Some(u64::from_le_bytes(*rest.split_off(..8)?.first_chunk()?))
    }
    fn text(rest: &mut &[u8]) -> Option<*const c_char> {
        let length = CStr::from_bytes_until_nul(rest).ok()?.count_bytes();
        Some(rest.split_off(..length / 8 * 8 + 8)?.as_ptr().cast())
    }
    loop {
        let (header, mut numbers) = (number(&mut record)?, [0; 3]);
        let count = (header % IS_TEXT) as usize;
        for slot in numbers.get_mut(..count)? {
            *slot = number(&mut record)?;
        }
        let (format, float) = (text(&mut record)?, numbers[count.saturating_sub(1)]);
        if header & IS_TEXT != 0 {
            *numbers.get_mut(count)? = text(&mut record)?.expose_provenance() as u64;
        }
        let [first, second, third] = numbers;
        // SAFETY: every host passes integers and floats in registers of their own, so the format
        // finds its value in either.
        unsafe { libc::fprintf(stream, format, first, second, third, f64::from_bits(float)) };
    }
}
