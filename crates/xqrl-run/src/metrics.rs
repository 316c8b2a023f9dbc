//! `metrics.jsonl`, and the two views that are derived from it.

use std::fs::{self, File};
use std::io::{self, Write};
use std::path::PathBuf;
use std::time::{Duration, Instant, SystemTime};

use crate::error::Context;
use crate::plot::Plot;
use crate::{Entry, LockedFolder, RunError, RunFolder, tensorboard, write_atomically};

/// The version of a row, in its key `format`.
const FORMAT: u64 = 1;
const PLOT_INTERVAL: Duration = Duration::from_secs(10);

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
    /// The keys to plot.
    pub panels: &'static [&'static str],
}

/// The rows of a run folder; none if it has no metrics. A line cut off by a crash is left out.
pub fn read_metrics(folder: &RunFolder) -> Result<Vec<Row>, RunError> {
    let path = folder.path(&Entry::Metrics);
    let bytes = match fs::read(&path) {
        Err(error) if error.kind() == io::ErrorKind::NotFound => Vec::new(),
        read => read.during("read", &path)?,
    };
    Ok(bytes
        .split(|&byte| byte == b'\n')
        .filter_map(|line| serde_json::from_slice(line).ok())
        .collect())
}

/// Writes a run's rows, its TensorBoard events and its plot.
pub struct MetricsLog {
    chart: Chart,
    lines: Appender,
    events: Appender,
    plot: Plot,
    plot_path: PathBuf,
    plotted: Instant,
}

impl MetricsLog {
    /// Starts all three anew from `history`, so that they agree with each other and the checkpoint.
    pub fn open(
        folder: &LockedFolder,
        chart: Chart,
        history: &[Row],
    ) -> Result<MetricsLog, RunError> {
        let lines: Vec<u8> = history.iter().flat_map(line).collect();
        let lines = Appender::start(folder.path(&Entry::Metrics), &lines)?;

        let outdated =
            folder.entries().into_iter().filter(|entry| matches!(entry, Entry::Events(_)));
        outdated.collect::<Vec<_>>().iter().try_for_each(|entry| folder.delete(entry))?;
        let mut events = tensorboard::file_start();
        events.extend(history.iter().flat_map(|row| tensorboard::scalars(chart.counter, row)));
        // A running TensorBoard only reads on in a file whose name sorts later.
        let now = SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default().as_millis();
        let events = Appender::start(folder.path(&Entry::Events(now)), &events)?;

        let mut plot = Plot::new(chart);
        history.iter().for_each(|row| plot.add(row));
        let plot_path = folder.path(&Entry::Plot);
        let mut log = MetricsLog { chart, lines, events, plot, plot_path, plotted: Instant::now() };
        log.draw()?;
        Ok(log)
    }

    /// Adds a row, with the format's version and the time. It is on disk when this returns.
    pub fn append(&mut self, mut row: Row) -> Result<(), RunError> {
        row.insert(
            "time".to_owned(),
            SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default().as_secs_f64().into(),
        );
        row.insert("format".to_owned(), FORMAT.into());
        self.lines.append(&line(&row))?;
        self.lines.file.sync_data().during("write", &self.lines.path)?;
        self.events.append(&tensorboard::scalars(self.chart.counter, &row))?;
        self.plot.add(&row);
        if self.plotted.elapsed() >= PLOT_INTERVAL { self.draw() } else { Ok(()) }
    }

    /// Brings the plot up to date.
    pub fn draw(&mut self) -> Result<(), RunError> {
        self.plotted = Instant::now();
        let svg = self.plot.to_svg().during("draw", &self.plot_path)?;
        write_atomically(&self.plot_path, svg.as_bytes())
    }
}

fn line(row: &Row) -> Vec<u8> {
    let mut line = serde_json::to_vec(row).expect("a row is plain data");
    line.push(b'\n');
    line
}

/// A file that only grows, by whole records.
struct Appender {
    path: PathBuf,
    file: File,
    length: u64,
}

impl Appender {
    fn start(path: PathBuf, bytes: &[u8]) -> Result<Appender, RunError> {
        write_atomically(&path, bytes)?;
        let file = File::options().append(true).open(&path).during("open", &path)?;
        Ok(Appender { path, file, length: bytes.len() as u64 })
    }

    fn append(&mut self, record: &[u8]) -> Result<(), RunError> {
        let written =
            self.file.write_all(record).inspect_err(|_| drop(self.file.set_len(self.length)));
        written.during("write", &self.path)?;
        self.length += record.len() as u64;
        Ok(())
    }
}
