//! Reading PGN, and moves as people paste them.

use xqrl_games::xiangqi::BoardRanks;

use super::draft::{Draft, Start};
use super::movetext::{Token, Tokens};
use super::prose::{Place, mark_remarks};
use super::result_named;
use crate::{Fault, GameResult};

/// Tags that a [`Record`](crate::Record) holds in another form, or that describe the file and not
/// the game.
pub(super) const OWN_TAGS: [&str; 5] = ["Game", "Result", "FEN", "Format", "SetUp"];

/// Tags that a game has at most once, so that a second belongs to the next game.
pub(super) const ROSTER: [&str; 6] = ["Game", "Event", "Red", "Black", "Result", "FEN"];

/// A game, while it is being read.
#[derive(Default)]
struct OpenGame<'a> {
    draft: Draft<'a>,
    /// In brackets, or a FEN: what makes it a record even without moves.
    has_tags: bool,
    roster: Vec<&'a str>,
    place: Place,
    has_moves: bool,
    /// Whether any of its moves stood on a line without words. If none did, they may be a title's.
    has_plain_line: bool,
    /// The first remark since the last move number, and the moves in those remarks.
    remark: Option<(&'a str, usize)>,
    /// The result after its last move.
    ending: GameResult,
}

/// The games so far.
#[derive(Default)]
struct Reader<'a> {
    games: Vec<OpenGame<'a>>,
    /// Whether the last one goes on.
    is_open: bool,
    /// The token before, if it was a move number past the first, and no game was open.
    later_number: Option<Token<'a>>,
    /// The line before, if it was one word that is nearly a move, and no game had begun.
    near_move: Option<&'a str>,
    follows_empty_line: bool,
}

pub(super) fn opens_with_tag(text: &str) -> bool {
    text.starts_with('[') && matches!(Tokens::new(text).next(), Some(Token::Tag(..)))
}

pub(super) fn read(text: &str) -> Vec<Draft<'_>> {
    let mut reader = Reader::default();
    let mut line = Vec::new();
    for token in Tokens::new(text).chain([Token::LineEnd]) {
        match token {
            Token::LineEnd => reader.take_line(&mut line),
            _ => line.push(token),
        }
    }
    reader.finish()
}

fn is_damaged_tag(word: &str) -> bool {
    word.strip_prefix('[').is_some_and(|name| ROSTER.contains(&name))
}

impl<'a> Reader<'a> {
    fn open(&mut self) -> Option<&mut OpenGame<'a>> {
        self.games.last_mut().filter(|_| self.is_open)
    }

    fn take_line(&mut self, line: &mut Vec<Token<'a>>) {
        let is_empty = line.is_empty();
        let is_lone_result = matches!(&self.games[..], [.., game, last]
            if game.takes_footer() && last.roster == ["Result"] && last.draft.tags.is_empty());
        if is_empty && is_lone_result
            || matches!(line[..], [Token::Number { is_first: false, .. }, Token::Move(..), ..])
        {
            self.rejoin_footer();
        }
        let has_words = line.iter().any(|token| matches!(token, Token::Unknown(_)));
        if has_words && !matches!(line[0], Token::Unknown(word) if is_damaged_tag(word)) {
            let place = self.open().filter(|game| !game.may_be_title()).map(|game| game.place);
            *line = mark_remarks(line, place.unwrap_or_default());
        }
        if let (Some(word), [Token::Move(..), ..]) = (self.near_move.take(), &line[..]) {
            self.take(Token::Unknown(word), false);
        }
        // Between games, a word that is nearly a move is a fault only beside real ones.
        if !self.open().is_some_and(|game| game.place.has_begun() && !game.may_be_title())
            && !line.iter().any(|token| {
                matches!(token, Token::Move(..) | Token::Number { is_first: true, .. })
            })
        {
            if let [Token::Unknown(word)] = line[..] {
                self.near_move = Some(word).filter(|word| word.chars().count() > 2);
            }
            line.retain(|token| match token {
                Token::Unknown(word) => is_damaged_tag(word),
                Token::Number { .. } => !has_words,
                _ => true,
            });
        }
        line.drain(..).for_each(|token| self.take(token, has_words));
        self.follows_empty_line = is_empty;
    }

    fn take(&mut self, token: Token<'a>, is_among_words: bool) {
        if let (Some(number), Token::Move(..), Some(game)) =
            (self.later_number.take(), &token, self.games.last_mut())
        {
            // What looked like the end was not: the moves go on.
            self.is_open = game.take(number, false);
        }
        if let Some(game) = self.open() {
            if matches!(token, Token::Number { is_first: true, .. }) && game.may_be_title() {
                game.draft.forget_moves();
                (game.place, game.has_moves) = Default::default();
            }
            self.is_open = !game.ends_before(&token);
        }
        let last = self.games.last();
        let opens = match token {
            // A result right below the moves is theirs, unless they have had one above.
            Token::Header("Result", _)
                if !self.follows_empty_line && last.is_some_and(|game| game.takes_footer()) =>
            {
                false
            }
            Token::Number { is_first: false, .. }
            | Token::End(_)
            | Token::Remark { .. }
            | Token::Rule
            | Token::Fault(_)
                if !self.is_open =>
            {
                self.later_number = Some(token).filter(|it| matches!(it, Token::Number { .. }));
                return;
            }
            _ => !self.is_open,
        };
        self.games.extend(opens.then(OpenGame::default));
        self.is_open = self.games.last_mut().expect("one is open").take(token, is_among_words);
    }

    fn finish(mut self) -> Vec<Draft<'a>> {
        // Prose has a `1.` and a `Date:` here and there too.
        if !self.games.iter().any(|game| game.has_tags || game.has_moves) {
            return Vec::new();
        }
        self.rejoin_footer();
        self.games.into_iter().map(OpenGame::finish).collect()
    }

    /// Gives headers that no moves of their own have followed to the game above them.
    fn rejoin_footer(&mut self) {
        if let [.., game, footer] = &mut self.games[..]
            && !footer.has_tags
            && !footer.place.has_begun()
        {
            game.draft.tags.append(&mut footer.draft.tags);
            game.roster.append(&mut footer.roster);
            add_result(footer.draft.result, &mut game.draft);
            self.games.pop();
            self.is_open = false;
        }
    }
}

