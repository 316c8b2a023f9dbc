//! What a stone makes along all four lines together.

use super::Shape;

/// How forcing a stone is, weakest first.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Threat {
    /// It forces nothing.
    #[default]
    Quiet,
    /// It makes one open three.
    Three,
    /// It makes two.
    TwoThrees,
    /// It makes one four.
    Four,
    /// It makes a four and an open three.
    FourThree,
    /// It leaves two points that make a five.
    Unstoppable,
    /// It wins.
    Five,
}

/// What a stone on an empty point would do for one side.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Prospect {
    /// What it threatens, if it is no foul.
    pub threat: Threat,
    /// Whether it may be one; [`Board::foul`](super::Board::foul) decides.
    pub is_suspect: bool,
    /// How promising it is, by a rule of thumb.
    pub points: u8,
}

impl Prospect {
    /// From the shapes on the four lines. A side that `can_foul` gets little for a likely foul.
    #[inline]
    pub fn of(shapes: [Shape; 4], can_foul: bool) -> Prospect {
        let count = Shape::counter(shapes);
        let open_fours = count(Shape::OpenFour);
        let threes = count(Shape::OpenThree);
        let fours = count(Shape::Four) + open_fours + 2 * count(Shape::TwoFours);
        let twos = count(Shape::OpenTwo);
        let closed_threes = count(Shape::Three);
        let support = 3 * twos + 4 * closed_threes + count(Shape::Two);
        let (threat, points) = match (fours, threes) {
            _ if count(Shape::Five) > 0 => (Threat::Five, 250),
            _ if fours > 1 || open_fours > 0 => (Threat::Unstoppable, 120),
            (1, 1..) => (Threat::FourThree, 100),
            (1, 0) => (Threat::Four, 10 + 3 * support),
            (_, 2..) => (Threat::TwoThrees, 70),
            (_, 1) => (Threat::Three, 12 + 3 * support),
            _ => (Threat::Quiet, support + 2 * (twos + closed_threes).saturating_sub(1)),
        };
        let looks_foul = count(Shape::Overline) > 0 || fours > 1 || threes > 1;
        let is_suspect = can_foul && threat != Threat::Five && looks_foul;
        Prospect { threat, is_suspect, points: if is_suspect { 0 } else { points } }
    }
}
