//! What each square sees along its row and its column.
//!
//! A 3x3 convolution reaches one square further with each layer, so a small tower would spend
//! itself on finding a chariot at the far end of an open file.

use xqrl_games::xiangqi::Square;

use super::PLANES;

const COLUMNS: usize = Square::COLUMNS;
/// A chariot attacks the first piece in its way, and a cannon the second.
pub(super) const DEPTH: usize = 2;
/// Up, down, left and right in the planes, each nearest first.
pub(super) const PLACES: usize = 4 * DEPTH;
/// A place holds nothing, or the piece of one plane.
const CASES: usize = 1 + PLANES;
pub(super) const ROWS: usize = PLACES * CASES;

/// Writes the first [`PLACES`] of `[square, feature]`, from the plane of the piece on each square.
pub(super) fn write(occupants: &[Option<u8>; Square::COUNT], features: &mut [u16]) {
    let width = features.len() / Square::COUNT;
    // Those that look up at a piece lie below it, so that sweep goes down; and so on.
    let mut sweep = |direction: usize, start: usize, step: isize, length: usize| {
        let first = (direction * DEPTH * CASES) as u16;
        let mut square = start;
        let mut cases = [0; DEPTH];
        for _ in 0..length {
            let rows = [first + cases[0], first + CASES as u16 + cases[1]];
            features[square * width + direction * DEPTH..][..DEPTH].copy_from_slice(&rows);
            cases = occupants[square].map_or(cases, |plane| [1 + u16::from(plane), cases[0]]);
            square = square.wrapping_add_signed(step);
        }
    };
    for column in 0..COLUMNS {
        sweep(0, column, COLUMNS as isize, Square::ROWS);
        sweep(1, Square::COUNT - COLUMNS + column, -(COLUMNS as isize), Square::ROWS);
    }
    for start in (0..Square::COUNT).step_by(COLUMNS) {
        sweep(2, start, 1, COLUMNS);
        sweep(3, start + COLUMNS - 1, -1, COLUMNS);
    }
}
