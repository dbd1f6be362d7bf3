//! What each chore needs on the machine.

use offload_cli::setup::Needs;
use offload_gpu::Vendor;
use offload_toolchain::{Host, Llvm, env};

/// The versions of LLVM that the checks cover.
const LLVM_VERSIONS: [u32; 2] = [19, 22];

/// The Debian packages that only tests and benchmarks need. `{llvm}` stands for each version.
const TEST_PACKAGES: &[&str] = &[
    // Headers for pass plugins.
    "llvm-{llvm}-dev",
    // The offloading tools of clang's own driver, which is the peer of many checks.
    "clang-tools-{llvm}",
    // The peer of the build benchmarks.
    "ninja-build",
    // The heat solver on several ranks.
    "libopenmpi-dev",
    "openmpi-bin",
    // Existing projects, and a library that they often use.
    "cmake",
    "libeigen3-dev",
    // Bundles.
    "xz-utils",
    // Invalid accesses, in the runtime too.
    "valgrind",
    // Breakpoints in kernels.
    "gdb",
    // Processors without AVX2.
    "qemu-user",
    // AMD's math, as Debian has it.
    "rocm-device-libs",
    // The runtime that writes coverage counts.
    "libclang-rt-{llvm}-dev",
];

pub(crate) fn of_checks() -> Needs {
    let for_each_llvm =
        |package: &&str| LLVM_VERSIONS.map(|major| package.replace("{llvm}", &major.to_string()));
    Needs {
        llvm: LLVM_VERSIONS.to_vec(),
        portable: true,
        targets: Vec::new(),
        cuda: true,
        nvlink: true,
        amd: true,
        rust: true,
        packages: TEST_PACKAGES.iter().flat_map(for_each_llvm).collect(),
    }
}

/// The LLVM that has device runtimes for GPUs, with its driver's tools.
pub(crate) fn of_gpu_check() -> Needs {
    Needs {
        llvm: vec![Llvm::BASELINE],
        rust: true,
        packages: vec![
            format!("clang-tools-{}", Llvm::BASELINE),
            "xz-utils".to_owned(),
        ],
        ..Needs::default()
    }
}

/// The tools for NVIDIA code, from C and from Rust.
pub(crate) fn of_emulation() -> Needs {
    Needs {
        llvm: vec![Llvm::BASELINE],
        cuda: true,
        rust: true,
        ..Needs::default()
    }
}

/// Both toolchains, with the tools for NVIDIA code, and qemu.
pub(crate) fn of_aarch64(host: Host) -> Needs {
    Needs {
        portable: true,
        targets: vec![host],
        packages: vec!["qemu-user".to_owned()],
        ..of_emulation()
    }
}

/// One LLVM, and the tools for the GPUs that the demo will be built for.
pub(crate) fn of_demo() -> Needs {
    let archs = env::text("OFFLOAD_ARCH").unwrap_or_else(|| "native".to_owned());
    let builds_for = |vendor: Vendor| {
        archs.split(',').map(str::trim).any(|arch| {
            Vendor::of_arch(arch) == Some(vendor) || arch == "native" && vendor.gpus().is_ok()
        })
    };
    Needs {
        cuda: builds_for(Vendor::Nvidia),
        amd: builds_for(Vendor::Amd),
        ..Needs::default()
    }
}
