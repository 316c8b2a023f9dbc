//! Seeded properties of Renju.

use xqrl_games::renju::{Renju, Rules};
use xqrl_games::{Game, Seed};

fn games() -> impl Iterator<Item = Renju> {
    (0..40).map(|seed| {
        let mut game = Renju::new(Rules { freestyle: seed % 8 == 0 });
        game.play_randomly(3 * seed as usize, &mut Seed::new(seed).random());
        game
    })
}

#[test]
fn undo_and_a_fen_both_give_the_position_back() {
    for mut game in games() {
        let sample = game.sample();
        let legal = game.legal_moves().to_vec();
        game.play(legal[0]);
        game.undo();
        for copy in [Renju::from_fen(&game.fen(), Rules::default()).unwrap(), game] {
            assert_eq!((copy.sample(), copy.legal_moves()), (sample, &legal[..]));
        }
    }
}
