//! Monte Carlo tree search on a net's priors and values: PUCT for play, Gumbel for self-play.

mod cache;
mod gumbel;
mod node;
mod player;
mod puct;
mod spec;
mod tree;

pub use self::gumbel::{GumbelSearch, GumbelSpec, Improvement};
pub use self::player::{Mcts, root_visits};
pub use self::spec::MctsSpec;
pub use self::tree::{RootMove, SearchTree};
