//! Where a run ends: after so many rounds or samples, with its budget, or with its schedules.

use std::time::Duration;

use xqrl_env::Encodable;
use xqrl_run::Mark;

use super::budget::Budget;
use super::{AlgorithmSpec, Schedule, Setup};
use crate::TrainError;
use crate::settings::RunSettings;

/// A run that ends with less of its schedules done is told so, as is one that runs on past
/// their end by more than the rest.
const NEARLY_DONE: f64 = 0.75;

/// An algorithm's work, counted in its samples, such as plies or positions.
#[derive(Default)]
pub(crate) struct Workload {
    /// Those so far, and those of them that the round under way has behind it.
    pub done: u64,
    pub into_round: u64,
    /// As [`Snapshot::is_mid_round`](super::Snapshot::is_mid_round).
    pub is_mid_round: bool,
    /// Those in a round, and between two places at which the run can end.
    pub round: u64,
    pub step: u64,
    /// As in [`Schedule`].
    pub schedule: u64,
    pub restart_share: f64,
    /// Whether a run that is given no limit ends with its schedules, and not after the preset's rounds.
    pub ends_with_schedule: bool,
    /// For timing: the positions that the net evaluates and trains on for each sample, those in
    /// one backward pass, and those that it evaluates after the last step.
    pub inferred: f64,
    pub trained: f64,
    pub batch: usize,
    pub inferred_at_end: f64,
}

/// What [`Setup::length`] has decided.
#[derive(Clone)]
pub(crate) struct Length {
    pub schedule: Schedule,
    /// The samples that a new `--budget` has time for.
    pub budgeted: Option<u64>,
    /// The samples at the start.
    pub(super) done: u64,
    /// The beginning of the first round.
    origin: Mark,
    round: u64,
    step: u64,
    /// Those of a step or a batch, whichever is more.
    stride: u64,
    /// The limits in rounds and in samples.
    pub(super) goal: i64,
    until: u64,
    pub(super) budget: Option<Budget>,
}

impl Length {
    /// The samples at which the run ends, even within a round.
    pub fn limit(&self) -> u64 {
        self.until.min(self.budget.map_or(u64::MAX, |budget| budget.end))
    }

    /// The samples at the run's end.
    pub(super) fn end(&self) -> u64 {
        self.limit().min(self.end_without_budget())
    }

    pub(super) fn end_without_budget(&self) -> u64 {
        let rounds = u64::try_from(self.goal - self.origin.rounds).unwrap_or(0);
        let end = self.origin.samples.saturating_add(rounds.saturating_mul(self.round));
        self.until.min(end).max(self.done)
    }

    /// How far the schedules are at the first step, and at the last.
    pub(super) fn schedule_span(&self) -> [f64; 2] {
        let last = self.end().saturating_sub(self.stride).max(self.done);
        [self.done, last].map(|samples| self.schedule.done(samples))
    }

    /// The rounds that have begun by then.
    pub(super) fn rounds_at(&self, samples: u64) -> i64 {
        let more = samples.saturating_sub(self.origin.samples).div_ceil(self.round);
        self.origin.rounds.saturating_add_unsigned(more)
    }

    /// Whether that many whole rounds have just these samples.
    pub(super) fn is_whole(&self, rounds: i64, samples: u64) -> bool {
        rounds.unsigned_abs().saturating_mul(self.round) == samples
    }

    /// Lets the budget, if there is one, look at the clock.
    pub(super) fn keep_time(&mut self, samples: u64, now: impl FnOnce() -> f64) {
        if let Some(budget) = &mut self.budget
            && budget.revise(now(), samples, self.step)
            && budget.sets_schedule
        {
            self.schedule.revise(samples, budget.end);
        }
    }

    /// What to say if the run's length and that of its schedules are far apart.
    fn mismatch(&self, spec: &AlgorithmSpec, has_time_limit: bool) -> Option<String> {
        let flag = spec.schedule?.flag();
        let end = self.end();
        let is_planned =
            self.schedule.revisions.iter().any(|revision| revision.1.abs_diff(end) < self.stride);
        if end <= self.done || is_planned {
            return None;
        }
        let first_end = self.schedule.end_after(self.done + self.step / 2 * 2);
        if self.schedule.done(self.done) == 1.0 {
            let advice = format!("the schedules have ended; a longer --{flag} takes them up again");
            return Some(advice);
        }
        let done = self.schedule.done(end - 1);
        let unit = spec.chart.samples;
        let overruns = end as f64 > (2.0 - NEARLY_DONE) * first_end as f64;
        let ends = format!("the schedules end at {first_end} {unit}");
        let fault = match (has_time_limit, overruns) {
            (true, _) => format!("{ends}, wherever --time-limit stops the run"),
            (_, true) => format!("{ends}, long before the run does at {end}"),
            _ if end < first_end && done < NEARLY_DONE => {
                format!("the run ends with {:.0}% of its schedules done", 100.0 * done)
            }
            _ => return None,
        };
        Some(format!("{fault}; --{flag} sets their length, and --budget fits them to a time"))
    }
}

