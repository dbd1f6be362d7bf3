//! Command lines that know which of their words are files.

use super::{Description, File, Input, Output, Value, value};
use std::hash::Hash;
use std::ops::Deref;
use std::path::Path;
use std::{fmt, fs};

/// One word of a command line: text, or text around one file.
#[derive(Clone, Debug)]
pub(crate) struct Arg {
    text: String,
    /// The file, and where its path starts in the text.
    file: Option<(Role, usize)>,
}

#[derive(Clone, Debug)]
enum Role {
    Mentioned(File),
    Read(Input),
    Written(Output),
}

impl Role {
    fn file(&self) -> &File {
        match self {
            Self::Mentioned(file) => file,
            Self::Read(input) => input,
            Self::Written(output) => output,
        }
    }

    fn into_arg(self) -> Arg {
        Arg {
            text: self.file().to_string(),
            file: Some((self, 0)),
        }
    }
}

impl File {
    /// Its path as a word, for a folder or for a file whose contents are tracked in another way.
    pub(crate) fn mention(&self) -> Arg {
        Role::Mentioned(self.clone()).into_arg()
    }
}

impl Arg {
    /// A word such as `-o=PATH`.
    pub(crate) fn option(before: &str, value: impl Into<Self>) -> Self {
        let Self { text, file } = value.into();
        Self {
            text: format!("{before}{text}"),
            file: file.map(|(role, start)| (role, start + before.len())),
        }
    }

    pub(crate) fn followed_by(mut self, after: &str) -> Self {
        self.text += after;
        self
    }
}

impl Value for Arg {
    fn describe(&self, into: &mut Description) {
        self.file.is_some().hash(into);
        let Some((role, start)) = &self.file else {
            return self.text.hash(into);
        };
        let (before, rest) = self.text.split_at(*start);
        (before, &rest[role.file().as_str().len()..]).hash(into);
        match role {
            Role::Mentioned(file) => file.hash(into),
            Role::Read(input) => input.describe(into),
            Role::Written(output) => output.describe(into),
        }
    }
}

macro_rules! conversions {
    ($($type:ty: $value:ident => $arg:expr;)*) => {$(
        impl From<$type> for Arg {
            fn from($value: $type) -> Self {
                $arg
            }
        }
    )*};
}

conversions! {
    String: text => Self { text, file: None };
    &str: text => text.to_owned().into();
    &String: text => text.clone().into();
    &Self: arg => arg.clone();
    Input: input => Role::Read(input).into_arg();
    &Input: input => input.clone().into();
    Output: output => Role::Written(output).into_arg();
    &Output: output => output.clone().into();
}

impl Deref for Arg {
    type Target = str;

    fn deref(&self) -> &str {
        &self.text
    }
}

impl fmt::Display for Arg {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.text)
    }
}

/// Stands for a program or a library, which is too large to hash on every build.
pub(crate) fn stamp(path: &Path) -> String {
    let metadata = fs::metadata(path).ok();
    let metadata = metadata.map(|metadata| (metadata.len(), metadata.modified().ok()));
    format!("{} {metadata:?}", path.display())
}

value! {
    /// A program and its arguments. It runs in the library's folder, so a built file is a word as it is.
    #[derive(Clone, Debug)]
    pub(crate) struct Invocation {
        pub(super) program: String,
        /// The program's [`stamp`], unless the build's identity has that.
        stamp: Option<String>,
        pub(crate) args: Vec<Arg>,
        /// It runs in the package's folder instead, as a front end must.
        pub(super) in_package: bool,
        /// Variables to set, or with `None`, to remove.
        pub(super) env: Vec<(String, Option<String>)>,
    }
}

impl Invocation {
    pub(crate) fn new(program: &Path) -> Self {
        Self {
            program: program.display().to_string(),
            stamp: None,
            args: Vec::new(),
            in_package: false,
            env: Vec::new(),
        }
    }

    /// For a program that can change while the rest of the toolchain stays. It looks at the file.
    pub(crate) fn stamped(program: &Path) -> Self {
        Self {
            stamp: Some(stamp(program)),
            ..Self::new(program)
        }
    }

    pub(crate) fn in_package(self) -> Self {
        Self {
            in_package: true,
            ..self
        }
    }

    pub(crate) fn env(mut self, name: &str, value: Option<&str>) -> Self {
        self.env.push((name.to_owned(), value.map(String::from)));
        self
    }

    pub(crate) fn arg(mut self, arg: impl Into<Arg>) -> Self {
        self.args.push(arg.into());
        self
    }

    pub(crate) fn args(mut self, args: impl IntoIterator<Item: Into<Arg>>) -> Self {
        self.args.extend(args.into_iter().map(Into::into));
        self
    }

    /// Adds `-o FILE`.
    pub(crate) fn writing(self, file: &File) -> Self {
        self.arg("-o").arg(file.output())
    }
}
