use std::io::BufRead;
use std::path::Path;
use std::sync::Arc;

use xqrl_env::Evaluator;
use xqrl_games::Game;
use xqrl_records::Recorded;

use crate::engine::{Output, Setup};
use crate::mcts::Mcts;
use crate::simple::{GreedyPlayer, NetPlayer, RandomPlayer};
use crate::{AlphaBetaSpec, OutsideSpec, Player, PlayerSpec};

/// Games at once for a player that gains from batches, or loses nothing by them.
const MANY_GAMES: usize = 256;
/// The same for MCTS, each of whose games has a batch and a tree of its own.
const SEARCHED_GAMES: usize = 32;

/// Why a player cannot play at all.
#[derive(Debug, thiserror::Error)]
#[expect(missing_docs, reason = "each message documents its variant")]
pub enum PlayerError {
    #[error("{0}")]
    Spec(String),
    #[error("{0}")]
    Net(Box<dyn std::error::Error + Send + Sync>),
    #[error("cannot use the weights in {path}: {reason}")]
    Weights { path: String, reason: String },
    #[error("not enough memory for a table of {0} MB")]
    Memory(usize),
    #[error("cannot start `{command}`: {reason}")]
    Engine { command: String, reason: String },
    #[error("cannot use the book {path}: {reason}")]
    Book { path: String, reason: String },
    #[error("only `ab` and `mcts` can use a book, a prior or experience")]
    TakesNoAdvice,
    #[error(transparent)]
    Experience(#[from] crate::knowledge::ExperienceError),
}

/// Loads a checkpoint's net, or without a path the bundled one.
pub type NetLoader<'a, G> = &'a dyn Fn(Option<&Path>) -> Result<Arc<dyn Evaluator<G>>, PlayerError>;

type Made<G> = Result<Box<dyn Player<G>>, PlayerError>;

/// A game that has an alpha-beta player, and a protocol for engines.
pub trait Searchable: Recorded {
    /// The text of the opening book that is built in, if there is one.
    const BOOK: Option<&str> = None;

    /// The contestant that `ab` names.
    fn alpha_beta(spec: &AlphaBetaSpec) -> Result<Contestant<Self>, PlayerError>;

    /// An engine in another process.
    fn outside(spec: OutsideSpec) -> Result<Contestant<Self>, PlayerError>;

    /// Is an engine, until it is told to leave or its input ends.
    fn speak(
        setup: Setup<'_, Self>,
        input: impl BufRead,
        output: &Output,
    ) -> Result<(), PlayerError>;
}

/// A player that is ready: its files are loaded, and any thread can make a [`Player`] of it.
pub struct Contestant<G> {
    make: Box<dyn Fn() -> Made<G> + Send + Sync>,
    /// The most games that one [`Player`] should have at once.
    pub(crate) games_at_once: usize,
}

impl<G: Game> Contestant<G> {
    pub(crate) fn new<P: Player<G> + 'static>(
        games_at_once: usize,
        make: impl Fn() -> Result<P, PlayerError> + Send + Sync + 'static,
    ) -> Contestant<G> {
        Contestant { make: Box::new(move || Ok(Box::new(make()?))), games_at_once }
    }

    /// `random`
    pub fn random() -> Contestant<G> {
        Contestant::new(MANY_GAMES, || Ok(RandomPlayer))
    }

    /// `greedy`
    pub fn greedy() -> Contestant<G> {
        Contestant::new(MANY_GAMES, || Ok(GreedyPlayer))
    }

    /// A net's policy alone.
    pub fn policy(net: Arc<dyn Evaluator<G>>, temperature: f32) -> Contestant<G> {
        Contestant::new(MANY_GAMES, move || Ok(NetPlayer { net: Arc::clone(&net), temperature }))
    }

    /// A player that remembers nothing yet. An outside engine is started, and lives no longer
    /// than the result or this thread.
    pub fn player(&self) -> Made<G> {
        (self.make)()
    }
}

impl PlayerSpec {
    /// Loads what the player needs.
    pub fn prepare<G: Searchable>(
        &self,
        load: NetLoader<'_, G>,
    ) -> Result<Contestant<G>, PlayerError> {
        Ok(match self.clone() {
            PlayerSpec::Random => Contestant::random(),
            PlayerSpec::Greedy => Contestant::greedy(),
            PlayerSpec::Net { path, temperature } => {
                Contestant::policy(load(path.as_deref())?, temperature)
            }
            PlayerSpec::Mcts(spec) => {
                let net = load(spec.path.as_deref())?;
                // Games that shared a search would share its time too.
                let games = if spec.limits.hard.is_some() { 1 } else { SEARCHED_GAMES };
                Contestant::new(games, move || Ok(Mcts::new(Arc::clone(&net), &spec)))
            }
            PlayerSpec::AlphaBeta(spec) => G::alpha_beta(&spec)?,
            PlayerSpec::Outside(spec) => G::outside(spec)?,
        })
    }
}
