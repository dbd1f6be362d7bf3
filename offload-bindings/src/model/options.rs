//! What bindings are written with, besides the interfaces.

use std::collections::HashSet;

/// The settings of a library's bindings.
#[derive(Default)]
pub struct Options<'a> {
    /// Its name.
    pub library: &'a str,
    /// Each symbol that it defines is linked under its name plus this.
    pub symbol_suffix: &'a str,
    /// Whether the `cpu` device works on the caller's slices where that cannot change the result.
    pub in_place: bool,
    /// The symbols that its sources and imports define.
    pub defined: HashSet<&'a str>,
    /// Its `main`, if that is to be bound.
    pub main: Option<Main<'a>>,
}

/// A program's `main`.
pub struct Main<'a> {
    /// What Rust calls it.
    pub name: &'a str,
    /// Whether the build has put a catcher around it.
    pub is_caught: bool,
    /// Whether it is not `void`.
    pub returns_status: bool,
}
