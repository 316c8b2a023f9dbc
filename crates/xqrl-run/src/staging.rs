//! Replacing a folder's run all at once, so that a crash leaves the old run or the new one.
//!
//! The new files and the archive are made ready in `.staging/`. Writing the plan there decides
//! the matter: whoever locks the folder carries a plan out, and discards a staging area that has none.

use std::fs;
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use crate::lock::absent_is_none;
use crate::{Entry, LockedFolder, RunError, RunFolder};

const STAGING: &str = ".staging";
const NEW: &str = ".staging/new";
const ARCHIVE: &str = ".staging/archive";
/// The archive's name, and then the files to delete, one on each line.
const PLAN: &str = ".staging/plan";

/// What [`LockedFolder::commit`] does with a file that is there.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Disposal {
    /// Leaves it.
    Keep,
    /// Leaves it, and puts it in the archive too. It may be replaced after that, but not changed.
    Share,
    /// Moves it to the archive.
    Move,
}

impl LockedFolder {
    /// An empty folder, whose files [`LockedFolder::commit`] moves into this one.
    pub fn staging(&self) -> LockedFolder {
        self.within(NEW)
    }

    /// Archives files and moves the staged ones in. Returns the archive, if anything went there.
    pub fn commit(&self, fate: impl Fn(&Entry) -> Disposal) -> Result<Option<PathBuf>, RunError> {
        let archive = self.write_plan(fate)?;
        self.settle_staging().map(|()| archive)
    }

    fn write_plan(&self, fate: impl Fn(&Entry) -> Disposal) -> Result<Option<PathBuf>, RunError> {
        let now =
            humantime::format_rfc3339_seconds(SystemTime::now()).to_string().replace(':', "-");
        let mut names = std::iter::once(now.clone()).chain((2..).map(|n| format!("{now}-{n}")));
        let name = names.find(|name| !self.archive(name).exists()).expect("names never run out");
        let mut plan = name.clone();
        let mut entries = self.entries();
        entries.retain(|entry| fate(entry) != Disposal::Keep);
        for entry in &entries {
            let from = self.path(entry);
            self.within(ARCHIVE).change("archive", &entry.relative_path(), |to| {
                make_parent(to)?;
                fs::hard_link(&from, to).or_else(|_| fs::copy(&from, to).map(drop))
            })?;
            if fate(entry) == Disposal::Move && !self.staging().path(entry).exists() {
                plan += &format!("\n{}", entry.relative_path().display());
            }
        }
        self.replace(Path::new(PLAN), |file| file.write_all(plan.as_bytes()))?;
        Ok((!entries.is_empty()).then(|| self.archive(&name)))
    }

    /// Every step can be taken twice.
    pub(crate) fn settle_staging(&self) -> Result<(), RunError> {
        let read = |plan: &Path| absent_is_none(fs::read_to_string(plan));
        let plan = self.change("read", Path::new(PLAN), read)?.unwrap_or_default();
        if let Some(name) = plan.lines().next() {
            if self.root().join(ARCHIVE).exists() {
                self.change("move", Path::new(ARCHIVE), |from| rename(from, &self.archive(name)))?;
            }
            let mut outdated = plan.lines().filter_map(|path| Entry::at(Path::new(path)));
            outdated.try_for_each(|entry| self.delete(&entry))?;
            for entry in self.staging().entries() {
                let from = self.staging().path(&entry);
                self.change("write", &entry.relative_path(), |to| rename(&from, to))?;
            }
        }
        let remove = |staging: &Path| absent_is_none(fs::remove_dir_all(staging)).map(drop);
        self.change("remove", Path::new(STAGING), remove)
    }

    fn archive(&self, name: &str) -> PathBuf {
        self.root().join("archive").join(name)
    }

    fn within(&self, relative: &str) -> LockedFolder {
        let mut inner = self.clone();
        inner.place = RunFolder::new(self.root().join(relative));
        inner
    }
}

fn make_parent(path: &Path) -> io::Result<()> {
    path.parent().map_or(Ok(()), fs::create_dir_all)
}

fn rename(from: &Path, to: &Path) -> io::Result<()> {
    make_parent(to).and_then(|()| fs::rename(from, to))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_crash_leaves_the_old_run_or_the_new_one_and_the_users_files() {
        let ours =
            [Entry::Last, Entry::Snapshot(49), Entry::PoolNet("a".repeat(64)), Entry::Events(7)];
        let theirs = ["last.pt", "weights/upd_1.safetensors", "pool/mine.safetensors"];
        for is_decided in [false, true] {
            let root = tempfile::tempdir().unwrap();
            let folder = RunFolder::new(root.path()).lock().unwrap();
            for path in ours.iter().map(Entry::relative_path).chain(theirs.map(PathBuf::from)) {
                crate::write_atomically(&root.path().join(path), b"old").unwrap();
            }
            folder.staging().write(&Entry::Last, b"new").unwrap();
            let archive =
                is_decided.then(|| folder.write_plan(|_| Disposal::Move).unwrap().unwrap());
            drop(folder);

            let folder = RunFolder::new(root.path()).lock().unwrap();
            let old = RunFolder::new(archive.as_deref().unwrap_or(root.path()));
            assert!(ours.iter().all(|entry| fs::read(old.path(entry)).unwrap() == b"old"));
            assert!(theirs.iter().all(|name| root.path().join(name).exists()));
            assert_eq!(folder.entries().len(), if is_decided { 1 } else { ours.len() });
            assert_eq!(fs::read(folder.path(&Entry::Last)).unwrap() == b"new", is_decided);
            assert!(!root.path().join(STAGING).exists());
        }
    }
}
