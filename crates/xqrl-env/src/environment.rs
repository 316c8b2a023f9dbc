//! Many games stepped together.

use std::sync::Arc;

use rand::seq::IndexedRandom;
use rayon::prelude::*;
use xqrl_games::{Ending, Game, Seed, Shaping, Symmetry};

use crate::{Batch, Encodable, Encoding};

/// Fewer games than this are not worth handing to another thread.
const GAMES_PER_TASK: usize = 16;
/// The games with these first numbers are kept when they end, for people to look at.
pub const SHOWN_GAMES: usize = 16;

/// How games start, are observed, are rewarded and are cut off.
#[derive(Clone)]
pub struct EnvSpec<G> {
    /// A new game is one of these, at random. None is over.
    pub starts: Arc<[G]>,
    /// What the net is told.
    pub encoding: Encoding,
    /// The rewards before the end.
    pub shaping: Shaping,
    /// A game is cut off at this many plies; 0 is never.
    pub max_plies: usize,
    /// The share of the positions that are observed through a symmetry.
    pub mirror_share: f64,
}

impl<G: Game> EnvSpec<G> {
    /// One of the starts.
    pub fn new_game(&self, seed: Seed) -> G {
        self.starts.choose(&mut seed.random()).expect("there is a start").clone()
    }

    /// It follows from the game's number and length, so that a resumed run sees the same.
    fn symmetry(&self, number: usize, game: &G) -> Symmetry {
        Symmetry::in_turn(G::SPEC, self.mirror_share, number as u64, game.moves().len() as u64)
    }
}

/// How a game stopped.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum End<S> {
    /// The rules ended it.
    Terminal(Ending),
    /// It was cut off at this position, which still has a value.
    Truncated(S),
}

/// What a ply led to.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Transition<S> {
    /// To the mover; a win is 1.
    pub reward: f32,
    /// If present, the environment has started a new game.
    pub end: Option<End<S>>,
}

/// Games in progress, and their positions as a net's input.
pub struct Environment<G: Game> {
    spec: EnvSpec<G>,
    /// The number of the first game among all of the run's.
    first: usize,
    games: Vec<G>,
    samples: Vec<G::Sample>,
    observation: Batch,
    /// For each game, the one before it, if that is to be shown.
    finished: Vec<Option<G>>,
}

impl<G: Encodable> Environment<G> {
    /// Takes over games that are not over. `first` is the first one's number among all of the run's.
    pub fn new(spec: EnvSpec<G>, first: usize, games: Vec<G>) -> Environment<G> {
        let samples: Vec<_> = games.iter().map(G::sample).collect();
        let seen = |index: usize| (&samples[index], spec.symmetry(first + index, &games[index]));
        let observation = Batch::transformed::<G>(spec.encoding, (0..games.len()).map(seen));
        Environment { spec, first, finished: vec![None; games.len()], games, samples, observation }
    }

    /// Each game's position.
    pub fn samples(&self) -> &[G::Sample] {
        &self.samples
    }

    /// The symmetry through which a game is observed now.
    pub fn symmetry(&self, index: usize) -> Symmetry {
        self.spec.symmetry(self.first + index, &self.games[index])
    }

    /// Some of the games that have ended since the last call.
    pub fn take_finished(&mut self) -> impl Iterator<Item = G> {
        self.finished.iter_mut().filter_map(Option::take)
    }

    /// The games, none of which is over.
    pub fn games(&self) -> &[G] {
        &self.games
    }

    /// The games' numbers among all of the run's.
    pub fn numbers(&self) -> std::ops::Range<usize> {
        self.first..self.first + self.games.len()
    }

    /// Each game's position as the net's input.
    pub fn observation(&self) -> &Batch {
        &self.observation
    }

