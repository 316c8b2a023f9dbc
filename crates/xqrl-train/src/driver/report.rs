//! A run's plan and a round's figures, as lines of the log and as a row of metrics.

use std::time::Duration;

use tracing::{info, warn};
use xqrl_arena::Rating;
use xqrl_net::MemoryUse;
use xqrl_run::{Chart, Row, row};

use super::evaluation::Strength;
use super::{Plan, Report, Run, is_due};

/// What a round adds to the metrics, TensorBoard's events and the log.
const BYTES_PER_ROUND: f64 = 2600.0;

/// The plan, the disk that it needs, and what a crash can cost, for the first lines of the log.
pub(super) fn describe_plan<G>(run: &Run, plan: &Plan<G>, checkpoint_bytes: u64) -> [String; 2] {
    let Run { length, spec, .. } = run;
    let Chart { counter, samples: unit, .. } = spec.chart;
    let end = length.end();
    let rounds = length.rounds_at(end) - run.round;
    let about = if length.budget.is_some() { "about " } else { "" };
    let left = length.budget.map(|budget| duration(budget.deadline_s - run.elapsed()));
    let time = match (left, run.time_limit.map(|limit| duration(limit.as_secs_f64()))) {
        (Some(left), _) => format!(", in the {left} left of the budget"),
        (_, Some(limit)) => format!(", or for {limit} if that is shorter"),
        _ => String::new(),
    };
    let [first, last] = length.schedule_span().map(|done| 100.0 * done);
    let length = format!(
        "plan: {about}{rounds} {counter}s, to {end} {unit}{time}; the schedules go from {first:.0}% to {last:.0}%"
    );

    let saving = plan.saving;
    let or_no_limit = |most: f64| if most > 0.0 { most } else { f64::INFINITY };
    let net_bytes = 4.0 * run.learner.net.parameters().dims()[0] as f64;
    let each = (checkpoint_bytes + saving.replay_bytes) as f64
        + saving.nets_per_snapshot as f64 * net_bytes;
    let snapshots = (run.round + rounds).checked_div(saving.snapshot_every).unwrap_or(0) as f64;
    let snapshots = snapshots.min(or_no_limit(saving.most_snapshots as f64));
    let snapshots = (snapshots * each).min(or_no_limit(saving.most_bytes as f64));
    let bytes = 3.0 * each + snapshots + (run.round + rounds) as f64 * BYTES_PER_ROUND;
    let loss = saving.interval.map_or(format!("the {counter} under way"), |interval| {
        format!("about {} of training", duration(interval.as_secs_f64()))
    });
    [length, format!("disk: about {:.0} MB; a crash loses {loss}", (bytes / 1e6).ceil())]
}

impl Run {
    /// The share of the run's time that has passed, and the time left, going by its speed so far.
    pub fn outlook(&self) -> String {
        let spent = self.started.elapsed().as_secs_f64();
        let pace = spent / (self.samples - self.length.done).max(1) as f64;
        let ends = [
            Some(pace * self.length.end_without_budget().saturating_sub(self.samples) as f64),
            self.length.budget.map(|budget| budget.deadline_s - self.elapsed()),
            self.time_limit.map(|limit| limit.as_secs_f64() - spent),
        ];
        let left = ends.into_iter().flatten().fold(f64::INFINITY, f64::min).max(0.0);
        format!("{:.0}% done, {} left", 100.0 / (1.0 + left / self.elapsed()), duration(left))
    }
}

fn duration(seconds: f64) -> humantime::FormattedDuration {
    let unit = if seconds < 3600.0 { 1 } else { 60 };
    humantime::format_duration(Duration::from_secs(seconds.round() as u64 / unit * unit))
}

/// Logs a round, and returns its metrics.
pub(super) fn publish(report: Report, run: &Run, log_every: i64, is_best: bool) -> Row {
    let Report { metrics, headline, details, warnings, .. } = report;
    let counter = run.spec.chart.counter;
    let MemoryUse { resident, cuda, .. } = run.learner.net.device().memory_use();
    let megabytes = |bytes: u64| bytes as f64 / 1e6;
    let resident = megabytes(resident);
    let cuda = cuda.map(|bytes| bytes.map(megabytes));

    if is_due(log_every, run.round) {
        let cuda = cuda.map_or_else(String::new, |[now, peak, reserved]| {
            format!(", CUDA {now:.0} MB (peak {peak:.0}, reserved {reserved:.0})")
        });
        let best = best_mark(is_best);
        let memory = format!("memory {resident:.0} MB{cuda}");
        info!("{counter} {} | {headline} | {memory} | {}{best}", run.round, run.outlook());
        details.iter().for_each(|line| info!("  {line}"));
    }
    warnings.iter().for_each(|warning| warn!("{counter} {}: {warning}", run.round));

    let mut row = Row::from_iter([(counter.to_owned(), run.round.into())]);
    row.extend(metrics);
    let cuda_keys = ["cuda_allocated_mb", "cuda_peak_mb", "cuda_reserved_mb"];
    let cuda = cuda_keys.into_iter().zip(cuda.into_iter().flatten());
    let memory = [("memory_mb", resident)].into_iter().chain(cuda);
    row.extend(memory.map(|(key, size)| (key.to_owned(), size.into())));
    row
}

/// Logs an evaluation, and returns its metrics.
pub(super) fn publish_strength(strength: &Strength, run: &Run, is_best: bool) -> Row {
    let scores: String =
        strength.scores().map(|(opponent, score)| format!(" | {opponent} {score}")).collect();
    let counter = run.spec.chart.counter;
    let best = best_mark(is_best);
    let Rating { elo, margin, .. } = strength.rating;
    info!("evaluation at {counter} {}: {elo:+.0} Elo ± {margin:.0}{scores}{best}", run.round);

    let mut row = row! { "elo": elo, "elo_low": elo - margin, "elo_high": elo + margin };
    let shares = strength.scores().map(|(name, score)| (name, score.share()));
    row.extend(shares.map(|(name, share)| (format!("score_{name}"), share.into())));
    row
}

fn best_mark(is_best: bool) -> &'static str {
    if is_best { " | new best" } else { "" }
}
