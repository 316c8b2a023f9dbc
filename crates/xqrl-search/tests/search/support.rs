use std::sync::{Arc, Mutex};

use xqrl_games::xiangqi::{Move, Xiangqi};
use xqrl_games::{Game, Seed};
use xqrl_search::testing::PieceCounter;
use xqrl_search::xiangqi::{AlphaBeta, Weights};
use xqrl_search::{AlphaBetaSpec, Limits, Mcts, MctsSpec, Orders, Player, Progress, Turn};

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
    MctsSpec { batch, ..MctsSpec::plain(limits) }
}

pub fn mcts(simulations: u64) -> AnyPlayer {
    let spec = mcts_spec(nodes(simulations), MctsSpec::DEFAULT_BATCH);
    Box::new(Mcts::new(Arc::new(PieceCounter::default()), &spec))
}

pub fn game(fen: &str, moves: &str) -> Xiangqi {
    xqrl_games::testing::play(fen, moves, Default::default())
}

/// A player's move, and what it reported on the way.
pub fn ask(
    player: &mut dyn Player<Xiangqi>,
    game: &Xiangqi,
    orders: Orders<Xiangqi>,
) -> (Move, Vec<Progress<Xiangqi>>) {
    let reports = Arc::new(Mutex::new(Vec::new()));
    let heard = Arc::clone(&reports);
    let listen = move |progress: &Progress<Xiangqi>| heard.lock().unwrap().push(progress.clone());
    let orders = &Orders { report: Arc::new(listen), ..orders };
    let mut searched = game.clone();
    let random = &mut Seed::new(0).random();
    let mv = player.play(Turn { game: &mut searched, seat: 0, random, orders });
    assert_eq!((searched.fen(), searched.moves()), (game.fen(), game.moves()));
    let reports = reports.lock().unwrap().clone();
    (mv.unwrap(), reports)
}

pub fn choice(mut player: AnyPlayer, game: &Xiangqi) -> (Move, Progress<Xiangqi>) {
    let (mv, mut reports) = ask(&mut *player, game, Orders::default());
    (mv, reports.pop().unwrap())
}
