// What a panic does in device code. This is the start of the crate that joins the user's crates.
#![no_std]

#[cfg(not(any(target_arch = "nvptx64", target_arch = "amdgpu")))]
mod cpu {
    use core::fmt::{self, Write};
    use core::sync::atomic::{AtomicBool, Ordering};

    unsafe extern "C" {
        fn write(file: i32, bytes: *const u8, count: usize) -> isize;
        safe fn sleep(seconds: u32) -> u32;
        safe fn abort() -> !;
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
    unsafe extern "C" {
        /// `llvm.trap`, which stable Rust cannot name.
        safe fn __offload_rust_trap() -> !;
    }

    #[panic_handler]
    fn panic(_info: &core::panic::PanicInfo<'_>) -> ! {
        #[cfg(target_arch = "nvptx64")]
        report(_info);
        __offload_rust_trap()
    }

    /// Formatting would cost every kernel registers, so only a literal message is shown.
    #[cfg(target_arch = "nvptx64")]
    fn report(info: &core::panic::PanicInfo<'_>) {
        use core::ffi::c_char;
        use core::sync::atomic::{AtomicU8, Ordering};

        unsafe extern "C" {
            fn __assertfail(
                message: *const c_char,
                file: *const c_char,
                line: u32,
                function: *const c_char,
                char_size: usize,
            );
        }
        // Its last byte stays 0. Threads that panic at once with different texts can only mix them.
        static TEXT: [AtomicU8; 256] = [const { AtomicU8::new(0) }; 256];
        let message = info.message().as_str().unwrap_or("panicked");
        for (slot, byte) in TEXT[..255].iter().zip(message.bytes().chain([0])) {
            slot.store(byte, Ordering::Relaxed);
        }
        let (file, line) = info
            .location()
            .map_or((c"", 0), |place| (place.file_as_c_str(), place.line()));
        let function = c"Rust device code";
        // SAFETY: all three texts end with 0 and live for ever.
        unsafe { __assertfail(TEXT.as_ptr().cast(), file.as_ptr(), line, function.as_ptr(), 1) };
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

