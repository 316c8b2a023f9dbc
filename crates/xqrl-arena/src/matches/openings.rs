use std::collections::HashSet;

use rand::seq::SliceRandom;
use xqrl_games::{Game, Random, Seed};

/// Tries at an opening that has not been played, before it is made a ply longer.
const ATTEMPTS: u32 = 20;

/// Where a match's games start: from each of `starts` in a random order, after some random plies.
#[derive(Clone)]
pub struct Openings<G> {
    /// Games that are not over; at least one.
    pub starts: Vec<G>,
    /// Random plies, so that players without chance do not repeat one game.
    pub random_plies: u32,
}

impl<G: Game> Openings<G> {
    /// Random plies from the initial position.
    pub fn random(rules: G::Rules, random_plies: u32) -> Openings<G> {
        Openings { starts: vec![G::new(rules)], random_plies }
    }

    /// An endless list. With random plies no position comes twice, or two players without chance
    /// would repeat a game, and it would count as news.
    pub(crate) fn sequence(&self, seed: Seed) -> impl Iterator<Item = G> + Send {
        let mut random = seed.random();
        let mut seen = HashSet::new();
        let mut starts: Vec<&G> = self.starts.iter().collect();
        starts.shuffle(&mut random);
        starts.into_iter().cycle().map(move |start| {
            let most = if self.random_plies == 0 { 0 } else { 4 * ATTEMPTS };
            let mut attempts = (0..=most)
                .map(|attempt| (attempt, self.vary(start, attempt / ATTEMPTS, &mut random)));
            let found =
                attempts.find(|(attempt, game)| seen.insert(game.fen()) || *attempt == most);
            found.expect("the last attempt is taken").1
        })
    }

    fn vary(&self, start: &G, extra_plies: u32, random: &mut Random) -> G {
        let mut game = start.clone();
        game.play_randomly((self.random_plies + extra_plies) as usize, random);
        game
    }
}
