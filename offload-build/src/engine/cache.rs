//! Results of steps, by key. Nothing in it is trusted: every file is checked against a hash, and a
//! failure to read or write it only costs time.

use super::files::{HASH_LENGTH, hash, write_if_changed};
use offload_toolchain::{Diagnostic, Result, env};
use serde::{Deserialize, Serialize};
use std::collections::HashSet;
use std::fs;
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Mutex, PoisonError};
use std::time::SystemTime;

/// The cache's folder within the library's, unless `OFFLOAD_CACHE` names a shared one.
pub(super) const FOLDER: &str = "cache";

/// The part of a shared folder that is ours to trim. A new entry format needs a new name.
const SHARED_FOLDER: &str = "offload-cache-2";

const MIB: u64 = 1 << 20;
const OWN_LIMIT: u64 = 32 * MIB;
const SHARED_LIMIT: u64 = 2048 * MIB;

#[derive(Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub(super) struct Entry {
    /// The files that the step turned out to read: for each a hash, a path and a newline. An
    /// unoptimised build script reads one long string far sooner than many short ones.
    dependencies: String,
    pub(super) outputs: Vec<String>,
    pub(super) messages: Vec<String>,
}

impl Entry {
    /// A path with a newline reads back as other paths, which only makes the entry miss.
    pub(super) fn add_dependency(&mut self, path: &str, hash: &str) {
        self.dependencies.extend([hash, path, "\n"]);
    }

    /// Whether each dependency still has its hash.
    pub(super) fn is_current(&self, hash_of: impl Fn(&str) -> Option<String>) -> bool {
        self.dependencies.split_terminator('\n').all(|line| {
            (line.split_at_checked(HASH_LENGTH))
                .is_some_and(|(hash, path)| hash_of(path).is_some_and(|now| now == hash))
        })
    }

    /// A checksum, then JSON.
    fn to_bytes(&self) -> Vec<u8> {
        let body = serde_json::to_string(self).unwrap_or_default();
        (hash(body.as_bytes()) + &body).into_bytes()
    }

    fn parse(bytes: &[u8]) -> Option<Self> {
        let (checksum, body) = str::from_utf8(bytes).ok()?.split_at_checked(HASH_LENGTH)?;
        (checksum == hash(body.as_bytes())).then(|| serde_json::from_str(body).ok())?
    }
}

pub(super) struct Cache {
    dir: PathBuf,
    /// The bytes that may be kept beyond what this build uses.
    limit: u64,
    is_shared: bool,
    in_use: Mutex<HashSet<String>>,
    has_grown: AtomicBool,
}

impl Cache {
    pub(super) fn open(work_dir: &Path) -> Result<Self> {
        let shared = env::var("OFFLOAD_CACHE").map(PathBuf::from);
        if let Some(relative) = shared.as_ref().filter(|dir| dir.is_relative()) {
            return Err(Diagnostic::new(format!(
                "OFFLOAD_CACHE={} is not an absolute path",
                relative.display()
            ))
            .help("give the whole path: each build script runs in another folder"));
        }
        let limit = match env::text("OFFLOAD_CACHE_MIB") {
            Some(text) => text
                .trim()
                .parse::<u64>()
                .map(|mib| mib.saturating_mul(MIB))
                .map_err(|_| {
                    Diagnostic::new(format!("OFFLOAD_CACHE_MIB={text} is not a whole number"))
                        .help("give the size in MiB, such as 2048")
                })?,
            None if shared.is_some() => SHARED_LIMIT,
            None => OWN_LIMIT,
        };
        let is_shared = shared.is_some();
        let dir = shared.map_or_else(|| work_dir.join(FOLDER), |dir| dir.join(SHARED_FOLDER));
        fs::create_dir_all(&dir).map_err(|error| Diagnostic::io("create", &dir, &error))?;
        Ok(Self {
            dir,
            limit,
            is_shared,
            in_use: Mutex::default(),
            has_grown: AtomicBool::new(false),
        })
    }

    pub(super) fn entry(&self, key: &str) -> Option<Entry> {
        Entry::parse(&fs::read(self.dir.join(entry_name(key))).ok()?)
    }

    pub(super) fn blob(&self, name: &str) -> Option<Vec<u8>> {
        fs::read(self.dir.join(name))
            .ok()
            .filter(|bytes| hash(bytes) == name)
    }

    pub(super) fn put_blob(&self, hash: &str, bytes: &[u8]) -> bool {
        self.has_grown.store(true, Ordering::Relaxed);
        write_if_changed(&self.dir.join(hash), bytes).is_ok()
    }

    pub(super) fn put_entry(&self, key: &str, entry: &Entry) {
        if write_if_changed(&self.dir.join(entry_name(key)), &entry.to_bytes()).is_ok() {
            self.mark_used(key, entry);
        }
    }

    pub(super) fn mark_used(&self, key: &str, entry: &Entry) {
        let names = entry.outputs.iter().cloned().chain([entry_name(key)]);
        self.in_use
            .lock()
            .unwrap_or_else(PoisonError::into_inner)
            .extend(names);
    }

    /// Removes the files that have gone unused the longest, down to the limit.
    pub(super) fn trim(&self) {
        let has_grown = self.has_grown.load(Ordering::Relaxed);
        let in_use = self.in_use.lock().unwrap_or_else(PoisonError::into_inner);
        if has_grown || self.is_shared {
            for name in in_use.iter() {
                let _ = fs::File::open(self.dir.join(name))
                    .and_then(|file| file.set_modified(SystemTime::now()));
            }
        }
        if !has_grown {
            return;
        }
        let entries = fs::read_dir(&self.dir).into_iter().flatten().flatten();
        let idle = entries.filter(|entry| {
            entry
                .file_name()
                .to_str()
                .is_none_or(|name| !in_use.contains(name))
        });
        let mut idle: Vec<_> = idle
            .filter_map(|entry| {
                entry.metadata().ok().and_then(|metadata| {
                    Some((metadata.modified().ok()?, metadata.len(), entry.path()))
                })
            })
            .collect();
        idle.sort_unstable_by_key(|(used, ..)| std::cmp::Reverse(*used));
        let mut kept = 0;
        for (_, size, path) in idle {
            kept += size.next_multiple_of(4096);
            if kept > self.limit {
                let _ = fs::remove_file(path);
            }
        }
    }
}

fn entry_name(key: &str) -> String {
    format!("{key}.step")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_entry_reads_back_only_if_it_is_whole() {
        let entry = Entry {
            dependencies: hash(b"header") + "a b/é.h\n",
            outputs: vec![hash(b"object")],
            messages: vec!["one\ntwo".into()],
        };
        let bytes = entry.to_bytes();
        assert_eq!(Entry::parse(&bytes), Some(entry));
        for place in 0..bytes.len() {
            let mut damaged = bytes.clone();
            damaged[place] ^= 1;
            assert_eq!(Entry::parse(&damaged), None);
            assert_eq!(Entry::parse(&bytes[..place]), None);
        }
    }
}
