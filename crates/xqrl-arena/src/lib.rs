//! Players against each other: outside engines, protocols, matches, ratings, knowledge and labels.
//!
//! A [`PlayerSpec`] names a player. A [`Contestant`] has loaded what it needs, and makes a
//! [`Player`](xqrl_search::Player) for each thread that wants one. A [`Match`] plays two of them.
//!
//! Internal to xqrl: the stable API is the `xqrl` crate's.

mod contestant;
pub mod engine;
mod error;
pub mod jobs;
pub mod knowledge;
mod ladder;
mod matches;
mod outside;
mod pool;
mod renju;
mod review;
mod searchable;
pub mod session;
mod spec;
mod teacher;
mod timing;
pub mod xiangqi;

pub use contestant::{Contestant, NetLoader};
pub use error::PlayerError;
pub use ladder::{Placement, Rung};
pub use matches::{
    Elo, Finished, Forfeits, Match, MatchOptions, MatchResult, Openings, Rating, Score, Sprt,
    Verdict, rate,
};
pub use outside::{kill_engines, read_info, read_message};
pub use pool::PlayerPool;
pub use review::{Mark, ReviewError, ReviewedMove, Reviewer};
pub use searchable::Searchable;
pub use spec::{OutsideSpec, PlayerSpec, Protocol};
pub use teacher::{Question, Teacher, TeacherError};
pub use timing::{MoveTimes, time_moves};
pub use xqrl_search::{AlphaBetaSpec, MctsSpec, Opinion, consult};

type Result<T, E = PlayerError> = std::result::Result<T, E>;
