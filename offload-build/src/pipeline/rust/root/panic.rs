// What a panic does in device code. This is the start of the crate that joins the user's crates.
#![no_std]

/// offload-runtime has the same struct.
#[repr(C)]
struct Panic {
    file: *const u8,
    file_len: usize,
    message: *const u8,
    message_len: usize,
    line: u32,
    column: u32,
    is_taken: core::sync::atomic::AtomicU32,
}

impl Panic {
    #[inline(always)]
    fn new(info: &core::panic::PanicInfo<'_>, message: &[u8]) -> Self {
        // The file's name ends with 0.
        let (file, line, column) = info.location().map_or((c"", 0, 0), |place| {
            (place.file_as_c_str(), place.line(), place.column())
        });
        Self {
            file: file.as_ptr().cast(),
            file_len: file.count_bytes(),
            message: message.as_ptr(),
            message_len: message.len(),
            line,
            column,
            is_taken: 0.into(),
        }
    }
}

#[cfg(not(any(target_arch = "nvptx64", target_arch = "amdgpu")))]
mod cpu {
    use super::Panic;
    use core::fmt::{self, Write};
    use core::sync::atomic::{AtomicBool, AtomicU32, Ordering};

    unsafe extern "C" {
        fn write(file: i32, bytes: *const u8, count: usize) -> isize;
        safe fn sleep(seconds: u32) -> u32;
        safe fn abort() -> !;
        fn _longjmp(place: *mut u8, value: i32) -> !;
        fn pthread_once(state: *mut u32, work: extern "C" fn()) -> i32;
        fn pthread_key_create(key: *mut u32, destructor: usize) -> i32;
        fn pthread_getspecific(key: u32) -> *mut Catcher;
        fn pthread_setspecific(key: u32, value: *mut Catcher) -> i32;
    }

    /// The loop of a kernel has one around each block of iterations.
    #[repr(C)]
    struct Catcher {
        report: usize,
        deliver: unsafe extern "C" fn(usize, &Panic),
        /// What `_setjmp` has filled.
        back: *mut u8,
        is_formatting: usize,
    }

    /// Without `std`, only the C library has a variable for each thread. A key that it has not
    /// made holds nothing.
    static KEY: AtomicU32 = AtomicU32::new(u32::MAX);

    /// Sets where this thread's panics go, which may be nowhere.
    #[unsafe(no_mangle)]
    unsafe extern "C" fn __offload_rust_catch(catcher: *mut Catcher) {
        static ONCE: AtomicU32 = AtomicU32::new(0);
        extern "C" fn make_key() {
            // SAFETY: it writes one key.
            unsafe { pthread_key_create(KEY.as_ptr(), 0) };
        }
        // SAFETY: zero is `PTHREAD_ONCE_INIT`.
        unsafe {
            pthread_once(ONCE.as_ptr(), make_key);
            pthread_setspecific(KEY.load(Ordering::Relaxed), catcher);
        }
    }

    /// As much of a text as fits.
    struct Message([u8; 1024], usize);

    impl Write for Message {
        fn write_str(&mut self, text: &str) -> fmt::Result {
            for (slot, byte) in self.0.iter_mut().skip(self.1).zip(text.bytes()) {
                (*slot, self.1) = (byte, self.1 + 1);
            }
            Ok(())
        }
    }

    struct StandardError;

    impl Write for StandardError {
        fn write_str(&mut self, text: &str) -> fmt::Result {
            // SAFETY: the pointer is valid for the length.
            unsafe { write(2, text.as_ptr(), text.len()) };
            Ok(())
        }
    }

    #[panic_handler]
    fn panic(info: &core::panic::PanicInfo<'_>) -> ! {
        // SAFETY: a catcher is set only while the frame that has it, and its `_setjmp`, is live.
        // As under `panic = "abort"`, the frames in between drop nothing.
        unsafe {
            let catcher = pthread_getspecific(KEY.load(Ordering::Relaxed));
            if !catcher.is_null() {
                let mut message = Message([0; _], 0);
                // To format a message may panic again.
                let _ = match (&raw mut (*catcher).is_formatting).replace(1) {
                    0 => write!(message, "{}", info.message()),
                    _ => message.write_str("it was formatting another panic's message"),
                };
                let text = message.0.get(..message.1).unwrap_or_default();
                ((*catcher).deliver)((*catcher).report, &Panic::new(info, text));
                _longjmp((*catcher).back, 1);
            }
        }
        static IS_REPORTED: AtomicBool = AtomicBool::new(false);
        if IS_REPORTED.swap(true, Ordering::Relaxed) {
            // The first thread needs a moment to finish. This one may be it, panicking again.
            sleep(2);
        } else {
            let _ = writeln!(StandardError, "\nerror: Rust device code {info}");
        }
        abort()
    }

