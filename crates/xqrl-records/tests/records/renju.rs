//! Renju's formats.

use xqrl_games::renju::{BLACK, Renju, WHITE};
use xqrl_games::{Game, move_texts};
use xqrl_records::{GameResult, Record, Recorded};

pub const PSQ: &str =
    "Piskvorky 15x15, 0:11, 1\r\n8,8,0\r\n9,7,120\r\n1,15\r\nhomo-1\r\npbrain.exe\r\n0\r\n";
pub const SGF: &str =
    "(;GM[4]SZ[15]PB[pbrain.exe]RE[W+R]C[a (\\]]\n;B[hh](;W[ig]C[;B[aa\\]];B[ao])(;W[aa]))";
pub const RIF: &str = r#"<?xml version="1.0"?><database><players><player id="2" name="pbrain.exe"/></players>
<games><game id="1" black="2" white="3" bresult="0.5"><move>h8 i9
a1</move><info/></game></games></database>"#;
pub const TEXT: &str =
    "Club evening, game one\n黑方: pbrain.exe\n结果: 白胜\n1. H8 2. I9\n一步好棋\n3. A1\n";

fn read(text: &str) -> Vec<Result<Record<Renju>, String>> {
    Renju::read_records(text.as_bytes())
        .into_iter()
        .map(|it| it.map_err(|fault| fault.to_string()))
        .collect()
}

fn lines(text: &str) -> Vec<String> {
    read(text)
        .into_iter()
        .map(|it| it.map_or_else(|fault| fault, |it| move_texts(it.moves()).join(" ")))
        .collect()
}

#[test]
fn every_format_gives_the_same_game() {
    let white = GameResult::Win(WHITE);
    for (text, result) in
        [(PSQ, GameResult::Unknown), (SGF, white), (RIF, GameResult::Draw), (TEXT, white)]
    {
        assert_eq!(lines(text), ["H8 I9 A1"], "{text}");
        let record = read(text).remove(0).unwrap();
        assert_eq!((record.tag("Black"), record.result), (Some("pbrain.exe"), result));
    }
    assert_eq!(lines(&PSQ.replace("exe\r\n0", "exe\n-1\n1,Freestyle15_2")), ["H8 I9 A1"]);
    assert_eq!(lines("h8 i9 a1 # note (; x)\n黑胜"), ["H8 I9 A1"]);
    for slip in ["3. z8 blunder", "i77 blunder", "Black g8"] {
        assert!(read(&format!("h8\ni9\n{slip}\nf8"))[0].is_err(), "{slip}");
    }
    assert_eq!(lines("a;h8i9a1\nb;h8h9h10"), ["H8 I9 A1", "H8 H9 H10"]);
}

#[test]
fn a_bad_game_is_named_and_costs_its_neighbours_nothing() {
    for (whole, [old, new], fault) in [
        (PSQ, ["9,7", "9,x"], "ply 2: `(9,x,120)` is not a move"),
        (PSQ, ["1,15", "x,15,3"], "ply 3: `(x,15,3)` is not a move"),
        (PSQ, ["15x15", "20x20"], "a board of `20x20` is not supported"),
        (SGF, ["W[ig]", "B[ig]"], "ply 2: `B[ig]` is not a move"),
        (SGF, ["GM[4]", "GM[1]"], "SGF's game type 1 is not supported"),
        (RIF, ["i9", "z9"], "ply 2: `z9` is not a move"),
    ] {
        assert_eq!(lines(&(whole.replace(old, new) + whole)), [fault, "H8 I9 A1"]);
    }
    for cut in [&SGF[..SGF.len() - 1], &RIF[..RIF.len() - 26]] {
        assert_eq!(lines(cut), ["the record is cut off"]);
    }
}

#[test]
fn a_set_up_position_has_its_mover_and_no_place_in_a_psq() {
    let record = read("(;AB[aa:ab]AW[hh];W[cc])").remove(0).unwrap();
    assert_eq!(record.fen(), "x14/x14/15/15/15/15/15/7o7/15/15/15/15/15/15/15 w");
    assert!(record.to_text("psq", "".as_ref()).is_err());
    assert_eq!(read(&record.to_text("sgf", "".as_ref()).unwrap()), [Ok(record.clone())]);
    assert_eq!(read(&format!("{} moves C13", record.fen())), [Ok(record)]);
}

#[test]
fn a_foul_is_written_again_and_a_psq_that_plays_on_is_freestyle() {
    let foul = read("G8 A1 I8 A3 H7 A5 H9 A7 H8").remove(0).unwrap();
    for format in ["renju", "psq", "sgf", "jsonl"] {
        assert_eq!(read(&foul.to_text(format, "".as_ref()).unwrap()), [Ok(foul.clone())]);
    }
    let psq = foul.to_text("psq", "".as_ref()).unwrap().replace("\n0\n", "\n1,1,0\n0\n");
    let start = read(&psq).remove(0).unwrap().start(Default::default());
    assert!(start.rules().freestyle && start.side_to_move() == BLACK);
}
