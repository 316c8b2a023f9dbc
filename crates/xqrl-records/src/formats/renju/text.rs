//! Our own Renju records, and moves as people paste them. A comment such as `# Result: black` is a
//! tag, and one that gives the format starts a game.

use xqrl_games::Game;
use xqrl_games::renju::{Point, Renju, Rules};
use xqrl_games::xiangqi::half_width;

use super::{Draft, result_named, rules_named};
use crate::formats::{on_one_line, tag_name};
use crate::{Fault, GameResult, Record};

/// The version of a record, in its tag `Format`.
const FORMAT: u64 = 1;

pub(super) fn read(text: &str, rules: Rules) -> Vec<Result<Record<Renju>, Fault>> {
    let mut lines: Vec<_> = text.lines().map(str::trim).filter(|line| !line.is_empty()).collect();
    let opens_with_move = |line: &&str| {
        let is_point = |line| words(line).first().is_some_and(|it| it.parse::<Point>().is_ok());
        is_point(line) || is_point(without_id(line))
    };
    let has_format = lines.iter().any(|line| starts_game(line));
    if !has_format && !lines.iter().any(|line| opens_with_move(line) || fen(line).is_some()) {
        return Vec::new();
    }
    // A remark between moves may be a damaged one if it has a number in it.
    let is_row = |line: &&str| !line.starts_with('#') && opens_with_move(line);
    let rows =
        lines.iter().position(is_row).unwrap_or(0)..lines.iter().rposition(is_row).unwrap_or(0);
    let mut places = 0..;
    lines.retain(|line| {
        let is_within = places.next().is_some_and(|at| rows.contains(&at));
        let has_number = line.contains(|glyph| half_width(glyph).is_ascii_digit());
        tag(line).is_some() || !is_prose(line) || has_number && (is_within || starts_numbered(line))
    });
    // Comments above the first `Format` belong to its game.
    let first =
        lines.iter().position(|line| starts_game(line) || !line.starts_with('#')).unwrap_or(0);
    let starts: Vec<_> = (first + 1..lines.len()).filter(|&at| starts_game(lines[at])).collect();
    let bounds = [&[0], &starts[..], &[lines.len()]].concat();
    let replay = |lines: &[&str]| read_lines(lines)?.replay(rules);
    let games: Vec<_> = bounds.windows(2).map(|game| replay(&lines[game[0]..game[1]])).collect();

    // Games that share a point, as nearly all do, are a list of them and not one.
    let rows: Vec<_> = lines.iter().filter(|line| !line.starts_with('#')).collect();
    let opening =
        |line: &str| words(without_id(line)).into_iter().next().map(|it| it.to_uppercase());
    let first = rows.first().map(|row| opening(row));
    let is_list = !lines.iter().any(|line| tag(line).is_some_and(|(name, _)| is_of_one_game(name)))
        && rows.iter().all(|row| words(row).len() > 2 || fen(row).is_some())
        && (rows.len() == 1 || rows.iter().skip(1).any(|row| Some(opening(row)) == first));
    if games[0].is_err() && is_list {
        return rows.into_iter().map(|row| replay(&[without_id(row)])).collect();
    }
    games
}

/// A title, a remark or a footer: it has real words, and starts with no move.
fn is_prose(line: &str) -> bool {
    let words = words(without_id(line));
    let is_word =
        |word: &String| word.chars().filter(|it| it.is_alphabetic()).count() > 3 || word.len() > 5;
    fen(line).is_none()
        && words.first().is_some_and(|word| word.parse::<Point>().is_err())
        && words.iter().any(is_word)
        && words.iter().filter(|word| word.parse::<Point>().is_ok()).count() < 2
}

/// Whether it starts as `3. z8` does.
fn starts_numbered(line: &str) -> bool {
    let is_near = |word: &String| word.len() <= 4 && word.ends_with(|it: char| it.is_ascii_digit());
    line.starts_with(|it: char| it.is_ascii_digit()) && words(line).first().is_some_and(is_near)
}

fn without_id(line: &str) -> &str {
    line.split_once([';', ':', '|', '\t']).map_or(line, |(_, moves)| moves)
}

/// The position and the moves of a line `FEN moves ...`.
fn fen(line: &str) -> Option<(&str, &str)> {
    let is_board = line.split(' ').next()?.matches('/').count() == Point::SIDE - 1;
    is_board.then(|| line.split_once(" moves").unwrap_or((line, "")))
}

