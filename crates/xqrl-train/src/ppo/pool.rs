//! Past versions of the net.

use std::collections::VecDeque;

use rand::seq::IteratorRandom;
use xqrl_games::Seed;
use xqrl_net::JointPolicyValueNet;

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
