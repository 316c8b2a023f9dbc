//! The library's log, sent to Python's logger `xqrl`.

use std::io::{self, Write};

use pyo3::prelude::*;
use tracing::{Level, Metadata};
use tracing_subscriber::fmt::MakeWriter;

/// Writes events of this level of Python's `logging`.
struct Logger(u8);

pub fn forward_to_python() {
    let bare = tracing_subscriber::fmt().with_ansi(false).with_target(false).with_level(false);
    let subscriber = bare.without_time().with_writer(Logger(20)).finish();
    drop(tracing::subscriber::set_global_default(subscriber));
}

impl MakeWriter<'_> for Logger {
    type Writer = Logger;

    fn make_writer(&self) -> Logger {
        Logger(self.0)
    }

    fn make_writer_for(&self, event: &Metadata<'_>) -> Logger {
        match *event.level() {
            Level::ERROR => Logger(40),
            Level::WARN => Logger(30),
            _ => self.make_writer(),
        }
    }
}

/// Each event arrives as one write.
impl Write for Logger {
    fn write(&mut self, line: &[u8]) -> io::Result<usize> {
        Python::try_attach(|py| {
            let log = || {
                let logger = py.import("logging")?.call_method1("getLogger", ("xqrl",))?;
                logger.call_method1("log", (self.0, String::from_utf8_lossy(line).trim()))
            };
            drop(log().map_err(|error| error.write_unraisable(py, None)));
        });
        Ok(line.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}
