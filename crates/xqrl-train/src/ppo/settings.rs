use std::path::PathBuf;

use serde::{Deserialize, Serialize};
use xqrl_games::Shaping;

use crate::settings::{
    EvaluationSettings, GameSettings, MachineSettings, NetSettings, RuleSettings, RunSettings,
    Schema, TimeLimit, group, settings,
};

pub(super) const SCHEMA: Schema = Schema {
    groups: Settings::GROUPS,
    essential: &[
        GameSettings::game,
        NetSettings::blocks,
        NetSettings::filters,
        PlaySettings::n_env,
        ProgressSettings::updates,
        RunSettings::seed,
        RunSettings::budget,
        ProgressSettings::until_plies,
        MachineSettings::device,
    ],
    aliases: &[],
    presets: xqrl_configs::PPO,
};

settings! {
    pub struct Settings {
        rules: RuleSettings,
        play: PlaySettings,
        shaping: ShapingSettings,
        learn: LearnSettings,
        evaluation: EvaluationSettings,
        progress: ProgressSettings,
        pipeline: PipelineSettings,
    }
}

impl Settings {
    pub fn plies_per_update(&self) -> u64 {
        self.play.n_env as u64 * self.play.steps as u64
    }
}

group! {
    #[derive(Serialize)]
    pub struct PlaySettings as "Self-play" {
        /// Games played at once.
        n_env: usize where 1.0..=1e12,
        /// Plies of each game per update.
        steps: usize where 1.0..=1e12,
        /// A game is cut off at this many plies, and valued by the net; 0 is never.
        max_game_plies: usize where 0.0..=1e9,
        /// Where games start: records, or a file with a FEN, moves or a position line on each line.
        openings: PathBuf,
        /// Plies of a record that make an opening.
        record_plies: usize where 0.0..=1e4,
        /// The chance that a uniformly random legal move replaces the policy's.
        random_action_prob: f64 where 0.0..=1.0,
        /// The share of the positions that the net sees mirrored, or in Renju turned too.
        mirror_share: f64 where 0.0..=1.0,
        /// The share of the games in which a past net plays one side.
        pool_share: f64 where 0.0..=1.0,
        /// Past nets kept as opponents.
        pool_size: usize where 1.0..=1e4,
        /// Updates between additions to the pool.
        pool_every: i64 where 1.0..=1e9,
    }
}

group! {
    #[derive(Default, Serialize)]
    pub struct ShapingSettings as "Rewards" {
        /// Weight of the reward for nearing and checking the enemy king.
        reward_shaping_king: f64 where 0.0..=100.0,
        /// Weight of the reward for captures.
        reward_shaping_capture: f64 where 0.0..=100.0,
        /// Weight of the reward for captures by their worth in an exchange, where a chariot is 1.
        reward_shaping_material: f64 where 0.0..=100.0,
    }
}

impl ShapingSettings {
    pub(super) fn weights(&self) -> Shaping {
        Shaping {
            king: self.reward_shaping_king as f32,
            capture: self.reward_shaping_capture as f32,
            material: self.reward_shaping_material as f32,
        }
    }
}

