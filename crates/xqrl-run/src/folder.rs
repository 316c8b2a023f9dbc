use std::fs::{self, File, TryLockError};
use std::ops::Deref;
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use crate::RunError;
use crate::atomic::PARTIAL;
use crate::error::Context;

const SNAPSHOTS: &str = "weights";
const POOL: &str = "pool";
const TENSORBOARD: &str = "tensorboard";
const EXTENSION: &str = ".safetensors";
/// The start of a snapshot's name, and of the file that TensorBoard looks for.
const UPDATE: &str = "upd_";
const EVENTS: &str = "events.out.tfevents.";

/// A file that a run writes. Anything else in a run folder is the user's, and is never touched.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Entry {
    /// The newest checkpoint.
    Last,
    /// The best checkpoint so far.
    Best,
    /// The net that supervised learning started from.
    Bootstrap,
    /// The checkpoint after this update.
    Snapshot(i64),
    /// A past net, by the SHA-256 of its weights.
    PoolNet(String),
    /// The settings.
    Config,
    /// A line of JSON for each round.
    Metrics,
    /// The metrics as a picture.
    Plot,
    /// The metrics for TensorBoard, begun at this time.
    Events(u128),
    /// The records that were left out.
    Skipped,
    /// The newest self-play games.
    Games,
    /// The log, unless it was sent elsewhere.
    Log,
}

impl Entry {
    const SINGLE: [Entry; 9] = [
        Entry::Games,
        Entry::Last,
        Entry::Best,
        Entry::Bootstrap,
        Entry::Skipped,
        Entry::Config,
        Entry::Metrics,
        Entry::Plot,
        Entry::Log,
    ];

    fn relative_path(&self) -> PathBuf {
        match self {
            Entry::Last => format!("last{EXTENSION}").into(),
            Entry::Best => format!("best{EXTENSION}").into(),
            Entry::Bootstrap => format!("bootstrap{EXTENSION}").into(),
            Entry::Snapshot(update) => {
                Path::new(SNAPSHOTS).join(format!("{UPDATE}{update:06}{EXTENSION}"))
            }
            Entry::PoolNet(sha256) => Path::new(POOL).join(format!("{sha256}{EXTENSION}")),
            Entry::Config => "config.toml".into(),
            Entry::Metrics => "metrics.jsonl".into(),
            Entry::Plot => "results.svg".into(),
            Entry::Events(time) => Path::new(TENSORBOARD).join(format!("{EVENTS}{time}.xqrl")),
            Entry::Skipped => "skipped.jsonl".into(),
            Entry::Games => "games.jsonl".into(),
            Entry::Log => "train.log".into(),
        }
    }

    /// The entry at a path within a run folder.
    fn at(relative: &Path) -> Option<Entry> {
        let stem = relative.file_stem()?.to_str()?;
        let is_hash = stem.len() == 64 && stem.bytes().all(|byte| byte.is_ascii_hexdigit());
        let numbered = [
            stem.strip_prefix(UPDATE).and_then(|update| update.parse().ok()).map(Entry::Snapshot),
            stem.strip_prefix(EVENTS).and_then(|time| time.parse().ok()).map(Entry::Events),
            is_hash.then(|| Entry::PoolNet(stem.to_owned())),
        ];
        let mut guesses = Entry::SINGLE.into_iter().chain(numbered.into_iter().flatten());
        guesses.find(|entry| entry.relative_path() == relative)
    }

    /// Whether the file holds a checkpoint to resume from.
    pub fn is_checkpoint(&self) -> bool {
        matches!(self, Entry::Last | Entry::Best | Entry::Bootstrap | Entry::Snapshot(_))
    }
}

/// A run folder, to read.
#[derive(Clone, Debug)]
pub struct RunFolder(PathBuf);

impl RunFolder {
    /// The folder at `path`, which need not exist.
    pub fn new(path: impl Into<PathBuf>) -> RunFolder {
        RunFolder(path.into())
    }

    /// The folder that a checkpoint belongs to, going by its name, and its place there.
    pub fn holding(checkpoint: &Path) -> Option<(RunFolder, Entry)> {
        let checkpoint = checkpoint.canonicalize().ok()?;
        checkpoint.ancestors().skip(1).take(2).find_map(|root| {
            let entry =
                Entry::at(checkpoint.strip_prefix(root).ok()?).filter(Entry::is_checkpoint)?;
            Some((RunFolder::new(root), entry))
        })
    }

    /// The folder itself.
    pub fn root(&self) -> &Path {
        &self.0
    }

    /// Where `entry` is, or would be.
    pub fn path(&self, entry: &Entry) -> PathBuf {
        self.0.join(entry.relative_path())
    }

    /// Where caches go by default. They can be made again, so they are never archived.
    pub fn cache(&self) -> PathBuf {
        self.0.join("cache")
    }

    /// Whether both name one folder that exists.
    pub fn is_same_as(&self, other: &RunFolder) -> bool {
        matches!((self.0.canonicalize(), other.0.canonicalize()), (Ok(a), Ok(b)) if a == b)
    }

    /// The run's files.
    pub fn entries(&self) -> Vec<Entry> {
        self.files().filter_map(|relative| Entry::at(&relative)).collect()
    }

