//! From a request to a running session. Nothing in the run folder changes until everything
//! has been read and checked.

use std::collections::HashMap;
use std::fs;
use std::path::{Path, PathBuf};
use std::time::Instant;

use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::Value;
use tracing::{info, warn};
use xqrl_games::GameName;
use xqrl_net::{AdamState, Checkpoint, Device, Origin, Progress, Survey, Training, Weights};
use xqrl_run::logging::{self, LogFile};
use xqrl_run::{
    Chart, Disposal, Entry, LockedFolder, MetricsLog, RunFolder, Writer, read_metrics,
    write_atomically,
};

use super::state::{Best, RunState};
use super::store::{Save, Store};
use super::{Request, Scribe, Session, Snapshot};
use crate::TrainError;
use crate::ranks::Ranks;
use crate::settings::{GameSettings, Layers, MachineSettings, RunSettings, Schema};

/// What a session needs to know about a kind of training.
pub(crate) struct Trainer {
    /// Its name on the command line.
    pub name: &'static str,
    pub schema: &'static Schema,
    pub chart: Chart,
    /// The setting that says how many more rounds to run.
    pub rounds_key: &'static str,
    /// What to lower when the card is full.
    pub memory_flag: &'static str,
    /// Whether `--checkpoint` alone restores the optimiser and the counters too.
    pub checkpoint_continues: bool,
    /// The last finished round, if a checkpoint is of this kind.
    pub round_of: fn(Progress) -> Option<i64>,
}

/// What is restored besides the weights and the settings.
pub(crate) struct Resumed<T> {
    pub optimizer: AdamState,
    pub live: Option<Weights>,
    pub games: String,
    pub own: T,
    /// The past nets that were found, by hash.
    pub nets: HashMap<String, Checkpoint>,
}

/// A run that is about to start.
pub(crate) struct Launch {
    trainer: &'static Trainer,
    request: Request,
    folder: RunFolder,
    lock: Option<LockedFolder>,
    pub layers: Layers,
    pub ranks: Ranks,
    pub device: Device,
    /// The weights to start from, if not random ones.
    pub weights: Option<Weights>,
    /// The last finished round; -1 in a new run.
    pub round: i64,
    /// The checkpoint, and the run folder that it is part of.
    source: Option<(PathBuf, Option<(RunFolder, Entry)>)>,
    stored: Option<RunState<Value>>,
    training: Option<Training>,
    start_score: Option<f64>,
    /// What to tell the user once the log is open.
    notes: Vec<String>,
}

/// Opens the device that `layers` ask for. No preset has a say in that, since the device picks one.
pub(crate) fn open_device(layers: &Layers, ranks: Ranks) -> Result<Device, TrainError> {
    let mut machine: MachineSettings = layers.get(false);
    machine.device = machine.device.for_local_rank(ranks.local_rank);
    if machine.threads == 0 && ranks.local_size > 1 {
        machine.threads = Survey::take().share_of_threads(ranks.local_size);
    }
    Ok(machine.open()?)
}

