//! What a checkpoint stores about its run.

use std::path::Path;

use serde::{Deserialize, Serialize};
use serde_json::Value;
use xqrl_net::Checkpoint;

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(super) struct RunState {
    pub settings: toml::Table,
    /// The number of rounds at which the invocation was to end.
    pub goal: i64,
    pub elapsed_s: f64,
    pub best: Option<Best>,
    /// Whether the run began from a checkpoint's weights, and not from random ones.
    #[serde(default)]
    pub has_start: bool,
    /// The hashes of the past nets that the run needs.
    pub nets: Vec<String>,
    /// The algorithm's own state.
    pub trainer: Value,
    /// Format 1 has these among the algorithm's state.
    pub baselines: Option<StoredBaselines>,
}

/// The best checkpoint so far.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(super) struct Best {
    /// The round that made it.
    pub round: i64,
    /// The name of the measure.
    pub by: String,
    /// Higher is better.
    pub score: f64,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(super) struct StoredBaselines {
    /// The anchor's hash and rating.
    pub anchor: Option<(String, f64)>,
    /// The hash of the net that the run started from.
    pub start: Option<String>,
}

impl RunState {
    /// The state in the header of a checkpoint, if it has one that can be read.
    pub fn peek(path: &Path) -> Option<RunState> {
        let (_, state) = Checkpoint::load_summary(path).ok()?;
        serde_json::from_value(state?).ok()
    }
}
