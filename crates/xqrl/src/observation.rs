use std::borrow::Cow;

use ndarray::Dimension;
use xqrl_env::{Batch, Encoding, MoveSquares};

use crate::Error;

/// What a net is told about some positions.
///
/// Each is seen from the side to move: that side's planes come first, and in xiangqi its back rank
/// is the last row. So for Black the rows are flipped, and the columns are not. A square is
/// `row * columns + column` in the planes, and a feature is a row of a table for the net to learn.
///
/// ```
/// let observation = xqrl::Game::new("xiangqi")?.observation("planes")?;
/// assert_eq!(observation.planes().shape, [1, 14, 10, 9]);
/// assert_eq!(observation.legal_counts(), [44]);
/// assert_eq!(observation.mask().iter().filter(|&&is_legal| is_legal).count(), 44);
/// # Ok::<(), xqrl::Error>(())
/// ```
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Observation<'a>(Cow<'a, Batch>);

/// A borrowed array in row-major order, as NumPy and PyTorch take it.
///
/// ```
/// let observation = xqrl::Game::new("xiangqi")?.observation("planes")?;
/// let planes = observation.planes();
/// assert_eq!(planes.values.len(), planes.shape.iter().product::<usize>());
/// assert_eq!(planes.values.iter().sum::<u8>(), 32);
/// # Ok::<(), xqrl::Error>(())
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Array<'a, T> {
    /// The numbers, with the last axis running fastest.
    pub values: &'a [T],
    /// The length of each axis.
    pub shape: &'a [usize],
}

impl<'a, T> Array<'a, T> {
    fn of(array: &'a ndarray::Array<T, impl Dimension>) -> Array<'a, T> {
        Array { values: array.as_slice().expect("a batch is contiguous"), shape: array.shape() }
    }
}

impl<'a> Observation<'a> {
    pub(crate) fn owned(batch: Batch) -> Observation<'a> {
        Observation(Cow::Owned(batch))
    }

    pub(crate) fn borrowed(batch: &'a Batch) -> Observation<'a> {
        Observation(Cow::Borrowed(batch))
    }

    /// Frees it from the environment that lent it, by a copy.
    pub fn into_owned(self) -> Observation<'static> {
        Observation::owned(self.0.into_owned())
    }

    /// The number of positions.
    pub fn len(&self) -> usize {
        self.0.len()
    }

    /// Whether there are no positions.
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// `[position, plane, row, column]`, each 0 or 1.
    pub fn planes(&self) -> Array<'_, u8> {
        Array::of(&self.0.planes)
    }

    /// Each position's number of legal moves. They fill its first slots.
    pub fn legal_counts(&self) -> &[usize] {
        &self.0.legal
    }

    /// `[position, slot]`, flat: whether the slot holds a legal move.
    pub fn mask(&self) -> Vec<bool> {
        let slots = self.0.slots.ncols();
        let mut mask = vec![false; self.len() * slots];
        for (row, &legal) in mask.chunks_exact_mut(slots).zip(self.legal_counts()) {
            row[..legal].fill(true);
        }
        mask
    }

    /// `[position, slot]`, flat: the square that each move leaves, and 0 past the legal moves. In
    /// Renju it is the point played.
    pub fn origins(&self) -> Vec<u16> {
        self.0.slots.iter().map(|&MoveSquares { from, .. }| from).collect()
    }

    /// `[position, slot]`, flat: the square that each move reaches, and 0 past the legal moves.
    pub fn destinations(&self) -> Vec<u16> {
        self.0.slots.iter().map(|&MoveSquares { to, .. }| to).collect()
    }

    /// `[position, feature]`
    pub fn position_features(&self) -> Array<'_, u16> {
        Array::of(&self.0.position_features)
    }

    /// `[position, square, feature]`
    pub fn square_features(&self) -> Array<'_, u16> {
        Array::of(&self.0.square_features)
    }

    /// `[position, slot, feature]`, and 0 past the legal moves.
    pub fn slot_features(&self) -> Array<'_, u16> {
        Array::of(&self.0.slot_features)
    }
}

pub(crate) fn encoding_named(name: &str) -> Result<Encoding, Error> {
    name.parse().map_err(|error| Error::bad_input(format!("the encoding: {error}")))
}

#[cfg(test)]
mod tests {
    use crate::Game;

    #[test]
    fn the_squares_of_blacks_moves_are_flipped_as_the_planes_are() {
        let mut game = Game::new("xiangqi").unwrap();
        let squares = |game: &Game, mv: &str| {
            let slot = game.legal_moves().iter().position(|legal| legal == mv).unwrap();
            let observation = game.observation("planes").unwrap();
            [observation.origins()[slot], observation.destinations()[slot]]
        };
        assert_eq!(squares(&game, "h2e2"), [7 * 9 + 7, 7 * 9 + 4]);
        game.play("h2e2").unwrap();
        assert_eq!(squares(&game, "h7e7"), [7 * 9 + 7, 7 * 9 + 4]);
    }
}
