use crate::Side;

/// A value from the side of the player to move.
///
/// It has no arithmetic on purpose: the only way to carry it across a ply is
/// [`MoverValue::for_previous_mover`], which flips the sign.
#[derive(Clone, Copy, Debug, Default, PartialEq, PartialOrd)]
pub struct MoverValue(pub f32);

impl MoverValue {
    /// The same value as the player who has just moved sees it.
    pub fn for_previous_mover(self) -> MoverValue {
        MoverValue(-self.0)
    }
}

/// The rule that ended a game.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, derive_more::Display)]
#[display("{}", self.name())]
pub enum Ending {
    /// The loser is in check and has no legal move.
    Checkmate,
    /// The loser has no legal move.
    Stalemate,
    /// The loser checked on every move of a repetition.
    PerpetualCheck,
    /// The loser chased one piece on every move of a repetition.
    PerpetualChase,
    /// Both sides checked on every move of a repetition.
    MutualPerpetualCheck,
    /// A repetition that neither side, or each side equally, is to blame for.
    Repetition,
    /// Too many plies without a capture.
    NoCaptureLimit,
    /// The winner has five in a row.
    Five,
    /// No point is empty.
    FullBoard,
    /// Every empty point is forbidden to the loser.
    NoPlayablePoint,
}

impl Ending {
    /// Whether a game that ends so has no winner.
    pub const fn is_draw(self) -> bool {
        use Ending::{FullBoard, MutualPerpetualCheck, NoCaptureLimit, Repetition};
        matches!(self, MutualPerpetualCheck | Repetition | NoCaptureLimit | FullBoard)
    }

    /// The name in logs and JSON.
    pub const fn name(self) -> &'static str {
        match self {
            Ending::Checkmate => "checkmate",
            Ending::Stalemate => "stalemate",
            Ending::PerpetualCheck => "perpetual check",
            Ending::PerpetualChase => "perpetual chase",
            Ending::MutualPerpetualCheck => "mutual perpetual check",
            Ending::Repetition => "plain repetition",
            Ending::NoCaptureLimit => "no capture limit",
            Ending::Five => "five in a row",
            Ending::FullBoard => "full board",
            Ending::NoPlayablePoint => "no playable point",
        }
    }
}

/// The result of a finished game.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Outcome {
    /// `None` is a draw.
    pub winner: Option<Side>,
    /// Why the game ended.
    pub ending: Ending,
}

impl Outcome {
    /// A game lost by `loser`.
    pub fn loss(loser: Side, ending: Ending) -> Outcome {
        Outcome { winner: Some(!loser), ending }
    }

    /// A drawn game.
    pub fn draw(ending: Ending) -> Outcome {
        Outcome { winner: None, ending }
    }

    /// 1 if `mover` won, -1 if it lost, 0 for a draw.
    pub fn value_for(self, mover: Side) -> MoverValue {
        MoverValue(match self.winner {
            None => 0.0,
            Some(winner) if winner == mover => 1.0,
            Some(_) => -1.0,
        })
    }
}
