//! A game as a file gives it, and its check against the rules.

use std::borrow::Cow;

use xqrl_games::Side;
use xqrl_games::xiangqi::{Board, Fen, Move, Notation, Piece, RED, Square, Xiangqi};

use crate::{Fault, GameResult, Record, limits};

/// The order in which XQF and DhtmlXQ list each side's sixteen pieces, Red's first.
const LINE_UP: &[u8; 32] = b"RNBAKABNRCCPPPPPrnbakabnrccppppp";

#[derive(Default)]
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

#[derive(Default)]
pub(super) struct Draft<'a> {
    pub start: Start<'a>,
    pub result: GameResult,
    tags: Vec<(String, String)>,
    /// Each move, and its text if the file has one.
    moves: Vec<(Notation, &'a str)>,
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

    pub fn push(&mut self, notation: Notation, text: &'a str) {
        if self.moves.len() == limits::PLIES {
            self.fail(Fault::TooLong);
        } else if !self.has_failed() {
            self.moves.push((notation, text));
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
    pub fn replay(self) -> Result<Record<Xiangqi>, Fault> {
        if let Some(fault) = self.fault.clone().filter(|_| self.moves.is_empty()) {
            return Err(fault);
        }
        // Libraries have headings that are records with an empty board.
        let is_bare = matches!(&self.start, Start::Pieces(pieces, _) if pieces.is_empty());
        if is_bare && self.moves.is_empty() {
            return Err(Fault::NoMoves);
        }
        let start = self.start_position().map_err(|error| Fault::Start(error.to_string()))?;
        let moves = self.resolve(start.board.clone())?;
        let record = Record { fen: start.to_string(), moves, result: self.result, tags: self.tags };
        self.fault.map_or(Ok(record), Err)
    }

    fn start_position(&self) -> Result<Fen, xqrl_games::xiangqi::FenError> {
        match &self.start {
            Start::Fen(fen) if !fen.trim().is_empty() => fen.parse(),
            Start::Initial | Start::Fen(_) => Ok(Fen::default()),
            Start::Pieces(pieces, side) => {
                let first = self.moves.first().and_then(|(notation, _)| notation.squares());
                let mover = pieces.iter().find(|(at, _)| Some(*at) == first.map(|mv| mv.from));
                Fen::new(pieces.iter().copied(), mover.map_or(*side, |(_, piece)| piece.side))
            }
        }
    }

    /// Where a move has several readings, takes the first with which the whole game is legal.
    fn resolve(&self, mut board: Board) -> Result<Vec<Move>, Fault> {
        let mut moves = Vec::with_capacity(self.moves.len());
        let mut untried: Vec<(usize, Board, Move)> = Vec::new();
        let mut furthest: Option<(usize, Board)> = None;
        let mut rereadings = 0;
        while let Some((notation, _)) = self.moves.get(moves.len()) {
            let ply = moves.len();
            let mv = match notation.readings(&board)[..] {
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
        let text = match self.moves[index] {
            (notation, "") => notation.squares().map(|mv| mv.to_string()).unwrap_or_default(),
            (_, text) => text.to_owned(),
        };
        let fen = Fen { board, quiet_plies: 0, move_number: 1 }.to_string();
        let fen = fen.split(' ').take(2).collect::<Vec<_>>().join(" ");
        Fault::Illegal { ply: index + 1, text, fen }
    }
}

/// The square that two digits name in .cbf and DhtmlXQ: its column, then its row.
pub(super) fn square_of_digits(digits: &[u8]) -> Option<Square> {
    let &[column @ b'0'..=b'9', row @ b'0'..=b'9'] = digits else { return None };
    Square::new((column - b'0').into(), (row - b'0').into())
}
