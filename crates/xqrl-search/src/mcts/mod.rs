//! Monte Carlo tree search with PUCT, on a net's priors and values.

mod node;
mod player;
mod spec;
mod tree;

pub use self::player::{Mcts, root_visits};
pub use self::spec::MctsSpec;
pub use self::tree::{RootMove, SearchTree};