    /// Plays a slot in each game, on the current thread pool if `parallel`. `seed` picks the
    /// starts of new games.
    pub fn step(
        &mut self,
        slots: &[usize],
        seed: Seed,
        parallel: bool,
    ) -> Vec<Transition<G::Sample>> {
        // A task that cannot be split runs where it is.
        let task = if parallel { GAMES_PER_TASK } else { slots.len() };
        let games = (
            &mut self.games,
            &mut self.finished,
            &mut self.samples,
            slots,
            self.observation.inputs(),
        )
            .into_par_iter()
            .enumerate()
            .with_min_len(task);
        games
            .map(|(index, (game, finished, sample, &slot, input))| {
                let (number, transition) = (self.first + index, play(&self.spec, game, slot));
                if transition.end.is_some() {
                    let old =
                        std::mem::replace(game, self.spec.new_game(seed.child(number as u64)));
                    *finished = (number < SHOWN_GAMES).then_some(old);
                }
                *sample = game.sample();
                input.encode::<G>(self.spec.encoding, sample, self.spec.symmetry(number, game));
                transition
            })
            .collect()
    }
}

fn play<G: Game>(spec: &EnvSpec<G>, game: &mut G, slot: usize) -> Transition<G::Sample> {
    let mover = game.side_to_move();
    game.play(game.legal_moves()[slot]);
    if let Some(outcome) = game.outcome() {
        return Transition {
            reward: outcome.value_for(mover).0,
            end: Some(End::Terminal(outcome.ending)),
        };
    }
    let is_cut_off = spec.max_plies > 0 && game.moves().len() >= spec.max_plies;
    Transition {
        reward: game.shaping_reward(spec.shaping),
        end: is_cut_off.then(|| End::Truncated(game.sample())),
    }
}

#[cfg(test)]
mod tests {
    use xqrl_games::PositionLine;
    use xqrl_games::xiangqi::{Sample, Xiangqi};

    use super::*;

    /// Plays the last of `moves` through an environment whose new games are the initial position.
    fn step(
        fen: &str,
        moves: &str,
        max_plies: usize,
    ) -> (Transition<Sample>, Environment<Xiangqi>) {
        let line = PositionLine {
            fen: Some(fen.into()),
            moves: moves.split(' ').map(Into::into).collect(),
        };
        let mut game: Xiangqi = line.replay(Default::default()).unwrap();
        let last = game.undo().unwrap();
        let slot = game.legal_moves().binary_search(&last).unwrap();
        let starts = Arc::from([Xiangqi::new(Default::default())]);
        let spec = EnvSpec {
            starts,
            shaping: Shaping { capture: 0.5, ..Shaping::default() },
            encoding: Encoding::Tactical,
            max_plies,
            mirror_share: 0.0,
        };
        let mut env = Environment::new(spec, 0, vec![game]);
        (env.step(&[slot], Seed::new(0), true)[0], env)
    }

    #[test]
    fn the_mover_gets_the_result_without_shaping_and_a_new_game_starts() {
        let (mate, env) = step("3k4c/R8/9/9/9/9/9/9/8R/4K4 w", "i1i9", 0);
        assert_eq!(mate, Transition { reward: 1.0, end: Some(End::Terminal(Ending::Checkmate)) });
        assert_eq!((env.games()[0].moves().len(), env.observation().legal[0]), (0, 44));
        let (own_perpetual, _) =
            step("R2k5/9/9/9/9/9/9/9/9/5K3 b", &["d9d8 a9a8 d8d9 a8a9"; 2].join(" "), 0);
        assert_eq!(own_perpetual.reward, -1.0);
        let (draw, _) = step("3k5/9/9/9/9/9/9/9/R8/5K3 w - - 119 1", "a1a2", 0);
        assert_eq!(
            draw,
            Transition { reward: 0.0, end: Some(End::Terminal(Ending::NoCaptureLimit)) }
        );
    }

    #[test]
    fn a_game_that_is_cut_off_keeps_its_shaping_and_the_position_reached() {
        let fen = "3k5/9/9/9/9/p8/9/9/R8/5K3 w";
        let (going_on, env) = step(fen, "a1a4", 2);
        assert_eq!(going_on, Transition { reward: 0.5, end: None });
        let reached = env.games()[0].sample();
        assert_eq!(env.observation(), &Batch::of::<Xiangqi>(Encoding::Tactical, &[reached]));
        assert_eq!(
            step(fen, "a1a4", 1).0,
            Transition { reward: 0.5, end: Some(End::Truncated(reached)) }
        );
    }
}
