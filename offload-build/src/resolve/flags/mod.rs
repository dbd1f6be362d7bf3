//! The compiler's flags for each side, from Cargo, the settings and the environment.

mod instrumentation;
mod meaning;

use super::{Context, Language, cc_rules};
use crate::config::Settings;
use crate::engine::{Arg, Places, read_text};
pub(super) use meaning::takes_next_argument;
use meaning::{reaches, refuse_conflict};
use offload_toolchain::{Backend, Diagnostic, Result, Tool, env};
use std::ffi::OsString;
use std::path::PathBuf;
use std::process::Command;

/// Where a path under `OUT_DIR` seems to be, in debug information and `__FILE__`.
pub(crate) const OUT_DIR_ALIAS: &str = "/OUT_DIR";

/// The flags of one side in one language.
#[derive(Clone, Debug)]
pub(crate) struct Flags {
    /// Everything but the optimisation level.
    pub(crate) args: Vec<Arg>,
    /// `0` to `3`, `s` or `z`.
    pub(crate) level: String,
    pub(crate) debug: bool,
    /// `cargo offload ir` wants the optimised IR, the assembly and the remarks kept.
    pub(crate) explains: bool,
    /// The files that flags name, which no compiler reports as read.
    pub(crate) files: Vec<PathBuf>,
}

/// The flags of one language that the settings alone do not give.
pub(super) struct Found {
    pub(super) language: Language,
    pub(super) supported: Vec<OsString>,
    pub(super) from_environment: Vec<OsString>,
    pub(super) environment_chooses_warnings: bool,
}

impl Found {
    pub(super) fn new(
        context: &Context,
        settings: &Settings,
        language: Language,
        is_used: bool,
        variables: &mut cc_rules::Variables,
    ) -> Result<Self> {
        // Trying a flag takes a run of clang.
        let doubtful = if is_used {
            &settings.flags_if_supported[..]
        } else {
            &[]
        };
        let supported = doubtful
            .iter()
            .filter(|flag| is_supported(flag, language, context));
        let (from_environment, environment_chooses_warnings) = variables.flags(language)?;
        Ok(Self {
            language,
            supported: supported.cloned().collect(),
            from_environment,
            environment_chooses_warnings,
        })
    }
}

/// cc's own trial fails a good flag if `CFLAGS` or its test file draws any warning.
fn is_supported(flag: &OsString, language: Language, context: &Context) -> bool {
    let mut clang = Command::new(context.llvm.tool(Tool::Clang));
    clang.args(context.llvm.target_flags()).args([
        "-Werror=unknown-warning-option",
        "-Werror=unused-command-line-argument",
        "-Werror=ignored-optimization-argument",
        if language == Language::C {
            "-xc"
        } else {
            "-xc++"
        },
    ]);
    clang.arg(flag).args(["-c", "/dev/null", "-o"]);
    let trial = clang.arg(context.places.out_dir.join("offload-flag-trial.o"));
    trial.output().is_ok_and(|output| output.status.success())
}

