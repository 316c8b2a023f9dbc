//! `records check` and `records convert`.

use serde_json::{Value, json};

use crate::harness::{Sandbox, TINY_SL, json_lines};

/// The games of `source`, which may be followed by flags, as lines of JSON.
pub fn converted(sandbox: &Sandbox, source: &str) -> Vec<Value> {
    json_lines(&sandbox.run(&format!("records convert {source} --to jsonl")).stdout)
}

/// An array of the values of `keys`, which have spaces between them.
pub fn fields(object: &Value, keys: &str) -> Value {
    keys.split(' ').map(|key| object[key].clone()).collect()
}

#[test]
fn check_counts_games_and_lists_the_bad_ones() {
    let sandbox = Sandbox::new();
    sandbox.write("games/a.pgn", "1. h2e2 h9g7 1-0\n1. 炮二平五 马8进7 *\n1. h2e2 h9h7 *");
    let report = sandbox.json("records check games");
    assert_eq!(fields(&report, "files games distinct plies"), json!([1, 2, 1, 4]));
    let skipped = &report["skipped"][0];
    assert_eq!(fields(skipped, "file game ply move"), json!(["games/a.pgn", 3, 2, "h9h7"]));
    assert!(skipped["reason"].as_str().unwrap().starts_with("ply 2: h9h7 is illegal"));
    sandbox.refuses("records check games --strict", 2, "games/a.pgn, game 3: ply 2");
    sandbox.refuses("records check nowhere", 2, "cannot read nowhere");
}

#[test]
fn every_conversion_reads_back_and_overwrites_nothing() {
    let sandbox = Sandbox::new();
    sandbox.write("games/a.pgn", "1. h2e2 h9g7 1-0\n1. c3c4 1/2-1/2");
    sandbox.write("games/more/a.pgn", "[FEN \"3k5/9/9/9/9/9/9/9/9/4K4 b\"]\n*");
    let games = |folder: &str| {
        let game = |line| fields(&line, "result moves fen").to_string();
        let mut games: Vec<_> = converted(&sandbox, folder).into_iter().map(game).collect();
        games.sort();
        games
    };
    let original = games("games");
    assert!(original.len() == 3 && original[1].starts_with(r#"["red",["h2e2","h9g7"],"rnbak"#));
    for format in ["jsonl", "cbf", "pgn"] {
        sandbox.run(&format!("records convert games --to {format} --out {format}"));
        assert_eq!(games(format), original);
    }
    sandbox.logs("records convert games --to pgn", "more/a.pgn: it has no moves, and is kept");
    let before = sandbox.read("games/a.pgn");
    sandbox.run("records convert games/a.pgn --to pgn --out games");
    assert_eq!((sandbox.read("games/a.pgn"), games("games/a-2.pgn").len()), (before, 2));
    sandbox.refuses("records convert games --to cbf", 2, "--out");
}

#[test]
fn a_flag_chooses_the_ranks_of_a_game_that_is_legal_with_both() {
    let sandbox = Sandbox::new();
    sandbox.write("games/a.pgn", "[FEN \"3k5/9/9/9/9/9/9/9/9/R3K4 w\"]\n1. Ra5");
    for command in [
        "records check games",
        "play human --load games/a.pgn",
        "review games/a.pgn",
        &format!("{TINY_SL} --epochs 1 --train-ratio 1"),
    ] {
        sandbox.refuses(command, 2, "choose with --board-ranks");
        sandbox.run(&format!("{command} --board-ranks 1-10"));
    }
    assert_eq!(converted(&sandbox, "games --board-ranks 1-10")[0]["moves"], json!(["a0a4"]));
}
