//! Monte Carlo tree search with PUCT, on a net's priors and values.

mod tree;

use std::collections::HashMap;
use std::sync::Arc;
use std::time::{Duration, Instant};

use rayon::prelude::*;
use xqrl_env::Evaluator;
use xqrl_games::{Game, MoverValue};

use self::tree::{Descent, Tree};
use crate::{Assessment, Forfeit, Limits, MctsSpec, Player, Progress, Turn};

/// A search ends when its tree has this many nodes, which take about 700 MB.
const MAX_NODES: usize = 20_000_000;
const REPORT_INTERVAL: Duration = Duration::from_millis(500);

pub(crate) struct Mcts<G: Game> {
    net: Arc<dyn Evaluator<G>>,
    spec: MctsSpec,
    kept: HashMap<usize, Kept<G>>,
}

/// A seat's last tree, and the game at its root.
struct Kept<G: Game> {
    start: String,
    moves: Vec<G::Move>,
    tree: Tree<G>,
}

/// One game's search.
struct Search<'a, G: Game> {
    turn: Turn<'a, G>,
    start: String,
    tree: Tree<G>,
    limits: Limits,
    simulations: u64,
    /// The paths to the leaves that are with the net.
    waiting: Vec<Vec<usize>>,
}

impl<G: Game> Mcts<G> {
    pub fn new(net: Arc<dyn Evaluator<G>>, spec: &MctsSpec) -> Mcts<G> {
        Mcts { net, spec: spec.clone(), kept: HashMap::new() }
    }

    fn begin<'a>(&mut self, turn: Turn<'a, G>) -> Search<'a, G> {
        let default = MctsSpec::usual_limits();
        let limits = turn.orders.limits_for(self.spec.limits, default);
        // A depth means nothing here, and must not leave the search without an end.
        let has_only_depth = limits.depth.is_some() && Limits { depth: None, ..limits }.is_empty();
        let start = turn.game.start().fen();
        let kept = self
            .kept
            .remove(&turn.seat)
            .filter(|kept| kept.start == start && turn.orders.banned.is_empty());
        let tree =
            kept.and_then(|kept| kept.tree.after(turn.game.moves().strip_prefix(&*kept.moves)?));
        let (tree, limits) =
            (tree.unwrap_or_else(Tree::new), if has_only_depth { default } else { limits });
        Search { turn, start, tree, limits, simulations: 0, waiting: Vec::new() }
    }

    fn finish(&mut self, search: Search<'_, G>, time: Duration) -> G::Move {
        let best = search.report(time);
        let Search { turn, start, tree, .. } = search;
        // Bans are part of a tree, and hold for one search only.
        if turn.orders.banned.is_empty() {
            self.kept.insert(turn.seat, Kept { start, moves: turn.game.moves().to_vec(), tree });
        }
        best
    }
}

impl<G: Game> Player<G> for Mcts<G> {
    fn play(&mut self, turn: Turn<'_, G>) -> Result<G::Move, Forfeit> {
        self.play_all(vec![turn]).remove(0)
    }

    fn play_all(&mut self, turns: Vec<Turn<'_, G>>) -> Vec<Result<G::Move, Forfeit>> {
        let started = Instant::now();
        let mut searches: Vec<_> = turns.into_iter().map(|turn| self.begin(turn)).collect();
        let (mut last_round, mut next_report) = (Duration::ZERO, REPORT_INTERVAL);
        loop {
            let before = started.elapsed();
            // A round cannot be broken off, so none is begun that might overrun.
            let mut active: Vec<_> = searches
                .iter_mut()
                .filter(|search| !search.is_over(before + 2 * last_round))
                .collect();
            if active.is_empty() {
                break;
            }
            let spec = &self.spec;
            let samples: Vec<_> =
                active.par_iter_mut().flat_map_iter(|search| search.gather(spec)).collect();
            let mut views = self.net.evaluate(&samples).into_iter();
            for search in &mut active {
                for (path, view) in search.waiting.drain(..).zip(&mut views) {
                    let value = MoverValue((view.value.0 / self.net.win_value()).clamp(-1.0, 1.0));
                    search.tree.receive(&path, &view, value);
                }
            }
            last_round = started.elapsed() - before;
            if before >= next_report {
                next_report = before + REPORT_INTERVAL;
                active.iter().for_each(|search| _ = search.report(before));
            }
        }
        searches.into_iter().map(|search| Ok(self.finish(search, started.elapsed()))).collect()
    }

    fn new_game(&mut self, seat: usize) {
        self.kept.remove(&seat);
    }
}

impl<G: Game> Search<'_, G> {
    fn is_over(&self, time: Duration) -> bool {
        let Limits { nodes, soft, hard, .. } = self.limits;
        let is_spent = nodes.is_some_and(|limit| self.simulations >= limit)
            || soft.or(hard).is_some_and(|limit| time >= limit)
            || self.turn.orders.cancel.is_requested();
        // A root without moves has nothing to answer with.
        self.tree.size() > 1 && (is_spent || self.tree.is_proven() || self.tree.size() >= MAX_NODES)
    }

    /// Descends until it has a batch of leaves, and returns their positions.
    fn gather(&mut self, spec: &MctsSpec) -> Vec<G::Sample> {
        let left = self
            .limits
            .nodes
            .map_or(u64::MAX, |limit| limit.saturating_sub(self.simulations).max(1));
        // While the tree is small, each answer changes where the next descent should go.
        let batch = (spec.batch as u64).min(left).min(1 + self.simulations / 4);
        let mut samples = Vec::new();
        for _ in 0..batch {
            match self.tree.descend(self.turn.game, spec.c_puct, &self.turn.orders.banned) {
                Descent::Leaf(path, sample) => {
                    self.waiting.push(path);
                    samples.push(sample);
                }
                Descent::Proven => {}
                Descent::Collision => break,
            }
            self.simulations += 1;
        }
        samples
    }

    /// Reports the best line, and returns its first move.
    fn report(&self, time: Duration) -> G::Move {
        let (pv, score) = self.tree.best_line();
        let best = pv[0];
        (self.turn.orders.report)(&Progress {
            depth: pv.len() as u32,
            score: Some(score),
            nodes: self.simulations,
            time,
            pv,
        });
        best
    }
}

/// Searches a game that is not over, and returns each legal move's visits and the assessment.
/// No move may be banned.
pub fn root_visits<G: Game>(
    net: Arc<dyn Evaluator<G>>,
    spec: &MctsSpec,
    turn: Turn<'_, G>,
) -> (Vec<u32>, Assessment) {
    let (mut mcts, seat) = (Mcts::new(net, spec), turn.seat);
    drop(mcts.play(turn));
    let tree = &mcts.kept[&seat].tree;
    (tree.root_visits(), tree.best_line().1)
}
