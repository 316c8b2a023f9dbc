use std::path::PathBuf;

use serde::Serialize;

use crate::driver::{StepSettings, Trained};
use crate::settings::{TimeLimit, group};

group! {
    /// The games that are played.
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
        /// Up to this many random plies are added to each opening, or to the initial position.
        opening_plies: usize where 0.0..=100.0,
        /// The share of the positions that the net sees mirrored, or in Renju turned too.
        mirror_share: f64 where 0.0..=1.0,
    }
}

impl PlaySettings {
    pub fn plies_per_update(&self) -> u64 {
        (self.n_env as u64).saturating_mul(self.steps as u64)
    }
}

group! {
    /// How a gradient changes the net.
    #[derive(Serialize)]
    pub struct OptimizerSettings as "Learning" {
        /// adam, or muon for the weight matrices and Adam for the rest.
        optimizer: xqrl_net::OptimizerKind,
        /// The learning rate at the start.
        lr: f64 where 0.0..=1e6,
        /// The share of the learning rate that is left at the end of the schedule.
        lr_decay: f64 where 0.0..=1.0,
        /// Plies over which the rate and PPO's weights fall, in a straight line, counted from the run's first.
        schedule_plies: u64 where 1.0..=1e18,
        /// Past their end the schedules run again, as long as before, over this last share of their fall; 0 stays at the end.
        restart_share: f64 where 0.0..=1.0,
        /// Plies at the start of the run in which only the value head learns.
        value_warmup_plies: u64 where 0.0..=1e18,
        /// Checkpoints, and the games of `train zero`, play with the weights averaged over about this many updates; 1 is off.
        average_updates: u64 where 1.0..=1e6,
        /// Limit on the gradient's global norm; 0 is none.
        max_grad_norm: f64 where 0.0..=1e9,
    }
}

impl OptimizerSettings {
    /// A step when this share of the schedules is `done`.
    pub fn step(&self, done: f64) -> StepSettings {
        let OptimizerSettings { optimizer, lr, lr_decay, max_grad_norm, .. } = *self;
        StepSettings { optimizer, lr: fallen(lr, lr_decay, done), weight_decay: 0.0, max_grad_norm }
    }

    /// What learns after this many plies.
    pub fn trained(&self, plies: u64) -> Trained {
        if plies < self.value_warmup_plies { Trained::ValueHead } else { Trained::All }
    }
}

/// On a straight line from `start` to the share of it that is `left` in the end.
pub(crate) fn fallen(start: f64, left: f64, done: f64) -> f64 {
    start * (1.0 - done * (1.0 - left))
}

group! {
    /// When a run stops, saves and reports.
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
    }
}
