//! Passes on what `offload-sys` chose and built, since Cargo shows that to direct dependents only.

use offload_toolchain::{Host, Llvm, cargo, env};

fn main() {
    println!("cargo::rerun-if-changed=build.rs");
    // What generated code may use of this crate; offload-build's `RUNTIME_INTERFACE` is its partner.
    println!("cargo::metadata=INTERFACE=5");
    if let Some(sanitizer) = env::untracked("DEP_OFFLOAD_SYS_SANITIZER") {
        println!("cargo::metadata=SANITIZER={}", sanitizer.display());
    }
    // Nothing was chosen on docs.rs.
    let chosen = Host::of_build()
        .ok()
        .and_then(|host| Llvm::published_by("OFFLOAD_SYS", host));
    if let Some(Err(error)) = chosen.map(|llvm| llvm.publish()) {
        cargo::fail(&error);
    }
}
