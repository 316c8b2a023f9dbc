//! An epoch's figures, as a row of metrics and as lines of the log.

use tracing::info;
use xqrl_net::MemoryUse;
use xqrl_run::{Chart, Row};

use super::learner::Learner;
use super::mixture::Origin;
use super::scores::Scores;

pub(super) const CHART: Chart = Chart {
    counter: "epoch",
    panels: &[
        "train_loss",
        "train_top1",
        "train_value_error",
        "lr",
        "val_loss",
        "val_top1",
        "val_top3",
        "val_value_error",
        "val_teacher_loss",
        "val_teacher_top1",
        "val_teacher_value_error",
    ],
};

/// A finished epoch.
pub(super) struct Report<'a> {
    pub learner: &'a Learner,
    /// Absent if no game validates.
    pub validation: Option<[Scores; 2]>,
    /// By [`Origin`]: the shares of an epoch.
    pub shares: [f64; 2],
    /// Of the last step.
    pub lr: f64,
    pub samples_per_s: f64,
}

impl Report<'_> {
    /// Each name in the metrics that has positions, with its scores and its value's weight.
    fn parts(&self) -> impl Iterator<Item = (&'static str, Scores, f64)> {
        let scores =
            [self.learner.counters.both_scores()].into_iter().chain(self.validation).flatten();
        let names = ["train", "train_teacher", "val", "val_teacher"].into_iter();
        let parts = names.zip(scores).zip(self.learner.value_weights.into_iter().cycle());
        parts
            .map(|((name, scores), weight)| (name, scores, weight))
            .filter(|(_, scores, _)| !scores.is_empty())
    }

    /// What `best` goes by: the validation loss, or without one the training loss, with the
    /// origins mixed as in an epoch.
    pub fn loss(&self) -> f64 {
        let scores = self.validation.unwrap_or(self.learner.counters.both_scores());
        let of_origin = |origin: usize| {
            self.shares[origin] * scores[origin].loss(self.learner.value_weights[origin])
        };
        Origin::BOTH.into_iter().map(|origin| of_origin(origin as usize)).sum()
    }

    pub fn row(&self, elapsed_s: f64) -> Row {
        let Learner { epoch, counters, net, .. } = self.learner;
        let MemoryUse { resident, cuda, .. } = net.device().memory_use();
        let mut row = Row::from_iter([
            ("epoch".to_owned(), (*epoch).into()),
            ("step".to_owned(), counters.step.into()),
            ("samples".to_owned(), counters.samples.into()),
        ]);
        let figures = [
            ("elapsed_s", elapsed_s),
            ("samples_per_s", self.samples_per_s),
            ("lr", self.lr),
            ("memory_mb", resident as f64 / 1e6),
        ];
        let cuda = cuda.map(|[_, peak, _]| ("cuda_peak_mb", peak as f64 / 1e6));
        row.extend(
            figures.into_iter().chain(cuda).map(|(key, value)| (key.to_owned(), value.into())),
        );
        for (part, scores, value_weight) in self.parts() {
            row.insert(format!("{part}_loss"), scores.loss(value_weight).into());
            let means = serde_json::json!(scores.means());
            let means = means.as_object().into_iter().flatten();
            row.extend(means.map(|(key, value)| (format!("{part}_{key}"), value.clone())));
        }
        row
    }

    pub fn log(&self, is_best: bool) {
        let Learner { epoch, counters, .. } = self.learner;
        let best = if is_best { " | new best" } else { "" };
        info!(
            "epoch {epoch} | step {} | {:.0} positions/s | lr {:.2e}{best}",
            counters.step, self.samples_per_s, self.lr
        );
        for (part, scores, value_weight) in self.parts() {
            info!("  {part:5} {}", describe(&scores, value_weight));
        }
    }
}

pub(super) fn describe(scores: &Scores, value_loss_weight: f64) -> String {
    let means = scores.means();
    format!(
        "loss {:.4}: policy {:.4}, value {:.4} | top-1 {:.2}%, top-3 {:.2}% | value error {:.3}",
        scores.loss(value_loss_weight),
        means.policy_loss,
        means.value_loss,
        100.0 * means.top1,
        100.0 * means.top3,
        means.value_error,
    )
}