fn is_of_one_game(tag: &str) -> bool {
    ["format", "fen", "result", "rule", "black", "white"].contains(&&*tag.to_lowercase())
}

fn starts_game(line: &str) -> bool {
    tag(line).is_some_and(|(name, _)| name.eq_ignore_ascii_case("format"))
}

fn tag(line: &str) -> Option<(&str, &str)> {
    if matches!(line, "黑胜" | "白胜" | "黑勝" | "白勝" | "和棋") {
        return Some(("Result", line));
    }
    let (name, value) = line.strip_prefix('#').unwrap_or(line).split_once([':', '：'])?;
    let known = ["Black", "White", "Result", "Event", "Date", "Rule"]
        .into_iter()
        .zip(["黑方", "白方", "结果", "赛事", "日期", "规则"]);
    let mut known = known
        .filter(|(own, chinese)| own.eq_ignore_ascii_case(name.trim()) || *chinese == name.trim());
    // Without the mark, only a name that we know makes a tag.
    let name = if line.starts_with('#') { name.trim() } else { known.next()?.0 };
    Some((name, value.trim())).filter(|(name, _)| !name.contains(' '))
}

/// A line's moves, which may be numbered, or run together as in `h8i9j10`. A number that no move
/// follows is a slip, and is kept to be refused.
fn words(line: &str) -> Vec<String> {
    let line: String = line.chars().take_while(|&glyph| glyph != '#').map(half_width).collect();
    let words = line.split(|glyph: char| glyph.is_whitespace() || ",;.)、，；".contains(glyph));
    let words: Vec<_> = words.filter(|word| !word.is_empty()).collect();
    let is_number = |word: &str| word.bytes().all(|byte| byte.is_ascii_digit());
    let numbers_a_move =
        |at: usize| is_number(words[at]) && words.get(at + 1).is_some_and(|next| !is_number(next));
    let kept = (0..words.len()).filter(|&at| !numbers_a_move(at)).map(|at| words[at].as_bytes());
    let moves = kept
        .flat_map(|word| word.chunk_by(|a, b| !(a.is_ascii_digit() && b.is_ascii_alphabetic())));
    moves.map(|bytes| String::from_utf8_lossy(bytes).into_owned()).collect()
}

fn read_lines(lines: &[&str]) -> Result<Draft, Fault> {
    let mut draft = Draft::default();
    for line in lines {
        let position = fen(line);
        let Some((name, value)) = tag(line).or(position.map(|(fen, _)| ("FEN", fen))) else {
            draft.moves.extend(words(line));
            continue;
        };
        match &*name.to_lowercase() {
            "format" if value.parse() == Ok(FORMAT) => {}
            "format" => {
                return Err(Fault::Unsupported(format!("format {value}, of a newer xqrl,")));
            }
            "fen" if draft.fen.is_none() => draft.fen = Some(value.to_owned()),
            "result" if draft.result.is_none() => draft.result = Some(result_in_words(value)?),
            "fen" | "result" => {
                let remedy = format!("start each game with `# Format: {FORMAT}`");
                return Err(Fault::Malformed(format!("a second `{name}` in one game; {remedy}")));
            }
            _ => draft.tags.push((name.to_owned(), value.to_owned())),
        }
        draft.moves.extend(position.into_iter().flat_map(|(_, moves)| words(moves)));
    }
    Ok(draft)
}

fn result_in_words(text: &str) -> Result<GameResult, Fault> {
    result_named(match &*text.replace(['方', '棋'], "").to_lowercase() {
        "黑胜" | "黑勝" | "black wins" => "black",
        "白胜" | "白勝" | "white wins" => "white",
        "和" => "draw",
        _ => text,
    })
}

pub(super) fn write(record: &Record<Renju>) -> String {
    let mut text = format!("# Format: {FORMAT}\n");
    let rules = record.start(Rules::default()).rules();
    for (name, value) in &record.tags {
        let Some(name) = tag_name(name, &["Format", "FEN", "Result"]) else { continue };
        if !name.eq_ignore_ascii_case("rule") || rules_named(value) == Some(rules) {
            text += &format!("# {name}: {}\n", on_one_line(value));
        }
    }
    if record.fen() != Renju::new(Rules::default()).fen() {
        text += &format!("# FEN: {}\n", record.fen());
    }
    if record.result != GameResult::Unknown {
        text += &format!("# Result: {}\n", record.result.name(Renju::SPEC));
    }
    record.moves().iter().fold(text, |text, point| text + &point.to_string() + "\n")
}
