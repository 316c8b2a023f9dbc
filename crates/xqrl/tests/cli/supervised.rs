//! `train sl` and `eval`.

use serde_json::json;

use crate::harness::{Sandbox, TINY, TINY_SL, devices_and_arches, json_lines};

#[test]
fn a_net_learns_its_records_and_the_run_explains_itself() {
    let sandbox = Sandbox::with_games();
    sandbox.write("games/bad.pgn", "1. h2e3");
    let done = sandbox
        .run(&format!("{TINY_SL} --epochs 12 --schedule-epochs 12 --lr 0.02 --mirror-share 0"));
    done.assert_ended(0, "bad.pgn: ply 1: h2e3 is illegal");
    assert_eq!(done.stderr, sandbox.read("runs/train.log"));
    assert_eq!(json_lines(&sandbox.read("runs/skipped.jsonl"))[0]["move"], "h2e3");
    assert_eq!(sandbox.inspect("runs/bootstrap")["epoch"], -1);
    let losses = sandbox.numbers("runs", "val_loss");
    let lowest = (0..12).min_by(|&a, &b| losses[a].total_cmp(&losses[b])).unwrap();
    assert_eq!(sandbox.inspect("runs/best")["epoch"], lowest);
    let sizes = ["train_positions", "val_positions"]
        .map(|key| sandbox.metrics("runs", key)[0].as_u64().unwrap());
    assert!(sizes[0] + sizes[1] == 1200 && sizes[1] > 0 && sizes[1] % 30 == 0);

    let [before, after] = ["bootstrap", "last"].map(|name| {
        sandbox.json(&format!("eval --checkpoint runs/{name}.safetensors --cbf-root games"))
    });
    assert_eq!((&after["positions"], &after["positions_with_result"]), (&json!(1200), &json!(810)));
    assert!(before["top1"].as_f64() < Some(0.05), "{before}");
    assert!(after["top1"].as_f64() > Some(0.15), "{after}");
}

#[test]
fn the_value_learns_the_result_from_the_movers_side() {
    let sandbox = Sandbox::new();
    let fen = "r2k4r/9/9/9/9/9/9/9/9/4K4 w";
    sandbox.write("games/a.pgn", format!("[FEN \"{fen}\"] 1. e0e1 a9a8 2. e1e0 i9i8 0-1"));
    sandbox.run(&format!(
        "{TINY_SL} --train-ratio 1 --epochs 80 --schedule-epochs 80 --lr 0.02 --value-loss-weight 4"
    ));
    let lines = format!("{}\n{}", json!({"fen": fen}), json!({"fen": fen, "moves": ["e0e1"]}));
    let views = sandbox.answers("predict --checkpoint runs/last.safetensors", lines);
    let values: Vec<_> = views.iter().map(|view| view["value"].as_f64().unwrap().round()).collect();
    assert_eq!(values, [-1.0, 1.0]);
}

#[test]
fn stopping_between_and_inside_epochs_changes_nothing() {
    for (device, arch) in devices_and_arches() {
        let sandbox = Sandbox::with_games();
        let train = format!("{TINY_SL} --device {device} --arch {arch}");
        sandbox.run(&format!("{train} --epochs 3 --save-dir whole"));
        sandbox.run(&format!("{train} --epochs 1"));
        sandbox.logs("train sl --resume --time-limit 1ns", "the cache holds");
        assert_eq!(sandbox.inspect("runs/last")["epoch"], 0);
        sandbox.run("train sl --resume --time-limit 0");
        let onward = "--checkpoint runs/last.safetensors --epochs 1 --recount-samples";
        sandbox.logs(&format!("{train} {onward}"), "read 40 record files");
        let resumed = sandbox.inspect("runs/last");
        assert_eq!(resumed["weights_sha256"], sandbox.weights("whole"));
        assert_eq!(resumed["win_value"], if arch == "classic" { 10.0 } else { 1.0 });
        for key in ["step", "train_loss", "val_loss"] {
            assert_eq!(sandbox.metrics("runs", key), sandbox.metrics("whole", key));
        }
    }
}

