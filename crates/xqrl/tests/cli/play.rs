//! `play` and `fit`.

use crate::harness::Sandbox;
use crate::records::converted;

fn saved_moves(sandbox: &Sandbox, file: &str) -> (String, String) {
    let line = converted(sandbox, file).remove(0);
    let moves: Vec<_> =
        line["moves"].as_array().unwrap().iter().map(|mv| mv.as_str().unwrap()).collect();
    (moves.join(" "), line["result"].as_str().unwrap().to_owned())
}

#[test]
fn two_people_type_any_notation_undo_save_and_load() {
    let sandbox = Sandbox::new();
    sandbox.write("mine.pgn", "precious");
    let script = "undo\n炮二平五\nh8+7\nh2e3\nnonsense\nH0-G2\nundo\nb0c2\nsave a.pgn\nsave mine.pgn\nnew\nload gone\nload a.pgn\nresign\ni9h9\nsave b.cbf\n";
    let done = sandbox.feed("play human", script.as_bytes());
    for part in [
        "no move to take back",
        "Red plays h2e2 炮二平五",
        "[炮]",
        "h2e3 is not legal",
        "neither a move",
        "mine.pgn exists",
        "cannot load gone",
        "Red wins: Black resigns",
        "the game is over",
    ] {
        assert!(done.stdout.contains(part), "{part}: {}", done.stdout);
    }
    assert_eq!(saved_moves(&sandbox, "b.cbf"), ("h2e2 h9g7 b0c2".to_owned(), "red".to_owned()));
    assert_eq!((done.status, &*sandbox.read("mine.pgn")), (0, "precious"));
}

#[test]
fn undo_against_an_engine_takes_back_whole_rounds() {
    let sandbox = Sandbox::new();
    sandbox.feed("play ab:depth=1 --side black --save game.pgn", b"i9i8\ni8i9\nundo\nundo\nundo\n");
    assert_eq!(saved_moves(&sandbox, "game.pgn").0.len(), "h2e2".len());
    sandbox.refuses("play --save game.pgn", 2, "game.pgn exists");
}

#[test]
fn two_engines_play_to_the_end() {
    let sandbox = Sandbox::new();
    let done = sandbox.run("play --red random --black ab:depth=3 --save game.jsonl");
    assert!(done.stdout.lines().last().unwrap().starts_with("Black wins: "));
    assert_eq!(saved_moves(&sandbox, "game.jsonl").1, "black");
}

#[test]
fn fit_writes_weights_that_alpha_beta_takes() {
    let sandbox = Sandbox::new();
    let report = sandbox.json("fit --self-play 40 --nodes 1 --epochs 30 --out w.toml");
    assert!(report["train_error"].as_f64() < report["train_error_before"].as_f64());
    assert!(report["held_out_error"].as_f64() > Some(0.0));
    let zeros = "[0, 0, 0, 0, 0, 0, 0]";
    sandbox
        .write("odd.toml", format!("format = 1\n[material]\nopening = {zeros}\nendgame = {zeros}"));
    let players = "ab:depth=2,weights=w.toml ab:depth=2,weights=odd.toml";
    assert_eq!(sandbox.json(&format!("match {players} --games 4"))["losses"], 0);
    sandbox.write("notes.txt", "mine");
    sandbox.refuses("fit --self-play 2 --out notes.txt", 2, "holds no weights");
    sandbox.write("one.pgn", "1. h2e2 1-0");
    sandbox.refuses("fit one.pgn", 2, "too few games");
}
