//! Supervised learning from game records.

mod data;
mod learner;
mod mixture;
mod report;
mod scores;
mod settings;

use std::sync::mpsc::sync_channel;
use std::thread;
use std::time::Instant;

use tracing::{info, warn};
use xqrl_games::{Game, GameName, Seed, with_game};
use xqrl_net::Progress;
use xqrl_records::{Corpus, LabelSet, Recorded, Split};
use xqrl_run::logging::progress_bar;
use xqrl_run::{Entry, Stop};

use self::learner::{Learner, SHUFFLE_STREAM};
use self::mixture::{Epoch, Mixture, Origin};
use self::report::Report;
pub use self::scores::{Means, Scores};
pub use self::settings::SCHEMA;
use self::settings::{Settings, TeacherSettings};
use crate::session::{Launch, Session, Trainer};
use crate::{Finish, Request, TrainError};

/// Batches that are made ready while the net is busy.
const PREFETCHED: usize = 2;

const TRAINER: Trainer = Trainer {
    name: "sl",
    schema: &SCHEMA,
    chart: report::CHART,
    rounds_key: "epochs",
    memory_flag: "--batch-size",
    checkpoint_continues: true,
    round_of: |progress| match progress {
        Progress::Sl { epoch } => Some(epoch),
        Progress::Ppo { .. } => None,
    },
};

/// Trains on records until the request's end, or until it is stopped.
pub fn train(request: &Request) -> Result<Finish, TrainError> {
    let launch = Launch::new(&TRAINER, request)?;
    TRAINER.guard(|| with_game!(launch.game(), G => start::<G>(launch, &request.stop)))
}

fn start<G: Recorded>(mut launch: Launch, stop: &Stop) -> Result<Finish, TrainError> {
    let (labels, corpus) =
        (data::open_labels::<G>(&mut launch)?, data::open::<G>(&mut launch, stop)?);
    if labels.is_none() && corpus.is_none() {
        return Err(TrainError::NoRecords);
    }
    let settings: Settings = launch.settings();
    let (train_ratio, data_seed) = (settings.data.train_ratio, settings.data.data_seed);
    let TeacherSettings { record_weight, label_weight, result_weight, .. } = settings.teacher;
    // Names what an epoch is mixed of, if not of each recorded position once.
    let mixing = match labels.as_ref().map(LabelSet::digest) {
        Some(labels) => format!(" x {record_weight} and labels {labels:016x} x {label_weight}"),
        None if record_weight != 1.0 => format!(" x {record_weight}"),
        None => String::new(),
    };
    let [training, validation] = Mixture::split(corpus.as_ref(), labels, &settings);
    if training.is_empty() {
        return Err(TrainError::NoTrainingGames);
    }
    let weights = launch.weights.take();
    let keep_as = weights.is_none().then_some(Entry::Bootstrap).into_iter().collect();
    let mut learner =
        Learner::new(&settings, GameName::of::<G>(), &launch.device, weights, training.len())?;
    learner.epoch = launch.round;
    if launch.is_preset("value_loss_weight") {
        learner.settings.value_loss_weight /= f64::from(learner.net.config().win_value).powi(2);
        launch.layers.set("value_loss_weight", learner.settings.value_loss_weight);
    }
    let result_weight = if training.size(Origin::Teacher) > 0 { result_weight } else { 1.0 };
    learner.value_weights =
        [result_weight, 1.0].map(|share| share * learner.settings.value_loss_weight);
    if let Some(resumed) = launch.take_resumed()? {
        learner.restore(resumed.optimizer, resumed.own);
    }
    let data = format!(
        "{:016x}{mixing}/{train_ratio}/{data_seed}",
        corpus.as_ref().map_or(0, Corpus::digest)
    );
    let is_other_data =
        std::mem::replace(&mut learner.counters.data, data) != learner.counters.data;
    if learner.counters.position > 0
        && (is_other_data || learner.counters.position > training.len())
    {
        launch
            .note("the training set has changed, so the unfinished epoch starts again".to_owned());
        learner.rewind();
    }
    launch.ranks.check_same(&learner.net)?;
    let start = learner.snapshot();
    launch.note(format!(
        "net {} with {} parameters; training on {training}, validating on {validation}",
        start.weights.config(),
        start.weights.parameter_count(),
    ));
    // Losses on other games, or with another weight, cannot be compared.
    let judged = if validation.is_empty() { &training } else { &validation };
    let measure = format!(
        "loss on {:016x}{mixing} with value weight {}",
        judged.records.as_ref().map_or(0, Split::digest),
        learner.value_weights[Origin::Records as usize]
    );
    let mut session = launch.open(settings.progress.epochs, start, keep_as, &measure)?;
    let period = settings.learn.schedule_epochs;
    if session.goal() > learner.epoch + 1 && !session.goal().unsigned_abs().is_multiple_of(period) {
        warn!(
            "the learning rate falls over each {period} epochs, so this run ends before it has fallen; --schedule-epochs changes that"
        );
    }
    if let Some(corpus) = &corpus {
        data::report_skipped(corpus.summary(), &mut session)?;
    }
    if validation.is_empty() {
        warn!("no game is in the validation set, so `best` goes by the training loss");
    }
    let mut run = Run { settings, training, validation, learner, session, stop };
    TRAINER.guard(|| run.epochs())?;
    run.session.ranks.check_same(&run.learner.net)?;
    let is_complete = run.learner.epoch + 1 >= run.session.goal();
    run.session.finish(is_complete)
}

