//! The log and the progress bars, which share the terminal.

use std::fmt;
use std::fs::{self, File};
use std::io::{self, Write};
use std::ops::Deref;
use std::path::Path;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::{Arc, LazyLock, Mutex, MutexGuard, PoisonError};
use std::thread::{self, JoinHandle};
use std::time::SystemTime;

use indicatif::{MultiProgress, ProgressBar, ProgressDrawTarget, ProgressStyle};
use tracing::{Dispatch, Event, Subscriber, dispatcher};
use tracing_subscriber::fmt::format::Writer;
use tracing_subscriber::layer::{self, Layer, SubscriberExt};
use tracing_subscriber::registry::LookupSpan;

use crate::RunError;
use crate::error::Context;

/// Drawn on standard error, and only if that is a terminal.
static BARS: LazyLock<MultiProgress> = LazyLock::new(MultiProgress::new);

static IS_SILENT: AtomicBool = AtomicBool::new(false);

/// Sends `tracing` events to standard error as plain lines, unless the program has a subscriber
/// of its own.
pub fn init() {
    drop(tracing::subscriber::set_global_default(plain_lines(|| Terminal)));
}

fn plain_lines<W: Write + 'static>(
    writer: impl Fn() -> W + Send + Sync + 'static,
) -> impl Subscriber + for<'a> LookupSpan<'a> {
    let time: fn(&mut Writer<'_>) -> fmt::Result = |out| write!(out, "{}", now());
    let format = tracing_subscriber::fmt().with_ansi(false).with_target(false).with_timer(time);
    format.with_writer(writer).finish()
}

fn now() -> impl fmt::Display {
    humantime::format_rfc3339_seconds(SystemTime::now())
}

/// Drops the log and the bars from now on, for a process that another one speaks for.
pub fn fall_silent() {
    IS_SILENT.store(true, Relaxed);
    BARS.set_draw_target(ProgressDrawTarget::hidden());
}

/// One run's log file. Clones share it, and nothing is kept until it is opened.
#[derive(Clone, Debug, Default)]
pub struct RunLog(Arc<Mutex<Option<File>>>);

impl RunLog {
    /// Appends to this file from now on, making its folder if need be.
    pub fn open(&self, path: &Path) -> Result<(), RunError> {
        let open = || {
            path.parent().map(fs::create_dir_all).transpose()?;
            File::options().create(true).append(true).open(path)
        };
        *self.file() = Some(open().during("open the log", path)?);
        Ok(())
    }

    /// Runs `work`. What it logs, on this thread or on one from [`spawn`], goes to this log as
    /// well as where it would have gone.
    pub fn scope<T>(&self, work: impl FnOnce() -> T) -> T {
        let outer = Forward(dispatcher::get_default(Clone::clone));
        let log = self.clone();
        tracing::subscriber::with_default(plain_lines(move || log.clone()).with(outer), work)
    }

    /// Writes an error to the file alone: whoever gets the error prints it.
    pub fn record_failure(&self, error: &impl fmt::Display) {
        self.append(format!("{} ERROR {error}\n", now()).as_bytes());
    }

    /// A full disk must not stop a run through its log.
    fn append(&self, line: &[u8]) {
        if let Some(file) = &mut *self.file() {
            drop(file.write_all(line));
        }
    }

    fn file(&self) -> MutexGuard<'_, Option<File>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

/// Each event arrives as one write, and goes out unbuffered.
impl Write for RunLog {
    fn write(&mut self, line: &[u8]) -> io::Result<usize> {
        self.append(line);
        Ok(line.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

/// Starts a thread that logs where this one does.
pub fn spawn<T: Send + 'static>(work: impl FnOnce() -> T + Send + 'static) -> JoinHandle<T> {
    let log = dispatcher::get_default(Clone::clone);
    thread::spawn(move || dispatcher::with_default(&log, work))
}

/// Passes events on to another subscriber.
struct Forward(Dispatch);

impl<S: Subscriber> Layer<S> for Forward {
    fn on_event(&self, event: &Event<'_>, _: layer::Context<'_, S>) {
        if self.0.enabled(event.metadata()) {
            self.0.event(event);
        }
    }
}

/// Standard error, between the progress bars.
struct Terminal;

impl Write for Terminal {
    fn write(&mut self, line: &[u8]) -> io::Result<usize> {
        if !IS_SILENT.load(Relaxed) {
            // A closed terminal must not stop a run through its log.
            drop(BARS.suspend(|| io::stderr().write_all(line)));
        }
        Ok(line.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

/// A progress bar that disappears when dropped.
pub struct Bar(ProgressBar);

/// Adds a [`Bar`] under the others.
pub fn progress_bar(label: &'static str, length: u64) -> Bar {
    let style =
        ProgressStyle::with_template("{prefix:>9} {wide_bar} {pos}/{len} [{elapsed} < {eta}]");
    let bar = ProgressBar::hidden().with_style(style.expect("a valid template")).with_prefix(label);
    bar.set_length(length);
    Bar(BARS.add(bar))
}

impl Deref for Bar {
    type Target = ProgressBar;

    fn deref(&self) -> &ProgressBar {
        &self.0
    }
}

/// indicatif would keep it, and go through it at each drawing, until the bars above it end.
impl Drop for Bar {
    fn drop(&mut self) {
        self.0.finish_and_clear();
        BARS.remove(&self.0);
    }
}

#[test]
fn bars_under_a_lasting_one_leave_nothing_behind() {
    let _lasting = progress_bar("run", 1);
    let sizes = [1, 100].map(|bars| {
        (0..bars).for_each(|_| drop(progress_bar("round", 1)));
        format!("{:?}", *BARS).len()
    });
    assert!(sizes[1] < 2 * sizes[0], "{sizes:?}");
}
