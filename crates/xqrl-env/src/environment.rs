//! Many games stepped together.

use std::sync::Arc;

use rand::seq::IndexedRandom;
use rayon::prelude::*;
use xqrl_games::{Ending, Game, Random, Seed, Shaping, Symmetry};

use crate::{Batch, Encodable, Encoding};

/// Fewer games than this are not worth handing to another thread.
pub(crate) const GAMES_PER_TASK: usize = 16;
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
        draw_start(&self.starts, &mut seed.random())
    }

    /// Plays a slot in a game.
    pub fn play(&self, game: &mut G, slot: usize) -> Transition<G::Sample> {
        let mover = game.side_to_move();
        game.play(game.legal_moves()[slot]);
        if let Some(outcome) = game.outcome() {
            let reward = outcome.value_for(mover).0;
            return Transition { reward, end: Some(End::Terminal(outcome.ending)) };
        }
        let is_cut_off = self.max_plies > 0 && game.moves().len() >= self.max_plies;
        let end = is_cut_off.then(|| End::Truncated(game.sample()));
        let is_shaped = self.shaping != Shaping::default();
        Transition { reward: if is_shaped { game.shaping_reward(self.shaping) } else { 0.0 }, end }
    }

    /// It follows from the game's number and length, so that a resumed run sees the same.
    fn symmetry(&self, number: usize, game: &G) -> Symmetry {
        Symmetry::in_turn(G::SPEC, self.mirror_share, number as u64, game.moves().len() as u64)
    }
}

/// A copy of one of `starts`, which is not empty.
pub fn draw_start<G: Game>(starts: &[G], random: &mut Random) -> G {
    starts.choose(random).expect("there is a start").clone()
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
    /// If present, the game has stopped, and [`Environment::step`] has started a new one.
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
        let inputs = self.observation.inputs();
        let games = (&mut self.games, &mut self.finished, &mut self.samples, slots, inputs);
        let games = games.into_par_iter().enumerate().with_min_len(task);
        let transitions = games.map(|(index, (game, finished, sample, &slot, input))| {
            let number = self.first + index;
            let transition = self.spec.play(game, slot);
            if transition.end.is_some() {
                let old = std::mem::replace(game, self.spec.new_game(seed.child(number as u64)));
                *finished = (number < SHOWN_GAMES).then_some(old);
            }
            *sample = game.sample();
            input.encode::<G>(self.spec.encoding, sample, self.spec.symmetry(number, game));
            transition
        });
        transitions.collect()
    }
}

#[cfg(test)]
mod tests {
    use xqrl_games::testing;
    use xqrl_games::xiangqi::{Sample, Xiangqi};

    use super::*;

    /// New games are the initial position, and a soldier's capture earns 0.5.
    fn spec(max_plies: usize) -> EnvSpec<Xiangqi> {
        let starts = Arc::from([Xiangqi::new(Default::default())]);
        let shaping = Shaping { capture: 0.5, ..Shaping::default() };
        EnvSpec { starts, shaping, encoding: Encoding::Tactical, max_plies, mirror_share: 0.0 }
    }

    /// Plays the last of `moves` through an environment.
    fn step(fen: &str, moves: &str, cap: usize) -> (Transition<Sample>, Environment<Xiangqi>) {
        let mut game = testing::play(fen, moves, Default::default());
        let last = game.undo().unwrap();
        let slot = game.slot_of(last).unwrap();
        let mut env = Environment::new(spec(cap), 0, vec![game]);
        (env.step(&[slot], Seed::new(0), true)[0], env)
    }

