//! `offload-build`.

use crate::Auto;
use offload_build::{Build, Error, Ir, Pass, RustCrate, from_manifest};
use std::ffi::OsStr;
use std::fmt::{Debug, Display};
use std::path::Path;

// 0.1.0

functions! {
    [] Build::new => fn() -> Build;
    [] Build::from_manifest => fn(&str) -> Result<Build, Error>;
    [P: AsRef<Path>] Build::file::<P> => fn(&mut Build, P) -> &mut Build;
    [P: IntoIterator<Item: AsRef<Path>>] Build::files::<P> => fn(&mut Build, P) -> &mut Build;
    [P: AsRef<Path>] Build::include::<P> => fn(&mut Build, P) -> &mut Build;
    [P: IntoIterator<Item: AsRef<Path>>] Build::includes::<P> => fn(&mut Build, P) -> &mut Build;
    ['a, V: Into<Option<&'a str>>] Build::define::<V> => for<'s> fn(&'s mut Build, &str, V) -> &'s mut Build;
    [A: AsRef<OsStr>] Build::flag => fn(&mut Build, A) -> &mut Build;
    [I: IntoIterator<Item: AsRef<OsStr>>] Build::flags::<I> => fn(&mut Build, I) -> &mut Build;
    [A: AsRef<OsStr>] Build::host_flag => fn(&mut Build, A) -> &mut Build;
    [A: AsRef<OsStr>] Build::device_flag => fn(&mut Build, A) -> &mut Build;
    [] Build::std => for<'s> fn(&'s mut Build, &str) -> &'s mut Build;
    [] Build::opt_level => fn(&mut Build, u32) -> &mut Build;
    [] Build::debug => fn(&mut Build, bool) -> &mut Build;
    [] Build::warnings => fn(&mut Build, bool) -> &mut Build;
    [A: AsRef<str>] Build::arch => fn(&mut Build, A) -> &mut Build;
    [I: IntoIterator<Item: AsRef<str>>] Build::archs::<I> => fn(&mut Build, I) -> &mut Build;
    [A: AsRef<str>] Build::passes => fn(&mut Build, A) -> &mut Build;
    [A: AsRef<str>] Build::host_passes => fn(&mut Build, A) -> &mut Build;
    [F: FnMut(&mut Ir) -> Result<(), Box<dyn std::error::Error + Send + Sync>> + Send + 'static] Build::transform::<F> => fn(&mut Build, F) -> &mut Build;
    [] Build::pass => fn(&mut Build, Pass) -> &mut Build;
    [P: AsRef<Path>] Build::pass_plugin::<P> => fn(&mut Build, P) -> &mut Build;
    [P: AsRef<Path>] Build::import::<P> => fn(&mut Build, P) -> &mut Build;
    [H: AsRef<Path>, D: AsRef<Path>] Build::ir_pair::<H, D> => fn(&mut Build, H, D) -> &mut Build;
    [P: AsRef<Path>] Build::device_library::<P> => fn(&mut Build, P) -> &mut Build;
    [P: AsRef<Path>] Build::share::<P> => fn(&mut Build, P) -> &mut Build;
    [A: AsRef<str>] Build::device_dependency => fn(&mut Build, A) -> &mut Build;
    [P: AsRef<Path>] Build::export::<P> => fn(&mut Build, P) -> &mut Build;
    [A: Into<RustCrate>] Build::rust_crate => fn(&mut Build, A) -> &mut Build;
    [P: AsRef<Path>] Build::saved_bindings::<P> => fn(&mut Build, P) -> &mut Build;
    [] Build::compile => fn(&Build, &str);
    [] Build::try_compile => fn(&Build, &str) -> Result<(), Error>;

    [] Ir::arch => fn(&Ir) -> &'static str;
    [] Ir::text => fn(&Ir) -> &str;
    [] Ir::set_text => fn(&mut Ir, String);

    [A: AsRef<str>] Pass::device => fn(A) -> Pass;
    [A: AsRef<str>] Pass::host => fn(A) -> Pass;
    [F: FnMut(&mut Ir) -> Result<(), Box<dyn std::error::Error + Send + Sync>> + Send + 'static] Pass::transform::<F> => fn(F) -> Pass;
    [A: AsRef<str>] Pass::option => fn(Pass, A) -> Pass;
    [A: AsRef<str>] Pass::only => fn(Pass, A) -> Pass;
    [] Pass::after_optimization => fn(Pass) -> Pass;

    [A: AsRef<Path>] RustCrate::new => fn(A) -> RustCrate;
    [A: IntoIterator<Item: AsRef<str>>] RustCrate::features => fn(RustCrate, A) -> RustCrate;
    [] RustCrate::default_features => fn(RustCrate, bool) -> RustCrate;

    [] from_manifest => fn();
}

impls! {
    [] Build: Auto, Clone, Debug, Default;
    [] Error: Auto, Clone, Display, Debug, std::error::Error;
    [] Ir: Auto, Debug;
    [] Pass: Auto, Clone, Debug;
    [] RustCrate: Auto, Clone, Debug;
    [P: AsRef<Path>] RustCrate: From<P>;
}
