//! Supervised learning from game records and a teacher's labels. A round is an epoch.

mod data;
mod mixture;
mod report;
mod scores;
mod settings;
mod setup;
mod step;

use std::sync::Arc;
use std::time::Instant;

use serde::{Deserialize, Serialize};
use xqrl_arena::Searchable;
use xqrl_env::prefetch;
use xqrl_games::{Game, with_game};
use xqrl_run::logging::progress_bar;

use self::mixture::{Epoch, Mixture, Origin};
pub use self::scores::{Means, Scores};
use self::settings::{LearnSettings, ProgressSettings, Settings};
use crate::driver::{Algorithm, Plan, Report, Run, Setup, Snapshot};
use crate::{AlgorithmSpec, TrainError};

/// The branch of a run's seed that orders its epochs.
const SHUFFLE_STREAM: u64 = 1;

/// `xqrl train sl`
pub const SPEC: AlgorithmSpec = AlgorithmSpec {
    name: "sl",
    about: "Learn from game records",
    example: "--cbf-root games --budget 30m",
    schema: settings::SCHEMA,
    chart: report::CHART,
    rounds: ProgressSettings::epochs,
    until: Some(ProgressSettings::until_samples),
    schedule: Some(LearnSettings::schedule_epochs),
    batch: LearnSettings::batch_size,
    checkpoint_continues: true,
    run: |launch| with_game!(launch.game(), G => launch.run::<Supervised<G>>()),
};

struct Supervised<G: Game> {
    settings: Settings,
    /// Shared with the thread that prefetches.
    training: Arc<Mixture<G>>,
    validation: Mixture<G>,
    /// By [`Origin`]: the weight of the value loss.
    value_weights: [f64; 2],
    state: State,
}

#[derive(Clone, Default, Serialize, Deserialize)]
struct State {
    /// Optimiser steps and positions since the run began.
    step: u64,
    samples: u64,
    /// Names the training set that `position` counts in.
    data: String,
    /// Positions of this pass over the training set that have been learned from.
    position: u64,
    /// Epochs that the run's end cut short. The next one completes such an epoch's pass.
    #[serde(default)]
    short_epochs: i64,
    /// The scores of this epoch.
    scores: Scores,
    #[serde(default)]
    teacher_scores: Scores,
    /// By [`Origin`]: those since the last report.
    #[serde(default)]
    recent_scores: [Scores; 2],
}

impl State {
    /// By [`Origin`].
    fn both_scores(&self) -> [Scores; 2] {
        [self.scores, self.teacher_scores]
    }

    fn is_mid_round(&self) -> bool {
        !self.both_scores().iter().all(Scores::is_empty)
    }

    /// Starts an epoch at this place in a pass.
    fn start_epoch(&mut self, position: u64) {
        self.position = position;
        self.scores = Scores::default();
        self.teacher_scores = Scores::default();
    }
}

impl<G: Searchable> Algorithm for Supervised<G> {
    type Game = G;
    type Settings = Settings;
    type State = State;

    fn new(
        settings: &mut Settings,
        resumed: Option<State>,
        setup: &mut Setup,
    ) -> Result<(Self, Plan<G>), TrainError> {
        setup::start(settings, resumed.unwrap_or_default(), setup)
    }

    fn round(&mut self, run: &mut Run) -> Result<Option<Report>, TrainError> {
        let started = Instant::now();
        let samples_before = self.state.samples;
        let lr = self.learn(run)?;
        let samples_per_s =
            (self.state.samples - samples_before) as f64 / started.elapsed().as_secs_f64();

        let position = self.state.position % self.training.len();
        let is_learned = self.is_learned(run);
        let Some(validation) = is_learned.then(|| self.validate(run)).flatten() else {
            run.save(self.snapshot())?;
            return Ok(None);
        };
        let report = self.report(validation, lr, samples_per_s);
        self.state.start_epoch(position);
        self.state.short_epochs += i64::from(position > 0);
        Ok(Some(report))
    }

    fn snapshot(&self) -> Snapshot<State> {
        Snapshot { is_mid_round: self.state.is_mid_round(), ..Snapshot::of(self.state.clone()) }
    }
}

impl<G: Searchable> Supervised<G> {
    /// Trains to the end of the epoch, or until it is time to stop, and returns the last rate.
    fn learn(&mut self, run: &mut Run) -> Result<f64, TrainError> {
        let training = Arc::clone(&self.training);
        let epoch = &Epoch {
            mixture: &training,
            number: self.pass(run) as u64,
            encoding: run.learner.net.config().encoding,
            batch_size: self.settings.learn.batch_size,
            mirror_share: self.settings.learn.mirror_share,
            ranks: run.ranks,
            seed: run.seed.child(SHUFFLE_STREAM),
        };
        let start = self.state.position;
        let len = training.len();
        let bar = progress_bar("epoch", len);
        prefetch(epoch.batches(start), |minibatches| {
            let mut lr = self.lr(run);
            for minibatch in minibatches {
                if self.is_learned(run) {
                    break;
                }
                lr = self.lr(run);
                self.step(run, &minibatch, lr)?;
                run.advance(minibatch.size as u64);
                bar.set_position(self.state.position);
                if self.state.step.checked_rem(self.settings.progress.log_every) == Some(0) {
                    let row = self.report_progress(run, lr);
                    run.report_progress::<G>(row)?;
                }
                if run.ranks.agree_to_stop(&run.stop) || run.is_out_of_time() {
                    break;
                }
                if run.is_save_due() {
                    run.save(self.snapshot())?;
                }
            }
            Ok(lr)
        })
    }

    fn is_learned(&self, run: &Run) -> bool {
        self.state.position == self.training.len() || run.samples >= run.length.limit()
    }

    /// The number of the pass over the training set that is under way.
    fn pass(&self, run: &Run) -> i64 {
        run.round - self.state.short_epochs
    }

    /// The next step's learning rate. Without a budget its schedule counts passes, whose length
    /// may have changed with the records.
    fn lr(&self, run: &Run) -> f64 {
        let Supervised { settings: Settings { learn, .. }, state, .. } = self;
        let passes = self.pass(run) as f64 + state.position as f64 / self.training.len() as f64;
        let done = match run.length.schedule.revisions.first() {
            Some(first) if first.0 <= state.samples => run.length.schedule.done(state.samples),
            _ => (passes / learn.schedule_epochs as f64).fract(),
        };
        learn.scheduled(run.learner.optimizer.steps(), done)
    }

    /// By [`Origin`]; `None` if asked to stop first.
    fn validate(&self, run: &Run) -> Option<[Scores; 2]> {
        let batch_size = self.settings.learn.batch_size.max(256);
        let [records, teacher] = Origin::BOTH.map(|origin| {
            let own = run.ranks.share(self.validation.size(origin) as usize);
            let bar = progress_bar("validate", own.len() as u64);
            let mut part = Scores::default();
            for first in own.clone().step_by(batch_size).take_while(|_| !run.stop.is_requested()) {
                let example = |index| self.validation.get(origin, index as u64).example;
                let examples: Vec<_> = (first..own.end).take(batch_size).map(example).collect();
                part.evaluate::<G>(&run.learner.net, &examples);
                bar.inc(examples.len() as u64);
            }
            let scores = part.of_all(run.ranks);
            (!run.ranks.agree_to_stop(&run.stop)).then_some(scores)
        });
        Some([records?, teacher?])
    }
}