    fn files(&self) -> impl Iterator<Item = PathBuf> {
        ["", SNAPSHOTS, POOL, TENSORBOARD].into_iter().flat_map(|folder| {
            let files = fs::read_dir(self.0.join(folder)).into_iter().flatten().flatten();
            files.map(move |file| Path::new(folder).join(file.file_name()))
        })
    }

    /// Makes the folder if need be, and keeps other processes out of it until the result is
    /// dropped or this process ends, however it ends.
    pub fn lock(self) -> Result<LockedFolder, RunError> {
        fs::create_dir_all(&self.0).during("make the folder", &self.0)?;
        let path = self.0.join(".lock");
        let lock = File::options().create(true).append(true).open(&path).during("open", &path)?;
        match lock.try_lock() {
            Ok(()) => {}
            Err(TryLockError::WouldBlock) => return Err(RunError::Locked(self.0)),
            Err(TryLockError::Error(error)) => return Err(error).during("lock", &path),
        }
        // What a killed process was writing is of no use to anyone.
        for relative in self.files() {
            let name = relative.file_name().unwrap_or_default().to_string_lossy();
            if name.starts_with('.') && name.ends_with(PARTIAL) {
                self.remove(&relative)?;
            }
        }
        Ok(LockedFolder { folder: self, _lock: lock })
    }

    fn remove(&self, relative: &Path) -> Result<(), RunError> {
        let path = self.0.join(relative);
        fs::remove_file(&path).during("remove", &path)
    }
}

/// What [`LockedFolder::archive`] does with a file.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Disposal {
    /// Leaves it.
    Keep,
    /// Leaves it, and puts it in the archive too. It may be replaced after that, but not changed.
    Share,
    /// Moves it to the archive.
    Move,
}

/// A run folder that only this process writes to.
#[derive(Debug)]
pub struct LockedFolder {
    folder: RunFolder,
    _lock: File,
}

impl LockedFolder {
    /// Puts files in a new folder under `archive/`, which it returns; `None` if there were none.
    pub fn archive(
        &self,
        dispose: impl Fn(&Entry) -> Disposal,
    ) -> Result<Option<PathBuf>, RunError> {
        let mut entries = self.entries();
        entries.retain(|entry| dispose(entry) != Disposal::Keep);
        if entries.is_empty() {
            return Ok(None);
        }
        // `last` goes first: a crash half way must not leave it without the files that it needs.
        entries.sort_by_key(|entry| *entry != Entry::Last);
        let now =
            humantime::format_rfc3339_seconds(SystemTime::now()).to_string().replace(':', "-");
        let names = std::iter::once(now.clone()).chain((2..).map(|copy| format!("{now}-{copy}")));
        let mut places = names.map(|name| self.root().join("archive").join(name));
        let archive =
            RunFolder::new(places.find(|place| !place.exists()).expect("names never run out"));
        for entry in entries {
            let from = self.path(&entry);
            let to = archive.path(&entry);
            let parent = to.parent().unwrap_or(archive.root());
            fs::create_dir_all(parent).during("make the folder", parent)?;
            match dispose(&entry) {
                Disposal::Move => fs::rename(&from, &to),
                _ => fs::hard_link(&from, &to).or_else(|_| fs::copy(&from, &to).map(drop)),
            }
            .during("archive", &from)?;
        }
        Ok(Some(archive.0))
    }

    /// Deletes a file that nothing needs any more.
    pub fn delete(&self, entry: &Entry) -> Result<(), RunError> {
        self.remove(&entry.relative_path())
    }
}

impl Deref for LockedFolder {
    type Target = RunFolder;

    fn deref(&self) -> &RunFolder {
        &self.folder
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::write_atomically;

    #[test]
    fn archiving_takes_the_run_and_leaves_the_users_files() {
        let root = tempfile::tempdir().unwrap();
        let folder = RunFolder::new(root.path()).lock().unwrap();
        let ours =
            [Entry::Last, Entry::Snapshot(49), Entry::PoolNet("a".repeat(64)), Entry::Events(7)];
        let theirs = [
            "last.pt",
            "weights/upd_000049.pt",
            "weights/upd_1.safetensors",
            "pool/mine.safetensors",
        ];
        for path in ours.iter().map(Entry::relative_path).chain(theirs.map(PathBuf::from)) {
            write_atomically(&root.path().join(path), b"x").unwrap();
        }
        assert!(root.path().join("weights/upd_000049.safetensors").exists());
        let archive = RunFolder::new(folder.archive(|_| Disposal::Move).unwrap().unwrap());
        assert!(ours.iter().all(|entry| archive.path(entry).exists()));
        assert!(theirs.iter().all(|name| root.path().join(name).exists()));
        assert_eq!(folder.archive(|_| Disposal::Move).unwrap(), None);
    }

    #[test]
    fn a_folder_has_one_owner_at_a_time() {
        let root = tempfile::tempdir().unwrap();
        let first = RunFolder::new(root.path()).lock().unwrap();
        assert!(matches!(RunFolder::new(root.path()).lock(), Err(RunError::Locked(_))));
        drop(first);
        assert!(RunFolder::new(root.path()).lock().is_ok());
    }
}