impl Launch {
    pub fn new(trainer: &'static Trainer, request: &Request) -> Result<Launch, TrainError> {
        let ranks = Ranks::join()?;
        if !ranks.is_first() {
            logging::fall_silent();
        }
        let mut layers = Layers::new(trainer.schema, &request.choices)?;
        let home =
            request.checkpoint.as_deref().filter(|_| request.resume).and_then(RunFolder::holding);
        let folder =
            request.save_dir.clone().map(RunFolder::new).or(home.map(|(folder, _)| folder));
        let folder = folder.unwrap_or_else(|| RunFolder::new("runs"));
        // Before reading from it, so that what is read is still the newest.
        let lock = (ranks.is_first() && folder.root().is_dir())
            .then(|| folder.clone().lock())
            .transpose()?;
        ranks.meet();

        let path = match &request.checkpoint {
            None if request.resume => Some(last_checkpoint(&folder)?),
            named => named.clone(),
        };
        let (mut weights, mut training, mut stored) = (None, None, None::<RunState<Value>>);
        let (mut round, mut notes) = (-1, Vec::new());
        if let Some(path) = &path {
            let checkpoint = Checkpoint::load(path)?;
            layers.adopt_net(checkpoint.weights.config())?;
            // The other presets' rates are for random weights, and would wreck a finished net.
            if request.resume && checkpoint.origin == Origin::PyTorch {
                layers.default_preset("classic");
            }
            // An export has no optimiser to go on with, and its epoch would start a schedule half way.
            let is_export = checkpoint.training.is_none() && checkpoint.origin != Origin::PyTorch;
            let continues = request.resume || trainer.checkpoint_continues && !is_export;
            let resumed_round = (trainer.round_of)(checkpoint.progress).filter(|_| continues);
            notes.push(describe_start(trainer, path, &checkpoint, resumed_round));
            round = resumed_round.unwrap_or(-1).clamp(-1, i64::from(i32::MAX));
            training = checkpoint.training.filter(|_| resumed_round.is_some());
            stored =
                training.as_ref().map(|training| read_state(path, &training.state)).transpose()?;
            weights = Some(checkpoint.weights);
        }
        if let Some(stored) = stored.as_ref().filter(|_| request.resume) {
            layers.restore(stored.settings.clone())?;
        }
        layers.has_start = match &stored {
            Some(stored) => stored.has_start,
            None => weights.is_some() && !request.resume,
        };
        let device = open_device(&layers, ranks)?;
        layers.settle_encoding(device.is_cuda())?;
        let source =
            path.map(|path| (path.clone(), RunFolder::holding(&path).filter(|_| stored.is_some())));
        let request = request.clone();
        Ok(Launch {
            trainer,
            request,
            folder,
            lock,
            layers,
            ranks,
            device,
            weights,
            round,
            source,
            stored,
            training,
            start_score: None,
            notes,
        })
    }

    /// The run's settings.
    pub fn settings<T: DeserializeOwned>(&self) -> T {
        self.layers.get(self.device.is_cuda())
    }

    pub fn game(&self) -> GameName {
        self.settings::<GameSettings>().game
    }

    /// Whether a setting comes from the preset, and not from the user or a resumed run.
    pub fn is_preset(&self, key: &str) -> bool {
        !(self.layers.is_explicit(key) || self.request.resume && self.stored.is_some())
    }

    pub fn folder(&self) -> &RunFolder {
        &self.folder
    }

    /// Makes the run's starting point the best so far, unless it has one.
    pub fn rate_start(&mut self, score: f64) {
        self.start_score = Some(score);
    }

    /// Something to tell the user once the log is open.
    pub fn note(&mut self, note: String) {
        self.notes.push(note);
    }

    /// The rest of the run being resumed, if there is one. A past net that cannot be loaded is
    /// left out, so that a checkpoint copied on its own still resumes.
    pub fn take_resumed<T: DeserializeOwned>(&mut self) -> Result<Option<Resumed<T>>, TrainError> {
        let (Some(training), Some(stored), Some((path, home))) =
            (self.training.take(), &self.stored, &self.source)
        else {
            return Ok(None);
        };
        let beside = RunFolder::new(path.parent().unwrap_or(Path::new("")));
        let home = home.as_ref().map_or(&beside, |(home, _)| home);
        let mut nets = HashMap::new();
        for sha256 in &stored.nets {
            match Checkpoint::load(&home.path(&Entry::PoolNet(sha256.clone()))) {
                Ok(net) => drop(nets.insert(sha256.clone(), net)),
                Err(error) => self.notes.push(format!("going on without a past net: {error}")),
            }
        }
        let own = read_state(path, &stored.trainer)?;
        let Training { optimizer, live, games, .. } = training;
        Ok(Some(Resumed { optimizer, live, games, own, nets }))
    }

    /// An error about the checkpoint being resumed.
    pub fn cannot_resume(&self, reason: impl ToString) -> TrainError {
        let path = self.source.as_ref().map(|(path, _)| path.clone()).unwrap_or_default();
        TrainError::Resume { path, reason: reason.to_string() }
    }

