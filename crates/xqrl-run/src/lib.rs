//! The run folder: its layout and lock, atomic writes, logs, metrics and plots.
//!
//! Internal to xqrl: the stable API is the `xqrl` crate's.

mod atomic;
mod error;
mod file_lock;
mod folder;
mod lock;
pub mod logging;
mod metrics;
pub mod plot;
mod staging;
mod stop;
mod tensorboard;
mod writer;

pub use atomic::write_atomically;
pub use error::RunError;
pub use file_lock::{FileLock, IfLocked};
pub use folder::{Entry, RunFolder};
pub use lock::LockedFolder;
pub use metrics::{Chart, Mark, MetricsLog, Row, figure, read_rows};
pub use staging::Disposal;
pub use stop::Stop;
pub use writer::Writer;
