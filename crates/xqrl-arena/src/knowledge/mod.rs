//! What a player knows besides its search: an opening book, a human prior, and experience.
//!
//! Search sets the floor of strength. Knowledge only chooses among the moves that the search
//! finds about as good as its best.

mod book;
mod canonical;
mod experience;
mod player;

use std::sync::Arc;

use xqrl_env::Evaluator;
use xqrl_games::Game;
use xqrl_search::{AlphaBetaSpec, Limits};

pub use self::book::{Book, BookBuilder, BookLimits};
pub use self::experience::{
    Experience, ExperienceBatch, ExperienceError, ExperienceFolder, GameRecorder, MoveStatistics,
};
use self::player::KnowledgePlayer;
use crate::{Contestant, PlayerSpec, Result, Searchable};

/// The depth of the search that checks a book move.
const CHECK_DEPTH: u32 = 6;

/// What a player knows besides its search. Each part is optional.
#[derive(Clone)]
pub struct Knowledge<G: Game> {
    /// Opening moves.
    pub book: Option<Arc<Book>>,
    /// A net whose policy says how people would play.
    pub prior: Option<Arc<dyn Evaluator<G>>>,
    /// How earlier games went.
    pub experience: Option<Arc<Experience>>,
    /// The points that a move may be worse than the best, and still be chosen.
    pub margin: i32,
}

/// The default [`Knowledge::margin`].
pub const DEFAULT_MARGIN: i32 = 20;

impl<G: Game> Default for Knowledge<G> {
    fn default() -> Self {
        Knowledge { book: None, prior: None, experience: None, margin: DEFAULT_MARGIN }
    }
}

impl<G: Searchable> Knowledge<G> {
    /// Whether a player can take advice: it takes a search of ours, which can leave moves out.
    pub fn suits(spec: &PlayerSpec) -> bool {
        matches!(spec, PlayerSpec::AlphaBeta(_) | PlayerSpec::Mcts(_))
    }

    /// Whether there is nothing to know.
    pub fn is_empty(&self) -> bool {
        self.book.is_none() && self.prior.is_none() && self.experience.is_none()
    }

    /// `search`, which `spec` names, with this knowledge if that [suits](Knowledge::suits) it.
    pub fn advise(&self, spec: &PlayerSpec, search: Contestant<G>) -> Result<Contestant<G>> {
        if self.is_empty() || !Self::suits(spec) {
            return Ok(search);
        }
        let limits = Limits { depth: Some(CHECK_DEPTH), ..Limits::default() };
        let checker =
            self.book.as_ref().map(|_| G::alpha_beta(&AlphaBetaSpec::plain(limits))).transpose()?;
        let knowledge = self.clone();
        let spec = spec.clone();
        Ok(Contestant::new(1, move || {
            let checker = checker.as_ref().map(Contestant::player).transpose()?;
            Ok(KnowledgePlayer::new(knowledge.clone(), &spec, search.player()?, checker))
        }))
    }
}
