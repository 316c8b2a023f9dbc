//! Training: one driver, and a folder for each algorithm.
//!
//! Internal to xqrl: the stable API is the `xqrl` crate's.

pub mod bench;
pub mod compare;
mod driver;
mod error;
mod misplaced;
mod players;
pub mod ppo;
pub mod ranks;
mod self_play;
pub mod settings;
pub mod sl;
pub mod zero;

pub use driver::{AlgorithmSpec, Finish, FinishedRound, Invocation, Request};
pub use error::TrainError;
pub use misplaced::misplaced_setting;
pub use players::{load_evaluator, prepare_player};

/// Every algorithm. Each is a subcommand of `xqrl train`.
pub const ALGORITHMS: &[&AlgorithmSpec] = &[&ppo::SPEC, &sl::SPEC, &zero::SPEC];

/// The one of [`ALGORITHMS`] that has this name.
pub fn algorithm(name: &str) -> Option<&'static AlgorithmSpec> {
    ALGORITHMS.iter().copied().find(|algorithm| algorithm.name == name)
}
