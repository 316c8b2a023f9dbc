//! The training loop that every [`Algorithm`] runs in.

mod algorithm;
mod budget;
mod config;
mod evaluation;
mod folder;
mod learner;
mod length;
mod past_net;
mod provenance;
mod rating;
mod recent;
mod report;
mod run;
mod save;
mod schedule;
mod setup;
mod source;
mod state;

use std::ops::ControlFlow;
use std::path::PathBuf;

use tracing::dispatcher;
use xqrl_games::GameName;
use xqrl_net::{JointPolicyValueNet, Progress, unless_out_of_memory};
use xqrl_run::logging::{self, RunLog, progress_bar};
use xqrl_run::{Entry, LockedFolder, Row, RunFolder, Stop};

pub use self::algorithm::AlgorithmSpec;
pub(crate) use self::algorithm::{Algorithm, Plan, Report, Snapshot};
pub(crate) use self::evaluation::Evaluation;
use self::evaluation::Opponents;
pub(crate) use self::learner::{Backward, Gradient, Learner, StepSettings, Trained};
pub(crate) use self::length::{Length, Workload};
pub(crate) use self::past_net::PastNet;
pub use self::provenance::Invocation;
pub(crate) use self::provenance::Provenance;
pub(crate) use self::rating::place;
pub(crate) use self::run::{Run, is_due};
pub(crate) use self::save::Saving;
pub(crate) use self::schedule::Revision;
use self::schedule::Schedule;
pub(crate) use self::setup::{Setup, check_memory};
pub(crate) use self::state::RunState;
use crate::TrainError;
use crate::ranks::Ranks;
use crate::settings::{Choices, Layers};

/// What the user asked an algorithm to do.
#[derive(Clone, Debug, Default)]
pub struct Request {
    /// The settings.
    pub choices: Choices,
    /// The run folder; by default that of the checkpoint being resumed, or else `runs`.
    pub save_dir: Option<PathBuf>,
    /// The weights to start from, or with `resume` the checkpoint to go on from.
    pub checkpoint: Option<PathBuf>,
    /// Whether to restore the whole run; by default from `last` in the run folder.
    pub resume: bool,
    /// Interrupts the run.
    pub stop: Stop,
    /// What its checkpoints say made them.
    pub invocation: Invocation,
}

/// A round that has just ended. Its files may still be on their way to the disk.
#[derive(Clone, Copy, Debug)]
pub struct FinishedRound<'a> {
    /// Its row of `metrics.jsonl`.
    pub metrics: &'a Row,
    /// Its number.
    pub progress: &'a Progress,
    /// The net that plays after it.
    pub net: &'a JointPolicyValueNet,
}

/// How a run that did not fail ended.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Finish {
    /// Whether it was asked to stop before its end.
    pub interrupted: bool,
    /// The checkpoint to go on from.
    pub last: PathBuf,
}

type OnRound<'a> = dyn FnMut(FinishedRound<'_>) -> ControlFlow<()> + 'a;

/// A request that has been read and checked. Nothing in the run folder has changed yet.
pub(crate) struct Launch<'a> {
    setup: Setup,
    lock: Option<LockedFolder>,
    log: &'a RunLog,
    on_round: &'a mut OnRound<'a>,
}

impl AlgorithmSpec {
    /// Trains until the request's end, or until it is stopped or `on_round` breaks.
    pub fn train(
        &'static self,
        request: &Request,
        log: &RunLog,
        mut on_round: impl FnMut(FinishedRound<'_>) -> ControlFlow<()>,
    ) -> Result<Finish, TrainError> {
        // What the caller logs from the callback is not part of the run's log.
        let callers_log = dispatcher::get_default(Clone::clone);
        let on_round = &mut |round: FinishedRound<'_>| {
            dispatcher::with_default(&callers_log, || on_round(round))
        };
        let train = || (self.run)(Launch::new(self, request, log, on_round)?);
        let full = || Err(TrainError::OutOfGpuMemory(self.batch.flag()));
        let result = log.scope(|| unless_out_of_memory(train).unwrap_or_else(full));
        Ranks::conclude(&result);
        result.inspect_err(|error| log.record_failure(error))
    }
}

