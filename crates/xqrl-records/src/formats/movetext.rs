//! The words of PGN and WXF text. Comments, variations and annotations are dropped here.

use xqrl_games::xiangqi::{Notation, half_width};

use super::headers::{read_header, without_side};
use super::result_named;
use crate::{Fault, GameResult, limits};

#[derive(Clone)]
pub(super) enum Token<'a> {
    /// A name, and a value with its escapes still in it.
    Tag(&'a str, &'a str),
    /// A line such as `结果: 黑方胜`, under the name of the tag that it stands for.
    Header(&'static str, &'a str),
    /// A move number: whether it is `1.`, and whether dots stand for Red's move.
    Number {
        value: u32,
        is_first: bool,
        skips_red: bool,
    },
    Move(Notation, &'a str),
    End(GameResult),
    /// A line of dashes or equals signs.
    Rule,
    Unknown(&'a str),
    /// What is left of a remark without braces: its first word, and once more for each move in it.
    Remark {
        text: &'a str,
        is_move: bool,
    },
    Fault(Fault),
    LineEnd,
}

pub(super) struct Tokens<'a> {
    rest: &'a str,
    is_line_start: bool,
}

impl<'a> Iterator for Tokens<'a> {
    type Item = Token<'a>;

    fn next(&mut self) -> Option<Token<'a>> {
        loop {
            self.rest = self.rest.trim_start_matches(|glyph| glyph != '\n' && is_filler(glyph));
            if std::mem::take(&mut self.is_line_start)
                && let Some((header, rest)) = read_header(self.rest)
            {
                (self.rest, self.is_line_start) = (rest, header.is_some());
                match header {
                    Some((name, value)) => return Some(Token::Header(name, value)),
                    None => continue,
                }
            }
            self.rest = without_side(self.rest);
            let skipped = match half_width(self.rest.chars().next()?) {
                '\n' => {
                    (self.rest, self.is_line_start) = (&self.rest[1..], true);
                    return Some(Token::LineEnd);
                }
                '{' => self.skip_comment("}"),
                '/' if self.rest.starts_with("/*") => self.skip_comment("*/"),
                '(' => self.skip_variation(),
                // Only in ASCII: Chinese text has the wide semicolon between moves.
                ';' | '%' if self.rest.starts_with([';', '%']) => {
                    self.take_until(|glyph| glyph == '\n');
                    Ok(())
                }
                '$' => {
                    self.take_word();
                    Ok(())
                }
                // Unless it starts a move, such as `+C=5`, it marks a check or an omitted move.
                '+' | '.' if Notation::read(self.rest).is_none() => {
                    self.take_until(|_| true);
                    Ok(())
                }
                _ => return Some(self.word()),
            };
            if let Err(fault) = skipped {
                return Some(Token::Fault(fault));
            }
        }
    }
}

fn is_filler(glyph: char) -> bool {
    glyph.is_whitespace()
        || matches!(glyph, '；' | '、' | '。')
        || matches!(half_width(glyph), '!' | '?' | '#' | ',' | '…' | '\u{feff}' | '\u{1a}' | '\0')
}

fn ends_word(glyph: char) -> bool {
    is_filler(glyph) || matches!(half_width(glyph), '{' | '(' | ')' | ';' | '[')
}

impl<'a> Tokens<'a> {
    pub fn new(text: &'a str) -> Tokens<'a> {
        Tokens { rest: text, is_line_start: true }
    }

    /// Takes one character, and then all before the next that `is_end`.
    fn take_until(&mut self, is_end: impl Fn(char) -> bool) -> &'a str {
        let end = self.rest.char_indices().skip(1).find(|&(_, glyph)| is_end(glyph));
        let taken;
        (taken, self.rest) = self.rest.split_at(end.map_or(self.rest.len(), |(at, _)| at));
        taken
    }

