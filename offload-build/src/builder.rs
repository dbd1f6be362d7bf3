//! The builder. It only collects settings.

use crate::compile::{AfterError, compile};
use crate::config::{CompileCommands, Ir, IrPair, Pass, RustCrate, Settings, manifest};
use crate::error::Error;
use std::ffi::OsStr;
use std::path::Path;

/// The settings of one library of offload code.
///
/// Methods that `cc::Build` also has take the same arguments and mean the same. Relative paths
/// start at the package's folder.
#[derive(Clone, Debug, Default)]
pub struct Build {
    pub(crate) settings: Settings,
}

impl Build {
    /// A library with no sources, that follows Cargo's profile.
    pub fn new() -> Self {
        Self::default()
    }

    /// The settings in `[package.metadata.offload.libs.NAME]`, to adjust before compiling.
    pub fn from_manifest(name: &str) -> Result<Self, Error> {
        let (_, settings) = manifest::read(Some(name)).map_err(Error)?.remove(0);
        Ok(Self { settings })
    }

    /// Adds a source. Its extension says whether it is C, C++, or Rust with `#[kernel]` functions.
    pub fn file<P: AsRef<Path>>(&mut self, path: P) -> &mut Self {
        self.settings.files.push(path.as_ref().into());
        self
    }

    /// Adds several sources.
    pub fn files<P>(&mut self, paths: P) -> &mut Self
    where
        P: IntoIterator,
        P::Item: AsRef<Path>,
    {
        paths.into_iter().fold(self, Self::file)
    }

    /// Adds the sources of a `compile_commands.json`, each with its own flags. It takes the file's
    /// path, or a [`CompileCommands`] to pick some of them.
    ///
    /// The project's compiler, output and offload flags are replaced by ours. The other settings of
    /// this builder come after the project's flags, and so override them.
    pub fn compile_commands(&mut self, database: impl Into<CompileCommands>) -> &mut Self {
        self.settings.compile_commands.push(database.into());
        self
    }

    /// Binds the sources' `main` under this name, as an `unsafe fn` that takes a device and the
    /// program's arguments, and returns its status.
    pub fn main_as(&mut self, name: impl AsRef<str>) -> &mut Self {
        self.settings.main_as = Some(name.as_ref().into());
        self
    }

    /// Adds a header's constants, macros, types, variables and functions to `sys`, with those of the
    /// project's headers that it includes. It needs this crate's feature `bindgen`.
    pub fn header<P: AsRef<Path>>(&mut self, path: P) -> &mut Self {
        self.settings.headers.push(path.as_ref().into());
        self
    }

    /// Adds a header of marked prototypes, which gives wrappers to functions of sources that must
    /// not be edited, and of imports. No source has to include it.
    pub fn marks<P: AsRef<Path>>(&mut self, path: P) -> &mut Self {
        self.settings.marks.push(path.as_ref().into());
        self
    }

    /// Adds a folder to search for headers.
    pub fn include<P: AsRef<Path>>(&mut self, dir: P) -> &mut Self {
        self.settings.includes.push(dir.as_ref().into());
        self
    }

    /// Adds several folders to search for headers.
    pub fn includes<P>(&mut self, dirs: P) -> &mut Self
    where
        P: IntoIterator,
        P::Item: AsRef<Path>,
    {
        dirs.into_iter().fold(self, Self::include)
    }

    /// Defines a macro, with a value or with `None`.
    pub fn define<'a, V: Into<Option<&'a str>>>(&mut self, name: &str, value: V) -> &mut Self {
        self.settings
            .defines
            .push((name.into(), value.into().map(String::from)));
        self
    }

    /// Adds a compiler flag for both sides. CPU flags such as `-march` never reach a GPU.
    pub fn flag(&mut self, flag: impl AsRef<OsStr>) -> &mut Self {
        self.settings.flags.push(flag.as_ref().into());
        self
    }

    /// Adds several compiler flags for both sides.
    pub fn flags<I>(&mut self, flags: I) -> &mut Self
    where
        I: IntoIterator,
        I::Item: AsRef<OsStr>,
    {
        flags.into_iter().fold(self, Self::flag)
    }

    /// Adds a compiler flag for both sides, unless this LLVM's clang does not know it.
    pub fn flag_if_supported(&mut self, flag: impl AsRef<OsStr>) -> &mut Self {
        self.settings.flags_if_supported.push(flag.as_ref().into());
        self
    }

    /// Adds a compiler flag for the host alone.
    pub fn host_flag(&mut self, flag: impl AsRef<OsStr>) -> &mut Self {
        self.settings.host_flags.push(flag.as_ref().into());
        self
    }

