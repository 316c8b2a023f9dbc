//! The commands that do not train.

use serde_json::json;

use crate::harness::{Sandbox, devices, json_lines};

#[test]
fn perft_ends_with_the_count() {
    let sandbox = Sandbox::new();
    assert!(sandbox.run("perft --depth 3").stdout.ends_with("\n79666\n"));
    assert_eq!(sandbox.run("perft --depth 0").stdout, "1\n");
    sandbox.refuses("perft --depth 1 --fen 9/9", 2, "expected 2 to 6 fields");
}

#[test]
fn position_answers_every_line_and_fails_if_one_was_bad() {
    let input = b"\xEF\xBB\xBF{\"moves\": [\"H2E2\"]}\r\n{\"moves\": [\"h2e3\"]}\n\n\xFFnonsense\n\
        {\"fen\": \"3k5/R8/9/9/9/9/9/9/8R/4K4 w\", \"moves\": [\"i1i9\"]}";
    let done = Sandbox::new().feed("position", input);
    let [opening, illegal, nonsense, mate] = &json_lines(&done.stdout)[..] else {
        panic!("{}", done.stdout)
    };
    assert_eq!((&opening["result"], &opening["legal"][0]), (&json!("ongoing"), &json!("a9a8")));
    assert!(illegal["error"].as_str().unwrap().starts_with("move 1 (h2e3): not legal"));
    assert!(nonsense["error"].is_string());
    let verdict = ["legal", "in_check", "result", "reason"].map(|key| &mate[key]);
    assert_eq!(json!(verdict), json!([[], true, "red", "checkmate"]));
    assert_eq!(done.status, 2);
}

#[test]
fn a_fen_or_moves_alone_are_answered_as_their_json_is() {
    let sandbox = Sandbox::new();
    for (game, fen, mv) in [
        ("xiangqi", "rnbakabnr/9/1c5c1/p1p1p1p1p/9/9/P1P1P1P1P/1C2C4/9/RNBAKABNR b", "h2e2"),
        ("renju", "15/15/15/15/15/15/15/7x7/15/15/15/15/15/15/15 w", "h8"),
    ] {
        let forms =
            format!("{}\n {fen}\r\n{}\n{mv}\n", json!({"fen": fen}), json!({"moves": [mv]}));
        for command in ["position", "encode", "predict --device cpu"] {
            let done = sandbox.feed(&format!("{command} --game {game}"), forms.as_bytes());
            let answers = json_lines(&done.stdout);
            assert_eq!((done.status, &answers[0], &answers[2]), (0, &answers[1], &answers[3]));
        }
    }
}

#[test]
fn the_line_after_one_that_is_too_long_is_answered() {
    for (command, next, answer) in [
        ("position", "{}", "ongoing"),
        ("engine random", "isready", "readyok"),
        ("engine random --game renju", "START 15", "OK"),
    ] {
        let input = format!("{}\n{next}\n", "x".repeat(2 << 20));
        let output = Sandbox::new().feed(command, input.as_bytes()).stdout;
        let (_, rest) = output.split_once("line 1 is longer than the limit of 1 MB").unwrap();
        assert!(rest.contains(answer), "{output}");
    }
}

