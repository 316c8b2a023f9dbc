//! `review`.

use serde_json::json;

use crate::harness::Sandbox;
use crate::records::{converted, fields};

#[test]
fn the_move_that_throws_a_game_away_is_marked_in_every_form() {
    // Red leaves a chariot to be taken; White leaves an open three alone.
    for (game, moves, ply, side) in [
        ("xiangqi", "h2e2 h9g7 h0g2 i9h9 i0h0 g6g5 h0h4 c6c5 h4h7 h9h7", 9, "red"),
        ("renju", "H8 I9 G8 H9 F8 A1 E8 I8 D8", 6, "white"),
    ] {
        let sandbox = Sandbox::new();
        sandbox.write("game.txt", moves);
        let review = "review game.txt --player ab:depth=4";
        let report = sandbox.json(review);
        let judged = report["moves"].as_array().unwrap();
        assert_eq!(judged.len(), moves.split(' ').count());
        let worst = judged
            .iter()
            .max_by(|a, b| a["loss"].as_f64().partial_cmp(&b["loss"].as_f64()).unwrap())
            .unwrap();
        assert_eq!(fields(worst, "ply side mark"), json!([ply, side, "blunder"]), "{report}");
        assert!(worst["best"] == worst["line"][0] && worst["best"] != worst["move"]);
        assert_eq!(sandbox.json(&format!("{review} --threads 1")), report);

        let better = worst["best_notation"].as_str().unwrap();
        assert!(sandbox.run(review).stdout.contains(&format!("blunder     {better}")));
        let commented = sandbox.run(&format!("{review} --pgn")).stdout;
        assert!(commented.contains(&format!("; better {better}")), "{commented}");
        sandbox.write("commented.txt", commented);
        let again = converted(&sandbox, &format!("commented.txt --game {game}"));
        assert_eq!(again[0]["moves"], json!(Vec::from_iter(moves.split(' '))));
    }
}

#[test]
fn a_foul_is_a_blunder() {
    let sandbox = Sandbox::new();
    sandbox.write("game.renju", "h8 a1 i8 a3 g9 a5 g10 a7 g8");
    let foul = &sandbox.json("review game.renju --player ab:depth=2")["moves"][8];
    assert_eq!(fields(foul, "move after mark"), json!(["G8", 0.0, "blunder"]));
}

#[test]
fn any_game_of_a_file_is_reviewed_past_a_repetition_by_any_player_with_a_score() {
    let sandbox = Sandbox::new();
    let shuffle = "b0c2 b9c7 c2b0 c7b9 ".repeat(3);
    sandbox.write("games.pgn", format!("[Event \"a\"]\n*\n1. c3c4 *\n1. {shuffle}"));
    assert_eq!(sandbox.json("review games.pgn --player mcts:sims=4")["moves"][0]["move"], "c3c4");
    assert_eq!(sandbox.json("review games.pgn --player net --number 3")["moves"][11]["after"], 0.5);
    for (flags, cause) in [
        ("--number 1", "no moves"),
        ("--number 4", "only 3 games"),
        ("--player greedy", "no score"),
    ] {
        sandbox.refuses(&format!("review games.pgn {flags}"), 2, cause);
    }
}
