//! The checkpoint that a run starts or resumes from.

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::Value;
use xqrl_net::{Checkpoint, Origin, TrainingState, Weights};
use xqrl_run::{Entry, RunFolder};

use super::provenance::{Provenance, Start};
use super::state::{RunState, StoredBaselines};
use super::{AlgorithmSpec, Request};
use crate::TrainError;
use crate::settings::History;

pub(super) struct Source {
    pub weights: Weights,
    pub origin: Origin,
    /// The number of rounds that count as done.
    pub rounds: i64,
    pub resumed: Option<Resumed>,
    pub provenance: Provenance,
    /// The run's own copy of it, if the run starts here.
    pub copy: Option<Vec<u8>>,
    /// What to tell the user about it.
    pub note: String,
}

/// What is restored besides the weights.
pub(super) struct Resumed {
    pub path: PathBuf,
    /// The run folder that the checkpoint is part of, and its place there.
    pub home: Option<(RunFolder, Entry)>,
    pub training: TrainingState,
    pub state: RunState,
    pub baselines: StoredBaselines,
    /// The past nets that were found, by hash, and why the others were not.
    pub nets: HashMap<String, Checkpoint>,
    pub losses: Vec<String>,
}

impl Source {
    /// `None` for a run from random weights. The `history` is that of a settings file.
    pub fn load(
        spec: &AlgorithmSpec,
        request: &Request,
        history: &History,
    ) -> Result<Option<Source>, TrainError> {
        let path = match (&request.checkpoint, &history.checkpoint) {
            (Some(path), _) => path.clone(),
            _ if request.resume => last_checkpoint(&request.folder())?,
            (_, Some(path)) => recorded_start(path, history, request)?,
            _ => return Ok(None),
        };
        let mut checkpoint = Checkpoint::load(&path)?;
        let kind = &checkpoint.progress.kind;
        if request.resume && kind != spec.name {
            let reason = format!(
                "it belongs to `train {kind}`; to start a new run from its weights, use --checkpoint {} in place of --resume",
                path.display()
            );
            return Err(TrainError::Resume { path, reason });
        }
        // An export has no optimiser to go on with, and its round would start a schedule half way.
        let is_export = checkpoint.training.is_none() && checkpoint.origin != Origin::PyTorch;
        let continues =
            kind == spec.name && (request.resume || spec.checkpoint_continues && !is_export);
        checkpoint.training.take_if(|_| !continues);
        let copy = (!request.resume).then(|| checkpoint.to_bytes());
        let Checkpoint { weights, progress, training, origin, provenance } = checkpoint;

        let shown = path.display();
        let resuming = format!("resuming {shown} after {} {}", spec.chart.counter, progress.round);
        let anew = "the optimiser starts anew";
        let note = match (continues, &training, origin) {
            (false, ..) => format!("starting from the weights of {shown}; {anew}"),
            (true, Some(_), _) => resuming,
            (true, None, Origin::PyTorch) => format!("{resuming}; it is PyTorch's, so {anew}"),
            (true, None, _) => format!("{resuming}; it holds only weights, so {anew}"),
        };
        let rounds = if continues { progress.round.clamp(-1, i32::MAX.into()) + 1 } else { 0 };
        let provenance = if request.resume && training.is_some() {
            Provenance::deserialize(provenance).unwrap_or_default()
        } else {
            // A bundled net's name is no path.
            let path =
                path.canonicalize().unwrap_or(path.clone()).to_string_lossy().as_ref().into();
            let start = Start { path, weights_sha256: weights.sha256(), rounds };
            Provenance { start: Some(start), ..Provenance::default() }
        };
        let resumed =
            training.map(|training| Resumed::load(path, training, &provenance)).transpose()?;
        Ok(Some(Source { weights, origin, rounds, resumed, provenance, copy, note }))
    }
}

