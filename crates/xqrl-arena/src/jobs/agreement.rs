//! How often a player chooses the move that a record has.

use rayon::prelude::*;
use serde::Serialize;
use xqrl_games::{Game, Seed};
use xqrl_records::Record;
use xqrl_search::{Orders, Turn};

use super::Result;
use crate::Contestant;

/// A player's agreement with the records so far.
#[derive(Clone, Copy, Debug, Default, Serialize)]
pub struct Agreement {
    positions: usize,
    #[serde(skip)]
    matched: usize,
    top1: f64,
}

impl Agreement {
    /// Asks the player for its move in every position of `records`.
    pub fn add<G: Game>(
        &mut self,
        contestant: &Contestant<G>,
        records: &[&Record<G>],
    ) -> Result<()> {
        let matched = records.par_iter().map(|record| matched_moves(contestant, record));
        self.matched += matched.sum::<Result<usize, _>>()?;
        self.positions += records.iter().map(|record| record.moves().len()).sum::<usize>();
        self.top1 = self.matched as f64 / self.positions.max(1) as f64;
        Ok(())
    }
}

fn matched_moves<G: Game>(contestant: &Contestant<G>, record: &Record<G>) -> Result<usize> {
    let mut player = contestant.player()?;
    let mut game = record.start(G::Rules::default());
    let random = &mut Seed::new(record.split_key()).random();
    let orders = &Orders::default();
    let mut matched = 0;
    for &played in record.moves() {
        let chosen = player.play(Turn { game: &mut game, seat: 0, random, orders })?;
        matched += usize::from(chosen == played);
        game.play(played);
    }
    Ok(matched)
}
