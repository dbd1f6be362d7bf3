//! Changes to the user's data folder. Each part is made aside and then moved into place, so a setup
//! that is interrupted leaves nothing that looks complete.

use crate::{files, ui};
use offload_toolchain::{Diagnostic, Result, env};
use std::fs::{self, File, TryLockError};
use std::path::{Path, PathBuf};

/// The right to change the folder, which one process has at a time.
pub(super) struct DataFolder {
    path: PathBuf,
    _lock: File,
}

impl DataFolder {
    /// Waits for any other setup, and clears away what an interrupted one left.
    pub(super) fn lock() -> Result<Self> {
        let path = require(env::data_dir())?;
        files::create_dir(&path)?;
        let file = path.join(".lock");
        let lock = File::create(&file).and_then(|lock| {
            if let Err(TryLockError::WouldBlock) = lock.try_lock() {
                ui::status("Waiting", "for another setup to end");
            }
            lock.lock().map(|()| lock)
        });
        let lock = lock.map_err(|error| Diagnostic::io("lock", &file, &error))?;
        for entry in files::list(&path)?
            .iter()
            .filter(|entry| files::is_scratch(entry))
        {
            // A download that outlived its setup may still write there. The next setup gets the rest.
            let _ = fs::remove_dir_all(entry);
        }
        Ok(Self { path, _lock: lock })
    }

    /// Replaces the folder `place`. `make` gets an empty scratch folder, and the path to fill.
    pub(super) fn install(
        &self,
        place: Option<PathBuf>,
        make: impl FnOnce(&Path, &Path) -> Result<()>,
    ) -> Result<()> {
        let (place, scratch) = (require(place)?, files::scratch_in(&self.path)?);
        let staged = scratch.path().join("staged");
        make(scratch.path(), &staged)?;
        self.remove(&place)?;
        files::create_dir(place.parent().unwrap_or(&self.path))?;
        files::replace(&staged, &place)
    }

    /// Removes a folder in one step, if it is there.
    pub(super) fn remove(&self, place: &Path) -> Result<()> {
        if !place.exists() {
            return Ok(());
        }
        let scratch = files::scratch_in(&self.path)?;
        fs::rename(place, scratch.path().join("removed"))
            .map_err(|error| Diagnostic::io("remove", place, &error))
    }
}

pub(super) fn require(path: Option<PathBuf>) -> Result<PathBuf> {
    path.ok_or_else(|| {
        Diagnostic::new("there is no home folder to install into").help("set HOME or XDG_DATA_HOME")
    })
}
