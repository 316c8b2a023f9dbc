//! What each move does, and what it leaves to both sides.

use xqrl_games::xiangqi::{Board, Due, Kind, Move, Repetition, Square, Threats, Verdict};

use super::position::PositionFacts;
use super::{KINDS, balance, gain};
use crate::feature::Feature;

pub(super) const MANY_ESCAPES: usize = 3;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(super) struct MoveFacts {
    /// The [`Kind::index`] of the piece that moves.
    pub kind: usize,
    pub captured: Option<Kind>,
    /// The rank reached, from the mover's side.
    pub rank: usize,
    /// How much closer to the enemy king the piece comes.
    pub approach: i32,
    pub exchange: i32,
    pub is_check: bool,
    /// The legal replies to a check, up to [`MANY_ESCAPES`]; after any other move, 1 if there is any.
    pub escapes: usize,
    /// What the opponent can then do.
    pub replies: Threats,
    /// What the mover could do if it moved again, unless the move loses by exchange.
    pub follow_ups: Option<Threats>,
    pub repetition: Option<Repetition>,
}

impl MoveFacts {
    /// `board` is left as it was.
    pub fn of(board: &mut Board, mv: Move, repetition: Option<Repetition>) -> MoveFacts {
        let mover = board.side_to_move();
        let kind = board.piece_at(mv.from).map_or(0, |piece| piece.kind.index());
        let (exchange, king) = (board.exchange(mv), board.king(!mover));
        let captured = board.make(mv);
        let is_check = board.in_check();
        let replies = board.threats(false);
        let escapes = match is_check {
            true => board.count_legal_up_to(MANY_ESCAPES),
            false => {
                (replies.gains[0] > 0 || replies.safe_checks > 0 || board.has_legal_move()).into()
            }
        };
        board.pass();
        let follow_ups = (exchange >= 0).then(|| board.threats(is_check));
        board.pass();
        board.unmake(mv, captured);
        MoveFacts {
            kind,
            captured: captured.map(|piece| piece.kind),
            rank: mv.to.rank(mover),
            approach: mv.from.distance(king) as i32 - mv.to.distance(king) as i32,
            exchange,
            is_check,
            escapes,
            replies,
            follow_ups,
            repetition,
        }
    }

    /// What it takes, less the opponent's best exchange anywhere.
    pub fn net_gain(&self) -> i32 {
        self.captured.map_or(0, Kind::worth) - self.replies.gains[0]
    }

    /// How the game ends with this move or the opponent's best reply, if it does. Mates and
    /// repetitions share this, so that a net that knows to avoid one avoids the other.
    pub fn verdict(&self) -> Option<Verdict> {
        match self.repetition {
            _ if self.escapes == 0 => Some(Verdict::Win),
            Some(Repetition { due: Due::Now, verdict, .. }) => Some(verdict),
            _ if self.replies.has_mate => Some(Verdict::Loss),
            Some(Repetition { due: Due::OnReply, verdict, .. }) => Some(verdict),
            _ => None,
        }
    }

    #[inline(always)]
    pub fn features(&self, before: &PositionFacts) -> [Feature; 16] {
        let MoveFacts { replies, repetition, .. } = *self;
        let [own, other] = before.threats;
        let follow_ups =
            self.follow_ups.unwrap_or(Threats { mobility: own.mobility, ..Threats::default() });
        let kind = Feature::of(self.kind, KINDS);
        let capture = Feature::flag(self.captured.is_some());
        let check = Feature::flag(self.is_check);
        let lead = Feature::signed_steps(before.lead, [150]);
        let verdict = |verdict: Option<Verdict>| {
            Feature::optional(verdict.map(|verdict| verdict as usize), 3)
        };
        let times = repetition.map_or(0, |repetition| repetition.times.into());
        let change = |after: usize, before: usize| after as i32 - before as i32;
        [
            kind * Feature::optional(self.captured.map(Kind::index), KINDS),
            kind * Feature::of(self.rank / 2, Square::ROWS / 2),
            kind * Feature::signed_steps(self.approach, [1]),
            balance(self.exchange) * capture * check,
            balance(self.net_gain()) * gain(other.gains[0]),
            gain(before.best_net_gain - self.net_gain()) * check,
            gain(follow_ups.gains[0]) * gain(replies.gains[0]),
            gain(follow_ups.gains[0] - own.gains[0]) * gain(follow_ups.gains[1]),
            gain(replies.gains[1]) * Feature::flag(follow_ups.has_mate),
            Feature::signed_steps(change(follow_ups.mobility, own.mobility), [1, 3, 5, 8]),
            Feature::signed_steps(change(replies.mobility, other.mobility), [1, 3, 6]),
            Feature::count(replies.safe_checks, 3) * Feature::count(follow_ups.safe_checks, 3),
            Feature::count(self.escapes, MANY_ESCAPES) * check,
            verdict(self.verdict()),
            verdict(repetition.map(|repetition| repetition.verdict))
                * Feature::count(times, 2)
                * lead,
            Feature::steps(before.clock.into(), [30, 60, 85]) * capture * lead,
        ]
    }
}
