//! Run folders that are moved, copied, incomplete or full.

use std::fs;

use crate::harness::{Sandbox, TINY, TINY_SL, finish};
use crate::interruption::start;

#[test]
fn a_run_whose_folder_is_moved_stops_and_leaves_the_next_one_alone() {
    let sandbox = Sandbox::new();
    let mut first = start(&sandbox, TINY, "update 3 |");
    fs::rename(sandbox.path("runs"), sandbox.path("moved")).unwrap();
    sandbox.run(&format!("{TINY} --updates 1 --seed 1"));
    assert_eq!(first.wait().unwrap().code(), Some(1));
    assert_eq!(sandbox.metrics("runs", "update"), [0]);
    assert_eq!(sandbox.inspect("runs/last")["settings"]["seed"], 1);
    assert!(sandbox.read("moved/train.log").contains("runs was moved or deleted"));
    sandbox.run("train ppo --resume --save-dir moved --updates 1");
}

#[test]
fn a_copy_writes_nothing_to_the_original() {
    for (log, copys_log) in [("runs/my.log", "copy/my.log"), ("outside.log", "copy/train.log")] {
        let sandbox = Sandbox::new();
        sandbox.run(&format!("{TINY} --updates 1 --log-file {log}"));
        let original = (sandbox.files("runs"), sandbox.read(log));
        for (path, bytes) in &original.0 {
            sandbox.write(&format!("copy/{}", path.display()), bytes);
        }
        sandbox.run("train ppo --resume --save-dir copy");
        sandbox.run("train ppo --config runs/config.toml --save-dir again");
        assert!((sandbox.files("runs"), sandbox.read(log)) == original);
        assert!(sandbox.read(copys_log).contains("update 1 |"));
        sandbox.run("train ppo --resume");
        assert!(sandbox.read(log).contains("update 1 |"));
    }
}

#[test]
fn resuming_another_kind_of_run_or_from_inside_changes_nothing_and_names_the_fix() {
    let sandbox = Sandbox::with_games();
    for (train, rounds, other) in [(TINY_SL, "epochs", "ppo"), (TINY, "updates", "sl")] {
        sandbox.run(&format!("{train} --{rounds} 1"));
        let before = sandbox.files("runs");
        let resume = format!("train {other} --resume");
        sandbox.refuses(&resume, 2, "use --checkpoint runs/last.safetensors");
        let mut inside = sandbox.command("train ppo --resume");
        finish(inside.current_dir(sandbox.path("runs")), b"").assert_ended(2, "--save-dir .");
        assert!(sandbox.files("runs") == before);
    }
}

#[test]
fn a_fine_tune_keeps_its_start_without_its_pool_and_says_so_if_every_copy_is_lost() {
    let sandbox = Sandbox::new();
    sandbox.run(&format!("{TINY} --updates 1 --save-dir start"));
    let train =
        format!("{TINY} --checkpoint start/last.safetensors --pool-share 0 --value-warmup-plies 0");
    sandbox.run(&format!("{train} --updates 4 --save-dir whole"));
    sandbox.run(&format!("{train} --updates 2"));
    fs::remove_dir_all(sandbox.path("start")).unwrap();
    fs::remove_dir_all(sandbox.path("runs/pool")).unwrap();
    sandbox.run("train ppo --resume");
    assert_eq!(sandbox.weights("runs"), sandbox.weights("whole"));

    fs::remove_dir_all(sandbox.path("runs/pool")).unwrap();
    fs::remove_file(sandbox.path("runs/start.safetensors")).unwrap();
    sandbox.logs("train ppo --resume", "WARN the net that this run started from is lost");
    assert!(["start_kl", "score_start"].iter().all(|key| sandbox.metrics("runs", key)[5].is_f64()));
    assert!(sandbox.inspect("runs/best")["update"].as_i64() >= Some(3));
}

#[test]
fn a_flag_for_the_pull_to_the_start_says_when_it_has_nothing_to_do() {
    let sandbox = Sandbox::new();
    let train = format!("{TINY} --updates 1 --start-kl-fade 0.5");
    sandbox.logs(&train, "--start-kl-fade has no net to pull to");
    let train = format!("{train} --checkpoint runs/last.safetensors --save-dir next");
    sandbox.logs(&format!("{train} --start-kl-weight 0"), "--start-kl-fade does nothing");
}

#[test]
fn snapshots_and_their_past_nets_are_thinned_to_a_count_or_a_size() {
    let sandbox = Sandbox::new();
    let train = format!("{TINY} --updates 16 --save-every 1 --eval-every 0");
    sandbox.run(&format!("{train} --keep-snapshots 4"));
    let names: Vec<_> = sandbox.files("runs/weights").into_keys().collect();
    let name = |update| std::path::PathBuf::from(format!("upd_{update:06}.safetensors"));
    assert_eq!(names, [3, 8, 12, 15].map(name));
    let size = |folder| sandbox.files(folder).values().map(Vec::len).sum::<usize>();
    let bytes = || size("runs/weights") + size("runs/pool");
    let four = bytes();
    assert_eq!(sandbox.files("runs/pool").len(), 8);
    sandbox.run(&format!("{train} --snapshots-gb {}", 0.8 * four as f64 / 1e9));
    assert!((four / 2..four * 4 / 5).contains(&bytes()));
}

#[test]
#[cfg(target_os = "linux")]
fn a_file_system_without_locks_still_has_one_writer() {
    let mut sandbox = Sandbox::with_games();
    let no_flock =
        "#include <errno.h>\nint flock(int file, int how) { return errno = ENOSYS, -1; }";
    sandbox.environment.push(("LD_PRELOAD", sandbox.library("no_flock.so", no_flock)));
    sandbox.run(&format!("{TINY_SL} --epochs 1"));
    sandbox.run("records label games/1.cbf --teacher ab:depth=1 --out runs/labels.jsonl");
    assert!(
        sandbox.files("runs").keys().all(|name| name.extension().is_none_or(|end| end != "lease"))
    );

    let mut first = start(&sandbox, TINY, "update 0");
    let second = sandbox.feed(TINY, b"");
    first.kill().and_then(|()| first.wait()).unwrap();
    second.assert_ended(1, "another process is training");
}
