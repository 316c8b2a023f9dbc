use serde::{Deserialize, Serialize};
use xqrl_games::Shaping;

use crate::driver::{StepSettings, Trained};
use crate::self_play::{self, OptimizerSettings, PlaySettings, ProgressSettings, fallen};
use crate::settings::{EvaluationSettings, RuleSettings, Schema, group, settings};

pub(super) const SCHEMA: Schema = Schema {
    groups: Settings::GROUPS,
    essential: self_play::ESSENTIAL,
    aliases: &[],
    presets: xqrl_configs::PPO,
};

settings! {
    pub struct Settings {
        rules: RuleSettings,
        play: PlaySettings,
        rollout: RolloutSettings,
        shaping: ShapingSettings,
        optimizer: OptimizerSettings,
        learn: LearnSettings,
        evaluation: EvaluationSettings,
        progress: ProgressSettings,
        pipeline: PipelineSettings,
    }
}

group! {
    #[derive(Serialize)]
    pub struct RolloutSettings as "Self-play" {
        /// The chance that a uniformly random legal move replaces the policy's.
        random_action_prob: f64 where 0.0..=1.0,
        /// The share of the games in which a past net plays one side.
        pool_share: f64 where 0.0..=1.0,
        /// How that share is made up: game takes some games of every update, and update takes
        /// all games of some updates, so that no pass is split between two nets.
        pool_by: PoolBy,
        /// Past nets kept as opponents.
        pool_size: usize where 1.0..=1e4,
        /// Updates between additions to the pool.
        pool_every: i64 where 1.0..=1e9,
        /// Steps between progress lines inside a rollout; 0 is none.
        rollout_log_every: usize where 0.0..=1e15,
    }
}

group! {
    #[derive(Default, Serialize)]
    pub struct ShapingSettings as "Rewards" {
        /// Weight of the reward for nearing and checking the enemy king.
        reward_shaping_king: f64 where 0.0..=100.0,
        /// Weight of the reward, on every ply, for being ahead in material. Keep it below
        /// 1 - gamma, or a lasting lead is worth more than a win.
        reward_shaping_lead: f64 where 0.0..=100.0,
        /// Weight of the reward for captures.
        reward_shaping_capture: f64 where 0.0..=100.0,
        /// Weight of the reward for captures by their worth in an exchange, where a chariot is 1.
        reward_shaping_material: f64 where 0.0..=100.0,
    }
}

impl ShapingSettings {
    pub(super) fn weights(&self) -> Shaping {
        Shaping {
            lead: self.reward_shaping_lead as f32,
            king: self.reward_shaping_king as f32,
            capture: self.reward_shaping_capture as f32,
            material: self.reward_shaping_material as f32,
        }
    }
}

group! {
    #[derive(Serialize)]
    pub struct LearnSettings as "Learning" {
        /// Moves are drawn, and learned from, with the policy's logits divided by this. Below 1 the
        /// games have fewer blunders, while the policy itself stays broad enough for search.
        temperature: f64 where 0.05..=10.0,
        /// Weight of the entropy bonus at the start.
        entropy_weight: f64 where 0.0..=100.0,
        /// The share of that weight that is left at the end of the schedule.
        entropy_decay: f64 where 0.0..=1.0,
        /// Weight of the pull towards the policy of the --checkpoint that the run started from.
        start_kl_weight: f64 where 0.0..=100.0,
        /// The share of that weight that is left at the end of the schedule.
        start_kl_decay: f64 where 0.0..=1.0,
        /// The pull's KL divergence: forward, which keeps every move that the start finds likely, or
        /// reverse, which only holds back those that it does not.
        start_kl_direction: KlDirection,
        /// The pull weakens as a game is decided, to a tenth where the value is about this far from
        /// even, a win being 1; 0 turns the fade off.
        start_kl_fade: f64 where 0.0..=100.0,
        /// The discount per ply.
        gamma: f64 where 0.0..=1.0,
        /// GAE's lambda.
        gae_lambda: f64 where 0.0..=1.0,
        /// How far the probability ratio may move from 1 and still be rewarded.
        clip: f64 where 0.0..=10.0,
        /// mse or smooth-l1.
        value_loss: ValueLoss,
        /// Weight of the value loss.
        value_loss_weight: f64 where 0.0..=1e6,
        /// Whether returns are clipped to the range of the value.
        clip_returns: bool,
        /// Passes over each rollout.
        ppo_epochs: usize where 1.0..=1e4,
        /// Samples per optimiser step, or `all`.
        ppo_batch: StepSize,
        /// Samples per backward pass; it changes peak memory, not the result.
        ppo_mini_batch: usize where 1.0..=1e12,
        /// The share of the samples that the policy learns from: those with the largest |advantage|.
        advantage_keep: f64 where 0.001..=1.0,
        /// The share of the other samples that the value learns from too, drawn at random and weighted
        /// to stand for them all. With 0 it sees only what the policy does, which is biased. A forward
        /// pull towards the start acts on these samples too.
        value_keep: f64 where 0.0..=1.0,
        /// An update ends early when the policy has moved this far, in KL; 0 is never.
        target_kl: f64 where 0.0..=1e6,
    }
}

