//! The net's recent answers, since a search reaches many positions by more than one line.

use std::collections::HashMap;
use std::sync::Arc;

use bytemuck::bytes_of;
use xqrl_env::{Evaluation, Evaluator};
use xqrl_games::Game;

/// A cache that has this many answers, about 10 MB in xiangqi and 35 in Renju, starts anew.
const CAPACITY: usize = 28_000;

/// A net with a memory. The key is all of the net's input, so the answers are the net's own.
pub(super) struct CachedNet<G: Game> {
    net: Arc<dyn Evaluator<G>>,
    answers: HashMap<Box<[u8]>, Evaluation>,
}

impl<G: Game> CachedNet<G> {
    pub fn new(net: Arc<dyn Evaluator<G>>) -> CachedNet<G> {
        CachedNet { net, answers: HashMap::new() }
    }

    pub fn win_value(&self) -> f32 {
        self.net.win_value()
    }

    pub fn evaluate(&mut self, samples: &[G::Sample]) -> Vec<Evaluation> {
        if self.answers.len() >= CAPACITY {
            self.answers.clear();
        }
        let is_new = |sample: &&G::Sample| !self.answers.contains_key(bytes_of(*sample));
        let new: Vec<_> = samples.iter().filter(is_new).copied().collect();
        let keys = new.iter().map(|sample| bytes_of(sample).into());
        self.answers.extend(keys.zip(self.net.evaluate(&new)));
        samples.iter().map(|sample| self.answers[bytes_of(sample)].clone()).collect()
    }
}

#[cfg(test)]
mod tests {
    use std::sync::atomic::Ordering::SeqCst;

    use xqrl_games::xiangqi::{START_FEN, Xiangqi};

    use super::*;
    use crate::testing::PieceCounter;

    #[test]
    fn a_transposition_is_evaluated_once_but_not_a_position_with_another_history() {
        let net = Arc::new(PieceCounter::default());
        let mut cached = CachedNet::<Xiangqi>::new(net.clone());
        let mut asked = |lines: &[&str]| {
            let play = |line: &&str| -> Xiangqi {
                xqrl_games::testing::play(START_FEN, line, Default::default())
            };
            let samples: Vec<_> = lines.iter().map(|line| play(line).sample()).collect();
            let answers = cached.evaluate(&samples);
            assert_eq!(answers, PieceCounter::default().evaluate(&samples));
            net.largest_batch.swap(0, SeqCst)
        };
        assert_eq!(asked(&["", "a3a4 a6a5 c3c4"]), 2);
        assert_eq!(asked(&["h2h9", "c3c4 a6a5 a3a4", ""]), 1);
        assert_eq!(asked(&["a0a1 a9a8 a1a0 a8a9"]), 1);
    }
}
