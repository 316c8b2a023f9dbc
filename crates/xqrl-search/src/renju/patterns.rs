//! What a stone would make on each empty point, kept up to date move by move.

use std::sync::LazyLock;

use rand::RngExt;
use xqrl_games::renju::{Board, Direction, Point, PointSet, Prospect, Shape, Threat};
use xqrl_games::{Seed, Side};

/// A stone changes the shapes of the points this far along its lines.
const INFLUENCE: isize = 5;

/// Zobrist keys by side and point; the last of each is for that side's turn.
static KEYS: LazyLock<[[u64; Point::COUNT + 1]; 2]> =
    LazyLock::new(|| Seed::new(15).random().random());

/// The points at most two rows and two columns from each point.
static NEIGHBOURS: LazyLock<Vec<PointSet>> = LazyLock::new(|| {
    let around = |point: Point| (0..25).filter_map(move |n| point.offset(n % 5 - 2, n / 5 - 2));
    Point::all().map(|point| around(point).collect()).collect()
});

/// One side's threats.
#[derive(Clone, Copy)]
pub(super) struct Threats {
    shapes: [[Shape; 4]; Point::COUNT],
    prospects: [Prospect; Point::COUNT],
    /// The sum of the prospects' points.
    pub points: i32,
    /// The points that make a five, those that make an unstoppable four, and those that make any four.
    pub fives: PointSet,
    pub unstoppable: PointSet,
    pub fours: PointSet,
}

impl Threats {
    pub fn at(&self, point: Point) -> Prospect {
        self.prospects[point.index()]
    }

    #[inline]
    fn set(&mut self, point: Point, prospect: Prospect) {
        let old = std::mem::replace(&mut self.prospects[point.index()], prospect);
        self.points += i32::from(prospect.points) - i32::from(old.points);
        if prospect.threat.max(old.threat) >= Threat::Four {
            self.fives.set(point, prospect.threat == Threat::Five);
            self.unstoppable.set(point, prospect.threat == Threat::Unstoppable);
            self.fours.set(point, prospect.threat >= Threat::Four);
        }
    }
}

/// A position. It is small enough that a move is taken back by keeping a copy.
#[derive(Clone, Copy)]
pub(super) struct Patterns {
    pub board: Board,
    pub mover: Side,
    /// Whether the side that has just moved has five in a row.
    pub is_won: bool,
    threats: [Threats; 2],
    near: PointSet,
    stones_key: u64,
}

impl Patterns {
    pub fn new(board: Board, mover: Side) -> Patterns {
        let threats = Side::BOTH.map(|side| {
            let mut threats = Threats {
                shapes: [Default::default(); Point::COUNT],
                prospects: [Prospect::default(); Point::COUNT],
                points: 0,
                fives: PointSet::default(),
                unstoppable: PointSet::default(),
                fours: PointSet::default(),
            };
            for point in board.empty() {
                threats.shapes[point.index()] = board.shapes(point, side);
                threats.set(point, board.prospect(point, side));
            }
            threats
        });
        let near = PointSet::default();
        let stones_key = u64::from(board.rules().freestyle);
        let mut patterns = Patterns { board, mover, is_won: false, threats, near, stones_key };
        for side in Side::BOTH {
            board.stones(side).for_each(|stone| patterns.note(stone, side));
        }
        patterns
    }

    pub fn key(&self) -> u64 {
        self.stones_key ^ KEYS[self.mover.index()][Point::COUNT]
    }

    pub fn own(&self) -> &Threats {
        &self.threats[self.mover.index()]
    }

    pub fn other(&self) -> &Threats {
        &self.threats[(!self.mover).index()]
    }

    /// The empty points near a stone.
    pub fn near(&self) -> PointSet {
        self.near & self.board.empty()
    }

    /// Whether `side` may play an empty point.
    pub fn allows(&self, point: Point, side: Side) -> bool {
        !self.threats[side.index()].at(point).is_suspect || self.board.foul(point, side).is_none()
    }

    /// Whether `side` has a legal move that leaves two points that make a five.
    pub fn has_unstoppable_four(&self, side: Side) -> bool {
        { self.threats[side.index()].unstoppable }.any(|point| self.allows(point, side))
    }

    pub fn play(&mut self, stone: Point) {
        self.is_won = self.own().fives.contains(stone);
        self.board.toggle(stone, self.mover);
        self.note(stone, self.mover);
        self.mover = !self.mover;
        let empty = self.board.empty();
        for (side, threats) in Side::BOTH.into_iter().zip(&mut self.threats) {
            threats.set(stone, Prospect::default());
            for direction in Direction::ALL {
                let line = stone.along(direction, INFLUENCE);
                for point in line.filter(|&point| empty.contains(point)) {
                    let shape = self.board.shape(point, side, direction);
                    let shapes = &mut threats.shapes[point.index()];
                    if std::mem::replace(&mut shapes[direction as usize], shape) != shape {
                        let prospect = Prospect::of(*shapes, self.board.can_foul(side));
                        threats.set(point, prospect);
                    }
                }
            }
        }
    }

    fn note(&mut self, stone: Point, side: Side) {
        self.near = self.near | NEIGHBOURS[stone.index()];
        self.stones_key ^= KEYS[side.index()][stone.index()];
    }
}

#[cfg(test)]
mod tests {
    use xqrl_games::Game;
    use xqrl_games::renju::{Renju, Rules};

    use super::*;

    #[test]
    fn updating_gives_what_starting_afresh_does() {
        for seed in 0..6 {
            let mut game = Renju::new(Rules { freestyle: seed == 0 });
            let mut updated = Patterns::new(*game.board(), game.side_to_move());
            game.play_randomly(120, &mut Seed::new(seed).random());
            game.moves().iter().for_each(|&stone| updated.play(stone));
            let summary = |patterns: Patterns| {
                let sides = patterns
                    .threats
                    .map(|c| (c.prospects, c.points, c.fives, c.unstoppable, c.fours));
                (patterns.key(), patterns.near(), sides)
            };
            let afresh = Patterns::new(*game.board(), game.side_to_move());
            assert_eq!(summary(updated), summary(afresh));
        }
    }
}
