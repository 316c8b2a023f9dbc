//! The observation: each side's stones, and the shapes that one more would make.

use xqrl_games::Side;
use xqrl_games::renju::{Board, Point, Shape};

/// What a stone on an empty point would make, as [`features`] tells it.
const FEATURES: usize = 10;
/// For each side: its stones, the features, and a plane of ones if it can foul.
const PLANES_PER_SIDE: usize = FEATURES + 2;
pub(super) const PLANES: usize = 2 * PLANES_PER_SIDE;

/// Fills zeroed planes, the mover's first. `seen` gives a point's place in a plane.
pub(super) fn write(board: &Board, mover: Side, seen: impl Fn(Point) -> usize, planes: &mut [u8]) {
    let halves = planes.chunks_mut(PLANES_PER_SIDE * Point::COUNT);
    for (side, planes) in [mover, !mover].into_iter().zip(halves) {
        board.stones(side).for_each(|stone| planes[seen(stone)] = 1);
        for point in board.empty() {
            let shown = features(board.shapes(point, side));
            for (plane, is_shown) in planes.chunks_mut(Point::COUNT).skip(1).zip(shown) {
                plane[seen(point)] = is_shown.into();
            }
        }
        planes[(1 + FEATURES) * Point::COUNT..].fill(board.can_foul(side).into());
    }
}

/// A small net cannot see along a line, so it is told the shapes, and where they cross.
///
/// A stronger point has the features of the weaker ones too. What is learned about blocking a
/// three then carries over to a five, which a net that has begun to attack would never try.
fn features(shapes: [Shape; 4]) -> [bool; FEATURES] {
    let at_least = |least| shapes.iter().filter(|&&shape| shape >= least).count();
    let twos = at_least(Shape::OpenTwo);
    let threes = at_least(Shape::OpenThree);
    let fours = at_least(Shape::Four);
    let is_unstoppable = fours > 1 || at_least(Shape::TwoFours) > 0;
    [
        twos > 0,
        at_least(Shape::Three) > 0,
        threes > 0,
        fours > 0,
        is_unstoppable || twos > 1,
        is_unstoppable || twos > 2,
        is_unstoppable || threes > 1,
        is_unstoppable || threes > 1 && fours > 0,
        is_unstoppable,
        at_least(Shape::Five) > 0,
    ]
}
