//! Plans, and what runs them. Only this module runs steps and knows the cache, and it knows nothing
//! of OpenMP.

mod cache;
mod capture;
mod files;
mod invocation;
mod job;
mod jobserver;
mod messages;
mod path;
mod plan;
mod schedule;
mod value;

pub(crate) use capture::capture_printing;
pub(crate) use files::{hash, read, read_text, short_hash, write_with_folder};
pub(crate) use invocation::{Arg, Invocation, stamp};
pub(crate) use job::{Finished, Job};
pub(crate) use path::{File, Places};
pub(crate) use plan::{NewStep, Plan};
pub(crate) use value::{Description, Input, Memo, Output, Untracked, Value, inputs, value};

use cache::{Cache, Entry};
use files::{Files, write_if_changed};
use offload_toolchain::{Arch, Diagnostic, Result};
use plan::Step;
use std::collections::{BTreeSet, HashSet};
use std::fs;
use std::path::{Path, PathBuf};

/// Holds files that a step needs only while it runs.
const SCRATCH: &str = "scratch";

/// Holds what a tool keeps for itself from one build to the next.
pub(crate) const KEPT: &str = "kept";

pub(crate) struct Report {
    /// What the steps had to say, each thing once, whether they ran or were cached.
    pub(crate) messages: Vec<String>,
    /// The files outside the library's folder that the result depends on.
    pub(crate) inputs: BTreeSet<PathBuf>,
    /// An input that was saved during the run, so that two steps may have seen different texts.
    pub(crate) changed: Option<PathBuf>,
    pub(crate) failure: Option<Failure>,
}

pub(crate) struct Failure {
    pub(crate) arch: Option<Arch>,
    pub(crate) error: Diagnostic,
}

/// One run of a plan.
struct Run<'a> {
    places: &'a Places,
    work_dir: &'a Path,
    /// Part of every key: what identifies the tools and their surroundings.
    identity: &'a str,
    cache: &'a Cache,
    files: Files,
}

pub(crate) fn execute(
    plan: &Plan,
    places: &Places,
    work_dir: &Path,
    identity: &str,
) -> Result<Report> {
    let cache = Cache::open(work_dir)?;
    prepare(plan, work_dir)?;
    let run = Run {
        places,
        work_dir,
        identity,
        cache: &cache,
        files: Files::default(),
    };
    let results = schedule::run_all(&run, plan)?;
    let (mut messages, mut failure) = (Vec::new(), None);
    for (step, result) in plan.steps.iter().zip(results) {
        match result {
            Some(Ok(said)) => messages.extend(said),
            Some(Err(error)) if failure.is_none() => {
                failure = Some(Failure {
                    arch: step.arch,
                    error: error.context(format_args!("cannot {}", step.task)),
                });
            }
            _ => {}
        }
    }
    messages::keep_first_of_each(&mut messages);
    if failure.is_none() {
        // After a failure, the command that reproduces it may need these.
        let _ = fs::remove_dir_all(work_dir.join(SCRATCH));
        cache.trim();
    }
    Ok(Report {
        messages,
        inputs: run.files.outside(work_dir),
        changed: run.files.changed_meanwhile(work_dir),
        failure,
    })
}

/// Makes the outputs' folders, and removes what an earlier plan left.
fn prepare(plan: &Plan, work_dir: &Path) -> Result<()> {
    // Names are compared as text, which takes an unoptimised build far less time than paths do.
    fn sweep(dir: &Path, prefix: &str, wanted: &HashSet<&str>) {
        for entry in fs::read_dir(dir).into_iter().flatten().flatten() {
            let (path, name) = (
                entry.path(),
                format!("{prefix}{}", entry.file_name().display()),
            );
            if [cache::FOLDER, KEPT].contains(&&*name) {
            } else if !wanted.contains(&*name) {
                let _ = fs::remove_file(&path).or_else(|_| fs::remove_dir_all(&path));
            } else if entry.file_type().is_ok_and(|kind| kind.is_dir()) {
                sweep(&path, &(name + "/"), wanted);
            }
        }
    }
    let (mut wanted, mut dirs) = (HashSet::new(), vec![SCRATCH]);
    for file in plan.steps.iter().flat_map(|step| &step.description.outputs) {
        let mut name = file.as_str();
        wanted.insert(name);
        while let Some((dir, _)) = name.rsplit_once('/').filter(|(dir, _)| wanted.insert(dir)) {
            dirs.push(dir);
            name = dir;
        }
    }
    sweep(work_dir, "", &wanted);
    dirs.into_iter().try_for_each(|dir| {
        let dir = work_dir.join(dir);
        fs::create_dir_all(&dir).map_err(|error| Diagnostic::io("create", &dir, &error))
    })
}