#[test]
fn a_bundled_net_alone_is_a_player() {
    let sandbox = Sandbox::new();
    let answer =
        |player| sandbox.feed(&format!("engine {player}"), b"position startpos\ngo\n").stdout;
    let [alone, named] = ["bundled:human", "net:bundled:human"].map(answer);
    assert!(alone.contains("bestmove") && alone.lines().last() == named.lines().last(), "{alone}");
    let table = sandbox.json("rate bundled:human random --games 2")["ratings"].to_string();
    assert!(table.contains(r#""player":"bundled:human""#), "{table}");
}

#[test]
fn position_takes_the_rules_as_flags() {
    let chase = json!({"fen": "3k5/9/9/1c7/9/9/9/9/R8/5K3 w", "moves": (["a1b1", "b6a6", "b1a1", "a6b6"].repeat(2))});
    let sandbox = Sandbox::new();
    let reason = |flags| {
        sandbox.answers(&format!("position {flags}"), chase.to_string())[0]["reason"].clone()
    };
    assert_eq!(reason(""), "perpetual chase");
    assert_eq!(reason("--no-chase-rule"), "plain repetition");
    assert_eq!(reason("--repetition-count 4"), "none");
    assert_eq!(reason("--repetition-count 4 --no-capture-limit 8"), "no capture limit");
}

#[test]
fn a_match_depends_on_its_seed_and_not_on_its_threads() {
    let sandbox = Sandbox::new();
    let result = sandbox.json("match greedy random --games 41 --threads 1");
    let counts = ["wins", "draws", "losses"].map(|key| result[key].as_u64().unwrap());
    assert_eq!(counts.iter().sum::<u64>(), 41);
    assert!(["elo_low", "elo", "elo_high"].map(|key| result[key].as_f64().unwrap()).is_sorted());
    assert!(result["elo_low"].as_f64().unwrap() > 100.0);
    assert_eq!(sandbox.json("match greedy random --games 41 --threads 3"), result);
    assert_ne!(sandbox.json("match greedy random --games 41 --seed 1"), result);
    sandbox.refuses("match greedy clever", 2, "expected random, greedy");
    sandbox.refuses("match net:x,temperature=-1 greedy", 2, "temperature");
}

#[test]
fn benchmarks_report_their_rates() {
    let sandbox = Sandbox::new();
    let is_rate = |result: &serde_json::Value, key: &str| result[key].as_f64().unwrap() > 0.0;
    assert!(is_rate(&sandbox.json("bench env --n-env 8 --seconds 0"), "plies_per_s"));
    for device in devices() {
        let tiny = format!("--blocks 1 --filters 8 --seconds 0 --device {device}");
        let net = sandbox.json(&format!("bench net --batch 3 {tiny}"));
        assert!(is_rate(&net, "infer_per_s") && is_rate(&net, "train_per_s"));
        let ppo = sandbox.json(&format!("bench ppo --n-env 4 --steps 2 {tiny}"));
        assert!(is_rate(&ppo, "plies_per_s"));
        let errors = sandbox.json(&format!("verify --device {device}"));
        let gradient_error = errors["gradient_error"].as_f64().unwrap();
        assert!(0.0 < gradient_error && gradient_error < 3e-4);
    }
    assert!(sandbox.files("").is_empty());
}

#[test]
fn every_command_has_an_example_in_its_help() {
    let sandbox = Sandbox::new();
    let mut commands = vec![String::new()];
    let mut seen = 0;
    while let Some(command) = commands.pop() {
        let help = sandbox.run(&format!("{command} --help")).stdout;
        assert!(help.contains("Example"), "xqrl{command}");
        let section = help.lines().skip_while(|line| *line != "Commands:").skip(1);
        let listed = section.take_while(|line| !line.is_empty());
        let names = listed.filter_map(|line| line.strip_prefix("  ")?.split(' ').next());
        let names = names.filter(|name| !matches!(*name, "" | "help"));
        commands.extend(names.map(|name| format!("{command} {name}")));
        seen += 1;
    }
    assert!(seen > 30);
}

#[test]
fn short_help_has_a_dozen_flags_and_long_help_has_them_all() {
    let sandbox = Sandbox::new();
    for algorithm in xqrl_train::ALGORITHMS {
        let help = |flag| sandbox.run(&format!("train {} {flag}", algorithm.name)).stdout;
        let flags = help("-h").lines().filter(|line| line.starts_with("      --")).count();
        assert!((8..=14).contains(&flags), "{}", help("-h"));
        let long = help("--help");
        for field in algorithm.schema.fields() {
            assert!(long.contains(&format!("      --{}", field.flag())), "{}", field.key);
        }
    }
}

#[test]
fn the_library_plays_the_match_that_the_command_does() {
    let sandbox = Sandbox::new();
    sandbox.run("match greedy random --games 4 --seed 3 --pgn games.pgn");
    let printed = json_lines(&sandbox.run("records convert games.pgn --to jsonl").stdout);
    let [greedy, random] = ["greedy", "random"].map(|name| name.parse::<xqrl::Player>().unwrap());
    let result = xqrl::Match::new("xiangqi").games(4).seed(3).play(&greedy, &random).unwrap();
    assert_eq!(printed.len(), 4);
    for game in &result.games {
        assert!(printed.iter().any(|line| line["moves"] == json!(game.moves())));
    }
}

#[test]
fn the_build_describes_itself() {
    let sandbox = Sandbox::new();
    let report = sandbox.json("doctor");
    let version = sandbox.run("--version").stdout;
    assert_eq!(report["devices"].as_array().unwrap()[..devices().len()], *devices());
    assert!(version.contains("commit "), "{version}");
    assert_eq!(version.contains("mpi"), cfg!(feature = "mpi"), "{version}");
    assert_eq!(sandbox.json("inspect bundled:human")["kind"], "sl");
    assert_eq!(sandbox.json("inspect bundled:renju")["game"], "renju");
    assert!(sandbox.run("completions bash").stdout.contains("--n-env"));
}
