//! A build as a graph of steps. A plan starts no process and knows nothing of the cache.

use crate::exec::Job;
use offload_toolchain::{Arch, Result};
use std::fmt;
use std::path::{Path, PathBuf};

/// A file that a step reads or writes: one in the library's folder, or else an absolute path.
#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub(crate) struct File(pub(crate) String);

impl File {
    pub(crate) fn outside(path: &Path) -> Self {
        Self(path.display().to_string())
    }

    pub(crate) fn is_outside(&self) -> bool {
        self.0.starts_with('/')
    }

    /// The file whose name is this one's with `ending` in place of its extension.
    pub(crate) fn with_ending(&self, ending: &str) -> Self {
        Self(format!(
            "{}.{ending}",
            self.0.rsplit_once('.').map_or(&*self.0, |(stem, _)| stem)
        ))
    }
}

impl fmt::Display for File {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0)
    }
}

/// A program and its arguments. It runs in the library's folder, so a [`File`] is an argument as it is.
#[derive(Clone, Debug)]
pub(crate) struct Invocation {
    pub(crate) program: PathBuf,
    pub(crate) args: Vec<String>,
    /// It runs in the package's folder instead, as a front end must.
    pub(crate) in_package: bool,
    /// Variables to set, or with `None`, to remove. They are no part of a step's key.
    pub(crate) env: Vec<(String, Option<String>)>,
}

impl Invocation {
    pub(crate) fn new(program: PathBuf) -> Self {
        Self {
            program,
            args: Vec::new(),
            in_package: false,
            env: Vec::new(),
        }
    }

    pub(crate) fn in_package(self) -> Self {
        Self {
            in_package: true,
            ..self
        }
    }

    pub(crate) fn env(mut self, name: &str, value: Option<String>) -> Self {
        self.env.push((name.to_owned(), value));
        self
    }

    pub(crate) fn arg(mut self, arg: impl ToString) -> Self {
        self.args.push(arg.to_string());
        self
    }

    pub(crate) fn args(self, args: impl IntoIterator<Item: ToString>) -> Self {
        args.into_iter().fold(self, Self::arg)
    }
}

type Action<'a> = Box<dyn Fn(&mut Job<'_>) -> Result<()> + Send + Sync + 'a>;

/// Work whose outputs follow from its inputs' contents, its key and the files that it reports.
pub(crate) struct Step<'a> {
    /// What it does, to follow "cannot".
    pub(crate) task: String,
    pub(crate) arch: Option<Arch>,
    pub(crate) inputs: Vec<File>,
    pub(crate) outputs: Vec<File>,
    /// Everything else that the outputs depend on.
    pub(crate) key: Vec<String>,
    pub(crate) is_cached: bool,
    /// It can use several cores, and so waits until the other steps have left them.
    pub(crate) is_wide: bool,
    pub(crate) action: Action<'a>,
}

#[derive(Default)]
pub(crate) struct Plan<'a> {
    /// Each step comes after those that it needs.
    pub(crate) steps: Vec<Step<'a>>,
}

impl<'a> Plan<'a> {
    pub(crate) fn step(&mut self, task: impl Into<String>) -> NewStep<'_, 'a> {
        let step = Step {
            task: task.into(),
            arch: None,
            inputs: Vec::new(),
            outputs: Vec::new(),
            key: Vec::new(),
            is_cached: true,
            is_wide: false,
            action: Box::new(|_| Ok(())),
        };
        NewStep { plan: self, step }
    }
}

/// A step that is being described. [`run`](Self::run) or [`call`](Self::call) adds it to the plan.
#[must_use]
pub(crate) struct NewStep<'p, 'a> {
    plan: &'p mut Plan<'a>,
    step: Step<'a>,
}

impl<'a> NewStep<'_, 'a> {
    pub(crate) fn arch(mut self, arch: impl Into<Option<Arch>>) -> Self {
        self.step.arch = arch.into();
        self
    }

    pub(crate) fn reads<'f>(mut self, files: impl IntoIterator<Item = &'f File>) -> Self {
        self.step.inputs.extend(files.into_iter().cloned());
        self
    }

    pub(crate) fn writes<'f>(mut self, files: impl IntoIterator<Item = &'f File>) -> Self {
        self.step.outputs.extend(files.into_iter().cloned());
        self
    }

    pub(crate) fn key(mut self, parts: impl IntoIterator<Item: ToString>) -> Self {
        self.step
            .key
            .extend(parts.into_iter().map(|part| part.to_string()));
        self
    }

    pub(crate) fn uncached(mut self) -> Self {
        self.step.is_cached = false;
        self
    }

    pub(crate) fn wide(mut self, is_wide: bool) -> Self {
        self.step.is_wide = is_wide;
        self
    }

    /// The step is one run of a tool.
    pub(crate) fn run(self, invocation: Invocation) {
        self.key(&invocation.args)
            .call(move |job| job.run(&invocation));
    }

    pub(crate) fn call(mut self, action: impl Fn(&mut Job<'_>) -> Result<()> + Send + Sync + 'a) {
        self.step.action = Box::new(action);
        self.plan.steps.push(self.step);
    }
}
