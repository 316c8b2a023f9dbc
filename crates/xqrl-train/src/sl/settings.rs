use std::path::PathBuf;

use serde::Serialize;
use xqrl_games::xiangqi::BoardRanks;

use crate::settings::{
    GameSettings, MachineSettings, NetSettings, RunSettings, Schema, TimeLimit, group, settings,
};

pub(super) const SCHEMA: Schema = Schema {
    groups: Settings::GROUPS,
    essential: &[
        GameSettings::game,
        NetSettings::blocks,
        NetSettings::filters,
        DataSettings::records,
        RunSettings::seed,
        RunSettings::budget,
        ProgressSettings::epochs,
        MachineSettings::device,
    ],
    aliases: &[
        ("cbf_root", DataSettings::records),
        ("cbf_manifest", DataSettings::manifest),
        ("cbf_shallow", DataSettings::shallow),
    ],
    presets: xqrl_configs::SL,
};

settings! {
    pub struct Settings {
        data: DataSettings,
        teacher: TeacherSettings,
        learn: LearnSettings,
        progress: ProgressSettings,
    }
}

group! {
    #[derive(Serialize)]
    pub struct DataSettings as "Records" {
        /// A folder of records in any format, a record file, or a manifest.
        records: PathBuf,
        /// A file that names a record file or a folder on each line; `#` starts a comment.
        manifest: PathBuf,
        /// Whether to leave out the folders within a folder.
        shallow: bool,
        /// "0-9" or "1-10": the ranks of a game whose moves are legal with both; "auto" leaves it out.
        board_ranks: BoardRanks,
        /// Learn only from the moves of the player with this name, as for a --style.
        player: String,
        /// Whether a bad record or label stops the run, instead of being left out and listed.
        strict: bool,
        /// The share of the games to train on; the rest validate.
        train_ratio: f64 where 0.001..=1.0,
        /// Decides which games validate.
        data_seed: u64 where 0.0..=9e18,
        /// Whether to read the records again, this once, even if none has changed.
        recount_samples: bool,
        /// Where the packed records are kept, if not in cache/ in the run folder.
        cache_dir: PathBuf,
    }
}

group! {
    #[derive(Serialize)]
    pub struct TeacherSettings as "Teacher" {
        /// A file from `records label`, or a folder of them.
        labels: PathBuf,
        /// How often an epoch takes each label: 2 is twice, 0.1 another tenth of them each time.
        label_weight: f64 where 0.0..=1e3,
        /// The same for each position of the records.
        record_weight: f64 where 0.0..=1e3,
        /// How widely a label's policy is spread over its moves; 0 is the best move alone.
        label_temperature: f64 where 0.0..=100.0,
        /// With labels, the weight of a record's result in the value loss, beside a label's 1.
        result_weight: f64 where 0.0..=1e3,
    }
}

group! {
    #[derive(Serialize)]
    pub struct LearnSettings as "Learning" {
        /// Positions per optimiser step.
        batch_size: usize where 1.0..=1e12,
        /// adamw, or muon for the weight matrices and AdamW for the rest.
        optimizer: xqrl_net::OptimizerKind,
        /// The learning rate at its peak.
        lr: f64 where 0.0..=1e6,
        /// The share of the learning rate that is left at the end of the schedule.
        lr_decay: f64 where 0.0..=1.0,
        /// Epochs over which it falls, on a cosine. Any further epochs repeat the schedule.
        schedule_epochs: u64 where 1.0..=1e9,
        /// Steps over which a new optimiser's learning rate rises from 0.
        warmup_steps: u64 where 0.0..=1e15,
        /// Decoupled weight decay.
        weight_decay: f64 where 0.0..=100.0,
        /// Weight of the value loss. A preset's is divided by 100 for a net whose win is worth 10.
        value_loss_weight: f64 where 0.0..=1e6,
        /// The share of the policy's target that is the policy of the --checkpoint that the run started from.
        start_share: f64 where 0.0..=1.0,
        /// Limit on the gradient's global norm; 0 is none.
        max_grad_norm: f64 where 0.0..=1e9,
        /// The share of the positions that are mirrored, or in Renju turned too; they are other ones in each epoch.
        mirror_share: f64 where 0.0..=1.0,
    }
}

group! {
    #[derive(Serialize)]
    pub struct ProgressSettings as "Run" {
        /// This many more epochs.
        epochs: i64 where 0.0..=1e9,
        /// Cut the epoch short, and stop, once the run has learned from this many positions; 0 is never.
        until_samples: u64 where 0.0..=1e18,
        /// Time between saves inside an epoch: seconds, or 15m, 2h; 0 is none.
        save_interval: TimeLimit,
        /// Steps between reports inside an epoch, in the log and in progress.jsonl; 0 is none.
        log_every: u64 where 0.0..=1e15,
    }
}

impl LearnSettings {
    /// The learning rate of the step after `steps`, when this share of the schedule is `done`.
    pub(super) fn scheduled(&self, steps: u64, done: f64) -> f64 {
        let warmth = ((steps + 1) as f64 / self.warmup_steps.max(1) as f64).min(1.0);
        let angle = done * std::f64::consts::PI;
        self.lr * warmth * (self.lr_decay + (1.0 - self.lr_decay) * f64::midpoint(1.0, angle.cos()))
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::settings::{Choices, Layers};

    #[test]
    fn the_rate_warms_up_and_falls() {
        let preset: LearnSettings = Layers::new(&SCHEMA, &Choices::default()).unwrap().get();
        let learn = LearnSettings { lr: 2.0, lr_decay: 0.5, warmup_steps: 10, ..preset };
        let rates = [(0, 0.0), (4, 0.0), (99, 0.0), (99, 0.5), (99, 1.0)];
        let rates = rates.map(|(steps, done)| (learn.scheduled(steps, done) * 1e4).round() / 1e4);
        assert_eq!(rates, [0.2, 1.0, 2.0, 1.5, 1.0]);
    }
}
