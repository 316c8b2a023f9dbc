//! The second game, through the same commands.

use std::collections::BTreeMap;

use serde_json::json;

use crate::harness::{Sandbox, TINY, TINY_SL, finish, json_lines, test_data};
use crate::records::{converted, fields};

/// Black's next stone on H8 would make two threes.
const DOUBLE_THREE: &str = "F8 A1 G8 A3 H9 A5 H10 A7";

fn line_of(moves: &str) -> String {
    json!({"moves": moves.split(' ').collect::<Vec<_>>()}).to_string() + "\n"
}

#[test]
#[ignore = "needs the test data in XQRL_DATA"]
fn every_forbidden_point_is_that_of_the_table() {
    let table = std::fs::read_to_string(test_data("rules/renju-forbidden.tsv")).unwrap();
    let rows: Vec<Vec<_>> = table.lines().skip(1).map(|row| row.split('\t').collect()).collect();
    let lines: String = rows.iter().map(|row| line_of(row[1])).collect();
    let answers = Sandbox::new().answers("position --game renju", lines);
    assert_eq!(answers.len(), 1600);
    for (row, answer) in rows.iter().zip(answers) {
        let points = row[2].split(' ').filter_map(|foul| foul.split_once(':'));
        assert_eq!(answer["forbidden"], json!(BTreeMap::from_iter(points)), "row {}", row[0]);
    }
}

#[test]
fn fouls_and_overlines_follow_the_setting() {
    let sandbox = Sandbox::new();
    let six = "A8 A1 B8 C1 C8 E1 E8 G1 F8 I1 D8";
    let lines = [DOUBLE_THREE, six, "O15 A8 O13 B8 O11 C8 O9 E8 O7 F8 O5 D8"].map(line_of).concat();
    let [renju, free] = ["", "--freestyle"]
        .map(|rule| sandbox.answers(&format!("position --game renju {rule}"), &lines));
    assert_eq!([&renju[0]["forbidden"], &free[0]["forbidden"]], [&json!({"H8": "33"}), &json!({})]);
    assert!(renju[1]["error"].as_str().unwrap().contains("an overline"));
    assert_eq!(free[1]["result"], "black");
    assert_eq!(fields(&renju[2], "result reason"), json!(["white", "five in a row"]));
    assert!(sandbox.run("perft --game renju --depth 2").stdout.ends_with("\n50400\n"));
    sandbox.refuses("position --freestyle", 2, "xiangqi has no such rule");
    let foreign = "match random random --game renju --no-chase-rule";
    sandbox.refuses(foreign, 2, "renju has no such rule");
}

#[test]
fn two_people_paste_foul_undo_and_save() {
    let sandbox = Sandbox::new();
    let pasted = DOUBLE_THREE.replace(' ', "\n");
    let script = format!("paste\n{pasted}\nend\nH8\nF8\nZ99\nj9\n@0\nJ10\nsave game.txt\n");
    let done = sandbox.feed("play human --game renju", script.as_bytes());
    for part in ["X X ! ", "[X]", "a double three", "is taken", "neither a move", "Taken back"] {
        assert!(done.stdout.contains(part), "{part}: {}", done.stdout);
    }
    let text = sandbox.read("game.txt");
    let moves: Vec<_> = text.lines().filter(|line| !line.starts_with('#')).collect();
    assert_eq!(moves.join(" "), format!("{DOUBLE_THREE} J10"));
    let resumed = sandbox.feed("play greedy --game renju --load game.txt", b"");
    assert!(resumed.stdout.contains("White plays") && resumed.stdout.contains(" s\n"));
    sandbox.refuses("play --game renju --side red", 2, "black and white");
}

#[test]
fn a_record_of_format_1_is_read_whole() {
    let sandbox = Sandbox::new();
    sandbox.copy_golden("game-1.renju");
    let games = converted(&sandbox, "game-1.renju --game renju");
    assert_eq!(fields(&games[0], "moves result"), json!([["H8", "H9", "J10"], "white"]));
    assert_eq!(games[0]["tags"]["Black"], "human");
    assert!(games[1]["fen"].as_str().unwrap().ends_with("freestyle"));
    let written = sandbox.run("records convert game-1.renju --game renju --to renju");
    assert_eq!(written.stdout, sandbox.read("game-1.renju"));
    sandbox.refuses(
        "records convert game-1.renju --game renju --to pgn",
        2,
        "renju, psq, sgf or jsonl",
    );
}

