//! Budgets and lengths, ratings, `compare`, and what a run records of itself.

use serde_json::json;

use crate::harness::{Sandbox, TINY, TINY_SL, json_lines};

impl Sandbox {
    #[track_caller]
    fn assert_reproduced(&self, kind: &str) {
        self.run(&format!("train {kind} --config runs/config.toml --save-dir again"));
        let config = self.read("runs/config.toml");
        assert_eq!(self.weights("again"), self.weights("runs"), "{config}");
    }
}

#[test]
fn a_budget_finishes_the_schedules_and_its_record_makes_the_same_net() {
    let sandbox = Sandbox::with_games();
    for (train, kind) in [(TINY, "ppo"), (&TINY_SL.replace("--warmup-steps 5", ""), "sl")] {
        let log = sandbox.run(&format!("{train} --budget 2s --time-limit 1ns")).stderr;
        assert!(log.contains("plan: ") && log.contains("disk: about"), "{log}");
        sandbox.run(&format!("train {kind} --resume --time-limit 0"));
        let config: toml::Table = sandbox.read("runs/config.toml").parse().unwrap();
        let end = config["schedule"].as_array().unwrap().last().unwrap()[1].as_integer().unwrap();
        let reached = sandbox.numbers("runs", if kind == "ppo" { "plies" } else { "samples" });
        assert!((end..end + 64).contains(&(*reached.last().unwrap() as i64)));
        sandbox.assert_reproduced(kind);
        if kind == "ppo" {
            sandbox.run("train ppo --resume runs/weights/upd_000001.safetensors --save-dir again");
            // On a busy machine, the clock can give either run another plan.
            let again: toml::Table = sandbox.read("again/config.toml").parse().unwrap();
            let is_replanned = again["schedule"] != config["schedule"];
            assert!(is_replanned || sandbox.weights("again") == sandbox.weights("runs"));
        }
        sandbox.run(&format!("train {kind} --resume --budget 1s"));
        sandbox.assert_reproduced(kind);
    }
}

#[test]
fn a_budget_sizes_a_new_net_unless_a_flag_does() {
    let sandbox = Sandbox::new();
    for (flags, blocks) in [("--budget 1s", 1), ("--budget 1s --filters 8", 2)] {
        sandbox.run(&format!("train ppo --device cpu --updates 0 {flags}"));
        assert_eq!(sandbox.inspect("runs/last")["blocks"], blocks, "{flags}");
    }
}

#[test]
fn a_run_without_a_limit_ends_with_its_schedules_and_an_extension_restarts_them() {
    let sandbox = Sandbox::new();
    let train =
        format!("{TINY} --schedule-plies 128 --eval-every 0 --lr 0.0009765625 --lr-decay 0");
    let log = sandbox.run(&train).stderr;
    assert!(log.contains("plan: 2 updates") && log.contains("100% done, 0s left"), "{log}");
    assert!(!log.contains("WARN"), "{log}");
    assert!(!sandbox.run("train ppo --resume").stderr.contains("--schedule-plies"));
    assert_eq!(sandbox.numbers("runs", "lr"), [1.0, 0.5, 0.5, 0.25].map(|lr| lr / 1024.0));
    assert!(!sandbox.run(&format!("{train} --schedule-plies 120")).stderr.contains("WARN"));
    // A budget starts them again even if a little of them is left.
    sandbox.run(&format!("{train} --schedule-plies 130 --updates 2"));
    sandbox.run("train ppo --resume --budget 1s --updates 1");
    assert_eq!(sandbox.metrics("runs", "lr")[2], 0.5 / 1024.0);
    for flags in ["--updates 1", "--updates 3", "--time-limit 1ns"] {
        sandbox.logs(&format!("{train} {flags}"), "--schedule-plies sets");
    }
}

