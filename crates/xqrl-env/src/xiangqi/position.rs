//! What holds for the whole board, which a small tower could not add up.

use xqrl_games::xiangqi::{Board, History, Kind, Threats, Verdict};

use super::moves::MoveFacts;
use super::{KINDS, balance, gain};
use crate::Encoding;
use crate::feature::{Feature, Table};

/// What both sides threaten before the move.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(super) struct Tension {
    pub in_check: bool,
    /// The mover's first.
    pub threats: [Threats; 2],
}

impl Tension {
    /// `board` is left as it was.
    pub fn of(board: &mut Board) -> Tension {
        let in_check = board.in_check();
        let own = board.threats(board.occupied(), false);
        board.pass();
        let threats = [own, board.threats(board.occupied(), in_check)];
        board.pass();
        Tension { in_check, threats }
    }
}

/// Pairs have the mover's first.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(super) struct PositionFacts {
    /// By [`Kind::index`].
    pub pieces: [[usize; KINDS]; 2],
    pub lead: i32,
    pub tension: Tension,
    /// See [`History::clock`].
    pub clock: u8,
    /// The best [`MoveFacts::net_gain`] of the moves that do not lose at once, or 0 if all do.
    pub best_net_gain: i32,
    /// The best of the moves' verdicts, where having none is better than a draw.
    pub verdict: Option<Verdict>,
}

impl PositionFacts {
    pub fn of(board: &Board, tension: Tension, history: &History, moves: &[MoveFacts]) -> Self {
        let mover = board.side_to_move();
        let count = |side| Kind::ALL.map(|kind| (board.of_side(side) & board.of_kind(kind)).len());
        let playable = moves.iter().filter(|facts| facts.verdict() != Some(Verdict::Loss));
        let mut verdicts = [Some(Verdict::Win), None, Some(Verdict::Draw)].into_iter();
        let best = verdicts.find(|&verdict| moves.iter().any(|facts| facts.verdict() == verdict));
        let pieces = [mover, !mover].map(count);
        let lead = board.material_lead(mover);
        let best_net_gain = playable.map(MoveFacts::net_gain).max().unwrap_or(0);
        let verdict = best.unwrap_or(Some(Verdict::Loss));
        PositionFacts { pieces, lead, tension, clock: history.clock, best_net_gain, verdict }
    }

    pub fn features(&self, table: &mut Table<'_>) {
        let [own, other] = self.tension.threats;
        let pieces = |kind: Kind, most| {
            let [own, other] = self.pieces.map(|pieces| Feature::count(pieces[kind.index()], most));
            own * other
        };
        let settled_lead = self.lead + self.best_net_gain;
        let tactical = [
            pieces(Kind::Chariot, 2),
            pieces(Kind::Cannon, 2),
            pieces(Kind::Horse, 2),
            pieces(Kind::Advisor, 2),
            pieces(Kind::Elephant, 2),
            pieces(Kind::Soldier, 5),
            Feature::signed_steps(settled_lead, [50, 150, 250, 400, 600, 850, 1200, 1800]),
            balance(self.best_net_gain),
            gain(own.gains[0]) * gain(other.gains[0]),
            Feature::count(own.safe_checks, 2) * Feature::count(other.safe_checks, 2),
            Feature::signed_steps(own.mobility as i32 - other.mobility as i32, [3, 7, 13, 21]),
            Feature::optional(self.verdict.map(|verdict| verdict as usize), 3)
                * Feature::flag(self.tension.in_check)
                * Feature::flag(other.has_mate),
            Feature::steps(self.clock.into(), [10, 20, 35, 50, 70, 85, 95]),
        ];
        table.add(Encoding::Tactical, tactical);
    }
}
