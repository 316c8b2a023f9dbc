//! The Smart Game Format, game type 4. A point is its column and its row as letters, from `aa` at
//! the top left.
//!
//! It is read flat, without a tree, so that depth costs nothing and a bad game spares the others.

use xqrl_games::renju::{BLACK, Board, Point, Renju, Rules, WHITE};
use xqrl_games::{Game, Side};

use super::Draft;
use crate::formats::on_one_line;
use crate::{Fault, GameResult, Record, Recorded, limits};

const TAGS: [(&str, &str); 7] = [
    ("GN", "Title"),
    ("EV", "Event"),
    ("RO", "Round"),
    ("DT", "Date"),
    ("PC", "Site"),
    ("PB", "Black"),
    ("PW", "White"),
];
const COLOURS: [&str; 2] = ["B", "W"];

/// A name, and one of its values.
type Property = (String, String);

/// The text after the next `(` that opens a tree.
fn next_tree(text: &str) -> Option<&str> {
    let mut after = text.match_indices('(').map(|(at, _)| &text[at + 1..]);
    after.find(|rest| rest.trim_start().starts_with(';'))
}

/// A title may stand before it, but none of our own comments.
pub(super) fn is_sgf(text: &str) -> bool {
    next_tree(text).is_some_and(|tree| {
        let before = &text[..text.len() - tree.len()];
        !text.starts_with('#') && !before.rsplit('\n').next().is_some_and(|line| line.contains('#'))
    })
}

pub(super) fn read(mut text: &str) -> Vec<Result<Draft, Fault>> {
    let mut games = Vec::new();
    while let Some(tree) = next_tree(text) {
        let mut glyphs = tree.chars();
        games.push(main_line(&mut glyphs).and_then(draft));
        text = glyphs.as_str();
    }
    games
}

/// Reads a tree to its end. The main line is all that comes before its first `)`.
fn main_line(glyphs: &mut impl Iterator<Item = char>) -> Result<Vec<Property>, Fault> {
    let mut properties = Vec::new();
    let (mut depth, mut deepest, mut is_main_line) = (1, 1, true);
    let (mut name, mut has_value) = (String::new(), false);
    while depth > 0 {
        match glyphs.next().ok_or(Fault::Truncated)? {
            '(' => depth += 1,
            ')' => (depth, is_main_line) = (depth - 1, false),
            ';' => name.clear(),
            '[' => {
                let value = value(glyphs).ok_or(Fault::Truncated)?;
                properties.extend(is_main_line.then(|| (name.clone(), value)));
                has_value = true;
            }
            // Old files spell names out, as `AddBlack`.
            letter if letter.is_ascii_uppercase() => {
                if std::mem::take(&mut has_value) {
                    name.clear();
                }
                name.extend((name.len() < 8).then_some(letter));
            }
            _ => {}
        }
        deepest = deepest.max(depth);
    }
    if deepest > limits::NESTING { Err(Fault::TooDeep) } else { Ok(properties) }
}

fn value(glyphs: &mut impl Iterator<Item = char>) -> Option<String> {
    let mut value = String::new();
    loop {
        match glyphs.next()? {
            ']' => return Some(value),
            '\\' => value.extend(Some(glyphs.next()?).filter(|&escaped| escaped != '\n')),
            glyph => value.push(glyph),
        }
    }
}

fn point(text: &str) -> Option<Point> {
    let &[column, row] = text.as_bytes() else { return None };
    Point::new(column.checked_sub(b'a')?.into(), row.checked_sub(b'a')?.into())
}

fn letters(point: Point) -> String {
    [point.column(), point.row()].iter().map(|&place| char::from(b'a' + place as u8)).collect()
}

