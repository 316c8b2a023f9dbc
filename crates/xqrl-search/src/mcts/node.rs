use std::ops::Range;

use xqrl_games::{Outcome, Side};

/// The weight of the net's value in a minimax value, while all of the prior is untried.
const UNTRIED_WEIGHT: f32 = 0.3;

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
    /// The first of those values.
    pub net_value: f32,
    /// The latest [`Node::minimax_of`] its children.
    pub backed_up: f32,
    pub proof: Option<Proof>,
    pub children: Range<u32>,
}

impl<M> Node<M> {
    pub fn new(mv: Option<M>, proof: Option<Proof>) -> Node<M> {
        let [prior, sum, net_value, backed_up] = [0.0; 4];
        Node { mv, prior, visits: 0, waiting: 0, sum, net_value, backed_up, proof, children: 0..0 }
    }

    pub fn mean(&self) -> f32 {
        self.proof.map_or(self.sum / self.visits.max(1) as f32, Proof::value)
    }

    /// The value if both sides follow the best line that has been found.
    pub fn minimax(&self) -> f32 {
        self.proof.map_or(self.backed_up, Proof::value)
    }

    /// The value after the best reply that is known. An untried reply may be stronger, so a lower
    /// value from the net pulls that down.
    pub fn minimax_of(&self, children: &[Node<M>]) -> f32 {
        let known = children.iter().filter(|child| child.is_known());
        let best = -known.clone().map(Node::minimax).fold(-1.0, f32::max);
        let untried = 1.0 - known.map(|child| child.prior).sum::<f32>();
        best + UNTRIED_WEIGHT * untried * (self.net_value - best).min(0.0)
    }

    /// Whether [`Node::mean`] rests on anything.
    pub fn is_known(&self) -> bool {
        self.visits > 0 || self.proof.is_some()
    }

    pub fn children(&self) -> Range<usize> {
        self.children.start as usize..self.children.end as usize
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_minimax_value_is_the_best_known_replys_and_only_lowered_by_the_nets() {
        let new = |proof| Node::<()> { prior: 0.25, ..Node::new(None, proof) };
        let visited = |backed_up| Node { visits: 1, backed_up, ..new(None) };
        let percent = |net_value, replies: &[Node<()>]| {
            (100.0 * Node { net_value, ..new(None) }.minimax_of(replies)).round()
        };
        let replies = [visited(-0.8), visited(-0.4), new(None), new(None)];
        assert_eq!(percent(0.9, &replies), 40.0);
        // Half of the prior is untried: 0.4 - 0.3 * 0.5 * 0.4.
        assert_eq!(percent(0.0, &replies), 34.0);
        assert_eq!(percent(0.0, &[visited(-0.8), new(Some(Proof::Draw))]), 0.0);
    }
}
