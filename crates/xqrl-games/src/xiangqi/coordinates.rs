//! Moves that name squares: `h2e2`, and chess's algebraic `Che2`, with either count of the ranks.

use serde::{Deserialize, Serialize};

use super::{Board, Kind, Move, Piece, Square, half_width};

/// The numbers that a text gives the ranks, from Red's side.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum BoardRanks {
    /// It does not say. A lone move is then read as ICCS.
    #[default]
    #[serde(rename = "auto")]
    Unknown,
    /// As in ICCS.
    #[serde(rename = "0-9")]
    FromZero,
    /// As in chess.
    #[serde(rename = "1-10")]
    FromOne,
}

impl std::str::FromStr for BoardRanks {
    type Err = serde::de::value::Error;

    fn from_str(text: &str) -> Result<BoardRanks, Self::Err> {
        BoardRanks::deserialize(serde::de::value::StrDeserializer::new(text))
    }
}

/// A move's squares as they are written. Ranks are from 0 to 10.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Coordinates {
    /// An algebraic move names the piece, and only as much of its square as is needed.
    kind: Option<Kind>,
    from_column: Option<u8>,
    from_rank: Option<u8>,
    to: [u8; 2],
}

/// Takes the next glyph if `read` accepts it.
fn take<T>(text: &mut &str, read: impl FnOnce(char) -> Option<T>) -> Option<T> {
    let mut glyphs = text.chars();
    let value = read(half_width(glyphs.next()?))?;
    *text = glyphs.as_str();
    Some(value)
}

fn column(glyph: char) -> Option<u8> {
    matches!(glyph, 'a'..='i').then(|| glyph as u8 - b'a')
}

fn take_rank(text: &mut &str) -> Option<u8> {
    let digit = take(text, |glyph| glyph.to_digit(10))? as u8;
    Some(take(text, |glyph| (digit == 1 && glyph == '0').then_some(10)).unwrap_or(digit))
}

fn skip_separator(text: &mut &str) {
    take(text, |glyph| matches!(glyph, '-' | 'x' | '×' | ':').then_some(()));
}

impl Coordinates {
    /// Reads both squares, in either letter case.
    pub fn read(mut text: &str) -> Option<(Coordinates, &str)> {
        let square = |text: &mut &str| {
            Some([take(text, |glyph| column(glyph.to_ascii_lowercase()))?, take_rank(text)?])
        };
        let [from_column, from_rank] = square(&mut text)?.map(Some);
        skip_separator(&mut text);
        let to = square(&mut text)?;
        Some((Coordinates { kind: None, from_column, from_rank, to }, text))
    }

    /// Reads an algebraic move. A soldier's letter may be left out.
    pub fn read_algebraic(mut text: &str) -> Option<(Coordinates, &str)> {
        let letter = |glyph: char| Piece::from_letter(glyph).filter(|_| glyph.is_ascii_uppercase());
        let kind = Some(take(&mut text, letter).map_or(Kind::Soldier, |piece| piece.kind));
        let square = |text: &mut &str| Some([take(text, column)?, take_rank(text)?]);
        let (from_column, from_rank) = (take(&mut text, column), take_rank(&mut text));
        let mut rest = text;
        skip_separator(&mut rest);
        let (coordinates, rest) = match square(&mut rest) {
            Some(to) => (Coordinates { kind, from_column, from_rank, to }, rest),
            None => {
                let to = [from_column?, from_rank?];
                (Coordinates { kind, from_column: None, from_rank: None, to }, text)
            }
        };
        // It is so short that a longer word must not pass for it.
        let goes_on =
            |glyph: char| half_width(glyph).is_ascii_alphanumeric() || "-_=".contains(glyph);
        (!rest.starts_with(goes_on)).then_some((coordinates, rest))
    }

    /// Whether it is only a square, as a soldier's `g5` is, and many a name too.
    pub fn is_bare(self) -> bool {
        self.kind == Some(Kind::Soldier) && self.from_column.is_none()
    }

    /// The moves that fit, legal or not.
    pub fn candidates(self, board: &Board, ranks: BoardRanks) -> Vec<Move> {
        let top = if ranks == BoardRanks::FromOne { 10 } else { 9 };
        let row = |rank: u8| u8::checked_sub(top, rank).map(usize::from);
        let square = |[column, rank]: [u8; 2]| Square::new(column.into(), row(rank)?);
        let Some(to) = square(self.to) else { return Vec::new() };
        let Some(kind) = self.kind else {
            let from = self.from_column.zip(self.from_rank).and_then(|at| square(at.into()));
            return from.map(|from| Move { from, to }).into_iter().collect();
        };
        let fits = |from: &Square| {
            self.from_column.is_none_or(|column| from.column() == usize::from(column))
                && self.from_rank.is_none_or(|rank| row(rank) == Some(from.row()))
        };
        let pieces = board.of_side(board.side_to_move()) & board.of_kind(kind);
        pieces.filter(fits).map(|from| Move { from, to }).collect()
    }
}
