//! An update's figures, as a row of metrics and as lines of the log.

use std::time::Duration;

use xqrl_games::GameSpec;
use xqrl_run::{Chart, Row};

use super::advantages::{GaeStats, MeanStd};
use super::alarm::Alarm;
use super::loss::Terms;
use super::minibatches::StepStats;
use super::settings::Schedule;
use crate::driver::{Report, Trained};
use crate::self_play::Endings;

pub(super) const CHART: Chart = Chart {
    counter: "update",
    samples: "plies",
    panels: &[
        "ladder_elo",
        "elo",
        "score_greedy",
        "score_random",
        "plies_per_s",
        "policy_loss",
        "value_loss",
        "entropy",
        "explained_variance",
        "kl",
        "clip_fraction",
        "grad_norm",
        "draw_share",
    ],
};

pub(super) struct UpdateStats {
    /// Since the run began, and in this update.
    pub plies: u64,
    pub new_plies: u64,
    pub rollout_time: Duration,
    pub env_time: Duration,
    pub optimise_time: Duration,
    pub schedule: Schedule,
    pub gae: GaeStats,
    pub steps: StepStats,
    pub endings: Endings,
}

impl UpdateStats {
    pub fn report(&self, game: GameSpec, alarm: &mut Alarm) -> Report {
        let undecided = self.endings.draws() + self.endings.truncated;
        Report {
            loss: self.steps.loss,
            metrics: self.metrics(game),
            headline: self.headline(),
            details: vec![self.describe_losses(), self.describe_games()],
            warnings: alarm.warnings(self.steps.means.entropy, self.endings.games(), undecided),
        }
    }

    fn plies_per_s(&self) -> f64 {
        self.new_plies as f64 / (self.rollout_time + self.optimise_time).as_secs_f64()
    }

    fn metrics(&self, game: GameSpec) -> Row {
        let UpdateStats { gae, steps: StepStats { means, .. }, .. } = self;
        let mut row = xqrl_run::row! {
            "plies": self.plies,
            "rollout_s": self.rollout_time.as_secs_f64(),
            "env_s": self.env_time.as_secs_f64(),
            "optimise_s": self.optimise_time.as_secs_f64(),
            "plies_per_s": self.plies_per_s(),
            "samples": self.steps.samples,
            "optimiser_steps": self.steps.steps,
            "stopped_by_kl": self.steps.stopped_by_kl,
            "lr": self.schedule.step.lr,
            "entropy_weight": self.schedule.entropy_weight,
            "start_kl_weight": self.schedule.start_kl_weight,
            "advantage_mean": gae.advantage.mean,
            "advantage_std": gae.advantage.std,
            "return_mean": gae.returns.mean,
            "return_std": gae.returns.std,
            "value_mean": gae.value_mean,
            "explained_variance": gae.explained_variance,
            "loss": self.steps.loss,
            "policy_loss": means.policy,
            "value_loss": means.value,
            "entropy": means.entropy,
            "ratio": 1.0 + means.ratio_excess,
            "clip_fraction": means.clipped,
            "kl": means.kl,
            "grad_norm": self.steps.gradient_norm,
        };
        row.extend(self.endings.metrics(game));
        if means.start_kl != 0.0 {
            row.insert("start_kl".to_owned(), means.start_kl.into());
        }
        row
    }

    fn headline(&self) -> String {
        let StepStats { samples, steps, stopped_by_kl, .. } = self.steps;
        let remark = match (stopped_by_kl, self.schedule.trained) {
            (true, _) => " (KL stop)",
            (_, Trained::ValueHead) => " (value warm-up)",
            _ => "",
        };
        let rollout = self.rollout_time.as_secs_f64();
        let optimise = self.optimise_time.as_secs_f64();
        let times = format!("rollout {rollout:.2} s, optimise {optimise:.2} s");
        let work =
            format!("{samples} samples, {steps} steps{remark} | lr {:.2e}", self.schedule.step.lr);
        format!("{} plies, {:.0}/s | {times} | {work}", self.plies, self.plies_per_s())
    }

    fn describe_losses(&self) -> String {
        let StepStats { loss, means, gradient_norm, .. } = self.steps;
        let Terms { policy, value, entropy, clipped, kl, .. } = means;
        let ratio = 1.0 + means.ratio_excess;
        format!(
            "loss {loss:.4}: policy {policy:.4}, value {value:.4}, entropy {entropy:.3} | ratio {ratio:.3}, clipped {clipped:.3}, KL {kl:.4} | gradient norm {gradient_norm:.3}"
        )
    }

    fn describe_games(&self) -> String {
        let GaeStats { advantage, returns, explained_variance, .. } = self.gae;
        let [advantage, returns] =
            [advantage, returns].map(|MeanStd { mean, std }| format!("{mean:.3} ± {std:.3}"));
        format!(
            "advantage {advantage}, return {returns}, explained variance {explained_variance:.3} | {}",
            self.endings
        )
    }
}