impl Flags {
    /// The flags for a back end, or with `None`, for the host. `project` has those of the build
    /// system that the source comes from, if it does.
    pub(super) fn new(
        context: &Context,
        settings: &Settings,
        found: &Found,
        project: Option<&[Arg]>,
        device: Option<Backend>,
        sanitizes: bool,
    ) -> Result<Self> {
        let Context { places, llvm, .. } = context;
        let is_gpu = device.is_some_and(|backend| backend != Backend::Cpu);
        let language = found.language;
        let mut args = Vec::from(
            [
                "-fopenmp",
                "-fPIC",
                "-ffunction-sections",
                "-fdata-sections",
            ]
            .map(Arg::from),
        );
        args.extend(llvm.target_flags().into_iter().map(Arg::from));
        if is_gpu && !llvm.host.has_signed_char {
            // Clang would give the GPU its own, and so another meaning to the same bytes.
            args.push("-funsigned-char".into());
        }
        for (dir, alias) in [(&places.package, "."), (&places.out_dir, OUT_DIR_ALIAS)] {
            let dir = Arg::option("-ffile-prefix-map=", places.file(dir).mention());
            args.push(dir.followed_by(&format!("={alias}")));
        }
        // The compiler cuts a prefix map at its first `=`.
        args.retain(|arg| arg.matches('=').count() <= 2);
        if settings.debug.unwrap_or(context.debug) {
            args.push("-g".into());
        }
        if !is_gpu {
            args.extend(processor_flags(context).into_iter().map(Arg::from));
        }
        if settings.vector_math && device == Some(Backend::Cpu) {
            // A call that may set `errno` cannot be vectorised.
            args.push("-fno-math-errno".into());
        }
        // A setting wins over the project's flag for the same thing.
        let is_set = |flag: &str| match flag.get(..2) {
            Some("-O") => settings.opt_level.is_some(),
            Some("-g") => settings.debug.is_some(),
            _ => false,
        };
        let mut chosen =
            Vec::from_iter(project.into_iter().flatten().map(|it| (it.clone(), false)));
        chosen.retain(|(flag, _)| !is_set(flag));
        let standard = settings
            .standards
            .iter()
            .rfind(|std| std.contains("++") == (language == Language::Cxx));
        args.extend(standard.map(|std| Arg::option("-std=", std)));
        chosen.retain(|(flag, _)| standard.is_none() || !flag.starts_with("-std="));
        for dir in &settings.includes {
            args.push(Arg::option("-I", places.argument(dir)?));
        }
        if !llvm.omp_include.starts_with(&llvm.resource_dir) {
            args.extend(["-isystem".into(), places.file(&llvm.omp_include).mention()]);
        }
        args.extend(project.map(|_| "-Wno-unknown-warning-option".into()));
        match settings.warnings {
            Some(false) => args.push("-w".into()),
            None if project.is_some() || found.environment_chooses_warnings => {}
            _ => args.extend(["-Wall".into(), "-Wextra".into()]),
        }

        let one_side = if device.is_some() {
            &settings.device_flags
        } else {
            &settings.host_flags
        };
        let texts = |flags: &[OsString]| flags.iter().map(text).collect::<Result<Vec<_>>>();
        let mut last = texts(&found.supported)?;
        last.extend(settings.defines.iter().map(|(name, value)| match value {
            Some(value) => format!("-D{name}={value}"),
            None => format!("-D{name}"),
        }));
        last.extend(
            found
                .from_environment
                .iter()
                .map(|flag| flag.to_string_lossy().into_owned()),
        );
        let mut files = Vec::new();
        for (flags, is_own) in [
            (texts(&settings.flags)?, false),
            (texts(one_side)?, true),
            (last, false),
        ] {
            let flags = follow_files(flags, places, &mut files)?;
            if is_own && device.is_some() {
                instrumentation::check(
                    &Vec::from_iter(flags.iter().map(|flag| &**flag)),
                    settings,
                )?;
            }
            chosen.extend(flags.into_iter().map(|flag| (flag, is_own)));
        }

        let mut level = settings
            .opt_level
            .clone()
            .unwrap_or_else(|| context.opt_level.clone());
        args.extend((level == "fast").then(|| "-ffast-math".into()));
        let mut chosen = chosen.into_iter();
        while let Some((flag, is_own)) = chosen.next() {
            refuse_conflict(&flag)?;
            if takes_next_argument(&flag) {
                args.push(flag);
                args.extend(chosen.next().map(|(value, _)| value));
            } else if let Some(new) = flag.strip_prefix("-O") {
                args.extend((new == "fast").then(|| "-ffast-math".into()));
                level = new.to_owned();
            } else if reaches(&flag, language, device, is_own) {
                args.push(flag);
            }
        }
        let explain = device.and_then(|_| env::text("OFFLOAD_EXPLAIN"));
        if explain.as_deref() == Some("remarks") {
            // Remarks take their places from these.
            args.push("-gline-tables-only".into());
        }
        let debug_flag = args
            .iter()
            .rfind(|arg| arg.starts_with("-g") && !arg.starts_with("-gno-"));
        let mut debug = debug_flag.is_some_and(|flag| **flag != *"-g0");
        if sanitizes && !is_gpu {
            // Findings take their lines from the first, and the names of members from the second.
            args.extend((!debug).then(|| "-gline-tables-only".into()));
            args.extend(device.map(|_| "-fno-discard-value-names".into()));
            debug = true;
        }
        let counts_lines = args.iter().any(|arg| instrumentation::counts_lines(arg));
        if counts_lines && device.is_some() {
            files.push(instrumentation::profile_runtime(llvm)?);
        }
        // Tools find a source from the workspace's root, in any checkout.
        let dir = (debug || counts_lines).then(|| context.way_from_root().to_string_lossy());
        let dir = dir.filter(|dir| !dir.is_empty()).unwrap_or(".".into());
        // These come first, so that the user's own win.
        args.insert(0, format!("-ffile-compilation-dir={dir}").into());
        if debug && !is_gpu {
            // valgrind 3.19 gives up on clang's DWARF 5.
            args.insert(0, "-fdebug-default-version=4".into());
        }
        let level = match level.as_str() {
            "" | "g" => "1",
            own @ ("0" | "1" | "2" | "s" | "z") => own,
            other if other == "fast" || other.parse::<u32>().is_ok() => "3",
            other => {
                return Err(
                    Diagnostic::new(format!("`{other}` is not an optimisation level"))
                        .help("use 0, 1, 2, 3, s or z"),
                );
            }
        };
        Ok(Self {
            args,
            level: level.into(),
            debug,
            explains: explain.is_some(),
            files,
        })
    }

