//! Xiangqi records as people paste them.

use xqrl_games::xiangqi::{BLACK, BoardRanks, RED, START_FEN, Xiangqi};
use xqrl_games::{Game, GameName};
use xqrl_records::{GameResult, Recorded, game_of_records, load_openings, to_pgn};

use crate::fixtures::{lines, read, write};

const GAME: &str = "[b2e2, b9c7, b0c2, a9b9]";
const OTHER: &str = "[g3g4, h7g7, g0e2]";
const CHINESE: &str = "1. 炮八平五 马２进３\n2. 马八进七 车１平２\n";

#[track_caller]
fn assert_reads(text: &str, games: &[&str]) {
    assert_eq!(lines(text), games, "{text}");
}

#[test]
fn the_rules_tell_how_the_ranks_are_counted() {
    for text in [
        "1. Cbe2 Hc7 2. Hc2 Rb9",
        "1. Cbe3 Hc8 2. Nc3 Rb10+",
        "b3e3 b10c8 b1c3 a10b10",
        "B3-E3 B10-C8 B1-C3 A10-B10",
    ] {
        assert_reads(text, &[GAME]);
    }
    assert!(lines("b3e3 b10c8 b1c3 a10a5")[0].starts_with("ply 4: a10a5 is illegal"));
}

#[test]
fn a_game_that_is_legal_with_either_count_needs_a_choice() {
    let text = "[FEN \"3k5/9/9/9/9/9/9/9/9/R3K4 w\"]\n1. Ra5";
    assert!(lines(text)[0].contains("--board-ranks"));
    for (ranks, mv) in [(BoardRanks::FromZero, "a0a5"), (BoardRanks::FromOne, "a0a4")] {
        let games = Xiangqi::read_records_under(text.as_bytes(), Default::default(), ranks);
        assert_eq!(games[0].as_ref().unwrap().moves()[0].to_string(), mv);
    }
    // What we write says which it has.
    let stacked = "[FEN \"3k5/9/9/9/9/9/9/9/R8/R3K4 w\"]\n";
    assert!(lines(format!("{stacked}a1b1"))[0].contains("--board-ranks"));
    let record = read(format!("{stacked}前车平八")).remove(0).unwrap();
    assert_reads(&to_pgn(&record), &["[a1b1]"]);
}

#[test]
fn text_round_and_between_games_is_left_out() {
    for (before, after) in [
        ("中炮对屏风马 红马八进七\n", "\n本局由 http://example.org/ 提供，2024 年。"),
        ("炮八平五\n\n", "以下红方如 车九平八 则均势"),
        ("B05 Central Cannon, round 3\n-----\n", "Thanks for reading part 2 (of 3)"),
        ("12 May 2019\n", "This line usually leads to a draw"),
        ("开局：炮八平五\n着法：", "车九平八是正着。"),
    ] {
        let text = format!("{before}{CHINESE}{after}\n\n");
        assert_reads(&text, &[GAME]);
        assert_reads(&format!("{text}第二局\n{CHINESE}"), &[GAME; 2]);
    }
    for text in [
        "1. 炮八平五 好棋 马２进３ 双方均势\n也可改走 马八进九 试试。\n2. 马八进七 车１平２ 黑方认输",
        "红：炮八平五 黑：马２进３\n红方：马八进七 黑方： 车１平２",
        "第1回合：炮八平五 马２进３\n第2回合 马八进七 车１平２",
        "1. 炮八平五 马２进３\n解说：很稳\n兵七进一，卒３进１，也可。\n2. 马八进七 车１平２",
        "2024 年对局\n炮八平五 马２进３ 马八进七 车１平２",
        "1. b2e2 b9c7 both sides develop 2. b0c2 a9b9",
        "1. Cbe2 Black could play c5 here Hc7 2. Hc2 Rb9",
        "b2e2 b9c7\nA quiet start for both.\nb0c2 a9b9",
        "红方: 炮八平五\n黑方: 马２进３\n红方: 马八进七\n黑方: 车１平２",
    ] {
        assert_reads(text, &[GAME]);
    }
}

