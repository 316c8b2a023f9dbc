//! What a net is told: the [`Encoding`]s, the [`Batch`] that they fill, the [`Evaluator`] that
//! answers, and the vectorised [`Environment`].
//!
//! Internal to xqrl: the stable API is the `xqrl` crate's.

mod batch;
mod encoding;
mod environment;
mod evaluator;
mod feature;
mod renju;
mod workers;
mod xiangqi;

pub use batch::{Batch, Input, MoveSquares};
pub use encoding::{Encodable, Encoding, Groups, InputShape};
pub use environment::{End, EnvSpec, Environment, SHOWN_GAMES, Transition, draw_start};
pub use evaluator::{Evaluation, Evaluator, softmax};
pub use workers::{Workers, pipeline, prefetch, share_out};