    /// The `core` that comes with rustc names this, though nothing unwinds.
    #[unsafe(no_mangle)]
    extern "C" fn rust_eh_personality() -> ! {
        abort()
    }
}

#[cfg(any(target_arch = "nvptx64", target_arch = "amdgpu"))]
mod gpu {
    use super::Panic;
    use core::sync::atomic::Ordering;

    unsafe extern "C" {
        /// The build turns each call into one of the two functions below.
        fn __offload_rust_panic(
            file: *const u8,
            file_len: usize,
            message: *const u8,
            message_len: usize,
            line: u32,
            column: u32,
        ) -> !;
        #[link_name = "offload.llvm.trap"]
        safe fn trap() -> !;
    }

    /// Formatting would cost every kernel registers, so only a literal message is kept.
    #[panic_handler]
    fn panic(info: &core::panic::PanicInfo<'_>) -> ! {
        let it = Panic::new(info, info.message().as_str().unwrap_or_default().as_bytes());
        // SAFETY: both texts live for ever.
        unsafe {
            __offload_rust_panic(it.file, it.file_len, it.message, it.message_len, it.line, it.column)
        }
    }

    /// In a kernel's own iteration, which then ends.
    #[unsafe(no_mangle)]
    unsafe extern "C" fn __offload_rust_report(
        report: *mut Panic,
        file: *const u8,
        file_len: usize,
        message: *const u8,
        message_len: usize,
        line: u32,
        column: u32,
    ) {
        // SAFETY: the report lives as long as the launch, and only the thread that takes it writes.
        unsafe {
            if (*report).is_taken.swap(1, Ordering::Relaxed) == 0 {
                ((*report).file, (*report).file_len) = (file, file_len);
                ((*report).message, (*report).message_len) = (message, message_len);
                ((*report).line, (*report).column) = (line, column);
            }
        }
    }

    /// Anywhere else.
    #[unsafe(no_mangle)]
    unsafe extern "C" fn __offload_rust_stop(
        _file: *const u8,
        _: usize,
        _message: *const u8,
        _message_len: usize,
        _line: u32,
        _: u32,
    ) -> ! {
        #[cfg(target_arch = "nvptx64")]
        // SAFETY: they are the handler's texts.
        unsafe {
            print(_file, core::slice::from_raw_parts(_message, _message_len), _line);
        }
        trap()
    }

    #[cfg(target_arch = "nvptx64")]
    unsafe fn print(file: *const u8, message: &[u8], line: u32) {
        use core::sync::atomic::AtomicU8;

        unsafe extern "C" {
            fn __assertfail(
                message: *const u8,
                file: *const u8,
                line: u32,
                function: *const u8,
                char_size: usize,
            );
        }
        // Its last byte stays 0. Threads that panic at once with different texts can only mix them.
        static TEXT: [AtomicU8; 256] = [const { AtomicU8::new(0) }; 256];
        let message = if message.is_empty() { b"panicked" } else { message };
        for (slot, byte) in TEXT[..255].iter().zip(message.iter().chain(&[0])) {
            slot.store(*byte, Ordering::Relaxed);
        }
        let function = c"Rust device code";
        // SAFETY: all three texts end with 0 and live for ever.
        unsafe { __assertfail(TEXT.as_ptr().cast(), file, line, function.as_ptr().cast(), 1) };
    }

    /// `core` compares slices with this, and a GPU has no C library.
    #[unsafe(no_mangle)]
    unsafe extern "C" fn memcmp(left: *const u8, right: *const u8, count: usize) -> i32 {
        for index in 0..count {
            // SAFETY: the caller gives `count` bytes on each side.
            let (left, right) = unsafe { (*left.add(index), *right.add(index)) };
            if left != right {
                return i32::from(left) - i32::from(right);
            }
        }
        0
    }
}

