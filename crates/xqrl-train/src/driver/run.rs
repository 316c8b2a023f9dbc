//! A run under way: its net, its clock and its checkpoints.

use std::time::{Duration, Instant};

use serde::Serialize;
use xqrl_arena::Searchable;
use xqrl_games::{Game, Seed, Side};
use xqrl_net::JointPolicyValueNet;
use xqrl_run::{Entry, Mark, Row, RunError, RunFolder, Stop, Writer};

use super::budget::Budget;
use super::evaluation::Baselines;
use super::provenance::Provenance;
use super::recent::RecentGames;
use super::save::{Draft, Output, Save, Saving};
use super::state::{Best, RunState, StoredBaselines};
use super::{AlgorithmSpec, Finish, Learner, Length, PastNet, Plan, Snapshot};
use crate::TrainError;
use crate::ranks::Ranks;

/// What an algorithm works with in a round.
pub(crate) struct Run {
    pub learner: Learner,
    /// The round under way; the first is 0.
    pub round: i64,
    /// Those of all ranks, since the run began. [`Run::advance`] counts them.
    pub samples: u64,
    pub length: Length,
    /// As [`super::Setup::seed`].
    pub seed: Seed,
    pub ranks: Ranks,
    pub stop: Stop,
    pub baselines: Baselines,
    pub(super) spec: &'static AlgorithmSpec,
    pub(super) state: RunState,
    pub(super) provenance: Provenance,
    /// The running average of the learner's net, and the rounds that it reaches over.
    pub(super) average: Option<(JointPolicyValueNet, u64)>,
    pub(super) recent: RecentGames,
    pub(super) folder: RunFolder,
    pub(super) saves: Saves,
    pub(super) started: Instant,
    pub(super) time_limit: Option<Duration>,
    pub(super) rating_share: f64,
}

/// How far the folder has followed the run.
#[derive(Default)]
pub(super) struct Saves {
    /// Only the first rank has one.
    pub writer: Option<Writer<Output>>,
    pub plan: Saving,
    /// When `last` was saved, since this invocation's start.
    at: Duration,
    /// The newest round, if it was too soon to save it. An orderly end saves it.
    held: Option<Save>,
    config: String,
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

    /// Offers a finished game for people to replay, with the side that resigned it, if one did.
    pub fn show_game<G: Game>(&mut self, game: &G, resigned: Option<Side>) {
        self.recent.add(game, resigned, self.round);
    }

    /// Counts a step's samples; all ranks must call it together.
    pub fn advance(&mut self, samples: u64) {
        self.samples += samples;
        let now = self.elapsed();
        self.length.keep_time(self.samples, || self.ranks.of_first(now));
    }

    /// On any rank's clock; all ranks must ask together.
    pub fn is_out_of_time(&self) -> bool {
        self.ranks.any([self.time_limit.is_some_and(|limit| self.started.elapsed() >= limit)])[0]
    }

    /// Seconds of training, over all invocations.
    pub(super) fn elapsed(&self) -> f64 {
        self.state.elapsed_s + self.started.elapsed().as_secs_f64()
    }

    /// Adds a row to `progress.jsonl`, part way through a round, with a rating if one is due.
    pub fn report_progress<G: Searchable>(&mut self, mut row: Row) -> Result<(), TrainError> {
        row.extend(self.rate::<G>(false));
        row.insert("elapsed_s".to_owned(), self.elapsed().into());
        self.submit(move |output| output.metrics.append(&Entry::Progress, row))
    }

    /// Whether the algorithm's [`Saving::interval`] has passed since the
    /// last save.
    pub fn is_save_due(&self) -> bool {
        let Saves { plan, at, .. } = self.saves;
        plan.interval.is_some_and(|interval| self.started.elapsed() - at >= interval)
    }

    /// Saves `last` in the background, part way through a round.
    pub fn save<T: Serialize>(&mut self, snapshot: Snapshot<T>) -> Result<(), TrainError> {
        let save = self.prepare_save(snapshot, self.elapsed(), Vec::new())?;
        self.store(save, false)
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
    ) -> Result<(), TrainError> {
        self.round += 1;
        let elapsed = self.elapsed();
        metrics.insert("elapsed_s".to_owned(), elapsed.into());
        self.ranks.report_traffic(metrics);
        let row = metrics.clone();
        let can_wait = self.saves.plan.skips_rounds && !self.is_save_due() && copies.is_empty();
        let save = self.prepare_save(snapshot, elapsed, copies)?;
        // The row goes first. If the checkpoint never follows, resuming drops the row and plays
        // its round again; the other way round, the row would be lost.
        self.submit(move |output| output.metrics.append(&Entry::Metrics, row))?;
        match can_wait && !is_last {
            true => self.saves.held = Some(save),
            false => self.store(save, is_last)?,
        }
        self.write_games(false)
    }

