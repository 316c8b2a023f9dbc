//! From a request to the settings, the device and the net of a run.

use std::time::Instant;

use xqrl_games::{Game, GameName, PositionLine, Seed};
use xqrl_net::{
    Device, JointPolicyValueNet, MemoryNeed, NetConfig, Optimizer, Origin, Progress, SystemInfo,
    Weights,
};
use xqrl_run::{Entry, RunFolder, Stop};

use super::evaluation::{Anchor, Baselines};
use super::source::{Resumed, Source};
use super::state::RunState;
use super::{Algorithm, AlgorithmSpec, Learner, PastNet, Plan, Request, Run};
use crate::TrainError;
use crate::ranks::Ranks;
use crate::settings::{
    Choices, Field, GameSettings, Layers, MachineSettings, NetSettings, RunSettings,
};

/// The branch of a run's seed that makes a new net. The others are the algorithm's.
const WEIGHTS_STREAM: u64 = 0;

/// A run that is about to start, as an [`Algorithm`] sees it.
pub(crate) struct Setup {
    pub ranks: Ranks,
    pub device: Device,
    pub stop: Stop,
    /// The run's seed, whose branches from 1 on are the algorithm's.
    pub seed: Seed,
    pub folder: RunFolder,
    /// The net's shape. An algorithm may change that of a [new net](Setup::is_new_net).
    pub net: NetConfig,
    /// The number of rounds that are done, and that at which this invocation is to end.
    pub round: i64,
    pub goal: i64,
    /// For the log, once it is open.
    pub notes: Vec<String>,
    pub warnings: Vec<String>,
    /// For the run folder, once it is open.
    pub files: Vec<(Entry, Vec<u8>)>,
    pub(super) resumed: Option<Resumed>,
    spec: &'static AlgorithmSpec,
    layers: Layers,
    weights: Option<Weights>,
    /// Whether the settings are a resumed run's, and not a preset's.
    has_stored_settings: bool,
}

impl Setup {
    pub(super) fn new(
        spec: &'static AlgorithmSpec,
        request: &Request,
        mut layers: Layers,
        ranks: Ranks,
    ) -> Result<Setup, TrainError> {
        let source = Source::load(spec, request)?;
        if let Some(source) = &source {
            layers.adopt_net(source.weights.config())?;
            // The other presets' rates are for random weights, and would wreck a finished net.
            if request.resume && source.origin == Origin::PyTorch {
                layers.default_preset("classic");
            }
        }
        let stored = source.as_ref().and_then(|source| Some(&source.resumed.as_ref()?.state));
        layers.has_start = stored.map_or(source.is_some() && !request.resume, |run| run.has_start);
        let stored = stored.filter(|_| request.resume);
        if let Some(stored) = stored {
            layers.restore(stored.settings.clone())?;
        }
        let device = open_device(layers.get(), ranks)?;
        layers.is_cuda = device.is_cuda();
        layers.settle_encoding()?;

        // An unfinished run goes on to its end; a finished one, or any that is told to, goes further.
        let round = source.as_ref().map_or(0, |source| source.rounds);
        let unfinished = stored.map(|run| run.goal).filter(|&goal| goal > round);
        let unfinished = unfinished.filter(|_| !layers.is_explicit(spec.rounds));
        let goal = unfinished.unwrap_or(round + layers.count(spec.rounds));

        let game = layers.get::<GameSettings>().game;
        let mut setup = Setup {
            ranks,
            device,
            stop: request.stop.clone(),
            seed: Seed::new(layers.get::<RunSettings>().seed),
            folder: request.folder(),
            net: layers.get::<NetSettings>().config(game),
            round,
            goal,
            notes: Vec::new(),
            warnings: Vec::new(),
            files: Vec::new(),
            resumed: None,
            spec,
            layers,
            weights: None,
            has_stored_settings: stored.is_some(),
        };
        if let Some(Source { weights, resumed, notes, .. }) = source {
            weights.check_game(game.spec())?;
            setup.net = weights.config().clone();
            setup.weights = Some(weights);
            setup.resumed = resumed;
            setup.notes = notes;
        }
        Ok(setup)
    }

    /// For a new run on one rank that writes nothing.
    pub fn dry(spec: &'static AlgorithmSpec, choices: &Choices) -> Result<Setup, TrainError> {
        Setup::new(spec, &Request::default(), Layers::new(&spec.schema, choices)?, Ranks::ALONE)
    }

    pub fn game(&self) -> GameName {
        self.layers.get::<GameSettings>().game
    }

    /// Whether the run starts from random weights.
    pub fn is_new_net(&self) -> bool {
        self.weights.is_none()
    }

    /// Whether a flag or the settings file gave a setting.
    pub fn is_explicit(&self, setting: &Field) -> bool {
        self.layers.is_explicit(setting)
    }

    /// Whether a setting comes from the preset, and not from the user or a resumed run.
    pub fn is_preset(&self, setting: &Field) -> bool {
        !self.is_explicit(setting) && !self.has_stored_settings
    }

    /// The games that the resumed run had in progress.
    pub fn resumed_games<G: Game>(&self, rules: G::Rules) -> Result<Vec<G>, TrainError> {
        let Some(Resumed { path, training, .. }) = &self.resumed else { return Ok(Vec::new()) };
        let games = training.games.lines().map(|line| PositionLine::from_json(line)?.replay(rules));
        games.collect::<Result<_, _>>().map_err(|error| TrainError::Resume {
            path: path.clone(),
            reason: format!("a game in it is damaged: {error}"),
        })
    }

