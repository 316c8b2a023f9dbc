//! A run under way: its net, its clock and its checkpoints.

use std::sync::Arc;
use std::time::{Duration, Instant};

use serde::Serialize;
use xqrl_games::{Game, Seed};
use xqrl_net::{Checkpoint, JointPolicyValueNet, TrainingState};
use xqrl_run::{Entry, Row, RunError, RunFolder, Stop, Writer, write_atomically};

use super::evaluation::Baselines;
use super::recent::RecentGames;
use super::save::{Output, Save};
use super::state::{Best, RunState, StoredBaselines};
use super::{AlgorithmSpec, Finish, Learner, PastNet, Plan, Snapshot};
use crate::TrainError;
use crate::ranks::Ranks;

/// What an algorithm works with in a round.
pub(crate) struct Run {
    pub learner: Learner,
    /// The round under way; the first is 0.
    pub round: i64,
    /// As [`super::Setup::seed`].
    pub seed: Seed,
    pub ranks: Ranks,
    pub stop: Stop,
    pub baselines: Baselines,
    pub(super) spec: &'static AlgorithmSpec,
    pub(super) state: RunState,
    /// The running average of the learner's net, and the rounds that it reaches over.
    pub(super) average: Option<(JointPolicyValueNet, u64)>,
    pub(super) recent: RecentGames,
    pub(super) folder: RunFolder,
    /// Only the first rank has one.
    pub(super) writer: Option<Writer<Output>>,
    pub(super) started: Instant,
    pub(super) time_limit: Option<Duration>,
}

/// Whether `round` ends a period of `every` rounds; 0 is never.
pub(crate) fn is_due(every: i64, round: i64) -> bool {
    every > 0 && round >= 0 && (round + 1) % every == 0
}

impl Run {
    /// The net that evaluations and checkpoints play: the average, if one is kept.
    pub fn player(&self) -> &JointPolicyValueNet {
        self.average.as_ref().map_or(&self.learner.net, |(average, _)| average)
    }

    /// [`Run::player`] as it is now.
    pub fn to_past_net(&self) -> PastNet {
        let net = self.player();
        PastNet::new(&net.weights(), self.spec.progress(self.round), net.device())
    }

    /// Moves the average, if one is kept, towards the learner's net.
    pub fn update_average(&mut self) {
        if let Some((average, reach)) = &mut self.average {
            // Early in a run it reaches back over a quarter of it, and so forgets the first weights.
            let rounds = (*reach).min(1 + self.round as u64 / 4);
            average.approach(&self.learner.net, 1.0 / rounds as f32);
        }
    }

    /// Offers finished games for people to replay.
    pub fn show_games<G: Game>(&mut self, games: impl IntoIterator<Item = G>) {
        games.into_iter().for_each(|game| self.recent.add(&game, self.round));
    }

    /// On any rank's clock; all ranks must ask together.
    pub fn is_out_of_time(&self) -> bool {
        self.ranks.any([self.time_limit.is_some_and(|limit| self.started.elapsed() >= limit)])[0]
    }

    /// Saves `last` in the background, part way through a round.
    pub fn save<T: Serialize>(&mut self, snapshot: Snapshot<T>) -> Result<(), TrainError> {
        let save = self.prepare_save(snapshot, self.elapsed(), Vec::new())?;
        self.submit(move |output| save.write(&output.folder))
    }

    /// Seconds of training, over all invocations.
    fn elapsed(&self) -> f64 {
        self.state.elapsed_s + self.started.elapsed().as_secs_f64()
    }

    /// Makes this round the best, and says so, if its score is the highest so far.
    pub(super) fn consider<G>(&mut self, plan: &Plan<G>, score: f64) -> bool {
        let is_better = self.state.best.as_ref().is_none_or(|best| score > best.score);
        if is_better {
            self.state.best =
                Some(Best { round: self.round, by: plan.measure().to_owned(), score });
        }
        is_better
    }

