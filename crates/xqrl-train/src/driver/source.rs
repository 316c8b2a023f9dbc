//! The checkpoint that a run starts or resumes from.

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use serde::de::DeserializeOwned;
use serde_json::Value;
use xqrl_net::{Checkpoint, Origin, TrainingState, Weights};
use xqrl_run::{Entry, RunFolder};

use super::state::{RunState, StoredBaselines};
use super::{AlgorithmSpec, Request};
use crate::TrainError;

pub(super) struct Source {
    pub weights: Weights,
    pub origin: Origin,
    /// The number of rounds that count as done.
    pub rounds: i64,
    pub resumed: Option<Resumed>,
    /// What to tell the user about it.
    pub notes: Vec<String>,
}

/// What is restored besides the weights.
pub(super) struct Resumed {
    pub path: PathBuf,
    /// The run folder that the checkpoint is part of, and its place there.
    pub home: Option<(RunFolder, Entry)>,
    pub training: TrainingState,
    pub state: RunState,
    pub baselines: StoredBaselines,
    /// The past nets that were found, by hash.
    pub nets: HashMap<String, Checkpoint>,
}

impl Source {
    /// `None` for a run from random weights.
    pub fn load(spec: &AlgorithmSpec, request: &Request) -> Result<Option<Source>, TrainError> {
        let path = match &request.checkpoint {
            Some(path) => path.clone(),
            None if request.resume => last_checkpoint(&request.folder())?,
            None => return Ok(None),
        };
        let Checkpoint { weights, progress, training, origin } = Checkpoint::load(&path)?;
        // An export has no optimiser to go on with, and its round would start a schedule half way.
        let is_export = training.is_none() && origin != Origin::PyTorch;
        let continues = progress.kind == spec.name
            && (request.resume || spec.checkpoint_continues && !is_export);

        let shown = path.display();
        let resuming = format!("resuming {shown} after {} {}", spec.chart.counter, progress.round);
        let mut notes = vec![match (continues, &training, origin) {
            (false, ..) => {
                format!("starting from the weights of {shown}; the optimiser starts anew")
            }
            (true, Some(_), _) => resuming,
            (true, None, Origin::PyTorch) => {
                format!("{resuming}; it is PyTorch's, so the optimiser starts anew")
            }
            (true, None, _) => {
                format!("{resuming}; it holds only weights, so the optimiser starts anew")
            }
        }];
        let rounds = if continues { progress.round.clamp(-1, i32::MAX.into()) + 1 } else { 0 };
        let training = training.filter(|_| continues);
        let resumed =
            training.map(|training| Resumed::load(path, training, &mut notes)).transpose()?;
        Ok(Some(Source { weights, origin, rounds, resumed, notes }))
    }
}

impl Resumed {
    /// A past net that cannot be loaded is left out, so that a checkpoint copied on its own
    /// still resumes.
    fn load(
        path: PathBuf,
        training: TrainingState,
        notes: &mut Vec<String>,
    ) -> Result<Resumed, TrainError> {
        let mut state: RunState = read_state(&path, &training.state)?;
        let baselines =
            state.baselines.take().map_or_else(|| read_state(&path, &state.trainer), Ok)?;
        let home = RunFolder::holding(&path);
        let beside = RunFolder::new(path.parent().unwrap_or(Path::new("")));
        let folder = home.as_ref().map_or(&beside, |(home, _)| home);
        let mut nets = HashMap::new();
        for sha256 in &state.nets {
            match Checkpoint::load(&folder.path(&Entry::PoolNet(sha256.clone()))) {
                Ok(net) => drop(nets.insert(sha256.clone(), net)),
                Err(error) => notes.push(format!("going on without a past net: {error}")),
            }
        }
        Ok(Resumed { path, home, training, state, baselines, nets })
    }

    pub fn algorithm_state<T: DeserializeOwned>(&self) -> Result<T, TrainError> {
        read_state(&self.path, &self.state.trainer)
    }
}

fn last_checkpoint(folder: &RunFolder) -> Result<PathBuf, TrainError> {
    let ours = folder.path(&Entry::Last);
    let found =
        [ours.clone(), folder.root().join("last.pt")].into_iter().find(|path| path.exists());
    found.ok_or_else(|| TrainError::Resume {
        path: ours,
        reason: "there is no such file; check --save-dir, or leave --resume out to start a run"
            .to_owned(),
    })
}

fn read_state<T: DeserializeOwned>(path: &Path, state: &Value) -> Result<T, TrainError> {
    T::deserialize(state).map_err(|error| TrainError::Resume {
        path: path.to_owned(),
        reason: format!("its training state is damaged: {error}"),
    })
}