impl Setup {
    /// Decides where this invocation ends. A `--budget` may change the size of a new net.
    pub fn length<G: Encodable>(&mut self, work: Workload) -> Result<Length, TrainError> {
        let RunSettings { time_limit, .. } = self.layers.get();
        let history = &self.layers.history.schedule;
        let revisions = self.stored.as_ref().map_or(history, |run| &run.schedule).clone();
        let mut schedule =
            Schedule { length: work.schedule, restart_share: work.restart_share, revisions };
        let unfinished = self.stored.as_ref().and_then(|run| run.budget);
        let mut budget = unfinished.map(|budget| budget.resumed(self.elapsed_s(), work.done));
        if self.spec.schedule.is_some_and(|length| self.layers.is_changed(length)) {
            schedule.revisions.clear();
            budget.iter_mut().for_each(|budget| budget.sets_schedule = false);
        }
        let mut budgeted = None;
        if unfinished.is_none() || self.layers.is_changed(RunSettings::budget) {
            budget =
                self.new_budget().map(|time| Budget::plan::<G>(time, &work, self)).transpose()?;
            budgeted = budget.map(|budget| budget.end - work.done);
            if let Some(Budget { end, sets_schedule: true, .. }) = budget {
                if unfinished.is_none() && schedule.done(work.done) >= NEARLY_DONE {
                    // So little is left that it ends here, and starts again.
                    schedule.revise(work.done - 1, work.done);
                }
                schedule.revise(work.done, end);
                if schedule.done(work.done) >= NEARLY_DONE {
                    let spent = "the schedules are at or near their end, and stay there; --restart-share 0.5 raises the rate";
                    self.warnings.push(spent.to_owned());
                }
            }
        }

        // An unfinished run goes on to its end; a finished one, or any that is told to, goes further.
        let rounds = self.spec.rounds;
        let unfinished = self.stored.as_ref().map(|run| run.goal).filter(|&goal| goal > self.round);
        let goal = match unfinished.filter(|_| budgeted.is_none() && !self.is_explicit(rounds)) {
            Some(goal) if goal < i64::MAX || budget.is_some() => goal,
            _ if budget.is_some() && !self.is_explicit(rounds) => i64::MAX,
            _ => self.round + self.layers.count(rounds),
        };
        let mut until = self.until(&work, budgeted.is_some());
        let has_limit = until < u64::MAX || budget.is_some() || time_limit.0.is_some();
        if work.ends_with_schedule && self.has_preset_rounds() && !has_limit {
            let left = schedule.end_after(work.done) - work.done;
            until = work.done.saturating_add(left.next_multiple_of(work.step));
        }
        let origin =
            Mark { rounds: self.round, samples: work.done.saturating_sub(work.into_round) };
        let Workload { done, round, step, .. } = work;
        let stride = step.max(work.batch as u64);
        let length =
            Length { schedule, budgeted, done, origin, round, step, stride, goal, until, budget };
        self.warnings
            .extend(length.mismatch(self.spec, time_limit.0.is_some() && budget.is_none()));
        Ok(length)
    }

    /// A finished run is extended by its budget, unless it is given another kind of limit.
    fn new_budget(&mut self) -> Option<Duration> {
        let limits = [self.spec.rounds, RunSettings::time_limit];
        let has_other = limits.iter().chain(&self.spec.until).any(|limit| self.is_explicit(limit));
        if has_other && !self.is_explicit(RunSettings::budget) {
            self.layers.set(RunSettings::budget, 0);
        }
        self.layers.get::<RunSettings>().budget.0
    }

    /// The limit on the samples, at a whole number of steps.
    fn until(&mut self, work: &Workload, has_new_budget: bool) -> u64 {
        let Some(setting) = self.spec.until.filter(|until| self.layers.count(until) > 0) else {
            return u64::MAX;
        };
        let limit = self.layers.count(setting).unsigned_abs();
        let left = limit.saturating_sub(work.done) / work.step * work.step;
        let is_reached = left == 0 && !work.is_mid_round;
        let flag = setting.flag();
        if (is_reached || has_new_budget) && !self.is_explicit(setting) {
            self.layers.set(setting, 0);
            self.notes.push(format!("the run now goes on past its --{flag}"));
            return u64::MAX;
        }
        if is_reached {
            let counter = self.spec.chart.counter;
            self.warnings
                .push(format!("nothing to do: one more {counter} would pass --{flag} {limit}"));
        }
        work.done + left
    }
}
