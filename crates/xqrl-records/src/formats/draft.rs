//! A game as a file gives it, and its check against the rules.

use std::borrow::Cow;

use xqrl_games::Side;
use xqrl_games::xiangqi::{
    BLACK, Board, BoardRanks, Fen, FenError, Move, Notation, Piece, RED, Square, Xiangqi,
    half_width,
};

use crate::{Fault, GameResult, Record, limits};

/// The order in which XQF and DhtmlXQ list each side's sixteen pieces, Red's first.
const LINE_UP: &[u8; 32] = b"RNBAKABNRCCPPPPPrnbakabnrccppppp";

#[derive(Clone, Default)]
pub(super) enum Start<'a> {
    #[default]
    Initial,
    Fen(Cow<'a, str>),
    /// The side to move is the owner of the first piece moved, or without moves this one.
    Pieces(Vec<(Square, Piece)>, Side),
}

impl Start<'_> {
    /// From the square of each piece of the [`LINE_UP`] that is on the board.
    pub fn lined_up(squares: impl IntoIterator<Item = Option<Square>>) -> Self {
        let pieces = LINE_UP.iter().map(|&letter| Piece::from_letter(letter.into()));
        let placed =
            squares.into_iter().zip(pieces).filter_map(|(square, piece)| square.zip(piece));
        Start::Pieces(placed.collect(), RED)
    }
}

#[derive(Clone, Default)]
pub(super) struct Draft<'a> {
    pub start: Start<'a>,
    pub result: GameResult,
    /// What the file says of them. It decides only a game that is legal either way.
    pub ranks: BoardRanks,
    /// Whether the moves begin with `1. ...`.
    pub skips_red: bool,
    pub tags: Vec<(String, String)>,
    /// Each move, and its text if the file has one.
    moves: Vec<(Notation, Cow<'a, str>)>,
    fault: Option<Fault>,
}

