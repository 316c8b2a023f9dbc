//! Random openings, so that a net also learns positions that its own play never reaches.

use std::sync::Arc;

use rand::RngExt;
use rand::seq::IndexedRandom;
use xqrl_games::{Game, Seed};

/// Far more than a net can learn by heart.
const LEAST_STARTS: usize = 10_000;

/// Copies of `starts`, each with from none to `most` random plies that do not end its game.
/// Some are the same, so they do not suit an evaluation.
pub(crate) fn with_random_plies<G: Game>(starts: Arc<[G]>, most: usize) -> Arc<[G]> {
    if most == 0 {
        return starts;
    }
    // Like a file of openings, they are the same for every run.
    let mut random = Seed::new(0).random();
    let vary = |mut game: G| {
        for _ in 0..random.random_range(0..=most) {
            let mv = *game.legal_moves().choose(&mut random).expect("the game is not over");
            if game.outcome_after(mv).is_none() {
                game.play(mv);
            }
        }
        game
    };
    starts.iter().cycle().take(starts.len().max(LEAST_STARTS)).cloned().map(vary).collect()
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeSet;

    use xqrl_games::testing::play;
    use xqrl_games::xiangqi::Xiangqi;

    use super::*;

    #[test]
    fn openings_have_every_length_up_to_the_most_and_none_is_over() {
        let mate_in_one: Xiangqi = play("3k5/9/9/9/9/9/9/9/R8/4K4 w", "", Default::default());
        let varied = |most| with_random_plies(Arc::from([mate_in_one.clone()]), most);
        assert_eq!(varied(0).len(), 1);
        let games = varied(3);
        let lengths: BTreeSet<_> = games.iter().map(|game| game.moves().len()).collect();
        assert_eq!(lengths, BTreeSet::from([0, 1, 2, 3]));
        assert!(games.iter().all(|game| game.outcome().is_none()));
    }
}
