//! Training, resuming and the run folder.

use std::fs;

use serde_json::json;

use crate::harness::{Sandbox, TINY, TINY_ZERO, devices_and_arches};

fn archives(sandbox: &Sandbox) -> Vec<String> {
    let names =
        fs::read_dir(sandbox.path("runs/archive")).unwrap().map(|entry| entry.unwrap().file_name());
    names.map(|name| format!("runs/archive/{}", name.display())).collect()
}

#[test]
fn a_run_explains_itself() {
    let sandbox = Sandbox::new();
    let done = sandbox.run(&format!("{TINY} --updates 3 --rollout-log-every 4"));
    assert_eq!((done.stdout.as_str(), &done.stderr), ("", &sandbox.read("runs/train.log")));
    let rounds = ["rollout step 4/8", "update 2 | 192 plies", "evaluation at update 2"];
    for part in ["device cpu", "explained variance"].into_iter().chain(rounds) {
        done.assert_ended(0, part);
    }
    assert!(!done.stderr.contains('\x1b'), "{}", done.stderr);
    assert_eq!(sandbox.metrics("runs", "plies"), [64, 128, 192]);
    assert_eq!(sandbox.inspect("runs/last")["update"], 2);
    assert_eq!(sandbox.inspect("runs/weights/upd_000001")["update"], 1);
    let ratings = sandbox.metrics("runs", "elo");
    let strongest = if ratings[2].as_f64() > ratings[1].as_f64() { 2 } else { 1 };
    assert_eq!(sandbox.inspect("runs/best")["update"], strongest);
    assert!(sandbox.read("runs/results.svg").contains("value_loss"));
    assert_eq!(sandbox.files("runs/tensorboard").len(), 1);

    sandbox.run("train ppo --config runs/config.toml --save-dir again");
    assert_eq!(sandbox.weights("again"), sandbox.weights("runs"));
}

#[test]
fn four_updates_equal_two_and_two_more() {
    let on_each = |(device, arch)| {
        [TINY, TINY_ZERO].map(|tiny| format!("{tiny} --device {device} --arch {arch}"))
    };
    let runs = devices_and_arches().flat_map(on_each);
    for train in runs.chain([format!("{TINY_ZERO} --game renju")]) {
        let sandbox = Sandbox::new();
        sandbox.run(&format!("{train} --updates 4 --save-dir whole"));
        sandbox.run(&format!("{train} --updates 2"));
        let half_way = sandbox.weights("runs");
        sandbox.run(&format!("train {} --resume", train.split(' ').nth(1).unwrap()));
        let [whole, resumed] = ["whole/last", "runs/last"].map(|name| sandbox.inspect(name));
        assert_eq!(resumed["weights_sha256"], whole["weights_sha256"]);
        assert_eq!(resumed["best"], whole["best"]);
        assert_ne!(resumed["weights_sha256"], half_way);
        assert_eq!(sandbox.metrics("runs", "loss"), sandbox.metrics("whole", "loss"));
        assert!(!sandbox.path("runs/archive").exists());
    }
}

#[test]
fn a_new_run_archives_the_old_one_and_can_start_from_its_weights() {
    let sandbox = Sandbox::new();
    sandbox.run(&format!("{TINY} --updates 2"));
    let mut old = sandbox.files("runs");
    old.remove(std::path::Path::new(".lock"));
    let trained = sandbox.inspect("runs/best");
    sandbox.write("runs/notes.txt", "mine");
    let train = "train ppo --checkpoint runs/best.safetensors --updates 0";
    sandbox.logs(train, "moved what this run would replace to runs/archive/");
    assert_eq!(sandbox.files(&archives(&sandbox)[0]), old);
    assert_eq!(sandbox.read("runs/notes.txt"), "mine");
    let new = sandbox.inspect("runs/last");
    assert_eq!(new["weights_sha256"], trained["weights_sha256"]);
    assert_eq!((&new["update"], &new["settings"]["n_env"]), (&json!(-1), &json!(256)));
}

#[test]
fn resuming_from_a_snapshot_archives_what_came_after_it() {
    let sandbox = Sandbox::new();
    sandbox.run(&format!("{TINY} --updates 6"));
    let sixth = sandbox.inspect("runs/last");
    let fourth = sandbox.inspect("runs/weights/upd_000003");
    sandbox.run("train ppo --resume runs/weights/upd_000001.safetensors --updates 2");
    assert_eq!(sandbox.inspect("runs/last")["weights_sha256"], fourth["weights_sha256"]);
    assert_eq!(sandbox.metrics("runs", "update"), [0, 1, 2, 3]);
    assert!(!sandbox.path("runs/weights/upd_000005.safetensors").exists());
    assert!(sandbox.inspect("runs/best")["update"].as_i64().unwrap() <= 3);

    // The archive is a run folder too, with the pool that its checkpoints need.
    let archive = &archives(&sandbox)[0];
    assert_eq!(sandbox.inspect(&format!("{archive}/last")), sixth);
    let done = sandbox.run(&format!(
        "train ppo --resume --checkpoint {archive}/last.safetensors --save-dir other --updates 1"
    ));
    assert!(!done.stderr.contains("without a past net"), "{}", done.stderr);
    assert_eq!(sandbox.metrics("other", "update"), [0, 1, 2, 3, 4, 5, 6]);
}