#[test]
fn config_toml_repeats_a_resumed_fine_tune_whose_start_is_gone_and_checkpoints_say_what_made_them()
{
    let sandbox = Sandbox::with_games();
    sandbox.run(&format!("{TINY_SL} --epochs 1 --time-limit 1ns"));
    sandbox.assert_reproduced("sl");
    sandbox.run(&format!("{TINY} --time-limit 1ns --save-dir timed"));
    sandbox.run("train ppo --config timed/config.toml --until-plies 128 --save-dir timed");
    assert_eq!(sandbox.metrics("timed", "plies"), [64, 128]);
    let start = sandbox.inspect("runs/last");
    assert_eq!(start["provenance"]["records"].as_str().unwrap().len(), 16);

    let first = format!("{TINY} --checkpoint runs/last.safetensors --updates 2");
    sandbox.run(&first);
    sandbox.run("train ppo --resume --updates 3");
    sandbox.assert_reproduced("ppo");
    sandbox.run("export runs/last.safetensors net.safetensors");
    let made = &sandbox.inspect("net")["provenance"];
    assert_eq!(made["command"], "xqrl train ppo --resume --updates 3");
    assert_eq!(made["earlier"][0]["command"], format!("xqrl {first}"));
    assert_eq!(made["start"]["weights_sha256"], start["weights_sha256"]);
    let [version, commit] = ["version", "commit"].map(|key| made[key].as_str().unwrap());
    let build = format!("{version} (commit {commit}");
    assert!(sandbox.run("--version").stdout.contains(&build));

    std::fs::remove_file(sandbox.path("runs/start.safetensors")).unwrap();
    sandbox.refuses("train ppo --config runs/config.toml", 2, "name the start with --checkpoint");
}

#[test]
fn supervised_runs_report_within_an_epoch_and_a_short_epoch_is_only_a_place_to_stop() {
    let sandbox = Sandbox::with_games();
    let train = format!("{TINY_SL} --log-every 4");
    sandbox.run(&format!("{train} --epochs 2 --save-dir whole"));
    sandbox.run(&format!("{train} --until-samples 300"));
    sandbox.run("train sl --resume --epochs 2");
    assert_eq!(sandbox.weights("runs"), sandbox.weights("whole"));
    assert_eq!(sandbox.metrics("whole", "epoch").len(), 2);
    assert_eq!(sandbox.metrics("runs", "samples")[0], 320);
    let rows = json_lines(&sandbox.read("runs/progress.jsonl"));
    for (row, number) in rows.iter().zip(1..) {
        assert!(row["step"] == 4 * number && row["recent_loss"].is_f64(), "{row}");
    }
    assert!(rows.len() > 4 && sandbox.metrics("runs", "ladder_elo")[2].is_f64());
}

#[test]
fn compare_groups_seeds_and_names_what_differs() {
    let sandbox = Sandbox::new();
    for (run, flags) in [("a", "--seed 1"), ("b", "--seed 2"), ("c", "--lr 0.001 --rating-share 0")]
    {
        sandbox.run(&format!("{TINY} --updates 2 --save-dir {run} {flags}"));
    }
    let mut groups = sandbox.json("compare a c b")["groups"].as_array().unwrap().clone();
    groups.sort_by_key(|group| group["runs"].to_string());
    assert_eq!(groups[0]["runs"], json!(["a", "b"]));
    assert_eq!(groups[1]["differs"], json!({"lr": 0.001, "rating_share": 0}));
    let own = ["a", "b"].map(|run| sandbox.metrics(run, "ladder_elo")[1].as_f64().unwrap());
    assert_eq!(groups[0]["elo"], (own[0] + own[1]) / 2.0);
    assert!(groups[1]["elo_low"].as_f64() < groups[1]["elo_high"].as_f64());
    assert!(sandbox.read("compare.svg").contains("lr=0.001"));
    sandbox.refuses("compare a nowhere", 2, "no run folder");
    sandbox.refuses("compare a ./a", 2, "named twice");
}

/// If this fails, a change to the search has changed the rungs: keep the old search for them, or
/// run `scripts/measure-ladder` and publish a new scale.
#[test]
fn the_rungs_play_as_when_they_were_measured_and_rate_as_they_should() {
    let sandbox = Sandbox::new();
    for (game, digest) in [("xiangqi", 1_637_009_531), ("renju", 832_479_694)] {
        sandbox.run(&format!("match rung:11 rung:8 --game {game} --games 4 --save {game}.txt"));
        let moves = sandbox.read(&format!("{game}.txt")).into_bytes();
        let found = moves.iter().fold(0u32, |sum, &byte| sum.rotate_left(5) ^ u32::from(byte));
        assert_eq!(found, digest, "{game}");
    }
    let rating = &sandbox.json("rate greedy --ladder --games 200")["ratings"][0];
    let known = <xqrl_games::xiangqi::Xiangqi as xqrl_arena::Searchable>::LADDER[4].elo;
    let interval = rating["elo_low"].as_f64()..rating["elo_high"].as_f64();
    assert!(interval.contains(&Some(known)), "{rating}");
    sandbox.refuses("rate greedy", 2, "--ladder");
    sandbox.refuses("match rung:50 greedy", 2, "rungs go from 0 to 12");
}
