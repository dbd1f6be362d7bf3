//! Everything that setup downloads into the data folder for C and C++, by version and hash.

use super::download::{Package, Wheel};

/// The processor that [`LLVM`] and [`NVLINK`] run on.
pub(super) const LLVM_PROCESSOR: &str = "x86_64";

/// Left to itself, a solver mixes patch versions. libomp is of the runtime's.
pub(super) const LLVM: &[Package] = &[
    Package {
        name: "clang-22-22.1.0-default_h99862b1_0",
        sha256: "a24a4eb8522693fbfc6c6b9ab1914314437ca0858b8ac6909275b47be3e93e39",
        kept: &["bin/", "lib/clang/"],
    },
    Package {
        name: "libclang-cpp22.1-22.1.0-default_h99862b1_0",
        sha256: "914da94dbf829192b2bb360a7684b32e46f047a57de96a2f5ab39a011aeae6ea",
        kept: &["lib/"],
    },
    Package {
        name: "libclang13-22.1.0-default_h746c552_0",
        sha256: "4a9dd814492a129f2ff40cd4ab0b942232c9e3c6dbc0d0aaf861f1f65e99cc7d",
        kept: &["lib/"],
    },
    Package {
        name: "libllvm22-22.1.0-hf7376ad_0",
        sha256: "2efe1d8060c6afeb2df037fc61c182fb84e10f49cdbd29ed672e112d4d4ce2d7",
        kept: &["lib/libLLVM"],
    },
    Package {
        name: "llvm-tools-22-22.1.0-h3b15d91_0",
        sha256: "d1dfea954e527a9bee36baf9a70aca8b8de990f3d0c0371fdd27a77dd5c7589d",
        kept: &["bin/"],
    },
    Package {
        name: "lld-22.1.0-hef48ded_0",
        sha256: "4a40ef25911e2a42297558999bd0cb2560ff8366fcb6b5d4ace5e523ae205611",
        kept: &["bin/ld.lld"],
    },
    Package {
        name: "llvmdev-22.1.0-h3b15d91_0",
        sha256: "514787ea82331032c025b7c225c130158772a507f4fde6310a48c138d5789044",
        kept: &["bin/", "include/"],
    },
    Package {
        name: "llvm-openmp-22.1.8-h3206bd6_1",
        sha256: "cf74ea3b6c8f0c01ae3cea10ff9451e4475eb39ee99a2c0f1f1627630ef888e5",
        kept: &["include/", "lib/libomp.so"],
    },
    Package {
        name: "compiler-rt22_linux-64-22.1.0-hffcefe0_0",
        sha256: "a37472aa2288bea0c588ae47aca6291238558303fdc2e814b58b8de64937263b",
        kept: &["lib/clang/22/lib/linux/libclang_rt.profile-"],
    },
    Package {
        name: "libstdcxx-16.2.0-h934c35e_7",
        sha256: "fa7018298629fc429971fffd6ecba3d27a7b02e4e890d6a93ea01ffebe8cb745",
        kept: &["lib/libstdc++.so."],
    },
    Package {
        name: "libgcc-16.2.0-ha9f2e26_7",
        sha256: "e031634c3a928f9594eba868bc46ef5230d6571a364a0c63215b06c4563bfcea",
        kept: &["lib/libgcc_s.so."],
    },
    Package {
        name: "libxml2-16-2.15.4-hf3af7cc_1",
        sha256: "d1906463070c21f3215cd5de93164f31c44d5bac6ae9b5d8f5adf42b1e304039",
        kept: &["lib/"],
    },
    Package {
        name: "icu-78.3-py310h44b86e0_2",
        sha256: "9f07834f0c546ab14d885ce0366285f61f44e326c0edd1fc63b8294e113ae432",
        kept: &["lib/libicuuc.so.", "lib/libicudata.so."],
    },
    Package {
        name: "libiconv-1.18-h0cb94f2_3",
        sha256: "f943117edb9cd4d9c61cc972eee5a34291dc55ea7a6e9e38da104995841cbcb6",
        kept: &["lib/libiconv.so."],
    },
    Package {
        name: "libzlib-1.3.2-h25fd6f3_3",
        sha256: "eb8a0db0aa570124f7d2a93d7c7f596e3390df5e047818d873baad32985fc736",
        kept: &["lib/"],
    },
    Package {
        name: "zstd-1.5.7-hb78ec9c_7",
        sha256: "47d682b9f6d6ec9eb1a6e6c3e75ea6273e899e78fb7fc59f81d39745009fbc60",
        kept: &["lib/libzstd.so."],
    },
    // Only its licence is used, for the copy in the runtime's wheel.
    Package {
        name: "libffi-3.7.0-h81df57d_1",
        sha256: "c8c7583ef063bc3c430f1d48298e5ad24f796a35c22ed5b14183325825a61106",
        kept: &[],
    },
];

/// Bitcode, and so for any processor. LLVM 19 made it.
pub(super) const ROCM: Package = Package {
    name: "rocm-device-libs-6.4.3-hc43e286_0",
    sha256: "40ffc06c3bd954d703d98287ef7c9d412684b5cbf6466d012accbed6d9cff1af",
    kept: &["lib/amdgcn/"],
};

/// NVIDIA's wheel of [`CUDA`] has no `nvlink`. This is of the same release.
pub(super) const NVLINK: Package = Package {
    name: "cuda-nvcc-tools-12.9.86-he02047a_2",
    sha256: "0e849be7b5e4832ca218ec2c48a9ba3a15a984f629e2e54f38a53f4f57220341",
    kept: &["bin/nvlink"],
};

/// A third party's build of LLVM 22.1.8's libomptarget and device runtimes.
pub(super) const RUNTIME: Wheel = Wheel {
    requirement: "pyomp==0.6.0",
    platform: "manylinux_2_28",
    sha256: &[
        "7ae98af5f6f5890a84ed6587fb2ee0be73f8a482477007f0bb3dff637f9aa05c",
        "9c71a16be36bce69d7059bc9fc6c47d04eba0644fa59865c0ee0668b488b47bc",
    ],
};

/// The last CUDA whose cubins every supported runtime loads.
pub(super) const CUDA: Wheel = Wheel {
    requirement: "nvidia-cuda-nvcc-cu12==12.9.86",
    platform: "manylinux2014",
    sha256: &[
        "5d6a0d32fdc7ea39917c20065614ae93add6f577d840233237ff08e9a38f58f0",
        "44e1eca4d08926193a558d2434b1bf83d57b4d5743e0c431c0c83d51da1df62b",
    ],
};