struct Run<'a, G: Game> {
    settings: Settings,
    training: Mixture<'a, G>,
    validation: Mixture<'a, G>,
    learner: Learner,
    session: Session,
    stop: &'a Stop,
}

impl<G: Recorded> Run<'_, G> {
    fn epochs(&mut self) -> Result<(), TrainError> {
        while self.learner.epoch + 1 < self.session.goal() {
            let (started, samples) = (Instant::now(), self.learner.counters.samples);
            let lr = self.learn()?;
            let samples_per_s =
                (self.learner.counters.samples - samples) as f64 / started.elapsed().as_secs_f64();
            let is_learned = self.learner.counters.position == self.training.len();
            let Some(validation) = is_learned.then(|| self.validate()).flatten() else {
                return self.session.save(self.learner.snapshot(), None, Vec::new());
            };
            self.learner.epoch += 1;

            let validation = Some(validation).filter(|_| !self.validation.is_empty());
            let shares = Origin::BOTH
                .map(|origin| self.training.quota(origin) as f64 / self.training.len() as f64);
            let report = Report { learner: &self.learner, validation, shares, lr, samples_per_s };
            let is_best = self.session.consider(self.learner.epoch, -report.loss());
            report.log(is_best);
            let row = report.row(self.session.elapsed());
            self.learner.rewind();
            self.session.save(
                self.learner.snapshot(),
                Some(row),
                is_best.then_some(Entry::Best).into_iter().collect(),
            )?;
            if self.session.is_out_of_time() {
                break;
            }
        }
        Ok(())
    }

    /// Trains to the end of the epoch, or until it is time to stop, and returns the last rate.
    fn learn(&mut self) -> Result<f64, TrainError> {
        let Run { settings, training, learner, session, stop, .. } = self;
        let epoch = Epoch {
            mixture: training,
            number: (learner.epoch + 1) as u64,
            encoding: learner.net.config().encoding,
            batch_size: settings.learn.batch_size,
            mirror_share: settings.learn.mirror_share,
            ranks: session.ranks,
            seed: Seed::new(settings.run.seed).child(SHUFFLE_STREAM),
        };
        let (start, len) = (learner.counters.position, training.len());
        let bar = progress_bar("epoch", len).with_position(start);
        thread::scope(|scope| {
            let (sender, batches) = sync_channel(PREFETCHED);
            let epoch = &epoch;
            scope.spawn(move || epoch.batches(start).try_for_each(|batch| sender.send(batch).ok()));
            let (mut lr, mut saved) = (learner.lr(len), Instant::now());
            for step in batches {
                lr = learner.lr(len);
                learner.step(&step, lr, session.ranks)?;
                let counters = &learner.counters;
                bar.set_position(counters.position);
                if counters.step.checked_rem(settings.progress.log_every) == Some(0) {
                    let origin = usize::from(!counters.teacher_scores.is_empty());
                    let so_far = report::describe(
                        &counters.both_scores()[origin],
                        learner.value_weights[origin],
                    );
                    let so_far = format!("{}{so_far}", ["", "teacher "][origin]);
                    info!(
                        "epoch {}, position {}/{len} | lr {lr:.2e} | {so_far}",
                        epoch.number, counters.position
                    );
                }
                if session.ranks.agree_to_stop(stop) || session.is_out_of_time() {
                    break;
                }
                if settings
                    .progress
                    .save_interval
                    .0
                    .is_some_and(|interval| saved.elapsed() >= interval)
                {
                    session.save(learner.snapshot(), None, Vec::new())?;
                    saved = Instant::now();
                }
            }
            Ok(lr)
        })
    }

    /// By [`Origin`]; `None` if asked to stop first.
    fn validate(&self) -> Option<[Scores; 2]> {
        let (batch_size, ranks) = (self.settings.learn.batch_size.max(256), self.session.ranks);
        let [records, teacher] = Origin::BOTH.map(|origin| {
            let own = ranks.share(self.validation.size(origin) as usize);
            let (mut part, bar) = (Scores::default(), progress_bar("validate", own.len() as u64));
            for first in own.clone().step_by(batch_size).take_while(|_| !self.stop.is_requested()) {
                let example = |index| self.validation.get(origin, index as u64).example;
                let examples: Vec<_> = (first..own.end).take(batch_size).map(example).collect();
                part.evaluate::<G>(&self.learner.net, &examples);
                bar.inc(examples.len() as u64);
            }
            let mut scores = Scores::default();
            scores.add_parts(part, ranks);
            (!ranks.agree_to_stop(self.stop)).then_some(scores)
        });
        Some([records?, teacher?])
    }
}
