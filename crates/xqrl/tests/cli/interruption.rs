//! Signals, crashes and a full disk.

use std::io::{BufRead, BufReader};
use std::process::{Child, Command, Stdio};
use std::thread::sleep;
use std::time::Duration;

use crate::harness::{Sandbox, TINY, TINY_SL};

/// Starts a run, and returns once it has logged `awaited`.
pub fn start(sandbox: &Sandbox, arguments: &str, awaited: &str) -> Child {
    let mut child = sandbox.command(arguments).stderr(Stdio::piped()).spawn().unwrap();
    let mut lines = BufReader::new(child.stderr.take().unwrap()).lines();
    assert!(lines.any(|line| line.unwrap().contains(awaited)), "{arguments} ended early");
    child
}

/// Sends a signal, which must interrupt the run.
#[track_caller]
fn interrupt(mut child: Child, signal: &str) {
    let pid = child.id().to_string();
    assert!(Command::new("kill").args([signal, &pid]).status().unwrap().success());
    assert_eq!(child.wait().unwrap().code(), Some(130));
}

/// Resumes for two more updates, and checks that the run is the one that was never disturbed.
fn assert_unharmed(sandbox: &Sandbox) {
    sandbox.run("train ppo --resume --updates 2");
    let updates = sandbox.inspect("runs/last")["update"].as_i64().unwrap() + 1;
    sandbox.run(&format!("{TINY} --save-dir calm --updates {updates}"));
    assert_eq!(sandbox.weights("runs"), sandbox.weights("calm"));
    assert_eq!(sandbox.metrics("runs", "loss"), sandbox.metrics("calm", "loss"));
    let snapshots = |run| sandbox.files(&format!("{run}/weights")).into_keys().collect::<Vec<_>>();
    assert_eq!(snapshots("runs"), snapshots("calm"));
}

#[test]
fn a_signal_saves_and_exits_with_130_and_the_folder_has_one_owner_until_then() {
    for signal in ["-INT", "-TERM"] {
        let sandbox = Sandbox::new();
        let child = start(&sandbox, TINY, "update 1 |");
        sandbox.refuses("train ppo --resume", 1, "another process is training in runs");
        interrupt(child, signal);
        assert!(sandbox.inspect("runs/last")["update"].as_i64().unwrap() >= 1);
        assert_unharmed(&sandbox);
    }
}

#[test]
fn a_signal_in_the_last_evaluation_saves_the_games_and_the_waiting_update_and_loses_no_best() {
    let sandbox = Sandbox::new();
    // An engine that sends the signal when it is asked for a move, unless the run has been resumed.
    let engine = "while read -r line; do case $line in uci) echo uciok;; isready) echo readyok;; \
        go*) [ -e resumed ] || { kill $PPID; sleep 1; }; echo bestmove none;; esac; done";
    sandbox.write("engine.sh", engine);
    sandbox.write("opponent.toml", "eval_opponent = 'uci:sh engine.sh,depth=1'");
    let train = format!(
        "{TINY} --config opponent.toml --updates 6 --eval-every 9 --save-every 0 --save-interval 1h"
    );
    sandbox.refuses(&train, 130, "interrupted");
    assert_eq!(sandbox.inspect("runs/last")["update"], 4);
    assert!(sandbox.read("runs/games.jsonl").contains(r#""update":4"#));
    sandbox.write("resumed", "");
    sandbox.run("train ppo --resume");
    sandbox.run(&format!("{train} --save-dir calm"));
    for key in ["best", "weights_sha256"] {
        assert_eq!(sandbox.inspect("runs/best")[key], sandbox.inspect("calm/best")[key]);
    }
}

#[test]
fn supervised_learning_resumes_exactly_after_signals_and_kills_inside_an_epoch() {
    let sandbox = Sandbox::with_games();
    let train = format!("{TINY_SL} --batch-size 4 --log-every 10");
    interrupt(start(&sandbox, &format!("{train} --epochs 1000"), "position 40/"), "-TERM");
    for _ in 0..3 {
        let mut child = start(&sandbox, "train sl --resume --save-interval 1ms", ", position ");
        child.kill().unwrap();
        child.wait().unwrap();
    }
    sandbox.run("train sl --resume --epochs 1 --save-interval 0");
    let epochs = sandbox.inspect("runs/last")["epoch"].as_i64().unwrap() + 1;
    sandbox.run(&format!("{train} --save-dir calm --epochs {epochs}"));
    assert_eq!(sandbox.weights("runs"), sandbox.weights("calm"));
    assert_eq!(sandbox.metrics("runs", "train_loss"), sandbox.metrics("calm", "train_loss"));
}

#[test]
fn twenty_kills_leave_a_run_that_resumes_exactly() {
    let sandbox = Sandbox::new();
    sandbox.run(&format!("{TINY} --updates 1"));
    for kill in 0..20 {
        let mut child = start(&sandbox, "train ppo --resume --updates 1000", "resuming");
        // Spread over the start-up writes and the first few updates.
        sleep(Duration::from_micros(kill * kill * 311));
        child.kill().unwrap();
        child.wait().unwrap();
    }
    assert_unharmed(&sandbox);
}

#[test]
fn a_write_that_fails_names_its_cause_and_harms_nothing() {
    let sandbox = Sandbox::new();
    sandbox.run(&format!("{TINY} --updates 1"));
    let before = std::fs::read(sandbox.path("runs/last.safetensors")).unwrap();
    // A limit on the size of files stands in for a full disk, which takes root to arrange.
    let done = sandbox.with_file_limit(64, "train ppo --resume");
    done.assert_ended(1, "cannot write runs/last.safetensors: File too large");
    assert_eq!(std::fs::read(sandbox.path("runs/last.safetensors")).unwrap(), before);
    let files = sandbox.files("runs");
    assert!(files.keys().all(|path| path.extension().is_none_or(|end| end != "partial")));
    assert_unharmed(&sandbox);
}
