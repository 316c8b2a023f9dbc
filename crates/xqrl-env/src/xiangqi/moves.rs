//! What each move does, and what it leaves to both sides.

use xqrl_games::xiangqi::{Bitboard, Board, Due, Kind, Move, Repetition, Square, Threats, Verdict};

use super::position::{PositionFacts, Tension};
use super::{KINDS, balance, gain};
use crate::Encoding;
use crate::feature::{Feature, Table};

pub(super) const MANY_ESCAPES: usize = 3;
/// A side with more moves than this, pins aside, is taken not to be stalemated.
const MOST_PINNED_MOVES: usize = 16;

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
    /// How many more squares the piece can then go to.
    pub mobility_gain: i32,
    /// What the opponent can then do. For a [blunder](MoveFacts::of) it is only a guess.
    pub replies: Threats,
    /// What this piece, and those that could check before, could do if the mover went again;
    /// nothing if the move loses by exchange.
    pub follow_ups: Threats,
    pub repetition: Option<Repetition>,
}

impl MoveFacts {
    /// To save time, a blunder is not played out: a move that loses more than a soldier by
    /// exchange, gives no check, and has no check or mate to meet. `board` is left as it was.
    pub fn of(
        board: &mut Board,
        before: &Tension,
        mv: Move,
        repetition: Option<Repetition>,
    ) -> MoveFacts {
        let piece = board.piece_at(mv.from).expect("a legal move starts on a piece");
        let [own, other] = before.threats;
        let king = board.king(!piece.side);
        let exchange = board.exchange(mv);
        let mobility = board.mobility(piece, mv.from);
        let captured = board.make(mv);
        let is_check = board.in_check();
        let mut facts = MoveFacts {
            kind: piece.kind.index(),
            captured: captured.map(|piece| piece.kind),
            rank: mv.to.rank(piece.side),
            approach: mv.from.distance(king) as i32 - mv.to.distance(king) as i32,
            exchange,
            is_check,
            mobility_gain: board.mobility(piece, mv.to) as i32 - mobility as i32,
            repetition,
            ..MoveFacts::default()
        };
        if exchange < -Kind::Soldier.worth() && !(is_check || before.in_check || other.has_mate) {
            let loss = other.gains[0].max(facts.captured.map_or(0, Kind::worth) - exchange);
            facts.replies = Threats { gains: [loss, 0], ..other };
            facts.escapes = 1;
        } else {
            facts.replies = board.threats(board.occupied(), false);
            facts.escapes = if is_check {
                board.count_legal_up_to(MANY_ESCAPES)
            } else {
                (facts.replies.mobility > MOST_PINNED_MOVES || board.has_legal_move()).into()
            };
        }
        if exchange >= 0 {
            board.pass();
            facts.follow_ups = board.threats(own.can_check | Bitboard::of(mv.to), is_check);
            board.pass();
        }
        board.unmake(mv, captured);
        facts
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
    pub fn features(&self, before: &PositionFacts, table: &mut Table<'_>) {
        let MoveFacts { replies, follow_ups, repetition, .. } = *self;
        let [own, other] = before.tension.threats;
        let kind = Feature::of(self.kind, KINDS);
        let capture = Feature::flag(self.captured.is_some());
        let check = Feature::flag(self.is_check);
        let lead = Feature::signed_steps(before.lead, [150]);
        let verdict = |verdict: Option<Verdict>| {
            Feature::optional(verdict.map(|verdict| verdict as usize), 3)
        };
        let times = repetition.map_or(0, |repetition| repetition.times.into());
        let tactical = [
            kind * Feature::optional(self.captured.map(Kind::index), KINDS),
            kind * Feature::of(self.rank / 2, Square::ROWS / 2),
            kind * Feature::signed_steps(self.approach, [1]),
            balance(self.exchange) * capture * check,
            balance(self.net_gain()) * gain(other.gains[0]),
            gain(before.best_net_gain - self.net_gain()) * check,
            gain(follow_ups.gains[0]) * gain(replies.gains[0]),
            gain(follow_ups.gains[0] - own.gains[0]) * gain(follow_ups.gains[1]),
            gain(replies.gains[1]) * Feature::flag(follow_ups.has_mate),
            Feature::signed_steps(self.mobility_gain, [1, 3, 5, 8]),
            Feature::signed_steps(replies.mobility as i32 - other.mobility as i32, [1, 3, 6]),
            Feature::count(replies.safe_checks, 3) * Feature::count(follow_ups.safe_checks, 3),
            Feature::count(self.escapes, MANY_ESCAPES) * check,
            verdict(self.verdict()),
            verdict(repetition.map(|repetition| repetition.verdict))
                * Feature::count(times, 2)
                * lead,
            Feature::steps(before.clock.into(), [30, 60, 85]) * capture * lead,
        ];
        table.add(Encoding::Tactical, tactical);
    }
}
