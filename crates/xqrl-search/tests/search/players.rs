use std::sync::Arc;
use std::sync::atomic::Ordering::SeqCst;

use xqrl_games::xiangqi::{Move, Rules, START_FEN, Xiangqi};
use xqrl_games::{Ending, Game, testing};
use xqrl_search::testing::PieceCounter;
use xqrl_search::{
    Assessment, GreedyPlayer, Limits, Mcts, MctsSpec, NetPlayer, Orders, Player, RandomPlayer,
};

use crate::support::{AnyPlayer, alpha_beta, ask, choice, depth, game, mcts, mcts_spec, nodes};

/// Whether `mv` wins within `moves` of the mover's, against any defence. It tries everything.
fn wins_in(game: &mut Xiangqi, mv: Move, moves: u32) -> bool {
    let mover = game.side_to_move();
    game.play(mv);
    let wins = match game.outcome() {
        Some(outcome) => outcome.winner == Some(mover),
        None if moves <= 1 => false,
        None => game.legal_moves().to_vec().into_iter().all(|reply| {
            game.play(reply);
            let wins = can_win_in(game, moves - 1);
            game.undo();
            wins
        }),
    };
    game.undo();
    wins
}

fn can_win_in(game: &mut Xiangqi, moves: u32) -> bool {
    moves > 0 && game.legal_moves().to_vec().into_iter().any(|mv| wins_in(game, mv, moves))
}

#[test]
fn mates_in_one_to_three_are_found() {
    for row in include_str!("mates.tsv").lines().skip(1) {
        let (moves, fen) = row.split_once('\t').unwrap();
        let moves = moves.parse().unwrap();
        let mut game = game(fen, "");
        assert!(!can_win_in(&mut game, moves - 1), "{fen} has a quicker mate");
        // What threads prune depends on their timing, so no one depth is sure to show them a mate.
        // They search until the mate is settled.
        for (name, player) in [
            ("one thread", alpha_beta(depth(10), 1)),
            ("two threads", alpha_beta(nodes(1_000_000_000), 2)),
            ("mcts", mcts(60_000)),
        ] {
            let (mv, progress) = choice(player, &game);
            assert_eq!(progress.score, Some(Assessment::WinIn(2 * moves - 1)), "{name} {fen}");
            assert!(wins_in(&mut game, mv, moves), "{name} {fen}: {mv}");
        }
    }
}

/// Red is far behind, so a draw by repetition would suit it.
#[test]
fn a_perpetual_is_avoided_if_it_loses_and_taken_if_it_draws() {
    let checks =
        ("9/3k5/9/9/9/6nn1/6cc1/6pp1/9/R3K4 w", "a0a8 d8d9 a8a9 d9d8 a9a8 d8d9 a8a9 d9d8", "a9a8");
    let chases = (
        "3ak4/4a4/9/c8/9/6nn1/6cr1/1R4pp1/9/3K5 w",
        "b2c2 a6b6 c2b2 b6a6 b2a2 a6b6 a2b2 b6a6 b2a2 a6b6",
        "a2b2",
    );
    for ((fen, moves, repeat), ending) in
        [(checks, Ending::PerpetualCheck), (chases, Ending::PerpetualChase)]
    {
        let game = game(fen, moves);
        let repeat = repeat.parse().unwrap();
        let mut repeated = game.clone();
        repeated.play(repeat);
        assert_eq!((game.outcome(), repeated.outcome().unwrap().ending), (None, ending));
        let players = [alpha_beta(depth(1), 1), alpha_beta(depth(6), 1), mcts(1), mcts(800)];
        for (number, player) in players.into_iter().enumerate() {
            assert_ne!(choice(player, &game).0, repeat, "player {number}");
        }
    }
    let lenient =
        testing::play(chases.0, chases.1, Rules { chase_rule: false, ..Rules::default() });
    for (name, player) in [("ab", alpha_beta(depth(4), 1)), ("mcts", mcts(800))] {
        let (mv, progress) = choice(player, &lenient);
        assert_eq!(mv.to_string(), chases.2, "{name}");
        assert_eq!(progress.score, Some(Assessment::Points(0)), "{name}");
    }
}