#[test]
fn both_trainers_learn_it_and_a_checkpoint_knows_its_game() {
    let sandbox = Sandbox::new();
    sandbox.write("games/.keep", "");
    sandbox.run("match greedy random --game renju --games 12 --save games/all.renju");
    sandbox.run(&format!("{TINY_SL} --game renju --epochs 1 --save-dir sl"));
    sandbox.run(&format!("{TINY} --game renju --updates 3 --save-dir whole"));
    sandbox.run(&format!("{TINY} --game renju --updates 2"));
    sandbox.run("train ppo --resume --updates 1");
    assert_eq!(sandbox.weights("runs"), sandbox.weights("whole"));
    assert_eq!(sandbox.inspect("sl/last")["game"], "renju");
    let view = sandbox.answers("predict --checkpoint sl/last.safetensors", line_of(DOUBLE_THREE));
    assert_eq!(view[0]["policy"].as_array().unwrap().len(), 225 - 8 - 1);
    sandbox.refuses("predict --game xiangqi --checkpoint sl/last.safetensors", 2, "plays renju");
    sandbox.refuses("match net:sl/last.safetensors random", 2, "renju");
    sandbox.refuses("train ppo --game xiangqi --checkpoint sl/last.safetensors", 2, "renju");
    sandbox.refuses("train ppo --game renju --reward-shaping-king 1", 2, "no shaping reward");
    assert_eq!(sandbox.json("match mcts:sims=8 random --game renju --games 4")["wins"], 4);
}

#[test]
fn the_engine_speaks_piskvork_and_survives_mistakes() {
    let four = "BOARD\n3,7,2\n2,7,1\n4,7,2\n0,0,1\n5,7,2\n0,2,1\n6,7,2\nDONE";
    let script = format!(
        "START 20\nRECTSTART 15,14\nRECTSTART 15,15\nSTART 15 15\nSTART 15\nINFO max_depth 2\nBEGIN\nTURN 7,7\nTURN 15\r,0\nTAKEBACK 7,7\nDANCE\n{four}\nINFO rule 1\nTURN 9,9\n"
    );
    let done = Sandbox::new().feed("engine --game renju", script.as_bytes());
    let answers = done.stdout.lines().filter_map(|line| line.split(' ').next());
    let answers: Vec<_> = answers.filter(|&word| word != "MESSAGE").collect();
    assert_eq!(
        answers,
        [
            "ERROR", "ERROR", "OK", "OK", "OK", "7,7", "ERROR", "ERROR", "OK", "UNKNOWN", "7,7",
            "ERROR"
        ]
    );
}

#[cfg(unix)]
#[test]
fn a_match_drives_a_piskvork_engine() {
    let sandbox = Sandbox::new();
    let engine =
        format!("piskvork:'{}' engine ab --game renju,depth=2", env!("CARGO_BIN_EXE_xqrl"));
    let mut command = sandbox.command("match --game renju --games 4 --json");
    let result = json_lines(&finish(command.args([&engine, "random"]), b"").stdout).remove(0);
    assert_eq!(fields(&result, "endings wins"), json!([{"five in a row": 4}, 4]));
    sandbox.write("game.renju", "H8 I9");
    let mut command =
        sandbox.command("records label game.renju --game renju --out labels --teacher");
    assert_eq!(finish(command.arg(&engine), b"").status, 0);
    assert_eq!(json_lines(&sandbox.read("labels")).len(), 2);
    sandbox.refuses("match ucci:x random --game renju", 2, "piskvork:COMMAND");
}

#[test]
fn a_record_is_read_as_people_write_it_and_a_slip_is_refused() {
    let sandbox = Sandbox::new();
    let read = |text: &str| {
        sandbox.write("game.renju", text);
        sandbox.feed("records convert game.renju --game renju --to jsonl", b"")
    };
    let commented = "# mine\n# Format: 1\nH8 # the centre\nI9";
    for text in ["1. h8 2. i9", "1) H8\r\n2) I9", "1、Ｈ８，I9", "h8i9", commented] {
        assert_eq!(json_lines(&read(text).stdout)[0]["moves"], json!(["H8", "I9"]), "{text}");
    }
    let foul = json_lines(&read(&format!("{DOUBLE_THREE} H8")).stdout).remove(0);
    assert_eq!([&foul["result"], &foul["tags"]["Foul"]], ["white", "H8"]);
    for (text, cause) in [
        ("H8\n19\nH9", "`19` is not a move"),
        ("# Result: black\nH8\n# Result: white\nA1", "a second `Result`"),
        ("# Rule: caro\nH8", "`caro`"),
        (&format!("# Result: black\n{DOUBLE_THREE} H8"), "H8 is illegal"),
    ] {
        assert!(read(text).stderr.contains(cause), "{text}");
    }
}
