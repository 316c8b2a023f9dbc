//! From a request to the settings, the device and the net of a run.

use std::path::PathBuf;
use std::sync::Arc;
use std::thread;
use std::time::Instant;

use xqrl_games::{Game, GameName, PositionLine, Seed};
use xqrl_net::{
    Device, JointPolicyValueNet, MemoryNeed, NetConfig, Optimizer, Origin, Progress, SystemInfo,
    Weights,
};
use xqrl_run::{Entry, RunFolder, Stop};

use super::evaluation::{Anchor, Baselines};
use super::provenance::Provenance;
use super::source::{Resumed, Source};
use super::state::RunState;
use super::{Algorithm, AlgorithmSpec, Learner, PastNet, Plan, Request, Run};
use crate::TrainError;
use crate::ranks::Ranks;
use crate::settings::{
    Choices, Field, GameSettings, Layers, MachineSettings, NetSettings, RunSettings, TimeLimit,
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
    /// The number of rounds that are done.
    pub round: i64,
    /// An algorithm adds what it learns from.
    pub provenance: Provenance,
    /// For the log, once it is open.
    pub notes: Vec<String>,
    pub warnings: Vec<String>,
    /// For the run folder, once it is open.
    pub files: Vec<(Entry, Vec<u8>)>,
    pub(super) resumed: Option<Resumed>,
    /// The resumed run, if its settings are taken over, and not a preset's.
    pub(super) stored: Option<RunState>,
    pub(super) spec: &'static AlgorithmSpec,
    pub(super) layers: Layers,
    pub(super) launched: Instant,
    weights: Option<Weights>,
    /// The settings that a budget chose.
    planned: Vec<String>,
}

