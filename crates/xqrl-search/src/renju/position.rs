//! Renju as alpha-beta needs it.

use xqrl_games::Game;
use xqrl_games::renju::{Point, PointSet, Renju, Threat};

use super::patterns::Patterns;
use crate::alphabeta::{Position, Verdict};

/// A prospect with this many points makes at least a three, so a far point can be worth a look.
const WORTH_A_LOOK: u8 = 4;

/// The positions from the root to the present one.
#[derive(Clone)]
pub struct SearchBoard(Vec<Patterns>);

impl SearchBoard {
    fn now(&self) -> &Patterns {
        self.0.last().expect("the root is never taken back")
    }

    fn push(&mut self) -> &mut Patterns {
        self.0.extend_from_within(self.0.len() - 1..);
        self.0.last_mut().expect("one was just added")
    }

    /// Sets of moves, the most pressing first. Only the first that has a legal one is searched.
    fn candidates(&self) -> [&dyn Fn(&Patterns) -> PointSet; 6] {
        [
            &|now| now.own().fives,
            &|now| now.other().fives,
            // Only a point of that four stops it, and only a four of our own puts it off.
            &|now| match now.has_unstoppable_four(!now.mover) {
                true => now.other().fours | now.own().fours,
                false => PointSet::default(),
            },
            &|now| {
                let far = (now.board.empty() & !now.near()).filter(|&point| {
                    now.own().at(point).points.max(now.other().at(point).points) >= WORTH_A_LOOK
                });
                now.near() | far.collect()
            },
            &|now| now.board.empty() & PointSet::from_iter([Point::CENTRE]),
            &|now| now.board.empty(),
        ]
    }
}

impl Position for SearchBoard {
    type Game = Renju;
    type Weights = ();

    const TOKENS: usize = 2 * Point::COUNT;
    // With the three plies that a verdict sees, no win within seven is missed.
    const FULL_WIDTH_PLIES: usize = 4;
    // Wins by fours are long, and everything short of one would be searched in full.
    const SEEKS_QUICKEST_WIN: bool = false;
    // Fours are many, and mostly wasted.
    const EXTENDS_CHECKS: bool = false;

    fn of(game: &Renju) -> SearchBoard {
        SearchBoard(vec![Patterns::new(*game.board(), game.side_to_move())])
    }

    fn key(&self) -> u64 {
        self.now().key()
    }

    fn in_check(&self) -> bool {
        !self.now().other().fives.is_empty()
    }

    /// The mover's prospects count for more, since it can take one of them first.
    fn evaluate(&self, (): &()) -> i32 {
        self.now().own().points - self.now().other().points * 5 / 8
    }

    fn verdict(&self, _ply: usize) -> Option<Verdict> {
        self.now().verdict()
    }

    fn forced_win(&self) -> Option<u32> {
        self.now().win_by_fours()
    }

    fn moves(&self, only_gains: bool, mut visit: impl FnMut(Point)) {
        let now = self.now();
        for points in self.candidates().into_iter().filter(|_| !only_gains) {
            if points(now).filter(|&point| now.allows(point, now.mover)).map(&mut visit).count() > 0
            {
                return;
            }
        }
    }

    fn make(&mut self, point: Point) {
        self.push().play(point);
    }

    fn try_pass(&mut self) -> bool {
        let may_pass = self.now().other().unstoppable.is_empty();
        if may_pass {
            let next = self.push();
            next.mover = !next.mover;
        }
        may_pass
    }

    fn unmake(&mut self) {
        self.0.truncate(self.0.len() - 1);
    }

    /// Two threats at once nearly always win.
    fn gain(&self, point: Point) -> i32 {
        let prospect = self.now().own().at(point);
        let is_single = matches!(prospect.threat, Threat::Quiet | Threat::Three | Threat::Four);
        if is_single { 0 } else { prospect.points.into() }
    }

    fn promise(&self, point: Point) -> i32 {
        let now = self.now();
        300 * i32::from(now.own().at(point).points) + 200 * i32::from(now.other().at(point).points)
    }

    fn token(&self, point: Point) -> usize {
        self.now().mover.index() * Point::COUNT + point.index()
    }

    fn code(point: Point) -> u16 {
        1 + point.index() as u16
    }
}
