//! All reading of inputs and asking of tools. It gives one [`Library`], which does not change.

pub(crate) mod cc_rules;
mod context;
pub(crate) mod cpu_versions;
mod database;
mod flags;
mod headers;
mod identity;
pub(crate) mod imports;
mod library;
#[cfg(test)]
pub(crate) mod made_up;
pub(crate) mod rust;
mod sanitizer;
mod sources;
pub(crate) mod targets;
mod workspace;

pub(crate) use context::Context;
pub(crate) use flags::{Flags, OUT_DIR_ALIAS};
pub(crate) use library::{Goal, INCLUDE_DIR, Library};
pub(crate) use sources::{FlagSet, Language, Source};
pub(crate) use targets::Target;