    /// Clears the folder for a run of `rounds` more rounds, and saves its starting point, also as
    /// `keep_as`. `measure` names what `best` goes by; one chosen by another is archived.
    pub fn open<T: Serialize>(
        mut self,
        rounds: i64,
        start: Snapshot<T>,
        mut keep_as: Vec<Entry>,
        measure: &str,
    ) -> Result<Session, TrainError> {
        let run: RunSettings = self.settings();
        let mut state = self.initial_state(rounds);
        // This also keeps the folder as it is until every rank has read what it needs.
        let shared =
            state.settings.iter().filter(|(key, _)| !matches!(key.as_str(), "device" | "threads"));
        self.ranks.check_alike(format!(
            "{:?} {} {measure}",
            shared.collect::<Vec<_>>(),
            self.round
        ))?;
        if !self.ranks.is_first() {
            return Ok(self.into_session(state, measure, None));
        }
        let home = self.source.take().and_then(|(_, home)| home);
        let mut history =
            home.as_ref().map(|(home, _)| read_metrics(home)).transpose()?.unwrap_or_default();
        let counter = self.trainer.chart.counter;
        history.retain(|row| {
            row.get(counter).and_then(Value::as_i64).is_some_and(|round| round <= self.round)
        });
        let is_new_measure = state.best.take_if(|best| best.by != measure).is_some();
        if is_new_measure {
            self.note(
                "`best` was chosen by another measure or on other games, and is chosen afresh"
                    .to_owned(),
            );
        }
        if let Some(score) = self.start_score {
            state.best.get_or_insert_with(|| Best {
                round: self.round,
                by: measure.to_owned(),
                score,
            });
        }
        // The best so far stays the best only if its file can be had.
        let best_file = home.as_ref().map(|(home, _)| home.path(&Entry::Best));
        let best_file = best_file.filter(|path| {
            !is_new_measure && RunState::peek(path).is_some_and(|file| file.best == state.best)
        });
        match &state.best {
            Some(best) if best_file.is_none() && best.round == self.round && start.ends_round => {
                keep_as.push(Entry::Best)
            }
            _ if best_file.is_none() => state.best = None,
            _ => {}
        }

        // A log that cannot be opened should stop the run before anything is moved.
        let custom_log = (!run.log_file.as_os_str().is_empty()).then_some(run.log_file);
        custom_log.as_deref().map(LogFile::open).transpose()?;
        let folder = self.lock.take().map_or_else(|| self.folder.clone().lock(), Ok)?;
        let own_entry = home.filter(|(home, _)| home.is_same_as(&folder)).map(|(_, entry)| entry);
        let archive = folder.archive(|entry| match entry {
            Entry::Best if is_new_measure => Disposal::Move,
            _ => self.disposal(entry, own_entry.as_ref(), best_file.is_some()),
        })?;
        let log = LogFile::open(&custom_log.unwrap_or_else(|| folder.path(&Entry::Log)))?;
        self.announce(archive.as_deref());

        if let Some(bytes) =
            best_file.filter(|_| own_entry.is_none()).and_then(|path| fs::read(path).ok())
        {
            write_atomically(&folder.path(&Entry::Best), &bytes)?;
        }
        Save::new(start, state.clone(), None, keep_as)?.write_checkpoints(&folder)?;
        write_atomically(
            &folder.path(&Entry::Config),
            self.trainer.schema.to_toml(&state.settings).as_bytes(),
        )?;
        let metrics = MetricsLog::open(&folder, self.trainer.chart, &history)?;
        let writer = Writer::start(Store { folder, metrics }, self.request.stop.clone());
        Ok(self.into_session(state, measure, Some(Scribe { writer, _log: log })))
    }

    fn into_session(self, state: RunState<()>, measure: &str, scribe: Option<Scribe>) -> Session {
        Session {
            state,
            measure: measure.to_owned(),
            scribe,
            ranks: self.ranks,
            time_limit: self.settings::<RunSettings>().time_limit.0,
            stop: self.request.stop,
            folder: self.folder,
            started: Instant::now(),
        }
    }

