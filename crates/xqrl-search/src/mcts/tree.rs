use std::collections::VecDeque;

use xqrl_env::Evaluation;
use xqrl_games::{Game, MoverValue};

use super::node::{Node, Proof};
use super::puct::Puct;
use crate::Assessment;

pub(super) const ROOT: usize = 0;

/// One game's PUCT search. It never calls a net: [`gather`](SearchTree::gather) hands out the
/// positions that it wants evaluated, and [`apply`](SearchTree::apply) takes the answers. So one
/// loop can fill a batch from many trees.
///
/// A node stands for a line of play, not a position, so the game's own rules judge every
/// repetition. Wins, draws and losses that are certain are proved up the tree.
///
/// ```
/// use xqrl_env::Evaluation;
/// use xqrl_games::xiangqi::{Rules, Sample, Xiangqi};
/// use xqrl_games::{Game, MoverValue};
/// use xqrl_search::SearchTree;
///
/// // In place of a net: an even policy and no opinion.
/// let evaluate = |sample: &Sample| {
///     let moves = sample.board().legal_moves().len();
///     Evaluation { policy: vec![1.0 / moves as f32; moves], value: MoverValue(0.0) }
/// };
/// let start = Xiangqi::new(Rules::default());
/// let after = |&mv| {
///     let mut game = start.clone();
///     game.play(mv);
///     SearchTree::new(game, 1.5)
/// };
/// let mut trees: Vec<_> = start.legal_moves().iter().map(after).collect();
///
/// for _ in 0..20 {
///     let batch: Vec<Sample> = trees.iter_mut().flat_map(|tree| tree.gather(1)).collect();
///     let mut evaluations = batch.iter().map(evaluate);
///     trees.iter_mut().for_each(|tree| tree.apply(&mut evaluations, 1.0));
/// }
///
/// // The first simulation evaluates the root, and each other one visits a move.
/// let visits: u32 = trees[0].root_moves().map(|root_move| root_move.visits).sum();
/// assert_eq!(visits, 19);
/// ```
pub struct SearchTree<G: Game> {
    /// The game at the root.
    game: G,
    puct: Puct,
    /// Moves of the root that count as lost.
    banned: Vec<G::Move>,
    pub(super) nodes: Vec<Node<G::Move>>,
    /// The path to each leaf that waits for its evaluation, oldest first.
    waiting: VecDeque<Vec<usize>>,
    simulations: u64,
}

/// What a [`SearchTree`] knows about one move of its root.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct RootMove<M> {
    /// The move.
    pub mv: M,
    /// The net's probability for it; 0 if the root was [proved](SearchTree::is_proven) without the net.
    pub prior: f32,
    /// The simulations that went through it.
    pub visits: u32,
    /// Their mean value for the root's mover, from -1 to 1, or the result if that is proved.
    /// `None` for a move that is neither visited nor proved.
    pub q: Option<MoverValue>,
}

impl<G: Game> SearchTree<G> {
    /// A tree that has searched nothing. `c_puct` is the weight of exploration.
    pub fn new(game: G, c_puct: f32) -> SearchTree<G> {
        SearchTree::with(game, Puct::plain(c_puct), Vec::new())
    }

    /// A new tree that never chooses one of the `banned` moves.
    pub(super) fn with(game: G, puct: Puct, banned: Vec<G::Move>) -> SearchTree<G> {
        // A game that has ended by repetition still has moves, and may be asked for one.
        let outcome = game.outcome().filter(|_| game.legal_moves().is_empty());
        let proof = outcome.map(|outcome| Proof::of(outcome, !game.side_to_move()));
        let nodes = vec![Node::new(None, proof)];
        SearchTree { game, puct, banned, nodes, waiting: VecDeque::new(), simulations: 0 }
    }

    /// A tree for `game`. If that continues this tree's game and no leaf is waiting, it starts
    /// with what has been searched beyond the moves between them.
    pub fn reuse_for(&self, game: G) -> SearchTree<G> {
        let subtree = self.subtree_at(&game);
        let new = SearchTree::with(game, self.puct, Vec::new());
        SearchTree { nodes: subtree.unwrap_or(new.nodes), ..new }
    }

    /// Runs up to `simulations` simulations, and returns the positions of the new leaves.
    ///
    /// A simulation that ends in a certain result needs no evaluation, and is backed up at once.
    /// One that reaches a leaf which is already waiting is not counted, and ends the gathering.
    pub fn gather(&mut self, simulations: usize) -> Vec<G::Sample> {
        let simulations = (0..simulations).map_while(|_| self.simulate(SearchTree::puct));
        simulations.flatten().collect()
    }

