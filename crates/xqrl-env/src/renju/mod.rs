//! What a net is told about Renju.

mod moves;
mod planes;
mod points;
#[cfg(test)]
mod tests;

use xqrl_games::renju::{Point, Renju, Sample};
use xqrl_games::{Game, Symmetry};

use self::moves::MoveFacts;
use self::points::{PointFacts, PositionFacts};
use crate::feature::Table;
use crate::{Encodable, Encoding, Input, InputShape, MoveSquares};

impl Encodable for Renju {
    fn shape(encoding: Encoding) -> InputShape {
        let mut shape = InputShape { planes: planes::PLANES, ..InputShape::default() };
        let position = PositionFacts::default();
        let point = PointFacts::default();
        shape.add(
            encoding,
            |table| position.features(table),
            |table| point.features(table),
            |table| MoveFacts::default().features(&point, &position, table),
        );
        shape
    }

    fn write_planes(&self, planes: &mut [u8]) {
        planes::write(self.board(), self.side_to_move(), Point::index, planes);
    }

    #[inline]
    fn squares_of(&self, point: Point) -> MoveSquares {
        MoveSquares { from: point.index() as u16, to: point.index() as u16 }
    }

    fn encode(sample: &Sample, encoding: Encoding, symmetry: Symmetry, input: Input<'_>) {
        let (board, mover) = sample.position();
        let legal: Vec<_> = board.playable(mover).collect();
        let seen = |point: Point| point.transformed(symmetry).index();
        planes::write(&board, mover, seen, input.planes);
        for (slot, &point) in input.slots.iter_mut().zip(&legal) {
            *slot = MoveSquares { from: seen(point) as u16, to: seen(point) as u16 };
        }
        *input.legal = legal.len();
        if encoding == Encoding::Planes {
            return;
        }

        let points = PointFacts::of_all(&board, mover);
        let width = input.square_features.len() / Point::COUNT;
        for (point, facts) in Point::all().zip(&points) {
            let rows = &mut input.square_features[seen(point) * width..];
            facts.features(&mut Table::new(encoding, 0, rows));
        }
        let position = PositionFacts::of(&points);
        position.features(&mut Table::new(encoding, 0, input.position_features));
        let width = input.slot_features.len() / input.slots.len();
        let moves = MoveFacts::of_all(board, mover, &points, &legal).zip(&legal);
        for ((facts, point), rows) in moves.zip(input.slot_features.chunks_exact_mut(width)) {
            facts.features(&points[point.index()], &position, &mut Table::new(encoding, 0, rows));
        }
    }
}
