//! Headers such as `结果: 黑方胜`, and the labels that look like them.

use xqrl_games::xiangqi::{Notation, half_width};

/// The longest key of a header, in bytes.
const LONGEST_KEY: usize = 24;
/// Each tag, and the keys that sites give it.
const HEADERS: [(&str, &str); 12] = [
    ("Title", "title 标题 標題"),
    ("Event", "event 赛事 賽事 比赛 比賽 赛事名称 比赛名称"),
    ("Round", "round 轮次 輪次"),
    ("Date", "date 日期 时间 時間 比赛时间 比赛日期"),
    ("Site", "site 地点 地點 比赛地点"),
    ("Red", "red 红 紅 红方 紅方 红方名称 红方姓名"),
    ("Black", "black 黑 黑方 黑方名称 黑方姓名"),
    ("RedTeam", "红队 紅隊 红方单位"),
    ("BlackTeam", "黑队 黑隊 黑方单位"),
    ("Opening", "opening 开局 開局 布局 佈局 开局名称"),
    ("Result", "result 结果 結果 比赛结果 对局结果 棋局结果 胜负 勝負"),
    ("Annotator", "annotator 评注 評注 解说 解說"),
];

type Header<'a> = Option<(&'static str, &'a str)>;

/// The `KEY:` or `【KEY】` that the text starts with, and what follows.
fn split_key(text: &str) -> Option<(&str, &str)> {
    const ENDS: [char; 3] = [':', '：', '】'];
    let text = text.strip_prefix('【').unwrap_or(text);
    let is_letter = |glyph: char| glyph.is_alphabetic() || glyph == ' ';
    let end = text[..text.floor_char_boundary(LONGEST_KEY)].find(|glyph| !is_letter(glyph))?;
    let (key, after) = text.split_at(end);
    (end > 0 && after.starts_with(ENDS)).then(|| (key.trim(), after.trim_start_matches(ENDS)))
}

fn tag_of(key: &str) -> Option<&'static str> {
    let is_key = |keys: &str| keys.split(' ').any(|known| known.eq_ignore_ascii_case(key));
    HEADERS.iter().find(|(_, keys)| is_key(keys)).map(|&(name, _)| name)
}

fn opens_with_move(text: &str) -> bool {
    let first = text.trim_start_matches(|glyph| matches!(half_width(glyph), '1' | '.' | ' '));
    Notation::read(first).is_some_and(|(notation, _)| !notation.is_bare_square())
}

/// The text without a label that only says whose move follows, as in `红方: 炮二平五`.
pub(super) fn without_side(text: &str) -> &str {
    let is_side = |key| matches!(tag_of(key), Some("Red" | "Black"));
    let label =
        Some(text).filter(|it| it.starts_with(['红', '紅', '黑', 'R', 'B'])).and_then(split_key);
    label
        .filter(|&(key, after)| is_side(key) && opens_with_move(after))
        .map_or(text, |(_, after)| after.trim_start())
}

/// Reads a header, up to the next or the line's end, and gives what is left of the text. There is
/// none if the key only labels moves, as in `着法: 炮二平五`.
pub(super) fn read_header(text: &str) -> Option<(Header<'_>, &str)> {
    let (key, after) = split_key(text).filter(|&(key, _)| key != "FEN")?;
    let is_next = |rest: &str| split_key(rest).is_some_and(|(key, _)| tag_of(key).is_some());
    let ends = |&(at, glyph): &(usize, char)| {
        glyph == '\n' || glyph.is_whitespace() && is_next(&after[at + glyph.len_utf8()..])
    };
    match tag_of(key) {
        Some("Red" | "Black") if opens_with_move(after) => Some((None, after)),
        Some(name) => {
            let end = after.char_indices().find(ends).map_or(after.len(), |(at, _)| at);
            Some((Some((name, after[..end].trim())), &after[end..]))
        }
        None => {
            let is_remark = key.contains(['注', '评', '評', '变', '變']);
            (opens_with_move(after) && !is_remark).then_some((None, after))
        }
    }
}
