//! The contents of files as hashes, and whether a file changed while it was in use.

use offload_toolchain::{Diagnostic, Result};
use std::collections::{BTreeSet, HashMap};
use std::ffi::OsString;
use std::fs;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::{Instant, SystemTime};

pub(super) const HASH_LENGTH: usize = 32;

pub(crate) fn hash(bytes: &[u8]) -> String {
    blake3::hash(bytes).to_hex()[..HASH_LENGTH].to_owned()
}

/// Twelve hexadecimal digits that stand for `text` in a name.
pub(crate) fn short_hash(text: &str) -> String {
    hash(text.as_bytes())[..12].to_owned()
}

pub(super) fn contains(haystack: &[u8], needle: &str) -> bool {
    let (start, wanted) = (haystack.as_ptr().cast(), needle.as_ptr().cast());
    // SAFETY: each pointer is valid for the length beside it.
    !unsafe { libc::memmem(start, haystack.len(), wanted, needle.len()) }.is_null()
}

pub(crate) fn read(path: &Path) -> Result<Vec<u8>> {
    fs::read(path).map_err(|error| Diagnostic::io("read", path, &error))
}

pub(crate) fn read_text(path: &Path) -> Result<String> {
    fs::read_to_string(path).map_err(|error| Diagnostic::io("read", path, &error))
}

pub(crate) fn write_with_folder(path: &Path, bytes: &[u8]) -> Result<()> {
    path.parent().map_or(Ok(()), |dir| {
        fs::create_dir_all(dir).map_err(|error| Diagnostic::io("create", dir, &error))
    })?;
    write_if_changed(path, bytes)
}

/// Leaves an unchanged file alone, and never leaves part of one.
pub(super) fn write_if_changed(path: &Path, bytes: &[u8]) -> Result<()> {
    if fs::read(path).is_ok_and(|old| old == bytes) {
        return Ok(());
    }
    // Builds in several containers can share a folder and a process id.
    static COUNT: AtomicU64 = AtomicU64::new(0);
    let nanos = SystemTime::UNIX_EPOCH
        .elapsed()
        .unwrap_or_default()
        .subsec_nanos();
    let partial = path.with_added_extension(format!(
        "{}-{nanos}-{}.part",
        std::process::id(),
        COUNT.fetch_add(1, Ordering::Relaxed)
    ));
    fs::write(&partial, bytes)
        .and_then(|()| fs::rename(&partial, path))
        .map_err(|error| {
            let _ = fs::remove_file(&partial);
            Diagnostic::io("write", path, &error)
        })
}

/// Changes whenever the file does, or is replaced.
#[derive(Clone, Copy, PartialEq, Eq)]
struct Stamp {
    inode: u64,
    size: u64,
    changed: (i64, i64),
}

impl Stamp {
    fn of(path: &Path) -> Option<Self> {
        let metadata = fs::metadata(path).ok()?;
        Some(Self {
            inode: metadata.ino(),
            size: metadata.size(),
            changed: (metadata.ctime(), metadata.ctime_nsec()),
        })
    }
}

pub(super) struct Moment {
    instant: Instant,
    /// By the coarse clock that the kernel dates files with.
    file_time: (i64, i64),
}

impl Moment {
    pub(super) fn now() -> Self {
        let mut time = libc::timespec {
            tv_sec: 0,
            tv_nsec: 0,
        };
        // SAFETY: `time` is valid to write.
        unsafe { libc::clock_gettime(libc::CLOCK_REALTIME_COARSE, &mut time) };
        Self {
            instant: Instant::now(),
            file_time: (time.tv_sec, time.tv_nsec),
        }
    }
}

#[derive(Clone)]
struct Seen {
    hash: String,
    stamp: Option<Stamp>,
    at: Instant,
}

/// Each file is read once in a run.
#[derive(Default)]
pub(super) struct Files {
    seen: Mutex<HashMap<OsString, Seen>>,
    by_name: Mutex<HashMap<String, Option<String>>>,
    unsettled: Mutex<Option<PathBuf>>,
}

fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

impl Files {
    fn see(&self, path: &Path) -> Result<Seen> {
        if let Some(seen) = lock(&self.seen).get(path.as_os_str()) {
            return Ok(seen.clone());
        }
        let stamp = Stamp::of(path);
        let bytes = read(path)?;
        let seen = Seen {
            hash: hash(&bytes),
            stamp,
            at: Instant::now(),
        };
        Ok(lock(&self.seen).entry(path.into()).or_insert(seen).clone())
    }

    pub(super) fn hash(&self, path: &Path) -> Result<String> {
        Ok(self.see(path)?.hash)
    }

    /// Like [`hash`](Self::hash), for the names in cache entries, which repeat many times.
    pub(super) fn hash_named(&self, name: &str, path: impl FnOnce() -> PathBuf) -> Option<String> {
        let mut by_name = lock(&self.by_name);
        if let Some(known) = by_name.get(name) {
            return known.clone();
        }
        by_name
            .entry(name.to_owned())
            .or_insert(self.hash(&path()).ok())
            .clone()
    }

    pub(super) fn record_output(&self, path: PathBuf, hash: &str) {
        lock(&self.seen).insert(
            path.into(),
            Seen {
                hash: hash.to_owned(),
                stamp: None,
                at: Instant::now(),
            },
        );
    }

    /// Whether a step that ran from `started` until now saw the contents that were hashed.
    pub(super) fn is_settled(&self, path: &Path, started: &Moment) -> bool {
        let is_settled = self.see(path).is_ok_and(|seen| {
            // A date in the future comes from a file server's clock, and says nothing.
            let during = started.file_time..(Moment::now().file_time.0 + 2, 0);
            let may_have_changed = seen.at > started.instant
                && seen
                    .stamp
                    .is_none_or(|stamp| during.contains(&stamp.changed));
            Stamp::of(path) == seen.stamp && !may_have_changed
        });
        if !is_settled {
            *lock(&self.unsettled) = Some(path.to_owned());
        }
        is_settled
    }

    pub(super) fn outside(&self, work_dir: &Path) -> BTreeSet<PathBuf> {
        let prefix = work_dir.join("");
        let seen = lock(&self.seen);
        seen.keys()
            .filter(|path| {
                !path
                    .as_encoded_bytes()
                    .starts_with(prefix.as_os_str().as_encoded_bytes())
            })
            .map(PathBuf::from)
            .collect()
    }

    /// An input that is no longer what it was when the run first read it.
    pub(super) fn changed_meanwhile(&self, work_dir: &Path) -> Option<PathBuf> {
        let unsettled = lock(&self.unsettled).clone();
        unsettled.or_else(|| {
            self.outside(work_dir).into_iter().find(|path| {
                self.see(path)
                    .is_ok_and(|seen| seen.stamp != Stamp::of(path))
            })
        })
    }
}
