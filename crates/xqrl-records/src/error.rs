use std::io;
use std::path::PathBuf;

use crate::limits;

/// Why a file, or one game in it, cannot be used.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[expect(missing_docs, reason = "each message documents its variant")]
pub enum Fault {
    #[error("cannot be read: {0}")]
    Unreadable(String),
    #[error("the file is larger than the limit of {} MB", limits::FILE_BYTES >> 20)]
    TooLarge,
    #[error("it holds no game record in a known format")]
    NotARecord,
    #[error("{0} is not supported")]
    Unsupported(String),
    #[error("the record is cut off")]
    Truncated,
    #[error("malformed: {0}")]
    Malformed(String),
    #[error("nested deeper than the limit of {} levels", limits::NESTING)]
    TooDeep,
    #[error("longer than the limit of {} plies", limits::PLIES)]
    TooLong,
    #[error("bad start position: {0}")]
    Start(String),
    #[error("ply {ply}: `{text}` is not a move")]
    NotAMove { ply: usize, text: String },
    #[error("ply {ply}: {text} is illegal in {fen}")]
    Illegal { ply: usize, text: String, fen: String },
    #[error(
        "its moves are legal with ranks 0-9 and with ranks 1-10, and differ; choose with --board-ranks"
    )]
    AmbiguousRanks,
    #[error("it has no moves")]
    NoMoves,
    #[error("not a label: {0}")]
    NotALabel(String),
}

impl Fault {
    /// Its kind, for a program that words it itself.
    pub fn code(&self) -> &'static str {
        match self {
            Fault::TooLarge => "too_large",
            Fault::NotARecord => "not_a_record",
            Fault::Unsupported(_) => "unsupported",
            Fault::Truncated => "truncated",
            Fault::Malformed(_) | Fault::Unreadable(_) | Fault::NotALabel(_) => "malformed",
            Fault::TooDeep => "too_deep",
            Fault::TooLong => "too_long",
            Fault::Start(_) => "bad_start",
            Fault::NotAMove { .. } => "not_a_move",
            Fault::Illegal { .. } => "illegal",
            Fault::AmbiguousRanks => "ambiguous_ranks",
            Fault::NoMoves => "no_moves",
        }
    }

    /// The ply, from 1, and the move as written, if one move is at fault.
    pub fn faulty_move(&self) -> Option<(usize, &str)> {
        match self {
            Fault::NotAMove { ply, text } | Fault::Illegal { ply, text, .. } => Some((*ply, text)),
            _ => None,
        }
    }
}

/// Why a collection of records cannot be used at all.
#[derive(Debug, thiserror::Error)]
#[expect(missing_docs, reason = "each message documents its variant")]
pub enum RecordsError {
    #[error("name the records with --cbf-root DIR, --cbf-manifest FILE or --records PATH")]
    Unnamed,
    #[error("none of the games is held out")]
    NoneHeldOut,
    #[error("cannot read {}: {cause}", path.display())]
    Source { path: PathBuf, cause: io::Error },
    #[error("no usable game: {0}")]
    NoGames(String),
    #[error(
        "--strict is on, and `xqrl records check` lists {count} bad records; the first is {first}"
    )]
    Strict { count: usize, first: String },
    #[error("--strict is on, and {count} lines of labels are damaged; the first is {first}")]
    StrictLabels { count: u64, first: String },
    #[error("cannot write the cache {}: {cause}", path.display())]
    Cache { path: PathBuf, cause: io::Error },
    #[error("cannot use the labels in {}: {fault}", path.display())]
    Labels { path: PathBuf, fault: Fault },
    #[error("{} holds no labels; `xqrl records label` makes them", .0.display())]
    NoLabels(PathBuf),
    #[error(transparent)]
    Openings(#[from] xqrl_games::OpeningsError),
    #[error("stopped while reading the records")]
    Stopped,
}

impl RecordsError {
    /// Whether the records were at fault, and not the machine.
    pub fn is_bad_input(&self) -> bool {
        !matches!(self, RecordsError::Cache { .. } | RecordsError::Stopped)
    }
}
