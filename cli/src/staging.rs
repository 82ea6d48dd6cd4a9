//! The folder `NAME.partial`, in which an output is made before it takes the name `NAME`.

use std::fs::{self, File, TryLockError};
use std::io;
use std::path::{Path, PathBuf};

use anyhow::{Result, bail};

pub const SUFFIX: &str = ".partial";

pub struct Staging {
    pub target: PathBuf,
    folder: PathBuf,
    /// Locked, so that two runs never share the folder.
    journal: File,
}

impl Staging {
    pub fn new(target: PathBuf) -> Result<Self> {
        let folder = target.with_added_extension(&SUFFIX[1..]);
        if !folder.is_dir() {
            fs::create_dir(&folder)?;
        }
        let mut options = File::options();
        options.read(true).write(true).create(true).truncate(false);
        // It holds the texts, which must be no more open to others than the output is.
        #[cfg(unix)]
        std::os::unix::fs::OpenOptionsExt::mode(&mut options, 0o600);
        let journal = options.open(folder.join("journal"))?;
        // Some network drives have no locks.
        if let Err(TryLockError::WouldBlock) = journal.try_lock() {
            bail!("another run is writing it");
        }
        let staging = Self { target, folder, journal };
        remove(&staging.draft());
        Ok(staging)
    }

    /// Where to make the file or folder.
    pub fn draft(&self) -> PathBuf {
        self.folder.join("output")
    }

    /// It outlives a run that stops, so that the next can go on from there.
    pub fn journal(&self) -> io::Result<File> {
        self.journal.try_clone()
    }

    pub fn commit(self) -> io::Result<()> {
        if self.target.is_dir() {
            fs::remove_dir(&self.target)?;
        }
        fs::rename(self.draft(), &self.target)?;
        self.journal.set_len(0)
    }
}

impl Drop for Staging {
    fn drop(&mut self) {
        remove(&self.draft());
        if self.journal.metadata().is_ok_and(|journal| journal.len() == 0) {
            remove(&self.folder.join("journal"));
            fs::remove_dir(&self.folder).ok();
        }
    }
}

/// What is left over does no harm, so a failure is not reported.
fn remove(path: &Path) {
    fs::remove_file(path).or_else(|_| fs::remove_dir_all(path)).ok();
}
