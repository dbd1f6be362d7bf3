//! The library's source files.

use super::database::ProjectSource;
use crate::config::{Settings, similar_path};
use crate::engine::{Arg, Places};
use offload_toolchain::{Diagnostic, Result};
use std::collections::HashMap;
use std::path::{Path, PathBuf};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Language {
    C,
    Cxx,
}

impl Language {
    pub(crate) fn of(path: &Path) -> Option<Self> {
        match path.extension()?.to_str()? {
            "c" => Some(Self::C),
            "cpp" | "cc" | "cxx" | "c++" | "cp" | "C" | "CPP" | "CC" | "CXX" => Some(Self::Cxx),
            _ => None,
        }
    }

    /// As `-x` spells it.
    pub(crate) fn name(self) -> &'static str {
        match self {
            Self::C => "c",
            Self::Cxx => "c++",
        }
    }
}

/// Whether a file is compiled by rustc, and so is no [`Source`].
pub(super) fn is_rust(path: &Path) -> bool {
    path.extension().is_some_and(|it| it == "rs")
}

/// Sources with the same one are compiled with the same flags.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct FlagSet {
    pub(crate) language: Language,
    /// Which of the lists of flags that [`Sources`] has from a project. 0 stands for none.
    pub(crate) project: usize,
}

impl From<Language> for FlagSet {
    fn from(language: Language) -> Self {
        let project = 0;
        Self { language, project }
    }
}

/// A source, or a header that is read by itself.
#[derive(Clone, Debug)]
pub(crate) struct Source {
    /// As the compiler is given it.
    pub(crate) path: Arg,
    pub(crate) flags: FlagSet,
    /// Its path, after a number if a project compiles the file more than once.
    pub(crate) name: String,
    /// Whether passes may add calls of its functions.
    pub(crate) serves_passes: bool,
}

impl Source {
    pub(crate) fn new(path: Arg, flags: FlagSet) -> Self {
        Self {
            name: path.to_string(),
            path,
            flags,
            serves_passes: false,
        }
    }
}

pub(super) struct Sources {
    pub(super) all: Vec<Source>,
    /// The different lists of flags that projects give them.
    pub(super) project_flags: Vec<Vec<Arg>>,
}

/// Checks each file, and drops one that is named twice, as overlapping globs do.
pub(super) fn resolve(
    settings: &Settings,
    of_projects: Vec<ProjectSource>,
    places: &Places,
) -> Result<Sources> {
    let (mut all, mut project_flags) = (Vec::<Source>::new(), vec![Vec::new()]);
    // The places in `all` of each real path.
    let mut known = HashMap::<PathBuf, Vec<usize>>::new();
    for ProjectSource {
        path,
        language,
        flags,
    } in of_projects
    {
        let is_same = |other: &Vec<Arg>| {
            other
                .iter()
                .map(|it| &**it)
                .eq(flags.iter().map(|it| &**it))
        };
        let project = 1 + project_flags[1..]
            .iter()
            .take_while(|it| !is_same(it))
            .count();
        project_flags.extend((project == project_flags.len()).then_some(flags));
        let mut source = Source::new(places.argument(&path)?, FlagSet { language, project });
        let earlier = known.entry(existing_file(&path, places)?).or_default();
        if earlier
            .iter()
            .all(|index| all[*index].flags != source.flags)
        {
            if !earlier.is_empty() {
                source.name = format!("{}/{}", earlier.len(), source.name);
            }
            earlier.push(all.len());
            all.push(source);
        }
    }
    let runtimes = settings.pass_runtimes.iter().map(|file| (file, true));
    let files = settings.files.iter().filter(|file| !is_rust(file));
    for (file, serves_passes) in files.map(|it| (it, false)).chain(runtimes) {
        let real = existing_file(file, places)?;
        let language = Language::of(file).ok_or_else(|| {
            Diagnostic::new(format!("{} is not a C or C++ source", file.display()))
                .help("sources end in .c, .cpp, .cc or .cxx, and Rust kernels in .rs; a header's folder goes in `include`")
        })?;
        let index = known.entry(real).or_insert(vec![all.len()])[0];
        if index == all.len() {
            all.push(Source::new(places.argument(file)?, language.into()));
        }
        all[index].serves_passes |= serves_passes;
    }
    Ok(Sources { all, project_flags })
}

/// Headers to read as the first source of their language is compiled. A `.h` is C, unless all
/// sources are C++.
pub(super) fn headers(
    paths: &[PathBuf],
    sources: &[Source],
    places: &Places,
) -> Result<Vec<Source>> {
    let languages = sources.iter().map(|source| source.flags.language);
    let header = |path: &PathBuf| {
        existing_file(path, places)?;
        let language = match path.extension().is_some_and(|it| it == "h") {
            true => languages.clone().min().unwrap_or(Language::C),
            false => Language::of(path).unwrap_or(Language::Cxx),
        };
        let first = sources.iter().find(|it| it.flags.language == language);
        let project = first.or(sources.first()).map_or(0, |it| it.flags.project);
        Ok(Source::new(
            places.argument(path)?,
            FlagSet { language, project },
        ))
    };
    paths.iter().map(header).collect()
}

/// The real path of a file that the user named, or an error that suggests a neighbour.
pub(crate) fn existing_file(file: &Path, places: &Places) -> Result<PathBuf> {
    let full = places.package.join(file);
    let error = match full.canonicalize() {
        Ok(real) if real.is_file() => return Ok(real),
        Ok(_) => {
            return Err(
                Diagnostic::new(format!("{} is a folder, not a file", file.display()))
                    .help("name the files in it"),
            );
        }
        Err(error) => Diagnostic::io("read", file, &error),
    };
    Err(error.help(match similar_path(file, &places.package) {
        _ if file.to_string_lossy().contains('*') => {
            "the builder takes no globs; the `files` key of the manifest does".to_owned()
        }
        Some(meant) => format!("did you mean `{}`?", meant.display()),
        None => format!("relative paths start at {}", places.package.display()),
    }))
}