#[test]
fn nets_pass_between_the_two_trainers_as_weights_alone() {
    let sandbox = Sandbox::with_games();
    sandbox.run(&format!("{TINY} --updates 1 --save-dir ppo"));
    sandbox.run(&format!("{TINY_SL} --checkpoint ppo/last.safetensors --epochs 0 --save-dir sl"));
    sandbox.run("train ppo --checkpoint sl/last.safetensors --updates 0");
    let [sl, again] = ["sl/last", "runs/last"].map(|name| sandbox.inspect(name));
    assert_eq!([&sl["weights_sha256"], &again["weights_sha256"]], [&sandbox.weights("ppo"); 2]);
    assert_eq!(json!([sl["kind"], sl["epoch"], again["update"]]), json!(["sl", -1, -1]));
    assert!(!sandbox.path("sl/bootstrap.safetensors").exists());
}

#[test]
fn games_without_a_result_train_the_policy_only() {
    let sandbox = Sandbox::new();
    sandbox.write("games/a.pgn", "1. h2e2 h9g7 2. h0g2 *");
    let weights = |flags: &str| {
        sandbox.run(&format!("{TINY_SL} --train-ratio 1 --epochs 2 {flags}"));
        sandbox.inspect("runs/best")["weights_sha256"].clone()
    };
    assert_eq!(weights("--value-loss-weight 0"), weights("--value-loss-weight 9"));
    assert_ne!(weights("--mirror-share 1"), weights("--mirror-share 0"));
    assert_ne!(weights("--weight-decay 0"), weights("--weight-decay 1"));
}

#[test]
fn changed_records_restart_the_unfinished_epoch() {
    let sandbox = Sandbox::with_games();
    sandbox.run(&format!("{TINY_SL} --epochs 1 --time-limit 1ns"));
    let list: String = (0..20).map(|number| format!("games/{number}.cbf\n")).collect();
    sandbox.write("list.txt", list);
    let resume = "train sl --resume --cbf-manifest list.txt --train-ratio 1 --time-limit 0";
    sandbox.logs(resume, "the unfinished epoch starts again");
    assert_eq!(sandbox.metrics("runs", "train_positions"), [600]);
}

#[test]
fn best_outlasts_new_training_games_and_is_archived_for_new_validation_games() {
    let sandbox = Sandbox::with_games();
    sandbox.run(&format!("{TINY_SL} --epochs 1"));
    let best = sandbox.inspect("runs/best");
    sandbox.write("games/new.pgn", "1. h2e2 h9g7 1-0");
    sandbox.run("train sl --resume --lr 3");
    let positions = sandbox.metrics("runs", "val_positions");
    assert_eq!((&positions[1], sandbox.inspect("runs/best")), (&positions[0], best));
    let old = std::fs::read(sandbox.path("runs/best.safetensors")).unwrap();
    sandbox.logs("train sl --resume --data-seed 1 --lr 0", "is chosen afresh");
    assert!(sandbox.files("runs/archive").into_values().any(|bytes| bytes == old));
    assert_eq!(sandbox.inspect("runs/best")["epoch"], 2);
}

#[test]
fn bad_requests_are_refused_and_leave_the_run_alone() {
    let sandbox = Sandbox::with_games();
    sandbox.run(&format!("{TINY_SL} --epochs 1"));
    let before = sandbox.inspect("runs/last");
    sandbox.write("pictures/a.png", "");
    sandbox.write("games/sub/bad.cbf", "<ChineseChessRecord>");
    let unusable = "no usable game: found 0 record files with 0 games (0 distinct, 0 plies), other files (1 .png)";
    for (flags, cause) in [
        ("", "name the records with --cbf-root"),
        ("--records nowhere", "nowhere: No such file"),
        ("--records pictures", unusable),
        ("--records games --strict", "bad.cbf: the record is cut off"),
        ("--records games --batch-size 0", "--batch-size"),
        ("--records games --train-ratio 0.001", "raise --train-ratio"),
        ("--records games --filters 100000", "not enough memory"),
    ] {
        sandbox.refuses(&format!("train sl {flags}"), 2, cause);
    }
    assert!(sandbox.inspect("runs/last") == before && !sandbox.path("runs/archive").exists());
    sandbox.run(&format!("{TINY_SL} --strict --cbf-shallow --epochs 0"));
    sandbox.refuses(&format!("{TINY_SL} --lr 1e6 --epochs 50 --weight-decay 100"), 1, "diverged");
    assert!(sandbox.read("runs/train.log").contains("ERROR training diverged"));
}
