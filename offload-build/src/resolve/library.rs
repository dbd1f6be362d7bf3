//! A library's settings, checked and complete.

use super::cpu_versions::CpuVersions;
use super::flags::{self, Flags, Found};
use super::imports::{self, Imports};
use super::rust::RustCode;
use super::sanitizer::Sanitizer;
use super::{Context, FlagSet, Language, Source, Target, database, headers, identity, sources};
use crate::config::{Pass, Settings};
use crate::engine::{Arg, File, Invocation, short_hash};
use offload_toolchain::env::switch;
use offload_toolchain::{Arch, Backend, Diagnostic, Result, Tool};
use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::sync::Arc;

/// The folder of `offload.h`.
pub(crate) const INCLUDE_DIR: &str = "include";

/// How much of the library is built.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Goal {
    Archive,
    /// Enough for `cargo check`.
    Bindings,
}

pub(crate) struct Library<'a> {
    pub(crate) name: &'a str,
    pub(crate) context: &'a Context,
    pub(crate) settings: &'a Settings,
    pub(crate) goal: Goal,
    pub(crate) targets: Vec<Target>,
    pub(crate) cpu_versions: CpuVersions,
    pub(crate) sources: Vec<Source>,
    /// Those of `header`, and those of `marks`.
    pub(crate) headers: Vec<Source>,
    pub(crate) marks: Vec<Source>,
    /// The projects' databases, and the files that those were made from.
    pub(crate) project_files: BTreeSet<PathBuf>,
    pub(crate) warnings: Vec<String>,
    pub(crate) imports: Imports,
    pub(crate) rust: Option<Arc<RustCode>>,
    pub(crate) sanitizer: Option<Sanitizer>,
    /// As the compiler is given them.
    pub(crate) plugins: Vec<Arg>,
    /// Whether LLVM's own headers are installed, which a plugin's source needs.
    pub(crate) has_llvm_headers: bool,
    /// See [`headers`].
    pub(crate) header_names: String,
    /// Part of every key; see [`identity`].
    pub(crate) identity: String,
    /// For each side, where `None` is the host.
    pub(super) flags: BTreeMap<(FlagSet, Option<Backend>), Flags>,
    /// The [`FlagSet::project`] for work on the whole library.
    pub(super) whole: usize,
}

impl<'a> Library<'a> {
    pub(crate) fn resolve(
        name: &'a str,
        context: &'a Context,
        settings: &'a Settings,
        targets: Vec<Target>,
    ) -> Result<Self> {
        let failed = |error: Diagnostic| error.context(format_args!("cannot build `{name}`"));
        let mut library = Self::with_inputs(name, context, settings, targets).map_err(failed)?;
        let (versions, warnings) = CpuVersions::resolve(&library).map_err(failed)?;
        library.cpu_versions = versions;
        library.warnings.extend(warnings);
        library.rust = RustCode::resolve(&library)?.map(Arc::new);
        let has_host_code = library
            .imports
            .sources
            .iter()
            .any(|source| source.host.is_some());
        let has_kernels = library.rust.as_ref().is_some_and(|it| it.has_kernels());
        if library.sources.is_empty() && !has_host_code && !has_kernels {
            return Err(
                Diagnostic::new(format!("`{name}` has no sources")).help("add one with `file`")
            );
        }
        if library.goal == Goal::Archive {
            library
                .imports
                .require_use(&Vec::from_iter(library.archs()), &context.llvm)?;
            for path in &settings.pass_plugins {
                sources::existing_file(path, &context.places)?;
                library.plugins.push(context.places.argument(path)?);
            }
        }
        library.header_names = headers::names(&library);
        library.identity = identity::of(&library);
        Ok(library)
    }

    fn with_inputs(
        name: &'a str,
        context: &'a Context,
        settings: &'a Settings,
        targets: Vec<Target>,
    ) -> Result<Self> {
        let places = &context.places;
        settings.passes.iter().try_for_each(Pass::validate)?;
        let databases = database::read(&settings.compile_commands, context)?;
        let sources::Sources {
            all: sources,
            mut project_flags,
        } = sources::resolve(settings, databases.sources, places)?;
        let headers = sources::headers(&settings.headers, &sources, places)?;
        let marks = sources::headers(&settings.marks, &sources, places)?;
        if !headers.is_empty() {
            offload_bindings::prepare_for_headers(&context.llvm.libclang)?;
        }
        if !settings.compile_commands.is_empty() {
            project_flags.push(flags::for_whole(context, &project_flags));
        }
        let whole = project_flags.len() - 1;
        if let Some(headers) = &settings.share {
            imports::dependency::validate_share(headers, places)?;
        }
        let imports = Imports::read(settings, context)?;
        let sanitizer = Sanitizer::resolve(name, settings, places, &targets)?;
        let own_headers = places.work_dir(name).join(INCLUDE_DIR);
        let dirs = [&own_headers].into_iter().chain(
            imports
                .dependencies
                .iter()
                .map(|dependency| &dependency.headers),
        );
        let includes =
            Vec::from_iter(dirs.map(|dir| Arg::option("-I", places.file(dir).mention())));
        let sides = targets.iter().map(|target| Some(target.arch.backend()));
        let (sides, mut flags) = (BTreeSet::from_iter(sides.chain([None])), BTreeMap::new());
        let mut variables = super::cc_rules::Variables::default();
        let used = sources.iter().chain(&headers).chain(&marks);
        let used = BTreeSet::from_iter(used.map(|source| source.flags));
        for language in [Language::C, Language::Cxx] {
            let own = used.iter().filter(|set| set.language == language);
            let is_used = used.is_empty() || own.clone().next().is_some();
            let found = Found::new(context, settings, language, is_used, &mut variables)?;
            for project in BTreeSet::from_iter(own.map(|set| set.project).chain([0, whole])) {
                let of_project = (project > 0).then(|| &project_flags[project][..]);
                for &side in &sides {
                    let is_checked = sanitizer.is_some();
                    let mut own =
                        Flags::new(context, settings, &found, of_project, side, is_checked)?;
                    own.args.extend_from_slice(&includes);
                    if side.is_some_and(|backend| backend != Backend::Cpu) {
                        let wrappers = places.file(own_headers.join("device")).mention();
                        own.args.extend(["-isystem".into(), wrappers]);
                    }
                    flags.insert((FlagSet { language, project }, side), own);
                }
            }
        }
        Ok(Self {
            name,
            context,
            settings,
            goal: if switch("OFFLOAD_CHECK") {
                Goal::Bindings
            } else {
                Goal::Archive
            },
            targets,
            cpu_versions: CpuVersions::default(),
            sources,
            headers,
            marks,
            project_files: databases.files,
            warnings: databases.warnings,
            imports,
            rust: None,
            sanitizer,
            plugins: Vec::new(),
            has_llvm_headers: context
                .llvm
                .prefix
                .join("include/llvm/Passes/PassBuilder.h")
                .exists(),
            header_names: String::new(),
            identity: String::new(),
            flags,
            whole,
        })
    }

