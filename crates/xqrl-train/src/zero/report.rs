//! An update's figures, as a row of metrics and as lines of the log.

use xqrl_games::GameSpec;
use xqrl_run::{Chart, row};

use super::learn::Learned;
use super::settings::Settings;
use crate::driver::{Report, StepSettings, Trained};
use crate::self_play::Endings;

pub(super) const CHART: Chart = Chart {
    counter: "update",
    samples: "plies",
    panels: &[
        "ladder_elo",
        "elo",
        "score_greedy",
        "plies_per_s",
        "policy_loss",
        "value_loss",
        "entropy",
        "search_kl",
        "grad_norm",
        "draw_share",
        "resign_error",
    ],
};

/// Resignations are judged by this many games that were played out, and fail from this share on.
const CHECKS: (u32, f64) = (100, 0.1);

pub(super) struct UpdateStats {
    /// Since the run began.
    pub plies: u64,
    pub rollout_s: f64,
    pub optimise_s: f64,
    pub schedule: (StepSettings, Trained),
    /// Its samples.
    pub window: usize,
    pub learned: Learned,
    pub endings: Endings,
}

impl UpdateStats {
    /// `checks` are [`Played::checks`](super::actor::Played::checks) since they were last reported.
    pub fn report(self, game: GameSpec, settings: &Settings, checks: &mut [u32; 2]) -> Report {
        let UpdateStats { plies, rollout_s, optimise_s, window, endings, .. } = self;
        let Learned { policy_loss, value_loss, entropy, gradient_norm, samples, steps, .. } =
            self.learned;
        let (StepSettings { lr, .. }, trained) = self.schedule;
        let speed = settings.play.plies_per_update() as f64 / (rollout_s + optimise_s);
        let loss = policy_loss + settings.learn.value_loss_weight * value_loss;
        let kl = policy_loss - self.learned.target_entropy;
        let mut metrics = row! {
            "plies": plies,
            "rollout_s": rollout_s,
            "optimise_s": optimise_s,
            "plies_per_s": speed,
            "samples": samples,
            "window": window,
            "optimiser_steps": steps,
            "lr": lr,
            "loss": loss,
            "policy_loss": policy_loss,
            "value_loss": value_loss,
            "entropy": entropy,
            "search_kl": kl,
            "grad_norm": gradient_norm,
            "ended_resignation": endings.resigned,
        };
        metrics.extend(endings.metrics(game));
        let mut warnings = Vec::new();
        if checks[0] >= CHECKS.0 {
            let [checked, wrong] = std::mem::take(checks);
            let error = f64::from(wrong) / f64::from(checked);
            metrics.extend(row! { "resign_error": error });
            warnings.extend((error > CHECKS.1).then(|| {
                format!("{wrong} of {checked} games that would have been resigned were not lost; lower --resign-value")
            }));
        }
        let remark = if trained == Trained::ValueHead { " (value warm-up)" } else { "" };
        let headline = format!(
            "{plies} plies, {speed:.0}/s | rollout {rollout_s:.2} s, optimise {optimise_s:.2} s | {samples} of {window} samples, {steps} steps{remark} | lr {lr:.2e}"
        );
        let losses = format!(
            "loss {loss:.4}: policy {policy_loss:.4}, value {value_loss:.4} | entropy {entropy:.3}, KL {kl:.4} | gradient norm {gradient_norm:.3}"
        );
        Report { loss, metrics, headline, details: vec![losses, endings.to_string()], warnings }
    }
}
