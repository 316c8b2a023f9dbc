//! The vectorised environment and the trainers.
//!
//! Internal to xqrl: the stable API is the `xqrl` crate's.

pub mod bench;
mod error;
mod players;
pub mod ppo;
pub mod ranks;
mod session;
pub mod settings;
pub mod sl;

pub use error::TrainError;
pub use players::{load_evaluator, prepare_player};
pub use session::{Finish, Request};
