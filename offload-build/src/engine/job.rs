//! What a running step can do. It has no other way to a file or a process.

use super::{File, Invocation, KEPT, Output, Places, Run, SCRATCH, files, messages};
use offload_toolchain::{Diagnostic, Result, env};
use serde::Serialize;
use serde::de::DeserializeOwned;
use std::collections::HashSet;
use std::ffi::CString;
use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::os::unix::process::ExitStatusExt;
use std::path::{Path, PathBuf};
use std::process::{Command, ExitStatus, Stdio};

/// The most lines of a failed tool's output that an error shows.
const SHOWN_LINES: usize = 200;

pub(crate) struct Job<'a> {
    run: &'a Run<'a>,
    key: &'a str,
    width: usize,
    /// Whether its results are for this checkout alone.
    is_local: bool,
    dependencies: Vec<String>,
    messages: Vec<String>,
}

/// How a tool ended.
pub(crate) struct Finished {
    pub(crate) status: ExitStatus,
    /// Its standard output, then its standard error.
    pub(crate) text: String,
}

impl<'a> Job<'a> {
    pub(super) fn new(run: &'a Run<'a>, key: &'a str, width: usize, is_local: bool) -> Self {
        Self {
            run,
            key,
            width,
            is_local,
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

    /// A built file's whole path, for a tool that runs in another folder.
    pub(crate) fn absolute(&self, file: &File) -> String {
        self.path(file).display().to_string()
    }

    /// A file for this step alone, which is gone after the build.
    pub(crate) fn scratch(&self, name: &str) -> Output {
        File::built(format!("{SCRATCH}/{}-{name}", &self.key[..12])).output()
    }

    /// Runs `tool` with a folder that it keeps its own cache in. A tool trusts its cache, so files
    /// that differ from what it left last time are removed first, as are all if `key` has changed.
    pub(crate) fn with_tool_cache<T>(
        &mut self,
        name: &str,
        key: &str,
        tool: impl FnOnce(&mut Self, &File) -> Result<T>,
    ) -> Result<T> {
        let [dir, ledger] =
            ["", ".hashes"].map(|ending| File::built(format!("{KEPT}/{name}{ending}")));
        let path = self.path(&dir);
        fs::create_dir_all(&path).map_err(|error| Diagnostic::io("create", &path, &error))?;
        let list = |job: &Self| {
            let fingerprint = |file: &Path| {
                let contents = files::hash(&fs::read(file).unwrap_or_default());
                files::hash(
                    format!("{}{key}{:?}{contents}", job.run.identity, file.file_name()).as_bytes(),
                )
            };
            Vec::from_iter(
                job.files_under(&path)
                    .into_iter()
                    .map(|file| (fingerprint(&file), file)),
            )
        };
        let known: HashSet<String> = self.load(&ledger).unwrap_or_default();
        for (_, damaged) in list(self).iter().filter(|(hash, _)| !known.contains(hash)) {
            fs::remove_file(damaged).map_err(|error| Diagnostic::io("remove", damaged, &error))?;
        }
        let value = tool(self, &dir)?;
        self.store(
            &ledger,
            &Vec::from_iter(list(self).into_iter().map(|(hash, _)| hash)),
        )?;
        Ok(value)
    }

    pub(crate) fn read(&self, file: &File) -> Result<Vec<u8>> {
        files::read(&self.path(file))
    }

    pub(crate) fn read_text(&self, file: &File) -> Result<String> {
        Ok(String::from_utf8(self.read(file)?)
            .unwrap_or_else(|error| String::from_utf8_lossy(error.as_bytes()).into_owned()))
    }

    pub(crate) fn write(&self, file: &File, contents: impl AsRef<[u8]>) -> Result<()> {
        files::write_with_folder(&self.path(file), contents.as_ref())
    }

    pub(crate) fn write_program(&self, file: &File, script: &str) -> Result<()> {
        self.write(file, script)?;
        let path = self.path(file);
        fs::set_permissions(&path, fs::Permissions::from_mode(0o755))
            .map_err(|error| Diagnostic::io("write", &path, &error))
    }

    /// Writes data for a later step.
    pub(crate) fn store(&self, file: &File, data: &impl Serialize) -> Result<()> {
        let text = serde_json::to_string(data);
        self.write(
            file,
            text.map_err(|error| Diagnostic::new(error.to_string()))?,
        )
    }

    pub(crate) fn load<T: DeserializeOwned>(&self, file: &File) -> Result<T> {
        serde_json::from_str(&self.read_text(file)?)
            .map_err(|error| Diagnostic::new(format!("cannot read {file}: {error}")))
    }

    /// Like [`store`](Self::store), for a tool's words with paths in them. They suit every checkout
    /// that the step's key does.
    pub(crate) fn store_words(&self, file: &File, words: &[String]) -> Result<()> {
        if self.is_local {
            return self.store(file, &words);
        }
        self.store(
            file,
            &Vec::from_iter(words.iter().map(|word| self.places().portable(word))),
        )
    }

    pub(crate) fn load_words(&self, file: &File) -> Result<Vec<String>> {
        let words: Vec<String> = self.load(file)?;
        Ok(words.iter().map(|word| self.places().local(word)).collect())
    }

    /// The file at `path`, or all that are under it, but for what Cargo or Git keeps there.
    pub(crate) fn files_under(&self, path: &Path) -> Vec<PathBuf> {
        let path = self.places().package.join(path);
        let Ok(entries) = fs::read_dir(&path) else {
            return Vec::from_iter(path.is_file().then_some(path));
        };
        let is_own = |entry: &fs::DirEntry| {
            let path = entry.path();
            let is_hidden = entry.file_name().as_encoded_bytes().starts_with(b".");
            !(is_hidden || path.join("CACHEDIR.TAG").exists() || path.is_symlink() && path.is_dir())
        };
        let own = entries.flatten().filter(is_own);
        own.flat_map(|entry| self.files_under(&entry.path()))
            .collect()
    }

    /// Whether this machine's C library or its math library defines a symbol.
    pub(crate) fn is_in_c_library(&self, name: &str) -> bool {
        // SAFETY: both strings end with NUL, and loading libm, which brings libc, has no side effects.
        CString::new(name).is_ok_and(|name| unsafe {
            let libm = libc::dlopen(c"libm.so.6".as_ptr(), libc::RTLD_LAZY);
            !libc::dlsym(libm, name.as_ptr()).is_null()
        })
    }

    /// Whether a linker finds `-lNAME` in `dirs`. No key has the answer, so it may only decide
    /// whether a step fails.
    pub(crate) fn has_library<'d>(&self, dirs: impl Iterator<Item = &'d str>, name: &str) -> bool {
        let files = |dir| ["so", "a"].map(|kind| Path::new(dir).join(format!("lib{name}.{kind}")));
        dirs.flat_map(files).any(|file| file.exists())
    }

    /// Reports a variable that a tool read. Only a step that always runs may depend on one.
    pub(crate) fn depend_on_variable(&self, name: &str) {
        env::var(name);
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
    pub(crate) fn accept(&mut self, invocation: &Invocation, output: &Finished) -> Result<()> {
        if !output.status.success() {
            return Err(self.failure(invocation, output));
        }
        self.messages
            .extend(messages::split_diagnostics(&output.text));
        Ok(())
    }

    /// What a tool that must succeed prints.
    pub(crate) fn ask(&self, invocation: &Invocation) -> Result<String> {
        let output = self.attempt(invocation)?;
        if !output.status.success() {
            return Err(self.failure(invocation, &output));
        }
        Ok(output.text)
    }

    /// Runs a tool, however it ends.
    pub(crate) fn attempt(&self, invocation: &Invocation) -> Result<Finished> {
        let mut command = Command::new(&invocation.program);
        for (name, value) in &invocation.env {
            match value {
                Some(value) => command.env(name, value),
                None => command.env_remove(name),
            };
        }
        let output = command
            .args(invocation.args.iter().map(|arg| &**arg))
            .current_dir(self.dir_of(invocation))
            // A crash is reported at once, and leaves nothing outside this folder.
            .env("LLVM_DISABLE_SYMBOLIZATION", "1")
            .env("TMPDIR", self.run.work_dir.join(SCRATCH))
            .stdin(Stdio::null())
            .output()
            .map_err(|error| Diagnostic::io("run", invocation.program.as_ref(), &error))?;
        Ok(Finished {
            status: output.status,
            text: String::from_utf8_lossy(&[output.stdout, output.stderr].concat()).into_owned(),
        })
    }

    fn dir_of(&self, invocation: &Invocation) -> &Path {
        if invocation.in_package {
            &self.run.places.package
        } else {
            self.run.work_dir
        }
    }

    /// The error for a tool that failed: what it said, and unless that is about the user's source,
    /// how to run it again.
    pub(crate) fn failure(&self, invocation: &Invocation, output: &Finished) -> Diagnostic {
        let tool = invocation.program.rsplit('/').next().unwrap_or_default();
        let signal = output.status.signal();
        let error = Diagnostic::new(signal.map_or_else(
            || format!("{tool} failed"),
            |signal| format!("{tool} crashed with signal {signal}"),
        ));
        // An unsymbolised stack helps nobody.
        let said = messages::telling_lines(&output.text)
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
        let words = [&*invocation.program]
            .into_iter()
            .chain(invocation.args.iter().map(|arg| &**arg));
        let dir = quote(&self.dir_of(invocation).to_string_lossy());
        format!(
            "to reproduce it: cd {dir} && {}",
            Vec::from_iter(words.map(quote)).join(" ")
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
