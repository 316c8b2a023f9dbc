use std::sync::atomic::{AtomicUsize, Ordering::SeqCst};
use std::sync::{Arc, Mutex};

use xqrl_env::{Evaluation, Evaluator};
use xqrl_games::xiangqi::{Move, Sample, Xiangqi};
use xqrl_games::{Game, MoverValue, PositionLine, Seed};
use xqrl_search::xiangqi::{AlphaBeta, Weights};
use xqrl_search::{AlphaBetaSpec, Limits, Mcts, MctsSpec, Orders, Player, Progress, Turn};

/// Stands in for a net: no opinion about moves, and a value that counts pieces.
#[derive(Default)]
pub struct PieceCounter {
    pub largest_batch: AtomicUsize,
}

impl Evaluator<Xiangqi> for PieceCounter {
    fn evaluate(&self, samples: &[Sample]) -> Vec<Evaluation> {
        self.largest_batch.fetch_max(samples.len(), SeqCst);
        let evaluate = |sample: &Sample| {
            let board = sample.board();
            let lead: f32 = board
                .pieces()
                .map(|(_, piece)| if piece.side == board.side_to_move() { 1.0 } else { -1.0 })
                .sum();
            let moves = board.legal_moves().len();
            Evaluation {
                policy: vec![1.0 / moves as f32; moves],
                value: MoverValue(10.0 * (lead / 3.0).tanh()),
            }
        };
        samples.iter().map(evaluate).collect()
    }

    fn win_value(&self) -> f32 {
        10.0
    }
}

pub type AnyPlayer = Box<dyn Player<Xiangqi>>;

pub fn depth(plies: u32) -> Limits {
    Limits { depth: Some(plies), ..Limits::default() }
}

pub fn nodes(nodes: u64) -> Limits {
    Limits { nodes: Some(nodes), ..Limits::default() }
}

pub fn alpha_beta_spec(limits: Limits, threads: usize) -> AlphaBetaSpec {
    AlphaBetaSpec { limits, threads, hash_mb: 16, weights: None }
}

pub fn alpha_beta(limits: Limits, threads: usize) -> AnyPlayer {
    let weights = Arc::new(Weights::load(None).unwrap());
    Box::new(AlphaBeta::new(&alpha_beta_spec(limits, threads), weights).unwrap())
}

pub fn mcts_spec(limits: Limits, batch: usize) -> MctsSpec {
    MctsSpec { path: None, limits, c_puct: MctsSpec::USUAL_C_PUCT, batch }
}

pub fn mcts(simulations: u64) -> AnyPlayer {
    let spec = mcts_spec(nodes(simulations), MctsSpec::USUAL_BATCH);
    Box::new(Mcts::new(Arc::new(PieceCounter::default()), &spec))
}

pub fn game(fen: &str, moves: &str) -> Xiangqi {
    let line = PositionLine {
        fen: Some(fen.to_owned()),
        moves: moves.split_whitespace().map(str::to_owned).collect(),
    };
    line.replay(Default::default()).unwrap()
}

/// A player's move, and what it reported on the way.
pub fn ask(
    player: &mut dyn Player<Xiangqi>,
    game: &Xiangqi,
    orders: Orders<Xiangqi>,
) -> (Move, Vec<Progress<Xiangqi>>) {
    let reports = Arc::new(Mutex::new(Vec::new()));
    let heard = Arc::clone(&reports);
    let orders = Orders {
        report: Arc::new(move |progress| heard.lock().unwrap().push(progress.clone())),
        ..orders
    };
    let mut searched = game.clone();
    let mv = player.play(Turn {
        game: &mut searched,
        seat: 0,
        random: &mut Seed::new(0).random(),
        orders: &orders,
    });
    assert_eq!((searched.fen(), searched.moves()), (game.fen(), game.moves()));
    let reports = reports.lock().unwrap().clone();
    (mv.unwrap(), reports)
}

pub fn choice(mut player: AnyPlayer, game: &Xiangqi) -> (Move, Progress<Xiangqi>) {
    let (mv, mut reports) = ask(&mut *player, game, Orders::default());
    (mv, reports.pop().unwrap())
}
