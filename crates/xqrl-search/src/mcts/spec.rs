use std::ops::RangeInclusive;
use std::path::PathBuf;

use crate::Limits;

/// The options of `mcts`.
#[derive(Clone, Debug, PartialEq)]
pub struct MctsSpec {
    /// The checkpoint, if not the bundled net.
    pub path: Option<PathBuf>,
    /// Simulations, as nodes, or time.
    pub limits: Limits,
    /// The weight of exploration.
    pub c_puct: f32,
    /// Leaves of one tree that go through the net together.
    pub batch: usize,
}

impl MctsSpec {
    /// The values that `c_puct` may have.
    pub const C_PUCT: RangeInclusive<f32> = 0.0..=100.0;
    /// Its default.
    pub const USUAL_C_PUCT: f32 = 1.5;
    /// The default of `batch`.
    pub const USUAL_BATCH: usize = 8;
    /// The simulations of a search that has no other limit.
    pub const USUAL_SIMULATIONS: u64 = 800;

    /// The limits of a search that is given none.
    pub fn usual_limits() -> Limits {
        Limits { nodes: Some(MctsSpec::USUAL_SIMULATIONS), ..Limits::default() }
    }
}
