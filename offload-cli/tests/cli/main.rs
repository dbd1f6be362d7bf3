//! Tests of `cargo offload`, run as a user runs it.

mod bundle;
mod doctor;
mod inspect;
mod ir;
mod journey;
mod profile;
mod rust;
mod sanitize;
mod setup;
mod support;
