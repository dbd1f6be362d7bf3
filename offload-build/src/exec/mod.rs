//! Runs a plan. Only this module knows about processes, parallelism and the cache.

mod cache;
mod capture;
mod files;
mod job;
mod messages;
mod schedule;
mod tokens;

pub(crate) use files::{hash, short_hash, write_if_changed};
pub(crate) use job::Job;

use crate::context::Places;
use crate::plan::{File, Plan, Step};
use cache::{Cache, Entry};
use files::Files;
use offload_toolchain::{Arch, Diagnostic, Result};
use std::collections::{BTreeSet, HashSet};
use std::fs;
use std::path::{Path, PathBuf};

/// Holds files that a step needs only while it runs.
const SCRATCH: &str = "scratch";

/// Holds what a tool keeps for itself from one build to the next.
const KEPT: &str = "kept";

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
    plan: &Plan<'_>,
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
fn prepare(plan: &Plan<'_>, work_dir: &Path) -> Result<()> {
    fn sweep(dir: &Path, wanted: &HashSet<&Path>, spared: &[PathBuf]) {
        for path in fs::read_dir(dir)
            .into_iter()
            .flatten()
            .flatten()
            .map(|entry| entry.path())
            .filter(|path| !spared.contains(path))
        {
            if !wanted.contains(path.as_path()) {
                let _ = fs::remove_file(&path).or_else(|_| fs::remove_dir_all(&path));
            } else if path.is_dir() {
                sweep(&path, wanted, spared);
            }
        }
    }
    let outputs: Vec<_> = plan
        .steps
        .iter()
        .flat_map(|step| &step.outputs)
        .map(|file| work_dir.join(&file.0))
        .collect();
    let depth = work_dir.components().count();
    let wanted = outputs
        .iter()
        .flat_map(|path| path.ancestors().take(path.components().count() - depth))
        .collect();
    sweep(
        work_dir,
        &wanted,
        &[work_dir.join(cache::FOLDER), work_dir.join(KEPT)],
    );
    let scratch = work_dir.join(SCRATCH);
    let dirs: HashSet<_> = outputs
        .iter()
        .filter_map(|path| path.parent())
        .chain([&*scratch])
        .collect();
    dirs.into_iter().try_for_each(|dir| {
        fs::create_dir_all(dir).map_err(|error| Diagnostic::io("create", dir, &error))
    })
}

impl Run<'_> {
    fn path(&self, file: &File) -> PathBuf {
        self.work_dir.join(&file.0)
    }

    fn key(&self, step: &Step<'_>) -> Result<String> {
        let mut parts = vec![
            self.identity.to_owned(),
            self.places.portable(&step.key.join("\0")),
        ];
        parts.extend(step.outputs.iter().map(ToString::to_string));
        for input in &step.inputs {
            parts.push(if input.is_outside() {
                String::new()
            } else {
                input.to_string()
            });
            parts.push(self.files.hash(&self.path(input))?);
        }
        Ok(files::hash(parts.join("\0").as_bytes()))
    }

    /// Puts a step's outputs in place from the cache, and returns its messages.
    fn restore(&self, step: &Step<'_>, key: &str) -> Option<Vec<String>> {
        let entry = self
            .cache
            .entry(key)
            .filter(|entry| step.is_cached && entry.outputs.len() == step.outputs.len())?;
        for (path, hash) in &entry.dependencies {
            self.files
                .hash_named(path, || self.dependency_path(path))
                .filter(|now| now == hash)?;
        }
        for (file, hash) in step.outputs.iter().zip(&entry.outputs) {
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
    fn perform(&self, step: &Step<'_>, key: &str, width: usize) -> Result<Vec<String>> {
        let started = files::Moment::now();
        let mut job = Job::new(self, key, width);
        (step.action)(&mut job)?;
        let (dependencies, messages) = job.finish();

        let mut entry = Entry {
            messages: messages
                .iter()
                .map(|message| self.places.portable(message))
                .collect(),
            ..Entry::default()
        };
        let outside = step.inputs.iter().filter(|input| input.is_outside());
        let mut is_sound = outside.fold(step.is_cached, |is_sound, input| {
            self.files.is_settled(&self.path(input), &started) && is_sound
        });
        for dependency in dependencies {
            let path = self.places.package.join(&dependency);
            let hash = self.files.hash(&path)?;
            is_sound &= path.starts_with(self.work_dir) || self.files.is_settled(&path, &started);
            entry
                .dependencies
                .push((self.places.portable(&dependency), hash));
        }
        for path in step.outputs.iter().map(|file| self.path(file)) {
            let bytes = fs::read(&path).map_err(|error| Diagnostic::io("read", &path, &error))?;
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
