//! `records label`, and what learns from its labels.

use std::collections::HashSet;

use serde_json::Value;

use crate::harness::{Sandbox, TINY, TINY_SL, json_lines};

const LABEL: &str = "records label games --teacher ab:depth=2,hash=1";

fn fens(labels: &[Value]) -> HashSet<&str> {
    labels.iter().map(|label| label["fen"].as_str().unwrap()).collect()
}

#[test]
fn labelling_resumes_past_a_torn_line_and_takes_no_position_twice() {
    let sandbox = Sandbox::with_games();
    assert_eq!(sandbox.json(&format!("{LABEL} --out l.jsonl --max-labels 50"))["added"], 50);
    sandbox.write("l.jsonl", sandbox.read("l.jsonl") + r#"{"format":1,"game":"xia"#);
    assert_eq!(sandbox.json(&format!("{LABEL} --out l.jsonl --max-labels 120"))["added"], 70);
    let text = sandbox.read("l.jsonl");
    let labels: Vec<Value> =
        text.lines().filter_map(|line| serde_json::from_str(line).ok()).collect();
    assert_eq!((labels.len(), fens(&labels).len()), (120, 120));
    assert_eq!([&labels[0]["teacher"], &labels[0]["budget"]], ["xqrl ab", "depth=2"]);
    sandbox.run(&format!("{LABEL} --skip l.jsonl --out more.jsonl --max-labels 9"));
    assert!(fens(&json_lines(&sandbox.read("more.jsonl"))).is_disjoint(&fens(&labels)));
    sandbox.copy_golden("book-1.jsonl");
    sandbox.refuses(&format!("{LABEL} --out book-1.jsonl"), 2, "not a label");
    sandbox.write("notes.txt", "mine");
    sandbox.refuses(&format!("{LABEL} --out notes.txt"), 2, "notes.txt");
    let greedy = "records label games --teacher greedy --out g.jsonl";
    sandbox.refuses(greedy, 2, "no search with a limit");
    assert_eq!(sandbox.read("notes.txt"), "mine");
}

#[test]
fn shards_share_no_position_and_a_review_takes_only_the_hard_ones() {
    let sandbox = Sandbox::with_games();
    let [all, even, odd] = ["0/1", "0/2", "1/2"].map(|shard| {
        let out = format!("{}.jsonl", shard.replace('/', "of"));
        sandbox.run(&format!("{LABEL} --share 0.2 --shard {shard} --out {out}"));
        json_lines(&sandbox.read(&out))
    });
    assert_eq!((even.len() + odd.len(), &fens(&even) | &fens(&odd)), (all.len(), fens(&all)));
    sandbox.run("records label --review 0of1.jsonl --margin 0 --teacher ab:depth=3,hash=1 --out review.jsonl");
    let disputed: Vec<_> =
        all.into_iter().filter(|label| label["played"] != label["moves"][0]["move"]).collect();
    assert_eq!(fens(&json_lines(&sandbox.read("review.jsonl"))), fens(&disputed));
}

#[test]
fn a_students_favourite_is_rated_and_learning_moves_the_policy_to_the_teachers_move() {
    let sandbox = Sandbox::new();
    // Red can take a chariot.
    let fen = "4k4/4a4/9/9/r8/9/9/9/9/R2K5 w";
    let view = |net| sandbox.answers(&format!("predict --checkpoint {net}"), fen).remove(0);
    let favourite = |view: &Value| {
        let policy = view["policy"].as_array().unwrap().iter().map(|share| share.as_f64().unwrap());
        view["moves"][policy.enumerate().max_by(|a, b| a.1.total_cmp(&b.1)).unwrap().0].clone()
    };
    sandbox.write("games/one.jsonl", format!(r#"{{"fen": "{fen}", "moves": ["d0d1"]}}"#));
    let quick = "--train-ratio 1 --warmup-steps 1 --lr 0.01 --epochs 30 --schedule-epochs 30";
    sandbox.run(&format!("{TINY_SL} {quick} --save-dir human"));
    assert_eq!(favourite(&view("human/last.safetensors")), "d0d1");
    sandbox.run(&format!("{LABEL} --student human/last.safetensors --moves 2 --out l.jsonl"));
    let moves = &json_lines(&sandbox.read("l.jsonl"))[0]["moves"];
    assert_eq!([&moves[0]["move"], &moves[1]["move"]], ["a0a5", "d0d1"]);
    assert!(moves[0]["win"].as_f64() > Some(0.9) && moves[1]["win"].as_f64() < Some(0.1));

    sandbox.run(&format!("{TINY_SL} {quick} --labels l.jsonl --record-weight 0 --save-dir taught"));
    let taught = view("taught/last.safetensors");
    assert!(favourite(&taught) == "a0a5" && taught["value"].as_f64() > Some(0.5), "{taught}");
}

#[test]
fn labels_of_format_1_train_and_fit() {
    let sandbox = Sandbox::with_games();
    sandbox.copy_golden("labels-1.jsonl");
    sandbox.run(&format!(
        "{TINY_SL} --labels labels-1.jsonl --label-weight 2 --train-ratio 1 --epochs 1"
    ));
    assert_eq!(sandbox.metrics("runs", "train_teacher_positions"), [6]);
    let [without, with] = ["", "--labels labels-1.jsonl"].map(|labels| {
        let report = sandbox.json(&format!("fit --self-play 30 --nodes 1 --epochs 0 {labels}"));
        report["positions"].as_u64().unwrap() + report["held_out_positions"].as_u64().unwrap()
    });
    assert!(with > without);
}

#[test]
fn a_damaged_label_is_a_warning_or_with_strict_an_error() {
    let sandbox = Sandbox::with_games();
    sandbox.copy_golden("labels-1.jsonl");
    sandbox.write("l.jsonl", format!("damaged\n{}", sandbox.read("labels-1.jsonl")));
    for command in [
        format!("{TINY_SL} --epochs 1 --labels l.jsonl"),
        format!("{LABEL} --out more.jsonl --max-labels 1 --skip l.jsonl"),
        "fit --self-play 30 --nodes 1 --epochs 0 --labels l.jsonl".to_owned(),
    ] {
        sandbox.refuses(&format!("{command} --strict"), 2, "l.jsonl: malformed: line 1");
        sandbox.logs(&command, "WARN 1 lines of labels were left out");
    }
}

#[test]
fn a_label_keeps_the_moves_since_the_last_capture() {
    let sandbox = Sandbox::new();
    sandbox.write("games/one.jsonl", r#"{"moves": ["h2h9", "i9h9", "b0c2", "b9c7", "a0b0"]}"#);
    sandbox.run(&format!("{LABEL} --out l.jsonl --threads 1"));
    let labels = json_lines(&sandbox.read("l.jsonl"));
    let before =
        |played| &labels.iter().find(|label| label["played"] == played).unwrap()["history"];
    assert_eq!([before("h2h9"), before("i9h9"), before("b0c2")], [&Value::Null; 3]);
    assert_eq!(before("a0b0")["moves"], serde_json::json!(["b0c2", "b9c7"]));
}

#[test]
fn a_position_is_labelled_again_once_a_move_in_it_repeats() {
    let sandbox = Sandbox::new();
    sandbox.write("games/one.jsonl", r#"{"moves": ["b0c2", "b9c7", "c2b0", "c7b9", "h2e2"]}"#);
    let added = || sandbox.json(&format!("{LABEL} --out l.jsonl"))["added"].clone();
    assert_eq!([added(), added()], [5, 0]);
    assert_eq!(fens(&json_lines(&sandbox.read("l.jsonl"))).len(), 4);
}

#[test]
fn labels_of_format_2_teach_with_their_history() {
    let sandbox = Sandbox::new();
    sandbox.copy_golden("labels-2.jsonl");
    let mut label = json_lines(&sandbox.read("labels-2.jsonl")).remove(0);
    label["history"]["moves"].as_array_mut().unwrap().pop();
    sandbox.write("astray.jsonl", format!("{label}\n"));
    label.as_object_mut().unwrap().remove("history");
    sandbox.write("bare.jsonl", format!("{label}\n"));
    let train = "train sl --device cpu --blocks 1 --filters 8 --train-ratio 1 --epochs 1 --labels";
    let [with, without] = ["labels-2", "bare"].map(|labels| {
        sandbox.run(&format!("{train} {labels}.jsonl"));
        sandbox.weights("runs")
    });
    assert_ne!(with, without);
    sandbox.refuses(&format!("{train} astray.jsonl"), 2, "its history: it leads to");
}

#[test]
fn best_stays_the_start_until_a_net_beats_it() {
    let sandbox = Sandbox::with_games();
    sandbox.run(&format!("{TINY_SL} --epochs 1 --save-dir sl"));
    sandbox.run(&format!("{TINY} --checkpoint sl/last.safetensors --openings games --updates 4 --value-warmup-plies 64"));
    let hash = |name| sandbox.inspect(name)["weights_sha256"].clone();
    assert_eq!(hash("runs/best"), hash("sl/last"));
    assert_ne!(hash("runs/last"), hash("sl/last"));
    assert!(sandbox.metrics("runs", "score_start")[3].is_number());
}

#[test]
fn a_time_limit_is_an_orderly_end() {
    let sandbox = Sandbox::new();
    let endless = "records label --self-play 1000000 --player random --teacher ab:depth=1,hash=1";
    let report = sandbox.json(&format!("{endless} --out l.jsonl --time-limit 300ms"));
    assert_eq!(report["labels"], json_lines(&sandbox.read("l.jsonl")).len());
}

#[test]
fn with_the_whole_start_share_labels_teach_the_value_and_leave_the_policy() {
    let sandbox = Sandbox::with_games();
    sandbox.run(&format!("{LABEL} --out l.jsonl --moves 1 --max-labels 300"));
    sandbox.run("export bundled:xiangqi net.safetensors");
    let teach = "train sl --labels l.jsonl --checkpoint net.safetensors --device cpu --train-ratio 1 \
        --batch-size 50 --warmup-steps 0 --lr 2e-3 --value-loss-weight 4 --rating-share 0";
    let gains = |share: u8| {
        let run = format!("share-{share}");
        sandbox.run(&format!(
            "{teach} --start-share {share} --save-dir {run} --epochs 2 --schedule-epochs 4"
        ));
        sandbox.run(&format!("train sl --save-dir {run} --resume --epochs 2"));
        let losses = ["policy", "value"]
            .map(|head| sandbox.numbers(&run, &format!("train_teacher_{head}_loss")));
        losses.map(|losses| 1.0 - losses[3] / losses[0])
    };
    let ([taught, _], [kept, value]) = (gains(0), gains(1));
    assert!(taught > 0.2 && kept.abs() < 0.05 && value > 0.2, "{taught} {kept} {value}");
    sandbox.refuses("train sl --labels l.jsonl --start-share 0.5", 2, "this run has none");

    std::fs::remove_file(sandbox.path("net.safetensors")).unwrap();
    let resume = "train sl --save-dir share-0 --resume --epochs 1 --start-share 1";
    assert!(!sandbox.run(resume).stderr.contains("is lost"));
    std::fs::remove_dir_all(sandbox.path("share-0/pool")).unwrap();
    std::fs::remove_file(sandbox.path("share-0/start.safetensors")).unwrap();
    sandbox.logs(resume, "the net that this run started from is lost");
}
