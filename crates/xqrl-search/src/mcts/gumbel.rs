//! Gumbel AlphaZero's search (Danihelka et al. 2022), which improves on the policy even with fewer
//! simulations than there are moves.

use std::collections::VecDeque;

use rand::RngExt;
use xqrl_env::{Evaluation, softmax};
use xqrl_games::{Game, MoverValue, Random};

use super::node::{Node, Proof};
use super::tree::{ROOT, SearchTree};

/// The paper's `c_visit`.
const BASE_VISITS: f32 = 50.0;

/// The options of a [`GumbelSearch`].
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct GumbelSpec {
    /// Those after the root's own evaluation. With 0 the move is drawn from the policy.
    pub simulations: usize,
    /// The most moves of the root that are searched.
    pub candidates: usize,
    /// The paper's `c_scale`: how far the moves' values can overrule the policy.
    pub q_scale: f32,
    /// The moves' values are scaled to 0..1 over their range, or over this one if that is wider.
    pub min_q_range: f32,
}

/// What a [`GumbelSearch`] has found.
#[derive(Clone, Debug, PartialEq)]
pub struct Improvement {
    /// The move to play.
    pub slot: usize,
    /// The improved policy, and the value that it expects, from -1 to 1.
    pub evaluation: Evaluation,
}

/// One position's search. As with a [`SearchTree`], the caller evaluates the leaves.
pub struct GumbelSearch<G: Game> {
    tree: SearchTree<G>,
    spec: GumbelSpec,
    /// For each slot.
    noise: Vec<f32>,
    /// The slots that are not proved to lose, best first, and how many are still in the running.
    ranking: Vec<usize>,
    survivors: usize,
    /// The simulations still to come, as [`halving`] gives them.
    plan: VecDeque<(usize, usize)>,
}

impl<G: Game> GumbelSearch<G> {
    /// Begins the search of a game that is not over.
    pub fn new(game: G, spec: GumbelSpec, random: &mut Random) -> GumbelSearch<G> {
        let gumbel = |_| -(-random.random_range(f32::MIN_POSITIVE..1.0).ln()).ln();
        let noise = game.legal_moves().iter().map(gumbel).collect();
        let tree = SearchTree::new(game, 0.0);
        GumbelSearch { tree, spec, noise, ranking: Vec::new(), survivors: 0, plan: VecDeque::new() }
    }

    /// The next position to [`apply`](Self::apply) an evaluation of; `None` once the search is over.
    pub fn gather(&mut self) -> Option<G::Sample> {
        if self.tree.simulations() == 0 {
            return self.tree.gather(1).pop();
        }
        while !self.tree.is_proven() {
            let &(rank, survivors) = self.plan.front()?;
            if rank == 0 {
                self.keep_best(survivors);
            }
            let rank = rank % self.ranking.len();
            let first = self.tree.nodes[ROOT].children().start + self.ranking[rank];
            let spec = self.spec;
            let select = |tree: &SearchTree<G>, node| match node {
                ROOT => first,
                _ => most_neglected(&tree.nodes, node, spec),
            };
            let leaf = self.tree.simulate(select).flatten();
            // The next move takes a lost one's turn, or a lone defence would seldom be found.
            if is_lost(&self.tree.nodes[first]) {
                self.ranking.remove(rank);
                continue;
            }
            self.plan.pop_front();
            if leaf.is_some() {
                return leaf;
            }
        }
        None
    }

    /// Backs up the evaluation of the position last gathered; see [`SearchTree::apply`].
    pub fn apply(&mut self, evaluation: Evaluation, win_value: f32) {
        self.tree.apply([evaluation], win_value);
        if self.ranking.is_empty() {
            let GumbelSpec { simulations, candidates, .. } = self.spec;
            let moves = &self.tree.nodes[self.tree.nodes[ROOT].children()];
            self.ranking = (0..moves.len()).filter(|&slot| !is_lost(&moves[slot])).collect();
            self.survivors = self.ranking.len();
            self.plan = halving(candidates.min(simulations).clamp(1, self.survivors), simulations);
        }
    }

    /// The result, once [`gather`](Self::gather) has given `None`.
    pub fn finish(&mut self) -> Improvement {
        let nodes = &self.tree.nodes;
        let moves = nodes[ROOT].children();
        if self.tree.is_proven() {
            let best = self.tree.best_child(ROOT).expect("the game is not over");
            let policy = moves.clone().map(|child| f32::from(child == best)).collect();
            let evaluation = Evaluation { policy, value: MoverValue(nodes[best].mean()) };
            return Improvement { slot: best - moves.start, evaluation };
        }
        let values = completed_values(nodes, ROOT);
        let policy = softmax(improved_logits(&nodes[moves], &values, self.spec));
        let value = policy.iter().zip(values).map(|(share, value)| share * value).sum();
        self.keep_best(1);
        Improvement {
            slot: self.ranking[0],
            evaluation: Evaluation { policy, value: MoverValue(value) },
        }
    }

