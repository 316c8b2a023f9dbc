//! What each stone blocks, and what it prepares.

use xqrl_games::Side;
use xqrl_games::renju::{BLACK, Board, Direction, Point, Shape, Threat};

use super::points::{PointFacts, PositionFacts, legal_threat, threat, winning};
use crate::feature::Feature;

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
        let is_dangerous = |point: &Point| {
            let facts = &points[point.index()];
            facts.foul.is_some() || facts.threats[1] >= Threat::TwoThrees
        };
        let dangers: Vec<_> = board.empty().filter(is_dangerous).collect();
        legal.iter().map(move |&stone| {
            board.toggle(stone, mover);
            let facts = MoveFacts::after(&board, stone, mover, points, &dangers);
            board.toggle(stone, mover);
            facts
        })
    }

    /// `board` has the stone, and `points` are from before it.
    fn after(
        board: &Board,
        stone: Point,
        mover: Side,
        points: &[PointFacts],
        dangers: &[Point],
    ) -> MoveFacts {
        let mut facts = MoveFacts::default();
        for &point in dangers.iter().filter(|&&point| point != stone) {
            facts.reply = facts.reply.max(winning(legal_threat(board, point, !mover)));
        }
        let lines = |side: Side| {
            let shapes = points[stone.index()].shapes[usize::from(side != mover)];
            let directions = Direction::ALL.into_iter().zip(shapes);
            directions
                .filter(|&(_, shape)| shape >= Shape::OpenTwo)
                .flat_map(move |(direction, _)| stone.along(direction, REACH))
                .filter(|&point| board.stone_at(point).is_none())
        };
        for point in lines(mover) {
            let threat = legal_threat(board, point, mover);
            facts.follow_up = facts.follow_up.max(winning(threat));
            facts.forcing_points += usize::from(threat != Threat::Quiet);
            facts.is_trap |= threat == Threat::Five && board.foul(point, !mover).is_some();
        }
        for point in lines(BLACK) {
            facts.new_fouls += i32::from(board.foul(point, BLACK).is_some())
                - i32::from(points[point.index()].foul.is_some());
        }
        facts
    }

    #[inline(always)]
    pub fn features(&self, point: &PointFacts, before: &PositionFacts) -> [Feature; 8] {
        let [made, blocked] = point.threats.map(threat);
        [
            made * threat(self.reply),
            made * threat(self.follow_up),
            made * threat(before.best[0]),
            blocked * threat(before.best[1]),
            point.support(0),
            point.support(1),
            Feature::steps(self.forcing_points as i32, [1, 3, 5, 7, 10, 13]),
            Feature::signed_steps(self.new_fouls, [1]) * Feature::flag(self.is_trap),
        ]
    }
}
