//! What each square sees along its row and its column.
//!
//! A 3x3 convolution reaches one square further with each layer, so a small tower would spend
//! itself on finding a chariot at the far end of an open file.

use xqrl_games::xiangqi::Square;

use super::PLANES;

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
    let mut sweep = |direction: usize, squares: &mut dyn Iterator<Item = usize>| {
        let mut passed = [0; DEPTH];
        for square in squares {
            for (place, case) in (direction * DEPTH..).zip(passed) {
                features[square * width + place] = (place * CASES) as u16 + case;
            }
            if let Some(plane) = occupants[square] {
                passed = [1 + u16::from(plane), passed[0]];
            }
        }
    };
    for column in 0..Square::COLUMNS {
        let mut squares = (0..Square::ROWS).map(|row| row * Square::COLUMNS + column);
        sweep(1, &mut squares.clone().rev());
        sweep(0, &mut squares);
    }
    for row in 0..Square::ROWS {
        let mut squares = row * Square::COLUMNS..(row + 1) * Square::COLUMNS;
        sweep(3, &mut squares.clone().rev());
        sweep(2, &mut squares);
    }
}
