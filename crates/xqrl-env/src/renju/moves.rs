//! What each stone blocks, and what it prepares.

use std::cmp::Reverse;

use xqrl_games::Side;
use xqrl_games::renju::{BLACK, Board, Direction, Point, Prospect, Shape, Threat};

use super::points::{PointFacts, PositionFacts, legal_threat, threat, winning};
use crate::Encoding;
use crate::feature::{Feature, Table};

/// The farthest that two stones of one five stand apart.
const REACH: isize = 4;

/// A stone's *lines* are the empty points within [`REACH`], in the directions where it makes an
/// open two or more.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(super) struct MoveFacts {
    /// The strongest [`winning`] threat that the opponent can still make, anywhere.
    pub reply: Threat,
    /// The strongest that the mover can then make on the stone's lines.
    pub follow_up: Threat,
    /// How many points there then make a four or an open three.
    pub forcing_points: usize,
    /// How many more points are forbidden on the lines that a black stone would have here.
    pub new_fouls: i32,
    /// Whether it makes a four that Black is forbidden to block.
    pub is_trap: bool,
}

impl MoveFacts {
    /// For each of `legal`. `points` are those of `board`.
    pub fn of_all(
        mut board: Board,
        mover: Side,
        points: &[PointFacts],
        legal: &[Point],
    ) -> impl Iterator<Item = MoveFacts> {
        // A stone can make the other side's fouls legal, but none of its shapes stronger.
        let bound = |point: Point| {
            let shapes = points[point.index()].shapes[1];
            (winning(Prospect::of(shapes, board.can_foul(!mover)).threat), point)
        };
        let mut dangers: Vec<_> =
            board.empty().map(bound).filter(|&(bound, _)| bound != Threat::Quiet).collect();
        dangers.sort_by_key(|&(bound, _)| Reverse(bound));
        legal.iter().map(move |&stone| {
            board.toggle(stone, mover);
            let facts = MoveFacts::after(&board, stone, mover, points, &dangers);
            board.toggle(stone, mover);
            facts
        })
    }

    /// `board` has the stone. `points` are from before it, as are the opponent's `dangers`.
    fn after(
        board: &Board,
        stone: Point,
        mover: Side,
        points: &[PointFacts],
        dangers: &[(Threat, Point)],
    ) -> MoveFacts {
        let mut facts = MoveFacts::default();
        for &(bound, point) in dangers {
            if bound > facts.reply && point != stone {
                facts.reply = facts.reply.max(winning(legal_threat(board, point, !mover)));
            }
        }
        for side in [mover, !mover].into_iter().filter(|&side| side == mover || side == BLACK) {
            let shapes_before =
                |point: Point| points[point.index()].shapes[usize::from(side != mover)];
            let directions = Direction::ALL.into_iter().zip(shapes_before(stone));
            for (direction, _) in directions.filter(|&(_, shape)| shape >= Shape::OpenTwo) {
                let line = stone.along(direction, REACH);
                for point in line.filter(|&point| board.empty().contains(point)) {
                    // The stone is on none of the point's other lines.
                    let mut shapes = shapes_before(point);
                    shapes[direction as usize] = board.shape(point, side, direction);
                    let Prospect { threat, is_suspect, .. } =
                        Prospect::of(shapes, board.can_foul(side));
                    let is_foul = is_suspect && board.foul(point, side).is_some();
                    if side == BLACK {
                        facts.new_fouls +=
                            i32::from(is_foul) - i32::from(points[point.index()].foul.is_some());
                    }
                    if side == mover && !is_foul {
                        facts.follow_up = facts.follow_up.max(winning(threat));
                        facts.forcing_points += usize::from(threat != Threat::Quiet);
                        facts.is_trap |=
                            threat == Threat::Five && board.foul(point, !mover).is_some();
                    }
                }
            }
        }
        facts
    }

    #[inline(always)]
    pub fn features(&self, point: &PointFacts, before: &PositionFacts, table: &mut Table<'_>) {
        let [made, blocked] = point.threats.map(threat);
        let tactical = [
            made * threat(self.reply),
            made * threat(self.follow_up),
            made * threat(before.best[0]),
            blocked * threat(before.best[1]),
            point.support(0),
            point.support(1),
            Feature::steps(self.forcing_points as i32, [1, 3, 5, 7, 10, 13]),
            Feature::signed_steps(self.new_fouls, [1]) * Feature::flag(self.is_trap),
        ];
        table.add(Encoding::Tactical, tactical);
    }
}