#[test]
fn alpha_beta_takes_material_and_reports_each_depth_with_a_legal_line() {
    let mut game = game(START_FEN, "b2b9 h7h0 b9d9");
    let (mv, reports) = ask(&mut *alpha_beta(depth(6), 1), &game, Orders::default());
    assert!(game.board().piece_at(mv.to).is_some());
    assert!(reports.iter().map(|progress| progress.depth).eq(1..=6));
    assert_eq!(reports[5].pv[0], mv);
    for &mv in &reports[5].pv {
        assert!(game.legal_moves().contains(&mv));
        game.play(mv);
    }
}

#[test]
fn a_broken_off_search_gives_its_last_completed_iteration() {
    let (mv, progress) = choice(alpha_beta(nodes(20_000), 1), &game(START_FEN, ""));
    assert!(progress.nodes <= 20_000 && progress.depth >= 4);
    assert_eq!(mv, choice(alpha_beta(depth(progress.depth), 1), &game(START_FEN, "")).0);
}

#[test]
fn every_player_obeys_bans_and_answers_when_cancelled() {
    let game = game("3k5/R8/9/9/9/9/9/9/p7R/4K4 w", "");
    let players: [(&str, AnyPlayer); 5] = [
        ("random", Box::new(RandomPlayer)),
        ("greedy", Box::new(GreedyPlayer)),
        ("net", Box::new(NetPlayer { net: Arc::new(PieceCounter::default()), temperature: 0.0 })),
        ("mcts", mcts(800)),
        ("ab", alpha_beta(Limits::default(), 2)),
    ];
    for (name, mut player) in players {
        for &only in game.legal_moves() {
            let banned = game.legal_moves().iter().copied().filter(|&mv| mv != only).collect();
            let orders = Orders { banned, limits: Some(Limits::default()), ..Orders::default() };
            orders.cancel.request();
            assert_eq!(ask(&mut *player, &game, orders).0, only, "{name}");
        }
    }
}

#[test]
fn mcts_batches_its_leaves_spends_its_budget_and_reuses_its_tree() {
    let net = Arc::new(PieceCounter::default());
    let mut game = game(START_FEN, "");
    let mut player = Mcts::new(net.clone(), &mcts_spec(Limits::default(), 16));
    let (mv, reports) = ask(&mut player, &game, Orders::default());
    let last = reports.last().unwrap();
    assert_eq!((last.nodes, net.largest_batch.load(SeqCst)), (800, 16));

    game.play(mv);
    let once = || Orders { limits: Some(nodes(1)), ..Orders::default() };
    assert!(ask(&mut player, &game, once()).1[0].depth > 1);
    player.new_game(0);
    assert_eq!(ask(&mut player, &game, once()).1[0].depth, 1);
}

#[test]
fn a_small_tree_grows_leaf_by_leaf_and_deeper_if_untried_moves_count_for_less() {
    let search = |first_play| {
        let net = Arc::new(PieceCounter::default());
        let spec = MctsSpec { first_play, ..mcts_spec(nodes(32), 16) };
        let mut player = Mcts::new(net.clone(), &spec);
        let (_, reports) = ask(&mut player, &game(START_FEN, ""), Orders::default());
        assert_eq!(net.largest_batch.load(SeqCst), 1);
        reports.last().unwrap().depth
    };
    assert!(search(2.0) > search(0.0));
}

#[test]
fn mcts_takes_a_free_piece_for_either_side() {
    for (fen, capture) in
        [("4k4/9/9/9/n8/9/9/9/R8/3K5 w", "a1a5"), ("3k5/r8/9/9/9/N8/9/9/9/4K4 b", "a8a4")]
    {
        assert_eq!(choice(mcts(200), &game(fen, "")).0.to_string(), capture);
    }
}
