use derive_more::{Debug, Display};

use super::RED;
use crate::Side;

/// A point of the board: column 0-8 from Red's left, row 0-9 from Black's back rank.
///
/// Squares are ordered by column, then row, which is the order of the policy's slots.
#[derive(Clone, Copy, Debug, Display, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[display("{}{}", char::from(b'a' + self.column() as u8), self.rank(RED))]
#[debug("{self}")]
pub struct Square(u8);

impl Square {
    /// Columns of the board.
    pub const COLUMNS: usize = 9;
    /// Rows of the board.
    pub const ROWS: usize = 10;
    /// Squares on the board.
    pub const COUNT: usize = Self::COLUMNS * Self::ROWS;

    /// The square at `column` and `row`, if that is on the board.
    pub const fn new(column: usize, row: usize) -> Option<Square> {
        let is_inside = column < Self::COLUMNS && row < Self::ROWS;
        if is_inside { Some(Square((column * Self::ROWS + row) as u8)) } else { None }
    }

    pub(super) const fn from_index(index: usize) -> Square {
        debug_assert!(index < Self::COUNT);
        Square(index as u8)
    }

    /// Every square, in order.
    pub fn all() -> impl Iterator<Item = Square> {
        (0..Self::COUNT).map(Square::from_index)
    }

    /// The square's place in [`Square::all`].
    pub const fn index(self) -> usize {
        self.0 as usize
    }

    /// 0-8 from Red's left.
    pub const fn column(self) -> usize {
        self.index() / Self::ROWS
    }

    /// 0-9 from Black's back rank.
    pub const fn row(self) -> usize {
        self.index() % Self::ROWS
    }

    /// 0-9 from `side`'s own back rank.
    pub const fn rank(self, side: Side) -> usize {
        match side {
            RED => Self::ROWS - 1 - self.row(),
            _ => self.row(),
        }
    }

    /// The square with left and right exchanged.
    pub const fn mirrored(self) -> Square {
        Square::from_index((Self::COLUMNS - 1 - self.column()) * Self::ROWS + self.row())
    }

    /// The square this many columns and rows away, if that is on the board.
    pub const fn offset(self, columns: isize, rows: isize) -> Option<Square> {
        let column = self.column().wrapping_add_signed(columns);
        Square::new(column, self.row().wrapping_add_signed(rows))
    }

    /// The Manhattan distance to `other`.
    pub const fn distance(self, other: Square) -> usize {
        self.column().abs_diff(other.column()) + self.row().abs_diff(other.row())
    }

    /// Whether the square is across the river for `side`.
    pub const fn is_across_river(self, side: Side) -> bool {
        self.rank(side) >= Self::ROWS / 2
    }

    /// Whether the square is in `side`'s palace.
    pub const fn is_in_palace(self, side: Side) -> bool {
        matches!(self.column(), 3..=5) && self.rank(side) <= 2
    }

    /// Reads ICCS: a file `a`-`i` in either case and a rank `0`-`9` from Red's side.
    pub(super) fn from_iccs(file: u8, rank: u8) -> Option<Square> {
        let column = file.to_ascii_lowercase().checked_sub(b'a')?;
        Square::new(column.into(), b'9'.checked_sub(rank)?.into())
    }
}
