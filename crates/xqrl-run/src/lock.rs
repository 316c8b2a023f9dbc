//! Changing a run folder, which only the process that locked it may do.

use std::fs::{self, File};
use std::io::{self, Write};
use std::ops::Deref;
use std::path::Path;
use std::sync::Arc;

use same_file::Handle;

use crate::atomic::{self, PARTIAL};
use crate::error::Context;
use crate::{Entry, FileLock, IfLocked, RunError, RunFolder};

const LOCK: &str = ".lock";

/// A run folder that only this process writes to. Clones share the lock.
///
/// A path can come to name another folder, so each change first checks that it still leads to
/// the lock.
#[derive(Clone, Debug)]
pub struct LockedFolder {
    /// Where files go: the locked folder, or its staging area.
    pub(crate) place: RunFolder,
    locked: RunFolder,
    lock: Arc<(Handle, FileLock)>,
}

impl RunFolder {
    /// Makes the folder if need be, and keeps other processes out of it until the result is
    /// dropped or this process ends, however it ends.
    pub fn lock(self) -> Result<LockedFolder, RunError> {
        fs::create_dir_all(self.root()).during("make the folder", self.root())?;
        let path = self.root().join(LOCK);
        // Windows locks only a file that is open for reading or writing, and appending is neither.
        let lock = File::options().create(true).append(true).read(true).open(&path);
        let lock = lock.during("open", &path)?;
        let held = match FileLock::take(&lock, &path, IfLocked::Refuse) {
            Err(error) if error.kind() == io::ErrorKind::WouldBlock => {
                return Err(RunError::Locked(self.root().to_owned()));
            }
            held => held.during("lock", &path)?,
        };
        let lock = Arc::new((Handle::from_file(lock).during("lock", &path)?, held));
        let folder = LockedFolder { place: self.clone(), locked: self, lock };
        // What a killed process was writing is of no use to anyone.
        for relative in folder.files() {
            let name = relative.file_name().unwrap_or_default().to_string_lossy();
            if name.starts_with('.') && name.ends_with(PARTIAL) {
                folder.change("remove", &relative, |path| fs::remove_file(path))?;
            }
        }
        folder.settle_staging()?;
        Ok(folder)
    }
}

impl LockedFolder {
    /// Replaces a file. After a crash or a full disk it is the old one or the new one, whole.
    pub fn write(&self, entry: &Entry, bytes: &[u8]) -> Result<(), RunError> {
        self.replace(&entry.relative_path(), |file| file.write_all(bytes))
    }

    /// The same with the contents of the file `from`, if there is one.
    pub fn copy(&self, entry: &Entry, from: &Path) -> Result<(), RunError> {
        let Some(mut from) = absent_is_none(File::open(from)).during("read", from)? else {
            return Ok(());
        };
        self.replace(&entry.relative_path(), |file| io::copy(&mut from, file).map(drop))
    }

    /// Deletes a file that nothing needs any more.
    pub fn delete(&self, entry: &Entry) -> Result<(), RunError> {
        let remove = |path: &Path| absent_is_none(fs::remove_file(path)).map(drop);
        self.change("remove", &entry.relative_path(), remove)
    }

    /// Adds a record to a file, whole or not at all, and returns the file.
    pub(crate) fn append(&self, entry: &Entry, record: &[u8]) -> Result<File, RunError> {
        self.change("write", &entry.relative_path(), |path| {
            let mut file = File::options().create(true).append(true).open(path)?;
            self.check()?;
            let length = file.metadata()?.len();
            file.write_all(record).inspect_err(|_| drop(self.truncate(entry, length)))?;
            Ok(file)
        })
    }

    /// Cuts a file off at `length`, if it is longer.
    pub(crate) fn truncate(&self, entry: &Entry, length: u64) -> Result<(), RunError> {
        if self.size(entry) <= length {
            return Ok(());
        }
        let cut = |path: &Path| File::options().write(true).open(path)?.set_len(length);
        self.change("write", &entry.relative_path(), cut)
    }

    pub(crate) fn replace(
        &self,
        relative: &Path,
        fill: impl FnOnce(&mut File) -> io::Result<()>,
    ) -> Result<(), RunError> {
        // The folder may have been moved while a large file was being filled.
        let fill = |file: &mut File| fill(file).and_then(|()| self.check());
        self.change("write", relative, |path| atomic::replace(path, fill))
    }

    /// Does `work` on a path within the folder, unless the folder has gone.
    pub(crate) fn change<T>(
        &self,
        action: &'static str,
        relative: &Path,
        work: impl FnOnce(&Path) -> io::Result<T>,
    ) -> Result<T, RunError> {
        match self.check().and_then(|()| work(&self.place.root().join(relative))) {
            Err(_) if self.check().is_err() => Err(RunError::Gone(self.locked.root().to_owned())),
            result => result.during(action, &self.locked.root().join(relative)),
        }
    }

    fn check(&self) -> io::Result<()> {
        let (file, lock) = &*self.lock;
        let is_ours = Handle::from_path(self.locked.root().join(LOCK))? == *file && lock.is_held();
        if is_ours { Ok(()) } else { Err(io::ErrorKind::NotFound.into()) }
    }
}

impl Deref for LockedFolder {
    type Target = RunFolder;

    fn deref(&self) -> &RunFolder {
        &self.place
    }
}

pub(crate) fn absent_is_none<T>(result: io::Result<T>) -> io::Result<Option<T>> {
    match result {
        Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(None),
        result => result.map(Some),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_folder_has_one_owner_who_leaves_its_successor_alone() {
        let root = tempfile::tempdir().unwrap();
        let lock = |name| RunFolder::new(root.path().join(name)).lock();
        let first = lock("run").unwrap();
        assert!(matches!(lock("run"), Err(RunError::Locked(_))));
        fs::rename(first.root(), root.path().join("moved")).unwrap();
        assert!(matches!(first.write(&Entry::Last, b"old"), Err(RunError::Gone(_))));
        assert!(!first.root().exists());

        let second = lock("run").unwrap();
        second.write(&Entry::Last, b"new").unwrap();
        let appended = first.append(&Entry::Last, b"old").map(drop);
        for change in [first.write(&Entry::Last, b"old"), first.delete(&Entry::Last), appended] {
            assert!(matches!(change, Err(RunError::Gone(_))));
        }
        assert_eq!(fs::read(second.path(&Entry::Last)).unwrap(), b"new");
        drop(first);
        assert!(lock("moved").is_ok());
    }
}