    /// Completes the round's metrics, and saves them in the background with `last` and its `copies`.
    pub(super) fn finish_round<T: Serialize>(
        &mut self,
        snapshot: Snapshot<T>,
        metrics: &mut Row,
        copies: Vec<Entry>,
        is_last: bool,
    ) -> Result<Arc<Checkpoint>, TrainError> {
        self.round += 1;
        let elapsed = self.elapsed();
        metrics.insert("elapsed_s".to_owned(), elapsed.into());
        self.ranks.report_traffic(metrics);
        let row = metrics.clone();
        let save = self.prepare_save(snapshot, elapsed, copies)?;
        let checkpoint = Arc::clone(&save.checkpoint);
        // The row goes first. If the checkpoint never follows, resuming drops the row and plays
        // its round again; the other way round, the row would be lost.
        self.submit(move |output| {
            output.metrics.append(row)?;
            save.write(&output.folder)
        })?;
        if let Some(games) = self.recent.take_file(is_last) {
            self.write(&Entry::Games, games)?;
        }
        Ok(checkpoint)
    }

    pub(super) fn prepare_save<T: Serialize>(
        &mut self,
        snapshot: Snapshot<T>,
        elapsed_s: f64,
        copies: Vec<Entry>,
    ) -> Result<Save, TrainError> {
        let Baselines { start, anchor } = &self.baselines;
        self.state.trainer = serde_json::to_value(snapshot.state).expect("a state is plain data");
        self.state.baselines = Some(StoredBaselines {
            anchor: anchor.as_ref().map(|anchor| (anchor.past.sha256.clone(), anchor.elo)),
            start: start.as_ref().map(|start| start.sha256.clone()),
        });
        let nets =
            snapshot.nets.iter().chain(anchor.iter().map(|anchor| &anchor.past)).chain(start);
        let unsaved = nets.clone().filter(|past| !self.state.nets.contains(&past.sha256));
        let new_nets = unsaved.map(|past| (past.sha256.clone(), past.to_checkpoint())).collect();
        self.state.nets = nets.map(|past| past.sha256.clone()).collect();

        let state = RunState { elapsed_s, ..self.state.clone() };
        let training = TrainingState {
            optimizer: self.learner.optimizer.state(),
            live: self.average.as_ref().map(|_| self.learner.net.weights()),
            state: serde_json::to_value(state).expect("a run's state is plain data"),
            games: snapshot.games,
        };
        let weights =
            Checkpoint::of_weights(self.player().weights(), self.spec.progress(self.round - 1));
        let checkpoint = Checkpoint { training: Some(training), ..weights };
        if !checkpoint.is_finite() {
            return Err(TrainError::Diverged("a weight"));
        }
        Ok(Save { checkpoint: Arc::new(checkpoint), copies, new_nets })
    }

    /// Writes another file of the run in the background.
    pub(super) fn write(&mut self, entry: &Entry, bytes: Vec<u8>) -> Result<(), TrainError> {
        let path = self.folder.path(entry);
        self.submit(move |_| write_atomically(&path, &bytes))
    }

    fn submit(
        &mut self,
        job: impl FnOnce(&mut Output) -> Result<(), RunError> + Send + 'static,
    ) -> Result<(), TrainError> {
        Ok(self.writer.as_mut().map_or(Ok(()), |writer| writer.submit(job))?)
    }

    /// Waits for the writes, and says how to go on. A run that `is_complete` was not interrupted,
    /// or a scheduler would resume it past its end.
    pub(super) fn finish(mut self, is_complete: bool) -> Result<Finish, TrainError> {
        if let Some(writer) = &mut self.writer
            && let Some(mut output) = writer.finish()?
        {
            output.metrics.draw()?;
        }
        let interrupted = self.ranks.agree_to_stop(&self.stop) && !is_complete;
        let verb = if interrupted { "interrupted" } else { "done" };
        let last = self.folder.path(&Entry::Last);
        tracing::info!("{verb}; saved {}; --resume goes on from there", last.display());
        Ok(Finish { interrupted, last })
    }
}