impl<'a> OpenGame<'a> {
    /// Whether its moves so far may be only an opening's name.
    fn may_be_title(&self) -> bool {
        let is_slight = !self.has_plain_line || self.draft.plies() == 1;
        self.has_moves && !self.place.is_numbered() && is_slight
    }

    fn finish(mut self) -> Draft<'a> {
        // No later number shows that these were not the game's own.
        if let Some((text, 2..)) = self.remark {
            self.draft.refuse_move(text);
        }
        add_result(self.ending, &mut self.draft);
        self.draft
    }

    fn takes_footer(&self) -> bool {
        self.has_moves && !self.roster.contains(&"Result")
    }

    fn ends_before(&self, token: &Token<'_>) -> bool {
        let has_begun = self.place.has_begun();
        match *token {
            Token::Tag(name, _) => has_begun || self.roster.contains(&name),
            // Between moves, its key labels a remark.
            Token::Header("Annotator", _) => false,
            Token::Header(..) => has_begun && !self.may_be_title(),
            Token::Unknown(word) => has_begun && is_damaged_tag(word),
            Token::Number { is_first, .. } => is_first && self.draft.plies() > 1,
            Token::Rule => {
                self.draft.plies() > 0 && !self.may_be_title()
                    || self.place.is_numbered() && self.has_moves
            }
            _ => false,
        }
    }

    /// Takes a token, and says whether the game goes on.
    fn take(&mut self, token: Token<'a>, is_among_words: bool) -> bool {
        let goes_on = !matches!(token, Token::End(_));
        if let Token::Number { value, skips_red, .. } = token
            && let Some((text, _)) = self.remark.take()
            && !self.place.is_due(value, skips_red)
        {
            self.draft.refuse_move(text);
        }
        self.place.follow(&token);
        match token {
            Token::Remark { text, is_move } if self.place.is_numbered() => {
                self.remark.get_or_insert((text, 0)).1 += usize::from(is_move);
            }
            Token::End(result) => self.ending = result,
            Token::Tag(name, value) => {
                self.has_tags = true;
                self.roster.extend(ROSTER.iter().find(|&&known| known == name));
                read_tag(name, value, &mut self.draft);
            }
            Token::Header("Result", value) => {
                self.roster.push("Result");
                match result_named(value) {
                    Some(result) => add_result(result, &mut self.draft),
                    None => self.draft.tag("Termination", value),
                }
            }
            Token::Header(name, value) => self.draft.tag(name, value),
            Token::Unknown(word) if is_damaged_tag(word) => {
                self.has_tags = true;
                self.draft.fail(Fault::Malformed(format!("the tag `{word}` has no quoted value")));
            }
            _ => {
                let is_move = matches!(token, Token::Move(..));
                self.ending = if is_move { GameResult::Unknown } else { self.ending };
                self.has_moves |= is_move;
                self.has_plain_line |= is_move && !is_among_words;
                add_movetext(token, &mut self.draft);
            }
        }
        goes_on
    }
}

pub(super) fn add_movetext<'a>(token: Token<'a>, draft: &mut Draft<'a>) {
    match token {
        Token::Move(notation, text) => draft.push(notation, text),
        Token::Number { skips_red: true, .. } if draft.plies() == 0 => draft.skips_red = true,
        Token::End(result) => add_result(result, draft),
        Token::Unknown(text) => draft.refuse_move(text),
        Token::Fault(fault) => draft.fail(fault),
        _ => {}
    }
}

fn add_result(result: GameResult, draft: &mut Draft<'_>) {
    draft.result = match (draft.result, result) {
        (GameResult::Unknown, known) | (known, GameResult::Unknown) => known,
        // There is no telling which is right.
        (tagged, result) if tagged != result => GameResult::Unknown,
        _ => result,
    }
}

fn read_tag<'a>(name: &str, value: &'a str, draft: &mut Draft<'a>) {
    match OWN_TAGS.into_iter().find(|own| own.eq_ignore_ascii_case(name)) {
        Some("FEN") => draft.start = Start::Fen(value.into()),
        Some("Result") => draft.result = result_named(value).unwrap_or_default(),
        Some("Format") if value.eq_ignore_ascii_case("ICCS") => draft.ranks = BoardRanks::FromZero,
        Some(_) => {}
        None if value.contains('\\') => {
            draft.tag(name, &value.replace("\\\"", "\"").replace("\\\\", "\\"))
        }
        None => draft.tag(name, value),
    }
}
