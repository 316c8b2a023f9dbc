//! Finished games: keeping them, passing them on, and playing by them.

use serde_json::Value;

use crate::engine::{MATE_IN_ONE, best_move};
use crate::harness::Sandbox;

fn play(sandbox: &Sandbox, store: &str, script: &str) {
    let done = sandbox.feed(&format!("play human --experience {store}"), script.as_bytes());
    assert_eq!(done.status, 0);
}

fn library(sandbox: &Sandbox, store: &str) -> Value {
    sandbox.json(&format!("experience --experience {store} list"))["library"].clone()
}

fn export(sandbox: &Sandbox, store: &str) -> String {
    let batch = sandbox.json(&format!("experience --experience {store} export {store}.json --contributor {store} --licence CC0-1.0"));
    batch["digest"].as_str().unwrap().to_owned()
}

#[test]
fn only_games_that_stay_finished_are_learned() {
    let sandbox = Sandbox::new();
    let messy = "c3c4\nnew\nh2e2\nresign\nundo\nundo\nb0c2\nresign\nnew\ng3g4\nresign\nundo\n";
    play(&sandbox, "messy", messy);
    play(&sandbox, "clean", "b0c2\nresign\n");
    assert_eq!(library(&sandbox, "messy"), library(&sandbox, "clean"));
    assert_eq!(library(&sandbox, "messy")["games"], 1);

    sandbox.feed("play human --no-experience", b"b0c2\nresign\n");
    sandbox.run("match ab:depth=1 random --games 2");
    assert!(!sandbox.path("home").exists());
    sandbox.feed("play human", b"b0c2\nresign\n");
    assert_eq!(sandbox.json("experience list")["library"]["games"], 1);
}

#[test]
fn revoking_gives_the_library_that_never_had_the_batch() {
    let sandbox = Sandbox::new();
    play(&sandbox, "a", "h2e2\nresign\nnew\nc3c4\nresign\n");
    play(&sandbox, "b", "h2e2\nresign\nnew\nh2e2\nh9g7\nresign\n");
    let [_, unwanted] = ["a", "b"].map(|store| export(&sandbox, store));
    for (store, batches) in [("had", "b.json a.json"), ("never", "a.json")] {
        play(&sandbox, store, "g0e2\nresign\n");
        sandbox.run(&format!("experience --experience {store} import {batches}"));
    }
    assert_eq!(library(&sandbox, "had")["games"], 4);
    sandbox.refuses("experience --experience had revoke zz", 2, "0 batches");
    let after = sandbox.json(&format!("experience --experience had revoke {unwanted:.8}"));
    assert_eq!(after, sandbox.json("experience --experience never list"));
    assert_eq!(after["library"]["games"], 3);
    assert_eq!(after["batches"][0]["contributor"], "a");
}

#[test]
fn a_changed_batch_is_refused_and_a_damaged_store_loses_no_game() {
    let sandbox = Sandbox::new();
    play(&sandbox, "a", "h2e2\nresign\n");
    export(&sandbox, "a");
    sandbox.write("changed.json", sandbox.read("a.json").replace("h2e2", "h2d2"));
    sandbox.copy_golden("illegal-batch.json");
    for (action, cause) in [
        ("b import a.json changed.json", "does not match its digest"),
        ("b import illegal-batch.json", "game 1: move 1 (h2e3)"),
        ("a export a.json --contributor x --licence y", "cannot write a.json"),
    ] {
        sandbox.refuses(&format!("experience --experience {action}"), 2, cause);
    }
    assert!(!sandbox.path("b").exists());

    sandbox.write("a/games.jsonl", sandbox.read("a/games.jsonl") + r#"{"format":1,"id":"to"#);
    sandbox.write("a/batches/torn.json", "{");
    play(&sandbox, "a", "c3c4\nresign\n");
    assert_eq!(library(&sandbox, "a")["games"], 2);
}

#[test]
fn a_store_of_format_1_opens_whole() {
    let sandbox = Sandbox::new();
    sandbox.copy_golden("experience-1");
    let listed = sandbox.json("experience --experience experience-1 list");
    assert_eq!([&listed["library"]["games"], &listed["library"]["moves"]], [2, 3]);
    assert_eq!(listed["batches"][0]["games"], 1);
}

#[test]
fn a_move_that_lost_gives_way_to_an_equal_one_and_a_shared_store_is_only_read() {
    let sandbox = Sandbox::new();
    let first_move = |flags| best_move(&sandbox, flags, "position startpos\ngo depth 3\n");
    let usual = first_move("");
    play(&sandbox, "lost", &format!("{usual}\na6a5\nresign\n"));
    let before = sandbox.files("lost");
    assert_ne!(first_move("--shared-experience lost --margin 50"), usual);
    export(&sandbox, "lost");
    assert_ne!(first_move("--shared-experience . --margin 50"), usual);
    sandbox.feed("play human --shared-experience lost", b"h2e2\nresign\n");
    assert_eq!(sandbox.files("lost"), before);
}

#[test]
fn the_engine_learns_the_game_that_it_mates_in() {
    let sandbox = Sandbox::new();
    best_move(&sandbox, "--experience store", &format!("{MATE_IN_ONE}\ngo depth 2\n"));
    assert_eq!(library(&sandbox, "store")["games"], 1);
}

#[test]
fn the_engine_learns_nothing_that_it_only_sees_or_is_told_not_to() {
    let sandbox = Sandbox::new();
    sandbox.feed("engine --knowledge all", format!("{MATE_IN_ONE} moves i1d1\n").as_bytes());
    let script = format!("setoption name Knowledge value all\n{MATE_IN_ONE}\ngo depth 2\n");
    best_move(&sandbox, "--no-experience", &script);
    assert!(!sandbox.path("home").exists());
}

#[test]
fn experience_that_is_switched_off_is_not_asked_for() {
    let line = "match greedy random --games 2 --knowledge experience --no-experience";
    assert_eq!(Sandbox::new().json(line)["games"], 2);
}
