//! The book, the prior and styles.

use std::collections::HashSet;

use serde_json::{Value, json};

use crate::engine::best_move;
use crate::harness::{Sandbox, TINY_SL};

/// Red's central cannon, with its usual development.
const ONE_OPENING: &str = "h2e2\nh0g2\nc3c4\nb0c2\ni0h0\na0a1\n";

fn book_moves(sandbox: &Sandbox, arguments: &str) -> Vec<(String, f64)> {
    let row =
        |row: &Value| (row["move"].as_str().unwrap().to_owned(), row["chance"].as_f64().unwrap());
    let shown = sandbox.json(&format!("book show {arguments}"));
    shown["moves"].as_array().unwrap().iter().map(row).collect()
}

fn replies(stdout: &str) -> Vec<&str> {
    stdout.lines().filter_map(|line| Some(&line.strip_prefix("Black plays ")?[..4])).collect()
}

#[test]
fn a_book_joins_transpositions_and_mirror_images_and_weighs_results() {
    let sandbox = Sandbox::new();
    let games = [
        ("h2e2 h9g7 b0c2 i9h9", "black"),
        ("b0c2 h9g7 h2e2 i9h9", "black"),
        ("b2e2 b9c7 h0g2 c6c5", "draw"),
        ("h2e2 h9g7 b0c2 g6g5", "draw"),
        ("h2e2 h9g7 b0c2 e9e8", "red"),
    ];
    let line = |(moves, result): (&str, &str)| {
        json!({"moves": moves.split(' ').collect::<Vec<_>>(), "result": result}).to_string() + "\n"
    };
    sandbox.write("games.jsonl", games.map(line).concat());
    sandbox.run("book build games.jsonl --min-games 1 --out book.jsonl");
    let [moves, images] = ["h2e2 h9g7 b0c2", "h0g2 b9c7 b2e2"]
        .map(|line| book_moves(&sandbox, &format!("{line} --book book.jsonl")));
    let favourites = [&*moves[0].0, &moves[1].0, &images[0].0, &images[1].0];
    assert_eq!(favourites, ["i9h9", "g6g5", "a9b9", "c6c5"]);
    // Two games each, with scores of 4/6 and 3/6, squared.
    assert!(moves.len() == 2 && (moves[0].1 - 16.0 / 25.0).abs() < 1e-9);
    assert_eq!(moves[0].1, images[0].1);
    sandbox.refuses("book build games.jsonl --out games.jsonl", 2, "is no xiangqi book");
    let book = sandbox.read("book.jsonl");
    sandbox.write("twice.jsonl", book.clone() + book.lines().last().unwrap());
    sandbox.refuses("book show --book twice.jsonl", 2, "an earlier line has this position");
    sandbox.refuses("play --game renju --book book.jsonl", 2, "it is for xiangqi");
}

#[test]
fn a_book_of_format_1_is_played_unless_its_move_fails_the_check() {
    let sandbox = Sandbox::new();
    sandbox.copy_golden("book-1.jsonl");
    let command = "play ab:depth=3 --knowledge none --book book-1.jsonl";
    let play = |moves: &str| sandbox.feed(command, moves.as_bytes()).stdout;
    assert!(play("a3a4\n").contains("Black plays i6i5 卒９进１ from the book"));
    // The book would leave the cannon that has taken a horse.
    assert_eq!(book_moves(&sandbox, "h2h9 --book book-1.jsonl")[0].0, "a6a5");
    assert_eq!(replies(&play("h2h9\n")), ["i9h9"]);
}

#[test]
fn the_bundled_book_has_several_answers_and_long_lines() {
    let sandbox = Sandbox::new();
    for first in ["h2e2", "c3c4", "g0e2", "h0g2", "h2d2"] {
        assert!(book_moves(&sandbox, first).len() >= 3, "{first}");
    }
    let mut line = "h2e2".to_owned();
    while let Some((mv, _)) = book_moves(&sandbox, &line).first() {
        line += &format!(" {mv}");
    }
    assert!(line.split(' ').count() >= 20, "{line}");
}

