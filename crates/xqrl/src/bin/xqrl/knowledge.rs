//! The flags that give a search a book, a prior and experience.

use std::path::PathBuf;
use std::str::FromStr;
use std::sync::Arc;

use clap::{Args, value_parser};
use xqrl_env::Evaluator;
use xqrl_games::GameName;
use xqrl_net::{Checkpoint, Device, JointPolicyValueNet};
use xqrl_search::knowledge::{Book, Experience, ExperienceError, Knowledge, Store, USUAL_MARGIN};
use xqrl_search::{PlayerError, PlayerSpec, Searchable};
use xqrl_train::load_evaluator;

/// Which kinds of knowledge are on.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Parts {
    book: bool,
    prior: bool,
    experience: bool,
}

impl Parts {
    pub const ALL: Parts = Parts { book: true, prior: true, experience: true };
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

#[derive(Args, Clone, Default)]
#[command(next_help_heading = "Knowledge, for ab and mcts")]
pub struct KnowledgeOptions {
    /// all, none, or any of book,prior,experience [default: all in play and serve, else none]
    #[arg(long, value_name = "LIST")]
    knowledge: Option<Parts>,
    /// Use this opening book, from `book build`
    #[arg(long, value_name = "FILE")]
    book: Option<PathBuf>,
    /// Use this net's policy as the prior
    #[arg(long, value_name = "FILE")]
    style: Option<PathBuf>,
    /// The points, at 100 for a soldier, that a preferred move may be worse than the best [default: 20]
    #[arg(long, value_name = "POINTS", value_parser = value_parser!(i32).range(0..=1000))]
    margin: Option<i32>,
    /// Use the experience in this folder [default: the user's own]
    #[arg(long, value_name = "DIR")]
    experience: Option<PathBuf>,
    /// Neither use nor keep experience of one's own
    #[arg(long, conflicts_with = "experience")]
    no_experience: bool,
    /// Also use this batch or folder of experience, which is only read
    #[arg(long, value_name = "PATH")]
    shared_experience: Vec<PathBuf>,
}

impl KnowledgeOptions {
    /// What is on, in a command where that is `usual` unless the flags say otherwise.
    pub fn parts(&self, usual: Parts) -> Parts {
        let Parts { book, prior, experience } = self.knowledge.unwrap_or(usual);
        Parts {
            book: book || self.book.is_some(),
            prior: prior || self.style.is_some(),
            experience: (experience || self.experience.is_some()) && !self.no_experience,
        }
    }

    /// Whether the flags ask for any knowledge.
    pub fn is_asked_for(&self) -> bool {
        self.parts(Parts::NONE) != Parts::NONE || !self.shared_experience.is_empty()
    }

    /// The same for another game, which the named files are not for. It has no experience.
    pub fn without_files(&self) -> KnowledgeOptions {
        KnowledgeOptions {
            knowledge: self.knowledge,
            margin: self.margin,
            no_experience: true,
            ..Default::default()
        }
    }

    /// The knowledge of one player. It is an error to ask for any that the player cannot use.
    pub fn for_player<G: Searchable>(
        &self,
        spec: &PlayerSpec,
        usual: Parts,
        device: &Device,
    ) -> Result<Knowledge<G>, PlayerError> {
        if self.is_asked_for() && !Knowledge::<G>::suits(spec) {
            return Err(PlayerError::TakesNoAdvice);
        }
        let knowledge = self.load(self.parts(usual), device)?;
        if self.margin.is_some() && knowledge.prior.is_none() && knowledge.experience.is_none() {
            tracing::warn!("--margin does nothing without a prior or experience; see --knowledge");
        }
        Ok(knowledge)
    }

    pub fn load<G: Searchable>(
        &self,
        parts: Parts,
        device: &Device,
    ) -> Result<Knowledge<G>, PlayerError> {
        let book = if parts.book { open_book::<G>(self.book.as_ref())? } else { None };
        let prior = match &self.style {
            _ if !parts.prior => None,
            Some(path) => Some(load_evaluator(Some(path), device)?),
            None => Checkpoint::human_prior(GameName::of::<G>()).map(|net| {
                Arc::new(JointPolicyValueNet::new(&net.weights, device)) as Arc<dyn Evaluator<G>>
            }),
        };
        let store = (parts.experience && !self.no_experience)
            .then(|| open_store(self.experience.as_ref()))
            .transpose()?;
        let has_experience = store.is_some() || !self.shared_experience.is_empty();
        let experience =
            has_experience.then(|| Experience::open(store, &self.shared_experience)).transpose()?;
        let margin = self.margin.unwrap_or(USUAL_MARGIN);
        Ok(Knowledge {
            book: book.map(Arc::new),
            prior,
            experience: experience.map(Arc::new),
            margin,
        })
    }
}

/// The book in a file, or else the game's bundled one, if it has one.
pub fn open_book<G: Searchable>(path: Option<&PathBuf>) -> Result<Option<Book>, PlayerError> {
    let bundled = || G::BOOK.map(|text| Book::parse::<G>(text).expect("the bundled book is sound"));
    Ok(path.map(|path| Book::load::<G>(path)).transpose()?.or_else(bundled))
}

/// The store in a folder, or else the user's own.
pub fn open_store(folder: Option<&PathBuf>) -> Result<Store, ExperienceError> {
    folder.map_or_else(Store::usual, |folder| Ok(Store::new(folder)))
}
