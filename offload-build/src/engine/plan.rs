//! A build as a graph of steps. Making one starts no process and opens no file.

use super::{Description, Invocation, Job, Value};
use offload_toolchain::{Arch, Result};
use std::hash::Hash;
use std::panic::Location;

/// Data, and a function that has nothing else to go by but the files that it reports.
pub(crate) struct Step {
    /// What it does, to follow "cannot".
    pub(crate) task: String,
    /// The architecture that the build can do without if this fails.
    pub(crate) arch: Option<Arch>,
    pub(crate) description: Description,
    /// It can use several cores, and so waits until the other steps have left them. Such steps share those.
    pub(super) is_wide: bool,
    pub(super) work: Box<Work>,
}

type Work = dyn Fn(&mut Job<'_>) -> Result<()> + Send + Sync;

#[derive(Default)]
pub(crate) struct Plan {
    /// Each step comes after those that it needs.
    pub(crate) steps: Vec<Step>,
}

impl Plan {
    pub(crate) fn step(&mut self, task: impl Into<String>) -> NewStep<'_> {
        NewStep {
            plan: self,
            task: task.into(),
            arch: None,
            is_wide: false,
        }
    }
}

/// A step that is being described. [`run`](Self::run) or [`call`](Self::call) adds it to the plan.
#[must_use]
pub(crate) struct NewStep<'p> {
    plan: &'p mut Plan,
    task: String,
    arch: Option<Arch>,
    is_wide: bool,
}

impl NewStep<'_> {
    pub(crate) fn arch(mut self, arch: impl Into<Option<Arch>>) -> Self {
        self.arch = arch.into();
        self
    }

    pub(crate) fn wide(mut self, is_wide: bool) -> Self {
        self.is_wide = is_wide;
        self
    }

    /// The step is one run of a tool.
    pub(crate) fn run(self, invocation: Invocation) {
        self.call(invocation, |invocation, job| job.run(invocation));
    }

    /// `work` is a plain function, so it cannot capture anything that the key would miss.
    #[track_caller]
    pub(crate) fn call<V: Value>(self, value: V, work: fn(&V, &mut Job<'_>) -> Result<()>) {
        let mut description = Description::default();
        // The place of the call stands for the function. Its file's path may name the checkout.
        let place = Location::caller();
        (place.file().rsplit('/').next(), place.line()).hash(&mut description);
        value.describe(&mut description);
        self.plan.steps.push(Step {
            task: self.task,
            arch: self.arch,
            description,
            is_wide: self.is_wide,
            work: Box::new(move |job| work(&value, job)),
        });
    }
}
