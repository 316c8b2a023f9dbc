use std::collections::HashMap;
use std::sync::Arc;
use std::time::{Duration, Instant};

use rayon::prelude::*;
use xqrl_env::Evaluator;
use xqrl_games::Game;

use super::cache::CachedNet;
use super::puct::Puct;
use super::{MctsSpec, SearchTree};
use crate::{Assessment, Forfeit, Limits, Orders, Player, Progress, Turn};

/// A search ends when its tree has this many nodes, which take about 800 MB.
const MAX_NODES: usize = 20_000_000;
const REPORT_INTERVAL: Duration = Duration::from_millis(500);

/// The player that drives a [`SearchTree`] for each of its games, all from one batch.
pub struct Mcts<G: Game> {
    net: CachedNet<G>,
    spec: MctsSpec,
    /// Each seat's last tree.
    trees: HashMap<usize, SearchTree<G>>,
}

/// One turn's search.
struct Search<'a, G: Game> {
    tree: SearchTree<G>,
    seat: usize,
    orders: &'a Orders<G>,
    limits: Limits,
}

impl<G: Game> Mcts<G> {
    /// A player that has searched nothing. The caller has loaded the `net` that `spec` names.
    pub fn new(net: Arc<dyn Evaluator<G>>, spec: &MctsSpec) -> Mcts<G> {
        Mcts { net: CachedNet::new(net), spec: spec.clone(), trees: HashMap::new() }
    }

    fn begin<'a>(&mut self, turn: Turn<'a, G>) -> Search<'a, G> {
        let Turn { game, seat, orders, .. } = turn;
        let tree = match self.trees.remove(&seat) {
            Some(last) if orders.banned.is_empty() => last.reuse_for(game.clone()),
            _ => SearchTree::with(game.clone(), Puct::of(&self.spec), orders.banned.clone()),
        };
        let defaults = MctsSpec::default_limits();
        let limits = orders.limits_for(self.spec.limits, defaults);
        // A depth means nothing here, and must not leave the search without an end.
        let has_only_depth = limits.depth.is_some() && Limits { depth: None, ..limits }.is_empty();
        Search { tree, seat, orders, limits: if has_only_depth { defaults } else { limits } }
    }

    /// Gathers, evaluates and applies until every search is over.
    fn run(&mut self, searches: &mut [Search<'_, G>], started: Instant) {
        let batch = self.spec.batch;
        let mut last_round = Duration::ZERO;
        let mut next_report = REPORT_INTERVAL;
        loop {
            let time = started.elapsed();
            // A round cannot be broken off, so none is begun that might overrun.
            let end = time + 2 * last_round;
            let mut active: Vec<_> = searches.iter_mut().filter(|it| !it.is_over(end)).collect();
            if active.is_empty() {
                return;
            }
            let samples: Vec<_> =
                active.par_iter_mut().flat_map_iter(|search| search.gather(batch)).collect();
            let mut evaluations = self.net.evaluate(&samples).into_iter();
            for search in &mut active {
                search.tree.apply(&mut evaluations, self.net.win_value());
            }
            // A round that the cache answered says little about the next.
            last_round = (started.elapsed() - time).max(last_round * 3 / 4);
            if time >= next_report {
                next_report = time + REPORT_INTERVAL;
                active.iter().for_each(|search| _ = search.report(time));
            }
        }
    }
}

impl<G: Game> Player<G> for Mcts<G> {
    fn play(&mut self, turn: Turn<'_, G>) -> Result<G::Move, Forfeit> {
        self.play_all(vec![turn]).remove(0)
    }

    fn play_all(&mut self, turns: Vec<Turn<'_, G>>) -> Vec<Result<G::Move, Forfeit>> {
        let started = Instant::now();
        let mut searches: Vec<_> = turns.into_iter().map(|turn| self.begin(turn)).collect();
        self.run(&mut searches, started);
        let finish = |search: Search<'_, G>| {
            let (best, _) = search.report(started.elapsed());
            // Bans are part of a tree, and hold for one search only.
            if search.orders.banned.is_empty() {
                self.trees.insert(search.seat, search.tree);
            }
            Ok(best)
        };
        searches.into_iter().map(finish).collect()
    }

    fn new_game(&mut self, seat: usize) {
        self.trees.remove(&seat);
    }
}

impl<G: Game> Search<'_, G> {
    fn is_over(&self, time: Duration) -> bool {
        let Limits { nodes, soft, hard, .. } = self.limits;
        let is_spent = nodes.is_some_and(|limit| self.tree.simulations() >= limit)
            || soft.or(hard).is_some_and(|limit| time >= limit)
            || self.orders.cancel.is_requested()
            || self.tree.size() >= MAX_NODES;
        // A root that has not been expanded has no move to answer with.
        self.tree.is_proven() || (is_spent && self.tree.size() > 1)
    }

    fn gather(&mut self, batch: usize) -> Vec<G::Sample> {
        let done = self.tree.simulations();
        let left = self.limits.nodes.map_or(u64::MAX, |limit| limit.saturating_sub(done));
        // While the tree is small, each answer changes where the next simulation should go.
        let simulations = (batch as u64).min(left).min(1 + done / 32).max(1);
        self.tree.gather(simulations as usize)
    }

    /// Reports the best line, and returns its first move and its score.
    fn report(&self, time: Duration) -> (G::Move, Assessment) {
        let (pv, score) = self.tree.best_line().expect("a turn has an allowed move");
        let best = pv[0];
        let nodes = self.tree.simulations();
        let others = std::iter::once_with(|| self.tree.other_lines()).flatten();
        let lines = [(pv, score)].into_iter().chain(others).take(self.orders.lines);
        for (rank, (pv, score)) in lines.enumerate() {
            let depth = pv.len() as u32;
            (self.orders.report)(&Progress { rank, depth, score: Some(score), nodes, time, pv });
        }
        (best, score)
    }
}

/// Searches one turn, and returns each legal move's visits and the assessment.
pub fn root_visits<G: Game>(
    net: Arc<dyn Evaluator<G>>,
    spec: &MctsSpec,
    turn: Turn<'_, G>,
) -> (Vec<u32>, Assessment) {
    let started = Instant::now();
    let mut mcts = Mcts::new(net, spec);
    let mut search = mcts.begin(turn);
    mcts.run(std::slice::from_mut(&mut search), started);
    let (_, score) = search.report(started.elapsed());
    (search.tree.root_moves().map(|root_move| root_move.visits).collect(), score)
}