#[test]
fn fifty_games_against_one_opening_reach_ten_positions() {
    let script = format!("{ONE_OPENING}fen\nnew\n").repeat(50);
    let done = Sandbox::new().feed("play ab:depth=1 --knowledge book --seed 1", script.as_bytes());
    let fens: HashSet<_> =
        done.stdout.lines().filter(|line| line.ends_with(" 7") && line.contains('/')).collect();
    assert!(fens.len() >= 10, "{}", fens.len());
}

#[test]
fn the_line_survives_undo_and_resuming() {
    let sandbox = Sandbox::new();
    let script = format!("{}c3c4\nsave game.pgn\n", "c3c4\nundo\n".repeat(5));
    let done = sandbox.feed("play ab:depth=1 --seed 3", script.as_bytes());
    let first = replies(&done.stdout);
    assert_eq!(first, [first[0]; 6]);
    for seed in 0..5 {
        let resumed = sandbox
            .feed(&format!("play ab:depth=1 --seed {seed} --load game.pgn"), b"undo\nc3c4\n");
        assert_eq!(replies(&resumed.stdout), [first[0]]);
    }
}

#[test]
fn a_style_chooses_among_equal_moves_but_never_misses_a_gain() {
    let sandbox = Sandbox::new();
    let gain = "4k4/4a4/9/9/r8/9/9/9/9/R2K5 w";
    let game = |fen: &str, moves: &[&str], red: &str| {
        json!({"fen": fen, "moves": moves, "tags": {"Red": red, "Black": "B"}}).to_string() + "\n"
    };
    let games = [
        game("", &["a3a4", "a6a5"], "Edge Lover"),
        game(gain, &["d0d1"], "Edge Lover"),
        game("", &["h2e2"], "C"),
    ];
    sandbox.write("games/all.jsonl", games.concat());
    sandbox.run(&format!("{TINY_SL} --player edgelover --train-ratio 1 --mirror-share 0 --lr 0.01 --epochs 30 --schedule-epochs 30"));
    assert_eq!(sandbox.metrics("runs", "train_positions")[0], 2);
    let nobody = format!("{TINY_SL} --player nobody --save-dir other");
    sandbox.refuses(&nobody, 2, "no record names `nobody`");

    let best =
        |flags, at: &str| best_move(&sandbox, flags, &format!("position {at}\ngo depth 4\n"));
    let style = "--style runs/last.safetensors --margin 100";
    assert_ne!(best("", "startpos"), "a3a4");
    assert_eq!(best(style, "startpos"), "a3a4");
    assert_eq!(best(style, &format!("fen {gain}")), "a0a5");
    let within =
        |ms| best_move(&sandbox, style, &format!("position startpos\ngo depth 4 movetime {ms}\n"));
    assert_eq!([150, 600_000].map(|ms| within(ms) == "a3a4"), [false, true]);
    sandbox.refuses("match greedy random --knowledge prior", 2, "only `ab` and `mcts`");
}

#[test]
fn a_gui_can_switch_the_book_off() {
    let sandbox = Sandbox::new();
    sandbox.copy_golden("book-1.jsonl");
    let script = "position startpos moves a3a4\ngo depth 2\nsetoption name Knowledge value none\ngo depth 2\n";
    let done = sandbox.feed("engine --book book-1.jsonl", script.as_bytes());
    let answers: Vec<_> = done.stdout.lines().filter(|line| line.starts_with("bestmove")).collect();
    assert!(answers[0] == "bestmove i6i5" && answers[1] != answers[0], "{answers:?}");
    sandbox.write("one.pgn", "1. a3a4 i6i5 *");
    let agreement = sandbox.json("eval one.pgn --player ab:depth=2 --book book-1.jsonl");
    assert_eq!(agreement, json!({"positions": 2, "top1": 0.5}));
}
