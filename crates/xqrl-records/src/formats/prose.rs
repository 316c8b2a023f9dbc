//! The text round and between moves: headers, and remarks without braces.
//!
//! A damaged move must never pass for a remark, so a word is one only if neither its shape nor
//! its place is a move's.

use xqrl_games::xiangqi::{Notation, half_width, is_move_glyph};

use super::movetext::Token;

/// The longest key of a header, in bytes.
const LONGEST_KEY: usize = 24;
/// Each tag, and the keys that sites give it.
const HEADERS: [(&str, &str); 12] = [
    ("Title", "title 标题 標題"),
    ("Event", "event 赛事 賽事 比赛 比賽 赛事名称 比赛名称"),
    ("Round", "round 轮次 輪次"),
    ("Date", "date 日期 时间 時間 比赛时间 比赛日期"),
    ("Site", "site 地点 地點 比赛地点"),
    ("Red", "red 红方 紅方 红方名称 红方姓名"),
    ("Black", "black 黑方 黑方名称 黑方姓名"),
    ("RedTeam", "红队 紅隊 红方单位"),
    ("BlackTeam", "黑队 黑隊 黑方单位"),
    ("Opening", "opening 开局 開局 布局 佈局 开局名称"),
    ("Result", "result 结果 結果 比赛结果 对局结果 棋局结果 胜负 勝負"),
    ("Annotator", "annotator 评注 評注 解说 解說"),
];

type Header<'a> = Option<(&'static str, &'a str)>;

/// Reads a line that starts with `KEY:`, and gives what is left of the text. There is no header
/// if the key only labels moves, as in `红方: 炮二平五`.
pub(super) fn read_header(text: &str) -> Option<(Header<'_>, &str)> {
    if !text.starts_with(char::is_alphabetic) {
        return None;
    }
    let (key, _) = text[..text.floor_char_boundary(LONGEST_KEY)].split_once([':', '：'])?;
    let after = text[key.len()..].trim_start_matches([':', '：']);
    let (value, rest) = after.split_at(after.find('\n').unwrap_or(after.len()));
    let (key, value) = (key.trim_end(), value.trim());
    if !key.chars().all(|glyph| glyph.is_alphabetic() || glyph == ' ') || key == "FEN" {
        return None;
    }
    let is_key = |keys: &str| keys.split(' ').any(|known| known.eq_ignore_ascii_case(key));
    let name = HEADERS.iter().find(|(_, keys)| is_key(keys)).map(|&(name, _)| name);
    let first = value.trim_start_matches(|glyph| matches!(half_width(glyph), '1' | '.' | ' '));
    let has_moves = Notation::read(first).is_some_and(|(notation, _)| !notation.is_bare_square());
    match name {
        Some("Red" | "Black") if has_moves => Some((None, after)),
        Some(name) => Some((Some((name, value)), rest)),
        None => {
            (has_moves && !key.contains(['注', '评', '評', '变', '變'])).then_some((None, after))
        }
    }
}

/// Whether a word that is no move is nearly one.
pub(super) fn is_damaged_move(word: &str) -> bool {
    let glyphs: Vec<_> = word.chars().map(half_width).collect();
    let count = |is_wanted: fn(char) -> bool| glyphs.iter().filter(|&&it| is_wanted(it)).count();
    if glyphs.iter().all(char::is_ascii) {
        let letters = count(|glyph| glyph.is_ascii_alphabetic());
        let runs = glyphs.chunk_by(|a, b| a.is_ascii_alphabetic() && b.is_ascii_alphabetic());
        let has_no_word = runs.map(<[_]>::len).all(|len| len <= 3);
        return glyphs.len() == 1 && letters == 1
            || matches!(glyphs[..], ['1'..='9', '.' | '+' | '-' | '=', '1'..='9'])
            || letters > 0 && count(|it| it.is_ascii_digit()) > 0 && has_no_word;
    }
    let (own, all) =
        (count(|it| is_move_glyph(it) || it == char::REPLACEMENT_CHARACTER), glyphs.len());
    if all <= 5 { 2 * own >= all } else { 3 * own > 2 * all }
}

/// Where a game's moves have got to.
#[derive(Clone, Copy, Default)]
pub(super) struct Place {
    /// The last move number, if there are any.
    number: Option<u32>,
    /// The plies of that round, or all.
    plies: usize,
}

impl Place {
    pub fn follow(&mut self, token: &Token<'_>) {
        match *token {
            Token::Number { value, skips_red, .. } => {
                *self = Place { number: Some(value), plies: skips_red.into() }
            }
            Token::Move(..) => self.plies += 1,
            _ => {}
        }
    }

    pub fn has_begun(self) -> bool {
        self.number.is_some() || self.plies > 0
    }

    pub fn is_numbered(self) -> bool {
        self.number.is_some()
    }

    fn awaits_move(self) -> bool {
        self.number.is_none() || self.plies < 2
    }

    /// Whether `tokens` start with the number that is due, or a new game's, and then a move.
    fn goes_on_with(self, tokens: &[Token<'_>]) -> bool {
        let [Token::Number { value, is_first, skips_red }, Token::Move(..), ..] = *tokens else {
            return false;
        };
        is_first
            || self.number.is_some_and(|last| value == last.saturating_add((!skips_red).into()))
    }
}

/// Drops the remarks from a line whose moves go on from `place`. A word that is left is a fault.
pub(super) fn without_remarks<'a>(line: &[Token<'a>], mut place: Place) -> Vec<Token<'a>> {
    let mut kept = Vec::new();
    // The remark that is going on, and whether it began the line.
    let mut remark = None::<(&str, bool)>;
    let is_title = !place.has_begun();
    for (index, token) in line.iter().enumerate() {
        let is_word = |token: &Token<'_>| matches!(token, Token::Unknown(_));
        let is_alone = !line.get(index + 1).is_some_and(is_word);
        // `A` and `I` are words, where more follow.
        let is_damaged = |word: &str| is_damaged_move(word) && (is_alone || word.len() > 1);
        remark = remark.filter(|_| !place.goes_on_with(&line[index..]));
        let token = match (token, remark) {
            (Token::Unknown(word), None) => {
                let is_short = (3..=5).contains(&word.chars().count());
                let is_verdict = word.contains(['胜', '勝', '负', '負', '和', '认', '認']);
                let fills_a_gap = place.has_begun() && place.awaits_move() && is_alone && is_short;
                if !(is_damaged(word) || fills_a_gap && !is_verdict) {
                    remark = Some((word, index == 0));
                    continue;
                }
                token.clone()
            }
            (Token::Unknown(word), Some((_, false))) if place.awaits_move() && is_damaged(word) => {
                token.clone()
            }
            (Token::Unknown(_) | Token::Number { .. }, Some(_)) => continue,
            (Token::End(_), Some(_)) if is_title && !place.has_begun() => continue,
            (Token::Move(notation, _), Some((_, true))) if notation.is_bare_square() => continue,
            (Token::Move(..), Some(_)) if !place.awaits_move() => continue,
            // It may be the game's next move, or only be talked about.
            (Token::Move(..), Some((word, true))) if !is_title => Token::Unknown(word),
            (Token::Move(..), Some(_)) => {
                remark = None;
                token.clone()
            }
            // A remark can begin with the move that it is about.
            (Token::Move(_, text), None) if !place.awaits_move() && !is_alone => {
                remark = Some((text, index == 0));
                continue;
            }
            _ => token.clone(),
        };
        place.follow(&token);
        kept.push(token);
    }
    kept
}