#[test]
fn a_checkpoint_copied_alone_resumes_with_other_sizes_and_says_what_it_lacks() {
    let sandbox = Sandbox::new();
    sandbox.run(&format!("{TINY} --updates 2 --save-dir first"));
    fs::copy(sandbox.path("first/last.safetensors"), sandbox.path("copy.safetensors")).unwrap();
    let done = sandbox.run("train ppo --resume copy.safetensors --updates 1 --n-env 11");
    assert!(done.stderr.contains("going on without a past net"));
    assert_eq!(sandbox.metrics("runs", "plies"), [128 + 88]);
}

#[test]
fn past_nets_are_stored_once_and_only_while_a_checkpoint_needs_them() {
    let sandbox = Sandbox::new();
    sandbox.run(&format!("{TINY} --updates 6 --save-every 0 --eval-every 0"));
    assert_eq!(sandbox.files("runs/pool").len(), 2);
    let newest = sandbox.weights("runs");
    assert!(sandbox.path(&format!("runs/pool/{}.safetensors", newest.as_str().unwrap())).exists());
}

#[test]
fn limits_end_a_run_and_resuming_extends_it() {
    let sandbox = Sandbox::new();
    sandbox.run(&format!("{TINY} --until-plies 200 --updates 5"));
    assert_eq!(sandbox.inspect("runs/last")["plies"], 192);
    sandbox.run("train ppo --resume");
    assert_eq!(sandbox.inspect("runs/last")["update"], 4);
    sandbox.run("train ppo --resume --time-limit 1ns");
    assert_eq!(sandbox.inspect("runs/last")["update"], 5);
}

#[test]
fn best_by_loss_keeps_the_lowest_loss() {
    let sandbox = Sandbox::new();
    sandbox.run(&format!("{TINY} --updates 5 --best-by loss"));
    let losses = sandbox.numbers("runs", "loss");
    let lowest = (0..5).min_by(|&a, &b| losses[a].total_cmp(&losses[b])).unwrap();
    assert_eq!(sandbox.inspect("runs/best")["update"], lowest);
}

#[test]
fn a_flag_beats_the_file_which_beats_the_preset() {
    let sandbox = Sandbox::new();
    let file =
        "\u{feff}preset = 'classic'\r\nblocks = 0\r\nfilters = 4\r\nlr = 0.5\r\nn-env = 3\r\n";
    sandbox.write("mine.toml", file);
    sandbox.run("train ppo --config mine.toml --lr 0.25 --updates 0 --no-clip-returns");
    let settings = &sandbox.inspect("runs/last")["settings"];
    let values = ["lr", "n_env", "steps", "clip_returns", "ppo_batch"].map(|key| &settings[key]);
    assert_eq!(json!(values), json!([0.25, 3, 192, false, "all"]));
}

#[test]
fn a_command_line_written_for_mycchessrl_works() {
    let sandbox = Sandbox::new();
    sandbox.write("openings.txt", "h2e2 h9g7\n");
    let done = sandbox.run(
        "train ppo --n-env 4 --steps 4 --updates 2 --lr 3e-4 --gpu -1 --random-action-prob 0.1 --log-every 2 \
         --rollout-log-every 0 --encode-backend process --encode-workers 2 --rollout-pipeline-groups 2 \
         --no-cuda-empty-cache-each-update --cuda-empty-cache-each-update --ppo-mini-batch 2 --save-every 0 \
         --reward-shaping-king 0.015 --reward-shaping-capture 0.025 --save-dir out --log-file logs/ppo.log \
         --eval-every 0 --openings openings.txt",
    );
    assert_eq!(sandbox.read("logs/ppo.log"), done.stderr);
    assert!(done.stderr.contains("update 1 |") && !done.stderr.contains("update 0 |"));
    assert!(!sandbox.path("out/train.log").exists() && !sandbox.path("out/weights").exists());
    let last = xqrl_net::Checkpoint::load(&sandbox.path("out/last.safetensors")).unwrap();
    let games = last.training.unwrap().games;
    assert!(games.lines().all(|game| game.starts_with(r#"{"moves":["h2e2","h9g7","#)), "{games}");
}

#[test]
fn the_library_trains_and_predicts() {
    let sandbox = Sandbox::new();
    let training =
        xqrl::Training::ppo().save_dir(sandbox.path("runs")).set("eval_every", 0).set("updates", 1);
    assert!(training.clone().set("n_env", 0).run().unwrap_err().is_bad_input());
    let run = training.set("n_env", 2).set("steps", 2).set("device", "cpu").run().unwrap();
    let net = xqrl::Net::load(run.last_checkpoint(), xqrl::DeviceChoice::Cpu).unwrap();
    let prediction = net.predict(&xqrl::PositionLine::default()).unwrap();
    assert_eq!((prediction.moves.len(), prediction.policy.len()), (44, 44));
    assert!((prediction.policy.iter().sum::<f32>() - 1.0).abs() < 1e-5);
}
