//! `metrics.jsonl` and `progress.jsonl`, and the two views that are derived from them.

use std::fs::{self, File};
use std::io::{self, BufRead, BufReader, Seek, SeekFrom};
use std::path::Path;
use std::time::{Duration, Instant, SystemTime};

use itertools::Itertools;
use serde::{Deserialize, Serialize};

use crate::error::Context;
use crate::lock::absent_is_none;
use crate::plot::Plot;
use crate::{Entry, LockedFolder, RunError, RunFolder, tensorboard};

/// The version of a row, in its key `format`.
const FORMAT: u64 = 1;
/// The same for [`Views`]. Those of another version are made again.
const VIEWS_FORMAT: u64 = 1;
const VIEWS_INTERVAL: Duration = Duration::from_secs(10);
/// Events are written in pieces of about this many bytes while they catch up.
const EVENTS_PIECE: usize = 1 << 16;
/// A row for each round, and rows from within rounds.
const FILES: [Entry; 2] = [Entry::Metrics, Entry::Progress];

/// One round's figures.
pub type Row = serde_json::Map<String, serde_json::Value>;

/// A [`Row`], written as the inside of a JSON object: `row! { "loss": 0.5 }`.
#[macro_export]
macro_rules! row {
    ($($key:literal: $value:expr),* $(,)?) => {
        $crate::Row::from_iter([$(($key.to_owned(), $value.into())),*])
    };
}

/// What an algorithm's rows mean.
#[derive(Clone, Copy, Debug)]
pub struct Chart {
    /// The key that numbers the rounds.
    pub counter: &'static str,
    /// The key that counts the samples so far.
    pub samples: &'static str,
    /// The keys to plot.
    pub panels: &'static [&'static str],
}

/// How far a run has got.
#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
pub struct Mark {
    /// The rounds that are done.
    pub rounds: i64,
    /// The samples that it has played or learned from.
    pub samples: u64,
}

/// A row's figure, if it has it.
pub fn figure(row: &Row, key: &str) -> Option<f64> {
    row.get(key)?.as_f64()
}

/// The rows of a run's rounds, and then those from within rounds.
pub fn read_rows(folder: &RunFolder) -> Result<impl Iterator<Item = Row>, RunError> {
    let [rounds, within] = FILES.map(|file| rows_from(folder, &file, 0));
    Ok(rounds?.chain(within?).filter_map(|line| Some(line.ok()?.0)))
}

/// A file's rows from an offset on, each with the offset of its end. Damaged lines are left out.
fn rows_from(
    folder: &RunFolder,
    entry: &Entry,
    mut offset: u64,
) -> Result<impl Iterator<Item = io::Result<(Row, u64)>> + use<>, RunError> {
    let path = folder.path(entry);
    let open =
        || File::open(&path).and_then(|mut file| file.seek(SeekFrom::Start(offset)).map(|_| file));
    let file = absent_is_none(open()).during("read", &path)?;
    let lines = file.into_iter().flat_map(|file| BufReader::new(file).split(b'\n'));
    Ok(lines.filter_map_ok(move |line| {
        offset += line.len() as u64 + 1;
        Some((serde_json::from_slice(&line).ok()?, offset))
    }))
}

/// The views as they were at a checkpoint, so that resuming reads only the rows after it.
#[derive(Default, Serialize, Deserialize)]
struct Views {
    format: u64,
    at: Mark,
    /// Those of [`FILES`].
    lengths: [u64; 2],
    /// The time in the name of TensorBoard's file, and its length.
    events: (u128, u64),
    plot: Plot,
}

impl Views {
    fn stored(folder: &RunFolder, at: Mark) -> Option<Views> {
        let views: Views =
            serde_json::from_slice(&fs::read(folder.path(&Entry::Views)).ok()?).ok()?;
        let is_current = views.format == VIEWS_FORMAT
            && views.at.rounds <= at.rounds
            && views.at.samples <= at.samples
            && FILES.iter().zip(views.lengths).all(|(file, length)| folder.size(file) >= length)
            && folder.size(&Entry::Events(views.events.0)) >= views.events.1;
        is_current.then_some(views)
    }
}

/// Writes a run's rows, its TensorBoard events and its plot.
pub struct MetricsLog {
    folder: LockedFolder,
    chart: Chart,
    views: Views,
    drawn: Instant,
    stored: Instant,
}

impl MetricsLog {
    /// Drops the rows that came after the checkpoint `at`, and brings the views up to it.
    pub fn open(folder: &LockedFolder, chart: Chart, at: Mark) -> Result<MetricsLog, RunError> {
        // A running TensorBoard only reads on in a file whose name sorts later.
        let name = SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default().as_millis();
        let events = Entry::Events(name);
        let mut views = Views { format: VIEWS_FORMAT, at, events: (name, 0), ..Views::default() };
        match Views::stored(folder, at) {
            Some(stored @ Views { events: (old, length), .. }) => {
                let old = Entry::Events(old);
                folder.truncate(&old, length)?;
                let rename = |old: &Path| fs::rename(old, folder.path(&events));
                folder.change("rename", &old.relative_path(), rename)?;
                views = Views { events: views.events, ..stored };
            }
            None => folder.write(&events, &tensorboard::file_start())?,
        }
        let is_outdated = |entry: &Entry| matches!(entry, Entry::Events(_)) && *entry != events;
        folder.entries().into_iter().filter(is_outdated).try_for_each(|old| folder.delete(&old))?;

        let now = Instant::now();
        let mut log = MetricsLog { folder: folder.clone(), chart, views, drawn: now, stored: now };
        log.catch_up(at)?;
        log.store_views(at)?;
        Ok(log)
    }

