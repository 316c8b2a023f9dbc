//! Stored formats: ours of every version, and MyCChessRL's.

use serde_json::json;

use crate::harness::{Sandbox, assert_predicts, test_data};
use crate::records::fields;

/// A sandbox with these files and folders of `tests/golden`.
fn with_goldens(names: &[&str]) -> Sandbox {
    let sandbox = Sandbox::new();
    names.iter().for_each(|name| sandbox.copy_golden(name));
    sandbox
}

#[test]
fn a_run_folder_of_format_1_opens_whole() {
    let sandbox = with_goldens(&["ppo-1", "ppo-1.jsonl"]);
    let last = fields(&sandbox.inspect("ppo-1/last"), "format kind game arch update");
    assert_eq!(last, json!([1, "ppo", "xiangqi", "default", 1]));
    assert_predicts(&sandbox, "ppo-1/last.safetensors", &sandbox.read("ppo-1.jsonl"));
    sandbox.run("train ppo --config ppo-1/config.toml --updates 0");
    let done = sandbox.run("train ppo --resume --save-dir ppo-1 --updates 1");
    for run in ["runs", "ppo-1"] {
        let settings = sandbox.read(&format!("{run}/config.toml"));
        for line in ["encoding = \"planes\"", "value_keep = 0.0", "reward_shaping_material = 0.0"] {
            assert!(settings.lines().any(|own| own == line), "{run}: {settings}");
        }
    }
    assert!(!done.stderr.contains("anew") && !done.stderr.contains("without"), "{}", done.stderr);
    assert_eq!(sandbox.metrics("ppo-1", "plies"), [8, 16, 24]);
}

#[test]
fn a_fine_tunes_reward_for_a_lead_is_worth_less_than_a_win_whatever_its_gamma() {
    let sandbox = Sandbox::new();
    for (flags, weight) in [("", "0.016"), ("--gamma 1", "0.0")] {
        sandbox.run(&format!("train ppo --checkpoint bundled:xiangqi --updates 0 {flags}"));
        let line = format!("\nreward_shaping_lead = {weight}\n");
        assert!(sandbox.read("runs/config.toml").contains(&line), "{flags}");
    }
}

#[test]
fn a_net_of_format_1_keeps_its_sight() {
    let sandbox = with_goldens(&["ppo-1", "sight-1.safetensors", "sight-1.jsonl"]);
    assert_eq!(["ppo-1/last", "sight-1"].map(|net| sandbox.inspect(net)["sight"].clone()), [0, 2]);
    assert_predicts(&sandbox, "sight-1.safetensors", &sandbox.read("sight-1.jsonl"));
}

#[test]
fn tactical_nets_of_format_2_are_told_what_they_learned() {
    let sandbox = Sandbox::new();
    for net in ["tactical-2", "tactical-renju-2"] {
        let [checkpoint, answers] = ["safetensors", "jsonl"].map(|kind| format!("{net}.{kind}"));
        sandbox.copy_golden(&checkpoint);
        sandbox.copy_golden(&answers);
        let header = fields(&sandbox.inspect(net), "format encoding encoding_version");
        assert_eq!(header, json!([2, "tactical", 1]));
        assert_predicts(&sandbox, &checkpoint, &sandbox.read(&answers));
    }
    let mut bytes = std::fs::read(sandbox.path("tactical-2.safetensors")).unwrap();
    let key = br#"encoding_version\":"#;
    let version = bytes.windows(key.len()).position(|bytes| bytes == key).unwrap() + key.len();
    bytes[version] = b'7';
    sandbox.write("newer.safetensors", bytes);
    sandbox.refuses("inspect newer.safetensors", 2, "version 7 of the encoding `tactical`");
}

#[test]
fn a_budgets_stored_plan_gives_the_rows_that_it_gave() {
    let sandbox = with_goldens(&["budget-1", "sl-1.pgn"]);
    sandbox.run("train sl --config budget-1/config.toml");
    let [stored, new] = ["budget-1", "runs"].map(|run| {
        let rows = crate::harness::json_lines(&sandbox.read(&format!("{run}/progress.jsonl")));
        let place = |row: &serde_json::Value| {
            format!("{} {:.9}", row["samples"], row["lr"].as_f64().unwrap())
        };
        rows.iter().map(place).collect::<Vec<_>>()
    });
    assert_eq!(new, stored);
}

