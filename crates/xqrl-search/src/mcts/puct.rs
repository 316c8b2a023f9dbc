//! PUCT with implicit minimax backups (Lanctot et al., 2014): which move to search, and to play.

use xqrl_env::softmax;

use super::MctsSpec;
use super::node::{Node, Proof};

/// The move that is played has the largest `visits * exp(value / VALUE_SCALE)`, since a refutation
/// shows in the value long before it does in the visits.
const VALUE_SCALE: f32 = 0.1;
/// The value of a move that has less than this share of the most visits is not trusted.
const LEAST_VISIT_SHARE: f32 = 0.1;

/// A tree's constants. [`MctsSpec`] explains them.
#[derive(Clone, Copy)]
pub(super) struct Puct {
    pub c_puct: f32,
    pub first_play: f32,
    pub policy_temperature: f32,
    pub minimax: f32,
}

impl Puct {
    pub fn of(spec: &MctsSpec) -> Puct {
        let MctsSpec { c_puct, first_play, policy_temperature, minimax, .. } = *spec;
        Puct { c_puct, first_play, policy_temperature, minimax }
    }

    /// With no temperature and no minimax.
    pub fn plain(c_puct: f32) -> Puct {
        let first_play = MctsSpec::DEFAULT_FIRST_PLAY;
        Puct { c_puct, first_play, policy_temperature: 1.0, minimax: 0.0 }
    }

    pub fn priors(self, policy: Vec<f32>) -> Vec<f32> {
        match self.policy_temperature {
            1.0 => policy,
            temperature => softmax(policy.iter().map(|share| share.ln() / temperature).collect()),
        }
    }

    /// For the player who moved into the node.
    pub fn value<M>(self, node: &Node<M>) -> f32 {
        node.mean() + self.minimax * (node.minimax() - node.mean())
    }

    /// The one of a node's `children` that the next simulation goes through.
    pub fn select<M>(self, parent: &Node<M>, children: &[Node<M>]) -> usize {
        let tried: f32 =
            children.iter().filter(|child| child.visits > 0).map(|child| child.prior).sum();
        let unvisited = -self.value(parent) - self.first_play * tried.sqrt();
        let exploration = self.c_puct * ((parent.visits + parent.waiting) as f32).sqrt();
        let score = |child: &Node<M>| {
            let count = (child.visits + child.waiting) as f32;
            let value = match child.proof {
                Some(Proof::Loss(_)) => return f32::NEG_INFINITY,
                Some(proof) => proof.value(),
                None if count == 0.0 => unvisited,
                None => (self.value(child) * child.visits as f32 - child.waiting as f32) / count,
            };
            value + exploration * child.prior / (1.0 + count)
        };
        let scores = children.iter().map(score).enumerate();
        scores.max_by(|a, b| a.1.total_cmp(&b.1)).expect("a node that is not proven has a move").0
    }

    /// The one of `moves` to play. Proofs come first, and the prior breaks ties.
    pub fn choose<M>(self, moves: &[Node<M>]) -> Option<usize> {
        let merit = |node: &Node<M>| node.proof.map_or(0, Proof::merit);
        let (_, most) = moves.iter().map(|node| (merit(node), node.visits)).max()?;
        let rank = |node: &Node<M>| {
            let visits = node.visits as f32;
            let is_trusted = visits >= LEAST_VISIT_SHARE * most as f32;
            let weight = visits * (self.value(node) / VALUE_SCALE).exp();
            // Floats that are not negative are in the order of their bits.
            (merit(node), is_trusted, weight.to_bits(), node.prior.to_bits())
        };
        (0..moves.len()).max_by_key(|&slot| rank(&moves[slot]))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn node(visits: u32, mean: f32, backed_up: f32) -> Node<()> {
        let sum = mean * visits as f32;
        Node { prior: 0.5, visits, sum, backed_up, ..Node::new(None, None) }
    }

    #[test]
    fn a_refuted_move_is_left_although_its_mean_is_still_the_better() {
        let (parent, moves) = (node(41, -0.3, 0.0), [node(20, 0.5, -0.5), node(20, 0.1, 0.1)]);
        let select = |minimax| Puct { minimax, ..Puct::plain(1.0) }.select(&parent, &moves);
        assert_eq!([0.0, 0.3, 0.5].map(select), [0, 0, 1]);
    }

    #[test]
    fn a_better_value_outweighs_more_visits_unless_it_rests_on_few() {
        let choose = |(value, rivals_visits)| {
            Puct::plain(1.0).choose(&[node(rivals_visits, 0.0, 0.0), node(10, value, 0.0)]).unwrap()
        };
        assert_eq!([(0.1, 20), (0.1, 30), (0.9, 90), (0.9, 110)].map(choose), [1, 0, 1, 0]);
    }

    #[test]
    fn a_temperature_of_two_takes_the_root_of_the_odds() {
        let puct = Puct { policy_temperature: 2.0, ..Puct::plain(1.0) };
        let percent =
            puct.priors(vec![0.9, 0.1, 0.0]).into_iter().map(|share| (share * 100.0).round());
        assert_eq!(percent.collect::<Vec<_>>(), [75.0, 25.0, 0.0]);
    }
}
