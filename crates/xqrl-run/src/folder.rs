//! The layout of a run folder.

use std::fs;
use std::path::{Path, PathBuf};

const SNAPSHOTS: &str = "weights";
const POOL: &str = "pool";
const TENSORBOARD: &str = "tensorboard";
const EXTENSION: &str = ".safetensors";
/// The start of a snapshot's name, and of the file that TensorBoard looks for.
const UPDATE: &str = "upd_";
const EVENTS: &str = "events.out.tfevents.";

/// A file that a run writes. Anything else in a run folder is the user's, and is never touched.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Entry {
    /// The newest checkpoint.
    Last,
    /// The best checkpoint so far.
    Best,
    /// The net that supervised learning started from.
    Bootstrap,
    /// A copy of the `--checkpoint` that the run started from.
    Start,
    /// The checkpoint after this update.
    Snapshot(i64),
    /// A past net, by the SHA-256 of its weights.
    PoolNet(String),
    /// The settings.
    Config,
    /// A line of JSON for each round.
    Metrics,
    /// A line of JSON for each report from within a round.
    Progress,
    /// What the plot and TensorBoard had been told at a checkpoint.
    Views,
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
    const SINGLE: [Entry; 12] = [
        Entry::Start,
        Entry::Progress,
        Entry::Views,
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

    pub(crate) fn relative_path(&self) -> PathBuf {
        match self {
            Entry::Last => format!("last{EXTENSION}").into(),
            Entry::Best => format!("best{EXTENSION}").into(),
            Entry::Bootstrap => format!("bootstrap{EXTENSION}").into(),
            Entry::Snapshot(update) => {
                Path::new(SNAPSHOTS).join(format!("{UPDATE}{update:06}{EXTENSION}"))
            }
            Entry::PoolNet(sha256) => Path::new(POOL).join(format!("{sha256}{EXTENSION}")),
            Entry::Start => format!("start{EXTENSION}").into(),
            Entry::Progress => "progress.jsonl".into(),
            Entry::Views => ".views.json".into(),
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
    pub(crate) fn at(relative: &Path) -> Option<Entry> {
        let stem = relative.file_stem()?.to_str()?;
        let is_hash = stem.len() == 64 && stem.bytes().all(|byte| byte.is_ascii_hexdigit());
        let numbered = [
            stem.strip_prefix(UPDATE).and_then(|update| update.parse().ok()).map(Entry::Snapshot),
            stem.strip_prefix(EVENTS).and_then(|time| time.parse().ok()).map(Entry::Events),
            is_hash.then(|| Entry::PoolNet(stem.to_owned())),
        ];
        let mut guesses = numbered.into_iter().flatten().chain(Entry::SINGLE);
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

    /// The bytes of a file; 0 if it is not there.
    pub fn size(&self, entry: &Entry) -> u64 {
        self.path(entry).metadata().map_or(0, |file| file.len())
    }

    pub(crate) fn files(&self) -> impl Iterator<Item = PathBuf> {
        ["", SNAPSHOTS, POOL, TENSORBOARD].into_iter().flat_map(|folder| {
            let files = fs::read_dir(self.0.join(folder)).into_iter().flatten().flatten();
            files.map(move |file| Path::new(folder).join(file.file_name()))
        })
    }
}
