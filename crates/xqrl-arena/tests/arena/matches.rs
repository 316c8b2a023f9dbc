use std::collections::HashSet;
use std::ops::ControlFlow;
use std::sync::Arc;
use std::sync::atomic::Ordering::SeqCst;

use xqrl_arena::{Contestant, Match, MatchOptions, MatchResult, Openings, PlayerSpec};
use xqrl_games::xiangqi::Xiangqi;
use xqrl_games::{Game, Seed, Side};
use xqrl_search::Cancel;
use xqrl_search::testing::PieceCounter;

fn contestant_with(name: &str, net: &Arc<PieceCounter>) -> Contestant<Xiangqi> {
    name.parse::<PlayerSpec>().unwrap().prepare(&|_| Ok(net.clone())).unwrap()
}

fn contestant(name: &str) -> Contestant<Xiangqi> {
    contestant_with(name, &Arc::default())
}

/// The result, and each game with the first player's side.
fn play(
    players: [&Contestant<Xiangqi>; 2],
    games: u32,
    concurrency: usize,
) -> (MatchResult, Vec<(Side, Xiangqi)>) {
    let openings = &Openings::random(Default::default(), 1);
    let mut played = Vec::new();
    let usual = MatchOptions::new(games, Seed::new(1), Cancel::default());
    let options = MatchOptions { concurrency, ..usual };
    let result = Match { players, openings, options }.play(|finished, _| {
        played.push((finished.first_player, finished.game.clone()));
        ControlFlow::Continue(())
    });
    (result.unwrap(), played)
}

#[test]
fn openings_differ_and_come_in_pairs_with_the_sides_swapped() {
    let (_, games) = play([&contestant("greedy"), &contestant("random")], 60, 0);
    for pair in games.chunks(2) {
        assert_eq!([pair[0].0, pair[1].0], Side::BOTH);
        assert_eq!(pair[0].1.moves()[0], pair[1].1.moves()[0]);
    }
    assert_eq!(games.iter().map(|(_, game)| game.moves()[0]).collect::<HashSet<_>>().len(), 30);
}

#[test]
fn openings_grow_longer_before_one_is_repeated() {
    let (_, games) = play([&contestant("ab:depth=1"), &contestant("ab:depth=1")], 120, 0);
    assert!(games.iter().map(|(_, game)| game.moves().to_vec()).collect::<HashSet<_>>().len() > 55);
}

#[test]
fn every_game_is_scored_for_the_first_player() {
    let (result, _) = play([&contestant("greedy"), &contestant("random")], 301, 0);
    assert_eq!((result.score.games(), result.endings.values().sum()), (301, 301));
    assert!(result.score.share() > 0.9, "{result:?}");
    assert_eq!(play([&contestant("greedy"), &contestant("ab:depth=3")], 10, 0).0.score.losses, 10);
}

#[test]
fn threads_change_no_game() {
    let moves = |threads| {
        let (_, games) = play([&contestant("ab:depth=2"), &contestant("greedy")], 8, threads);
        games.iter().map(|(_, game)| game.moves().to_vec()).collect::<Vec<_>>()
    };
    assert_eq!(moves(1), moves(3));
}

#[test]
fn mcts_batches_across_games_and_beats_random() {
    let net = Arc::new(PieceCounter::default());
    let mcts = contestant_with("mcts:sims=200,batch=2", &net);
    let (result, _) = play([&mcts, &contestant("random")], 8, 0);
    assert!(net.largest_batch.load(SeqCst) >= 8 && result.score.share() > 0.8, "{result:?}");
}

#[test]
fn a_game_is_drawn_at_the_ply_cap_even_within_its_opening() {
    let random = &contestant("random");
    for (cap, plies) in [(4, 4), (0, 1)] {
        let usual = MatchOptions::new(4, Seed::new(1), Cancel::default());
        let options = MatchOptions { max_plies: Some(cap), ..usual };
        let openings = &Openings::random(Default::default(), 1);
        let result = Match { players: [random, random], openings, options }.play(|finished, _| {
            assert_eq!((finished.game.moves().len(), finished.cause()), (plies, "ply cap"));
            ControlFlow::Continue(())
        });
        assert_eq!(result.unwrap().score.draws, 4);
    }
}
