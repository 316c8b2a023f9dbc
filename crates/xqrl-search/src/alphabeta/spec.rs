use std::ops::RangeInclusive;
use std::path::PathBuf;
use std::time::Duration;

use crate::Limits;

/// The options of `ab`.
#[derive(Clone, Debug, PartialEq)]
pub struct AlphaBetaSpec {
    /// Depth, nodes or time.
    pub limits: Limits,
    /// Threads for one search.
    pub threads: usize,
    /// The size of the transposition table.
    pub hash_mb: usize,
    /// A file from `fit`, if not the built-in weights.
    pub weights: Option<PathBuf>,
}

impl AlphaBetaSpec {
    /// The values that `threads` may have.
    pub const THREADS: RangeInclusive<usize> = 1..=256;
    /// The values that `hash_mb` may have.
    pub const HASH_MB: RangeInclusive<usize> = 1..=65_536;
    /// The time of a search that has no other limit.
    pub const DEFAULT_MOVETIME: Duration = Duration::from_secs(9);

    /// One thread with the built-in weights, and a table for searches of a second or so.
    pub fn plain(limits: Limits) -> AlphaBetaSpec {
        AlphaBetaSpec { limits, threads: 1, hash_mb: 4, weights: None }
    }

    /// The limits of a search that is given none.
    pub fn default_limits() -> Limits {
        Limits::movetime(AlphaBetaSpec::DEFAULT_MOVETIME)
    }
}