    /// One of the resumed run's past nets, unless its file is lost.
    pub fn past_net(&self, sha256: &str) -> Option<PastNet> {
        let checkpoint = self.resumed.as_ref()?.nets.get(sha256)?;
        Some(PastNet::new(&checkpoint.weights, checkpoint.progress.clone(), &self.device))
    }

    /// The trained net that the run began with, now or before it was resumed.
    pub fn start_net(&self) -> Option<PastNet> {
        match &self.resumed {
            Some(resumed) => self.past_net(resumed.baselines.start.as_ref()?),
            None => {
                let weights = self.weights.as_ref().filter(|_| self.layers.has_start)?;
                Some(PastNet::new(weights, self.spec.progress(self.round - 1), &self.device))
            }
        }
    }

    /// Builds the algorithm and the net. The run has no folder yet.
    pub fn start<A: Algorithm>(&mut self) -> Result<(A, Plan<A::Game>, Run), TrainError> {
        let state = self.resumed.as_ref().map(Resumed::algorithm_state).transpose()?;
        let mut settings = self.layers.get();
        let (algorithm, plan) = A::new(&mut settings, state, self)?;
        self.layers.adopt(&settings);

        let need =
            MemoryNeed { config: &self.net, training_batch: 1, other_nets: 0, data_bytes: 0.0 };
        check_memory(&self.device, need, "--blocks or --filters")?;
        let weights = self
            .weights
            .clone()
            .unwrap_or_else(|| Weights::random(self.net.clone(), self.seed.child(WEIGHTS_STREAM)));
        let parameters = weights.parameter_count();
        self.notes.push(format!("net {} with {parameters} parameters; {}", self.net, plan.summary));
        self.notes.extend(plan.evaluation.as_ref().and_then(|games| games.note()));
        if !self.has_stored_settings {
            self.notes.push(format!("preset {}", self.layers.preset_name()));
        }

        let training = self.resumed.as_ref().map(|resumed| &resumed.training);
        let live = training.and_then(|training| training.live.as_ref());
        let net = JointPolicyValueNet::new(live.unwrap_or(&weights), &self.device);
        let optimizer = Optimizer::new(&net, training.map(|training| training.optimizer.clone()));
        let run = Run {
            learner: Learner { net, optimizer, ranks: self.ranks },
            round: self.round,
            seed: self.seed,
            ranks: self.ranks,
            stop: self.stop.clone(),
            baselines: if plan.evaluation.is_some() {
                self.baselines()
            } else {
                Baselines::default()
            },
            spec: self.spec,
            state: self.run_state(),
            average: (plan.average_rounds > 1)
                .then(|| (JointPolicyValueNet::new(&weights, &self.device), plan.average_rounds)),
            recent: Default::default(),
            folder: self.folder.clone(),
            writer: None,
            started: Instant::now(),
            time_limit: self.run_settings().time_limit.0,
        };
        Ok((algorithm, plan, run))
    }

    pub(super) fn run_settings(&self) -> RunSettings {
        self.layers.get()
    }

    fn baselines(&self) -> Baselines {
        let anchor = self.resumed.as_ref().and_then(|resumed| {
            let (sha256, elo) = resumed.baselines.anchor.as_ref()?;
            Some(Anchor { past: self.past_net(sha256)?, elo: *elo })
        });
        Baselines { start: self.start_net(), anchor }
    }

    fn run_state(&self) -> RunState {
        let stored = self.resumed.as_ref().map(|resumed| &resumed.state);
        let mut settings = self.layers.merged();
        // No rounds at all is for this once: stored, it would make every later resume do nothing.
        if self.layers.count(self.spec.rounds) == 0 {
            let key = self.spec.rounds.key;
            let usual = stored.and_then(|run| run.settings.get(key).cloned());
            let usual = usual.or_else(|| self.layers.preset().remove(key));
            settings.extend(usual.map(|rounds| (key.to_owned(), rounds)));
        }
        RunState {
            settings,
            goal: self.goal,
            elapsed_s: stored.map_or(0.0, |run| run.elapsed_s),
            best: stored.and_then(|run| run.best.clone()),
            has_start: self.layers.has_start,
            ..RunState::default()
        }
    }
}

impl AlgorithmSpec {
    /// A checkpoint's stamp after `round`; -1 is before the first.
    pub(super) fn progress(&self, round: i64) -> Progress {
        Progress::new(self.name, self.chart.counter, round)
    }
}

/// Refuses what will not fit, and names the `flags` to lower.
pub(crate) fn check_memory(
    device: &Device,
    need: MemoryNeed<'_>,
    flags: &'static str,
) -> Result<(), TrainError> {
    device.check_memory(need).map_err(|cause| TrainError::Memory { cause, flags })
}

/// No preset has a say in the device, since the device picks the preset.
fn open_device(mut machine: MachineSettings, ranks: Ranks) -> Result<Device, TrainError> {
    machine.device = machine.device.for_local_rank(ranks.local_rank);
    if machine.threads == 0 && ranks.local_size > 1 {
        machine.threads = SystemInfo::read().share_of_threads(ranks.local_size);
    }
    Ok(machine.open()?)
}
