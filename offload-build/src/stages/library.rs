//! A library's settings, checked and complete.

use crate::context::Context;
use crate::exec::short_hash;
use crate::flags::Flags;
use crate::foreign::Foreign;
use crate::plan::{File, Invocation};
use crate::settings::Settings;
use crate::sources::{Language, Source};
use crate::targets::Target;
use offload_toolchain::{Backend, Result, Tool};
use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

/// The folder of `offload.h`.
pub(super) const INCLUDE_DIR: &str = "include";

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Wanted {
    Archive,
    /// Enough for `cargo check`.
    Bindings,
}

pub(crate) struct Library<'a> {
    pub(crate) name: &'a str,
    pub(crate) context: &'a Context,
    pub(crate) settings: &'a Settings,
    pub(crate) sources: Vec<Source>,
    pub(crate) foreign: Foreign,
    pub(crate) targets: Vec<Target>,
    pub(crate) wanted: Wanted,
    /// See [`crate::watch::header_names`].
    pub(crate) header_names: String,
    /// By language and side, where `None` is the host.
    flags: BTreeMap<(Language, Option<Backend>), Flags>,
}

impl<'a> Library<'a> {
    pub(crate) fn new(
        name: &'a str,
        context: &'a Context,
        settings: &'a Settings,
        sources: Vec<Source>,
        targets: Vec<Target>,
        wanted: Wanted,
    ) -> Result<Self> {
        let foreign = Foreign::read(settings, context)?;
        let mut flags = BTreeMap::new();
        let include = format!(
            "-I{}",
            context.places.work_dir(name).join(INCLUDE_DIR).display()
        );
        for language in [Language::C, Language::Cxx] {
            for side in [None]
                .into_iter()
                .chain(targets.iter().map(|target| Some(target.arch.backend())))
            {
                let mut own = Flags::new(context, settings, language, side)?;
                own.args.push(include.clone());
                own.args.extend(
                    foreign
                        .offers
                        .iter()
                        .map(|offer| format!("-I{}", offer.headers.display())),
                );
                flags.insert((language, side), own);
            }
        }
        Ok(Self {
            name,
            context,
            settings,
            sources,
            foreign,
            targets,
            wanted,
            header_names: String::new(),
            flags,
        })
    }

    pub(crate) fn work_dir(&self) -> PathBuf {
        self.context.places.work_dir(self.name)
    }

    pub(crate) fn archive(&self) -> File {
        File(format!("lib{}.a", self.name))
    }

    pub(crate) fn all_flags(&self) -> impl Iterator<Item = &Flags> {
        self.flags.values()
    }

    pub(super) fn flags(&self, language: Language, side: Option<Backend>) -> &Flags {
        &self.flags[&(language, side)]
    }

    /// The flags for work on the whole library: those of C, unless it is all C++.
    pub(super) fn link_flags(&self, side: Option<Backend>) -> &Flags {
        self.flags(
            self.sources
                .iter()
                .map(|source| source.language)
                .min()
                .unwrap_or(Language::C),
            side,
        )
    }

    /// The flags with which a tool reads a source as the host compile does.
    pub(crate) fn parse_flags(&self, language: Language) -> Vec<String> {
        let flags = self.flags(language, None);
        [
            &flags.args[..],
            &[flags.level_flag(), "-x".into(), language.name().into()],
        ]
        .concat()
    }

    pub(super) fn tool(&self, tool: Tool) -> Invocation {
        Invocation::new(self.context.llvm.tool(tool))
    }

    /// What follows the name of each symbol that the library defines, so that no other has it.
    pub(crate) fn symbol_suffix(&self) -> String {
        format!(".offload.{}", self.id_of(""))
    }

    /// A number for one of the library's files that is the same in every checkout.
    pub(super) fn id_of(&self, path: &str) -> String {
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
    pub(super) fn folder_of(&self, path: &str) -> String {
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
