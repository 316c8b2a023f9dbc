use derive_more::{BitAnd, BitOr, BitOrAssign, BitXorAssign, Not};

use super::Square;
use crate::Side;

/// A set of squares; it iterates in their order.
#[derive(
    Clone, Copy, Debug, Default, PartialEq, Eq, BitAnd, BitOr, BitOrAssign, BitXorAssign, Not,
)]
pub struct Bitboard(pub(super) u128);

impl Bitboard {
    /// No square.
    pub const EMPTY: Bitboard = Bitboard(0);

    /// One square.
    #[inline]
    pub fn of(square: Square) -> Bitboard {
        // A load is quicker than a shift of 128 bits.
        static SQUARES: [u128; 256] = {
            let mut bits = [0; 256];
            let mut index = 0;
            while index < Square::COUNT {
                bits[index] = 1 << index;
                index += 1;
            }
            bits
        };
        Bitboard(SQUARES[square.index()])
    }

    /// Whether there is no square.
    #[inline]
    pub fn is_empty(self) -> bool {
        self.0 == 0
    }

    /// Whether `square` is in the set.
    #[inline]
    pub fn contains(self, square: Square) -> bool {
        !(self & Bitboard::of(square)).is_empty()
    }

    /// The number of squares.
    #[inline]
    pub fn len(self) -> usize {
        self.0.count_ones() as usize
    }

    /// The size, but at most 3: all that sliding pieces care about, and quicker than counting.
    #[inline]
    pub fn len_up_to_three(self) -> usize {
        let without_one = self.without_first();
        usize::from(!self.is_empty())
            + usize::from(!without_one.is_empty())
            + usize::from(!without_one.without_first().is_empty())
    }

    #[inline]
    fn without_first(self) -> Bitboard {
        Bitboard(self.0 & self.0.wrapping_sub(1))
    }

    /// The squares of a column.
    #[inline]
    pub const fn column(column: usize) -> Bitboard {
        Bitboard(((1 << Square::ROWS) - 1) << (column * Square::ROWS))
    }

    /// The squares on `side`'s bank of the river.
    #[inline]
    pub const fn half(side: Side) -> Bitboard {
        let first_row = ((1 << Square::COUNT) - 1) / ((1 << Square::ROWS) - 1);
        Bitboard((first_row * 0b11111) << (5 * (1 - side.index())))
    }

    /// The nine squares of `side`'s palace.
    #[inline]
    pub const fn palace(side: Side) -> Bitboard {
        let top = (0b111 << 30) | (0b111 << 40) | (0b111 << 50);
        Bitboard(top << (7 * (1 - side.index())))
    }
}

impl Iterator for Bitboard {
    type Item = Square;

    #[inline]
    fn next(&mut self) -> Option<Square> {
        if self.is_empty() {
            return None;
        }
        let first = Square::from_index(self.0.trailing_zeros() as usize);
        *self = self.without_first();
        Some(first)
    }
}

impl FromIterator<Square> for Bitboard {
    fn from_iter<I: IntoIterator<Item = Square>>(squares: I) -> Bitboard {
        squares.into_iter().fold(Bitboard::EMPTY, |set, square| set | Bitboard::of(square))
    }
}
