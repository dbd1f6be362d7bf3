//! Pass plugins, built from source where that is what the user gave.

use super::Library;
use crate::ir::find;
use crate::plan::{File, Invocation, Plan};
use crate::sources::{self, Language};
use offload_toolchain::{Diagnostic, Llvm, Result, Tool};

#[derive(Clone, Debug)]
pub(super) struct Plugin {
    pub(super) file: File,
    /// As the user named it.
    pub(super) origin: String,
}

impl Plugin {
    /// Its path from the library's folder. Without a slash, it would be searched for.
    pub(super) fn argument(&self) -> String {
        format!("./{}", self.file)
    }
}

pub(super) fn plan<'a>(plan: &mut Plan<'a>, library: &'a Library<'a>) -> Result<Vec<Plugin>> {
    let (places, llvm) = (&library.context.places, &library.context.llvm);
    let mut plugins = Vec::new();
    for path in &library.settings.pass_plugins {
        let given = File::outside(&sources::existing_file(path, places)?);
        let origin = places.argument(path)?;
        let plugin = Plugin {
            file: File(format!("{}/plugin.so", library.folder_of(&origin))),
            origin,
        };
        plugins.push(plugin.clone());
        let is_source = Language::of(path) == Some(Language::Cxx);
        let task = format!(
            "{} the pass plugin {}",
            if is_source { "build" } else { "use" },
            plugin.origin
        );
        plan.step(task).reads([&given]).writes([&plugin.file]).call(move |job| {
            if is_source {
                let rule = job.scratch("plugin.d");
                let clang = plugin_compiler(job, library)?.args([&plugin.origin, "-MMD", "-MT", "plugin", "-MF"]).arg(job.path(&rule).display());
                job.run(&clang.arg("-o").arg(job.path(&plugin.file).display()))?;
                job.depend_on_rule(&rule)?;
            } else {
                let bytes = job.read(&given)?;
                check_library(&bytes, llvm)?;
                job.write(&plugin.file, bytes)?;
            }
            let load = library.tool(Tool::Opt).arg(format!("-load-pass-plugin={}", plugin.argument())).args(["-disable-output", "/dev/null"]);
            let output = job.attempt(&load)?;
            if output.status.success() {
                return Ok(());
            }
            let cause = format!("LLVM {} cannot load it, so it may be for another version, or lack `llvmGetPassPluginInfo`", llvm.version.major);
            Err(Diagnostic { message: cause, ..job.failure(&load, &output) })
        });
    }
    Ok(plugins)
}

/// clang++, with the flags that LLVM itself was built with.
fn plugin_compiler(job: &crate::exec::Job<'_>, library: &Library<'_>) -> Result<Invocation> {
    let llvm = &library.context.llvm;
    let headers = llvm.prefix.join("include");
    if !headers.join("llvm/Passes/PassBuilder.h").exists() {
        return Err(
            Diagnostic::new(format!("LLVM's headers are not in {}", headers.display()))
                .help(format!("install llvm-{}-dev", llvm.version.major)),
        );
    }
    let ask = Invocation::new(llvm.program("llvm-config")).arg("--cxxflags");
    let answer = job.attempt(&ask)?;
    if !answer.status.success() {
        return Err(job.failure(&ask, &answer));
    }
    let clang = library.tool(Tool::Clang).in_package().args([
        "--driver-mode=g++",
        "-shared",
        "-fPIC",
        "-ffile-compilation-dir=.",
        "-isystem",
    ]);
    let flags = answer.text.split_whitespace().filter(|flag| {
        ["-std", "-f", "-D"]
            .iter()
            .any(|prefix| flag.starts_with(prefix))
    });
    Ok(clang
        .arg(headers.display())
        .args(flags)
        .arg(format!("--ld-path={}", llvm.tool(Tool::Lld).display())))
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