impl<'a> Launch<'a> {
    fn new(
        spec: &'static AlgorithmSpec,
        request: &Request,
        log: &'a RunLog,
        on_round: &'a mut OnRound<'a>,
    ) -> Result<Launch<'a>, TrainError> {
        let ranks = Ranks::join()?;
        if !ranks.is_first() {
            logging::fall_silent();
        }
        let layers = Layers::new(&spec.schema, &request.choices)?;
        let folder = request.folder();
        // Before reading from it, so that what is read is still the newest.
        let must_lock = ranks.is_first() && folder.root().is_dir();
        let lock = must_lock.then(|| folder.clone().lock()).transpose()?;
        ranks.meet();
        Ok(Launch { setup: Setup::new(spec, request, layers, ranks)?, lock, log, on_round })
    }

    pub fn game(&self) -> GameName {
        self.setup.game()
    }

    /// Starts or resumes the run, and trains to its end.
    pub fn run<A: Algorithm>(self) -> Result<Finish, TrainError> {
        let Launch { mut setup, lock, log, on_round } = self;
        let (mut algorithm, plan, mut run) = setup.start::<A>()?;
        let opponents = plan.evaluation.as_ref().map(|games| Opponents::load(games, &setup.device));
        let opponents = opponents.transpose()?;
        run.ranks.check_same(&run.learner.net)?;
        folder::open(&mut run, algorithm.snapshot(), &plan, setup, lock, log)?;

        let is_complete = train(&mut algorithm, &mut run, &plan, opponents.as_ref(), on_round);
        let flushed = run.flush();
        let is_complete = is_complete?;
        flushed?;
        run.ranks.check_same(&run.learner.net)?;
        run.finish(is_complete)
    }
}

/// Runs the rounds, and says whether they have reached the run's end.
fn train<A: Algorithm>(
    algorithm: &mut A,
    run: &mut Run,
    plan: &Plan<A::Game>,
    opponents: Option<&Opponents<'_, A::Game>>,
    on_round: &mut OnRound<'_>,
) -> Result<bool, TrainError> {
    let mut is_complete = run.round >= run.length.goal
        || run.samples >= run.length.limit() && !algorithm.snapshot().is_mid_round;
    let bar = progress_bar(run.spec.chart.samples, run.length.end());
    while !is_complete && !run.ranks.agree_to_stop(&run.stop) {
        let Some(report) = algorithm.round(run)? else { break };
        let is_end = run.round + 1 == run.length.goal || run.samples >= run.length.limit();
        let is_last = is_end || run.is_out_of_time();
        let opponents = opponents.filter(|opponents| opponents.is_due(run.round, is_last));
        let strength = opponents.and_then(|opponents| opponents.evaluate(run));
        // The games decide `best`, so a round is unfinished without them, and resuming repeats it.
        if opponents.is_some() && run.ranks.agree_to_stop(&run.stop) {
            break;
        }

        let mut is_best = !plan.is_best_by_strength() && run.consider(plan, -report.loss);
        let mut metrics = report::publish(report, run, plan.log_every, is_best);
        if let Some(strength) = strength {
            let counts = !run.state.has_start || strength.beats_start();
            let is_strongest =
                plan.is_best_by_strength() && counts && run.consider(plan, strength.rating.elo);
            metrics.extend(report::publish_strength(&strength, run, is_strongest));
            is_best |= is_strongest;
        }
        metrics.extend(run.rate::<A::Game>(is_last));

        let is_kept = is_due(plan.saving.snapshot_every, run.round);
        let copies =
            [is_best.then_some(Entry::Best), is_kept.then_some(Entry::Snapshot(run.round))];
        let copies = copies.into_iter().flatten().collect();
        run.finish_round(algorithm.snapshot(), &mut metrics, copies, is_last)?;
        let progress = &run.spec.progress(run.round - 1);
        if on_round(FinishedRound { metrics: &metrics, progress, net: run.player() }).is_break() {
            // One of its own, since other runs may share the request's.
            run.stop = Stop::default();
            run.stop.request();
        }
        bar.set_length(run.length.end());
        bar.set_position(run.samples);
        is_complete = is_end;
        if is_last {
            break;
        }
    }
    Ok(is_complete)
}

impl Request {
    fn folder(&self) -> RunFolder {
        let resumed = self.checkpoint.as_deref().filter(|_| self.resume);
        let home = resumed.and_then(RunFolder::holding).map(|(folder, _)| folder);
        self.save_dir.clone().map(RunFolder::new).or(home).unwrap_or_else(|| RunFolder::new("runs"))
    }
}
