//! What this crate's tests share with those of the crates above it.

use std::sync::atomic::{AtomicUsize, Ordering::SeqCst};

use xqrl_env::{Evaluation, Evaluator};
use xqrl_games::MoverValue;
use xqrl_games::xiangqi::{Sample, Xiangqi};

/// Stands in for a net: no opinion about moves, and a value that counts pieces.
#[derive(Default)]
pub struct PieceCounter {
    /// The most positions that it was given at once.
    pub largest_batch: AtomicUsize,
}

impl Evaluator<Xiangqi> for PieceCounter {
    fn evaluate(&self, samples: &[Sample]) -> Vec<Evaluation> {
        self.largest_batch.fetch_max(samples.len(), SeqCst);
        let evaluate = |sample: &Sample| {
            let board = sample.board();
            let count = |side| board.of_side(side).len() as f32;
            let lead = count(board.side_to_move()) - count(!board.side_to_move());
            let moves = board.legal_moves().len();
            let value = MoverValue(10.0 * (lead / 3.0).tanh());
            Evaluation { policy: vec![1.0 / moves as f32; moves], value }
        };
        samples.iter().map(evaluate).collect()
    }

    fn win_value(&self) -> f32 {
        10.0
    }
}
