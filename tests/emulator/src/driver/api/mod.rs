//! The functions that the library exports. Their contracts are those of `cuda.h`.

use crate::status::{Result, Status};
use std::mem::MaybeUninit;

/// Defines exported functions, and lists their names in `NAMES`.
///
/// `fn a | b(..) for SUBJECT => WORK` gives both names a function of their own. `WORK` is a closure
/// that gets the driver and the call, once the subject has been checked.
macro_rules! export {
    ($(fn $($name:ident)|+ ($($parameters:tt)*) for $subject:expr => $work:expr;)*) => {
        pub(super) const NAMES: &[&str] = &[$($(stringify!($name),)+)*];
        $(export!(@each [$($name)+] ($($parameters)*) $subject, $work);)*
    };
    (@each [$($name:ident)+] $parameters:tt $subject:expr, $work:expr) => {$(
        #[unsafe(no_mangle)]
        unsafe extern "C" fn $name $parameters -> Status {
            $crate::driver::call(stringify!($name), $subject, $work)
        }
    )+};
}

mod contexts;
mod copies;
mod devices;
mod memory;
mod modules;
mod streams;

pub(super) fn has_function(name: &str) -> bool {
    let all = [
        contexts::NAMES,
        copies::NAMES,
        devices::NAMES,
        memory::NAMES,
        modules::NAMES,
        streams::NAMES,
    ];
    !name.ends_with("_v2") && all.iter().any(|names| names.contains(&name))
}

/// A pointer to write a result through.
type Out<'a, T> = Option<&'a mut MaybeUninit<T>>;

fn give<T>(out: Out<'_, T>, value: T) -> Result {
    out.ok_or(Status::INVALID_VALUE)?.write(value);
    Ok(())
}
