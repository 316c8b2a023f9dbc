//! `match` and `rate`, with outside engines good and bad.

use std::collections::HashSet;
use std::process::Command;

use serde_json::{Value, json};

use crate::harness::{Sandbox, TINY, TINY_SL, finish};
use crate::records::converted;

/// Runs a match whose players' names may hold spaces.
fn play(sandbox: &Sandbox, players: [&str; 2], flags: &str) -> (Value, String) {
    let done = finish(sandbox.command(&format!("match --json {flags}")).args(players), b"");
    assert_eq!(done.status, 0, "{}", done.stderr);
    (serde_json::from_str(&done.stdout).unwrap(), done.stderr)
}

#[test]
fn our_engine_plays_the_same_games_through_either_protocol() {
    let sandbox = Sandbox::new();
    let flags = "--games 4 --seed 3";
    let (direct, _) =
        play(&sandbox, ["ab:depth=2", "ab:depth=1"], &format!("{flags} --pgn direct.pgn"));
    let remote = |protocol, depth| {
        format!("{protocol}:'{}' engine,depth={depth}", env!("CARGO_BIN_EXE_xqrl"))
    };
    let engines = [&*remote("uci", 2), &remote("ucci", 1)];
    assert_eq!(play(&sandbox, engines, &format!("{flags} --pgn remote.pgn")).0, direct);
    let [direct, remote] =
        ["direct", "remote"].map(|name| sandbox.json(&format!("records check {name}.pgn")));
    assert_eq!((&direct["games"], &direct), (&json!(4), &remote));
    assert!(sandbox.read("direct.pgn").contains("[Round \"2\"]\n[Red \"ab:depth=1\"]"));
}

#[test]
fn a_faulty_engine_loses_is_reported_and_is_not_left_running() {
    for (on_go, ending, report) in [
        ("exit 3", "crash", "crashed: exit status: 3"),
        ("sleep 600 & echo $! >> pids; wait", "hang", "gave no answer"),
        ("echo bestmove a0a9", "illegal move", "played the illegal move `a0a9`"),
        ("echo nobestmove", "illegal move", "`(none)`"),
    ] {
        let sandbox = Sandbox::new();
        let script = "echo $$ >> pids\nwhile read word rest; do case $word in ucci) echo ucciok;; isready) echo readyok;; go) GO;; esac; done";
        sandbox.write("engine.sh", script.replace("GO", on_go));
        let players = ["ucci:sh engine.sh,depth=1,timeout=1500", "random"];
        let (result, log) = play(&sandbox, players, "--games 3 --concurrency 2");
        assert_eq!((&result["losses"], &result["endings"]), (&json!(3), &json!({ending: 3})));
        assert_eq!(result["lost_by"], result["endings"]);
        assert_eq!(log.matches(report).count(), 3, "{log}");
        for pid in sandbox.read("pids").lines() {
            let ps = Command::new("ps").args(["-o", "stat=", "-p", pid]).output().unwrap();
            let state = ps.stdout.trim_ascii().first();
            assert!(matches!(state, None | Some(b'Z')), "{on_go}: {pid} is running");
        }
    }
    Sandbox::new().refuses("match uci:no-such-engine random", 2, "cannot start `no-such-engine`");
    Sandbox::new().refuses("match uci:false random", 2, "when sent `uci`, it crashed");
}

#[test]
#[ignore = "needs fairy-stockfish"]
fn fairy_stockfish_plays_through_either_protocol() {
    let limited = "uci:fairy-stockfish,nodes=2000,option.Hash=2";
    for player in ["ucci:fairy-stockfish,depth=4", limited, "ucci:fairy-stockfish,movetime=5"] {
        let (result, log) = play(&Sandbox::new(), [player, "random"], "--games 2");
        assert_eq!(result["wins"], 2, "{player}: {log}");
    }
}

#[test]
fn a_sequential_test_stops_early_and_openings_come_from_a_file() {
    let sandbox = Sandbox::new();
    sandbox.write("openings.txt", "c3c4 g6g5\n");
    let result = sandbox.json(
        "match random greedy --games 1000 --sprt -20,20 --openings openings.txt --pgn games.pgn",
    );
    let games = result["games"].as_u64().unwrap();
    assert!(games < 100 && games.is_multiple_of(2), "{result}");
    assert_eq!(result["sprt"]["verdict"], "low");
    let lost_by = result["lost_by"].as_object().unwrap().values().filter_map(Value::as_u64);
    assert_eq!(result["losses"], lost_by.sum::<u64>());
    assert_eq!(sandbox.read("games.pgn").matches("\n1. C3-C4 G6-G5\n").count() as u64, games);
}

#[test]
fn held_out_openings_come_from_the_games_that_validate() {
    let sandbox = Sandbox::with_games();
    let play = "match random random --games 80 --record-plies 30 --pgn played.pgn";
    let openings = |flags: &str| -> HashSet<Vec<Value>> {
        sandbox.run(&format!("{play} --openings games {flags}"));
        let games = converted(&sandbox, "played.pgn");
        std::fs::remove_file(sandbox.path("played.pgn")).unwrap();
        games.iter().map(|game| game["moves"].as_array().unwrap()[..30].to_vec()).collect()
    };
    let all = openings("");
    let held_out = openings("--held-out --train-ratio 0.8");
    let log = sandbox.run(&format!("{TINY_SL} --epochs 1")).stderr;
    assert!(held_out.is_subset(&all) && held_out.len() < all.len());
    assert!(log.contains(&format!("positions of {} games", held_out.len())), "{log}");
    sandbox.refuses("match random random --held-out", 2, "needs records");
}

#[test]
fn training_is_measured_against_any_player_and_its_checkpoints_are_rated() {
    let sandbox = Sandbox::new();
    let missing = format!("{TINY} --eval-opponent uci:no-such-engine");
    sandbox.refuses(&missing, 2, "--eval-opponent: cannot start");
    sandbox.run(&format!("{TINY} --updates 2 --eval-opponent ab:depth=3"));
    assert_eq!(sandbox.metrics("runs", "score_opponent"), [Value::Null, json!(0.0)]);
    let table = sandbox.json("rate greedy runs/last.safetensors ab:depth=2 --games 10");
    let column = |key: &str| json!([0, 1, 2].map(|row| &table["ratings"][row][key]));
    assert_eq!(column("player"), json!(["ab:depth=2", "greedy", "runs/last.safetensors"]));
    assert_eq!(column("elo")[1], json!(0.0));
}
