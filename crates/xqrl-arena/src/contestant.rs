use std::path::Path;
use std::sync::Arc;

use xqrl_env::Evaluator;
use xqrl_games::Game;
use xqrl_search::{GreedyPlayer, Mcts, NetPlayer, Player, RandomPlayer};

use crate::{PlayerSpec, Result, Searchable};

/// Games at once for a player that gains from batches, or loses nothing by them.
const MANY_GAMES: usize = 256;
/// The same for MCTS, each of whose games has a batch and a tree of its own.
const SEARCHED_GAMES: usize = 32;

/// Loads a checkpoint's net, or without a path the bundled one.
pub type NetLoader<'a, G> = &'a dyn Fn(Option<&Path>) -> Result<Arc<dyn Evaluator<G>>>;

type Made<G> = Result<Box<dyn Player<G>>>;

/// A player that is ready: its files are loaded, and any thread can make a [`Player`] of it.
pub struct Contestant<G> {
    make: Box<dyn Fn() -> Made<G> + Send + Sync>,
    /// The most games that one [`Player`] should have at once.
    pub(crate) games_at_once: usize,
}

impl<G: Game> Contestant<G> {
    pub(crate) fn new<P: Player<G> + 'static>(
        games_at_once: usize,
        make: impl Fn() -> Result<P> + Send + Sync + 'static,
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
    pub fn prepare<G: Searchable>(&self, load: NetLoader<'_, G>) -> Result<Contestant<G>> {
        Ok(match self.clone() {
            PlayerSpec::Random => Contestant::random(),
            PlayerSpec::Greedy => Contestant::greedy(),
            PlayerSpec::Rung(number) => Contestant::rung(number)?,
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
            PlayerSpec::UciClient(spec) => G::outside(spec)?,
        })
    }
}
