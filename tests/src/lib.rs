//! The harness of the end-to-end tests.

mod cases;
mod fake_amd;
mod fake_gpus;
mod markdown;
mod memcheck;
mod outcome;
mod project;
mod scratch;
mod script;

pub use cases::cases;
pub use fake_amd::FakeAmd;
pub use fake_gpus::FakeGpus;
pub use markdown::Block;
pub use memcheck::{MEMCHECK, for_memcheck};
pub use outcome::{Outcome, run};
pub use project::{Profile, Project};
pub use scratch::scratch;
pub use script::Script;

use offload_toolchain::{Host, Llvm};
use std::path::Path;

/// The LLVM versions that everything is tested with. The first is the default.
pub const LLVMS: [u32; 2] = [19, 22];

/// The root of the repository.
pub fn root() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR")).parent().unwrap()
}

/// An installed LLVM. A missing one fails the test.
pub fn llvm(major: u32) -> Llvm {
    Llvm::find_major(major, Host::current().unwrap())
        .unwrap_or_else(|error| panic!("{error}\nrun `cargo xtask setup`"))
}