    /// Adds a compiler flag for the devices alone. A sanitizer or coverage flag reaches only `cpu`,
    /// and is an error if it cannot work there.
    pub fn device_flag(&mut self, flag: impl AsRef<OsStr>) -> &mut Self {
        self.settings.device_flags.push(flag.as_ref().into());
        self
    }

    /// Sets the standard of the language that it names, such as `c17` or `c++20`.
    pub fn std(&mut self, std: &str) -> &mut Self {
        self.settings.standards.push(std.into());
        self
    }

    /// Sets the optimisation level in place of the profile's. GPU code gets at least 2.
    pub fn opt_level(&mut self, level: u32) -> &mut Self {
        self.opt_level_str(&level.to_string())
    }

    /// Like [`opt_level`](Self::opt_level), and also takes `s` and `z`.
    pub fn opt_level_str(&mut self, level: &str) -> &mut Self {
        self.settings.opt_level = Some(level.into());
        self
    }

    /// Turns debug information on or off, in place of the profile's choice.
    pub fn debug(&mut self, debug: bool) -> &mut Self {
        self.settings.debug = Some(debug);
        self
    }

    /// Turns `-Wall -Wextra` on, or every warning off. They are on unless `CFLAGS` or `CXXFLAGS` is set.
    pub fn warnings(&mut self, warnings: bool) -> &mut Self {
        self.settings.warnings = Some(warnings);
        self
    }

    /// Adds an architecture: `cpu`, `native` for this machine's GPUs, `sm_*` or `gfx*`.
    ///
    /// The first call replaces the default, which is `native` and `cpu`. `OFFLOAD_ARCH` overrides
    /// them all.
    pub fn arch(&mut self, arch: impl AsRef<str>) -> &mut Self {
        self.settings.archs.push(arch.as_ref().into());
        self
    }

    /// Adds several architectures.
    pub fn archs<I>(&mut self, archs: I) -> &mut Self
    where
        I: IntoIterator,
        I::Item: AsRef<str>,
    {
        archs.into_iter().fold(self, Self::arch)
    }

    /// Adds further versions of the `cpu` image, for `x86-64-v2`, `x86-64-v3` or `x86-64-v4`. The
    /// program uses the best that its processor can run, and all give the same results,
    /// unless [`vector_math`](Self::vector_math) or a flag such as `-ffast-math` allows others.
    ///
    /// The first call replaces the default, which is `x86-64-v3` in an optimised build for no
    /// particular processor. `cpu_levels(["x86-64"])` leaves just the version that every build
    /// has. Other hosts than x86-64 ignore these levels.
    pub fn cpu_levels<I>(&mut self, levels: I) -> &mut Self
    where
        I: IntoIterator,
        I::Item: AsRef<str>,
    {
        let levels = levels.into_iter().map(|level| level.as_ref().into());
        (self.settings.cpu_levels.get_or_insert_default()).extend(levels);
        self
    }

    /// Lets optimised C and C++ loops on `cpu` call glibc's vector versions of `sin`, `cos`, `tan`,
    /// `exp`, `log` and `pow`, on a processor with AVX2. It is off by default.
    ///
    /// Those may be 4 units in the last place off, and so results depend on the processor. The
    /// device's math functions no longer set `errno`.
    pub fn vector_math(&mut self, allowed: bool) -> &mut Self {
        self.settings.vector_math = allowed;
        self
    }

    /// Runs an `opt` pipeline, such as `mem2reg,my-pass`, over the device IR.
    ///
    /// It sees the whole library as one module for each architecture, before optimisation.
    pub fn passes(&mut self, pipeline: impl AsRef<str>) -> &mut Self {
        self.pass(Pass::device(pipeline))
    }

    /// Runs an `opt` pipeline over each source's host IR.
    pub fn host_passes(&mut self, pipeline: impl AsRef<str>) -> &mut Self {
        self.pass(Pass::host(pipeline))
    }

    /// Runs a closure over the device IR, as text, once for each architecture.
    ///
    /// ```no_run
    /// offload_build::Build::new()
    ///     .file("kernels/vector.c")
    ///     .transform(|ir| {
    ///         ir.set_text(ir.text().replace("fadd ", "fadd fast "));
    ///         Ok(())
    ///     })
    ///     .compile("vector");
    /// ```
    pub fn transform<F>(&mut self, transform: F) -> &mut Self
    where
        F: FnMut(&mut Ir) -> Result<(), Box<dyn std::error::Error + Send + Sync>> + Send + 'static,
    {
        self.pass(Pass::transform(transform))
    }

    /// Adds a pass that has options, is for some architectures only, or runs after optimisation.
    /// All passes run in the order in which they were added.
    pub fn pass(&mut self, pass: Pass) -> &mut Self {
        self.settings.passes.push(pass);
        self
    }

