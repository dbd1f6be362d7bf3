//! What is a source's own in the command that another build system compiles it with.

use super::within;
use crate::engine::{Arg, Places, read_text};
use crate::resolve::Language;
use offload_toolchain::{Diagnostic, Result};
use std::collections::VecDeque;
use std::path::{Path, PathBuf};

/// The options that name a file or a folder, in the same word or in the next.
const WITH_PATH: [&str; 9] = [
    "-I",
    "-isystem",
    "-iquote",
    "-idirafter",
    "-include",
    "-imacros",
    "-isysroot",
    "--sysroot=",
    "--sysroot",
];

/// The flags for which we have our own, with a space between them. One that ends in `*` is how some
/// start, and one that ends in `+` takes the next word too.
const REPLACED: [&str; 6] = [
    // What is written, and where.
    "-c -S -E -M* -MF+ -MT+ -MQ+ -MJ+ -Wp,-M* -save-temps* --save-temps* -pipe --serialize-diagnostics+ -fdeps-* -fmodule-mapper=* -fmodules-ts --coverage -coverage -fprofile-arcs -ftest-coverage -fprofile-generate*",
    // The link.
    "-l* -L* -l+ -L+ -Wl,* -Xlinker+ -shared -static* -pie -no-pie -rdynamic -fuse-ld=* -fuse-linker-plugin -fno-fat-lto-objects",
    // The host.
    "-target+ --target=* -m64 -fpic -fPIC",
    // Clang's and GCC's offloading. Whether to offload is not a matter of `-fopenmp-*` settings.
    "-fopenmp -fopenmp=* -fno-openmp -fopenmp-targets* -fopenmp-offload-mandatory -fopenmp-target-jit -foffload* -fno-offload* --offload* --no-offload* -Xopenmp-target+ -Xopenmp-target=+ -Xoffload-linker+ -Xcuda-ptxas+ --cuda-* --rocm-* --libomptarget-* -nogpu* -fgpu-rdc",
    // Other vendors'.
    "-mp -mp=* -gpu=* -target=* -fiopenmp -qopenmp* -qsmp* -qoffload -Xopenmp-target-backend+ -homp -h+",
    // Another compiler's warnings are not this one's.
    "-Werror* -pedantic-errors -fdiagnostics-color* -fcolor-diagnostics -fmessage-length=*",
];

#[derive(Default)]
pub(super) struct Command {
    pub(super) flags: Vec<Arg>,
    pub(super) output: Option<PathBuf>,
    pub(super) is_for_a_source: bool,
    /// The files of flags that it names.
    pub(super) files: Vec<PathBuf>,
    /// The file name of each header that it takes precompiled.
    precompiled: Vec<String>,
    /// What `-x` says.
    language: Option<String>,
    /// Such a compiler takes a `.c` for C++.
    has_cxx_compiler: bool,
}

impl Command {
    /// Reads the words of a command that runs in `directory`.
    pub(super) fn read(words: Vec<String>, directory: &Path, places: &Places) -> Result<Self> {
        let (mut command, mut words) = (Self::default(), VecDeque::from(words));
        // The compiler may come after a launcher such as ccache.
        while let Some(program) = words.pop_front_if(|word| !word.starts_with(['-', '@'])) {
            let name = program.rsplit('/').next().unwrap_or_default();
            command.has_cxx_compiler |= name.contains("++");
        }
        command.is_for_a_source = words.front().is_none_or(|word| word != "-cc1");
        while let Some(word) = words.pop_front() {
            let mut value = |option: &str| match word.strip_prefix(option)? {
                "" => words.pop_front(),
                joined => Some(joined.to_owned()),
            };
            if let Some(file) = word.strip_prefix('@') {
                // CMake names a map of C++ modules that it has not written yet.
                if !file.ends_with(".modmap") {
                    command.files.push(directory.join(file));
                    let more = response_file(&directory.join(file), command.files.len())?;
                    more.into_iter().rev().for_each(|it| words.push_front(it));
                }
            } else if let Some(count) = replaced(&word) {
                words.drain(..count.min(words.len()));
            } else if let Some(file) = value("-include-pch") {
                let name = Path::new(&file).file_stem().unwrap_or_default();
                command
                    .precompiled
                    .push(name.to_string_lossy().into_owned());
            } else if let Some(output) = value("-o") {
                command.output = Some(output.into());
            } else if word == "-x" || word.starts_with("-xc") {
                command.language = value("-x");
            } else if let Some((option, path)) =
                WITH_PATH.iter().find_map(|it| Some((it, value(it)?)))
            {
                command.add_path(option, &path, directory, places)?;
            } else if let Some((option, name)) =
                ["-D", "-U"].iter().find_map(|it| Some((it, value(it)?)))
            {
                command.flags.push(format!("{option}{name}").into());
            } else if word == "-Xclang" && words.front().is_some_and(|it| it == "-include-pch") {
                // The project has not been built, and the header itself is included too.
                words.drain(..words.len().min(3));
            } else if crate::resolve::flags::takes_next_argument(&word) {
                let pair = [Some(word), words.pop_front()].into_iter().flatten();
                command.flags.extend(pair.map(Arg::from));
            } else if word.starts_with('-') {
                command.flags.push(word.into());
            }
        }
        command.is_for_a_source &= !command
            .language
            .as_ref()
            .is_some_and(|it| it.ends_with("-header"));
        Ok(command)
    }