    pub(super) fn prepare_save<T: Serialize>(
        &mut self,
        snapshot: Snapshot<T>,
        elapsed_s: f64,
        copies: Vec<Entry>,
    ) -> Result<Save, TrainError> {
        let Baselines { start, anchor } = &self.baselines;
        let nets =
            snapshot.nets.iter().chain(anchor.iter().map(|anchor| &anchor.past)).chain(start);
        let is_unspent = |budget: &Budget| self.samples < budget.end || snapshot.is_mid_round;
        let state = RunState {
            elapsed_s,
            goal: self.length.goal,
            schedule: self.length.schedule.revisions.clone(),
            budget: self.length.budget.filter(is_unspent),
            nets: nets.clone().map(|past| past.sha256.clone()).collect(),
            trainer: serde_json::json!(snapshot.state),
            baselines: Some(StoredBaselines {
                anchor: anchor.as_ref().map(|anchor| (anchor.past.sha256.clone(), anchor.elo)),
                start: start.as_ref().map(|start| start.sha256.clone()),
            }),
            ..self.state.clone()
        };
        let draft = Draft {
            player: self.player().clone(),
            live: self.average.as_ref().map(|_| self.learner.net.clone()),
            optimizer: self.learner.optimizer.clone(),
            progress: self.spec.progress(self.round - 1),
            provenance: serde_json::json!(self.provenance),
            state: serde_json::json!(state),
            games: snapshot.games,
            replay: snapshot.replay,
        };
        if !draft.is_finite() {
            return Err(TrainError::Diverged("a weight"));
        }
        // A held save's new nets are still to be written, if this one names them too.
        let mut new_nets = self.saves.held.take().map(|held| held.new_nets).unwrap_or_default();
        new_nets
            .retain(|(entry, _)| matches!(entry, Entry::PoolNet(net) if state.nets.contains(net)));
        for past in nets.filter(|past| !self.state.nets.contains(&past.sha256)) {
            new_nets.push((Entry::PoolNet(past.sha256.clone()), past.to_checkpoint()));
        }
        self.state.nets = state.nets;
        let at = Mark { rounds: self.round, samples: self.samples };
        let config = Some(self.config(false)).filter(|config| *config != self.saves.config);
        Ok(Save { draft, at, copies, new_nets, config })
    }

    fn store(&mut self, save: Save, is_last: bool) -> Result<(), TrainError> {
        self.saves.at = self.started.elapsed();
        save.config.iter().for_each(|config| self.saves.config.clone_from(config));
        self.submit(move |output| output.save(&save, is_last))
    }

    fn write_games(&mut self, is_last: bool) -> Result<(), TrainError> {
        let Some(games) = self.recent.take_file(is_last) else { return Ok(()) };
        self.submit(move |output| output.folder.write(&Entry::Games, &games))
    }

    pub(super) fn submit(
        &mut self,
        job: impl FnOnce(&mut Output) -> Result<(), RunError> + Send + 'static,
    ) -> Result<(), TrainError> {
        Ok(self.saves.writer.as_mut().map_or(Ok(()), |writer| writer.submit(job))?)
    }

    /// Writes what has waited, however the run ends.
    pub(super) fn flush(&mut self) -> Result<(), TrainError> {
        self.saves.held.take().map_or(Ok(()), |save| self.store(save, true))?;
        self.write_games(true)
    }

    /// Waits for the writes, and says how to go on. A run that `is_complete` was not interrupted,
    /// or a scheduler would resume it past its end.
    pub(super) fn finish(mut self, is_complete: bool) -> Result<Finish, TrainError> {
        let interrupted = self.ranks.agree_to_stop(&self.stop) && !is_complete;
        let config = self.config(true);
        if let Some(writer) = &mut self.saves.writer
            && let Some(mut output) = writer.finish()?
        {
            output.metrics.draw()?;
            if !interrupted {
                output.folder.write(&Entry::Config, config.as_bytes())?;
            }
        }
        let verb = if interrupted { "interrupted" } else { "done" };
        let last = self.folder.path(&Entry::Last);
        tracing::info!("{verb}; saved {}; --resume goes on from there", last.display());
        Ok(Finish { interrupted, last })
    }
}