    fn catch_up(&mut self, at: Mark) -> Result<(), RunError> {
        let MetricsLog { folder, chart, views, .. } = self;
        let limits = [(chart.counter, at.rounds as f64 - 1.0), (chart.samples, at.samples as f64)];
        let [rounds, within] = [0, 1].map(|file| {
            let (key, most) = limits[file];
            let is_kept = move |row: &Row| figure(row, key).is_none_or(|place| place <= most);
            let rows = rows_from(folder, &FILES[file], views.lengths[file])?;
            let kept =
                rows.take_while(move |line| line.as_ref().map_or(true, |line| is_kept(&line.0)));
            Ok::<_, RunError>(kept.map(move |line| (file, line)))
        });
        let samples = |line: &io::Result<(Row, u64)>| figure(&line.as_ref().ok()?.0, chart.samples);
        let events = Entry::Events(views.events.0);
        let mut piece = Vec::new();
        for (file, line) in within?.merge_by(rounds?, |a, b| samples(&a.1) <= samples(&b.1)) {
            let (row, end) = line.during("read", &folder.path(&FILES[file]))?;
            views.lengths[file] = end;
            views.plot.add(chart, &row);
            piece.extend(tensorboard::scalars(chart, &row));
            if piece.len() >= EVENTS_PIECE {
                folder.append(&events, &std::mem::take(&mut piece))?;
            }
        }
        folder.append(&events, &piece)?;
        folder.append(&Entry::Metrics, b"")?;
        for (file, length) in FILES.iter().zip(views.lengths) {
            folder.truncate(file, length)?;
            // An editor may have dropped the last line's end.
            if folder.size(file) < length {
                folder.append(file, b"\n")?;
            }
        }
        Ok(())
    }

    /// Adds a row to [`Entry::Metrics`] or [`Entry::Progress`], with the format's version and the
    /// time. It is on disk when this returns.
    pub fn append(&mut self, file: &Entry, mut row: Row) -> Result<(), RunError> {
        let now = SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default();
        row.extend(row! { "time": now.as_secs_f64(), "format": FORMAT });
        let line = serde_json::to_string(&row).expect("a row is plain data") + "\n";
        let written = self.folder.append(file, line.as_bytes())?;
        written.sync_data().during("write", &self.folder.path(file))?;
        let events = Entry::Events(self.views.events.0);
        self.folder.append(&events, &tensorboard::scalars(&self.chart, &row))?;
        self.views.plot.add(&self.chart, &row);
        if self.drawn.elapsed() >= VIEWS_INTERVAL { self.draw() } else { Ok(()) }
    }

    /// Hears that the checkpoint `at` is on disk, and that no row comes after it.
    pub fn note_checkpoint(&mut self, at: Mark, is_last: bool) -> Result<(), RunError> {
        let is_due = is_last || self.stored.elapsed() >= VIEWS_INTERVAL;
        if is_due { self.store_views(at) } else { Ok(()) }
    }

    fn store_views(&mut self, at: Mark) -> Result<(), RunError> {
        self.stored = Instant::now();
        self.views.at = at;
        self.views.lengths = FILES.map(|file| self.folder.size(&file));
        self.views.events.1 = self.folder.size(&Entry::Events(self.views.events.0));
        let views = serde_json::to_vec(&self.views).expect("views are plain data");
        self.folder.write(&Entry::Views, &views)?;
        self.draw()
    }

    /// Brings the plot up to date.
    pub fn draw(&mut self) -> Result<(), RunError> {
        self.drawn = Instant::now();
        self.folder.write(&Entry::Plot, self.views.plot.to_svg(&self.chart).as_bytes())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const CHART: Chart = Chart { counter: "epoch", samples: "samples", panels: &["loss", "elo"] };

    #[test]
    fn resuming_drops_later_rows_and_gives_the_same_views_with_or_without_the_stored_ones() {
        let root = tempfile::tempdir().unwrap();
        let folder = RunFolder::new(root.path()).lock().unwrap();
        let mut log = MetricsLog::open(&folder, CHART, Mark::default()).unwrap();
        for epoch in 0..4 {
            let samples = 10 * epoch + 10;
            log.append(&Entry::Progress, row! { "samples": samples - 5, "loss": 1 }).unwrap();
            log.append(&Entry::Metrics, row! { "epoch": epoch, "samples": samples, "loss": 2 })
                .unwrap();
            log.note_checkpoint(Mark { rounds: epoch as i64 + 1, samples }, epoch == 0).unwrap();
        }
        let resume = || {
            let log = MetricsLog::open(&folder, CHART, Mark { rounds: 2, samples: 25 }).unwrap();
            [Entry::Events(log.views.events.0), Entry::Plot]
                .map(|view| fs::read(folder.path(&view)).unwrap())
        };
        let views = resume();
        let samples: Vec<_> =
            read_rows(&folder).unwrap().map(|row| row["samples"].clone()).collect();
        assert_eq!(samples, [10, 20, 5, 15, 25]);
        folder.delete(&Entry::Views).unwrap();
        assert_eq!(resume(), views);
        let svg = String::from_utf8_lossy(&views[1]);
        assert!(svg.contains("loss") && !svg.contains("elo"), "an empty panel is left out");
    }
}
