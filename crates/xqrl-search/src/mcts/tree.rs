//! One game's search tree. A node stands for a line of play, not a position, so the game's own
//! rules judge every repetition.

use std::ops::Range;

use xqrl_env::Evaluation;
use xqrl_games::{Game, MoverValue};

use crate::Assessment;

/// How far below its parent an unvisited move is assumed to be, once the whole policy is tried.
const FIRST_PLAY_REDUCTION: f32 = 0.25;
const ROOT: usize = 0;

/// A certain result for the player who moved into a node, and the plies from that move to it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Proof {
    Loss(u16),
    Draw,
    Win(u16),
}

impl Proof {
    /// Larger is better: a quick win most, a quick loss least.
    fn merit(self) -> i32 {
        match self {
            Proof::Loss(plies) => i32::from(plies) - 0x1_0000,
            Proof::Draw => 0,
            Proof::Win(plies) => 0x1_0000 - i32::from(plies),
        }
    }

    fn value(self) -> f32 {
        self.merit().signum() as f32
    }

    fn for_previous_mover(self) -> Proof {
        match self {
            Proof::Loss(plies) => Proof::Win(plies.saturating_add(1)),
            Proof::Draw => Proof::Draw,
            Proof::Win(plies) => Proof::Loss(plies.saturating_add(1)),
        }
    }
}

#[derive(Clone)]
struct Node<M> {
    /// None at the root.
    mv: Option<M>,
    prior: f32,
    visits: u32,
    /// Descents that wait for the net. Each counts as a loss, to send the next one elsewhere.
    waiting: u32,
    /// Of the values, for the player who moved into the node.
    sum: f32,
    proof: Option<Proof>,
    children: Range<u32>,
}

impl<M> Node<M> {
    fn new(mv: Option<M>, proof: Option<Proof>) -> Node<M> {
        Node { mv, prior: 0.0, visits: 0, waiting: 0, sum: 0.0, proof, children: 0..0 }
    }

    fn mean(&self) -> f32 {
        self.proof.map_or(self.sum / self.visits.max(1) as f32, Proof::value)
    }

    fn children(&self) -> Range<usize> {
        self.children.start as usize..self.children.end as usize
    }
}

/// How a descent ended.
pub(super) enum Descent<G: Game> {
    /// At a new node: the nodes on the way, and the position for the net.
    Leaf(Vec<usize>, G::Sample),
    /// At a certain result, which has been counted.
    Proven,
    /// At a node that already waits for the net.
    Collision,
}

pub(super) struct Tree<G: Game> {
    nodes: Vec<Node<G::Move>>,
}

impl<G: Game> Tree<G> {
    pub fn new() -> Tree<G> {
        Tree { nodes: vec![Node::new(None, None)] }
    }

    /// The part of the tree that lies beyond `moves`, if it has been searched.
    pub fn after(&self, moves: &[G::Move]) -> Option<Tree<G>> {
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
        (nodes.len() > 1).then_some(Tree { nodes })
    }

    pub fn size(&self) -> usize {
        self.nodes.len()
    }

    pub fn root_visits(&self) -> Vec<u32> {
        self.nodes[self.nodes[ROOT].children()].iter().map(|child| child.visits).collect()
    }

    /// Whether the root's result is certain.
    pub fn is_proven(&self) -> bool {
        self.nodes[ROOT].proof.is_some()
    }

    /// Follows PUCT from the root of `game`, which is left as it was.
    pub fn descend(&mut self, game: &mut G, c_puct: f32, banned: &[G::Move]) -> Descent<G> {
        let (mut path, mut at) = (vec![ROOT], ROOT);
        while self.nodes[at].proof.is_none() && self.nodes[at].visits > 0 {
            at = self.select(at, c_puct);
            game.play(self.nodes[at].mv.expect("only the root has no move"));
            path.push(at);
        }
        let is_collision = self.nodes[at].proof.is_none() && self.nodes[at].waiting > 0;
        if self.nodes[at].proof.is_none() && !is_collision {
            self.expand(at, game, if at == ROOT { banned } else { &[] });
        }
        let sample = (self.nodes[at].proof.is_none() && !is_collision).then(|| game.sample());
        path[1..].iter().for_each(|_| _ = game.undo());
        if is_collision {
            return Descent::Collision;
        }
        path.iter().for_each(|&node| self.nodes[node].waiting += 1);
        let Some(proof) = self.nodes[at].proof else {
            return Descent::Leaf(path, sample.expect("an open leaf was sampled"));
        };
        path.iter().rev().skip(1).for_each(|&node| self.try_to_prove(node));
        self.back_up(&path, proof.value());
        Descent::Proven
    }