group! {
    #[derive(Serialize)]
    pub struct PipelineSettings as "Machine" {
        /// Groups of games, some stepping while others are in the net; 1 is off, and at most 64 are used.
        rollout_pipeline_groups: usize where 1.0..=1e6,
        /// Where games are stepped and encoded: inline, on their group's thread, or thread or
        /// process, which both mean the thread pool.
        encode_backend: EncodeBackend,
        /// The size of that pool; 0 shares the net's threads.
        encode_workers: usize where 0.0..=1024.0,
        /// Whether to give cached GPU memory back after each update.
        cuda_empty_cache_each_update: bool,
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum ValueLoss {
    Mse,
    SmoothL1,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum KlDirection {
    Forward,
    Reverse,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum EncodeBackend {
    Inline,
    Thread,
    Process,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum PoolBy {
    Game,
    Update,
}

/// The most samples in an optimiser step.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
#[serde(try_from = "toml::Value", into = "toml::Value")]
pub struct StepSize(pub usize);

impl From<StepSize> for toml::Value {
    fn from(size: StepSize) -> toml::Value {
        i64::try_from(size.0).map_or_else(|_| "all".into(), toml::Value::Integer)
    }
}

impl TryFrom<toml::Value> for StepSize {
    type Error = String;

    fn try_from(value: toml::Value) -> Result<StepSize, String> {
        match value {
            toml::Value::Integer(samples @ 1..) => {
                Ok(StepSize(samples.try_into().unwrap_or(usize::MAX)))
            }
            toml::Value::String(word) if word == "all" => Ok(StepSize(usize::MAX)),
            other => Err(format!("expected a whole number from 1, or `all`, found {other}")),
        }
    }
}

/// What changes in the course of a run.
#[derive(Clone, Copy, Debug)]
pub(super) struct Schedule {
    pub step: StepSettings,
    pub trained: Trained,
    pub entropy_weight: f64,
    pub start_kl_weight: f64,
}

impl Settings {
    /// The schedule after `plies` plies, when this share of it is `done`.
    pub(super) fn scheduled(&self, plies: u64, done: f64) -> Schedule {
        let Settings { optimizer, learn, .. } = self;
        Schedule {
            step: optimizer.step(done),
            trained: optimizer.trained(plies),
            entropy_weight: fallen(learn.entropy_weight, learn.entropy_decay, done),
            start_kl_weight: fallen(learn.start_kl_weight, learn.start_kl_decay, done),
        }
    }
}

#[cfg(test)]
mod tests {
    use crate::driver::Trained;
    use crate::ppo::tests::settings;

    #[test]
    fn the_rate_and_the_weights_fall_in_a_straight_line() {
        let flags = "lr=1 lr_decay=0.2 entropy_weight=0.5 entropy_decay=0 value_warmup_plies=250";
        let settings = settings(&format!("{flags} start_kl_weight=2 start_kl_decay=0.5"));
        let at = |plies, done| {
            let now = settings.scheduled(plies, done);
            (now.step.lr, now.entropy_weight, now.start_kl_weight, now.trained)
        };
        assert_eq!(at(0, 0.0), (1.0, 0.5, 2.0, Trained::ValueHead));
        assert_eq!(at(250, 0.25), (0.8, 0.375, 1.75, Trained::All));
    }
}