group! {
    #[derive(Serialize)]
    pub struct LearnSettings as "Learning" {
        /// adam, or muon for the weight matrices and Adam for the rest.
        optimizer: xqrl_net::OptimizerKind,
        /// The learning rate at the start.
        lr: f64 where 0.0..=1e6,
        /// The share of the learning rate that is left at the end of the schedule.
        lr_decay: f64 where 0.0..=1.0,
        /// Weight of the entropy bonus at the start.
        entropy_weight: f64 where 0.0..=100.0,
        /// The share of that weight that is left at the end of the schedule.
        entropy_decay: f64 where 0.0..=1.0,
        /// Weight of the pull towards the policy of the --checkpoint that the run started from.
        start_kl_weight: f64 where 0.0..=100.0,
        /// The share of that weight that is left at the end of the schedule.
        start_kl_decay: f64 where 0.0..=1.0,
        /// Plies at the start of the run in which only the value head learns.
        value_warmup_plies: u64 where 0.0..=1e18,
        /// Checkpoints play with the weights averaged over about this many updates; 1 is off.
        average_updates: u64 where 1.0..=1e6,
        /// Plies over which the rate and both weights fall, in a straight line, counted from the run's first.
        schedule_plies: u64 where 1.0..=1e18,
        /// Past their end the schedules run again, as long as before, over this last share of their fall; 0 stays at the end.
        restart_share: f64 where 0.0..=1.0,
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
        /// Limit on the gradient's global norm; 0 is none.
        max_grad_norm: f64 where 0.0..=1e9,
        /// Passes over each rollout.
        ppo_epochs: usize where 1.0..=1e4,
        /// Samples per optimiser step, or `all`.
        ppo_batch: StepSize,
        /// Samples per backward pass; it changes peak memory, not the result.
        ppo_mini_batch: usize where 1.0..=1e12,
        /// The share of the samples that the policy learns from: those with the largest |advantage|.
        advantage_keep: f64 where 0.001..=1.0,
        /// The share of the other samples that the value learns from too, drawn at random and weighted
        /// to stand for them all. With 0 it sees only what the policy does, which is biased.
        value_keep: f64 where 0.0..=1.0,
        /// An update ends early when the policy has moved this far, in KL; 0 is never.
        target_kl: f64 where 0.0..=1e6,
    }
}

group! {
    #[derive(Serialize)]
    pub struct ProgressSettings as "Run" {
        /// This many more updates. With no limit at all, a run ends with its schedules.
        updates: i64 where 0.0..=1e15,
        /// Stop before the update that would take the run past this many plies; 0 is never.
        until_plies: u64 where 0.0..=1e18,
        /// Updates between snapshots in weights/; 0 is none.
        save_every: i64 where 0.0..=1e15,
        /// The most snapshots to keep, spread over the run; 0 is no limit, and the default with --save-every.
        keep_snapshots: usize where 0.0..=1e9,
        /// The most gigabytes of snapshots and of their past nets; 0 is no limit.
        snapshots_gb: f64 where 0.0..=1e9,
        /// The least time between saves of `last`: seconds, or 15m, 2h; 0 saves every update.
        save_interval: TimeLimit,
        /// Updates between reports in the log; 0 is none.
        log_every: i64 where 0.0..=1e15,
        /// Steps between progress lines inside a rollout; 0 is none.
        rollout_log_every: usize where 0.0..=1e15,
    }
}

group! {
    #[derive(Serialize)]
    pub struct PipelineSettings as "Machine" {
        /// Groups of games, one stepping while another is in the net; 1 is off.
        rollout_pipeline_groups: usize where 1.0..=1e6,
        /// Where games are stepped and encoded: inline, on the calling thread, or thread or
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
pub enum EncodeBackend {
    Inline,
    Thread,
    Process,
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
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(crate) struct Schedule {
    pub lr: f64,
    pub entropy_weight: f64,
    pub start_kl_weight: f64,
    pub is_value_warmup: bool,
}

impl LearnSettings {
    /// The schedule after `plies` plies, when this share of it is `done`.
    pub(crate) fn scheduled(&self, plies: u64, done: f64) -> Schedule {
        let fallen = |start: f64, left: f64| start * (1.0 - done * (1.0 - left));
        Schedule {
            lr: fallen(self.lr, self.lr_decay),
            entropy_weight: fallen(self.entropy_weight, self.entropy_decay),
            start_kl_weight: fallen(self.start_kl_weight, self.start_kl_decay),
            is_value_warmup: plies < self.value_warmup_plies,
        }
    }
}

#[cfg(test)]
mod tests {
    use crate::ppo::tests::settings;

    #[test]
    fn the_rate_and_the_weights_fall_in_a_straight_line() {
        let flags = "lr=1 lr_decay=0.2 entropy_weight=0.5 entropy_decay=0 value_warmup_plies=250";
        let learn = settings(&format!("{flags} start_kl_weight=2 start_kl_decay=0.5")).learn;
        let at = |plies, done| {
            let now = learn.scheduled(plies, done);
            (now.lr, now.entropy_weight, now.start_kl_weight, now.is_value_warmup)
        };
        assert_eq!(at(0, 0.0), (1.0, 0.5, 2.0, true));
        assert_eq!(at(250, 0.25), (0.8, 0.375, 1.75, false));
    }
}