    pub(crate) fn is_optimised(&self) -> bool {
        self.level != "0"
    }

    pub(crate) fn level_flag(&self) -> String {
        format!("-O{}", self.level)
    }

    /// The flags that matter once there is IR. A new macro then recompiles only what it changed.
    pub(crate) fn without_preprocessor(&self) -> Vec<&Arg> {
        let is_for_text = |arg: &str| {
            ["-I", "-D", "-U", "-i", "-std="]
                .iter()
                .any(|prefix| arg.starts_with(prefix))
        };
        let (mut kept, mut args) = (Vec::new(), self.args.iter());
        while let Some(arg) = args.next() {
            let value = if takes_next_argument(arg) {
                args.next()
            } else {
                None
            };
            kept.extend(
                [Some(arg), value]
                    .into_iter()
                    .flatten()
                    .filter(|_| !is_for_text(arg)),
            );
        }
        kept
    }

    /// Whether all that they ask for is in the front end's IR, and none adds a pass.
    pub(crate) fn only_shape_the_ir(&self) -> bool {
        let flags = self.without_preprocessor();
        flags.iter().all(|flag| meaning::only_shapes_the_ir(flag))
    }

    /// What follows each `-mllvm`.
    pub(crate) fn llvm_options(&self) -> impl Iterator<Item = &str> {
        self.args
            .windows(2)
            .filter(|pair| *pair[0] == *"-mllvm")
            .map(|pair| &*pair[1])
    }

    /// The folders that `-I` and its like name, as they are spelt.
    pub(crate) fn include_dirs(&self) -> Vec<&str> {
        let mut dirs = Vec::new();
        for (index, arg) in self.args.iter().enumerate() {
            match ["-I", "-iquote", "-isystem", "-idirafter"]
                .iter()
                .find_map(|flag| arg.strip_prefix(flag))
            {
                Some("") => dirs.extend(self.args.get(index + 1).map(|arg| &**arg)),
                joined => dirs.extend(joined),
            }
        }
        dirs
    }
}