impl<'a> Draft<'a> {
    /// A draft that `fill` has written, with the fault at which it gave up.
    pub fn filled(fill: impl FnOnce(&mut Draft<'a>) -> Result<(), Fault>) -> Draft<'a> {
        let mut draft = Draft::default();
        if let Err(fault) = fill(&mut draft) {
            draft.fail(fault);
        }
        draft
    }

    /// Keeps the first fault. Moves after it are not taken.
    pub fn fail(&mut self, fault: Fault) {
        self.fault.get_or_insert(fault);
    }

    /// Drops the moves, and any fault in them.
    pub fn forget_moves(&mut self) {
        self.moves.clear();
        self.fault = None;
    }

    pub fn has_failed(&self) -> bool {
        self.fault.is_some()
    }

    pub fn plies(&self) -> usize {
        self.moves.len()
    }

    pub fn tag(&mut self, name: &str, value: &str) {
        if !matches!(value.trim(), "" | "?") {
            self.tags.push((name.to_owned(), value.trim().to_owned()));
        }
    }

    pub fn push(&mut self, notation: Notation, text: impl Into<Cow<'a, str>>) {
        if self.moves.len() == limits::PLIES {
            self.fail(Fault::TooLong);
        } else if !self.has_failed() {
            self.moves.push((notation, text.into()));
        }
    }

    /// Adds a move given by its squares; `text` says what the file had if either is off the board.
    pub fn push_squares(
        &mut self,
        from: Option<Square>,
        to: Option<Square>,
        text: impl FnOnce() -> String,
    ) {
        match from.zip(to) {
            Some((from, to)) => self.push(Move { from, to }.into(), ""),
            None => self.refuse_move(&text()),
        }
    }

    /// Fails at the next ply, whose text cannot be read.
    pub fn refuse_move(&mut self, text: &str) {
        self.fail(Fault::NotAMove { ply: self.plies() + 1, text: text.chars().take(40).collect() });
    }

    /// The record, or else the earliest fault.
    pub fn replay(self, ranks: BoardRanks) -> Result<Record<Xiangqi>, Fault> {
        if let Some(fault) = self.fault.clone().filter(|_| self.moves.is_empty()) {
            return Err(fault);
        }
        // Libraries have headings that are records with an empty board.
        let is_bare = matches!(&self.start, Start::Pieces(pieces, _) if pieces.is_empty());
        if is_bare && self.moves.is_empty() {
            return Err(Fault::NoMoves);
        }
        let ranks = if ranks == BoardRanks::Unknown { self.ranks } else { ranks };
        let mut readings = self.starts().into_iter().map(|start| {
            let start = start.map_err(|error| Fault::Start(error.to_string()))?;
            Ok((self.resolve_ranks(&start.board, ranks)?, start))
        });
        let first = readings.next().expect("there is a start");
        let (moves, start) = first.or_else(|fault| further(fault, readings.next()))?;
        let record = Record { fen: start.to_string(), moves, result: self.result, tags: self.tags };
        self.fault.map_or(Ok(record), Err)
    }

    /// The start, and then the same with the other side to move if the file may have that wrong.
    fn starts(&self) -> Vec<Result<Fen, FenError>> {
        let fen = match &self.start {
            Start::Fen(fen) if !fen.trim().is_empty() => fen,
            Start::Initial | Start::Fen(_) if self.skips_red => {
                return vec![Fen::new(Fen::default().board.pieces(), BLACK)];
            }
            Start::Initial | Start::Fen(_) => return vec![Ok(Fen::default())],
            Start::Pieces(pieces, side) => {
                let first = self.moves.first().and_then(|(notation, _)| notation.squares());
                let mover = pieces.iter().find(|(at, _)| Some(*at) == first.map(|mv| mv.from));
                let side = mover.map_or(*side, |(_, piece)| piece.side);
                return vec![Fen::new(pieces.iter().copied(), side)];
            }
        };
        let mut fields: Vec<_> = fen.split_whitespace().collect();
        let stated = match fields.get(1).copied() {
            Some("w" | "W" | "r" | "R") => Some(RED),
            Some("b" | "B") => Some(BLACK),
            Some(field) if field != "-" && field.parse::<u32>().is_err() => {
                return vec![fen.parse()];
            }
            _ => None,
        };
        if stated.is_none() {
            fields.insert(1, "");
        }
        let likely = self.side_by_writing().or(stated).unwrap_or(RED);
        let sides = [likely, !likely]
            .into_iter()
            .take(if stated.is_some() && self.moves.is_empty() { 1 } else { 2 });
        let with_side = |side: Side| {
            fields[1] = ["w", "b"][side.index()];
            fields.join(" ").parse()
        };
        sides.map(with_side).collect()
    }

    /// Who starts, if the moves show it. Chinese notation is often legal for either side, but has
    /// Chinese numerals for Red and Arabic ones for Black.
    fn side_by_writing(&self) -> Option<Side> {
        let side = |ply: usize| {
            let text = &self.moves.get(ply)?.1;
            let is_arabic = half_width(text.chars().last()?).is_ascii_digit();
            (!text.starts_with(|glyph| half_width(glyph).is_ascii())).then_some(if is_arabic {
                BLACK
            } else {
                RED
            })
        };
        let by_numerals = side(0).filter(|&first| side(1) == Some(!first));
        by_numerals.or((self.skips_red && !self.moves.is_empty()).then_some(BLACK))
    }

    /// Reads coordinates with the ranks by which the whole game is legal, or if both are, `given`.
    fn resolve_ranks(&self, board: &Board, given: BoardRanks) -> Result<Vec<Move>, Fault> {
        let from_zero = self.resolve(board.clone(), BoardRanks::FromZero);
        if !self.moves.iter().any(|(notation, _)| notation.names_ranks()) {
            return from_zero;
        }
        match (from_zero, self.resolve(board.clone(), BoardRanks::FromOne), given) {
            (Ok(a), Ok(b), BoardRanks::Unknown) if a != b => Err(Fault::AmbiguousRanks),
            (Ok(_), Ok(moves), BoardRanks::FromOne) | (Ok(moves), ..) => Ok(moves),
            (Err(fault), from_one, _) => further(fault, Some(from_one)),
        }
    }

    /// Where a move has several readings, takes the first with which the whole game is legal.
    fn resolve(&self, mut board: Board, ranks: BoardRanks) -> Result<Vec<Move>, Fault> {
        let mut moves = Vec::with_capacity(self.moves.len());
        let mut untried: Vec<(usize, Board, Move)> = Vec::new();
        let mut furthest: Option<(usize, Board)> = None;
        let mut rereadings = 0;
        while let Some((notation, _)) = self.moves.get(moves.len()) {
            let ply = moves.len();
            let mv = match notation.readings_with(&board, ranks)[..] {
                [first, ref others @ ..] => {
                    untried.extend(others.iter().rev().map(|&other| (ply, board.clone(), other)));
                    first
                }
                [] => {
                    let stuck =
                        furthest.take().filter(|(at, _)| *at >= ply).unwrap_or((ply, board));
                    rereadings += 1;
                    let next = untried.pop().filter(|_| rereadings <= limits::REREADINGS);
                    let Some((ply, before, other)) = next else {
                        return Err(self.illegal(stuck.0, stuck.1));
                    };
                    moves.truncate(ply);
                    furthest = Some(stuck);
                    board = before;
                    other
                }
            };
            board.make(mv);
            moves.push(mv);
        }
        Ok(moves)
    }

    fn illegal(&self, index: usize, board: Board) -> Fault {
        let (notation, text) = &self.moves[index];
        let text = notation.squares().map_or_else(|| text.to_string(), |mv| mv.to_string());
        let fen = Fen { board, quiet_plies: 0, move_number: 1 }.to_string();
        let fen = fen.split(' ').take(2).collect::<Vec<_>>().join(" ");
        Fault::Illegal { ply: index + 1, text, fen }
    }
}

/// Another reading of a game, if it is whole or gets further than the one that failed.
fn further<T>(fault: Fault, other: Option<Result<T, Fault>>) -> Result<T, Fault> {
    let reached = |fault: &Fault| match fault {
        Fault::AmbiguousRanks => usize::MAX,
        _ => fault.faulty_move().map_or(1, |(ply, _)| ply),
    };
    match other {
        Some(Ok(reading)) => Ok(reading),
        Some(Err(other)) if reached(&other) > reached(&fault) => Err(other),
        _ => Err(fault),
    }
}

/// The square that two digits name in .cbf and DhtmlXQ: its column, then its row.
pub(super) fn square_of_digits(digits: &[u8]) -> Option<Square> {
    let &[column @ b'0'..=b'9', row @ b'0'..=b'9'] = digits else { return None };
    Square::new((column - b'0').into(), (row - b'0').into())
}
