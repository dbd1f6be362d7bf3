//! What Cargo says about the build.

use offload_toolchain::{Diagnostic, Host, Llvm, Result, cargo, env};
use std::path::{Component, Path, PathBuf};

/// The two folders that differ between checkouts. Keys and cached text name neither.
#[derive(Clone, Debug)]
pub(crate) struct Places {
    pub(crate) package: PathBuf,
    pub(crate) out_dir: PathBuf,
}

const MARKS: [&str; 2] = ["\u{1}out\u{1}", "\u{1}package\u{1}"];

impl Places {
    pub(crate) fn from_cargo() -> Result<Self> {
        let [package, out_dir] = ["CARGO_MANIFEST_DIR", "OUT_DIR"].map(from_cargo);
        Ok(Self {
            package: package?.into(),
            out_dir: out_dir?.into(),
        })
    }

    /// The folder in which a library is built.
    pub(crate) fn work_dir(&self, library: &str) -> PathBuf {
        self.out_dir.join("offload").join(library)
    }

    /// `OUT_DIR` comes first, since it is often inside the package.
    fn marked(&self) -> impl Iterator<Item = (&str, &'static str)> {
        [&self.out_dir, &self.package]
            .into_iter()
            .filter_map(|dir| dir.to_str())
            .zip(MARKS)
    }

    /// `text`, with marks in place of the two folders.
    pub(crate) fn portable(&self, text: &str) -> String {
        self.marked().fold(text.to_owned(), |text, (dir, mark)| {
            if text.len() < dir.len() {
                text
            } else {
                text.replace(dir, mark)
            }
        })
    }

    /// Undoes [`portable`](Self::portable).
    pub(crate) fn local(&self, text: &str) -> String {
        if !text.as_bytes().contains(&1) {
            return text.to_owned();
        }
        self.marked()
            .fold(text.to_owned(), |text, (dir, mark)| text.replace(mark, dir))
    }

    /// A path as the compiler is given it: from the package's folder where that is possible, so
    /// that the output does not say where the package lies.
    pub(crate) fn argument(&self, path: &Path) -> Result<String> {
        let full = self.package.join(path);
        let shown = if full.starts_with(&self.out_dir) {
            &full
        } else {
            full.strip_prefix(&self.package).unwrap_or(&full)
        };
        let shown: PathBuf = shown
            .components()
            .filter(|part| *part != Component::CurDir)
            .collect();
        Ok(match cargo::path_text(&shown)? {
            "" => ".".to_owned(),
            // It would be taken for an option, or for a file of options.
            text if text.starts_with(['-', '@', '=']) => format!("./{text}"),
            text => text.to_owned(),
        })
    }
}

#[derive(Clone, Debug)]
pub(crate) struct Context {
    pub(crate) places: Places,
    /// The package's name and version.
    pub(crate) package: String,
    pub(crate) opt_level: String,
    pub(crate) debug: bool,
    pub(crate) rustflags: Vec<String>,
    pub(crate) llvm: Llvm,
}

impl Context {
    pub(crate) fn from_cargo() -> Result<Self> {
        let host = Host::for_target(&from_cargo("TARGET")?)?;
        let llvm = ["OFFLOAD_RUNTIME", "OFFLOAD_SYS"].iter().find_map(|links| Llvm::published_by(links, host)).ok_or_else(|| {
            Diagnostic::new("this package does not depend on offload-runtime, which chooses the LLVM and loads the kernels")
                .help("add `offload-runtime = \"0.1\"` to [dependencies]; [dev-dependencies] and [build-dependencies] do not count")
        })?;
        if from_cargo("CARGO_CFG_TARGET_FEATURE")
            .is_ok_and(|features| features.split(',').any(|feature| feature == "crt-static"))
        {
            return Err(Diagnostic::new(
                "a statically linked program cannot load the offload runtime",
            )
            .help("remove `+crt-static`, and ship the program with `cargo offload bundle`"));
        }
        Ok(Self {
            places: Places::from_cargo()?,
            package: format!(
                "{} {}",
                from_cargo("CARGO_PKG_NAME")?,
                from_cargo("CARGO_PKG_VERSION")?
            ),
            opt_level: from_cargo("OPT_LEVEL")?,
            debug: !matches!(from_cargo("DEBUG")?.as_str(), "false" | "0" | "none"),
            rustflags: from_cargo("CARGO_ENCODED_RUSTFLAGS")
                .unwrap_or_default()
                .split('\x1f')
                .map(String::from)
                .collect(),
            llvm,
        })
    }
}

/// A variable that Cargo sets for build scripts, and tracks itself.
pub(crate) fn from_cargo(name: &str) -> Result<String> {
    let value = env::untracked(name).ok_or_else(|| {
        Diagnostic::new(format!("{name} is not set")).help("call offload-build from a build script")
    })?;
    cargo::path_text(Path::new(&value)).map(String::from)
}

/// Whether a variable that is a switch is on.
pub(crate) fn switch(name: &str) -> bool {
    env::text(name).is_some_and(|value| {
        !matches!(
            value.trim().to_lowercase().as_str(),
            "0" | "false" | "no" | "off"
        )
    })
}
