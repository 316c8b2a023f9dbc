//! What a net is told about xiangqi. It sees each position as the mover does.

mod moves;
mod position;
mod sight;
mod squares;
#[cfg(test)]
mod tests;

use xqrl_games::xiangqi::{Kind, Move, Piece, Sample, Square, Xiangqi};
use xqrl_games::{Game, Side, Symmetry};

use self::moves::MoveFacts;
use self::position::{PositionFacts, Tension};
use self::squares::SquareFacts;
use crate::feature::{Feature, Table};
use crate::{Encodable, Encoding, Groups, Input, InputShape, MoveSquares};

const KINDS: usize = Kind::ALL.len();
/// The mover's kinds, then the opponent's.
const PLANES: usize = 2 * KINDS;

/// About a soldier, an advisor, the difference between that and a horse, a horse, and a chariot.
const WORTH_STEPS: [i32; 5] = [50, 150, 250, 400, 700];

/// Material that can be won.
#[inline(always)]
fn gain(worth: i32) -> Feature {
    Feature::steps(worth, WORTH_STEPS)
}

/// Material that is won or lost.
#[inline(always)]
fn balance(worth: i32) -> Feature {
    Feature::signed_steps(worth, WORTH_STEPS)
}

/// The mover's back rank is always the last row; Black's columns are not flipped.
#[inline(always)]
fn seen_by(mover: Side, square: Square) -> usize {
    (Square::ROWS - 1 - square.rank(mover)) * Square::COLUMNS + square.column()
}

#[inline(always)]
fn plane_of(piece: Piece, mover: Side) -> usize {
    usize::from(piece.side != mover) * KINDS + piece.kind.index()
}

impl Encodable for Xiangqi {
    fn shape(encoding: Encoding) -> InputShape {
        let features = Groups { square: sight::PLACES, ..Groups::default() };
        let tables = Groups { square: sight::ROWS, ..Groups::default() };
        let mut shape = InputShape { planes: PLANES, sight: sight::DEPTH as u8, features, tables };
        let position = PositionFacts::default();
        shape.add(
            encoding,
            |table| position.features(table),
            |table| SquareFacts::default().features(table),
            |table| MoveFacts::default().features(&position, table),
        );
        shape
    }

    fn write_planes(&self, planes: &mut [u8]) {
        let mover = self.side_to_move();
        for (square, piece) in self.board().pieces() {
            planes[plane_of(piece, mover) * Square::COUNT + seen_by(mover, square)] = 1;
        }
    }

    #[inline]
    fn squares_of(&self, mv: Move) -> MoveSquares {
        let seen = |square| seen_by(self.board().side_to_move(), square) as u16;
        MoveSquares { from: seen(mv.from), to: seen(mv.to) }
    }

    fn encode(sample: &Sample, encoding: Encoding, symmetry: Symmetry, input: Input<'_>) {
        let mut board = sample.board();
        let mover = board.side_to_move();
        let legal = board.legal_moves();
        let seen = |square: Square| {
            seen_by(mover, if symmetry == Symmetry::IDENTITY { square } else { square.mirrored() })
        };
        let mut occupants = [None; Square::COUNT];
        for (square, piece) in board.pieces() {
            let plane = plane_of(piece, mover);
            input.planes[plane * Square::COUNT + seen(square)] = 1;
            occupants[seen(square)] = Some(plane as u8);
        }
        for (slot, mv) in input.slots.iter_mut().zip(&legal) {
            *slot = MoveSquares { from: seen(mv.from) as u16, to: seen(mv.to) as u16 };
        }
        *input.legal = legal.len();
        sight::write(&occupants, input.square_features);
        if encoding == Encoding::Planes {
            return;
        }

        let width = input.square_features.len() / Square::COUNT;
        for (square, facts) in Square::all().zip(SquareFacts::of_all(&board)) {
            let rows = &mut input.square_features[seen(square) * width + sight::PLACES..];
            facts.features(&mut Table::new(encoding, sight::ROWS, rows));
        }
        let tension = Tension::of(&mut board);
        let facts =
            |(slot, &mv)| MoveFacts::of(&mut board, &tension, mv, sample.history.repetition(slot));
        let moves: Vec<_> = legal.iter().enumerate().map(facts).collect();
        let position = PositionFacts::of(&board, tension, &sample.history, &moves);
        position.features(&mut Table::new(encoding, 0, input.position_features));
        let width = input.slot_features.len() / input.slots.len();
        for (facts, rows) in moves.iter().zip(input.slot_features.chunks_exact_mut(width)) {
            facts.features(&position, &mut Table::new(encoding, 0, rows));
        }
    }
}
