//! Remarks without braces, round and between moves.
//!
//! A damaged move must never pass for a remark, so a word is one only if neither its shape nor
//! its place is a move's.

use xqrl_games::xiangqi::{half_width, is_move_glyph};

use super::movetext::Token;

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

    /// More than a round under one number means that the numbering has lapsed.
    fn awaits_move(self) -> bool {
        self.number.is_none() || self.plies != 2
    }

    /// Whether this number shows that no move has been lost since the last.
    pub fn is_due(self, value: u32, skips_red: bool) -> bool {
        let due = self.number.map(|last| last.saturating_add((!skips_red).into()));
        due == Some(value) && self.plies == 2 - usize::from(skips_red)
    }

    /// Whether `tokens` start with a later number, or a new game's, and then a move or nearly one.
    fn goes_on_with(self, tokens: &[Token<'_>]) -> bool {
        let [Token::Number { value, is_first, skips_red }, ref next, ..] = *tokens else {
            return false;
        };
        let is_later = self.number.is_some_and(|last| value > last || skips_red && value == last);
        match next {
            Token::Move(..) => is_first || is_later,
            Token::Unknown(word) => {
                is_later && (starts_as_move(word) || matches!(tokens.get(2), Some(Token::Move(..))))
            }
            _ => false,
        }
    }
}

/// Whether a word is a damaged move, perhaps with a remark run on to it.
fn starts_as_move(word: &str) -> bool {
    is_damaged_move(word)
        || !word.is_ascii()
            && word.chars().take(4).filter(|&it| is_move_glyph(half_width(it))).count() > 2
}

/// Marks the remarks in a line whose moves go on from `place`. A word that is left is a fault.
pub(super) fn mark_remarks<'a>(line: &[Token<'a>], mut place: Place) -> Vec<Token<'a>> {
    let is_word = |token: &Token<'_>| matches!(token, Token::Unknown(_));
    let is_move = |token: &Token<'_>| matches!(token, Token::Move(..));
    let mut marked = Vec::new();
    // The remark that is going on, and whether it began the line.
    let mut remark = None::<(&str, bool)>;
    let is_title = !place.has_begun();
    for (index, token) in line.iter().enumerate() {
        let rest = &line[index + 1..];
        let is_alone = !rest.first().is_some_and(is_word);
        let is_awaited = place.has_begun() && place.awaits_move();
        // `A` and `I` are words, where more follow.
        let is_damaged = |word: &str| {
            (is_damaged_move(word) || is_awaited && place.is_numbered() && starts_as_move(word))
                && (is_alone || word.len() > 1)
        };
        remark = remark.filter(|_| !place.goes_on_with(&line[index..]));
        let token = match (token, remark) {
            (Token::Unknown(word), None) => {
                let is_short = (3..=5).contains(&word.chars().count());
                let is_verdict = word.contains(['胜', '勝', '负', '負', '和', '认', '認']);
                if is_damaged(word) || is_awaited && is_alone && is_short && !is_verdict {
                    token.clone()
                } else {
                    remark = Some((word, index == 0));
                    Token::Remark { text: word, is_move: false }
                }
            }
            (Token::Unknown(word), Some((_, false))) if place.awaits_move() && is_damaged(word) => {
                token.clone()
            }
            (Token::Unknown(_) | Token::Number { .. }, Some(_)) => continue,
            // A sentence may speak of a result that is not the game's.
            (Token::End(_), Some((_, began_line)))
                if !place.has_begun() || !is_alone || began_line && index > 1 =>
            {
                continue;
            }
            (Token::Move(notation, _), Some((_, began_line)))
                if notation.is_bare_square() && (began_line || !is_alone) =>
            {
                continue;
            }
            (Token::Move(..), Some((text, _))) if !place.awaits_move() => {
                Token::Remark { text, is_move: true }
            }
            // It may be the game's next move, or only be talked about.
            (Token::Move(..), Some((word, true))) if !is_title => Token::Unknown(word),
            (Token::Move(..), Some(_)) => {
                remark = None;
                token.clone()
            }
            // A remark can begin with the moves that it is about.
            (Token::Move(_, text), None)
                if !place.awaits_move()
                    && rest.iter().find(|it| !is_move(it)).is_some_and(is_word) =>
            {
                remark = Some((text, index == 0));
                Token::Remark { text, is_move: true }
            }
            _ => token.clone(),
        };
        place.follow(&token);
        marked.push(token);
    }
    marked
}