    fn keep_best(&mut self, count: usize) {
        let nodes = &self.tree.nodes;
        let values = completed_values(nodes, ROOT);
        let logits = improved_logits(&nodes[nodes[ROOT].children()], &values, self.spec);
        let score = |&slot: &usize| self.noise[slot] + logits[slot];
        let running = self.survivors.min(self.ranking.len());
        self.ranking[..running].sort_by(|a, b| score(b).total_cmp(&score(a)));
        self.survivors = count;
    }
}

/// Sequential halving: each round has an equal share of the simulations, and the better half of the
/// moves goes on. For each simulation, the rank of its move and the number of moves that are left.
fn halving(mut moves: usize, simulations: usize) -> VecDeque<(usize, usize)> {
    if moves == 1 {
        return vec![(0, 1); simulations.min(1)].into();
    }
    let rounds = moves.next_power_of_two().ilog2() as usize;
    let mut plan = VecDeque::new();
    while plan.len() < simulations {
        let visits = (simulations / (rounds * moves)).max(1);
        plan.extend((0..visits * moves).map(|turn| (turn % moves, moves)));
        moves = (moves / 2).max(2);
    }
    plan.truncate(simulations);
    plan
}

/// The child whose share of the visits is furthest below its share of the improved policy.
fn most_neglected<M>(nodes: &[Node<M>], node: usize, spec: GumbelSpec) -> usize {
    let moves = &nodes[nodes[node].children()];
    let policy = softmax(improved_logits(moves, &completed_values(nodes, node), spec));
    let shortfall = |(child, share): (&Node<M>, f32)| match is_lost(child) {
        true => f32::NEG_INFINITY,
        false => share - child.visits as f32 / nodes[node].visits as f32,
    };
    let shortfalls = nodes[node].children().zip(moves.iter().zip(policy).map(shortfall));
    shortfalls.max_by(|a, b| a.1.total_cmp(&b.1)).expect("a node that is not proven has a move").0
}

/// The value of each of a node's moves. Those that were not visited get a mix of the net's value
/// and the prior's mean over the others. A move that is proved to lose says nothing about them.
fn completed_values<M>(nodes: &[Node<M>], node: usize) -> Vec<f32> {
    let moves = &nodes[nodes[node].children()];
    // Every simulation but the node's own went through a move.
    let own = -nodes[node].sum - moves.iter().map(|child| child.sum).sum::<f32>();
    let visited = moves.iter().filter(|child| child.visits > 0 && !is_lost(child));
    let visits: u32 = visited.clone().map(|child| child.visits).sum();
    let weight: f32 = visited.clone().map(prior).sum();
    let mean: f32 = visited.map(|child| prior(child) / weight * child.mean()).sum();
    let mixed = (own + visits as f32 * mean) / (1 + visits) as f32;
    moves.iter().map(|child| if child.is_known() { child.mean() } else { mixed }).collect()
}

/// The prior's logits, each raised by its move's value: the more visits, the more that counts.
fn improved_logits<M>(moves: &[Node<M>], values: &[f32], spec: GumbelSpec) -> Vec<f32> {
    let most_visits = moves.iter().map(|child| child.visits).max().unwrap_or(0);
    let open = moves.iter().zip(values).filter(|(child, _)| !is_lost(child));
    let (low, high) = open.fold((1.0, -1.0), |(low, high), (_, &q)| (q.min(low), q.max(high)));
    let scale =
        spec.q_scale * (BASE_VISITS + most_visits as f32) / (high - low).max(spec.min_q_range);
    let logit = |(child, value): (&Node<M>, &f32)| match is_lost(child) {
        true => f32::NEG_INFINITY,
        false => prior(child).ln() + scale * value,
    };
    moves.iter().zip(values).map(logit).collect()
}

fn is_lost<M>(child: &Node<M>) -> bool {
    matches!(child.proof, Some(Proof::Loss(_)))
}

/// Never 0, so that its logarithm is finite.
fn prior<M>(child: &Node<M>) -> f32 {
    child.prior.max(1e-30)
}

#[cfg(test)]
mod tests {
    use xqrl_games::renju::Renju;
    use xqrl_games::xiangqi::Xiangqi;
    use xqrl_games::{Seed, testing};

    use super::*;

    const FOUR_MOVES: &str = "5k3/9/9/9/9/9/P8/9/3K5/9 w";
    const PRIOR: [f32; 4] = [0.4, 0.3, 0.2, 0.1];

    fn begin(fen: &str, candidates: usize, simulations: usize, seed: u64) -> GumbelSearch<Xiangqi> {
        let spec = GumbelSpec { simulations, candidates, q_scale: 0.1, min_q_range: 0.01 };
        let game = testing::play(fen, "", Default::default());
        GumbelSearch::new(game, spec, &mut Seed::new(seed).random())
    }

    /// The root has [`PRIOR`] and the value 0. The leaves have `values` in turn, and then 0.
    fn run(search: &mut GumbelSearch<Xiangqi>, values: &[f32]) -> Improvement {
        let mut values = [0.0].iter().chain(values);
        while let Some(leaf) = search.gather() {
            let moves = leaf.board().legal_moves().len();
            let is_root = search.tree.simulations() == 1;
            let policy = if is_root { PRIOR.to_vec() } else { vec![1.0 / moves as f32; moves] };
            let value = MoverValue(*values.next().unwrap_or(&0.0));
            search.apply(Evaluation { policy, value }, 1.0);
        }
        search.finish()
    }

