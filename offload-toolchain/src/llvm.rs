//! One verified LLVM, and what it can do.

use crate::{
    Arch, Backend, Diagnostic, Host, Result, Tool, Version, advice, cargo, env, portable, tool,
    verify,
};
use std::path::{Path, PathBuf};

/// Like those of [`Llvm::METADATA_KEYS`], and there only when cross-compiling.
const SYSROOT_KEY: &str = "SYSROOT";

/// An LLVM whose tools agree on their version and whose offload runtime is present.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Llvm {
    /// The platform that it builds for.
    pub host: Host,
    /// The version of every tool.
    pub version: Version,
    /// The folder that holds `bin` and `lib`.
    pub prefix: PathBuf,
    /// libomptarget, under its versioned name.
    pub libomptarget: PathBuf,
    /// The host OpenMP runtime that libomptarget loads.
    pub libomp: PathBuf,
    /// The library that bindings are read with.
    pub libclang: PathBuf,
    /// Clang's own headers are in `include` under this.
    pub resource_dir: PathBuf,
    /// The folder of `omp.h`.
    pub omp_include: PathBuf,
    /// The folder that stands for `/` of a foreign host.
    pub sysroot: Option<PathBuf>,
}

impl Llvm {
    /// The oldest supported major version, and the one that `setup` installs by default.
    pub const BASELINE: u32 = 19;

    /// The names under which one build script hands its choice to the next.
    pub const METADATA_KEYS: [&str; 7] = [
        "VERSION",
        "PREFIX",
        "LIBOMPTARGET",
        "LIBOMP",
        "LIBCLANG",
        "RESOURCE_DIR",
        "OMP_INCLUDE",
    ];

    /// The path of a tool. It is never looked up on `PATH`, where other versions live.
    pub fn tool(&self, tool: Tool) -> PathBuf {
        self.program(tool.file_name())
    }

    /// The path that any other program of this LLVM would have.
    pub fn program(&self, name: &str) -> PathBuf {
        self.prefix.join("bin").join(name)
    }

    /// Whether `cargo offload setup --portable` made it.
    pub fn is_portable(&self) -> bool {
        portable::is_at(&self.prefix)
    }

    /// What clang must be told to compile and link for the host.
    pub fn target_flags(&self) -> Vec<String> {
        let sysroot = self.sysroot.iter();
        let sysroot = sysroot.map(|dir| format!("--sysroot={}", dir.display()));
        Vec::from_iter(
            [format!("--target={}", self.host.triple)]
                .into_iter()
                .chain(sysroot),
        )
    }

    /// Where a program finds libomptarget on the machine that it runs on.
    pub fn libomptarget_at_run_time(&self) -> PathBuf {
        let within = |sysroot| self.libomptarget.strip_prefix(sysroot).ok();
        Path::new("/").join(
            self.sysroot
                .as_ref()
                .and_then(within)
                .unwrap_or(&self.libomptarget),
        )
    }

    /// The folders of the host's own libraries.
    pub fn system_library_dirs(&self) -> Vec<PathBuf> {
        verify::system_library_dirs(self.host, self.sysroot.as_deref())
    }

    /// Where `setup` unpacks `omp.h` when another version's package keeps its own from installing.
    pub fn unpacked_omp_include(major: u32) -> Option<PathBuf> {
        Some(env::data_dir()?.join(format!("llvm-{major}/include")))
    }

