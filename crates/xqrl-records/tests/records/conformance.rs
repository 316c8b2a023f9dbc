//! Files that real programs saved.

use std::collections::HashSet;
use std::fs;
use std::path::PathBuf;
use std::process::Command;

use xqrl_games::xiangqi::Xiangqi;
use xqrl_games::{Game, GameName, move_texts, with_game};
use xqrl_records::{Record, Recorded};

use crate::fixtures::{lines, read, scan, source};

fn data(name: &str) -> PathBuf {
    PathBuf::from(std::env::var_os("XQRL_DATA").expect("XQRL_DATA names the test data")).join(name)
}

/// The start without its counters, and the moves.
fn main_line(record: &Record<Xiangqi>) -> (String, String) {
    let fen: Vec<_> = record.fen().split(' ').take(2).collect();
    (fen.join(" "), record.moves().iter().map(ToString::to_string).collect::<Vec<_>>().join(" "))
}

#[test]
#[ignore = "needs the test data in XQRL_DATA"]
fn ccpd_has_its_counts_and_its_two_forms_agree() {
    let root = tempfile::tempdir().unwrap();
    for archive in ["ccpd/pgn.tar.xz", "ccpd/cbf.tar.xz"] {
        let tar = Command::new("tar").arg("xf").arg(data(archive)).current_dir(&root).status();
        assert!(tar.unwrap().success());
    }
    let mut games = HashSet::new();
    let pgn =
        scan(&source(&root.path().join("pgn")), |found| games.extend([main_line(&found.record)]));
    let counts = [pgn.files, pgn.games, pgn.distinct, pgn.plies];
    assert_eq!(counts, [56_382, 56_285, 29_917, 4_666_407]);
    let count =
        |reason: &str| pgn.skipped.iter().filter(|skipped| skipped.reason.contains(reason)).count();
    assert_eq!(["no moves", "is illegal", "bad start", ""].map(count), [84, 5, 8, 97]);
    let known = pgn.skipped.iter().find(|skipped| skipped.file.ends_with("中局/00002173.pgn"));
    assert_eq!(known.unwrap().ply, Some(18));

    let cbf = scan(&source(&root.path().join("cbf")), |found| {
        assert!(games.contains(&main_line(&found.record)), "{:?}", found.file)
    });
    assert_eq!([cbf.files, cbf.distinct, cbf.plies], [26_623, 26_623, 2_294_418]);
}

#[test]
#[ignore = "needs the test data in XQRL_DATA"]
fn every_expected_main_line_matches() {
    let table = fs::read_to_string(data("formats/expected.tsv")).unwrap();
    for row in table.lines().skip(1) {
        let [file, fen, moves] = row.split('\t').collect::<Vec<_>>()[..] else { panic!("{row}") };
        let record = read(fs::read(data("formats").join(file)).unwrap()).remove(0).expect(file);
        assert_eq!(main_line(&record), (fen.to_owned(), moves.to_owned()), "{file}");
    }
    assert_eq!(table.lines().count(), 32);
}

#[test]
#[ignore = "needs the test data in XQRL_DATA"]
fn every_other_record_is_read_but_two() {
    let all = scan(&source(&data("formats")), |_| ());
    let refused: Vec<_> = all.skipped.iter().filter(|skipped| !skipped.has_no_moves()).collect();
    let [illegal, compressed] = refused[..] else { panic!("{refused:?}") };
    assert!(illegal.file.ends_with("demo-iccs.pgn") && illegal.ply == Some(21));
    assert!(compressed.reason.contains("compressed"));

    let libraries =
        [("1956年全国象棋锦标赛93局", 93, 7313), ("1989年龙化杯象棋名师邀请赛35局", 36, 3209)];
    for (name, games, plies) in libraries {
        let library =
            scan(&source(&data(&format!("formats/walker8088+cchess/cbr-cbl/{name}.CBL"))), |_| ());
        assert_eq!((library.games, library.plies), (games, plies));
    }
    let games = |name: &str| {
        lines(fs::read(data("formats/maksimKorzh+wukong-xiangqi").join(name)).unwrap())
    };
    assert_eq!(games("pgn-iccs/games.pgn").len(), 1125);
    let chinese = games("pgn-chinese/xqdb_traditional.pgn");
    assert_eq!((chinese.len(), &chinese), (15, &games("pgn-wxf/xqdb_international.pgn")));
    // Ply 71 of the second game is 后兵进一, the rear soldier; the ICCS file moves the front one.
    let mut iccs = games("pgn-iccs/bulk_games_uci.pgn");
    iccs[1] = iccs[1].replace("e7c6, e5e6", "e7c6, e3e4");
    assert_eq!(chinese, iccs);
}

#[test]
#[ignore = "needs the test data in XQRL_DATA"]
fn every_loose_record_is_right_however_it_is_saved() {
    let table = fs::read_to_string(data("loose/expected.tsv")).unwrap();
    for row in table.lines().skip(1) {
        let [file, game, moves, result, _] = row.split('\t').collect::<Vec<_>>()[..] else {
            panic!("{row}")
        };
        let text = fs::read_to_string(data("loose").join(file)).unwrap();
        let windows = text.replace('\n', "\r\n");
        let marked = format!("\u{feff}{windows}");
        let pairs =
            "练練 习習 标標 题題 红紅 结結 胜勝 马馬 进進 车車 开開 对對 这這 里裡 双雙 动動 谱譜"
                .split(' ');
        let traditional =
            pairs.fold(windows.clone(), |text, pair| text.replace(&pair[..3], &pair[3..]));
        let [gbk, big5] = [(encoding_rs::GBK, &windows), (encoding_rs::BIG5, &traditional)]
            .map(|(to, text)| to.encode(text).0.to_vec());
        let [little, big] = [u16::to_le_bytes, u16::to_be_bytes]
            .map(|order| marked.encode_utf16().flat_map(order).collect());
        for bytes in
            [text.replace('\n', "\r").into(), text.into(), marked.into(), gbk, big5, little, big]
        {
            with_game!(game.parse::<GameName>().unwrap(), G => {
                let games: Vec<_> = G::read_records(&bytes).into_iter().map(|it| it.expect(file)).collect();
                let lines: Vec<_> = games.iter().map(|it| move_texts(it.moves()).join(" ")).collect();
                assert_eq!(lines.join(" | "), moves, "{file}");
                assert!([games[0].result.name(G::SPEC), "-"].contains(&result), "{file}");
            });
        }
    }
    assert_eq!(table.lines().count(), 16);
}
