//! Which of the offered positions get a label.

use std::collections::HashSet;
use std::str::FromStr;

use xqrl_games::Game;
use xqrl_records::{Record, label_key, position_key};

use crate::Question;

/// One of several parts that have no position in common. It is parsed from `I/N`, with I from 0.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Shard {
    index: u64,
    count: u64,
}

impl FromStr for Shard {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Shard, Self::Err> {
        let read = |(index, count): (&str, &str)| {
            Some(Shard { index: index.parse().ok()?, count: count.parse().ok()? })
        };
        let shard = text.split_once('/').and_then(read).filter(|shard| shard.index < shard.count);
        shard.ok_or("expected I/N with I below N, as in 0/8")
    }
}

/// Passes on the positions that are wanted, each once. Every offer answers whether to go on.
pub(super) struct PositionFilter<'a, G: Game> {
    pub share: f64,
    pub shard: Shard,
    pub rules: G::Rules,
    /// The keys of the positions that have a label, or have been asked about.
    pub seen: HashSet<u64>,
    /// How many more to pass on, if there is a limit.
    pub remaining: Option<u64>,
    pub ask: &'a mut dyn FnMut(Question<G>) -> bool,
}

impl<G: Game> PositionFilter<'_, G> {
    /// Offers each position of a game; `with_moves`, each with the move that was played there.
    pub fn offer_game(&mut self, record: &Record<G>, with_moves: bool) -> bool {
        let split_key = record.split_key();
        let mut goes_on = true;
        record.replay(self.rules, |game, mv| {
            goes_on = goes_on && self.offer(game, with_moves.then(|| mv.to_string()), split_key);
        });
        goes_on
    }

    pub fn offer(&mut self, game: &G, played: Option<String>, split_key: u64) -> bool {
        if self.remaining == Some(0) {
            return false;
        }
        if !self.selects(position_key(game)) {
            return true;
        }
        let question = Question::new(game, self.rules, played, split_key);
        let Some(question) = question.filter(|new| self.seen.insert(label_key(&new.game))) else {
            return true;
        };
        self.remaining = self.remaining.map(|remaining| remaining - 1);
        (self.ask)(question)
    }

    /// The high bits decide the share, and the low ones the shard.
    fn selects(&self, key: u64) -> bool {
        (key >> 32) as f64 / 2_f64.powi(32) < self.share
            && key % self.shard.count == self.shard.index
    }
}