fn draft(properties: Vec<Property>) -> Result<Draft, Fault> {
    let mut draft = Draft::default();
    let mut board = Board::new(Rules::default());
    let (mut first, mut is_set_up) = (None, false);
    for (name, value) in properties {
        let side =
            |letter: &str| Side::BOTH.into_iter().find(|side| COLOURS[side.index()] == letter);
        match (&*name, value.trim()) {
            ("GM", "4") | ("SZ", "15" | "15:15") => {}
            ("GM", game) => return Err(Fault::Unsupported(format!("SGF's game type {game}"))),
            ("SZ", size) => return Err(Fault::Unsupported(format!("a board of size {size}"))),
            ("B" | "W", text) => {
                let first = *first.get_or_insert(side(&name).unwrap_or(BLACK));
                let is_due = (side(&name) == Some(first)) == draft.moves.len().is_multiple_of(2);
                let mv = point(text).filter(|_| is_due).map(|point| point.to_string());
                draft.moves.push(mv.unwrap_or_else(|| format!("{name}[{text}]")));
            }
            ("AB" | "AW" | "AE", _) if !draft.moves.is_empty() => {
                return Err(Fault::Unsupported("changing the stones during a game".to_owned()));
            }
            ("AB" | "AW", text) => {
                set_up(&mut board, text, side(&name[1..]).unwrap_or(BLACK))
                    .ok_or_else(|| Fault::Start(format!("no stone can stand on `{text}`")))?;
                is_set_up = true;
            }
            ("PL", colour) if draft.moves.is_empty() => first = side(colour),
            ("RE", "0" | "Draw" | "draw") => draft.result = Some(GameResult::Draw),
            ("RE", text) => {
                draft.result = text.split_once('+').and_then(|it| side(it.0)).map(GameResult::Win)
            }
            ("RU", rule)
                if ["free", "gomoku"].iter().any(|it| rule.to_lowercase().contains(it)) =>
            {
                draft.tag("Rule", "freestyle")
            }
            ("", text) => return Err(Fault::Malformed(format!("`[{text}]` has no name"))),
            (name, text) => {
                TAGS.iter().filter(|tag| tag.0 == name).for_each(|tag| draft.tag(tag.1, text))
            }
        }
    }
    if is_set_up || first == Some(WHITE) {
        let counts = Side::BOTH.map(|side| board.stones(side).count());
        let mover = first.unwrap_or(if counts[0] > counts[1] { WHITE } else { BLACK });
        draft.fen = Some(Renju::starting_at(board, mover).fen());
    }
    Ok(draft)
}

/// Adds a stone, or the rectangle of them that `aa:bb` names, on empty points.
fn set_up(board: &mut Board, text: &str, side: Side) -> Option<()> {
    let (from, to) = text.split_once(':').unwrap_or((text, text));
    let (from, to) = (point(from)?, point(to)?);
    let is_within = |it: &Point| {
        (from.column()..=to.column()).contains(&it.column())
            && (from.row()..=to.row()).contains(&it.row())
    };
    Point::all()
        .filter(is_within)
        .try_for_each(|it| board.stone_at(it).is_none().then(|| board.toggle(it, side)))
}

/// A record, with a comment after each move that has one.
pub(super) fn write(record: &Record<Renju>, comments: &[String]) -> String {
    let property = |name: &str, value: &str| {
        format!("{name}[{}]", on_one_line(value).replace('\\', r"\\").replace(']', r"\]"))
    };
    let start = record.start(Rules::default());
    let rule = if start.rules().freestyle { "Freestyle" } else { "Renju" };
    let mut text = format!("(;FF[4]GM[4]CA[UTF-8]SZ[15]RU[{rule}]");
    text.extend(TAGS.iter().filter_map(|(name, tag)| Some(property(name, record.tag(tag)?))));
    match record.result {
        GameResult::Win(side) => text += &format!("RE[{}+]", COLOURS[side.index()]),
        GameResult::Draw => text += "RE[0]",
        GameResult::Unknown => {}
    }
    for side in Side::BOTH.into_iter().filter(|&side| start.board().stones(side).count() > 0) {
        text += &format!("A{}", COLOURS[side.index()]);
        text.extend(start.board().stones(side).map(|stone| format!("[{}]", letters(stone))));
    }
    let first = start.side_to_move().index();
    text += &format!("PL[{}]", COLOURS[first]);
    for (ply, point) in Renju::moves_as_played(record).into_iter().enumerate() {
        text += &format!("\n;{}[{}]", COLOURS[(first + ply) % 2], letters(point));
        text.extend(comments.get(ply).filter(|it| !it.is_empty()).map(|it| property("C", it)));
    }
    text + ")\n"
}
