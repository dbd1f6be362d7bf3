//! `cargo xtask test`: all that CI runs.

use crate::{announce, cargo};
use offload_cli::{process, ui};
use offload_toolchain::{Diagnostic, Result};
use std::ffi::OsString;
use std::fs::{self, File};

const LINTED: &str =
    "heat/mpi,offload-ecosystem-tests/emulated,offload-tests/aarch64,offload-build/bindgen";
const TEST: &str =
    "test --workspace --features heat/mpi,offload-ecosystem-tests/emulated --no-fail-fast";

/// `args` choose among the tests.
pub(crate) fn run(args: &[OsString]) -> Result<()> {
    announce(&mut cargo("fmt --all --check"))?;
    // Neither of the next two needs device code.
    let clippy = format!("clippy --workspace --features {LINTED} --all-targets -- -D warnings");
    announce(cargo(&clippy).env("OFFLOAD_CHECK", "1"))?;
    let mut doc = cargo("doc --workspace --no-deps");
    announce(
        doc.env("RUSTDOCFLAGS", "-D warnings")
            .env("OFFLOAD_CHECK", "1"),
    )?;
    if !args.is_empty() {
        return announce(cargo(TEST).args(args));
    }
    announce(cargo(TEST).arg("--no-run"))?;
    test_in_two_lanes()?;
    announce(cargo(TEST).arg("--doc"))
}

/// Cargo runs one file of tests at a time, and their builds wait for one lock, which would often
/// leave a core idle. The second lane's output follows the first's.
fn test_in_two_lanes() -> Result<()> {
    let path = crate::workspace().join("target/second-lane.log");
    let failed = |error| Diagnostic::io("use", &path, &error);
    let log = File::create(&path).map_err(failed)?;
    let mut second = cargo(&format!("{TEST} --test [!a-h]* --lib --bins --examples"));
    second.env("TEST_SECOND_LANE", "1");
    second.stdout(log.try_clone().map_err(failed)?).stderr(log);
    std::thread::scope(|threads| {
        ui::status("Running", process::display(&second));
        let second = threads.spawn(|| process::run(&mut second));
        // Cargo refuses a pattern that matches `aarch64`, whose feature is off.
        let first = announce(&mut cargo(&format!("{TEST} --test a[!a]* --test [b-h]*")));
        let second = second.join().expect("it only waits");
        print!(
            "{}",
            String::from_utf8_lossy(&fs::read(&path).map_err(failed)?)
        );
        first.and(second)
    })
}
