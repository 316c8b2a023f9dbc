//! Whole jobs, from their options to their results and files: what the commands run.
//!
//! A job prints nothing. It logs through `tracing`, and reports progress to a [`StartProgress`].

mod agreement;
mod book;
mod collection;
mod error;
mod experience;
mod fit;
mod held_out;
mod knowledge;
mod label;
mod named_player;
mod openings;
mod tournament;

use std::path::Path;

pub use self::agreement::Agreement;
pub use self::book::{BookJob, BookReport, open_book};
pub use self::collection::Collection;
pub use self::error::JobError;
pub use self::experience::{experience_folder, export_experience, import_experience};
pub use self::fit::FitJob;
pub use self::held_out::HeldOut;
pub use self::knowledge::{KnowledgeKinds, KnowledgeSources, PriorLoader};
pub use self::label::{LabelJob, LabelReport, PositionSource, SelfPlay, Shard};
pub use self::named_player::NamedPlayer;
pub use self::openings::OpeningOptions;
pub use self::tournament::{Entrant, Tournament};

type Result<T, E = JobError> = std::result::Result<T, E>;

/// Hears that a step begins, with its unit and how many there are to do. The step tells the
/// returned function how many more are done, and drops it at its end.
pub type StartProgress<'a> = &'a dyn Fn(&'static str, u64) -> Box<dyn Fn(u64)>;

/// The [`StartProgress`] of a caller that shows none.
pub fn no_progress(_unit: &'static str, _total: u64) -> Box<dyn Fn(u64)> {
    Box::new(drop)
}

/// The [`StartProgress`] that draws a bar on standard error, if that is a terminal.
pub fn progress_bar(unit: &'static str, total: u64) -> Box<dyn Fn(u64)> {
    let bar = xqrl_run::logging::progress_bar(unit, total);
    Box::new(move |done| bar.inc(done))
}

/// Whether writing to `path` would replace something.
fn has_contents(path: &Path) -> bool {
    path.metadata().is_ok_and(|file| file.len() > 0)
}
