use std::path::Path;

use xqrl_games::xiangqi::{BLACK, RED, START_FEN};
use xqrl_records::{Fault, GameResult, limits, to_cbf, to_jsonl, to_pgn};

use crate::fixtures::{self, CBF, MOVES, PGN, TEXTS, lines, random_game, read};

#[track_caller]
fn assert_is_the_game(bytes: &[u8]) {
    assert_eq!(lines(bytes), [MOVES], "{}", String::from_utf8_lossy(&bytes[..60]));
    let record = read(bytes).remove(0).unwrap();
    assert_eq!((record.fen(), record.result), (START_FEN, GameResult::Win(RED)));
}

#[test]
fn every_format_gives_the_same_game() {
    fixtures::all().iter().for_each(|bytes| assert_is_the_game(bytes));
    assert_eq!(lines(fixtures::cbl(3)), [MOVES; 3]);
}

#[test]
fn every_encoding_and_line_end_gives_the_same_game_and_names() {
    for (text, event) in [(PGN, r#"友誼賽 "春" [1] 許功蓋"#), (CBF, "象棋 & 朋友 紅黑")]
    {
        for line_end in ["\n", "\r\n", "\r"] {
            let text = text.replace('\n', line_end);
            let marked = format!("\u{feff}{text}");
            let encodings = [encoding_rs::UTF_8, encoding_rs::GBK, encoding_rs::BIG5];
            let mut files = encodings.map(|encoding| encoding.encode(&text).0.to_vec()).to_vec();
            for order in [u16::to_le_bytes, u16::to_be_bytes] {
                files.push(marked.encode_utf16().flat_map(order).collect());
            }
            files.push(marked.into_bytes());
            for bytes in files {
                assert_is_the_game(&bytes);
                assert_eq!(read(&bytes)[0].as_ref().unwrap().tag("Event"), Some(event));
            }
        }
    }
}

#[test]
fn a_bad_game_costs_its_neighbours_nothing() {
    for text in [PGN, TEXTS[2], TEXTS[3], TEXTS[4]] {
        assert_eq!(lines(text.repeat(2)), [MOVES; 2]);
    }
    let start = "rnbakabnr/9/1c5c1/p1p1p1p1p/9/9/P1P1P1P1P/1C5C1/9/RNBAKABNR w";
    let later = "rnbakab1r/9/1c4nc1/p1p1p1p1p/9/9/P1P1P1P1P/1C2C4/9/RNBAKABNR w";
    let cases: [(&str, &str); 7] = [
        ("1. h2e2 h9g7 2. e2e8", &format!("ply 3: e2e8 is illegal in {later}")),
        ("1. h2e2 oops", "ply 2: `oops` is not a move"),
        ("1. h2e2 {open", "malformed: a comment is never closed"),
        ("1. h2e2 (b2e2", "malformed: a variation is never closed"),
        ("", "[]"),
        ("1. +C=5", &format!("ply 1: +C=5 is illegal in {start}")),
        ("1. c3c4", "[c3c4]"),
    ];
    let games = cases.map(|(moves, _)| format!("[Event \"x\"]\n\n{moves}\n\n"));
    assert_eq!(lines(games.concat()), cases.map(|(_, line)| line));
}

#[test]
fn loosely_written_games_are_read_whole() {
    let both = "[h2e2, h9g7]";
    for (text, expected) in [
        ("[Event \"x\"]\n1. h2e2 {[DhtmlXQ_movelist]7747[/DhtmlXQ_movelist] START{} h9g7", both),
        ("[Event \"x\"]\n-----\n1. h2e2\n=====\n1. ... h9g7", "[h2e2],[h9g7]"),
        ("1. h2e2 h9g7 和 2. h0g2", "[h2e2, h9g7, h0g2]"),
        ("1. h2e2 h9g7\n1. c3c4 g6g5 0-1\nb2e2", "[h2e2, h9g7],[c3c4, g6g5],[b2e2]"),
        ("第 1 局\n1、炮二平五；马8进7。", both),
        ("1. ... 炮8平5", "[h7e7]"),
        ("FEN: 3k5/9/9/9/9/9/9/9/9/4K4 b\n1. d9d8", "[d9d8]"),
        ("[FEN 3k5/9/9/9/9/9/9/9/9/4K4 b]\nd9d8", "[d9d8]"),
        ("FEN: 3k5/9/9/9/9/9/9/9/9/4K4 b\nSTART { K4+1 }END", "[d9d8]"),
        ("<html><pre class=x>1. h2e2 h9g7</pre>", both),
        ("1. h2e2 *\n[Event broken\n??", "[h2e2],malformed: the tag `[Event` has no quoted value"),
        (&"[DhtmlXQ_movelist]7747[/DhtmlXQ_movelist]".repeat(2), "[h2e2],[h2e2]"),
        (&CBF.repeat(2), &format!("{MOVES},{MOVES}")),
    ] {
        assert_eq!(lines(text).join(","), expected, "{text}");
    }
    let result =
        |tag, end| read(format!("[Result \"{tag}\"] h2e2 {end}")).remove(0).unwrap().result;
    assert_eq!(
        [result("紅方勝", "*"), result("１－０", "1-0"), result("1-0", "0-1")],
        [GameResult::Win(RED), GameResult::Win(RED), GameResult::Unknown]
    );
}

#[test]
fn later_moves_tell_which_of_two_pieces_moved() {
    let game = |moves| lines(format!("[FEN \"3k5/9/9/9/2C6/9/2C6/9/9/4K4 w\"]\n{moves}")).remove(0);
    assert_eq!(game("炮七平五 将4进1 炮七退三"), "[c5e5, d9d8, c3c0]");
    assert_eq!(game("炮七平五 将4进1 炮七退五"), "[c3e3, d9d8, c5c0]");
    assert!(game("炮七平五 将4进1 炮七退五 将4进3").starts_with("ply 4: 将4进3 is illegal"));
}

#[test]
fn black_can_start_and_play_goes_on_past_a_repetition() {
    let black = START_FEN.replace(" w", " b");
    let moves = "a9a8 a0a1 a8a9 a1a0 ".repeat(40);
    let record = read(format!("[FEN \"{black}\"]\n1. ... {moves}0-1")).remove(0).unwrap();
    assert_eq!((record.moves().len(), record.result), (160, GameResult::Win(BLACK)));
    for text in [to_cbf(&record), to_pgn(&record)] {
        assert_eq!(read(text), [Ok(record.clone())]);
    }
    let page = "[DhtmlXQ][DhtmlXQ_binit]0919293949596979891777062646668600102030405060708012720323436383[/DhtmlXQ_binit][DhtmlXQ_movelist]7062[/DhtmlXQ_movelist]";
    assert_eq!(lines(page), ["[h9g7]"]);
}

#[test]
fn what_is_written_reads_back() {
    for seed in 0..40 {
        let mut record = random_game(seed, seed as usize * 5);
        record.tags.push(("Event".to_owned(), r#"<a> & "b"] \ 棋"#.to_owned()));
        record.result =
            [GameResult::Unknown, GameResult::Draw, GameResult::Win(BLACK)][seed as usize % 3];
        for text in [to_cbf(&record), to_pgn(&record), to_jsonl(&record, Path::new("x"))] {
            assert_eq!(read(&text), [Ok(record.clone())], "{text}");
        }
    }
}

#[test]
fn limits_and_foreign_files_are_refused_by_name() {
    let fault = |bytes: &[u8]| read(bytes).pop().unwrap().unwrap_err();
    let deep = limits::NESTING + 1;
    for (start, level) in [("1. h2e2 ", "("), ("<ChineseChessRecord>", "<a>")] {
        assert_eq!(fault(format!("{start}{}", level.repeat(deep)).as_bytes()), Fault::TooDeep);
    }
    assert_eq!(fault("a0a1 a9a8 a1a0 a8a9 ".repeat(limits::PLIES).as_bytes()), Fault::TooLong);
    assert_eq!(fault(&fixtures::xqf(19)).to_string(), "XQF version 19 is not supported");
    assert!(fault(b"CCBridge\x15\0\0\0").to_string().contains("compressed library"));
    assert!(fault(br#"{"moves": [], "format": 2}"#).to_string().contains("newer"));
    for foreign in ["", "Read me\n1. Unpack the games.", "<html></html>", "\u{89}PNG\0\0"] {
        assert_eq!(fault(foreign.as_bytes()), Fault::NotARecord);
    }
    let cut = |bytes: &[u8], lost: usize| fault(&bytes[..bytes.len() - lost]);
    for fault in [
        cut(CBF.as_bytes(), 22),
        cut(&fixtures::xqf(18), 12),
        cut(&fixtures::cbr(), 4),
        cut(&fixtures::cbl(2), 4096),
        cut(TEXTS[2].as_bytes(), 9),
        cut(TEXTS[3].as_bytes(), 95),
    ] {
        assert_eq!(fault, Fault::Truncated);
    }
}

#[test]
fn xml_entities_are_not_expanded() {
    let text =
        CBF.replace("<ChineseChessRecord", "<!DOCTYPE r [<!ENTITY a \"big\">]><ChineseChessRecord");
    let record = read(text.replace("<Name />", "<Name>&a;</Name>")).remove(0).unwrap();
    assert_eq!(record.tag("Title"), Some("&a;"));
}