    pub(crate) fn archs(&self) -> impl Iterator<Item = Arch> {
        self.targets.iter().map(|target| target.arch)
    }

    /// Whether the user has a pass for an architecture, or with `None`, for the host.
    pub(crate) fn has_passes(&self, arch: Option<Arch>) -> bool {
        self.settings.passes.iter().any(|pass| pass.acts_on(arch))
    }

    /// Whether a plugin or a late pass needs the code for `cpu` optimised as one module, and once.
    pub(crate) fn has_say_in_optimisation(&self) -> bool {
        let is_late = |pass: &Pass| pass.is_late && pass.acts_on(Some(Arch::CPU));
        !self.settings.pass_plugins.is_empty() || self.settings.passes.iter().any(is_late)
    }

    /// The folders in which the sources find headers before the system's.
    pub(crate) fn header_dirs(&self) -> BTreeSet<&Path> {
        let included = self
            .all_flags()
            .flat_map(Flags::include_dirs)
            .map(Path::new);
        let beside = self
            .sources
            .iter()
            .chain(&self.headers)
            .chain(&self.marks)
            .filter_map(|source| Path::new(&*source.path).parent());
        included.chain(beside).collect()
    }

    pub(crate) fn work_dir(&self) -> PathBuf {
        self.context.places.work_dir(self.name)
    }

    pub(crate) fn archive(&self) -> File {
        File::built(format!("lib{}.a", self.name))
    }

    pub(crate) fn all_flags(&self) -> impl Iterator<Item = &Flags> {
        self.flags.values()
    }

    /// Those that some of the code for `cpu` is compiled with.
    pub(super) fn cpu_flags(&self) -> impl Iterator<Item = &Flags> {
        let (cpu, sets) = (Some(Backend::Cpu), self.sources.iter().map(|it| it.flags));
        let own = BTreeSet::from_iter(sets).into_iter();
        (own.map(move |set| self.flags(set, cpu))).chain([self.link_flags(cpu)])
    }

    pub(crate) fn flags(&self, set: impl Into<FlagSet>, side: Option<Backend>) -> &Flags {
        &self.flags[&(set.into(), side)]
    }

    /// The flags for work on all of the library's code, as if it were in this language.
    pub(crate) fn whole_flags(&self, language: Language, side: Option<Backend>) -> &Flags {
        let project = self.whole;
        self.flags(FlagSet { language, project }, side)
    }

    /// The flags for work on the whole library: those of C, unless it is all C++.
    pub(crate) fn link_flags(&self, side: Option<Backend>) -> &Flags {
        let languages = self.sources.iter().map(|source| source.flags.language);
        self.whole_flags(languages.min().unwrap_or(Language::C), side)
    }

    /// Whether the profile and the settings optimise, whatever a project's own flags do.
    pub(crate) fn has_optimised_profile(&self) -> bool {
        let languages = self.sources.iter().map(|source| source.flags.language);
        (self.flags(languages.min().unwrap_or(Language::C), None)).is_optimised()
    }

    /// The flags with which a tool reads a source as the host compile does.
    pub(crate) fn parse_flags(&self, set: FlagSet) -> Vec<Arg> {
        let flags = self.flags(set, None);
        let last = [&flags.level_flag(), "-x", set.language.name()].map(Arg::from);
        [&flags.args[..], &last].concat()
    }

    pub(crate) fn tool(&self, tool: Tool) -> Invocation {
        Invocation::new(&self.context.llvm.tool(tool))
    }

    /// What follows the name of each symbol that the library defines, so that no other has it.
    pub(crate) fn symbol_suffix(&self) -> String {
        format!(".offload.{}", self.id_of(""))
    }

    /// A number for one of the library's files that is the same in every checkout.
    pub(crate) fn id_of(&self, path: &str) -> String {
        short_hash(
            &[
                &self.context.package,
                self.name,
                &self.context.places.portable(path),
            ]
            .join("\0"),
        )
    }

    /// The folder for what is made from one of the user's files.
    pub(crate) fn folder_of(&self, path: &str) -> String {
        let name = Path::new(path)
            .file_name()
            .unwrap_or_default()
            .to_string_lossy();
        let name: String = name
            .chars()
            .take(40)
            .map(|c| if c.is_ascii_alphanumeric() { c } else { '_' })
            .collect();
        format!("sources/{name}-{}", self.id_of(path))
    }
}
