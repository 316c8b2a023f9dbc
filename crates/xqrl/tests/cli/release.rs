//! What a release's own binary wrote, by `scripts/make-goldens`, opens whole and goes on as it did.

use serde_json::Value;

use crate::harness::{Sandbox, assert_predicts};

fn release() -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.copy_golden("release-1");
    sandbox
}

fn stored(sandbox: &Sandbox, name: &str) -> Value {
    serde_json::from_str(&sandbox.read(&format!("release-1/{name}"))).unwrap()
}

/// Resumes a run with `flags`, and expects the net that the release got that way.
fn assert_resumes(algorithm: &str, run: &str, flags: &str) -> Sandbox {
    let sandbox = release();
    let done =
        sandbox.run(&format!("train {algorithm} --resume --save-dir release-1/{run} {flags}"));
    for loss in ["anew", "without", "again", "afresh"] {
        assert!(!done.stderr.contains(loss), "{}", done.stderr);
    }
    let expected = sandbox.read(&format!("release-1/{run}-resumed.jsonl"));
    assert_predicts(&sandbox, &format!("release-1/{run}/last.safetensors"), &expected);
    sandbox
}

#[test]
fn a_ppo_run_resumes_as_in_the_release() {
    let sandbox = assert_resumes("ppo", "ppo", "--updates 1");
    assert_eq!(sandbox.metrics("release-1/ppo", "plies"), [32, 64, 96]);
}

#[test]
fn a_supervised_run_resumes_on_its_records_and_labels_as_in_the_release() {
    let data = "--records release-1/games.pgn --labels release-1/labels.jsonl";
    let sandbox = assert_resumes("sl", "sl", &format!("--epochs 1 {data}"));
    assert_eq!(sandbox.metrics("release-1/sl", "train_teacher_positions"), [8, 8]);
}

#[test]
fn a_fine_tune_resumes_with_its_pool_its_start_and_its_average_as_in_the_release() {
    let sandbox = assert_resumes("ppo", "fine-tune", "--updates 3");
    assert!(sandbox.metrics("release-1/fine-tune", "score_start")[4].is_number());
}

#[test]
fn labels_are_added_to() {
    let sandbox = release();
    let before = sandbox.read("release-1/labels.jsonl");
    sandbox.run(
        "records label release-1/games.pgn --out release-1/labels.jsonl --teacher ab:depth=2 --max-labels 12",
    );
    let after = sandbox.read("release-1/labels.jsonl");
    assert!(after.starts_with(&before));
    assert_eq!(after.lines().count(), 12);
}

#[test]
fn a_book_and_experience_read_as_in_the_release() {
    let sandbox = release();
    let book = sandbox.json("book show --book release-1/book.jsonl");
    assert_eq!(book, stored(&sandbox, "book-shown.json"));
    let experience = sandbox.json("experience --experience release-1/experience list");
    assert_eq!(experience, stored(&sandbox, "experience-listed.json"));
}
