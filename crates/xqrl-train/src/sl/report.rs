//! An epoch's figures, as a row of metrics and as lines of the log.

use xqrl_games::Game;
use xqrl_run::{Chart, Row, row};

use super::mixture::Origin;
use super::scores::{Means, Scores};
use super::{State, Supervised};
use crate::driver::{Report, Run};

pub(super) const CHART: Chart = Chart {
    counter: "epoch",
    samples: "samples",
    panels: &[
        "ladder_elo",
        "recent_loss",
        "recent_top1",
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

impl<G: Game> Supervised<G> {
    /// Reports a finished epoch. `validation` is by [`Origin`], and `lr` is the last step's.
    pub(super) fn report(&self, validation: [Scores; 2], lr: f64, samples_per_s: f64) -> Report {
        let training = self.state.both_scores();
        let State { step, samples, .. } = self.state;
        let mut metrics =
            row! { "step": step, "samples": samples, "samples_per_s": samples_per_s, "lr": lr };
        let mut details = Vec::new();
        let names = ["train", "train_teacher", "val", "val_teacher"];
        let parts = names.into_iter().zip(training.into_iter().chain(validation));
        for ((part, scores), value_weight) in parts.zip(self.value_weights.into_iter().cycle()) {
            if scores.is_empty() {
                continue;
            }
            metrics.insert(format!("{part}_loss"), scores.loss(value_weight).into());
            let means = serde_json::json!(scores.means());
            let means = means.as_object().into_iter().flatten();
            metrics.extend(means.map(|(key, value)| (format!("{part}_{key}"), value.clone())));
            details.push(format!("{part:5} {}", describe(&scores, value_weight)));
        }
        let loss = self.loss(if self.validation.is_empty() { training } else { validation });
        let headline = format!("step {step} | {samples_per_s:.0} positions/s | lr {lr:.2e}");
        Report { loss, metrics, headline, details, warnings: Vec::new() }
    }

    /// With the origins mixed as in an epoch.
    fn loss(&self, scores: [Scores; 2]) -> f64 {
        let of_origin = |origin: Origin| {
            let share = self.training.quota(origin) as f64 / self.training.len() as f64;
            share * scores[origin as usize].loss(self.value_weights[origin as usize])
        };
        Origin::BOTH.into_iter().map(of_origin).sum()
    }

    /// Logs the scores since the last such report, the teacher's if it has any, and returns its row.
    pub(super) fn report_progress(&mut self, run: &Run, lr: f64) -> Row {
        let recent = std::mem::take(&mut self.state.recent_scores);
        let (origin, name) = match recent[Origin::Teacher as usize].is_empty() {
            true => (Origin::Records as usize, ""),
            false => (Origin::Teacher as usize, "teacher "),
        };
        let State { step, samples, position, .. } = self.state;
        tracing::info!(
            "epoch {}, position {position}/{} | lr {lr:.2e} | {name}{} | {}",
            run.round,
            self.training.len(),
            describe(&recent[origin], self.value_weights[origin]),
            run.outlook()
        );
        row! {
            "epoch": run.round,
            "step": step,
            "samples": samples,
            "lr": lr,
            "recent_loss": recent[origin].loss(self.value_weights[origin]),
            "recent_top1": recent[origin].means().top1,
        }
    }
}

fn describe(scores: &Scores, value_loss_weight: f64) -> String {
    let Means { policy_loss, value_loss, top1, top3, value_error, .. } = scores.means();
    let loss = scores.loss(value_loss_weight);
    let [top1, top3] = [top1, top3].map(|share| 100.0 * share);
    format!(
        "loss {loss:.4}: policy {policy_loss:.4}, value {value_loss:.4} | top-1 {top1:.2}%, top-3 {top3:.2}% | value error {value_error:.3}"
    )
}
