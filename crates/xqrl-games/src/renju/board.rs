use super::shape::{REACH, WINDOW};
use super::{BLACK, Direction, Point, PointSet, Prospect, Rules, Shape};
use crate::Side;

/// Lines in one direction; the diagonals are the most.
const LINES: usize = 2 * Point::SIDE - 1;

/// The points of each line that lie off the board.
static WALLS: [[u32; LINES]; 4] = {
    let mut walls = [[!0; LINES]; 4];
    let mut index = 0;
    while index < 4 * Point::COUNT {
        let point = Point::new(index / 4 % Point::SIDE, index / 4 / Point::SIDE).unwrap();
        let (line, place) = locate(point, Direction::ALL[index % 4]);
        walls[index % 4][line] &= !(1 << (place + REACH));
        index += 1;
    }
    walls
};

/// A point's line in one direction, and its place on that line.
#[inline]
const fn locate(point: Point, direction: Direction) -> (usize, usize) {
    let column = point.column();
    let row = point.row();
    match direction {
        Direction::Across => (row, column),
        Direction::Down => (column, row),
        Direction::Falling => (Point::SIDE - 1 + column - row, column),
        Direction::Rising => (column + row, column),
    }
}

/// The stones, and the rules that say what they make.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Board {
    rules: Rules,
    stones: [PointSet; 2],
    /// The same by side, direction and line, so that a window is one shift away.
    lines: [[[u16; LINES]; 4]; 2],
}

impl Board {
    /// An empty board.
    pub fn new(rules: Rules) -> Board {
        Board { rules, stones: Default::default(), lines: Default::default() }
    }

    /// The rules that it is judged by.
    pub fn rules(&self) -> Rules {
        self.rules
    }

    /// One side's stones.
    pub fn stones(&self, side: Side) -> PointSet {
        self.stones[side.index()]
    }

    /// The points without a stone.
    #[inline]
    pub fn empty(&self) -> PointSet {
        !(self.stones[0] | self.stones[1])
    }

    /// Whose stone is on `point`.
    pub fn stone_at(&self, point: Point) -> Option<Side> {
        Side::BOTH.into_iter().find(|&side| self.stones(side).contains(point))
    }

    /// Puts a stone on an empty point, or takes that stone off again.
    #[inline]
    pub fn toggle(&mut self, point: Point, side: Side) {
        let stones = &mut self.stones[side.index()];
        stones.set(point, !stones.contains(point));
        for direction in Direction::ALL {
            let (line, place) = locate(point, direction);
            self.lines[side.index()][direction as usize][line] ^= 1 << place;
        }
    }

    /// Whether `side` is bound by the fouls, and needs exactly five.
    #[inline]
    pub fn can_foul(&self, side: Side) -> bool {
        side == BLACK && !self.rules.freestyle
    }

    /// What a stone of `side` on `point` makes along one line, whether or not it is there yet.
    #[inline(always)]
    pub fn shape(&self, point: Point, side: Side, direction: Direction) -> Shape {
        let (line, place) = locate(point, direction);
        let stones =
            |side: Side| u32::from(self.lines[side.index()][direction as usize][line]) << REACH;
        let blocked = stones(!side) | WALLS[direction as usize][line];
        Shape::of(stones(side) >> place & WINDOW, blocked >> place & WINDOW, self.can_foul(side))
    }

    /// The same along all four.
    #[inline]
    pub fn shapes(&self, point: Point, side: Side) -> [Shape; 4] {
        // `map` would not be inlined, and each direction then not be known.
        let [a, b, c, d] = Direction::ALL;
        [
            self.shape(point, side, a),
            self.shape(point, side, b),
            self.shape(point, side, c),
            self.shape(point, side, d),
        ]
    }

    /// What those shapes come to.
    pub fn prospect(&self, point: Point, side: Side) -> Prospect {
        Prospect::of(self.shapes(point, side), self.can_foul(side))
    }

    /// Whether a stone of `side` on `point` is part of a winning five.
    pub fn makes_five(&self, point: Point, side: Side) -> bool {
        self.shapes(point, side).contains(&Shape::Five)
    }

    /// The empty points that `side` may play, in order.
    pub fn playable(&self, side: Side) -> impl Iterator<Item = Point> {
        self.empty().filter(move |&point| self.foul(point, side).is_none())
    }
}