    /// One simulation, in which `select` picks a child of each visited node. It gives the position
    /// of its leaf, if that needs an evaluation, or `None` if the leaf is already waiting for one.
    pub(super) fn simulate(
        &mut self,
        select: impl Fn(&Self, usize) -> usize,
    ) -> Option<Option<G::Sample>> {
        let mut path = vec![ROOT];
        let mut leaf = ROOT;
        while self.nodes[leaf].proof.is_none() && self.nodes[leaf].visits > 0 {
            leaf = select(self, leaf);
            path.push(leaf);
        }
        let sample = match self.nodes[leaf] {
            Node { proof: Some(_), .. } => None,
            Node { waiting: 0, .. } => self.expand(&path, leaf),
            _ => return None,
        };
        self.simulations += 1;
        path.iter().for_each(|&node| self.nodes[node].waiting += 1);
        match self.nodes[leaf].proof {
            Some(proof) => {
                path.iter().rev().skip(1).for_each(|&node| self.try_to_prove(node));
                self.back_up(&path, proof.value());
            }
            None => self.waiting.push_back(path),
        }
        Some(sample)
    }

    /// Backs up an evaluation for each position that [`gather`](SearchTree::gather) has handed out,
    /// in that order. It takes no more than those, so trees can share one iterator.
    ///
    /// `win_value` is the net's [`Evaluator::win_value`](xqrl_env::Evaluator::win_value).
    pub fn apply(&mut self, evaluations: impl IntoIterator<Item = Evaluation>, win_value: f32) {
        for Evaluation { policy, value } in evaluations.into_iter().take(self.waiting.len()) {
            let path = self.waiting.pop_front().expect("each evaluation has a waiting leaf");
            let children = self.nodes[path[path.len() - 1]].children();
            for (child, prior) in self.nodes[children].iter_mut().zip(self.puct.priors(policy)) {
                child.prior = prior;
            }
            let value = MoverValue((value.0 / win_value).clamp(-1.0, 1.0));
            self.back_up(&path, value.for_previous_mover().0);
        }
    }

    /// The root's value for its mover, from -1 to 1: the mean of the simulations, or the result if
    /// that is proved. `None` until there is either.
    pub fn value(&self) -> Option<MoverValue> {
        let root = &self.nodes[ROOT];
        root.is_known().then(|| MoverValue(-root.mean()))
    }

    /// The simulations that have been gathered, without those of a tree that was reused.
    pub fn simulations(&self) -> u64 {
        self.simulations
    }

    /// The number of nodes.
    pub fn size(&self) -> usize {
        self.nodes.len()
    }

    /// Whether the root's result is certain, so that more simulations change nothing.
    ///
    /// The visits are then no policy: with a mate in one, every move has 0 visits and a prior of 0.
    /// Self-play must take the first move of [`best_line`](SearchTree::best_line) as both its move
    /// and its policy target. [`value`](SearchTree::value) is then exact.
    pub fn is_proven(&self) -> bool {
        self.nodes[ROOT].proof.is_some()
    }

    /// The root's legal moves in slot order; none before the first simulation. Ask
    /// [`is_proven`](SearchTree::is_proven) before making a policy of their visits.
    pub fn root_moves(&self) -> impl Iterator<Item = RootMove<G::Move>> {
        self.nodes[self.nodes[ROOT].children()].iter().filter_map(|node| {
            let q = node.is_known().then(|| MoverValue(node.mean()));
            Some(RootMove { mv: node.mv?, prior: node.prior, visits: node.visits, q })
        })
    }

    /// The best line, which starts with the move to play, and how it stands for the mover.
    /// `None` while there are no [`root_moves`](SearchTree::root_moves).
    pub fn best_line(&self) -> Option<(Vec<G::Move>, Assessment)> {
        Some(self.line_from(self.best_child(ROOT)?))
    }

    /// The lines of the other moves that have been searched, the most visited first.
    pub(super) fn other_lines(&self) -> impl Iterator<Item = (Vec<G::Move>, Assessment)> {
        let best = self.best_child(ROOT);
        let is_other = |&child: &usize| {
            let node = &self.nodes[child];
            Some(child) != best
                && node.is_known()
                && node.mv.is_some_and(|mv| !self.banned.contains(&mv))
        };
        let mut children: Vec<_> = self.nodes[ROOT].children().filter(is_other).collect();
        let standing = |node: &Node<_>| (node.proof.map_or(0, Proof::merit), node.visits);
        children.sort_by_key(|&child| std::cmp::Reverse(standing(&self.nodes[child])));
        children.into_iter().map(|child| self.line_from(child))
    }

