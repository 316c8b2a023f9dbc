//! A round's figures, as lines of the log and as a row of metrics.

use tracing::{info, warn};
use xqrl_net::MemoryUse;
use xqrl_run::Row;

use super::evaluation::Strength;
use super::{Report, Run, is_due};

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
        info!("{counter} {} | {headline} | memory {resident:.0} MB{cuda}{best}", run.round);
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
    info!("evaluation at {counter} {}: {:+.0} Elo{scores}{best}", run.round, strength.elo);

    let shares =
        strength.scores().map(|(opponent, score)| (format!("score_{opponent}"), score.share()));
    let figures = [("elo".to_owned(), strength.elo)].into_iter().chain(shares);
    figures.map(|(key, figure)| (key, figure.into())).collect()
}

fn best_mark(is_best: bool) -> &'static str {
    if is_best { " | new best" } else { "" }
}
