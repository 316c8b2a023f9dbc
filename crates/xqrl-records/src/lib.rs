//! Game records in and out, and the corpus that supervised learning reads.
//!
//! A [`Source`] lists files, [`Listing::scan`] reads them into [`Record`]s, and a [`Corpus`] packs
//! the distinct ones.
//!
//! Internal to xqrl: the stable API is the `xqrl` crate's.

mod convert;
mod corpus;
mod encoding;
mod error;
mod file;
mod formats;
mod journal;
mod labels;
pub mod limits;
mod openings;
mod record;
mod scan;
mod source;
#[doc(hidden)]
pub mod testing;

pub use convert::OutputFolder;
pub use corpus::{Corpus, Example, Shuffle, Split, validates};
pub use error::{Fault, RecordsError};
pub use file::{FormatError, game_of_records, read_record_file};
pub use formats::{to_cbf, to_jsonl, to_pgn};
pub use journal::Journal;
pub use labels::{
    CheckedLabel, LABEL_MOVES, Label, LabelCount, LabelSet, RatedMove, Target, label_key,
    position_key, read_labels,
};
pub use openings::{holds_records, load_openings, load_openings_of};
pub use record::{GameResult, Record, Recorded, Writer};
pub use scan::{Found, Skipped, Summary, Watcher};
pub use source::{Listing, Source};
