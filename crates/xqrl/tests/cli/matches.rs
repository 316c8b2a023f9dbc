//! `match` and `rate`, with outside engines good and bad.

use std::collections::HashSet;
use std::process::Command;

use serde_json::{Value, json};

use crate::harness::{Sandbox, TINY, TINY_SL, finish};
use crate::records::{converted, fields};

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

/// A UCCI engine that is a shell script.
fn engine(on_go: &str) -> String {
    let script = "echo $$ >> pids\nwhile read word rest; do echo $word $rest >> heard; case $word in ucci) echo \"$OPTIONS\"; echo ucciok;; isready) echo readyok;; go) GO;; esac; done";
    script.replace("GO", on_go)
}

fn has_ended(pid: &str) -> bool {
    let ps = Command::new("ps").args(["-o", "stat=", "-p", pid]).output().unwrap();
    matches!(ps.stdout.trim_ascii().first(), None | Some(b'Z'))
}

#[test]
fn an_engine_that_fails_now_and_then_forfeits_those_games() {
    let sandbox = Sandbox::new();
    sandbox.write("openings.txt", "a3a4 a6a5\n");
    // Red's or Black's move, by whose turn it is.
    let turn = "$(tail -n 2 heard | grep -q 'a6a5$' && echo i3i4 || echo i6i5)";
    sandbox.write(
        "engine.sh",
        engine(&format!("[ $moved ] && exit 3; moved=1; echo bestmove {turn}")),
    );
    let players = ["ucci:sh engine.sh,depth=1", "ab:depth=1"];
    let flags = "--games 4 --concurrency 1 --openings openings.txt";
    let (result, log) = play(&sandbox, players, flags);
    let keys = "losses losses_by_forfeit wins_by_forfeit lost_by";
    assert_eq!(fields(&result, keys), json!([4, 4, 0, {"crash": 4}]));
    assert_eq!(log.matches("crashed: exit status: 3").count(), 4, "{log}");
    let table = finish(sandbox.command(&format!("rate {flags}")).args(players), b"").stdout;
    assert!(table.contains("+4 -0  ab") && table.contains("+0 -4  ucci"), "{table}");
}

#[test]
fn an_engine_that_always_fails_ends_the_job_and_is_not_left_running() {
    for (on_go, report) in [
        (
            "echo no net file >&2; exit 3",
            "crashed: exit status: 3; its last output was `no net file`",
        ),
        (
            "echo thinking; sleep 600 & echo $! >> pids; wait",
            "1.5 s; its last output was `thinking`",
        ),
        ("echo bestmove a0a9", "played the illegal move `a0a9`"),
        ("echo nobestmove", "`(none)`"),
    ] {
        let sandbox = Sandbox::new();
        sandbox.write("engine.sh", engine(on_go));
        sandbox.write("game.pgn", "1. h2e2");
        for job in [
            "match --games 1000 random",
            "rate --games 1 random",
            "records label game.pgn --out labels --teacher",
            "review game.pgn --player",
        ] {
            let done =
                finish(sandbox.command(job).arg("ucci:sh engine.sh,depth=1,timeout=1500"), b"");
            done.assert_ended(1, report);
            assert!(!done.stdout.to_lowercase().contains("elo"), "{job}: {}", done.stdout);
        }
        assert!(sandbox.read("pids").lines().all(has_ended), "{on_go}");
    }
    Sandbox::new().refuses("match uci:no-such-engine random", 2, "cannot start `no-such-engine`");
    Sandbox::new().refuses("match uci:false random", 2, "when sent `uci`, it crashed");
}

#[test]
#[cfg(target_os = "linux")]
fn a_hangup_ends_an_engines_children_unless_it_is_ignored() {
    for (disposition, status) in [("--default-signal=HUP", 130), ("--ignore-signal=HUP", 1)] {
        let sandbox = Sandbox::new();
        let linger = "sleep 600 & echo $! >> pids; kill -HUP $PPID";
        let on_go = if status == 1 {
            format!("{linger}; kill $!; exit")
        } else {
            format!("{linger}; wait")
        };
        sandbox.write("engine.sh", engine(&on_go));
        let mut command = Command::new("env");
        command.args([
            disposition,
            env!("CARGO_BIN_EXE_xqrl"),
            "match",
            "ucci:sh engine.sh,depth=1",
            "random",
        ]);
        assert_eq!(finish(command.current_dir(sandbox.path("")), b"").status, status);
        let pids = sandbox.read("pids");
        assert!((0..500).any(|_| pids.lines().all(has_ended)), "{disposition}");
    }
}

#[test]
fn a_teacher_with_multipv_searches_once_and_its_bounds_are_no_scores() {
    let sandbox = Sandbox::new();
    let infos = [
        "multipv 1 score cp 250 pv h2e2",
        "multipv 2 score cp 0 pv b2e2",
        "multipv 1 score cp 900 lowerbound pv h2e2",
    ];
    let on_go =
        infos.map(|info| format!("echo info depth 1 {info}; ")).concat() + "echo bestmove h2e2";
    let offers = "OPTIONS='option MultiPV type spin\noption UCI_Variant type combo'\n";
    sandbox.write("engine.sh", offers.to_owned() + &engine(&on_go));
    sandbox.write("game.pgn", "1. h2e2");
    let mut command =
        sandbox.command("records label game.pgn --out labels --moves 2 --threads 1 --teacher");
    assert_eq!(finish(command.arg("ucci:sh engine.sh,depth=1"), b"").status, 0);
    let label: Value = serde_json::from_str(&sandbox.read("labels")).unwrap();
    assert_eq!(
        label["moves"],
        json!([{"move": "h2e2", "win": 0.73106}, {"move": "b2e2", "win": 0.5}])
    );
    let heard = sandbox.read("heard");
    assert!(heard.contains("uccinewgame\nsetoption MultiPV 2\n"), "{heard}");
    assert_eq!(heard.matches("go depth 1").count(), 1);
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
