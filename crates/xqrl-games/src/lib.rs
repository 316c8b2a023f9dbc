//! The [`Game`] trait, and the rules of xiangqi and Renju.
//!
//! Internal to xqrl: the stable API is the `xqrl` crate's.

mod catalogue;
mod diagram;
mod game;
#[cfg(test)]
mod generations;
mod line;
mod move_text;
mod openings;
mod outcome;
mod random;
pub mod renju;
mod ruling;
mod shaping;
#[doc(hidden)]
pub mod testing;
pub mod text;
pub mod xiangqi;

pub use catalogue::{ForeignRule, GameName, RuleBook};
pub use diagram::{Drawn, View};
pub use game::{Game, GameSpec, Side, Symmetry};
pub use line::{LineError, PositionLine};
pub use move_text::{MoveError, move_texts, read_move, spelled};
pub use openings::{OpeningsError, read_openings};
pub use outcome::{Ending, MoverValue, Outcome};
pub use random::{Random, Seed};
pub use ruling::Ruling;
pub use shaping::Shaping;
