//! Libraries whose files and tools do not exist, for tests of planning.

use super::flags::{Flags, Found};
use super::imports::{Code, Device, ImportedSource, Imports};
use super::rust::{Package, RustCode};
use super::targets::{GpuLibraries, NvidiaTools, Tools};
use super::{Context, Goal, Language, Library, Source, Target};
use crate::config::{RustCrate, Settings};
use crate::engine::{Invocation, Places};
use offload_toolchain::{Arch, Backend, Cuda, Host, Llvm, Rustc, Tool, Version};
use std::path::{Path, PathBuf};
use std::sync::Arc;

const NOWHERE: &str = "/nowhere";

pub(crate) fn context(checkout: &str) -> Context {
    let (package, nowhere) = (PathBuf::from(checkout), || PathBuf::from(NOWHERE));
    Context {
        places: Places {
            out_dir: package.join("target/out"),
            package,
        },
        package: "p 1.0.0".into(),
        opt_level: "2".into(),
        debug: true,
        rustflags: Vec::new(),
        way_from_root: PathBuf::from("member").into(),
        llvm: Arc::new(Llvm {
            host: Host::current().unwrap(),
            version: Version::find("19.1.7").unwrap(),
            prefix: nowhere(),
            libomptarget: nowhere(),
            libomp: nowhere(),
            libclang: nowhere(),
            resource_dir: nowhere(),
            omp_include: nowhere(),
            sysroot: None,
        }),
    }
}

/// The library `k`, for one architecture of each back end.
pub(crate) fn library<'a>(context: &'a Context, settings: &'a Settings) -> Library<'a> {
    let file = context.places.file(NOWHERE);
    let libraries = GpuLibraries {
        device_runtime: file.clone(),
        math: Ok(vec![file]),
    };
    let cuda = Cuda {
        ptxas: NOWHERE.into(),
        libdevice: NOWHERE.into(),
        version: Version::find("12.9.0").unwrap(),
        origin: "",
    };
    let nvidia = NvidiaTools {
        libraries: libraries.clone(),
        cuda,
        ptxas: Invocation::new(NOWHERE.as_ref()),
        nvlink: None,
    };
    let targets = [
        ("sm_90", Tools::Nvidia(nvidia.into())),
        ("gfx90a", Tools::Amd(libraries)),
        ("cpu", Tools::Cpu),
    ];
    let target = |(arch, tools): (&str, _)| Target {
        arch: arch.parse().unwrap(),
        is_optional: false,
        tools,
    };
    let source = |path: &PathBuf| {
        let flags = Language::of(path).unwrap().into();
        Source::new(context.places.argument(path).unwrap(), flags)
    };
    let sides = Backend::ALL.map(Some).into_iter().chain([None]);
    let flags = sides
        .flat_map(|side| [(Language::C, side), (Language::Cxx, side)])
        .map(|(language, side)| {
            let found = Found {
                language,
                supported: Vec::new(),
                from_environment: Vec::new(),
                environment_chooses_warnings: false,
            };
            (
                (language.into(), side),
                Flags::new(context, settings, &found, None, side, false).unwrap(),
            )
        });
    Library {
        name: "k",
        context,
        settings,
        goal: Goal::Archive,
        targets: targets.map(target).into(),
        cpu_versions: Default::default(),
        sources: settings.files.iter().map(source).collect(),
        headers: Vec::new(),
        marks: Vec::new(),
        project_files: Default::default(),
        warnings: Vec::new(),
        imports: Imports::default(),
        rust: None,
        sanitizer: None,
        plugins: Vec::new(),
        has_llvm_headers: true,
        header_names: String::new(),
        identity: String::new(),
        flags: flags.collect(),
        whole: 0,
    }
}

/// Adds Rust, headers, a plugin and an import.
pub(crate) fn with_every_input(mut library: Library<'_>) -> Library<'_> {
    let (tool, code) = (
        Invocation::new(NOWHERE.as_ref()),
        Code::new("fat.ll", b"define void @f() {\n  ret void\n}\n"),
    );
    let package = Package {
        settings: RustCrate::new("r"),
        dir: Path::new(NOWHERE).into(),
        shown: "r".into(),
        name: "r".into(),
        lib_name: "r".into(),
        has_kernels: true,
        files: None,
    };
    library.rust = Some(Arc::new(RustCode {
        packages: vec![package],
        workspace: None,
        cargo: tool.clone(),
        has_debug_assertions: false,
        sysroots: library
            .archs()
            .map(|arch| (Rustc::variant(arch), Ok(None)))
            .collect(),
        reader: Ok(Tool::ALL.map(|_| tool.clone())),
        suits_toolchain: false,
    }));
    let header = Source::new("k.h".into(), Language::C.into());
    (library.headers, library.marks) = (vec![header.clone()], vec![header]);
    library.plugins.push("pass.cpp".into());
    library.imports.sources.push(ImportedSource {
        origin: code.origin.clone(),
        host: Some(code.clone()),
        devices: vec![(Device::from_arch(Arch::CPU, &library.context.llvm), code)],
    });
    library
}
