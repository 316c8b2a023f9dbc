//! Any player as an engine. For xiangqi, the GUI's greeting picks UCI or UCCI.

mod command;
mod info;
mod options;
pub(crate) mod piskvork;
mod setup;
pub(crate) mod uci;
mod worker;

use std::fmt::Display;
use std::sync::Arc;

pub use self::setup::Setup;

/// Takes the engine's lines, from any thread.
#[derive(Clone)]
pub struct Output(pub Arc<dyn Fn(&str) + Send + Sync>);

impl Output {
    /// An error may quote the GUI's own text, which must not start a line.
    fn say(&self, line: &str) {
        (self.0)(&line.replace(char::is_control, " "));
    }

    fn report_error(&self, error: impl Display) {
        self.say(&format!("info string error: {error}"));
    }
}