impl Run<'_> {
    fn path(&self, file: &File) -> PathBuf {
        self.work_dir.join(file.as_str())
    }

    /// Whether the user's own text in a step, such as a macro's value, has one of the checkout's
    /// folders in it. Such a step's results are good for this checkout alone.
    fn is_local(&self, step: &Step) -> bool {
        let is_named = |(dir, _): (&str, _)| files::contains(&step.description.bytes, dir);
        self.places.marked().any(is_named)
    }

    fn key(&self, step: &Step) -> Result<String> {
        let mut bytes = [self.identity.as_bytes(), &step.description.bytes].concat();
        if self.is_local(step) {
            bytes.extend(format!("{:?}", self.places).as_bytes());
        }
        for input in &step.description.inputs {
            bytes.extend_from_slice(self.files.hash(&self.path(input))?.as_bytes());
        }
        Ok(hash(&bytes))
    }

    /// Puts a step's outputs in place from the cache, and returns its messages.
    fn restore(&self, step: &Step, key: &str) -> Option<Vec<String>> {
        let entry = self.cache.entry(key).filter(|entry| {
            !step.description.is_untracked && entry.outputs.len() == step.description.outputs.len()
        })?;
        if !entry.is_current(|path| self.files.hash_named(path, || self.dependency_path(path))) {
            return None;
        }
        for (file, hash) in step.description.outputs.iter().zip(&entry.outputs) {
            let path = self.path(file);
            if fs::read(&path).map_or(true, |bytes| files::hash(&bytes) != *hash) {
                write_if_changed(&path, &self.cache.blob(hash)?).ok()?;
            }
            self.files.record_output(path, hash);
        }
        self.cache.mark_used(key, &entry);
        Some(
            entry
                .messages
                .iter()
                .map(|message| self.places.local(message))
                .collect(),
        )
    }

    fn dependency_path(&self, portable: &str) -> PathBuf {
        self.places.package.join(self.places.local(portable))
    }

    /// Runs a step on `width` cores, caches it, and returns its messages.
    fn perform(&self, step: &Step, key: &str, width: usize) -> Result<Vec<String>> {
        let started = files::Moment::now();
        let mut job = Job::new(self, key, width, self.is_local(step));
        (step.work)(&mut job)?;
        let (dependencies, messages) = job.finish();

        let mut entry = Entry::default();
        (entry.messages).extend(messages.iter().map(|message| self.places.portable(message)));
        let outside = step
            .description
            .inputs
            .iter()
            .filter(|input| input.is_outside());
        let mut is_sound = outside.fold(!step.description.is_untracked, |is_sound, input| {
            self.files.is_settled(&self.path(input), &started) && is_sound
        });
        for dependency in dependencies {
            let path = self.places.package.join(&dependency);
            let hash = self.files.hash(&path)?;
            is_sound &= path.starts_with(self.work_dir) || self.files.is_settled(&path, &started);
            entry.add_dependency(&self.places.portable(&dependency), &hash);
        }
        for path in step.description.outputs.iter().map(|file| self.path(file)) {
            let bytes = read(&path)?;
            let hash = files::hash(&bytes);
            is_sound = is_sound && self.cache.put_blob(&hash, &bytes);
            self.files.record_output(path, &hash);
            entry.outputs.push(hash);
        }
        if is_sound {
            self.cache.put_entry(key, &entry);
        }
        Ok(messages)
    }
}
