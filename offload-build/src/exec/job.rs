//! What a running step can do.

use super::{KEPT, Run, SCRATCH, files, messages, write_if_changed};
use crate::context::Places;
use crate::plan::{File, Invocation};
use offload_toolchain::{Diagnostic, Result};
use std::fs;
use std::os::unix::process::ExitStatusExt;
use std::path::PathBuf;
use std::process::{Command, ExitStatus, Stdio};

/// The most lines of a failed tool's output that an error shows.
const SHOWN_LINES: usize = 200;

pub(crate) struct Job<'a> {
    run: &'a Run<'a>,
    key: &'a str,
    width: usize,
    dependencies: Vec<String>,
    messages: Vec<String>,
}

/// How a tool ended.
pub(crate) struct Output {
    pub(crate) status: ExitStatus,
    /// Its standard output, then its standard error.
    pub(crate) text: String,
}

impl<'a> Job<'a> {
    pub(super) fn new(run: &'a Run<'a>, key: &'a str, width: usize) -> Self {
        Self {
            run,
            key,
            width,
            dependencies: Vec::new(),
            messages: Vec::new(),
        }
    }

    pub(super) fn finish(self) -> (Vec<String>, Vec<String>) {
        (self.dependencies, self.messages)
    }

    pub(crate) fn places(&self) -> &'a Places {
        self.run.places
    }

    /// The number of cores that it may use.
    pub(crate) fn width(&self) -> usize {
        self.width
    }

    pub(crate) fn path(&self, file: &File) -> PathBuf {
        self.run.path(file)
    }

    /// A file for this step alone, which is gone after the build.
    pub(crate) fn scratch(&self, name: &str) -> File {
        File(format!("{SCRATCH}/{}-{name}", &self.key[..12]))
    }

    /// A folder that outlives the build, for a tool that checks its own cache.
    pub(crate) fn kept(&self, name: &str) -> Result<PathBuf> {
        let path = self.run.work_dir.join(KEPT).join(name);
        fs::create_dir_all(&path).map_err(|error| Diagnostic::io("create", &path, &error))?;
        Ok(path)
    }

    /// Runs `tool` with a folder that it keeps its own cache in. A tool trusts its cache, so files
    /// that differ from what it left last time are removed first, as are all if `key` has changed.
    pub(crate) fn with_tool_cache<T>(
        &mut self,
        name: &str,
        key: &str,
        tool: impl FnOnce(&mut Self, &File) -> Result<T>,
    ) -> Result<T> {
        let (dir, ledger) = (
            File(format!("{KEPT}/{name}")),
            File(format!("{KEPT}/{name}.hashes")),
        );
        let path = self.kept(name)?;
        let key = files::hash(format!("{}{key}", self.run.identity).as_bytes());
        let list = || {
            let paths = fs::read_dir(&path)
                .into_iter()
                .flatten()
                .flatten()
                .map(|entry| entry.path());
            paths.map(|path| {
                (
                    format!(
                        "{key} {:?} {}\n",
                        path.file_name(),
                        files::hash(&fs::read(&path).unwrap_or_default())
                    ),
                    path,
                )
            })
        };
        let known = self.read_text(&ledger).unwrap_or_default();
        let known: std::collections::HashSet<_> = known.split_inclusive('\n').collect();
        for (_, damaged) in list().filter(|(line, _)| !known.contains(line.as_str())) {
            fs::remove_file(&damaged)
                .map_err(|error| Diagnostic::io("remove", &damaged, &error))?;
        }
        let value = tool(self, &dir)?;
        self.write(&ledger, String::from_iter(list().map(|(line, _)| line)))?;
        Ok(value)
    }

    pub(crate) fn read(&self, file: &File) -> Result<Vec<u8>> {
        let path = self.path(file);
        fs::read(&path).map_err(|error| Diagnostic::io("read", &path, &error))
    }

    pub(crate) fn read_text(&self, file: &File) -> Result<String> {
        Ok(String::from_utf8(self.read(file)?)
            .unwrap_or_else(|error| String::from_utf8_lossy(error.as_bytes()).into_owned()))
    }

    pub(crate) fn write(&self, file: &File, contents: impl AsRef<[u8]>) -> Result<()> {
        write_if_changed(&self.path(file), contents.as_ref())
    }

    /// Reports a file that the step read, by its path from the package's folder.
    pub(crate) fn depend_on(&mut self, path: impl Into<String>) {
        self.dependencies.push(path.into());
    }

    /// The files in a Make rule.
    pub(crate) fn read_rule(&self, file: &File) -> Result<Vec<String>> {
        Ok(prerequisites(&self.read_text(file)?))
    }

    /// Reports, and returns, the files in a Make rule that a compiler wrote.
    pub(crate) fn depend_on_rule(&mut self, file: &File) -> Result<Vec<String>> {
        let files = self.read_rule(file)?;
        self.dependencies.extend_from_slice(&files);
        Ok(files)
    }

    /// Repeats work whose messages another step already shows.
    pub(crate) fn quietly<T>(&mut self, work: impl FnOnce(&mut Self) -> T) -> T {
        let count = self.messages.len();
        let value = work(self);
        self.messages.truncate(count);
        value
    }

    /// Shows a message to the user, now and whenever the result is reused.
    pub(crate) fn tell(&mut self, message: impl Into<String>) {
        self.messages.push(message.into());
    }

    /// Runs a tool that must succeed. What it prints is shown as warnings.
    pub(crate) fn run(&mut self, invocation: &Invocation) -> Result<()> {
        let output = self.attempt(invocation)?;
        self.accept(invocation, &output)
    }

    /// Treats the output of [`attempt`](Self::attempt) as [`run`](Self::run) does.
    pub(crate) fn accept(&mut self, invocation: &Invocation, output: &Output) -> Result<()> {
        if !output.status.success() {
            return Err(self.failure(invocation, output));
        }
        self.messages
            .extend(messages::split_diagnostics(&output.text));
        Ok(())
    }

    /// Runs a tool, however it ends.
    pub(crate) fn attempt(&self, invocation: &Invocation) -> Result<Output> {
        let mut command = Command::new(&invocation.program);
        for (name, value) in &invocation.env {
            match value {
                Some(value) => command.env(name, value),
                None => command.env_remove(name),
            };
        }
        let output = command
            .args(&invocation.args)
            .current_dir(self.dir_of(invocation))
            // A crash is reported at once, and leaves nothing outside this folder.
            .env("LLVM_DISABLE_SYMBOLIZATION", "1")
            .env("TMPDIR", self.run.work_dir.join(SCRATCH))
            .stdin(Stdio::null())
            .output()
            .map_err(|error| Diagnostic::io("run", &invocation.program, &error))?;
        Ok(Output {
            status: output.status,
            text: String::from_utf8_lossy(&[output.stdout, output.stderr].concat()).into_owned(),
        })
    }

    fn dir_of(&self, invocation: &Invocation) -> &std::path::Path {
        if invocation.in_package {
            &self.run.places.package
        } else {
            self.run.work_dir
        }
    }

    /// The error for a tool that failed: what it said, and unless that is about the user's source,
    /// how to run it again.
    pub(crate) fn failure(&self, invocation: &Invocation, output: &Output) -> Diagnostic {
        let tool = invocation.program.file_name().unwrap_or_default().display();
        let signal = output.status.signal();
        let error = Diagnostic::new(signal.map_or_else(
            || format!("{tool} failed"),
            |signal| format!("{tool} crashed with signal {signal}"),
        ));
        // An unsymbolised stack helps nobody.
        let said = output
            .text
            .lines()
            .filter(|line| !line.starts_with("PLEASE "))
            .take_while(|line| !line.starts_with("Stack dump without"));
        let error = error.note(Vec::from_iter(said.take(SHOWN_LINES)).join("\n"));
        if invocation.in_package && signal.is_none() {
            error
        } else {
            error.help(self.reproduce(invocation))
        }
    }

    pub(crate) fn reproduce(&self, invocation: &Invocation) -> String {
        let quote =
            |word: &str| shlex::try_quote(word).map_or_else(|_| word.to_owned(), String::from);
        let words = [invocation.program.display().to_string()]
            .into_iter()
            .chain(invocation.args.iter().cloned());
        let dir = quote(&self.dir_of(invocation).to_string_lossy());
        format!(
            "to reproduce it: cd {dir} && {}",
            Vec::from_iter(words.map(|word| quote(&word))).join(" ")
        )
    }
}

/// The files after the colon of a Make rule.
fn prerequisites(rule: &str) -> Vec<String> {
    // NUL, which no path has, stands for a space that is part of one.
    let list = rule
        .split_once(':')
        .map_or("", |(_, list)| list)
        .replace("\\\n", " ")
        .replace("\\ ", "\0");
    let list = list
        .lines()
        .next()
        .unwrap_or_default()
        .replace("\\#", "#")
        .replace("$$", "$");
    list.split(' ')
        .filter(|path| !path.is_empty())
        .map(|path| path.replace('\0', " "))
        .collect()
}

#[cfg(test)]
mod tests {
    #[test]
    fn reads_escaped_paths_from_a_rule() {
        assert_eq!(
            super::prerequisites("x: a\\ b.c \\\n  c\\#$$é,:.h\n\nc.h:\n"),
            ["a b.c", "c#$é,:.h"]
        );
    }
}
