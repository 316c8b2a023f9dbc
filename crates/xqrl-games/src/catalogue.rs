//! The one list of the games, and the step from a game's name to its type.

use std::fmt;
use std::str::FromStr;

use serde::{Deserialize, Serialize};

use crate::{Game, GameSpec, renju, xiangqi};

/// A game that xqrl knows.
#[derive(
    Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize,
)]
#[serde(rename_all = "lowercase")]
pub enum GameName {
    /// Chinese chess.
    #[default]
    Xiangqi,
    /// Five in a row.
    Renju,
}

/// Evaluates an expression with a type name bound to the [`Game`] that a [`GameName`] stands for.
///
/// ```
/// # use xqrl_games::{Game, GameName, with_game};
/// assert_eq!(with_game!(GameName::Renju, G => G::SPEC.slots), 225);
/// ```
#[macro_export]
macro_rules! with_game {
    ($name:expr, $game:ident => $body:expr) => {
        match $name {
            $crate::GameName::Xiangqi => {
                type $game = $crate::xiangqi::Xiangqi;
                $body
            }
            $crate::GameName::Renju => {
                type $game = $crate::renju::Renju;
                $body
            }
        }
    };
}

impl GameName {
    /// Every game.
    pub const ALL: [GameName; 2] = [GameName::Xiangqi, GameName::Renju];

    /// The name of `G`.
    pub fn of<G: Game>() -> GameName {
        G::SPEC.name.parse().expect("every game is in the catalogue")
    }

    /// The game's dimensions.
    pub fn spec(self) -> GameSpec {
        with_game!(self, G => G::SPEC)
    }
}

impl fmt::Display for GameName {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.spec().name)
    }
}

/// The text names no game.
#[derive(Debug, thiserror::Error)]
#[error("`{0}` is no game; there are xiangqi and renju")]
pub struct UnknownGame(String);

impl FromStr for GameName {
    type Err = UnknownGame;

    fn from_str(text: &str) -> Result<GameName, UnknownGame> {
        let game = GameName::ALL.into_iter().find(|game| game.spec().name == text);
        game.ok_or_else(|| UnknownGame(text.to_owned()))
    }
}

/// Every game's rules, as flags or settings give them.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct RuleBook {
    /// Those of xiangqi.
    pub xiangqi: xiangqi::Rules,
    /// Those of Renju.
    pub renju: renju::Rules,
}

/// A rule was changed that the game does not have.
#[derive(Debug, thiserror::Error)]
#[error("{0} has no such rule as {1}")]
pub struct ForeignRule(&'static str, &'static str);

impl RuleBook {
    /// The rules of `G`, unless another game's have been changed.
    pub fn of<G: Game>(&self) -> Result<G::Rules, ForeignRule> {
        let game = GameName::of::<G>();
        let flags = if game != GameName::Xiangqi && self.xiangqi != xiangqi::Rules::default() {
            "--repetition-count, --chase-rule or --no-capture-limit"
        } else if game != GameName::Renju && self.renju != renju::Rules::default() {
            "--freestyle"
        } else {
            return Ok(G::rules_in(self));
        };
        Err(ForeignRule(G::SPEC.name, flags))
    }
}