    /// Takes the net's view of a [`Descent::Leaf`], with a win worth 1.
    pub fn receive(&mut self, path: &[usize], view: &Evaluation, value: MoverValue) {
        let leaf = self.nodes[*path.last().expect("a path starts at the root")].children();
        for (child, &prior) in self.nodes[leaf].iter_mut().zip(&view.policy) {
            child.prior = prior;
        }
        self.back_up(path, value.for_previous_mover().0);
    }

    /// Adds the children, and proves those whose move ends the game. A banned move loses.
    fn expand(&mut self, node: usize, game: &mut G, banned: &[G::Move]) {
        let (first, mover) = (self.nodes.len() as u32, game.side_to_move());
        for slot in 0..game.legal_moves().len() {
            let mv = game.legal_moves()[slot];
            game.play(mv);
            let proof = game.outcome().map(|outcome| match outcome.winner {
                None => Proof::Draw,
                Some(winner) if winner == mover => Proof::Win(1),
                Some(_) => Proof::Loss(1),
            });
            game.undo();
            self.nodes.push(Node::new(
                Some(mv),
                if banned.contains(&mv) { Some(Proof::Loss(0)) } else { proof },
            ));
        }
        self.nodes[node].children = first..self.nodes.len() as u32;
        self.try_to_prove(node);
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
        for &node in path.iter().rev() {
            let node = &mut self.nodes[node];
            (node.visits, node.waiting, node.sum) =
                (node.visits + 1, node.waiting - 1, node.sum + value);
            value = -value;
        }
    }

    fn select(&self, node: usize, c_puct: f32) -> usize {
        let parent = &self.nodes[node];
        let children = &self.nodes[parent.children()];
        let tried: f32 =
            children.iter().filter(|child| child.visits > 0).map(|child| child.prior).sum();
        let unvisited = -parent.mean() - FIRST_PLAY_REDUCTION * tried.sqrt();
        let exploration = c_puct * ((parent.visits + parent.waiting) as f32).sqrt();
        let appeal = |child: &Node<G::Move>| {
            let count = (child.visits + child.waiting) as f32;
            let mean = match child.proof {
                Some(Proof::Loss(_)) => return f32::NEG_INFINITY,
                Some(proof) => proof.value(),
                None if count == 0.0 => unvisited,
                None => (child.sum - child.waiting as f32) / count,
            };
            mean + exploration * child.prior / (1.0 + count)
        };
        let appeals = parent.children().zip(children.iter().map(appeal));
        appeals.max_by(|a, b| a.1.total_cmp(&b.1)).expect("a node that is not proven has a move").0
    }

    /// The move to play from a node: a proven win, else the most visited that is no proven loss.
    fn best_child(&self, node: usize) -> Option<usize> {
        let rank = |&child: &usize| {
            let Node { proof, visits, prior, .. } = self.nodes[child];
            (proof.map_or(0, Proof::merit), visits, prior.to_bits())
        };
        self.nodes[node].children().max_by_key(rank)
    }

    /// The best line, and how it stands for the mover.
    pub fn best_line(&self) -> (Vec<G::Move>, Assessment) {
        let is_known =
            |node: &usize| self.nodes[*node].visits > 0 || self.nodes[*node].proof.is_some();
        let first = self.best_child(ROOT).expect("the root has been expanded");
        let line =
            std::iter::successors(Some(first), |&node| self.best_child(node).filter(is_known));
        let assessment = match self.nodes[first].proof {
            Some(Proof::Win(plies)) => Assessment::WinIn(plies.into()),
            Some(Proof::Loss(plies)) => Assessment::LossIn(plies.into()),
            _ if is_known(&first) => Assessment::of_value(self.nodes[first].mean()),
            _ => Assessment::of_value(-self.nodes[ROOT].mean()),
        };
        (line.filter_map(|node| self.nodes[node].mv).collect(), assessment)
    }
}
