use std::ops::Range;

use xqrl_games::{Outcome, Side};

/// A certain result for the player who moved into a node, and the plies from that move to it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Proof {
    Loss(u16),
    Draw,
    Win(u16),
}

impl Proof {
    /// For a move of `mover`'s that ends the game.
    pub fn of(outcome: Outcome, mover: Side) -> Proof {
        match outcome.winner {
            None => Proof::Draw,
            Some(winner) if winner == mover => Proof::Win(1),
            Some(_) => Proof::Loss(1),
        }
    }

    /// Larger is better: a quick win most, a quick loss least.
    pub fn merit(self) -> i32 {
        match self {
            Proof::Loss(plies) => i32::from(plies) - 0x1_0000,
            Proof::Draw => 0,
            Proof::Win(plies) => 0x1_0000 - i32::from(plies),
        }
    }

    pub fn value(self) -> f32 {
        self.merit().signum() as f32
    }

    pub fn for_previous_mover(self) -> Proof {
        match self {
            Proof::Loss(plies) => Proof::Win(plies.saturating_add(1)),
            Proof::Draw => Proof::Draw,
            Proof::Win(plies) => Proof::Loss(plies.saturating_add(1)),
        }
    }
}

#[derive(Clone)]
pub(super) struct Node<M> {
    /// None at the root.
    pub mv: Option<M>,
    pub prior: f32,
    pub visits: u32,
    /// Simulations that wait for the net. Each is a virtual loss, to send the next one elsewhere.
    pub waiting: u32,
    /// Of the values, for the player who moved into the node.
    pub sum: f32,
    pub proof: Option<Proof>,
    pub children: Range<u32>,
}

impl<M> Node<M> {
    pub fn new(mv: Option<M>, proof: Option<Proof>) -> Node<M> {
        Node { mv, prior: 0.0, visits: 0, waiting: 0, sum: 0.0, proof, children: 0..0 }
    }

    pub fn mean(&self) -> f32 {
        self.proof.map_or(self.sum / self.visits.max(1) as f32, Proof::value)
    }

    /// Whether [`Node::mean`] rests on anything.
    pub fn is_known(&self) -> bool {
        self.visits > 0 || self.proof.is_some()
    }

    pub fn children(&self) -> Range<usize> {
        self.children.start as usize..self.children.end as usize
    }
}