impl Setup {
    pub(super) fn new(
        spec: &'static AlgorithmSpec,
        request: &Request,
        mut layers: Layers,
        ranks: Ranks,
    ) -> Result<Setup, TrainError> {
        let launched = Instant::now();
        let folder = request.folder();
        let source = Source::load(spec, request, &layers.history)?;
        if let Some(source) = &source {
            layers.adopt_net(source.weights.config())?;
            // The other presets' rates are for random weights, and would wreck a finished net.
            if request.resume && source.origin == Origin::PyTorch {
                layers.default_preset("classic");
            }
        }
        let stored = source.as_ref().and_then(|source| Some(&source.resumed.as_ref()?.state));
        layers.has_start = stored.map_or(source.is_some() && !request.resume, |run| run.has_start);
        let mut stored = stored.filter(|_| request.resume).cloned();
        if let Some(stored) = &mut stored {
            stored.move_to(&in_full(&folder), &spec.schema);
            layers.restore(stored.settings.clone())?;
        }
        layers.settle_length(spec.rounds, spec.until, spec.schedule, request.resume);
        let device = open_device(layers.get(), ranks)?;
        layers.is_cuda = device.is_cuda();
        layers.ranks = ranks.size;
        layers.settle_encoding()?;

        let game = layers.get::<GameSettings>().game;
        let mut setup = Setup {
            ranks,
            device,
            stop: request.stop.clone(),
            seed: Seed::new(layers.get::<RunSettings>().seed),
            folder,
            net: layers.get::<NetSettings>().config(game),
            round: 0,
            provenance: Provenance::default(),
            notes: Vec::new(),
            warnings: Vec::new(),
            files: Vec::new(),
            resumed: None,
            planned: stored.as_ref().map(|run| run.planned.clone()).unwrap_or_default(),
            stored,
            spec,
            layers,
            launched,
            weights: None,
        };
        if let Some(Source { weights, rounds, resumed, provenance, copy, note, .. }) = source {
            weights.check_game(game.spec())?;
            setup.net = weights.config().clone();
            setup.weights = Some(weights);
            setup.round = rounds;
            setup.warnings.extend(resumed.iter().flat_map(|resumed| resumed.losses.clone()));
            setup.resumed = resumed;
            setup.provenance = provenance;
            setup.files.extend(copy.map(|bytes| (Entry::Start, bytes)));
            setup.notes.push(note);
        }
        setup.provenance.add(request.invocation.clone());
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

    /// Whether the run began from a `--checkpoint`, now or before it was resumed.
    pub fn has_start(&self) -> bool {
        self.layers.has_start
    }

    /// Whether a flag or the settings file gave a setting.
    pub fn is_explicit(&self, setting: &Field) -> bool {
        self.layers.is_explicit(setting)
    }

    /// Whether a flag gives a new run a setting, or the user gives a resumed one another value.
    pub fn is_changed(&self, setting: &Field) -> bool {
        self.layers.is_changed(setting)
    }

    /// Whether a setting comes from the preset, and not from the user or a resumed run.
    pub fn is_preset(&self, setting: &Field) -> bool {
        !self.is_explicit(setting) && self.stored.is_none()
    }

    /// Gives a setting the value that a budget calls for, unless the user has given one.
    pub fn suggest<T>(&mut self, setting: &Field, place: &mut T, value: T) {
        let is_planned = self.planned.iter().any(|key| key == setting.key);
        if self.is_preset(setting) || is_planned && !self.is_explicit(setting) {
            *place = value;
            self.planned.extend((!is_planned).then(|| setting.key.to_owned()));
        }
    }

    pub(super) fn has_preset_rounds(&self) -> bool {
        !self.is_explicit(self.spec.rounds)
            && self.stored.as_ref().is_none_or(|run| run.has_preset_rounds)
    }

    /// Seconds of training before this invocation.
    pub(super) fn elapsed_s(&self) -> f64 {
        self.resumed.as_ref().map_or(0.0, |resumed| resumed.state.elapsed_s)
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

    /// The resumed run's [`Snapshot::replay`](super::Snapshot::replay).
    pub fn resumed_replay(&self) -> &[Arc<[u8]>] {
        self.resumed.as_ref().map_or(&[], |resumed| &resumed.training.replay)
    }

    /// One of the resumed run's past nets, unless its file is lost.
    pub fn past_net(&self, sha256: &str) -> Option<PastNet> {
        let checkpoint = self.resumed.as_ref()?.nets.get(sha256)?;
        Some(PastNet::new(&checkpoint.weights, checkpoint.progress.clone(), &self.device))
    }

    /// The trained net that the run began with. If that is lost, the resumed net takes its place.
    pub fn start_net(&self) -> Option<PastNet> {
        let stored = self.resumed.as_ref().and_then(|resumed| resumed.baselines.start.as_ref());
        stored.and_then(|sha256| self.past_net(sha256)).or_else(|| {
            let weights = self.weights.as_ref().filter(|_| self.layers.has_start)?;
            Some(PastNet::new(weights, self.spec.progress(self.round - 1), &self.device))
        })
    }

    pub(super) fn has_lost_start(&self) -> bool {
        let Some(Resumed { baselines, nets, .. }) = &self.resumed else { return false };
        self.layers.has_start && baselines.start.as_ref().is_none_or(|net| !nets.contains_key(net))
    }

    /// Builds the algorithm and the net. The run has no folder yet.
    pub fn start<A: Algorithm>(&mut self) -> Result<(A, Plan<A::Game>, Run), TrainError> {
        let state = self.resumed.as_ref().map(Resumed::algorithm_state).transpose()?;
        let mut settings = self.layers.get();
        let before = self.layers.get();
        let (algorithm, plan) = A::new(&mut settings, state, self)?;
        let started = Instant::now();
        self.layers.adopt(&before, &settings);

        let need =
            MemoryNeed { config: &self.net, training_batch: 1, other_nets: 0, data_bytes: 0.0 };
        check_memory(&self.device, need, "--blocks or --filters")?;
        let random = || Weights::random(self.net.clone(), self.seed.child(WEIGHTS_STREAM));
        let weights = self.weights.clone().unwrap_or_else(random);
        let parameters = weights.parameter_count();
        self.notes.push(format!("net {} with {parameters} parameters; {}", self.net, plan.summary));
        self.notes.extend(plan.evaluation.as_ref().and_then(|games| games.note()));
        if self.stored.is_none() {
            self.notes.push(format!("preset {}", self.layers.preset_name()));
        }
        if plan.length.budgeted.is_some() && !self.planned.is_empty() {
            let settings = self.layers.merged();
            let chosen = self.planned.iter().map(|key| format!("{key} = {}", settings[key]));
            self.notes.push(format!("for the budget, {}", chosen.collect::<Vec<_>>().join(", ")));
        }
        let needs_start = plan.evaluation.is_some() || plan.keeps_start;
        if needs_start && self.has_lost_start() {
            let lost = "the net that this run started from is lost, so the resumed net takes its place: any pull is \
                 towards it, and any `elo` counts from it. The run's pool/ or start.safetensors would have kept it";
            self.warnings.push(lost.to_owned());
        }
        let RunSettings { budget, time_limit, rating_share, .. } = self.layers.get();
        let is_unrated =
            plan.evaluation.as_ref().is_some_and(|games| games.settings.eval_every == 0);

        let training = self.resumed.as_ref().map(|resumed| &resumed.training);
        let live = training.and_then(|training| training.live.as_ref());
        let net = JointPolicyValueNet::new(live.unwrap_or(&weights), &self.device);
        let optimizer = Optimizer::new(&net, training.map(|training| training.optimizer.clone()));
        let cards = self.ranks.join_cards(&self.device)?;
        if self.ranks.size > 1 {
            let way = if cards.is_some() { "NCCL" } else { "MPI, through main memory" };
            self.notes.push(format!("gradients are summed by {way}"));
        }
        let run = Run {
            learner: Learner::new(net, optimizer, self.ranks, cards),
            round: self.round,
            samples: plan.length.done,
            length: plan.length.clone(),
            seed: self.seed,
            ranks: self.ranks,
            stop: self.stop.clone(),
            baselines: if needs_start { self.baselines() } else { Baselines::default() },
            spec: self.spec,
            state: self.run_state(TimeLimit(plan.length.budgeted.and(budget.0))),
            provenance: self.provenance.clone(),
            average: (plan.average_rounds > 1)
                .then(|| (JointPolicyValueNet::new(&weights, &self.device), plan.average_rounds)),
            recent: Default::default(),
            folder: self.folder.clone(),
            saves: Default::default(),
            started,
            time_limit: time_limit.0,
            rating_share: if is_unrated { 0.0 } else { rating_share },
        };
        Ok((algorithm, plan, run))
    }

    fn baselines(&self) -> Baselines {
        let anchor = self.resumed.as_ref().and_then(|resumed| {
            let (sha256, elo) = resumed.baselines.anchor.as_ref()?;
            Some(Anchor { past: self.past_net(sha256)?, elo: *elo })
        });
        Baselines { start: self.start_net(), anchor: anchor.filter(|_| !self.has_lost_start()) }
    }

    fn run_state(&self, new_budget: TimeLimit) -> RunState {
        let stored = self.resumed.as_ref().map(|resumed| &resumed.state);
        let mut settings = self.layers.merged();
        // No rounds at all is for this once: stored, it would make every later resume do nothing.
        let mut has_preset_rounds = self.has_preset_rounds();
        if self.layers.count(self.spec.rounds) == 0 {
            has_preset_rounds = stored.is_none_or(|run| run.has_preset_rounds);
            let key = self.spec.rounds.key;
            let usual = stored.and_then(|run| run.settings.get(key).cloned());
            let usual = usual.or_else(|| self.layers.preset().remove(key));
            settings.extend(usual.map(|rounds| (key.to_owned(), rounds)));
        }
        RunState {
            settings,
            elapsed_s: self.elapsed_s(),
            has_preset_rounds,
            budgets_s: stored.map_or(0.0, |run| run.budgets_s) + f64::from(new_budget),
            planned: self.planned.clone(),
            ratings: stored.map(|run| run.ratings).unwrap_or_default(),
            folder: Some(in_full(&self.folder)),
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

/// As settings store their paths.
fn in_full(folder: &RunFolder) -> PathBuf {
    let root = std::path::absolute(folder.root()).unwrap_or(folder.root().to_owned());
    root.to_string_lossy().as_ref().into()
}

/// No preset has a say in the device, since the device picks the preset.
fn open_device(mut machine: MachineSettings, ranks: Ranks) -> Result<Device, TrainError> {
    machine.device = machine.device.for_local_rank(ranks.local_rank);
    if ranks.size > 1 {
        let own = SystemInfo::name_of_cores().into_bytes();
        let all = ranks.concat(own.clone());
        let sharers =
            all.split_inclusive(|&byte| byte == b'\n').filter(|name| *name == own).count();
        if machine.threads == 0 {
            machine.threads =
                (thread::available_parallelism().map_or(1, usize::from) / sharers).max(1);
        }
    }
    Ok(machine.open()?.among(ranks.local_size))
}
