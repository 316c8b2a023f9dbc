use std::io::BufRead;

use xqrl_records::Recorded;
use xqrl_search::AlphaBetaSpec;

use crate::engine::{Output, Setup};
use crate::{Contestant, OutsideSpec, Result, Rung};

/// A game that has an alpha-beta player, and a protocol for engines.
pub trait Searchable: Recorded {
    /// The text of the opening book that is built in, if there is one.
    const BOOK: Option<&str> = None;

    /// Fixed opponents, from the weakest up.
    const LADDER: &[Rung];

    /// The contestant that `ab` names.
    fn alpha_beta(spec: &AlphaBetaSpec) -> Result<Contestant<Self>>;

    /// The same with the evaluation that the ladder was measured with.
    fn frozen_alpha_beta(spec: &AlphaBetaSpec) -> Result<Contestant<Self>> {
        Self::alpha_beta(spec)
    }

    /// An engine in another process.
    fn outside(spec: OutsideSpec) -> Result<Contestant<Self>>;

    /// Is an engine, until it is told to leave or its input ends.
    fn speak(setup: Setup<'_, Self>, input: impl BufRead, output: &Output) -> Result<()>;
}
