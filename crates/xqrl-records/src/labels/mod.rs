//! What a teacher said about positions; docs/recipe.md describes the format.

mod read;
mod set;

use serde::{Deserialize, Serialize};
use xqrl_games::{Game, PositionLine};
use xxhash_rust::xxh3::xxh3_64;

pub use self::read::{CheckedLabel, LabelCount, read_labels};
pub use self::set::{LabelSet, Target};

/// The most moves that a label rates.
pub const LABEL_MOVES: usize = 8;

/// One line of a file of labels.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Label {
    /// [`Label::FORMAT`]
    pub format: u64,
    /// The game's name.
    pub game: String,
    /// The position, without move counters.
    pub fen: String,
    /// The line that led there, as far back as it matters to the rules. Without one, as in format
    /// 1, the position was searched as if nothing had gone before.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub history: Option<PositionLine>,
    /// The best move, and then the others that were rated, in falling order.
    pub moves: Vec<RatedMove>,
    /// The engine's own name.
    pub teacher: String,
    /// Its limits for each move.
    pub budget: String,
    /// The lead, in its own points, that was taken to score 73%.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub scale: Option<f32>,
    /// The move of the record, if the position came from one.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub played: Option<String>,
    /// The [`Record::split_key`](crate::Record::split_key) of the game that it came from.
    #[serde(with = "hex")]
    pub split_key: u64,
    /// Whether it is a second opinion, which takes the place of a first.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub review: bool,
}

/// A move, and the mover's expected points after it.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct RatedMove {
    /// The move.
    #[serde(rename = "move")]
    pub text: String,
    /// From 0 for a certain loss to 1 for a certain win.
    pub win: f32,
}

impl Label {
    /// The version that this build writes, and the newest that it reads.
    pub const FORMAT: u64 = 2;

    /// Whether it deserves a second opinion: the record's move is another, or the two best moves
    /// are less than `margin` apart.
    pub fn is_hard(&self, margin: f32) -> bool {
        let [best, others @ ..] = &self.moves[..] else { return false };
        self.played.as_ref().is_some_and(|played| !played.eq_ignore_ascii_case(&best.text))
            || others.first().is_some_and(|second| best.win - second.win < margin)
    }
}

/// Tells positions apart, whatever led to them.
pub fn position_key<G: Game>(game: &G) -> u64 {
    xxh3_64(G::position_bytes(&game.sample()))
}

/// Tells apart what needs a label of its own: the position, and which of its moves repeat.
pub fn label_key<G: Game>(game: &G) -> u64 {
    let sample = game.sample();
    xxh3_64(&[G::position_bytes(&sample), G::repetition_bytes(&sample)].concat())
}

/// Many programs that handle JSON would round a number of 64 bits.
mod hex {
    use serde::de::{Deserialize, Deserializer, Error};

    pub fn serialize<S: serde::Serializer>(key: &u64, out: S) -> Result<S::Ok, S::Error> {
        out.collect_str(&format_args!("{key:016x}"))
    }

    pub fn deserialize<'de, D: Deserializer<'de>>(input: D) -> Result<u64, D::Error> {
        u64::from_str_radix(&String::deserialize(input)?, 16).map_err(Error::custom)
    }
}
