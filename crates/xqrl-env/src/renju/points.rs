//! What a stone of either side would make on each point, and the sum of that over the board.

use xqrl_games::Side;
use xqrl_games::renju::{BLACK, Board, Foul, Point, Prospect, Shape, Threat};

use crate::Encoding;
use crate::feature::{Feature, Table};

const THREATS: usize = Threat::Five as usize + 1;

#[inline(always)]
pub(super) fn threat(threat: Threat) -> Feature {
    Feature::of(threat as usize, THREATS)
}

/// What a stone of `side` on an empty point threatens: nothing, if it is forbidden.
#[inline]
pub(super) fn legal_threat(board: &Board, point: Point, side: Side) -> Threat {
    let Prospect { threat, is_suspect, .. } = board.prospect(point, side);
    if is_suspect && board.foul(point, side).is_some() { Threat::Quiet } else { threat }
}

/// Pairs have the mover's first. A point with a stone has the default.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(super) struct PointFacts {
    pub shapes: [[Shape; 4]; 2],
    /// See [`legal_threat`].
    pub threats: [Threat; 2],
    /// Why Black may not play here.
    pub foul: Option<Foul>,
}

impl PointFacts {
    /// In the order of [`Point::all`].
    pub fn of_all(board: &Board, mover: Side) -> [PointFacts; Point::COUNT] {
        let mut all = [PointFacts::default(); Point::COUNT];
        for point in board.empty() {
            let shapes = [mover, !mover].map(|side| board.shapes(point, side));
            // Most of the board is far from every stone.
            if shapes != [[Shape::Nothing; 4]; 2] {
                let threats = [mover, !mover].map(|side| legal_threat(board, point, side));
                all[point.index()] = PointFacts { shapes, threats, foul: board.foul(point, BLACK) };
            }
        }
        all
    }

    /// The lines of one side on which a stone makes a closed two, an open two, or a closed three.
    #[inline(always)]
    pub fn support(&self, side: usize) -> Feature {
        let lines = |wanted| self.shapes[side].iter().filter(|&&shape| shape == wanted).count();
        Feature::count(lines(Shape::Two), 1)
            * Feature::count(lines(Shape::OpenTwo), 3)
            * Feature::count(lines(Shape::Three), 2)
    }

    #[inline(always)]
    pub fn features(&self, table: &mut Table<'_>) {
        let foul = Feature::optional(self.foul.map(|foul| foul as usize), 3);
        table.add(Encoding::Tactical, [threat(self.threats[0]), threat(self.threats[1]), foul]);
    }
}

/// Pairs have the mover's first.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(super) struct PositionFacts {
    /// The number of points with each [`Threat`].
    pub points: [[usize; THREATS]; 2],
    /// The strongest [`winning`] threat that each side can make.
    pub best: [Threat; 2],
}

/// The threat if it wins unless the other side has a faster one, and otherwise none.
#[inline]
pub(super) fn winning(threat: Threat) -> Threat {
    if matches!(threat, Threat::Three | Threat::Four) { Threat::Quiet } else { threat }
}

impl PositionFacts {
    pub fn of(points: &[PointFacts]) -> PositionFacts {
        let mut facts = PositionFacts::default();
        for (side, threat) in points.iter().flat_map(|point| point.threats.into_iter().enumerate())
        {
            facts.points[side][threat as usize] += 1;
            facts.best[side] = facts.best[side].max(winning(threat));
        }
        facts
    }

    pub fn features(&self, table: &mut Table<'_>) {
        let points = |side: usize, threat: Threat| self.points[side][threat as usize];
        let stock = |side, threat| Feature::steps(points(side, threat) as i32, [1, 3, 5, 8, 12]);
        let tactical = [
            threat(self.best[0]) * threat(self.best[1]),
            Feature::count(points(1, Threat::Five), 2),
            stock(0, Threat::Three),
            stock(0, Threat::Four),
            stock(1, Threat::Three),
            stock(1, Threat::Four),
        ];
        table.add(Encoding::Tactical, tactical);
    }
}
