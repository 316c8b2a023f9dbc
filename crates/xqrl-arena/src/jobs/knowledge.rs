//! Loading a book, a prior and experience for a search.

use std::path::{Path, PathBuf};
use std::str::FromStr;
use std::sync::Arc;

use xqrl_env::Evaluator;

use super::{experience_folder, open_book};
use crate::knowledge::{Experience, Knowledge};
use crate::{PlayerError, Searchable};

/// Which kinds of knowledge are on. It is parsed from `all`, `none`, or a list like `book,prior`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Parts {
    /// An opening book.
    pub book: bool,
    /// A net's policy, as people's taste in moves.
    pub prior: bool,
    /// One's own finished games.
    pub experience: bool,
}

impl Parts {
    /// Every kind.
    pub const ALL: Parts = Parts { book: true, prior: true, experience: true };
    /// No kind.
    pub const NONE: Parts = Parts { book: false, prior: false, experience: false };
}

impl FromStr for Parts {
    type Err = String;

    fn from_str(text: &str) -> Result<Parts, String> {
        text.split(',').try_fold(Parts::NONE, |parts, word| match word.trim() {
            "none" => Ok(parts),
            "all" => Ok(Parts::ALL),
            "book" => Ok(Parts { book: true, ..parts }),
            "prior" => Ok(Parts { prior: true, ..parts }),
            "experience" => Ok(Parts { experience: true, ..parts }),
            other => {
                Err(format!("expected all, none, or any of book,prior,experience; found `{other}`"))
            }
        })
    }
}

/// Loads a checkpoint's net, or without a path the bundled prior, if the game has one.
pub type PriorLoader<'a, G> =
    &'a dyn Fn(Option<&Path>) -> Result<Option<Arc<dyn Evaluator<G>>>, PlayerError>;

/// Where a search's [`Knowledge`] comes from.
#[derive(Clone, Copy, Debug)]
pub struct KnowledgeSources<'a> {
    /// The kinds to load.
    pub parts: Parts,
    /// The book, if not the bundled one.
    pub book: Option<&'a Path>,
    /// The prior's checkpoint, if not the bundled one.
    pub prior: Option<&'a Path>,
    /// The folder of experience, if not the user's own.
    pub experience: Option<&'a Path>,
    /// Batches or folders of others' experience. They are only read, whatever `parts` says.
    pub shared_experience: &'a [PathBuf],
    /// See [`Knowledge::margin`].
    pub margin: i32,
}

impl KnowledgeSources<'_> {
    /// Reads the files.
    pub fn load<G: Searchable>(
        &self,
        load_prior: PriorLoader<'_, G>,
    ) -> Result<Knowledge<G>, PlayerError> {
        let book = if self.parts.book { open_book::<G>(self.book)? } else { None };
        let prior = if self.parts.prior { load_prior(self.prior)? } else { None };
        let own = self.parts.experience.then(|| experience_folder(self.experience)).transpose()?;
        let has_experience = own.is_some() || !self.shared_experience.is_empty();
        let experience =
            has_experience.then(|| Experience::open(own, self.shared_experience)).transpose()?;
        Ok(Knowledge {
            book: book.map(Arc::new),
            prior,
            experience: experience.map(Arc::new),
            margin: self.margin,
        })
    }
}
