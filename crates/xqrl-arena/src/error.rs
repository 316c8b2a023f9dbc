use xqrl_search::{Forfeit, SearchError};

use crate::knowledge::ExperienceError;

/// Why a player cannot play at all.
#[derive(Debug, thiserror::Error)]
#[expect(missing_docs, reason = "each message documents its variant")]
pub enum PlayerError {
    #[error("{0}")]
    Spec(String),
    #[error("{0}")]
    Net(Box<dyn std::error::Error + Send + Sync>),
    #[error(transparent)]
    Search(#[from] SearchError),
    #[error("cannot start `{command}`: {reason}")]
    Engine { command: String, reason: String },
    #[error("an engine fails at every move, so its games mean nothing; at the last it {0}")]
    Failing(Forfeit),
    #[error("cannot use the book {path}: {reason}")]
    Book { path: String, reason: String },
    #[error("only `ab` and `mcts` can use a book, a prior or experience")]
    TakesNoAdvice,
    #[error(transparent)]
    Experience(#[from] ExperienceError),
}

impl PlayerError {
    /// Whether the request was at fault, and not an engine that had started.
    pub fn is_bad_input(&self) -> bool {
        !matches!(self, PlayerError::Failing(_))
    }
}