/// The flags for work on all of a project's sources at once: those that a link needs, and the
/// highest optimisation.
pub(super) fn for_whole(context: &Context, project_flags: &[Vec<Arg>]) -> Vec<Arg> {
    const LEVELS: [&str; 8] = ["-O0", "-Og", "-O", "-O1", "-Oz", "-Os", "-O2", "-O3"];
    let profile = format!("-O{}", context.opt_level);
    let all = project_flags.iter().flatten();
    let levels = all
        .clone()
        .map(|flag| &**flag)
        .filter(|it| it.starts_with("-O"));
    let rank = |flag: &str| LEVELS.iter().position(|it| *it == flag);
    let ranks = levels
        .chain([&*profile])
        .map(|it| rank(it).unwrap_or(LEVELS.len() - 1));
    let mut flags = vec![Arg::from(LEVELS[ranks.max().unwrap_or(0)])];
    let prefixes = ["-stdlib=", "--sysroot=", "--gcc-", "-rtlib=", "-g"];
    for flag in all.filter(|flag| prefixes.iter().any(|prefix| flag.starts_with(prefix))) {
        let is_new = **flag != *"-g0" && flags.iter().all(|known| **known != **flag);
        flags.extend(is_new.then(|| flag.clone()));
    }
    flags
}

fn text(flag: &OsString) -> Result<String> {
    flag.to_str()
        .map(String::from)
        .ok_or_else(|| Diagnostic::new(format!("the flag {} is not UTF-8", flag.display())))
}

/// Reads each `@file` of flags. A file in `-fname=file` gets its whole path, since steps run in
/// several folders.
fn follow_files(flags: Vec<String>, places: &Places, files: &mut Vec<PathBuf>) -> Result<Vec<Arg>> {
    let package = &places.package;
    const MOST_FILES: usize = 100;
    let mut followed = Vec::new();
    for flag in flags {
        let named = flag
            .split_once('=')
            .map(|(name, file)| (name, package.join(file)));
        if let Some(path) = flag.strip_prefix('@').map(|file| package.join(file)) {
            let text = read_text(&path)?;
            let words = shlex::split(&text.trim_start_matches('\u{feff}').replace('\r', ""))
                .filter(|_| files.len() < MOST_FILES);
            let words = words.ok_or_else(|| {
                Diagnostic::new(format!(
                    "{} has a quote that is not closed, or names itself",
                    path.display()
                ))
            })?;
            files.push(path);
            followed.extend(follow_files(words, places, files)?);
        } else if let Some((name, path)) = named.filter(|(name, path)| {
            name.starts_with("-f") && !name.contains("generate") && path.is_file()
        }) {
            followed.push(Arg::option(
                &format!("{name}="),
                places.file(&path).mention(),
            ));
            files.push(path);
        } else {
            followed.push(flag.into());
        }
    }
    Ok(followed)
}

/// What `-C target-cpu` and `-C target-feature` ask of rustc.
fn processor_flags(context: &Context) -> Vec<String> {
    let host = &context.llvm.host;
    let mut flags = Vec::new();
    for flag in &context.rustflags {
        let option = flag
            .strip_prefix("-C")
            .or(flag.strip_prefix("--codegen="))
            .unwrap_or(flag);
        match option
            .split_once('=')
            .map(|(name, value)| (name.replace('_', "-"), value))
        {
            Some((name, cpu)) if name == "target-cpu" && cpu != "generic" => {
                flags.push(format!("{}{cpu}", host.cpu_flag))
            }
            Some((name, features)) if name == "target-feature" => {
                for (sign, feature) in features
                    .split(',')
                    .filter_map(|feature| feature.trim().split_at_checked(1))
                {
                    if feature != "crt-static" {
                        let feature = format!("{sign}{}", host.llvm_feature(feature));
                        flags.extend(
                            ["-Xclang", "-target-feature", "-Xclang", &feature].map(String::from),
                        );
                    }
                }
            }
            _ => {}
        }
    }
    flags
}
