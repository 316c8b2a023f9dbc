//! Choosing a move: alpha-beta, and one tree search for play and self-play.
//!
//! A [`Player`] answers a [`Turn`]. Each game has its own alpha-beta, such as
//! [`xiangqi::AlphaBeta`]; [`Mcts`] plays any game with a net. It is one loop over
//! [`SearchTree`]s, which any other loop can drive too.
//!
//! Internal to xqrl: the stable API is the `xqrl` crate's.

mod alphabeta;
mod assessment;
mod cancel;
mod error;
mod limits;
mod mcts;
mod opinion;
mod player;
pub mod renju;
mod simple;
#[doc(hidden)]
pub mod testing;
pub mod xiangqi;

pub use alphabeta::AlphaBetaSpec;
pub use assessment::Assessment;
pub use cancel::Cancel;
pub use error::SearchError;
pub use limits::Limits;
pub use mcts::{
    GumbelSearch, GumbelSpec, Improvement, Mcts, MctsSpec, RootMove, SearchTree, root_visits,
};
pub use opinion::{Opinion, consult, consult_for_score};
pub use player::{Alternatives, Forfeit, Orders, Player, Progress, Turn};
pub use simple::{GreedyPlayer, NetPlayer, RandomPlayer};
