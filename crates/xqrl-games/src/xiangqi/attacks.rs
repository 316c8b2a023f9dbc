//! Tables of where each piece can go.

use std::array;
use std::sync::LazyLock;

use super::bitboard::Bitboard;
use super::{Kind, Piece, RED, Square};
use crate::Side;

const STRAIGHT: [(isize, isize); 4] = [(0, 1), (0, -1), (1, 0), (-1, 0)];
const DIAGONAL: [(isize, isize); 4] = [(1, 1), (1, -1), (-1, 1), (-1, -1)];

pub(super) static ATTACKS: LazyLock<Box<Attacks>> = LazyLock::new(|| Box::new(Attacks::new()));

type BySquare<T> = [T; Square::COUNT];

/// Squares that a horse or an elephant reaches if one square on the way is empty.
#[derive(Clone, Copy)]
pub(super) struct Leap {
    pub gate: Square,
    pub targets: Bitboard,
}

/// What a chariot and a cannon reach along one line, a bit a square.
#[derive(Clone, Copy, Default)]
struct Slide {
    chariot: u16,
    cannon: u16,
    /// Past the first piece, as far as the second.
    screened: u16,
}

pub(super) struct Attacks {
    pub king: [BySquare<Bitboard>; 2],
    pub advisor: [BySquare<Bitboard>; 2],
    soldier: [BySquare<Bitboard>; 2],
    elephant: BySquare<[Leap; 4]>,
    horse: BySquare<[Leap; 4]>,
    /// The squares from which a horse attacks this one, by the leg that must be empty.
    pub horse_origins: BySquare<[Leap; 4]>,
    /// The squares a horse's leap away, and an elephant's, whatever stands between.
    pub horse_ring: BySquare<Bitboard>,
    elephant_ring: BySquare<Bitboard>,
    /// The squares from which a side's soldier attacks this one.
    pub soldier_origins: [BySquare<Bitboard>; 2],
    /// The row and the column through a square, without it.
    pub lines: BySquare<Bitboard>,
    /// By place on a line and the line's occupancy. A row is a column with its last square empty.
    slides: Vec<[Slide; 1 << Square::ROWS]>,
    /// A row's bits, as squares of row 0.
    spread: [Bitboard; 1 << Square::COLUMNS],
}

impl Attacks {
    fn new() -> Attacks {
        let soldier = Side::BOTH.map(|side| by_square(|from| soldier_steps(side, from)));
        let steps = |kind, directions: [(isize, isize); 4]| {
            Side::BOTH.map(|side| {
                let targets = |from| around(from, &directions);
                let allowed = |&to: &Square| Piece { side, kind }.can_stand_on(to);
                by_square(|from| targets(from).filter(allowed).collect())
            })
        };
        let elephant = by_square(|from| DIAGONAL.map(|way| elephant_leap(from, way)));
        let horse = by_square(|from| {
            STRAIGHT
                .map(|(c, r)| leap(from, (c, r), &[(2 * c + r, 2 * r + c), (2 * c - r, 2 * r - c)]))
        });
        Attacks {
            king: steps(Kind::King, STRAIGHT),
            advisor: steps(Kind::Advisor, DIAGONAL),
            soldier,
            elephant,
            horse,
            horse_ring: horse.map(|leaps| open_leaps(&leaps, Bitboard::EMPTY)),
            elephant_ring: elephant.map(|leaps| open_leaps(&leaps, Bitboard::EMPTY)),
            horse_origins: by_square(|to| {
                DIAGONAL.map(|(c, r)| leap(to, (c, r), &[(2 * c, r), (c, 2 * r)]))
            }),
            soldier_origins: soldier.map(|steps| {
                by_square(|to| {
                    Square::all().filter(|from| steps[from.index()].contains(to)).collect()
                })
            }),
            lines: by_square(|a| {
                let aligned = |b: &Square| (a.column() == b.column()) != (a.row() == b.row());
                Square::all().filter(aligned).collect()
            }),
            slides: (0..Square::ROWS)
                .map(|place| array::from_fn(|occupied| slide(place, occupied)))
                .collect(),
            spread: array::from_fn(|bits| {
                let columns = (0..Square::COLUMNS).filter(|column| bits >> column & 1 == 1);
                columns.filter_map(|column| Square::new(column, 0)).collect()
            }),
        }
    }

    /// Where `piece` can move or capture from `from`, whoever stands there.
    /// `row_bits` is the occupancy of its row, a bit a column.
    #[inline(always)]
    pub fn targets(
        &self,
        piece: Piece,
        from: Square,
        occupied: Bitboard,
        row_bits: u16,
    ) -> Bitboard {
        let side = piece.side.index();
        let at = from.index();
        match piece.kind {
            Kind::King => self.king[side][at],
            Kind::Advisor => self.advisor[side][at],
            Kind::Soldier => self.soldier[side][at],
            Kind::Elephant => open_leaps(&self.elephant[at], occupied),
            Kind::Horse => open_leaps(&self.horse[at], occupied),
            Kind::Chariot => self.sliding(from, occupied, row_bits, |slide| slide.chariot),
            Kind::Cannon => self.sliding(from, occupied, row_bits, |slide| slide.cannon),
        }
    }

