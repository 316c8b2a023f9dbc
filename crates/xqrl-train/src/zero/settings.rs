use serde::Serialize;
use xqrl_search::GumbelSpec;

use crate::self_play::{self, OptimizerSettings, PlaySettings, ProgressSettings};
use crate::settings::{EvaluationSettings, RuleSettings, Schema, group, settings};

pub(super) const SCHEMA: Schema = Schema {
    groups: Settings::GROUPS,
    essential: self_play::ESSENTIAL,
    aliases: &[],
    presets: xqrl_configs::ZERO,
};

settings! {
    pub struct Settings {
        rules: RuleSettings,
        play: PlaySettings,
        search: SearchSettings,
        optimizer: OptimizerSettings,
        learn: LearnSettings,
        evaluation: EvaluationSettings,
        progress: ProgressSettings,
    }
}

impl Settings {
    /// How many of a game's `steps` in an update get a full search.
    pub fn full_steps(&self) -> usize {
        ((self.search.full_search_share * self.play.steps as f64).round() as usize).max(1)
    }

    /// The samples that an update adds to the window, and those that it learns from.
    pub fn samples_per_update(&self) -> [usize; 2] {
        let new = self.play.n_env.saturating_mul(self.full_steps());
        [new, (self.learn.reuse * new as f64).ceil() as usize]
    }
}

group! {
    #[derive(Serialize)]
    pub struct SearchSettings as "Search" {
        /// Simulations in a full search, whose result becomes a sample.
        sims: usize where 2.0..=1e5,
        /// The share of the moves that get a full search; at least one of a game's --steps does.
        full_search_share: f64 where 0.0..=1.0,
        /// Simulations for the other moves; 0 draws them from the policy.
        fast_sims: usize where 0.0..=1e5,
        /// The most moves of a position that are searched.
        candidates: usize where 2.0..=1e3,
        /// How far the moves' values can overrule the policy.
        q_scale: f64 where 0.0..=100.0,
        /// Their values are scaled to 0..1 over their range, or over this one if that is wider; 2 is all values.
        min_q_range: f64 where 0.0001..=2.0,
        /// A side resigns when a full search values its position below this; -1 is never.
        resign_value: f64 where -1.0..=0.0,
        /// The share of those games that are played out, to check that and to learn to finish them.
        resign_check_share: f64 where 0.0..=1.0,
    }
}

impl SearchSettings {
    pub(super) fn spec(&self, is_full: bool) -> GumbelSpec {
        let simulations = if is_full { self.sims } else { self.fast_sims };
        GumbelSpec {
            simulations,
            candidates: self.candidates,
            q_scale: self.q_scale as f32,
            min_q_range: self.min_q_range as f32,
        }
    }
}

group! {
    #[derive(Serialize)]
    pub struct LearnSettings as "Learning" {
        /// The newest samples that are kept to learn from, rounded up to whole updates.
        window: usize where 1.0..=1e12,
        /// Samples learned from for each new one, and so the mean number of times that one is used.
        reuse: f64 where 0.01..=100.0,
        /// Samples per optimiser step.
        batch_size: usize where 1.0..=1e12,
        /// The value learns the game's result with 1, the search's value with 0, and else their lambda-return.
        td_lambda: f64 where 0.0..=1.0,
        /// The discount per ply.
        gamma: f64 where 0.0..=1.0,
        /// Weight of the value loss.
        value_loss_weight: f64 where 0.0..=1e6,
    }
}
