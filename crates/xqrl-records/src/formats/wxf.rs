//! The World Xiangqi Federation's text format: a header of keywords, then `START{ moves }END`.

use super::draft::{Draft, Start};
use super::movetext::Tokens;
use super::{pgn, result_named};
use crate::Fault;

pub(super) const START: &str = "START{";
pub(super) const END: &str = "}END";
const TAGS: [(&str, &str); 6] = [
    ("GAME", "Title"),
    ("EVENT", "Event"),
    ("DATE", "Date"),
    ("SITE", "Site"),
    ("RED", "Red"),
    ("BLACK", "Black"),
];

pub(super) fn read(text: &str) -> Vec<Draft<'_>> {
    let mut pieces = text.split(START).flat_map(|piece| piece.split("START {"));
    let mut header = pieces.next().unwrap_or_default();
    let read_game = |piece| {
        let (body, next_header) = str::split_once(piece, END).unzip();
        let header = std::mem::replace(&mut header, next_header.unwrap_or(piece));
        Draft::filled(|draft| {
            read_header(header, draft);
            let tokens = Tokens::new(body.ok_or(Fault::Truncated)?);
            tokens.for_each(|token| pgn::add_movetext(token, draft));
            Ok(())
        })
    };
    pieces.map(read_game).collect()
}

fn read_header<'a>(header: &'a str, draft: &mut Draft<'a>) {
    for (key, value) in header.lines().filter_map(|line| line.trim().split_once([' ', '\t', ':'])) {
        // A player's line goes on with a rating and a team, after semicolons.
        let value = value.split(';').next().unwrap_or_default().trim();
        if key.eq_ignore_ascii_case("FEN") {
            draft.start = Start::Fen(value.into());
        } else if key.eq_ignore_ascii_case("RESULT") {
            draft.result = result_named(value).unwrap_or_default();
        } else if let Some((_, tag)) =
            TAGS.iter().find(|(known, _)| known.eq_ignore_ascii_case(key))
        {
            draft.tag(tag, value);
        }
    }
}
