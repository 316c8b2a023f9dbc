use std::ops::{BitAnd, BitOr, Not};
use std::str::FromStr;

use derive_more::{Debug, Display};

use crate::Symmetry;

/// A point of the board, and so a move. Points are ordered as the policy's slots are: row by row
/// from A15 to O1.
///
/// ```
/// # use xqrl_games::renju::Point;
/// assert_eq!("h8".parse(), Ok(Point::CENTRE));
/// assert_eq!(Point::new(0, 0).unwrap().to_string(), "A15");
/// ```
#[derive(Clone, Copy, Debug, Display, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[display("{}{}", char::from(b'A' + self.column() as u8), Point::SIDE - self.row())]
#[debug("{self}")]
pub struct Point(u8);

/// One of the four lines through a point.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[expect(missing_docs, reason = "the names say it")]
pub enum Direction {
    Across,
    Down,
    Falling,
    Rising,
}

impl Direction {
    /// All four, in the order of their numbers.
    pub const ALL: [Direction; 4] =
        [Direction::Across, Direction::Down, Direction::Falling, Direction::Rising];
}

impl Point {
    /// Rows of the board, and columns.
    pub const SIDE: usize = 15;
    /// Points of the board.
    pub const COUNT: usize = Point::SIDE * Point::SIDE;
    /// H8
    pub const CENTRE: Point = Point(Point::COUNT as u8 / 2);

    /// The point in a column and a row, both from 0 at the top left.
    pub const fn new(column: usize, row: usize) -> Option<Point> {
        let is_inside = column < Point::SIDE && row < Point::SIDE;
        if is_inside { Some(Point((row * Point::SIDE + column) as u8)) } else { None }
    }

    /// Every point, in order.
    pub fn all() -> impl Iterator<Item = Point> {
        (0..Point::COUNT as u8).map(Point)
    }

    /// Its place in that order.
    pub const fn index(self) -> usize {
        self.0 as usize
    }

    /// From 0 at the left.
    pub const fn column(self) -> usize {
        self.index() % Point::SIDE
    }

    /// From 0 at the top.
    pub const fn row(self) -> usize {
        self.index() / Point::SIDE
    }

    /// The point so many columns and rows away.
    #[inline]
    pub const fn offset(self, columns: isize, rows: isize) -> Option<Point> {
        Point::new(self.column().wrapping_add_signed(columns), self.row().wrapping_add_signed(rows))
    }

    /// The point so many steps along a line.
    #[inline]
    pub const fn step(self, direction: Direction, steps: isize) -> Option<Point> {
        match direction {
            Direction::Across => self.offset(steps, 0),
            Direction::Down => self.offset(0, steps),
            Direction::Falling => self.offset(steps, steps),
            Direction::Rising => self.offset(steps, -steps),
        }
    }

    /// The other points of a line that are at most `reach` steps away.
    #[inline]
    pub fn along(self, direction: Direction, reach: isize) -> impl Iterator<Item = Point> {
        let steps = (-reach..reach + 1).filter(|&steps| steps != 0);
        steps.filter_map(move |steps| self.step(direction, steps))
    }

    /// Its image in one of the board's eight symmetries.
    pub fn transformed(self, Symmetry(bits): Symmetry) -> Point {
        let flip =
            |line: usize, bit: u8| if bits & bit == 0 { line } else { Point::SIDE - 1 - line };
        let column = flip(self.column(), 1);
        let row = flip(self.row(), 2);
        let (column, row) = if bits & 4 == 0 { (column, row) } else { (row, column) };
        Point((row * Point::SIDE + column) as u8)
    }
}

/// The text is not a point.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[error("expected a point like H8, with columns A-O and rows 1-15")]
pub struct ParsePointError;

impl FromStr for Point {
    type Err = ParsePointError;

    fn from_str(text: &str) -> Result<Point, ParsePointError> {
        let read = |(letter, digits): (&str, &str)| {
            let column = letter.as_bytes()[0].to_ascii_uppercase().checked_sub(b'A')?;
            let rank = digits.parse().ok().filter(|_| !digits.starts_with('+'))?;
            Point::new(column.into(), Point::SIDE.checked_sub(rank)?)
        };
        text.trim().split_at_checked(1).and_then(read).ok_or(ParsePointError)
    }
}

/// A bitboard. As an iterator it gives its points in order.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, bytemuck::Pod, bytemuck::Zeroable)]
#[repr(C)]
pub struct PointSet([u64; 4]);

impl PointSet {
    const ALL: PointSet = PointSet([!0, !0, !0, (1 << (Point::COUNT % 64)) - 1]);

    /// Whether `point` is in it.
    #[inline]
    pub fn contains(&self, point: Point) -> bool {
        self.0[point.index() / 64] >> (point.index() % 64) & 1 != 0
    }

    /// Puts `point` in, or takes it out.
    #[inline]
    pub fn set(&mut self, point: Point, is_in: bool) {
        let word = &mut self.0[point.index() / 64];
        let bit = point.index() % 64;
        *word = *word & !(1 << bit) | u64::from(is_in) << bit;
    }

    /// Whether it has no point.
    #[inline]
    pub fn is_empty(&self) -> bool {
        self.0 == [0; 4]
    }
}

impl Iterator for PointSet {
    type Item = Point;

    #[inline]
    fn next(&mut self) -> Option<Point> {
        let (index, word) = self.0.iter_mut().enumerate().find(|(_, word)| **word != 0)?;
        let bit = word.trailing_zeros() as usize;
        *word &= *word - 1;
        Some(Point((64 * index + bit) as u8))
    }
}

impl FromIterator<Point> for PointSet {
    fn from_iter<I: IntoIterator<Item = Point>>(points: I) -> PointSet {
        let mut set = PointSet::default();
        points.into_iter().for_each(|point| set.set(point, true));
        set
    }
}

impl BitOr for PointSet {
    type Output = PointSet;

    #[inline]
    fn bitor(self, other: PointSet) -> PointSet {
        PointSet(std::array::from_fn(|word| self.0[word] | other.0[word]))
    }
}

impl BitAnd for PointSet {
    type Output = PointSet;

    fn bitand(self, other: PointSet) -> PointSet {
        PointSet(std::array::from_fn(|word| self.0[word] & other.0[word]))
    }
}

impl Not for PointSet {
    type Output = PointSet;

    #[inline]
    fn not(self) -> PointSet {
        PointSet(self.0.map(Not::not)) & PointSet::ALL
    }
}
