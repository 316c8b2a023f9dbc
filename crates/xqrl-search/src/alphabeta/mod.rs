//! Alpha-beta: iterative deepening on any number of threads, which share only their table.

mod history;
mod node;
mod picker;
mod position;
mod spec;
mod table;

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::Relaxed};
use std::thread;
use std::time::Instant;

use xqrl_games::Game;

use self::history::History;
use self::node::{Aborted, Searcher, Window};
use self::position::MoveOf;
pub(crate) use self::position::{Position, Verdict};
pub use self::spec::AlphaBetaSpec;
use self::table::Table;
use crate::{Assessment, Forfeit, Limits, Orders, Player, Progress, SearchError, Turn};

const MAX_PLY: usize = 128;
const MAX_DEPTH: u32 = 100;
/// The score of a game won at the root; each ply until the win takes one off.
const WIN: i32 = 30_000;
/// Scores this far from 0 are wins and losses.
const DECIDED: i32 = WIN - 4 * MAX_PLY as i32;

/// The alpha-beta player of the game that `P` is a position of.
pub struct AlphaBeta<P: Position> {
    limits: Limits,
    weights: Arc<P::Weights>,
    table: Table,
    /// One for each thread.
    histories: Vec<History>,
}

/// What the threads of one search have in common.
struct Shared<'a, P: Position> {
    table: &'a Table,
    weights: &'a P::Weights,
    orders: &'a Orders<P::Game>,
    root_moves: Vec<MoveOf<P>>,
    has_no_choice: bool,
    limits: Limits,
    started: Instant,
    nodes: AtomicU64,
    is_done: AtomicBool,
}

impl<P: Position> AlphaBeta<P> {
    /// A player with an empty table. The caller has loaded the `weights` that `spec` names.
    pub fn new(spec: &AlphaBetaSpec, weights: Arc<P::Weights>) -> Result<Self, SearchError> {
        let table = Table::new(spec.hash_mb).ok_or(SearchError::Memory(spec.hash_mb))?;
        let histories = (0..spec.threads.max(1)).map(|_| History::new(P::TOKENS)).collect();
        Ok(AlphaBeta { limits: spec.limits, weights, table, histories })
    }
}

impl<P: Position> Player<P::Game> for AlphaBeta<P> {
    fn play(&mut self, turn: Turn<'_, P::Game>) -> Result<MoveOf<P>, Forfeit> {
        self.table.new_search();
        let shared = &Shared::<P> {
            started: Instant::now(),
            table: &self.table,
            weights: &self.weights,
            orders: turn.orders,
            root_moves: turn.allowed(),
            has_no_choice: turn.game.legal_moves().len() == 1,
            limits: turn.orders.limits_for(self.limits, AlphaBetaSpec::default_limits()),
            nodes: AtomicU64::new(0),
            is_done: AtomicBool::new(false),
        };
        let root = P::of(turn.game);
        let (own, others) = self.histories.split_first_mut().expect("there is a thread");
        thread::scope(|scope| {
            for (number, history) in others.iter_mut().enumerate() {
                let root = root.clone();
                // A helper that cannot be started only makes the search shallower.
                let work = move || help(Searcher::new(root, shared, history), number);
                drop(thread::Builder::new().spawn_scoped(scope, work));
            }
            let best = shared.deepen(Searcher::new(root, shared, own));
            shared.is_done.store(true, Relaxed);
            Ok(best)
        })
    }

    fn new_game(&mut self, _seat: usize) {
        self.table.clear();
        self.histories.fill_with(|| History::new(P::TOKENS));
    }
}

impl<P: Position> Shared<'_, P> {
    /// Searches ever deeper, and returns the best move of the last depth that was completed.
    fn deepen(&self, mut searcher: Searcher<'_, P>) -> MoveOf<P> {
        let mut best = self.root_moves[0];
        let mut score = 0;
        for depth in 1..=self.limits.depth.unwrap_or(MAX_DEPTH).clamp(1, MAX_DEPTH) {
            let Ok(found) = aspiration_search(&mut searcher, depth, score) else { break };
            best = self.report(&searcher, 0, depth, found);
            score = found;
            self.search_other_lines(&mut searcher, depth, score);
            let time = self.started.elapsed();
            let plies_to_end = (WIN - score.abs()) as u32;
            // Pruning can hide a quicker win, so the search goes well past the one it has.
            let is_settled = depth >= 2 * plies_to_end + 4 && self.limits.depth.is_none();
            let is_late = self.limits.soft.is_some_and(|soft| time >= soft || self.has_no_choice);
            if is_settled || is_late || self.is_over(0) {
                break;
            }
        }
        best
    }

    /// Searches for each further line that was asked for, without the first moves of those before.
    fn search_other_lines(&self, searcher: &mut Searcher<'_, P>, depth: u32, mut score: i32) {
        for rank in 1..self.orders.lines.min(self.root_moves.len()) {
            let last = searcher.pv()[0];
            searcher.root_moves.retain(|&mv| mv != last);
            let Ok(found) = aspiration_search(searcher, depth, score) else { break };
            // A later search can see further than an earlier one, but the order stands.
            score = score.min(found);
            self.report(searcher, rank, depth, score);
        }
        searcher.root_moves.clone_from(&self.root_moves);
    }

    /// Reports the line that was just found, and returns its first move.
    fn report(&self, searcher: &Searcher<'_, P>, rank: usize, depth: u32, score: i32) -> MoveOf<P> {
        let plies_to_end = (WIN - score.abs()) as u32;
        let score = Some(match score {
            DECIDED.. => Assessment::WinIn(plies_to_end),
            _ if score <= -DECIDED => Assessment::LossIn(plies_to_end),
            _ => Assessment::Points(score),
        });
        let (nodes, time, pv) = (searcher.nodes(), self.started.elapsed(), searcher.pv().to_vec());
        (self.orders.report)(&Progress { rank, depth, score, nodes, time, pv });
        searcher.pv()[0]
    }

    fn nodes(&self) -> u64 {
        self.nodes.load(Relaxed)
    }

    /// Counts more nodes, and says whether to stop at once.
    fn is_over(&self, more_nodes: u64) -> bool {
        let nodes = self.nodes.fetch_add(more_nodes, Relaxed) + more_nodes;
        self.is_done.load(Relaxed)
            || self.orders.cancel.is_requested()
            || self.limits.nodes.is_some_and(|limit| nodes >= limit)
            || self.limits.hard.is_some_and(|limit| self.started.elapsed() >= limit)
    }
}

/// Fills the table for the main thread. Every other helper keeps a ply ahead of it.
fn help<P: Position>(mut searcher: Searcher<'_, P>, number: usize) {
    let mut depths = (1..=MAX_DEPTH).step_by(2 - number % 2);
    depths.try_fold(0, |score, depth| aspiration_search(&mut searcher, depth, score).ok());
}

/// Searches in a narrow window around the last score, and widens it until the score is inside.
fn aspiration_search<P: Position>(
    searcher: &mut Searcher<'_, P>,
    depth: u32,
    guess: i32,
) -> Result<i32, Aborted> {
    let mut width = if depth < 5 || guess.abs() >= DECIDED { 2 * WIN } else { 20 };
    let mut alpha = guess - width;
    let mut beta = guess + width;
    loop {
        let window = Window { alpha: alpha.max(-WIN - 1), beta: beta.min(WIN + 1) };
        let score = searcher.search(depth as i32, 0, window)?;
        width *= 2;
        match score {
            _ if score <= alpha => alpha = score - width,
            _ if score >= beta => beta = score + width,
            _ => return Ok(score),
        }
    }
}