    fn initial_state(&mut self, more: i64) -> RunState<()> {
        let mut settings = self.layers.merged(self.device.is_cuda());
        let (key, done) = (self.trainer.rounds_key, self.round + 1);

        let stored = self.stored.take();
        // No rounds at all is for this once: stored, it would make every later resume do nothing.
        if more == 0 {
            let mut preset = self.layers.preset(self.device.is_cuda());
            let usual = stored.as_ref().and_then(|stored| stored.settings.get(key).cloned());
            settings.extend(
                usual.or_else(|| preset.remove(key)).map(|rounds| (key.to_owned(), rounds)),
            );
        }
        // An unfinished run goes on to its end; a finished one, or any that is told to, goes further.
        let unfinished = stored
            .as_ref()
            .map(|stored| stored.goal)
            .filter(|&goal| goal > done && self.request.resume);
        let goal = unfinished.filter(|_| !self.layers.is_explicit(key)).unwrap_or(done + more);
        if stored.is_none() || !self.request.resume {
            self.notes.push(format!("preset {}", self.layers.preset_name(self.device.is_cuda())));
        }
        let (elapsed_s, best) =
            stored.map_or((0.0, None), |stored| (stored.elapsed_s, stored.best));
        let has_start = self.layers.has_start;
        RunState { settings, goal, elapsed_s, best, has_start, nets: Vec::new(), trainer: () }
    }

    /// What becomes of a file in the run folder, when resuming from `own` in it or from elsewhere.
    fn disposal(&self, entry: &Entry, own: Option<&Entry>, best_holds: bool) -> Disposal {
        match (own, entry) {
            (None, _) => Disposal::Move,
            (Some(Entry::Last), _) | (_, Entry::Log) => Disposal::Keep,
            (_, Entry::Snapshot(round)) if *round <= self.round => Disposal::Keep,
            (_, Entry::Best) if !best_holds => Disposal::Move,
            (_, Entry::Snapshot(_) | Entry::Events(_)) => Disposal::Move,
            // `last` is replaced next, so that there is never a moment without one.
            _ => Disposal::Share,
        }
    }

    fn announce(&self, archive: Option<&Path>) {
        info!(
            "xqrl {} train {} in {}",
            env!("CARGO_PKG_VERSION"),
            self.trainer.name,
            self.folder.root().display()
        );
        if let Some(archive) = archive {
            info!("moved what this run would replace to {}", archive.display());
        }
        info!("device {}", self.device);
        if self.ranks.size > 1 {
            info!("{} ranks, {} of them on this machine", self.ranks.size, self.ranks.local_size);
        }
        if let Some(card) = self.device.unused_card() {
            let rule = "=".repeat(78);
            warn!(
                "\n{rule}\n  This machine has an {card}, but this xqrl cannot use it, and trains on the CPU.\n  \
                 To build for the card, run: scripts/build-torch cuda\n{rule}"
            );
        }
        self.notes.iter().for_each(|note| info!("{note}"));
    }
}

fn last_checkpoint(folder: &RunFolder) -> Result<PathBuf, TrainError> {
    let (ours, pytorch) = (folder.path(&Entry::Last), folder.root().join("last.pt"));
    [ours.clone(), pytorch].into_iter().find(|path| path.exists()).ok_or_else(|| {
        TrainError::Resume {
            path: ours,
            reason: "there is no such file; check --save-dir, or leave --resume out to start a run"
                .to_owned(),
        }
    })
}

fn read_state<T: DeserializeOwned>(path: &Path, state: &Value) -> Result<T, TrainError> {
    T::deserialize(state).map_err(|error| TrainError::Resume {
        path: path.to_owned(),
        reason: format!("its training state is damaged: {error}"),
    })
}

fn describe_start(
    trainer: &Trainer,
    path: &Path,
    checkpoint: &Checkpoint,
    resumed_round: Option<i64>,
) -> String {
    let (path, counter) = (path.display(), trainer.chart.counter);
    match (resumed_round, &checkpoint.training, checkpoint.origin) {
        (None, ..) => format!("starting from the weights of {path}; the optimiser starts anew"),
        (Some(round), Some(_), _) => format!("resuming {path} after {counter} {round}"),
        (Some(round), None, origin) => {
            let why = if origin == Origin::PyTorch { "is PyTorch's" } else { "holds only weights" };
            format!(
                "resuming {path} after {counter} {round}; it {why}, so the optimiser starts anew"
            )
        }
    }
}
