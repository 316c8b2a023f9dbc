//! Files with a game on each line, or in each paragraph, and nothing else to part them.
//!
//! One game that is wrapped looks the same, so the rules tell which it is.

use xqrl_games::xiangqi::{BoardRanks, Notation};

use super::draft::Draft;
use super::movetext::{Token, Tokens};
use super::pgn;
use super::prose::is_damaged_move;

/// A line with no more plies than this is one round of a game.
const ROUND: usize = 2;

/// Reads text that may be such a list, or any other that [`pgn::read`] takes.
pub(super) fn read(text: &str) -> Vec<Draft<'_>> {
    let whole = pgn::read(text);
    let by_line = parted(text.lines().map(without_id), &whole);
    let by_paragraph = parted(text.split("\n\n"), &whole);
    let best = by_line.into_iter().chain(by_paragraph).min_by_key(|&(_, faulty)| faulty);
    best.map_or(whole, |(games, _)| games)
}

/// The games of the parts, and how many have a fault, if they are a better reading than the `whole`.
fn parted<'a>(
    parts: impl Iterator<Item = &'a str>,
    whole: &[Draft<'_>],
) -> Option<(Vec<Draft<'a>>, usize)> {
    let mut games = Vec::new();
    for part in parts {
        let (mut has_moves, mut has_numbers) = (false, false);
        for token in Tokens::new(part) {
            match token {
                Token::Tag(..) | Token::Header("Red" | "Black" | "Result", _) => return None,
                Token::Move(..) => has_moves = true,
                Token::Number { .. } => has_numbers = true,
                _ => {}
            }
            if has_moves && has_numbers {
                return None;
            }
        }
        games.extend(if has_moves { pgn::read(part) } else { Vec::new() });
    }
    games.iter().find(|game| game.plies() > ROUND)?;
    let legal = |games: &[Draft<'_>]| {
        games.iter().filter(|&game| game.clone().replay(BoardRanks::FromZero).is_ok()).count()
    };
    let faulty = games.len() - legal(&games);
    let is_better = match !whole.is_empty() && legal(whole) == whole.len() {
        true => games.len() > whole.len() && faulty == 0,
        false => 2 * faulty < games.len(),
    };
    is_better.then_some((games, faulty))
}

/// A line without the name or the number that stands before its moves, if it has one.
fn without_id(line: &str) -> &str {
    // With the quotes that a spreadsheet adds.
    const SEPARATORS: [char; 9] = [';', ':', '|', ',', '\t', ' ', '：', '，', '"'];
    let line = line.trim().trim_matches('"');
    let Some(end) = line.find(SEPARATORS) else { return line };
    let (id, rest) = line.split_at(end);
    let rest = rest.trim_start_matches(SEPARATORS);
    let is_set_apart = !line[end..].starts_with([',', ' ', '，']);
    // After a damaged move in coordinates the rest is illegal, and fails by itself.
    let has_squares = rest.starts_with(|it: char| it.is_ascii())
        && rest.get(1..2).is_some_and(|it| it.parse::<u8>().is_ok())
        && Notation::read(rest)
            .is_some_and(|(next, _)| next.names_ranks() && !next.is_bare_square());
    let is_id = match Notation::read(id) {
        Some((notation, "")) => notation.is_bare_square() && (is_set_apart || has_squares),
        _ => {
            is_set_apart || has_squares || !is_damaged_move(id) || id.is_ascii() && !rest.is_ascii()
        }
    };
    if is_id && Notation::read(rest).is_some() { rest } else { line }
}
