//! Writes the function that runs a program's `main`.

use crate::model::{CATCHER, Identifier, Main};

pub(super) fn wrapper(main: &Main, own: &Identifier, symbol_suffix: &str) -> String {
    let (catcher, parameter, caught) = match main.is_caught {
        true => (CATCHER, ", caught: *mut __offload::Caught", ", caught"),
        false => ("", "", ""),
    };
    let (symbol, label) = (format!("main{catcher}{symbol_suffix}"), own.label());
    let status = if main.returns_status { "" } else { "; 0" };
    format!(
        "
/// Runs the program's `main` with its regions on a device, and returns its status.
///
/// The arguments are those after the program's name, which is `{label}`.
///
/// # Errors
///
/// If an argument holds a NUL, if the library has no code for the device, if a region fails, or if
/// an exception leaves `main`.
///
/// # Safety
///
/// The program must be free of undefined behaviour with these arguments, and with whatever an
/// earlier or a concurrent call does to its global variables.
#[allow(unsafe_code)]
pub unsafe fn {own}(
    device: &__offload::Device,
    arguments: impl IntoIterator<Item: AsRef<::std::ffi::OsStr>>,
) -> __offload::Result<i32> {{
    __offload::foreign! {{
        #[link_name = {symbol:?}]
        fn main(count: i32, arguments: __offload::Strings, variables: __offload::Strings{parameter}) -> i32;
    }}
    __offload::run_main(device, __library(), {label:?}, arguments, |count, arguments, variables, caught| {{
        __offload::vouched!(main(count, arguments, variables{caught})){status}
    }})
}}
"
    )
}
