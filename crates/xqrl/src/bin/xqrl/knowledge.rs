//! The flags that give a search a book, a prior and experience.

use std::path::PathBuf;

use clap::{Args, value_parser};
pub use xqrl_arena::jobs::KnowledgeKinds;
use xqrl_arena::jobs::KnowledgeSources;
use xqrl_arena::knowledge::Knowledge;
use xqrl_arena::{PlayerError, PlayerSpec, Searchable};
use xqrl_net::Device;

type Loaded<G> = Result<Knowledge<G>, PlayerError>;

#[derive(Args, Clone, Default)]
#[command(next_help_heading = "Knowledge, for ab and mcts")]
pub struct KnowledgeOptions {
    /// all, none, or any of book,prior,experience [default: all in play and serve, else none]
    #[arg(long, value_name = "LIST")]
    knowledge: Option<KnowledgeKinds>,
    /// Use this opening book, from `book build`
    #[arg(long, value_name = "FILE")]
    book: Option<PathBuf>,
    /// Use this net's policy as the prior
    #[arg(long, value_name = "FILE")]
    style: Option<PathBuf>,
    /// The points, at 100 for a soldier, that a preferred move may be worse than the best [default: 20]
    #[arg(long, value_name = "POINTS", value_parser = value_parser!(i32).range(0..=i64::from(KnowledgeSources::MAX_MARGIN)))]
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
    /// What to load, in a command where that is `default` unless the flags say otherwise.
    fn sources(&self, default: KnowledgeKinds) -> KnowledgeSources {
        KnowledgeSources {
            kinds: self.allowed(self.knowledge.unwrap_or(default)),
            book: self.book.clone(),
            prior: self.style.clone(),
            experience: self.experience.clone(),
            shared_experience: self.shared_experience.clone(),
            margin: self.margin,
        }
    }

    fn allowed(&self, kinds: KnowledgeKinds) -> KnowledgeKinds {
        KnowledgeKinds { experience: kinds.experience && !self.no_experience, ..kinds }
    }

    /// Whether the flags ask for any knowledge.
    pub fn is_asked_for(&self) -> bool {
        !self.sources(KnowledgeKinds::NONE).is_empty()
    }

    /// The same for another game, which the named files are not for. It has no experience.
    pub fn without_files(&self) -> KnowledgeOptions {
        let KnowledgeOptions { knowledge, margin, .. } = *self;
        KnowledgeOptions { knowledge, margin, no_experience: true, ..Default::default() }
    }

    /// The knowledge of one player. It is an error to ask for any that the player cannot use.
    pub fn for_player<G: Searchable>(
        &self,
        spec: &PlayerSpec,
        default: KnowledgeKinds,
        device: &Device,
    ) -> Loaded<G> {
        if self.is_asked_for() && !Knowledge::<G>::suits(spec) {
            return Err(PlayerError::TakesNoAdvice);
        }
        let knowledge = self.load(default, device)?;
        if self.margin.is_some() && knowledge.prior.is_none() && knowledge.experience.is_none() {
            tracing::warn!("--margin does nothing without a prior or experience; see --knowledge");
        }
        Ok(knowledge)
    }

    pub fn load<G: Searchable>(&self, default: KnowledgeKinds, device: &Device) -> Loaded<G> {
        self.sources(default).load(&|path| xqrl::load_prior(path, device))
    }

    /// Loads the `kinds` that a GUI has chosen, whichever the flags had switched on.
    pub fn load_only<G: Searchable>(&self, kinds: KnowledgeKinds, device: &Device) -> Loaded<G> {
        self.sources(kinds).only(self.allowed(kinds)).load(&|path| xqrl::load_prior(path, device))
    }
}
