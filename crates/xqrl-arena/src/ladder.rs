//! A fixed scale of strength: opponents that never change, and whose ratings were measured once.

use std::time::Instant;

use rand::RngExt;
use xqrl_games::Game;
use xqrl_search::{AlphaBetaSpec, Forfeit, GreedyPlayer, Limits, Player, RandomPlayer, Turn};

use crate::{
    Contestant, Finished, Match, MatchOptions, Openings, PlayerError, Rating, Score, Searchable,
};

/// The fewest games between two looks at which rung is nearest.
const BATCH: u32 = 4;
/// The games that are played whatever the deadline.
const FEWEST: u32 = 2 * BATCH;
/// Games against a rung this much stronger or weaker only served to find the right ones.
const FAR: f64 = 500.0;

/// One of a game's [`Searchable::LADDER`], which the player `rung:N` names.
#[derive(Clone, Copy, Debug)]
pub struct Rung {
    /// The nodes of its alpha-beta search; with 0 it is `greedy`.
    pub nodes: u64,
    /// The share of its moves that it plays at random instead.
    pub random_share: f64,
    /// Elo above `random`, from `scripts/measure-ladder`.
    pub elo: f64,
}

impl Rung {
    pub(crate) const fn new(nodes: u64, random_share: f64, elo: f64) -> Rung {
        Rung { nodes, random_share, elo }
    }
}

struct RungPlayer<G> {
    search: Box<dyn Player<G>>,
    random_share: f64,
}

impl<G: Game> Player<G> for RungPlayer<G> {
    fn play(&mut self, turn: Turn<'_, G>) -> Result<G::Move, Forfeit> {
        let is_random = turn.random.random_bool(self.random_share);
        if is_random { RandomPlayer.play(turn) } else { self.search.play(turn) }
    }

    fn new_game(&mut self, seat: usize) {
        self.search.new_game(seat);
    }
}

impl<G: Searchable> Contestant<G> {
    /// `rung:N`
    pub fn rung(number: usize) -> Result<Contestant<G>, PlayerError> {
        let Some(&Rung { nodes, random_share, .. }) = G::LADDER.get(number) else {
            let top = G::LADDER.len() - 1;
            return Err(PlayerError::Spec(format!("{}'s rungs go from 0 to {top}", G::SPEC.name)));
        };
        let limits = Limits { nodes: Some(nodes), ..Limits::default() };
        let spec = AlphaBetaSpec { limits, threads: 1, hash_mb: 1, weights: None };
        let search = G::frozen_alpha_beta(&spec)?;
        Ok(Contestant::new(1, move || {
            let search = if nodes == 0 { Box::new(GreedyPlayer) } else { search.player()? };
            Ok(RungPlayer { search, random_share })
        }))
    }
}

/// Games that place a player on the ladder. They go to the two rungs nearest to its rating so far.
pub struct Placement<'a, G> {
    /// The player.
    pub player: &'a Contestant<G>,
    /// The rating to look for it at first, if one is known.
    pub guess: Option<f64>,
    /// After the first few games, no more are begun that would end later than this.
    pub deadline: Option<Instant>,
    /// Where the games start.
    pub openings: &'a Openings<G>,
    /// How they are played, and the most of them.
    pub options: MatchOptions,
}

impl<G: Searchable> Placement<'_, G> {
    /// Plays the games; `None` if cancelled before any has ended. `watch` sees each with its rung.
    pub fn play<E: From<PlayerError>>(
        &self,
        mut watch: impl FnMut(Finished<G>, usize) -> Result<(), E>,
    ) -> Result<Option<Rating>, E> {
        let MatchOptions { games: most, seed, ref cancel, .. } = self.options;
        let mut openings = self.openings.sequence(seed);
        let mut results = Vec::from_iter(G::LADDER.iter().map(|rung| (rung.elo, Score::default())));
        let mut rating: Option<Rating> = None;
        let started = Instant::now();
        for batch in 0.. {
            let played = rating.map_or(0, |rating| rating.score.games());
            let games = BATCH.max(played / 16 * 2).min(most - played);
            // Twice the mean so far, since a higher rung takes longer.
            let end = Instant::now() + started.elapsed() * 2 * games / played.max(1);
            let is_late = played >= FEWEST && self.deadline.is_some_and(|deadline| end > deadline);
            if games == 0 || is_late || cancel.is_requested() {
                break;
            }
            let rung = nearest::<G>(rating.map(|rating| rating.elo).or(self.guess))[batch % 2];
            let starts = openings.by_ref().take(games.div_ceil(2) as usize).collect();
            let mut finished = Vec::new();
            let players = [self.player, &Contestant::rung(rung)?];
            let openings = &Openings { starts, random_plies: 0 };
            let seed = seed.child(batch as u64);
            let options = MatchOptions { games, seed, ..self.options.clone() };
            let result = Match { players, openings, options }.play(|game, _| {
                finished.push(Finished { number: played + game.number, ..game.clone() });
                std::ops::ControlFlow::Continue(())
            })?;
            finished.into_iter().try_for_each(|game| watch(game, rung))?;
            results[rung].1 = results[rung].1 + result.score;
            rating = rating_of(results.clone());
        }
        Ok(rating)
    }
}

/// From each rung's rating and the score against it.
fn rating_of(mut results: Vec<(f64, Score)>) -> Option<Rating> {
    results.retain(|(_, score)| score.games() > 0);
    let rough = (!results.is_empty()).then(|| Rating::against(&results))?;
    results.retain(|(elo, _)| (elo - rough.elo).abs() < FAR);
    let near = if results.is_empty() { rough } else { Rating::against(&results) };
    Some(Rating { score: rough.score, ..near })
}

/// The two rungs nearest to a rating, or without one those in the middle.
fn nearest<G: Searchable>(elo: Option<f64>) -> [usize; 2] {
    let elo = elo.unwrap_or(G::LADDER[G::LADDER.len() / 2].elo);
    let distance = |&rung: &usize| (G::LADDER[rung].elo - elo).abs();
    let mut rungs: Vec<_> = (0..G::LADDER.len()).collect();
    rungs.sort_by(|a, b| distance(a).total_cmp(&distance(b)));
    [rungs[0], rungs[1]]
}