impl Resumed {
    /// A past net that cannot be loaded is left out, so that a checkpoint copied on its own
    /// still resumes.
    fn load(
        path: PathBuf,
        training: TrainingState,
        provenance: &Provenance,
    ) -> Result<Resumed, TrainError> {
        let mut state: RunState = read_state(&path, &training.state)?;
        let mut baselines: StoredBaselines =
            state.baselines.take().map_or_else(|| read_state(&path, &state.trainer), Ok)?;
        let home = RunFolder::holding(&path);
        let beside = RunFolder::new(path.parent().unwrap_or(Path::new("")));
        let folder = home.as_ref().map_or(&beside, |(home, _)| home);
        let mut nets = HashMap::new();
        let mut losses = Vec::new();
        for sha256 in &state.nets {
            let pooled = folder.path(&Entry::PoolNet(sha256.clone()));
            let net = Checkpoint::load(&pooled).or_else(|error| {
                let original = provenance.start.iter().map(|start| start.path.clone());
                let places = [folder.path(&Entry::Start)].into_iter().chain(original);
                let mut copies = places.filter(|_| baselines.start.as_ref() == Some(sha256));
                copies.find_map(|copy| load_if(&copy, sha256)).ok_or(error)
            });
            match net {
                Ok(net) => drop(nets.insert(sha256.clone(), net)),
                Err(error) => losses.push(format!("going on without a past net: {error}")),
            }
        }
        // A run that had no use for its start so far has only the copy in its folder.
        if let Some(start) = provenance.start.as_ref().filter(|_| state.has_start)
            && baselines.start.is_none()
            && let Some(net) = load_if(&folder.path(&Entry::Start), &start.weights_sha256)
        {
            baselines.start = Some(start.weights_sha256.clone());
            nets.insert(start.weights_sha256.clone(), net);
        }
        // From a snapshot, the run takes the way that the clock gave it the first time.
        if let Some(budget) = state.budget.as_mut().filter(|budget| budget.sets_schedule)
            && let Some(last) = RunState::peek(&folder.path(&Entry::Last))
        {
            for &revision in last.schedule.strip_prefix(&*state.schedule).unwrap_or_default() {
                if revision.0 >= budget.end {
                    break;
                }
                budget.end = revision.1;
                state.schedule.push(revision);
            }
        }
        Ok(Resumed { path, home, training, state, baselines, nets, losses })
    }

    pub fn algorithm_state<T: DeserializeOwned>(&self) -> Result<T, TrainError> {
        read_state(&self.path, &self.state.trainer)
    }
}

/// The checkpoint at `path`, if it has these weights.
fn load_if(path: &Path, sha256: &str) -> Option<Checkpoint> {
    Checkpoint::load(path).ok().filter(|checkpoint| checkpoint.weights.sha256() == sha256)
}

/// The start that a settings file names. Its run has a copy, for when `path` has changed.
fn recorded_start(
    path: &Path,
    history: &History,
    request: &Request,
) -> Result<PathBuf, TrainError> {
    let (Some(sha256), Some(file)) = (&history.checkpoint_sha256, &request.choices.config) else {
        return Ok(path.to_owned());
    };
    let copy = RunFolder::new(file.parent().unwrap_or(Path::new(""))).path(&Entry::Start);
    let found = [path.to_owned(), copy].into_iter().find(|place| load_if(place, sha256).is_some());
    found.ok_or_else(|| TrainError::LostStart { config: file.clone(), start: path.to_owned() })
}

fn last_checkpoint(folder: &RunFolder) -> Result<PathBuf, TrainError> {
    let ours = folder.path(&Entry::Last);
    let found =
        [ours.clone(), folder.root().join("last.pt")].into_iter().find(|path| path.exists());
    let fix = match RunFolder::new(".").size(&Entry::Last) {
        0 => "check --save-dir, or leave --resume out to start a run",
        _ => "the working directory is itself a run folder, which --save-dir . names",
    };
    found.ok_or(TrainError::Resume { path: ours, reason: format!("there is no such file; {fix}") })
}

fn read_state<T: DeserializeOwned>(path: &Path, state: &Value) -> Result<T, TrainError> {
    T::deserialize(state).map_err(|error| TrainError::Resume {
        path: path.to_owned(),
        reason: format!("its training state is damaged: {error}"),
    })
}
