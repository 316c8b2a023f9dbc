//! The flags that give a search a book, a prior and experience.

use std::path::PathBuf;
use std::sync::Arc;

use clap::{Args, value_parser};
use xqrl_arena::jobs::KnowledgeSources;
pub use xqrl_arena::jobs::Parts;
use xqrl_arena::knowledge::{Knowledge, USUAL_MARGIN};
use xqrl_arena::{PlayerError, PlayerSpec, Searchable};
use xqrl_games::GameName;
use xqrl_net::{Checkpoint, Device, JointPolicyValueNet};
use xqrl_train::load_evaluator;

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
        let sources = KnowledgeSources {
            parts: Parts { experience: parts.experience && !self.no_experience, ..parts },
            book: self.book.as_deref(),
            prior: self.style.as_deref(),
            experience: self.experience.as_deref(),
            shared_experience: &self.shared_experience,
            margin: self.margin.unwrap_or(USUAL_MARGIN),
        };
        sources.load(&|path| match path {
            Some(_) => load_evaluator(path, device).map(Some),
            None => Ok(Checkpoint::human_prior(GameName::of::<G>())
                .map(|prior| Arc::new(JointPolicyValueNet::new(&prior.weights, device)) as _)),
        })
    }
}
