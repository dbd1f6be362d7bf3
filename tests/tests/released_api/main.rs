//! Everything that a release made public. If this stops compiling, so does some user's program.
//!
//! Never change or remove a line of a listing. A line starts with its generic parameters, which have
//! the released bounds, so a tighter bound or a shorter lifetime is an error.

// The compiler checks the items, so nothing calls them. Types and traits are spelled out on purpose.
#![allow(dead_code, clippy::implied_bounds_in_impls, clippy::type_complexity)]

use std::panic::{RefUnwindSafe, UnwindSafe};

/// All the auto traits. A private field can take one away unnoticed.
trait Auto: Send + Sync + Unpin + UnwindSafe + RefUnwindSafe {}
impl<T: Send + Sync + Unpin + UnwindSafe + RefUnwindSafe> Auto for T {}

/// Each function must fit its pointer type.
macro_rules! functions {
    ($([$($generics:tt)*] $function:expr => $pointer:ty;)*) => {$(
        const _: () = {
            fn check<$($generics)*>() -> $pointer {
                $function
            }
        };
    )*};
}

/// Each type must have its traits.
macro_rules! impls {
    ($([$($generics:tt)*] $type:ty: $($trait:path),+;)*) => {$(
        const _: () = {
            fn check<$($generics)*>(value: *const $type) -> *const (impl ?Sized $(+ $trait)+) {
                value
            }
        };
    )*};
}

/// Each struct must have these fields and no others.
macro_rules! structs {
    ($([$($generics:tt)*] $name:ident $(<$parameter:ident>)? { $($field:ident: $type:ty),* })*) => {$(
        const _: () = {
            fn check<$($generics)*>($($field: $type),*) -> $name $(<$parameter>)? {
                $name { $($field),* }
            }
        };
    )*};
}

/// Each variant must have its number.
macro_rules! variants {
    ($($variant:path = $number:literal;)*) => {
        $(const _: () = assert!($variant as isize == $number);)*
    };
}

mod build;
mod cli;
mod runtime;
mod sys;
