use std::io;
use std::path::{Path, PathBuf};

use xqrl_records::RecordsError;
use xqrl_run::RunError;
use xqrl_search::Forfeit;

use crate::knowledge::ExperienceError;
use crate::{PlayerError, TeacherError};

/// Why a job did not start, or stopped.
#[derive(Debug, thiserror::Error)]
#[expect(missing_docs, reason = "each message documents its variant")]
pub enum JobError {
    #[error(transparent)]
    Player(#[from] PlayerError),
    #[error("the player {0}")]
    Forfeit(#[from] Forfeit),
    #[error(transparent)]
    Records(#[from] RecordsError),
    #[error(transparent)]
    Experience(#[from] ExperienceError),
    #[error(transparent)]
    Teacher(#[from] TeacherError),
    #[error(transparent)]
    Save(#[from] RunError),
    #[error("cannot write {}: {cause}", path.display())]
    Create { path: PathBuf, cause: io::Error },
    #[error("cannot write {}: {cause}", path.display())]
    Write { path: PathBuf, cause: io::Error },
    #[error("{} exists and is no {game} book; choose another --out", path.display())]
    NotABook { path: PathBuf, game: &'static str },
    #[error("no move is common enough for a book; lower --min-games")]
    EmptyBook,
    #[error("{} exists and holds no weights; choose another --out", .0.display())]
    NotWeights(PathBuf),
    #[error(
        "too few games with a result or labels: one in ten is held out, and each set needs some"
    )]
    TooFewToFit,
    #[error("{} has no finished game of your own", .0.display())]
    NothingToExport(PathBuf),
    #[error("--held-out needs records as --openings")]
    HeldOutWithoutRecords,
    #[error("`{0}` is no search with a limit, as in ab:depth=8 or uci:pikafish,nodes=20000")]
    UnlimitedTeacher(String),
    #[error("a review needs an --out of its own")]
    ReviewInPlace,
}

impl JobError {
    /// Whether the request was at fault, and not the machine or an engine.
    pub fn is_bad_input(&self) -> bool {
        match self {
            JobError::Player(error) => error.is_bad_input(),
            JobError::Records(error) => error.is_bad_input(),
            JobError::Experience(error) => !matches!(error, ExperienceError::Write { .. }),
            JobError::Teacher(error) => matches!(error, TeacherError::Player(_)),
            JobError::Forfeit(_) | JobError::Save(_) | JobError::Write { .. } => false,
            _ => true,
        }
    }

    pub(super) fn creating(path: &Path) -> impl FnOnce(io::Error) -> JobError {
        |cause| JobError::Create { path: path.to_owned(), cause }
    }

    pub(super) fn writing(path: &Path) -> impl FnOnce(io::Error) -> JobError {
        |cause| JobError::Write { path: path.to_owned(), cause }
    }
}