    #[test]
    fn either_mover_gets_its_own_result_without_shaping_even_at_the_ply_cap() {
        let red_checks = ["d9d8 a9a8 d8d9 a8a9"; 2].join(" ");
        let black_checks = ["d0d1 a0a1 d1d0 a1a0"; 2].join(" ");
        for (fen, moves, reward, ending) in [
            ("3k4c/R8/9/9/9/9/9/9/8R/4K4 w", "i1i9", 1.0, Ending::Checkmate),
            ("4k4/8r/9/9/9/9/9/9/r8/3K4C b", "i8i0", 1.0, Ending::Checkmate),
            ("R2k5/9/9/9/9/9/9/9/9/5K3 b", red_checks.as_str(), -1.0, Ending::PerpetualCheck),
            ("5k3/9/9/9/9/9/9/9/9/r2K5 w", black_checks.as_str(), -1.0, Ending::PerpetualCheck),
            ("3k5/9/9/9/9/9/9/9/R8/5K3 w - - 119 1", "a1a2", 0.0, Ending::NoCaptureLimit),
        ] {
            for max_plies in [0, moves.split(' ').count()] {
                let expected = Transition { reward, end: Some(End::Terminal(ending)) };
                assert_eq!(step(fen, moves, max_plies).0, expected, "{fen}");
            }
        }
    }

    #[test]
    fn a_game_that_is_cut_off_keeps_its_shaping_and_the_position_reached() {
        for (fen, mv) in
            [("3k5/9/9/9/9/p8/9/9/R8/5K3 w", "a1a4"), ("5k3/r8/9/9/P8/9/9/9/9/3K5 b", "a8a5")]
        {
            assert_eq!(step(fen, mv, 0).0, Transition { reward: 0.5, end: None });
            let (going_on, env) = step(fen, mv, 2);
            assert_eq!(going_on, Transition { reward: 0.5, end: None });
            let reached = env.games()[0].sample();
            assert_eq!(env.observation(), &Batch::of::<Xiangqi>(Encoding::Tactical, &[reached]));
            let cut_off = Transition { reward: 0.5, end: Some(End::Truncated(reached)) };
            assert_eq!(step(fen, mv, 1).0, cut_off);
        }
    }

    #[test]
    fn a_game_that_stops_is_handed_over_once_and_a_new_one_is_observed() {
        let start = [Xiangqi::new(Default::default()).sample()];
        for (mv, max_plies) in [("i1i9", 0), ("i1i2", 1)] {
            let (_, mut env) = step("3k4c/R8/9/9/9/9/9/9/8R/4K4 w", mv, max_plies);
            assert_eq!(env.samples(), start);
            assert_eq!(env.observation(), &Batch::of::<Xiangqi>(Encoding::Tactical, &start));
            let finished = env.take_finished().map(|game| game.moves()[0].to_string());
            assert_eq!(finished.collect::<Vec<_>>(), [mv]);
            assert_eq!(env.take_finished().count(), 0);
        }
    }

    #[test]
    fn a_games_starts_and_symmetries_follow_from_its_number_alone() {
        let start = |seed| {
            let mut game = Xiangqi::new(Default::default());
            game.play_randomly(1, &mut Seed::new(seed).random());
            game
        };
        let spec = EnvSpec { starts: (0..8).map(start).collect(), mirror_share: 0.5, ..spec(3) };
        let games: Vec<_> = (0..40).map(start).collect();
        let mut whole = Environment::new(spec.clone(), 0, games.clone());
        let mut part = Environment::new(spec, 25, games[25..].to_vec());
        let shared: Vec<_> = part.numbers().collect();
        for ply in 0..4 {
            let symmetries: Vec<_> = (0..40).map(|index| whole.symmetry(index)).collect();
            assert!(symmetries.contains(&Symmetry(0)) && symmetries.contains(&Symmetry(1)));
            assert!((0..15).all(|index| part.symmetry(index) == symmetries[25 + index]));
            let seen = whole.samples().iter().zip(symmetries);
            let expected = Batch::transformed::<Xiangqi>(Encoding::Tactical, seen);
            assert!(whole.observation() == &expected, "ply {ply}");
            assert!(part.observation() == &expected.select(&shared), "ply {ply}");
            assert!(whole.samples().iter().any(|sample| *sample != whole.samples()[0]));
            whole.step(&[0; 40], Seed::new(ply), true);
            part.step(&[0; 15], Seed::new(ply), false);
        }
    }
}
