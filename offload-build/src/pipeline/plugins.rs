//! Pass plugins, built from source where that is what the user gave.

use crate::engine::{Arg, File, Input, Invocation, Job, Output, Plan, value};
use crate::ir::find;
use crate::resolve::{Language, Library};
use offload_toolchain::{Diagnostic, Llvm, Result, Tool};
use std::sync::Arc;

fn file(library: &Library<'_>, origin: &str) -> File {
    File::built(format!("{}/plugin.so", library.folder_of(origin)))
}

/// `option` for each plugin. A path without a slash would be searched for.
pub(super) fn options(library: &Library<'_>, option: &str) -> Vec<Arg> {
    let load = |origin: &Arg| Arg::option(&format!("{option}./"), file(library, origin).input());
    library.plugins.iter().map(load).collect()
}

value! {
    struct Plugin {
        llvm: Arc<Llvm>,
        /// As the user named it.
        origin: Arg,
        given: Input,
        library: Output,
    }
}

pub(super) fn plan(plan: &mut Plan, library: &Library<'_>) {
    for origin in &library.plugins {
        let plugin = Plugin {
            llvm: Arc::clone(&library.context.llvm),
            origin: origin.clone(),
            given: library.context.places.file(&**origin).input(),
            library: file(library, origin).output(),
        };
        if Language::of(origin.as_ref()) == Some(Language::Cxx) {
            let step = plan.step(format!("build the pass plugin {origin}"));
            step.call(
                (plugin, library.has_llvm_headers),
                |(plugin, has_headers), job| plugin.build(job, *has_headers),
            );
        } else {
            plan.step(format!("use the pass plugin {origin}"))
                .call(plugin, Plugin::copy);
        }
    }
}

impl Plugin {
    /// Compiles it with the flags that LLVM itself was built with.
    fn build(&self, job: &mut Job<'_>, has_headers: bool) -> Result<()> {
        let llvm = &self.llvm;
        let headers = llvm.prefix.join("include").display().to_string();
        if !has_headers {
            return Err(
                Diagnostic::new(format!("LLVM's headers are not in {headers}"))
                    .help(format!("install llvm-{}-dev", llvm.version.major)),
            );
        }
        let flags = job.ask(&Invocation::new(&llvm.program("llvm-config")).arg("--cxxflags"))?;
        let is_needed = |flag: &&str| {
            ["-std", "-f", "-D"]
                .iter()
                .any(|prefix| flag.starts_with(prefix))
        };
        let rule = job.scratch("plugin.d");
        let clang = (Invocation::new(&llvm.tool(Tool::Clang)).in_package())
            .args([
                "--driver-mode=g++",
                "-shared",
                "-fPIC",
                "-ffile-compilation-dir=.",
                "-isystem",
                &headers,
            ])
            .args(flags.split_whitespace().filter(is_needed))
            .arg(format!("--ld-path={}", llvm.tool(Tool::Lld).display()))
            .args([
                &self.origin,
                "-MMD",
                "-MT",
                "plugin",
                "-MF",
                &job.absolute(&rule),
            ])
            .args(["-o", &job.absolute(&self.library)]);
        job.run(&clang)?;
        job.depend_on_rule(&rule)?;
        self.check_loads(job)
    }

    fn copy(&self, job: &mut Job<'_>) -> Result<()> {
        let bytes = job.read(&self.given)?;
        check_library(&bytes, &self.llvm)?;
        job.write(&self.library, bytes)?;
        self.check_loads(job)
    }

    fn check_loads(&self, job: &Job<'_>) -> Result<()> {
        let load = (Invocation::new(&self.llvm.tool(Tool::Opt)))
            .arg(Arg::option("-load-pass-plugin=./", &self.library))
            .args(["-disable-output", "/dev/null"]);
        job.ask(&load).map(drop).map_err(|error| Diagnostic {
            message: format!(
                "LLVM {} cannot load it, so it may be for another version, or lack `llvmGetPassPluginInfo`",
                self.llvm.version.major
            ),
            ..error
        })
    }
}

fn check_library(bytes: &[u8], llvm: &Llvm) -> Result<()> {
    let help =
        "give `pass_plugin` the plugin's C++ source, which is then built for the LLVM in use";
    if !bytes.starts_with(b"\x7fELF") {
        return Err(Diagnostic::new("it is neither a shared library nor C++ source").help(help));
    }
    // A plugin for another LLVM would load that one beside this, and crash or do nothing.
    let linked_to = ["libLLVM.so.", "libLLVM-"].iter().find_map(|name| {
        let digits = bytes[find(bytes, name)? + name.len()..]
            .split(|byte| !byte.is_ascii_digit())
            .next()?;
        str::from_utf8(digits).ok()?.parse::<u32>().ok()
    });
    match linked_to {
        Some(major) if major != llvm.version.major => Err(Diagnostic::new(format!(
            "it was built for LLVM {major}, and this build uses LLVM {}",
            llvm.version.major
        ))
        .help(format!("set OFFLOAD_LLVM={major}, or {help}"))),
        _ => Ok(()),
    }
}
