//! Counts the times that a thread lists a position's legal moves, which is what a search pays for.

use std::cell::Cell;

use crate::Game;
use crate::renju::Renju;
use crate::xiangqi::Xiangqi;

thread_local! {
    static GENERATIONS: Cell<usize> = const { Cell::new(0) };
}

pub(crate) fn count_one() {
    GENERATIONS.set(GENERATIONS.get() + 1);
}

/// The generations in playing `line` and listing the moves, and then in judging each of those.
fn generations<G: Game>(line: [&str; 4]) -> [usize; 2] {
    let mut game = G::new(G::Rules::default());
    GENERATIONS.set(0);
    game.play_line(&line.map(|text| text.parse().unwrap()));
    let moves = game.legal_moves().to_vec();
    let in_line = GENERATIONS.take();
    assert!(moves.into_iter().all(|mv| game.outcome_after(mv).is_none()));
    [in_line, GENERATIONS.take()]
}

#[test]
fn a_line_generates_moves_once_and_the_outcome_after_a_move_never() {
    assert_eq!(generations::<Xiangqi>(["h2e2", "h9g7", "h0g2", "i9h9"]), [1, 0]);
    assert_eq!(generations::<Renju>(["H8", "I9", "J10", "G7"]), [1, 0]);
}
