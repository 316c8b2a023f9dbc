//! Writing PGN.

use xqrl_games::xiangqi::{BLACK, Fen, RED, Xiangqi};

use super::pgn::{OWN_TAGS, ROSTER};
use super::{on_one_line, tag_name};
use crate::{GameResult, Record};

/// A record as PGN in ICCS notation, with the blank line that lets another follow.
pub fn to_pgn(record: &Record<Xiangqi>) -> String {
    annotated(record, &[])
}

/// The same, with a comment after each move that has one.
pub(super) fn annotated(record: &Record<Xiangqi>, comments: &[String]) -> String {
    let result = match record.result {
        GameResult::Win(RED) => "1-0",
        GameResult::Win(_) => "0-1",
        GameResult::Draw => "1/2-1/2",
        GameResult::Unknown => "*",
    };
    let tags =
        record.tags.iter().filter_map(|(name, value)| Some((tag_name(name, &OWN_TAGS)?, &**value)));
    let own = [("Result", result), ("FEN", record.fen()), ("Format", "ICCS")];
    let mut pgn = String::new();
    let mut counts = [0; ROSTER.len()];
    for (mut name, value) in named([("Game", "Chinese Chess")]).chain(tags).chain(named(own)) {
        // A second of these would begin another game.
        if let Some(at) = ROSTER.iter().position(|&once| once == name) {
            counts[at] += 1;
            name.extend((counts[at] > 1).then(|| counts[at].to_string()));
        }
        let value: String = on_one_line(value).chars().take(255).collect();
        pgn += &format!("[{name} \"{}\"]\n", value.replace('\\', "\\\\").replace('"', "\\\""));
    }
    let start: Fen = record.fen().parse().expect("a record's start was checked");
    let first_ply = usize::from(start.board.side_to_move() == BLACK);
    for (ply, mv) in (first_ply..).zip(record.moves()) {
        if ply % 2 == 0 || ply == first_ply {
            pgn += &format!("\n{}.{}", ply / 2 + 1, if ply % 2 == 0 { "" } else { " ..." });
        }
        pgn += &format!(" {}-{}", mv.from, mv.to).to_uppercase();
        if let Some(comment) = comments.get(ply - first_ply).filter(|text| !text.is_empty()) {
            pgn += &format!(" {{{}}}", on_one_line(comment).replace('}', ")"));
        }
    }
    format!("{pgn}\n{result}\n\n")
}

fn named<'a>(
    tags: impl IntoIterator<Item = (&'a str, &'a str)>,
) -> impl Iterator<Item = (String, &'a str)> {
    tags.into_iter().map(|(name, value)| (name.to_owned(), value))
}