#[test]
fn headers_give_tags_and_the_result_above_or_below_the_moves() {
    let text = format!(
        "紅方：甲\n結果：紅方勝 (黑方認輸)\n{CHINESE}\nRed: 乙\n{CHINESE}结果: 黑胜\n日期: 今天"
    );
    let games: Vec<_> = read(text).into_iter().map(Result::unwrap).collect();
    let facts: Vec<_> = games.iter().map(|it| (it.tag("Red"), it.tag("Date"), it.result)).collect();
    let expected = [
        (Some("甲"), None, GameResult::Win(RED)),
        (Some("乙"), Some("今天"), GameResult::Win(BLACK)),
    ];
    assert_eq!(facts, expected);
    for (between, owner) in [("\n结果：和\n红方：甲\n", 1), ("\n结果：和\n\n红方：甲\n", 0)]
    {
        let games = read(format!("{CHINESE}{between}{CHINESE}"));
        let is_drawn = games.into_iter().map(|it| it.unwrap().result == GameResult::Draw);
        assert!(is_drawn.eq([owner == 0, owner == 1]), "{between}");
    }
}

#[test]
fn a_damaged_move_is_never_taken_for_a_remark() {
    let games = [
        ["炮八平五", "马２进３", "马八进七", "车１平２"],
        ["b2e2", "b9c7", "b0c2", "a9b9"],
        ["C8.5", "H2+3", "H8+7", "R1.2"],
    ];
    let mut passed = Vec::new();
    for (moves, ply) in games.into_iter().flat_map(|moves| (0..4).map(move |ply| (moves, ply))) {
        let glyphs: Vec<_> = moves[ply].chars().collect();
        let noise = if moves[0].is_ascii() { "z" } else { "某" };
        let edits = (0..4).flat_map(|at| [(at, ""), (at, noise), (at, "\u{fffd}")]);
        let edited = edits.map(|(at, new)| {
            format!(
                "{}{new}{}",
                String::from_iter(&glyphs[..at]),
                String::from_iter(&glyphs[at + 1..])
            )
        });
        for damaged in edited {
            let mut moves = moves;
            moves[ply] = &damaged;
            let [a, b, c, d] = moves;
            let layouts = [
                format!("1. {a} {b}\n2. {c} {d}"),
                format!("{a} {b} {c} {d}"),
                format!("{a}\n{b}\n{c}\n{d}"),
            ];
            passed.extend(layouts.into_iter().filter(|text| read(text).iter().all(Result::is_ok)));
        }
    }
    assert_eq!(passed, [""; 0]);
    assert_reads("1. 炮八平五 某某某某\n2. 马八进七", &["ply 2: `某某某某` is not a move"]);
}

#[test]
fn a_remark_never_swallows_moves_of_the_game() {
    for rest in [
        "出子正常 3. 车九平 卒３进１ 4. 兵三进一 马８进７ 1-0",
        "main line 3. R9. P3+1 4. P3+1 H8+7",
        "好棋 车九平八 卒３进１",
        "车九平八 卒３进１ 好棋",
        "3. 碼贰進参 俥玖苹捌\n4. 兵三进一 卒３进１",
        "3. hOgZ iyhy\n4. g3g4 c6c5",
        "3. 车九平八 卒３迸１好棋",
        "3. 车九平八 卒３进１\n变着：\n3. 兵三进一 卒９进１",
    ] {
        let text = format!("{CHINESE}{rest}");
        assert!(lines(&text)[0].ends_with("is not a move"), "{text}: {:?}", lines(&text));
    }
}

#[test]
fn a_result_is_taken_only_from_where_it_is_the_games() {
    let (red, unknown) = (GameResult::Win(RED), GameResult::Unknown);
    for (before, after, result) in [
        ("红方：甲 黑方：乙 结果：红方胜利\n", "", red),
        ("【结果】红胜\n", "", red),
        ("Result: Red won\n", "如改走卒３进１，和棋。\n3. 车九平八", red),
        ("", "黑方认输 1-0", red),
        ("", "This line usually leads to a draw", unknown),
        ("", "Match score 2-0 after this game", unknown),
    ] {
        let games = read(format!("{before}{CHINESE}{after}"));
        assert_eq!(
            Vec::from_iter(games.into_iter().map(|it| it.unwrap().result)),
            [result],
            "{before}{after}"
        );
    }
}