    fn add_path(
        &mut self,
        option: &str,
        path: &str,
        directory: &Path,
        places: &Places,
    ) -> Result<()> {
        let whole = within(directory, path.as_ref());
        // A header that is not beside the command is searched for.
        let path = match ["-include", "-imacros"].contains(&option) && !whole.is_file() {
            true => path.into(),
            false => places.argument(&whole)?,
        };
        match option {
            "-I" => self.flags.push(Arg::option(option, path)),
            "--sysroot" | "--sysroot=" => self.flags.push(Arg::option("--sysroot=", path)),
            _ => self.flags.extend([option.into(), path]),
        }
        Ok(())
    }

    /// Meson names a precompiled header only by what it compiles that to. `header` is the source.
    pub(super) fn include_itself(&mut self, header: &Path, places: &Places) -> Result<()> {
        let name = header.file_name().unwrap_or_default().to_string_lossy();
        let mut pairs = self.flags.windows(2);
        if let Some(at) = pairs.position(|it| *it[0] == *"-include" && *it[1] == *name) {
            self.flags[at + 1] = places.argument(header)?;
        } else if self.precompiled.iter().any(|it| *it == name) {
            (self.flags).splice(..0, ["-include".into(), places.argument(header)?]);
        }
        Ok(())
    }

    /// The language in which it compiles `source`, if that is C or C++.
    pub(super) fn language(&self, source: &Path) -> Option<Language> {
        match self.language.as_deref() {
            Some("c") => Some(Language::C),
            Some("c++") => Some(Language::Cxx),
            None if self.has_cxx_compiler => Language::of(source).and(Some(Language::Cxx)),
            None | Some("none") => Language::of(source),
            Some(_) => None,
        }
    }
}

/// If we replace a flag, how many words after it are its own.
fn replaced(flag: &str) -> Option<usize> {
    let patterns = || REPLACED.iter().flat_map(|list| list.split(' '));
    let takes_next = |name: &str| flag == name || name.ends_with('=') && flag.starts_with(name);
    let matches =
        |it: &str| it == flag || it.strip_suffix('*').is_some_and(|it| flag.starts_with(it));
    if flag.starts_with("-D") || flag.starts_with("-I") {
        None
    } else if patterns()
        .filter_map(|it| it.strip_suffix('+'))
        .any(takes_next)
    {
        Some(1)
    } else {
        patterns().any(matches).then_some(0)
    }
}

fn response_file(path: &Path, files_read: usize) -> Result<Vec<String>> {
    const MOST_FILES: usize = 100;
    let text = read_text(path).map_err(|error| error.help("make the database again"))?;
    let words = shlex::split(&text.trim_start_matches('\u{feff}').replace('\r', ""));
    words.filter(|_| files_read < MOST_FILES).ok_or_else(|| {
        let path = path.display();
        Diagnostic::new(format!(
            "{path} has a quote that is not closed, or names itself"
        ))
    })
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::resolve::made_up;

    #[test]
    fn keeps_what_is_the_source_s_own() {
        for (line, language, flags) in [
            (
                "ccache cc -Ik.p -I .. -isystem /opt/i -D N=2 -O3 -Werror -MD -MQ k.o -MF k.d -o k.o -c ../k.c",
                Some(Language::C),
                "-Ibuild/k.p -I. -isystem /opt/i -DN=2 -O3",
            ),
            (
                "/usr/bin/g++-12 -fopenmp -foffload=nvptx-none -std=gnu++17 -include pch.h -lm -c k.c",
                Some(Language::Cxx),
                "-std=gnu++17 -include pch.h",
            ),
            (
                "clang -fopenmp=libomp -fopenmp-targets=nvptx64 -Xopenmp-target=nvptx64 -march=sm_70 -fopenmp-version=51 -march=native -Xclang -include-pch -Xclang a.pch -mllvm -x k.c",
                Some(Language::C),
                "-fopenmp-version=51 -march=native -mllvm -x",
            ),
            ("nvc -mp=gpu -gpu=cc80 -Minfo=mp -x cuda k.c", None, ""),
        ] {
            let (words, places) = (shlex::split(line).unwrap(), made_up::context("/p").places);
            let command = Command::read(words, "/p/build".as_ref(), &places).unwrap();
            let kept = Vec::from_iter(command.flags.iter().map(|flag| &**flag)).join(" ");
            assert_eq!(
                (command.language("k.c".as_ref()), &*kept),
                (language, flags)
            );
        }
    }
}