#[test]
fn a_supervised_checkpoint_of_format_1_resumes_inside_its_epoch() {
    let sandbox = with_goldens(&["sl-1", "sl-1.pgn"]);
    sandbox.run("train sl --config sl-1/config.toml --records sl-1.pgn --epochs 0");
    let done = sandbox
        .run("train sl --resume --save-dir sl-1 --records sl-1.pgn --epochs 1 --time-limit 0");
    assert!(!done.stderr.contains("anew") && !done.stderr.contains("again"), "{}", done.stderr);
    assert_eq!(sandbox.metrics("sl-1", "step"), [3, 6]);
}

#[test]
fn a_zero_run_resumes_with_its_replay_window_unless_that_is_damaged() {
    let sandbox = with_goldens(&["zero-2"]);
    let mut bytes = std::fs::read(sandbox.path("zero-2/last.safetensors")).unwrap();
    *bytes.last_mut().unwrap() ^= 1;
    sandbox.write("flipped", bytes);
    sandbox.refuses("train zero --resume flipped", 2, "the replay window does not match");

    sandbox.run("train zero --resume --save-dir zero-2 --updates 1");
    assert_eq!(sandbox.metrics("zero-2", "window"), [24]);
    assert!((sandbox.numbers("zero-2", "loss")[0] - 4.2307).abs() < 1e-3);
    assert!(sandbox.read("zero-2/games.jsonl").contains(r#""reason":"resignation""#));
}

#[test]
fn an_export_is_the_weights_alone() {
    let sandbox = with_goldens(&["ppo-1"]);
    sandbox.run("export ppo-1/last.safetensors net.safetensors");
    let whole = sandbox.inspect("ppo-1/last");
    let exported = sandbox.inspect("net");
    assert_eq!(exported["weights_sha256"], whole["weights_sha256"]);
    assert_eq!((&whole["resumable"], &exported["resumable"]), (&json!(true), &json!(false)));
    let result = sandbox.json("match net:net.safetensors,temperature=0.5 random --games 2");
    assert_eq!(result["games"], 2);
}

#[test]
fn a_supervised_pytorch_checkpoint_is_imported() {
    let sandbox = with_goldens(&["supervised.pt", "supervised.jsonl"]);
    let info = fields(&sandbox.json("inspect supervised.pt"), "kind epoch slots win_value");
    assert_eq!(info, json!(["sl", 7, 40, 10.0]));
    assert_predicts(&sandbox, "supervised.pt", &sandbox.read("supervised.jsonl"));
    sandbox.run("export supervised.pt net.safetensors");
    assert_predicts(&sandbox, "net.safetensors", &sandbox.read("supervised.jsonl"));
    sandbox
        .run("train ppo --checkpoint supervised.pt --updates 1 --n-env 2 --steps 2 --eval-every 0");
    assert_eq!(sandbox.inspect("runs/last")["win_value"], 10.0);
}

#[test]
#[ignore = "needs the test data in XQRL_DATA"]
fn mycchessrls_checkpoint_matches_pytorch_and_resumes() {
    let sandbox = Sandbox::new();
    let read =
        |name: &str| std::fs::read(test_data(&format!("pytorch-checkpoint/{name}"))).unwrap();
    sandbox.write("runs/last.pt", read("last.pt"));
    assert_predicts(&sandbox, "runs/last.pt", &String::from_utf8(read("expected.jsonl")).unwrap());
    let done = sandbox.run("train ppo --resume --updates 1 --n-env 2 --steps 2 --eval-every 0");
    assert!(done.stderr.contains("the optimiser starts anew"));
    assert_eq!(sandbox.metrics("runs", "update"), [60]);
    assert!(sandbox.path("runs/last.pt").exists());
}