#[test]
fn a_game_on_each_line_is_told_from_one_that_is_wrapped() {
    let [game, other] = ["b2e2 b9c7 b0c2 a9b9", "g3g4 h7g7 g0e2"];
    for [first, second] in [
        ["", ""],
        ["a1;", "a2;"],
        ["7\t", "8\t"],
        ["1. ", "2. "],
        ["one: ", "two: "],
        ["g1 ", "g2 "],
        ["第1局 ", "第2局 "],
    ] {
        let text = format!("My games\n{first}{game}\n{second}{}\n", other.replace(' ', ","));
        assert_reads(&text, &[GAME, OTHER]);
    }
    assert_reads("b2e2 b9c7 b0c2\na9b9\n\ng3g4 h7g7\ng0e2", &[GAME, OTHER]);
    assert_reads(&format!("标题：开局库\n{game}\n{other}\nThe 2024 edition"), &[GAME, OTHER]);
    assert_reads(&format!("g1,\"{game}\"\n\"g2\";\"{other}\""), &[GAME, OTHER]);
    assert_reads("b2e2 b9c7 b0c2\na9b9", &[GAME]);
    assert_reads("b2e2 b9c7\ng3g4 g6g5", &["[b2e2, b9c7, g3g4, g6g5]"]);
    let with_slip = lines(format!("{game}\nb2e2 b9b5 b0c2\n{other}"));
    assert!(with_slip[1].starts_with("ply 2") && with_slip[2] == OTHER);
}

#[test]
fn the_moves_tell_whose_turn_it_is() {
    let board = START_FEN.split(' ').next().unwrap();
    for (side, moves, expected) in [
        ("", "b2e2", "[b2e2]"),
        ("", "b9c7 b2e2", "[b9c7, b2e2]"),
        ("- - 0 1", "炮八平五", "[b2e2]"),
        ("w", "马２进３ 炮八平五", "[b9c7, b2e2]"),
        ("w", "1. ... H2+3", "[b9c7]"),
        ("b", "炮八平五 马２进３", "[b2e2, b9c7]"),
        ("b", "H2+3", "[b9c7]"),
    ] {
        assert_reads(&format!("[FEN \"{board} {side}\"]\n{moves}"), &[expected]);
    }
    assert!(read("b9c7 b2e2")[0].is_err());
}

#[test]
fn a_pages_moves_join_the_block_beside_them() {
    let moves =
        |digits| format!("<script>'[DhtmlXQ_movelist]{digits}[/DhtmlXQ_movelist]'</script>");
    let block = |title| {
        format!(
            "[DhtmlXQ][DhtmlXQ_title]{title}[/DhtmlXQ_title][DhtmlXQ_movelist][/DhtmlXQ_movelist][/DhtmlXQ]"
        )
    };
    for page in [
        [moves("1747"), block("a"), moves("6665"), block("b")],
        [block("a"), moves("1747"), block("b"), moves("6665")],
    ] {
        let page = page.concat();
        assert_reads(&page, &["[b2e2]", "[g3g4]"]);
        assert_eq!(read(&page)[1].as_ref().unwrap().tag("Title"), Some("b"));
    }
}

#[test]
fn a_few_moves_are_enough_to_tell_the_encoding() {
    for (encoding, text) in
        [(encoding_rs::GBK, "炮八平五 马２进３"), (encoding_rs::BIG5, "炮八平五 馬２進３")]
    {
        assert_eq!(lines(encoding.encode(text).0), ["[b2e2, b9c7]"]);
    }
}

#[test]
fn pasted_text_serves_as_openings() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("mine.txt");
    write(&path, format!("标题: 练习\n{CHINESE}"));
    let starts = load_openings::<Xiangqi>(&path, Default::default(), 2).unwrap();
    assert_eq!(format!("{:?}", starts[0].moves()), "[b2e2, b9c7]");
    write(&path, "b2e2\nb2e3");
    let error = load_openings::<Xiangqi>(&path, Default::default(), 2).unwrap_err();
    assert!(error.to_string().contains("line 2"));
}

#[test]
fn a_record_tells_its_game() {
    let (xiangqi, renju) = (GameName::Xiangqi, GameName::Renju);
    for (text, game) in [
        ("b2e2 b9c7", xiangqi),
        ("b2e2 b9b5", xiangqi),
        (START_FEN, xiangqi),
        ("h8 i9", renju),
        ("# Format: 1\nH8", renju),
        ("(;GM[1])", renju),
    ] {
        assert_eq!(
            [xiangqi, renju].map(|likely| game_of_records(text.as_bytes(), likely)),
            [game; 2],
            "{text}"
        );
    }
}
