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
    /// How far below its parent an unvisited move is assumed to be, once the whole policy is tried.
    pub first_play: f32,
    /// The net's logits are divided by this. Above 1, moves that it all but rules out are searched too.
    pub policy_temperature: f32,
    /// The share of a move's value that comes from its best line. The rest is its simulations' mean.
    pub minimax: f32,
    /// Leaves of one tree that go through the net together.
    pub batch: usize,
}

impl MctsSpec {
    /// The values that `c_puct` may have.
    pub const C_PUCT: RangeInclusive<f32> = 0.0..=100.0;
    /// Its default.
    pub const DEFAULT_C_PUCT: f32 = 0.8;
    /// The default of `first_play`.
    pub(crate) const DEFAULT_FIRST_PLAY: f32 = 0.25;
    const DEFAULT_POLICY_TEMPERATURE: f32 = 2.0;
    const DEFAULT_MINIMAX: f32 = 0.7;
    /// The default of `batch`.
    pub const DEFAULT_BATCH: usize = 8;
    /// The simulations of a search that has no other limit.
    pub const DEFAULT_SIMULATIONS: u64 = 800;

    /// The bundled net, with the default of every other option.
    pub fn plain(limits: Limits) -> MctsSpec {
        MctsSpec {
            path: None,
            limits,
            c_puct: MctsSpec::DEFAULT_C_PUCT,
            first_play: MctsSpec::DEFAULT_FIRST_PLAY,
            policy_temperature: MctsSpec::DEFAULT_POLICY_TEMPERATURE,
            minimax: MctsSpec::DEFAULT_MINIMAX,
            batch: MctsSpec::DEFAULT_BATCH,
        }
    }

    /// The limits of a search that is given none.
    pub fn default_limits() -> Limits {
        Limits { nodes: Some(MctsSpec::DEFAULT_SIMULATIONS), ..Limits::default() }
    }
}
