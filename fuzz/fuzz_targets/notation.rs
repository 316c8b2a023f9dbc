//! The first byte chooses a position. The rest is no move there, or one that reads back the same.
#![no_main]

use std::sync::LazyLock;

use xqrl_games::renju::Renju;
use xqrl_games::xiangqi::Xiangqi;
use xqrl_games::{Game, Seed, read_move};

static POSITIONS: LazyLock<Vec<(Xiangqi, Renju)>> =
    LazyLock::new(|| (0..=u8::MAX).map(|plies| (position(plies), position(plies))).collect());

fn position<G: Game>(plies: u8) -> G {
    let mut game = G::new(Default::default());
    game.play_randomly(plies.into(), &mut Seed::new(plies.into()).random());
    game
}

fn check<G: Game>(game: &G, text: &str) {
    let Ok(mv) = read_move(game, text) else { return };
    for written in [mv.to_string(), game.notation(mv)] {
        assert_eq!(read_move(game, &written).unwrap(), mv);
    }
}

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let Some((&index, text)) = bytes.split_first() else { return };
    let ((xiangqi, renju), text) = (&POSITIONS[usize::from(index)], String::from_utf8_lossy(text));
    check(xiangqi, &text);
    check(renju, &text);
});