    #[test]
    fn the_target_is_the_prior_raised_by_the_completed_values() {
        // Moves 0 and 2 are worth -1/2 and 1/4, so the others get (0 + 2 * -1/4) / 3. Scaled,
        // that is [0, 4/9, 1, 4/9], or 3/8 of it over a range of 2, and sigma is 5.1 times as much.
        for (range, target, value, neglected) in [
            (0.01, [0.0108, 0.0781, 0.8851, 0.0260], 0.1985, 2),
            (2.0, [0.1487, 0.2609, 0.5034, 0.0870], -0.0065, 1),
        ] {
            let mut search = begin(FOUR_MOVES, 2, 2, 0);
            search.spec.min_q_range = range;
            search.noise = vec![0.0, -9.0, 0.0, 0.0];
            let Improvement { slot, evaluation } = run(&mut search, &[0.5, -0.25]);
            let found = evaluation.policy.iter().chain([&evaluation.value.0]);
            let mut pairs = found.zip(target.into_iter().chain([value]));
            assert!(slot == 2 && pairs.all(|(a, b)| (a - b).abs() < 1e-4), "{evaluation:?}");
            assert_eq!(most_neglected(&search.tree.nodes, ROOT, search.spec), 1 + neglected);
        }
    }

    #[test]
    fn the_better_half_by_noise_logit_and_value_goes_on() {
        for (noise, values, visits, slot) in [
            ([0.0; 4], [0.5, -0.5, -0.4, 0.5], [1, 3, 3, 1], 1),
            ([0.0, 0.0, 0.0, 20.0], [0.5, 0.5, -0.5, -0.4], [1, 3, 1, 3], 3),
        ] {
            let mut search = begin(FOUR_MOVES, 16, 8, 0);
            search.noise = noise.to_vec();
            assert_eq!(run(&mut search, &values).slot, slot);
            let found: Vec<_> = search.tree.root_moves().map(|mv| mv.visits).collect();
            assert_eq!(found, visits);
        }
        let mut visits = [0; 16];
        halving(16, 200).into_iter().for_each(|(rank, _)| visits[rank] += 1);
        assert_eq!(visits, [49, 49, 21, 21, 9, 9, 9, 9, 3, 3, 3, 3, 3, 3, 3, 3]);
    }

    #[test]
    fn the_target_never_expects_less_than_the_prior() {
        for seed in 0..300 {
            let mut random = Seed::new(seed).child(1).random();
            let values = [(); 12].map(|()| random.random_range(-1.0..1.0));
            let mut search = begin(FOUR_MOVES, 2 + seed as usize % 3, seed as usize % 13, seed);
            let improved = run(&mut search, &values).evaluation.value.0;
            let values = completed_values(&search.tree.nodes, ROOT);
            let before: f32 = PRIOR.iter().zip(values).map(|(share, value)| share * value).sum();
            assert!(improved >= before - 1e-6, "{seed}: {improved} < {before}");
        }
    }

    #[test]
    fn without_simulations_the_move_is_drawn_from_the_prior() {
        let mut shares = [0.0; 4];
        (0..4000)
            .for_each(|seed| shares[run(&mut begin(FOUR_MOVES, 4, 0, seed), &[]).slot] += 0.00025);
        assert!(shares.iter().zip(PRIOR).all(|(a, b)| (a - b).abs() < 0.025), "{shares:?}");
    }

    #[test]
    fn a_lone_defence_is_found_among_any_number_of_losing_moves() {
        let mut game = Renju::new(Default::default());
        "H8 G8 I8 A1 J8 A3 K8".split(' ').for_each(|mv| game.play(mv.parse().unwrap()));
        let spec = GumbelSpec { simulations: 2, candidates: 2, q_scale: 0.1, min_q_range: 0.01 };
        let mut search = GumbelSearch::new(game.clone(), spec, &mut Seed::new(0).random());
        while search.gather().is_some() {
            search.apply(Evaluation { policy: vec![0.004; 225], value: MoverValue(0.0) }, 1.0);
        }
        let Improvement { slot, evaluation } = search.finish();
        assert_eq!((game.legal_moves()[slot].to_string(), evaluation.value.0), ("L8".into(), 0.0));
    }

    #[test]
    fn a_mate_is_the_move_and_the_whole_target() {
        let mut search = begin("3k4c/R8/9/9/9/9/9/9/8R/4K4 w", 4, 8, 0);
        let Improvement { slot, evaluation } = run(&mut search, &[]);
        assert_eq!(search.tree.root_moves().nth(slot).unwrap().q, Some(MoverValue(1.0)));
        let total: f32 = evaluation.policy.iter().sum();
        assert_eq!([evaluation.policy[slot], total, evaluation.value.0], [1.0; 3]);
    }
}