    fn line_from(&self, first: usize) -> (Vec<G::Move>, Assessment) {
        let next =
            |&node: &usize| self.best_child(node).filter(|&child| self.nodes[child].is_known());
        let line = std::iter::successors(Some(first), next);
        let assessment = match self.nodes[first].proof {
            Some(Proof::Win(plies)) => Assessment::WinIn(plies.into()),
            Some(Proof::Loss(plies)) => Assessment::LossIn(plies.into()),
            _ if self.nodes[first].is_known() => {
                Assessment::of_value(self.puct.value(&self.nodes[first]))
            }
            _ => Assessment::of_value(-self.nodes[ROOT].mean()),
        };
        (line.filter_map(|node| self.nodes[node].mv).collect(), assessment)
    }

    /// The child that PUCT selects.
    fn puct(&self, node: usize) -> usize {
        let children = self.nodes[node].children();
        children.start + self.puct.select(&self.nodes[node], &self.nodes[children])
    }

    /// Adds a leaf's children, and proves those whose move ends the game. Returns its position,
    /// unless that proves the leaf too.
    fn expand(&mut self, path: &[usize], leaf: usize) -> Option<G::Sample> {
        let line: Vec<_> = path.iter().filter_map(|&node| self.nodes[node].mv).collect();
        let mut game = self.game.clone();
        game.play_line(&line);
        let mover = game.side_to_move();
        let first = self.nodes.len();
        self.nodes.extend(game.legal_moves().iter().map(|&mv| Node::new(Some(mv), None)));
        for child in &mut self.nodes[first..] {
            child.proof = child.mv.and_then(|mv| match leaf {
                ROOT if self.banned.contains(&mv) => Some(Proof::Loss(0)),
                _ => game.outcome_after(mv).map(|outcome| Proof::of(outcome, mover)),
            });
        }
        self.nodes[leaf].children = first as u32..self.nodes.len() as u32;
        self.try_to_prove(leaf);
        self.nodes[leaf].proof.is_none().then(|| game.sample())
    }

    /// A node is decided by one winning move, or once all its moves are.
    fn try_to_prove(&mut self, node: usize) {
        let children = &self.nodes[self.nodes[node].children()];
        let best =
            children.iter().filter_map(|child| child.proof).max_by_key(|proof| proof.merit());
        if matches!(best, Some(Proof::Win(_))) || children.iter().all(|child| child.proof.is_some())
        {
            self.nodes[node].proof = best.map(Proof::for_previous_mover);
        }
    }

    fn back_up(&mut self, path: &[usize], mut value: f32) {
        for &index in path.iter().rev() {
            let node = &self.nodes[index];
            let (net_value, backed_up) = match node.visits {
                0 => (value, value),
                _ => (node.net_value, node.minimax_of(&self.nodes[node.children()])),
            };
            let node = &mut self.nodes[index];
            (node.net_value, node.backed_up) = (net_value, backed_up);
            node.visits += 1;
            node.waiting -= 1;
            node.sum += value;
            value = -value;
        }
    }

    /// The move to play from a node.
    pub(super) fn best_child(&self, node: usize) -> Option<usize> {
        let children = self.nodes[node].children();
        Some(children.start + self.puct.choose(&self.nodes[children])?)
    }

    /// The nodes from `game`'s position on, if that has been searched.
    fn subtree_at(&self, game: &G) -> Option<Vec<Node<G::Move>>> {
        if !self.waiting.is_empty() || game.start().fen() != self.game.start().fen() {
            return None;
        }
        let moves = game.moves().strip_prefix(self.game.moves())?;
        let child = |node: usize, mv: &G::Move| {
            self.nodes[node].children().find(|&child| self.nodes[child].mv == Some(*mv))
        };
        let root = &self.nodes[moves.iter().try_fold(ROOT, child)?];
        let mut nodes = vec![Node { mv: None, ..root.clone() }];
        let mut next = 0;
        while let Some(children) = nodes.get(next).map(Node::children) {
            nodes[next].children = nodes.len() as u32..(nodes.len() + children.len()) as u32;
            nodes.extend_from_slice(&self.nodes[children]);
            next += 1;
        }
        (nodes.len() > 1).then_some(nodes)
    }
}