    /// Those of `horses` that attack `target`.
    #[inline(always)]
    pub fn horses_attacking(
        &self,
        target: Square,
        horses: Bitboard,
        occupied: Bitboard,
    ) -> Bitboard {
        let near = horses & self.horse_ring[target.index()];
        if near.is_empty() {
            near
        } else {
            near & open_leaps(&self.horse_origins[target.index()], occupied)
        }
    }

    /// Those of `elephants` that attack `target`.
    #[inline(always)]
    pub fn elephants_attacking(
        &self,
        target: Square,
        elephants: Bitboard,
        occupied: Bitboard,
    ) -> Bitboard {
        let near = elephants & self.elephant_ring[target.index()];
        if near.is_empty() {
            near
        } else {
            near & open_leaps(&self.elephant[target.index()], occupied)
        }
    }

    /// The squares of `from`'s row and column with no piece between, and those with one.
    #[inline(always)]
    pub fn lines_from(&self, from: Square, occupied: Bitboard, row_bits: u16) -> [Bitboard; 2] {
        [
            self.sliding(from, occupied, row_bits, |slide| slide.chariot),
            self.sliding(from, occupied, row_bits, |slide| slide.screened),
        ]
    }

    #[inline(always)]
    fn sliding(
        &self,
        from: Square,
        occupied: Bitboard,
        row_bits: u16,
        reach: impl Fn(Slide) -> u16,
    ) -> Bitboard {
        let column = from.column();
        let row = from.row();
        let top = column * Square::ROWS;
        let column_bits = (occupied.0 >> top) as usize % (1 << Square::ROWS);
        let vertical = reach(self.slides[row][column_bits]);
        let horizontal = reach(self.slides[column][usize::from(row_bits)]);
        let horizontal = self.spread[usize::from(horizontal) % (1 << Square::COLUMNS)];
        Bitboard(u128::from(vertical) << top | horizontal.0 << row)
    }

    /// The squares strictly between two that share a row or a column.
    #[inline]
    pub fn between(&self, a: Square, b: Square) -> Bitboard {
        let low = Bitboard::of(a.min(b)).0;
        let high = Bitboard::of(a.max(b)).0;
        self.lines[a.index()] & self.lines[b.index()] & Bitboard(high - low)
    }
}

#[inline(always)]
pub(super) fn open_leaps(leaps: &[Leap; 4], occupied: Bitboard) -> Bitboard {
    let open =
        |leap: &Leap| if occupied.contains(leap.gate) { Bitboard::EMPTY } else { leap.targets };
    leaps.iter().fold(Bitboard::EMPTY, |targets, leap| targets | open(leap))
}

fn by_square<T>(entry: impl Fn(Square) -> T) -> BySquare<T> {
    array::from_fn(|index| entry(Square::from_index(index)))
}

fn around(from: Square, offsets: &[(isize, isize)]) -> Bitboard {
    offsets.iter().filter_map(|&(columns, rows)| from.offset(columns, rows)).collect()
}

fn leap(from: Square, gate: (isize, isize), targets: &[(isize, isize)]) -> Leap {
    // A gate off the board has its targets off the board too.
    Leap { gate: from.offset(gate.0, gate.1).unwrap_or(from), targets: around(from, targets) }
}

fn elephant_leap(from: Square, (columns, rows): (isize, isize)) -> Leap {
    let Leap { gate, targets } = leap(from, (columns, rows), &[(2 * columns, 2 * rows)]);
    let same_bank = |to: &Square| to.is_across_river(RED) == from.is_across_river(RED);
    Leap { gate, targets: targets.filter(same_bank).collect() }
}

fn soldier_steps(side: Side, from: Square) -> Bitboard {
    let forward = (0, if side == RED { -1 } else { 1 });
    let sideways = if from.is_across_river(side) { &[(1, 0), (-1, 0)][..] } else { &[] };
    around(from, &[forward]) | around(from, sideways)
}

fn slide(place: usize, occupied: usize) -> Slide {
    let mut slide = Slide::default();
    for direction in [-1, 1] {
        let ray = (1..).map(|steps| place.wrapping_add_signed(direction * steps));
        let mut screens = 0;
        for square in ray.take_while(|&square| square < Square::ROWS) {
            let is_occupied = occupied >> square & 1 == 1;
            if screens == 0 {
                slide.chariot |= 1 << square;
            }
            if screens == usize::from(is_occupied) {
                slide.cannon |= 1 << square;
            }
            if screens == 1 {
                slide.screened |= 1 << square;
            }
            screens += usize::from(is_occupied);
        }
    }
    slide
}