    /// The section in which host objects list their kernels and device globals.
    pub fn entries_section(&self) -> &'static str {
        if self.version.major >= 20 {
            "llvm_offload_entries"
        } else {
            "omp_offloading_entries"
        }
    }

    /// Whether the runtime gives a device the first image that fits it, rather than the last.
    pub fn runtime_takes_first_image(&self) -> bool {
        self.version.major >= 20
    }

    /// Whether the runtime knows an AMD GPU by the last ISA that ROCr lists, rather than by any.
    pub fn runtime_reads_last_isa(&self) -> bool {
        self.version.major < 20
    }

    /// Whether the runtime loads cubins of ELF ABI version 8, which are Blackwell's and CUDA 13's.
    pub fn runtime_loads_cubin_abi_8(&self) -> bool {
        self.version.major >= 21
    }

    /// The architecture that clang labels host-offload code with. Its link step joins only equal labels.
    pub fn cpu_arch_label(&self) -> &'static str {
        if self.version.major >= 20 {
            "generic"
        } else {
            ""
        }
    }

    /// The pass that answers libdevice's questions about its GPU, as a module's pipeline names it.
    pub fn nvvm_reflect_pass(&self) -> &'static str {
        if self.version.major >= 21 {
            "nvvm-reflect"
        } else {
            "function(nvvm-reflect)"
        }
    }

    /// What `-vector-library` calls glibc's libmvec.
    pub fn libmvec(&self) -> &'static str {
        if self.version.major >= 21 {
            "LIBMVEC"
        } else {
            "LIBMVEC-X86"
        }
    }

    /// The OpenMP runtime that is linked into a GPU's code.
    pub fn device_runtime(&self, arch: Arch) -> Result<PathBuf> {
        let backend = arch.backend();
        let major = self.version.major;
        if let Some(shared) = self.runtime_for_triple(backend) {
            let triple = format!("-mtriple={}", backend.triple(&self.host));
            let known = tool::output(&self.tool(Tool::Llc), &[&triple, "-mcpu=help"])?;
            let knows = |arch: &Arch| known.split_whitespace().any(|word| word == arch.name());
            return if knows(&arch) {
                Ok(shared)
            } else {
                Err(self.unsupported(arch, backend.archs().filter(knows)))
            };
        }
        if let Some(own) = self.runtime_for_arch(arch) {
            return Ok(own);
        }
        if self.has_device_runtime(backend) {
            let supported = backend
                .archs()
                .filter(|arch| self.runtime_for_arch(*arch).is_some());
            return Err(self.unsupported(arch, supported));
        }
        Err(Diagnostic::new(format!(
            "LLVM {major} has no OpenMP device runtime for {arch}"
        ))
        .note(format!(
            "no libomptarget-{}*.bc in {}",
            runtime_family(backend),
            self.lib_dir().display()
        ))
        .help(self.use_portable()))
    }

    /// Whether any GPU of a back end can be built for.
    pub fn has_device_runtime(&self, backend: Backend) -> bool {
        self.runtime_for_triple(backend).is_some()
            || backend
                .archs()
                .any(|arch| self.runtime_for_arch(arch).is_some())
    }

    /// Whether any GPU can be built for.
    pub fn builds_for_gpus(&self) -> bool {
        self.has_device_runtime(Backend::Nvidia) || self.has_device_runtime(Backend::Amd)
    }

    /// Whether it builds for a GPU, and its runtime opens that GPU under a current driver.
    pub fn serves(&self, arch: Arch) -> bool {
        (!self.runtime_reads_last_isa() || !arch.has_generic_isa())
            && self.device_runtime(arch).is_ok()
    }

    /// Like [`serves`](Self::serves), for a [`BASELINE`](Self::BASELINE) that is not installed yet.
    pub fn baseline_serves(arch: Arch) -> bool {
        let is_newer = matches!(arch.compute_capability(), Some(88 | 100..));
        !is_newer && !arch.has_generic_isa()
    }

    fn unsupported(&self, arch: Arch, supported: impl Iterator<Item = Arch>) -> Diagnostic {
        let error = Diagnostic::new(format!(
            "LLVM {} does not support {arch}",
            self.version.major
        ));
        let nearest = arch.nearest_of(supported);
        let mut error = error.help(
            match self.version.major < portable::MAJOR || nearest.is_none() {
                true => self.use_portable(),
                false => format!("point OFFLOAD_LLVM at an LLVM that knows {arch}"),
            },
        );
        error
            .notes
            .extend(nearest.map(|near| format!("the nearest that it supports is `{near}`")));
        error
    }

    /// What supplies this runtime on a machine that lacks it, to follow a `help:`.
    pub fn reinstall_runtime(&self) -> String {
        let major = self.version.major;
        match self.is_portable() {
            true if self.host.is_foreign() => format!(
                "share the folder {} with the machine that built the program",
                self.lib_dir().display()
            ),
            true => "run `cargo offload setup --portable`".to_owned(),
            false if !advice::has_apt() => format!("install LLVM {major}'s libomptarget"),
            false => format!(
                "install LLVM {major}'s libomptarget, as `cargo offload setup --llvm {major}` does"
            ),
        }
    }

    /// Advice for what this LLVM lacks and the portable one has.
    pub fn use_portable(&self) -> String {
        match self.is_portable() {
            true => advice::REINSTALL_PORTABLE.to_owned(),
            false => advice::use_portable(),
        }
    }

    fn lib_dir(&self) -> &Path {
        self.libomptarget.parent().unwrap_or(&self.prefix)
    }

    /// LLVM 19 has a device runtime for each architecture. `sm_90a` shares `sm_90`'s.
    fn runtime_for_arch(&self, arch: Arch) -> Option<PathBuf> {
        let name = arch
            .compute_capability()
            .map_or(arch.to_string(), |number| format!("sm_{number}"));
        self.find_runtime(arch.backend(), &format!("-{name}"))
    }

    /// Later releases have one for each triple.
    fn runtime_for_triple(&self, backend: Backend) -> Option<PathBuf> {
        self.find_runtime(backend, "")
    }

    fn find_runtime(&self, backend: Backend, suffix: &str) -> Option<PathBuf> {
        let file = format!("libomptarget-{}{suffix}.bc", runtime_family(backend));
        let triple = backend.triple(&self.host);
        [
            self.lib_dir().to_owned(),
            self.prefix.join("lib"),
            self.prefix.join("lib64"),
        ]
        .iter()
        .flat_map(|dir| [dir.join(&file), dir.join(triple).join(&file)])
        .find(|path| path.is_file())
    }

    /// Hands this choice to the build scripts of direct dependents.
    pub fn publish(&self) -> Result<()> {
        let version = PathBuf::from(self.version.to_string());
        let values = [
            &version,
            &self.prefix,
            &self.libomptarget,
            &self.libomp,
            &self.libclang,
            &self.resource_dir,
            &self.omp_include,
        ];
        Self::METADATA_KEYS
            .iter()
            .zip(values)
            .chain(self.sysroot.iter().map(|dir| (&SYSROOT_KEY, dir)))
            .try_for_each(|(key, value)| {
                cargo::directive("metadata", &format!("{key}={}", cargo::path_text(value)?))
            })
    }

    /// The choice that the dependency with this `links` name (in capitals) published.
    pub fn published_by(links: &str, host: Host) -> Option<Self> {
        let [
            version,
            prefix,
            libomptarget,
            libomp,
            libclang,
            resource_dir,
            omp_include,
        ] = Self::METADATA_KEYS
            .map(|key| env::untracked(&format!("DEP_{links}_{key}")).map(PathBuf::from));
        Some(Self {
            host,
            version: Version::find(version?.to_str()?)?,
            prefix: prefix?,
            libomptarget: libomptarget?,
            libomp: libomp?,
            libclang: libclang?,
            resource_dir: resource_dir?,
            omp_include: omp_include?,
            sysroot: env::untracked(&format!("DEP_{links}_{SYSROOT_KEY}")).map(PathBuf::from),
        })
    }
}

fn runtime_family(backend: Backend) -> &'static str {
    match backend {
        Backend::Nvidia => "nvptx",
        Backend::Amd => "amdgpu",
        Backend::Cpu => "host",
    }
}