    fn take_word(&mut self) -> &'a str {
        self.take_until(ends_word)
    }

    fn word(&mut self) -> Token<'a> {
        if let Some((name, value, rest)) = read_tag(self.rest) {
            self.rest = rest;
            return Token::Tag(name, value);
        }
        if let Some((fen, rest)) = read_bare_fen(self.rest) {
            self.rest = rest;
            return Token::Tag("FEN", fen);
        }
        let is_digit = |glyph| half_width(glyph).is_ascii_digit();
        let round = self
            .rest
            .strip_prefix('第')
            .filter(|it| it.trim_start_matches(is_digit).starts_with("回合"));
        self.rest = round.unwrap_or(self.rest);
        let after_digits = self.rest.trim_start_matches(is_digit);
        let digits = &self.rest[..self.rest.len() - after_digits.len()];
        // A move that starts with a digit must stand alone, or `12.5+.4` could not be told apart.
        let is_whole = |rest: &str| digits.is_empty() || rest.chars().next().is_none_or(ends_word);
        if let Some((notation, rest)) = Notation::read(self.rest).filter(|(_, rest)| is_whole(rest))
        {
            let text = &self.rest[..self.rest.len() - rest.len()];
            self.rest = rest;
            return Token::Move(notation, text);
        }
        // A result, or WXF that has lost its letter.
        let is_decimal = self.rest.starts_with("0.5-")
            || matches!(
                self.rest[..self.rest.floor_char_boundary(8)]
                    .split(ends_word)
                    .next()
                    .map(str::as_bytes),
                Some([_, b'.', b'0'..=b'9'])
            );
        let after_number =
            after_digits.strip_prefix(|glyph| matches!(half_width(glyph), '.' | '、' | ')'));
        let after_number = after_number
            .or_else(|| Some(after_digits.strip_prefix("回合")?.trim_start_matches([':', '：'])));
        let has_mark = after_number.is_some();
        let after_number = after_number
            .or(Some(after_digits).filter(|rest| rest.starts_with(char::is_whitespace)));
        if let Some(rest) = after_number.filter(|_| !digits.is_empty() && !is_decimal) {
            self.rest = rest;
            let is_first =
                has_mark && matches!(digits, "1" | "01" | "１") && !rest.starts_with(is_digit);
            let skips_red = ["..", "…"].iter().any(|dots| rest.trim_start().starts_with(dots));
            let add = |sum: u32, glyph| {
                sum.saturating_mul(10).saturating_add(half_width(glyph) as u32 - 48)
            };
            return Token::Number { value: digits.chars().fold(0, add), is_first, skips_red };
        }
        // A move must not hide in a word, behind a label.
        let word = self.rest.split(ends_word).next().unwrap_or_default();
        if let Some((label, after)) = word.split_once([':', '：'])
            && !label.is_empty()
            && Notation::read(after).is_some()
        {
            self.rest = &self.rest[word.len() - after.len()..];
            return Token::Unknown(label);
        }
        match self.take_word() {
            rule if rule.starts_with("====") || rule.starts_with("----") => Token::Rule,
            word => result_named(word).map_or(Token::Unknown(word), Token::End),
        }
    }

    /// Whether the next line starts another game, so that what is open was never closed.
    fn is_at_next_game(&self) -> bool {
        ["\n[Event ", "\n[Game ", "\n\n["].iter().any(|start| self.rest.starts_with(start))
            && read_tag(self.rest.trim_start()).is_some()
    }

    fn skip_comment(&mut self, end: &str) -> Result<(), Fault> {
        let wide_end = if self.rest.starts_with('｛') { "｝" } else { end };
        loop {
            self.take_until(|glyph| glyph == '\n' || wide_end.starts_with(glyph));
            if let Some(rest) = self.rest.strip_prefix(wide_end) {
                self.rest = rest;
                return Ok(());
            }
            if self.rest.is_empty() || self.is_at_next_game() {
                return Err(Fault::Malformed("a comment is never closed".to_owned()));
            }
        }
    }

    fn skip_variation(&mut self) -> Result<(), Fault> {
        let mut depth = 0;
        let mut deepest = 0;
        while let Some(glyph) = self.rest.chars().next().filter(|_| !self.is_at_next_game()) {
            match half_width(glyph) {
                '{' => self.skip_comment("}")?,
                ';' if glyph == ';' => drop(self.take_until(|glyph| glyph == '\n')),
                other => {
                    depth = depth + usize::from(other == '(') - usize::from(other == ')');
                    deepest = deepest.max(depth);
                    self.take_until(|_| true);
                }
            }
            if depth == 0 {
                break;
            }
        }
        match depth {
            _ if deepest > limits::NESTING => Err(Fault::TooDeep),
            0 => Ok(()),
            _ => Err(Fault::Malformed("a variation is never closed".to_owned())),
        }
    }
}

/// Reads `[Name "value"]`. Real values hold bare `"` and `]`, so a value runs to the line's last
/// `"]`, unless another tag follows an earlier one.
fn read_tag(text: &str) -> Option<(&str, &str, &str)> {
    /// Bounds the search for the line's end.
    const LONGEST_LINE: usize = 4096;
    let (name, value) = open_tag(text)?;
    let line = &value[..value.floor_char_boundary(LONGEST_LINE)];
    let line = line.split('\n').next().unwrap_or_default();
    let mut found = None;
    for (at, quote) in line.match_indices(is_quote) {
        if let Some(rest) = value[at + quote.len()..].trim_start_matches(' ').strip_prefix(']') {
            found = Some((name, &value[..at], rest));
            // Our own values have their straight quotes escaped, and curly ones as they are.
            let may_end = quote == "\"" && !value[..at].ends_with('\\')
                || !text[..text.len() - value.len()].ends_with('"');
            if may_end && open_tag(rest.trim_start_matches([' ', '\t'])).is_some() {
                break;
            }
        }
    }
    found
}

/// Reads a FEN that stands outside a tag: alone, after `FEN:`, or in brackets without quotes.
fn read_bare_fen(text: &str) -> Option<(&str, &str)> {
    /// Bounds the search for the FEN's end.
    const LONGEST_FEN: usize = 140;
    let label = ["[FEN", "FEN"].iter().find_map(|label| text.strip_prefix(label));
    let text = label.map_or(text, |rest| rest.trim_start_matches([' ', ':', '：', '"']));
    // Every word comes here, and a board's first row is short.
    text.bytes().take(10).find(|&byte| byte == b'/')?;
    let line = text[..text.floor_char_boundary(LONGEST_FEN)].split(['\n', ']']).next()?;
    let is_board = line.split(' ').next()?.bytes().filter(|&byte| byte == b'/').count() == 9;
    let fen = line.split(" moves").next().filter(|_| is_board)?;
    let rest = &text[fen.len()..];
    let after = [" moves", "]"].iter().find_map(|end| rest.strip_prefix(end));
    Some((fen.trim_end_matches('"'), after.unwrap_or(rest)))
}

fn open_tag(text: &str) -> Option<(&str, &str)> {
    let text = text.strip_prefix('[')?.trim_start_matches(' ');
    let (name, rest) =
        text.split_at(text.find(|glyph: char| !glyph.is_alphanumeric() && glyph != '_')?);
    Some((name, rest.trim_start_matches([' ', '\t']).strip_prefix(is_quote)?))
}

/// Word processors curl the quotes.
fn is_quote(glyph: char) -> bool {
    matches!(glyph, '"' | '“' | '”')
}
