//! What a stone makes along one line, looked up by the ten points around it.

use std::sync::LazyLock;

/// Points on each side of the centre: a five reaches four away, and the fifth tells an overline.
pub(super) const REACH: usize = 5;
const CENTRE: u32 = 1 << REACH;
const WIDTH: usize = 2 * REACH + 1;
pub(super) const WINDOW: u32 = (1 << WIDTH) - 1;

/// What a stone makes along one line, weakest first. Each is one move from the next of its kind,
/// and an open one leads to a four that cannot be stopped.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Shape {
    /// Nothing yet.
    #[default]
    Nothing,
    /// Six or more in a row, where that does not win.
    Overline,
    /// One move from a [`Shape::Three`].
    Two,
    /// One move from a [`Shape::OpenThree`].
    OpenTwo,
    /// One move from a [`Shape::Four`].
    Three,
    /// One move from a [`Shape::OpenFour`], whether or not that move is forbidden.
    OpenThree,
    /// One point makes a five.
    Four,
    /// Two different fours on this line, where that is a foul.
    TwoFours,
    /// Two points make a five.
    OpenFour,
    /// A win.
    Five,
}

/// The shapes of every window, under one rule for overlines.
struct Table {
    is_exact: bool,
    shapes: Vec<Option<Shape>>,
}

/// A window's bits, less the centre's, read as the digits of a number in base 3.
static TERNARY: [u16; 1 << WIDTH] = {
    let mut numbers = [0; 1 << WIDTH];
    let mut bits = 1_usize;
    while bits < numbers.len() {
        let lowest = bits.trailing_zeros();
        let digit = match lowest as usize {
            ..REACH => 3_u16.pow(lowest),
            REACH => 0,
            _ => 3_u16.pow(lowest - 1),
        };
        numbers[bits] = numbers[bits & (bits - 1)] + digit;
        bits += 1;
    }
    numbers
};

static TABLES: LazyLock<[Vec<Shape>; 2]> = LazyLock::new(|| [false, true].map(Table::build));

#[inline]
fn index(own: u32, blocked: u32) -> usize {
    usize::from(TERNARY[own as usize]) + 2 * usize::from(TERNARY[blocked as usize])
}

impl Shape {
    /// Tells how many of a point's four shapes are of a kind.
    #[inline]
    pub(super) fn counter(shapes: [Shape; 4]) -> impl Fn(Shape) -> u8 {
        // Four bits for each kind.
        let counts: u64 = shapes.iter().map(|&shape| 1 << (4 * shape as u32)).sum();
        move |shape| (counts >> (4 * shape as u32) & 0xF) as u8
    }

    /// The shape of a stone at the centre of a window of `own` stones and `blocked` points.
    /// With `is_exact`, only exactly five win.
    #[inline]
    pub(super) fn of(own: u32, blocked: u32, is_exact: bool) -> Shape {
        TABLES[usize::from(is_exact)][index(own, blocked)]
    }
}

impl Table {
    fn build(is_exact: bool) -> Vec<Shape> {
        let mut table = Table { is_exact, shapes: vec![None; 3_usize.pow(WIDTH as u32 - 1)] };
        // Filling a window in every way reaches every window with the same blocked points.
        for blocked in (0..=WINDOW).filter(|blocked| blocked & CENTRE == 0) {
            table.shape(CENTRE, blocked);
        }
        table.shapes.into_iter().map(|shape| shape.expect("every window was reached")).collect()
    }

    fn shape(&mut self, own: u32, blocked: u32) -> Shape {
        if let Some(shape) = self.shapes[index(own, blocked)] {
            return shape;
        }
        let mut fives = 0_u32;
        let mut best = Shape::Nothing;
        for point in (0..WIDTH).map(|bit| 1 << bit).filter(|point| (own | blocked) & point == 0) {
            match self.shape(own | point, blocked) {
                Shape::Five => fives |= point,
                Shape::TwoFours => {}
                next => best = best.max(next),
            }
        }
        let run = (own >> REACH).trailing_ones() + (own << (32 - REACH)).leading_ones();
        let is_straight = fives & fives >> 5 != 0;
        let shape = match (run, fives.count_ones(), best) {
            (6.., ..) if self.is_exact => Shape::Overline,
            (5.., ..) => Shape::Five,
            (_, 2.., _) if self.is_exact && !is_straight => Shape::TwoFours,
            (_, 2.., _) => Shape::OpenFour,
            (_, 1, _) => Shape::Four,
            (.., Shape::OpenFour) => Shape::OpenThree,
            (.., Shape::Four) => Shape::Three,
            (.., Shape::OpenThree) => Shape::OpenTwo,
            (.., Shape::Three) => Shape::Two,
            _ => Shape::Nothing,
        };
        self.shapes[index(own, blocked)] = Some(shape);
        shape
    }
}

#[cfg(test)]
mod tests {
    use super::Shape::{self, *};

    #[test]
    fn lines_by_hand() {
        for (line, exact, loose) in [
            ("...xx*xx...", Five, Five),
            ("..xxx*xx...", Overline, Five),
            ("...xx*x....", OpenFour, OpenFour),
            ("x.xxx*.....", Four, OpenFour),
            ("..x.x*x.x..", TwoFours, OpenFour),
            ("..oxx*x....", Four, Four),
            ("..x.x*.....", OpenThree, OpenThree),
            ("..o.x*x.o..", Three, Three),
            ("..x..*.....", OpenTwo, OpenTwo),
            ("..oxx*xo...", Nothing, Nothing),
        ] {
            let bits = |glyph| line.match_indices(glyph).map(|(at, _)| 1 << at).sum();
            let shapes = [true, false].map(|is_exact| Shape::of(bits('x'), bits('o'), is_exact));
            assert_eq!(shapes, [exact, loose], "{line}");
        }
    }
}
