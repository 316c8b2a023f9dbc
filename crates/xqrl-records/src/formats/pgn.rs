//! PGN, and bare lists of moves.

use xqrl_games::xiangqi::{BLACK, Fen, RED, START_FEN, Xiangqi};

use super::draft::{Draft, Start};
use super::movetext::{Token, Tokens};
use super::result_named;
use crate::{Fault, GameResult, Record};

/// Tags that a [`Record`] holds in another form, or that describe the file and not the game.
const OWN_TAGS: [&str; 5] = ["Game", "Result", "FEN", "Format", "SetUp"];

/// Tags that a game has at most once, so that a second belongs to the next game.
const ROSTER: [&str; 6] = ["Game", "Event", "Red", "Black", "Result", "FEN"];

/// A game, while it is being read.
#[derive(Default)]
struct OpenGame<'a> {
    draft: Draft<'a>,
    has_tags: bool,
    roster: Vec<&'a str>,
    has_movetext: bool,
}

pub(super) fn opens_with_tag(text: &str) -> bool {
    text.starts_with('[') && matches!(Tokens { rest: text }.next(), Some(Token::Tag(..)))
}

pub(super) fn read(text: &str) -> Vec<Draft<'_>> {
    let mut games = Vec::new();
    let mut open: Option<OpenGame<'_>> = None;
    let mut follows_later_number = false;
    for token in (Tokens { rest: text }) {
        if open.as_ref().is_some_and(|game| game.ends_before(&token)) {
            games.extend(open.take());
        }
        let opens = match token {
            // What looked like the end was not: the moves go on.
            Token::Move(..) if open.is_none() && follows_later_number => {
                open = games.pop();
                true
            }
            Token::Tag(..) | Token::Move(..) | Token::Number { is_first: true, .. } => true,
            Token::Unknown(word) => is_damaged_tag(word),
            // Between games, anything else is a heading or a signature.
            _ => false,
        };
        follows_later_number = matches!(token, Token::Number { is_first: false, .. });
        if (opens || open.is_some()) && !open.get_or_insert_default().take(token) {
            games.extend(open.take());
        }
    }
    games.extend(open);
    // Prose has a `1.` here and there too.
    let is_record = games.iter().any(|game| game.has_tags || game.draft.plies() > 0);
    games.into_iter().filter(|_| is_record).map(|game| game.draft).collect()
}

fn is_damaged_tag(word: &str) -> bool {
    word.strip_prefix('[').is_some_and(|name| ROSTER.contains(&name))
}

impl<'a> OpenGame<'a> {
    fn ends_before(&self, token: &Token<'_>) -> bool {
        match *token {
            Token::Tag(name, _) => self.has_movetext || self.roster.contains(&name),
            Token::Unknown(word) => self.has_movetext && is_damaged_tag(word),
            Token::Number { is_first, .. } => is_first && self.draft.plies() > 1,
            Token::Rule => self.draft.plies() > 0,
            _ => false,
        }
    }

    /// Takes a token, and says whether the game goes on.
    fn take(&mut self, token: Token<'a>) -> bool {
        let goes_on = !matches!(token, Token::End(_));
        match token {
            Token::Tag(name, value) => {
                self.has_tags = true;
                self.roster.extend(ROSTER.iter().find(|&&known| known == name));
                read_tag(name, value, &mut self.draft);
            }
            Token::Unknown(word) if is_damaged_tag(word) => {
                self.draft.fail(Fault::Malformed(format!("the tag `{word}` has no quoted value")));
            }
            Token::Rule => {}
            _ => {
                self.has_movetext = true;
                add_movetext(token, &mut self.draft);
            }
        }
        goes_on
    }
}

pub(super) fn add_movetext<'a>(token: Token<'a>, draft: &mut Draft<'a>) {
    match token {
        Token::Move(notation, text) => draft.push(notation, text),
        Token::Number { skips_red: true, .. }
            if draft.plies() == 0 && matches!(draft.start, Start::Initial) =>
        {
            draft.start = Start::Fen(START_FEN.replace(" w ", " b ").into());
        }
        Token::End(result) if draft.result == GameResult::Unknown => draft.result = result,
        // The tag says otherwise, and there is no telling which is right.
        Token::End(result) if result != GameResult::Unknown && result != draft.result => {
            draft.result = GameResult::Unknown;
        }
        Token::Unknown(text) => draft.refuse_move(text),
        Token::Fault(fault) => draft.fail(fault),
        Token::Tag(..) | Token::Number { .. } | Token::End(_) | Token::Rule => {}
    }
}

fn read_tag<'a>(name: &str, value: &'a str, draft: &mut Draft<'a>) {
    match OWN_TAGS.into_iter().find(|own| own.eq_ignore_ascii_case(name)) {
        Some("FEN") => draft.start = Start::Fen(value.into()),
        Some("Result") => draft.result = result_named(value).unwrap_or_default(),
        Some(_) => {}
        None if value.contains('\\') => {
            draft.tag(name, &value.replace("\\\"", "\"").replace("\\\\", "\\"))
        }
        None => draft.tag(name, value),
    }
}

/// A record as PGN in ICCS notation, with the blank line that lets another follow.
pub fn to_pgn(record: &Record<Xiangqi>) -> String {
    let result = match record.result {
        GameResult::Win(RED) => "1-0",
        GameResult::Win(_) => "0-1",
        GameResult::Draw => "1/2-1/2",
        GameResult::Unknown => "*",
    };
    let is_name = |name: &str| {
        name.chars().all(char::is_alphanumeric)
            && !OWN_TAGS.iter().any(|own| own.eq_ignore_ascii_case(name))
    };
    let tags = record.tags.iter().map(|(name, value)| (&**name, &**value));
    let tags = tags.filter(|(name, _)| is_name(name));
    let own = [("Result", result), ("FEN", record.fen()), ("Format", "ICCS")];
    let mut pgn = String::new();
    for (name, value) in [("Game", "Chinese Chess")].into_iter().chain(tags).chain(own) {
        let value: String = value.replace(char::is_control, " ").chars().take(255).collect();
        pgn += &format!("[{name} \"{}\"]\n", value.replace('\\', "\\\\").replace('"', "\\\""));
    }
    let start: Fen = record.fen().parse().expect("a record's start was checked");
    let first_ply = usize::from(start.board.side_to_move() == BLACK);
    for (ply, mv) in (first_ply..).zip(record.moves()) {
        if ply % 2 == 0 || ply == first_ply {
            pgn += &format!("\n{}.{}", ply / 2 + 1, if ply % 2 == 0 { "" } else { " ..." });
        }
        pgn += &format!(" {}-{}", mv.from, mv.to).to_uppercase();
    }
    format!("{pgn}\n{result}\n\n")
}
