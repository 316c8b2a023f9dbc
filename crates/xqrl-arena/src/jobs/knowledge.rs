//! Loading a book, a prior and experience for a search.

use std::path::{Path, PathBuf};
use std::str::FromStr;
use std::sync::Arc;

use xqrl_env::Evaluator;

use super::{experience_folder, open_book};
use crate::knowledge::{DEFAULT_MARGIN, Experience, Knowledge};
use crate::{Result, Searchable};

/// Which kinds of knowledge are on. It is parsed from `all`, `none`, or a list like `book,prior`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct KnowledgeKinds {
    /// An opening book.
    pub book: bool,
    /// A net's policy, as people's taste in moves.
    pub prior: bool,
    /// One's own finished games.
    pub experience: bool,
}

impl KnowledgeKinds {
    /// Every kind.
    pub const ALL: KnowledgeKinds = KnowledgeKinds { book: true, prior: true, experience: true };
    /// No kind.
    pub const NONE: KnowledgeKinds =
        KnowledgeKinds { book: false, prior: false, experience: false };
}

impl FromStr for KnowledgeKinds {
    type Err = String;

    fn from_str(text: &str) -> Result<KnowledgeKinds, String> {
        text.split(',').try_fold(KnowledgeKinds::NONE, |kinds, word| match word.trim() {
            "none" => Ok(kinds),
            "all" => Ok(KnowledgeKinds::ALL),
            "book" => Ok(KnowledgeKinds { book: true, ..kinds }),
            "prior" => Ok(KnowledgeKinds { prior: true, ..kinds }),
            "experience" => Ok(KnowledgeKinds { experience: true, ..kinds }),
            other => {
                Err(format!("expected all, none, or any of book,prior,experience; found `{other}`"))
            }
        })
    }
}

/// Loads a checkpoint's net, or without a path the bundled prior, if the game has one.
pub type PriorLoader<'a, G> = &'a dyn Fn(Option<&Path>) -> Result<Option<Arc<dyn Evaluator<G>>>>;

/// Where a search's [`Knowledge`] comes from. A kind is on if it is listed, or has a path.
#[derive(Clone, Debug, Default)]
pub struct KnowledgeSources {
    /// The kinds to load even without a path.
    pub kinds: KnowledgeKinds,
    /// The book, if not the bundled one.
    pub book: Option<PathBuf>,
    /// The prior's checkpoint, if not the bundled one.
    pub prior: Option<PathBuf>,
    /// The folder of experience, if not the user's own.
    pub experience: Option<PathBuf>,
    /// Batches or folders of others' experience. They are only read.
    pub shared_experience: Vec<PathBuf>,
    /// [`Knowledge::margin`], if not the default.
    pub margin: Option<i32>,
}

impl KnowledgeSources {
    /// The most `margin`.
    pub const MAX_MARGIN: i32 = 1000;

    /// Whether they ask for nothing.
    pub fn is_empty(&self) -> bool {
        self.kinds_on() == KnowledgeKinds::NONE && self.shared_experience.is_empty()
    }

    /// The same with exactly these `kinds` on: the paths of the others are dropped.
    pub fn only(self, kinds: KnowledgeKinds) -> KnowledgeSources {
        let book = self.book.filter(|_| kinds.book);
        let prior = self.prior.filter(|_| kinds.prior);
        let experience = self.experience.filter(|_| kinds.experience);
        KnowledgeSources { kinds, book, prior, experience, ..self }
    }

    fn kinds_on(&self) -> KnowledgeKinds {
        KnowledgeKinds {
            book: self.kinds.book || self.book.is_some(),
            prior: self.kinds.prior || self.prior.is_some(),
            experience: self.kinds.experience || self.experience.is_some(),
        }
    }

    /// Reads the files.
    pub fn load<G: Searchable>(&self, load_prior: PriorLoader<'_, G>) -> Result<Knowledge<G>> {
        let on = self.kinds_on();
        let book = if on.book { open_book::<G>(self.book.as_deref())? } else { None };
        let prior = if on.prior { load_prior(self.prior.as_deref())? } else { None };
        let own =
            on.experience.then(|| experience_folder(self.experience.as_deref())).transpose()?;
        let has_experience = own.is_some() || !self.shared_experience.is_empty();
        let experience =
            has_experience.then(|| Experience::open(own, &self.shared_experience)).transpose()?;
        let book = book.map(Arc::new);
        let experience = experience.map(Arc::new);
        let margin = self.margin.unwrap_or(DEFAULT_MARGIN);
        Ok(Knowledge { book, prior, experience, margin })
    }
}
