//! DhtmlXQ, the bracketed fields that forums and web pages embed.

use xqrl_games::xiangqi::{BLACK, RED};

use super::draft::{Draft, Start, square_of_digits};
use super::result_named;
use crate::{Fault, GameResult};

pub(super) const FIELD: &str = "[DhtmlXQ_";
const MARK: &str = "[DhtmlXQ";
const END: &str = "[/DhtmlXQ]";
const TAGS: [(&str, &str); 6] = [
    ("title", "Title"),
    ("event", "Event"),
    ("date", "Date"),
    ("place", "Site"),
    ("red", "Red"),
    ("black", "Black"),
];

/// A field's name, and its value if the field is closed.
type Field<'a> = (&'a str, Option<&'a str>);

pub(super) fn read(text: &str) -> Vec<Draft<'static>> {
    let mut games: Vec<Vec<Field<'_>>> = vec![Vec::new()];
    for piece in text.split(MARK).skip(1) {
        match piece.strip_prefix('_').and_then(|field| field.split_once(']')) {
            Some((name, rest)) => {
                let value = rest.split_once("[/DhtmlXQ").map(|(value, _)| value.trim());
                // Games that were pasted without their wrappers only show by a field coming again.
                let is_filled = |&(known, value): &Field<'_>| known == name && value != Some("");
                let has_come = |game: &Vec<_>| game.iter().any(is_filled);
                let is_unique = matches!(name, "title" | "binit" | "movelist");
                if is_unique && is_filled(&(name, value)) && games.last().is_some_and(has_come) {
                    games.push(Vec::new());
                }
                games.last_mut().expect("there is always a game").push((name, value));
                if rest.contains(END) {
                    games.push(Vec::new());
                }
            }
            // `[DhtmlXQ]`, `[DhtmlXQiFrame]` and their like open a game.
            None => games.push(Vec::new()),
        }
    }
    games.retain(|fields| !fields.is_empty());
    let games = with_outside_moves(games);
    games.iter().map(|fields| Draft::filled(|draft| read_game(fields, draft))).collect()
}

/// A saved page has the moves in a script before or after their block.
fn with_outside_moves(games: Vec<Vec<Field<'_>>>) -> Vec<Vec<Field<'_>>> {
    let is_moves = |(name, _): &Field<'_>| name.starts_with("move") || name.starts_with("comment");
    let has_moves = |game: &[Field<'_>]| {
        game.iter()
            .any(|&(name, value)| matches!(name, "movelist" | "move_0_1_0") && value != Some(""))
    };
    let completes =
        |loose: &[Field<'_>], block: &[Field<'_>]| loose.iter().all(is_moves) && !has_moves(block);
    let mut whole: Vec<Vec<Field<'_>>> = Vec::new();
    for game in games {
        match whole.last_mut() {
            Some(last) if completes(&game, last) || completes(last, &game) => last.extend(game),
            _ => whole.push(game),
        }
    }
    whole
}

fn read_game(fields: &[Field<'_>], draft: &mut Draft<'_>) -> Result<(), Fault> {
    let field = |wanted: &str| {
        let mut values =
            fields.iter().filter(|&&(name, value)| name == wanted && value != Some(""));
        values.next().map(|(_, value)| value.ok_or(Fault::Truncated)).transpose()
    };
    // Forums break long lines.
    let digits =
        |text: &str| text.bytes().filter(|byte| !byte.is_ascii_whitespace()).collect::<Vec<_>>();
    for (name, tag) in TAGS {
        draft.tag(tag, field(name).ok().flatten().unwrap_or_default());
    }
    draft.result = match field("result").ok().flatten().unwrap_or_default() {
        "W" => GameResult::Win(RED),
        "L" => GameResult::Win(BLACK),
        "D" => GameResult::Draw,
        words => result_named(words).unwrap_or_default(),
    };
    if let Some(fen) = field("fen")? {
        draft.start = Start::Fen(fen.to_owned().into());
    }
    if let Some(places) = field("binit")?.map(digits) {
        if places.len() != 64 || !places.iter().all(u8::is_ascii_digit) {
            return Err(Fault::Start("binit needs 64 digits".to_owned()));
        }
        draft.start = Start::lined_up(places.chunks(2).map(square_of_digits));
    }
    let moves = field("movelist")?.or(field("move_0_1_0")?).map(digits).unwrap_or_default();
    for mv in moves.chunks(4) {
        let (from, to) = mv.split_at(mv.len() / 2);
        let text = || String::from_utf8_lossy(mv).into_owned();
        draft.push_squares(square_of_digits(from), square_of_digits(to), text);
    }
    Ok(())
}
