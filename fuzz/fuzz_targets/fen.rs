//! A FEN or a position line, of either game, is refused or reads back the same.
#![no_main]

use xqrl_games::{Game, GameName, PositionLine, with_game};

libfuzzer_sys::fuzz_target!(|text: &str| {
    let Ok(line) = PositionLine::from_text(text) else { return };
    for name in GameName::ALL {
        with_game!(name, G => {
            let Ok(game) = line.replay::<G>(Default::default()) else { continue };
            let again: G = PositionLine::of(&game).replay(Default::default()).unwrap();
            assert_eq!((again.fen(), again.outcome()), (game.fen(), game.outcome()));
            game.sample();
        });
    }
});
