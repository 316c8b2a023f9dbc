//! Past versions of the net.

use std::collections::VecDeque;

use rand::seq::IteratorRandom;
use xqrl_games::{Seed, Side};
use xqrl_net::JointPolicyValueNet;

use super::settings::PoolBy;
use crate::driver::PastNet;

/// Recent nets to play against, so that the learner keeps beating what it used to be.
#[derive(Default)]
pub(super) struct Pool {
    /// Oldest first.
    pub nets: VecDeque<PastNet>,
}

impl Pool {
    pub fn add(&mut self, net: PastNet, size: usize) {
        self.nets.push_back(net);
        self.nets.drain(..self.nets.len().saturating_sub(size));
    }

    /// One opponent for a whole rollout: several would split its batches into small ones.
    pub fn draw(&self, seed: Seed) -> Option<&JointPolicyValueNet> {
        self.nets.iter().choose(&mut seed.random()).map(|past| &past.net)
    }
}

/// Where a past net moves in a rollout.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Turns {
    /// For one side, in this share of the games. The side alternates from game to game.
    InShare(f64),
    /// At every second step, in all games.
    EverySecondStep,
}

impl Turns {
    /// `None` if the learner plays this update alone.
    pub fn in_update(update: i64, share: f64, by: PoolBy) -> Option<Turns> {
        match by {
            PoolBy::Game => (share > 0.0).then_some(Turns::InShare(share)),
            PoolBy::Update => place_among(update as usize, share).map(|_| Turns::EverySecondStep),
        }
    }

    /// The first `step` is 1.
    pub fn has(self, game: usize, mover: Side, step: usize) -> bool {
        match self {
            Turns::InShare(share) => {
                place_among(game, share).is_some_and(|place| Side::BOTH[place % 2] == mover)
            }
            Turns::EverySecondStep => step.is_multiple_of(2),
        }
    }
}

/// The place of `number` among an evenly spread `share` of all numbers, if it is one of them.
fn place_among(number: usize, share: f64) -> Option<usize> {
    let before = |number: usize| (number as f64 * share) as usize;
    (before(number + 1) > before(number)).then(|| before(number))
}
