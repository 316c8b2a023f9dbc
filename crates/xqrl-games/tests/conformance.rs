//! The rules against tables made by independent programs, in the folder that `XQRL_DATA` names.

use std::collections::HashMap;
use std::path::PathBuf;
use std::{env, fs};

use xqrl_games::testing::play;
use xqrl_games::xiangqi::{Fen, Rules, Xiangqi};
use xqrl_games::{Game, Ruling};

fn rows(table: &str) -> Vec<HashMap<String, String>> {
    let data = PathBuf::from(env::var_os("XQRL_DATA").expect("XQRL_DATA names the test data"));
    let text = fs::read_to_string(data.join("rules").join(table)).unwrap();
    let mut lines = text.lines().map(|line| line.split('\t').map(str::to_owned));
    let header: Vec<_> = lines.next().unwrap().collect();
    let rows: Vec<_> = lines.map(|fields| header.iter().cloned().zip(fields).collect()).collect();
    assert!(!rows.is_empty());
    rows
}

#[test]
#[ignore = "needs the test data in XQRL_DATA"]
fn perft_counts() {
    let limit = env::var("XQRL_PERFT_NODES").map_or(200_000_000, |nodes| nodes.parse().unwrap());
    for row in rows("xiangqi-perft.tsv") {
        let nodes: u64 = row["nodes"].parse().unwrap();
        if nodes <= limit {
            let board = row["fen"].parse::<Fen>().unwrap().board;
            assert_eq!(board.perft(row["depth"].parse().unwrap()), nodes, "{row:?}");
        }
    }
}

#[test]
#[ignore = "needs the test data in XQRL_DATA"]
fn legal_moves_and_check() {
    for row in rows("xiangqi-legal.tsv") {
        let game = Xiangqi::from_fen(&row["fen"], Rules::default()).unwrap();
        let mut moves: Vec<_> = game.legal_moves().iter().map(ToString::to_string).collect();
        moves.sort();
        assert_eq!(moves.join(" "), row["legal_moves"], "{}", row["fen"]);
        assert_eq!(game.in_check(), row["in_check"] == "1", "{}", row["fen"]);
    }
}

#[test]
#[ignore = "needs the test data in XQRL_DATA"]
fn repetition_rulings() {
    let mut wrong = Vec::new();
    for row in rows("xiangqi-repetition.tsv") {
        let mut game = play(&row["fen"], &row["moves"], Rules::default());
        let Ruling { result, reason, .. } = Ruling::of(&game);
        let ruling = (result, reason);
        if ruling != (&row["result"], &row["reason"]) {
            wrong.push(format!("{}: {ruling:?}, not {}", row["name"], row["result"]));
        }
        while game.undo().is_some() {
            if game.outcome().is_some() {
                wrong.push(format!("{} ends early", row["name"]));
            }
        }
    }
    assert!(wrong.is_empty(), "{wrong:#?}");
}