    /// Loads an LLVM pass plugin, so that pipelines can name its passes. It is a shared library,
    /// or C++ source that is built against the LLVM in use.
    pub fn pass_plugin<P: AsRef<Path>>(&mut self, path: P) -> &mut Self {
        self.settings.pass_plugins.push(path.as_ref().into());
        self
    }

    /// Adds a source whose `declare target` functions and variables are kept for passes to use,
    /// even for those that run after optimisation.
    pub fn pass_runtime<P: AsRef<Path>>(&mut self, path: P) -> &mut Self {
        self.settings.pass_runtimes.push(path.as_ref().into());
        self
    }

    /// Adds offload code that was built elsewhere: a fat object, an archive of them, or a bundle.
    ///
    /// It needs code for every architecture being built, from the same LLVM version. NVIDIA's
    /// machine code needs `nvlink`, and the IR that `clang -foffload-lto` keeps does not. Its
    /// bindings come from [`header`](Self::header) and [`marks`](Self::marks).
    pub fn import<P: AsRef<Path>>(&mut self, path: P) -> &mut Self {
        self.settings.imports.push(path.as_ref().into());
        self
    }

    /// Adds the host and device IR of one source, text or bitcode, as `clang --save-temps` leaves them.
    ///
    /// For several architectures, call it with the same host file and each device file.
    pub fn ir_pair<H: AsRef<Path>, D: AsRef<Path>>(&mut self, host: H, device: D) -> &mut Self {
        let (host, device) = (host.as_ref().into(), device.as_ref().into());
        self.settings.ir_pairs.push(IrPair { host, device });
        self
    }

    /// Adds device code as `.bc` or `.ll`, for regions to call. It joins each architecture that it fits.
    pub fn device_library<P: AsRef<Path>>(&mut self, path: P) -> &mut Self {
        self.settings.device_libraries.push(path.as_ref().into());
        self
    }

    /// Offers this library's `declare target` functions, and the headers in a folder, to the crates
    /// that depend on this one. The package needs a `links` key. Its own sources find the
    /// headers too.
    pub fn share<P: AsRef<Path>>(&mut self, headers: P) -> &mut Self {
        self.settings.share = Some(headers.as_ref().into());
        self.include(headers)
    }

    /// Lets regions call and inline what a dependency [shares](Self::share), and finds its headers.
    /// `links` is the `links` key of that package.
    pub fn device_dependency(&mut self, links: impl AsRef<str>) -> &mut Self {
        self.settings
            .device_dependencies
            .push(links.as_ref().into());
        self
    }

    /// Also writes the library, after all passes, as a fat object that `clang -fopenmp` can link
    /// into a C program. Given a folder, it writes `NAME.o` there.
    pub fn export<P: AsRef<Path>>(&mut self, path: P) -> &mut Self {
        self.settings.export = Some(path.as_ref().into());
        self
    }

    /// Adds a `no_std` Rust crate whose `extern "C"` functions device code may call. It takes the
    /// crate's folder, or a [`RustCrate`] to choose features.
    ///
    /// Sources get the declarations from `#include "NAME.rs.h"`, where `NAME` is what Rust calls the crate.
    pub fn rust_crate(&mut self, rust_crate: impl Into<RustCrate>) -> &mut Self {
        self.settings.rust_crates.push(rust_crate.into());
        self
    }

    /// Names a file in the package that holds a copy of the bindings for docs.rs, which has no LLVM.
    ///
    /// A build with `OFFLOAD_SAVE_BINDINGS=1` writes it. Any other build warns if it is out of date.
    pub fn saved_bindings<P: AsRef<Path>>(&mut self, path: P) -> &mut Self {
        self.settings.saved_bindings = Some(path.as_ref().into());
        self
    }

    /// Tells the sanitizer that one kind of finding is intended in a function, and in its regions.
    ///
    /// The kinds are `unmapped`, `out-of-bounds`, `uninitialised`, `unwritten`, `stale`,
    /// `lost-write` and `race`. It changes nothing unless `OFFLOAD_SANITIZE` is set.
    pub fn sanitize_allow(
        &mut self,
        function: impl AsRef<str>,
        kind: impl AsRef<str>,
    ) -> &mut Self {
        let pair = (function.as_ref().into(), kind.as_ref().into());
        self.settings.sanitize_allow.push(pair);
        self
    }

    /// Builds the library, and tells Cargo to link it. `include_kernels!` takes the same name.
    ///
    /// On an error it prints it and ends the build script.
    pub fn compile(&self, name: &str) {
        if let Err(error) = compile(&self.settings, name, AfterError::Ends) {
            offload_toolchain::cargo::fail(&error);
        }
    }

    /// Like [`compile`](Self::compile), but returns the error.
    pub fn try_compile(&self, name: &str) -> Result<(), Error> {
        compile(&self.settings, name, AfterError::MayGoOn).map_err(Error)
    }
}
