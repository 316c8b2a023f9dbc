//! What a checkpoint holds.

use std::sync::Arc;

use super::progress::Progress;
use crate::model::weights::Weights;
use crate::optimizer::OptimizerState;

/// The version of the format that this build writes, and the newest that it reads.
pub const FORMAT: u64 = 2;

/// The format that a checkpoint was read from.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Origin {
    /// This version of ours.
    Native(u64),
    /// MyCChessRL's.
    PyTorch,
}

/// What a run needs besides its weights to go on exactly where it was.
#[derive(Clone, Debug, PartialEq)]
pub struct TrainingState {
    /// The optimiser.
    pub optimizer: OptimizerState,
    /// The weights that learn, if the checkpoint's own are an average of them.
    pub live: Option<Weights>,
    /// The trainer's settings and counters, which it alone interprets.
    pub state: serde_json::Value,
    /// Games in progress, as position lines.
    pub games: String,
    /// A replay window, in parts that the trainer alone interprets and that checkpoints share.
    pub replay: Vec<Arc<[u8]>>,
}

/// A network, and perhaps the run that it belongs to.
#[derive(Clone, Debug, PartialEq)]
pub struct Checkpoint {
    /// The network.
    pub weights: Weights,
    /// How far it was trained.
    pub progress: Progress,
    /// Absent from exported and imported checkpoints.
    pub training: Option<TrainingState>,
    /// What made it, which the trainer alone interprets; null if that is not known.
    pub provenance: serde_json::Value,
    /// Where it was read from.
    pub origin: Origin,
}

impl Checkpoint {
    /// A checkpoint of a net alone.
    pub fn of_weights(weights: Weights, progress: Progress) -> Checkpoint {
        let provenance = serde_json::Value::Null;
        Checkpoint { weights, progress, provenance, training: None, origin: Origin::Native(FORMAT) }
    }

    /// Whether no weight and no number of the optimiser is infinite or NaN.
    pub fn is_finite(&self) -> bool {
        let optimizer = self.training.iter().map(|training| &training.optimizer);
        let mut moments = optimizer.flat_map(|state| state.mean.iter().chain(&state.square));
        let mut live = self.training.iter().flat_map(|training| &training.live);
        self.weights.is_finite()
            && live.all(Weights::is_finite)
            && moments.all(|value| value.is_finite())
    }
}
