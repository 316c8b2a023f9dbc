//! From lines of labels to training targets.

use serde_json::{Value, json};
use xqrl_games::xiangqi::{Sample, Xiangqi};
use xqrl_games::{Game, MoverValue};
use xqrl_records::{LabelSet, Target};

use crate::fixtures::write;

/// Black is to move, and d9d8 and d9e9 are its slots 0 and 1.
const FEN: &str = "3k5/9/9/9/9/9/9/9/R8/5K3 b";

fn label(moves: &[(&str, f32)], review: bool) -> Value {
    let moves: Vec<_> = moves.iter().map(|(mv, win)| json!({"move": mv, "win": win})).collect();
    json!({
        "format": 2, "game": Xiangqi::SPEC.name, "fen": FEN, "moves": moves,
        "teacher": "", "budget": "", "split_key": "0", "review": review,
    })
}

/// What labels of the one position come to.
fn target(labels: &[&Value], temperature: f32) -> Target<Sample> {
    let root = tempfile::tempdir().unwrap();
    let path = root.path().join("labels.jsonl");
    let lines: Vec<_> = labels.iter().map(ToString::to_string).collect();
    write(&path, lines.join("\n"));
    let [targets, _] = LabelSet::read::<Xiangqi>(&path, temperature).unwrap().split(1.0, 0);
    assert_eq!(targets.len(), 1);
    targets[0]
}

#[test]
fn a_moves_share_goes_with_its_odds_and_the_value_is_the_movers() {
    // The odds are 3 and 1.
    let label = label(&[("d9e9", 0.75), ("d9d8", 0.5)], false);
    for (temperature, shares) in [(0.0, [0.0, 1.0]), (1.0, [0.25, 0.75]), (0.5, [0.1, 0.9])] {
        let Target { example, policy } = target(&[&label], temperature);
        assert_eq!((example.slot, example.value), (1, Some(MoverValue(0.5))));
        for (slot, expected) in (0..).zip(shares) {
            let share: f32 = policy.iter().filter(|it| it.0 == slot).map(|it| it.1).sum();
            assert!((share - expected).abs() < 1e-6, "at {temperature}: {policy:?}");
        }
    }
}

#[test]
fn a_review_replaces_a_label_and_otherwise_the_first_stands() {
    let first = label(&[("d9d8", 0.25)], false);
    let second = label(&[("d9e9", 0.5)], false);
    let review = label(&[("d9e9", 0.75)], true);
    let value = |labels: &[&Value]| target(labels, 0.0).example.value;
    assert_eq!(value(&[&first, &second]), Some(MoverValue(-0.5)));
    assert_eq!(value(&[&first, &review, &second]), Some(MoverValue(0.5)));
}
