//! A call of a C program's `main`.

use super::{Call, Caught, refuse};
use crate::{Device, Error, ErrorKind, Result};
use offload_sys::loader::Library;
use std::ffi::{CString, OsStr, c_char, c_int, c_void};
use std::io::Write;
use std::os::unix::ffi::OsStrExt;
use std::ptr;

/// A list of C strings that ends with null.
pub type Strings = *mut *mut c_char;

unsafe extern "C" {
    static mut environ: Strings;
    static mut optind: c_int;
}

/// Gives `main` what the start of a process would, and flushes what it has printed.
pub fn run_main(
    device: &Device,
    library: &Library,
    name: &'static str,
    arguments: impl IntoIterator<Item: AsRef<OsStr>>,
    main: impl FnOnce(c_int, Strings, Strings, *mut Caught) -> c_int,
) -> Result<c_int> {
    let text = |argument: &OsStr| {
        CString::new(argument.as_bytes()).map_err(|_| {
            let message = format!("the argument {argument:?} holds a NUL character");
            refuse(name, Error::new(ErrorKind::Argument, message, "remove it"))
        })
    };
    let given = arguments.into_iter().map(|it| text(it.as_ref()));
    let all = ([text(name.as_ref())].into_iter().chain(given)).collect::<Result<Vec<_>>>()?;
    let (call, count) = (Call::new(device, library, name, false)?, all.len() as c_int);
    // A program may keep pointers to its arguments until the process ends.
    let all = all.into_iter().map(CString::into_raw);
    let all = Vec::from_iter(all.chain([ptr::null_mut()])).leak();
    let _ = std::io::stdout().flush();
    // SAFETY: the wrapper's caller vouches that nothing else uses the C library's variables now.
    call.run_catching(|caught| unsafe {
        // With 0, `getopt` forgets an earlier call's arguments.
        if optind != 1 {
            optind = 0;
        }
        let status = main(count, all.as_mut_ptr(), environ, caught);
        flush_cout();
        libc::fflush(ptr::null_mut());
        status
    })
}

/// After `sync_with_stdio(false)`, `std::cout` has a buffer of its own.
fn flush_cout() {
    // SAFETY: these are libstdc++'s `cout` and `ostream::flush`. The stream is all zeros until some
    // source that includes <iostream> has made it.
    unsafe {
        let [stream, flush] = [c"_ZSt4cout", c"_ZNSo5flushEv"]
            .map(|name| libc::dlsym(libc::RTLD_DEFAULT, name.as_ptr()));
        if !stream.is_null() && !flush.is_null() && stream.cast::<usize>().read() != 0 {
            std::mem::transmute::<*mut c_void, unsafe extern "C" fn(*mut c_void)>(flush)(stream);
        }
    }
}
