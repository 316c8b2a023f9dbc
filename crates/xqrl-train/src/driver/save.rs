//! Putting checkpoints on disk, in an order that a crash at any point survives, and thinning them.

use std::collections::{BTreeMap, HashSet};
use std::sync::Arc;
use std::time::Duration;

use serde_json::Value;
use xqrl_net::{Checkpoint, JointPolicyValueNet, Optimizer, Progress, TrainingState};
use xqrl_run::{Entry, LockedFolder, Mark, MetricsLog, RunError};

use super::state::RunState;

/// When an algorithm's checkpoints are written, and which are kept.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Saving {
    /// The time between two saves of `last`, and whether rounds that end sooner go unsaved.
    pub interval: Option<Duration>,
    pub skips_rounds: bool,
    /// Rounds between snapshots; 0 is none.
    pub snapshot_every: i64,
    /// The most snapshots, and the most bytes of them and their past nets; 0 is no limit.
    pub most_snapshots: usize,
    pub most_bytes: u64,
    /// About how many past nets a snapshot needs that the one before it does not.
    pub nets_per_snapshot: u64,
    /// About how much a checkpoint's replay window has still to grow.
    pub replay_bytes: u64,
}

/// A [`Checkpoint`] whose numbers are still on the device. Only the writing thread waits for them.
pub(super) struct Draft {
    pub player: JointPolicyValueNet,
    pub live: Option<JointPolicyValueNet>,
    pub optimizer: Optimizer,
    pub progress: Progress,
    pub provenance: Value,
    pub state: Value,
    pub games: String,
    pub replay: Vec<Arc<[u8]>>,
}

impl Draft {
    pub fn is_finite(&self) -> bool {
        self.optimizer.is_finite_with(self.live.iter().chain([&self.player]))
    }

    fn download(&self) -> Checkpoint {
        let training = TrainingState {
            optimizer: self.optimizer.state(),
            live: self.live.as_ref().map(JointPolicyValueNet::weights),
            state: self.state.clone(),
            games: self.games.clone(),
            replay: self.replay.clone(),
        };
        Checkpoint {
            training: Some(training),
            provenance: self.provenance.clone(),
            ..Checkpoint::of_weights(self.player.weights(), self.progress.clone())
        }
    }
}

/// A checkpoint on its way to `last`.
pub(super) struct Save {
    pub draft: Draft,
    pub at: Mark,
    /// Where else it goes.
    pub copies: Vec<Entry>,
    /// The past nets that it names and the last one saved did not.
    pub new_nets: Vec<(Entry, Checkpoint)>,
    /// The text of `config.toml`, if that has changed.
    pub config: Option<String>,
}

impl Save {
    /// Writes the nets that `last` names before it, and the rest after it: resuming from `last`
    /// writes again whatever of that is missing.
    pub fn write(&self, folder: &LockedFolder) -> Result<(), RunError> {
        for (entry, net) in self.new_nets.iter().filter(|(entry, _)| folder.size(entry) == 0) {
            folder.write(entry, &net.to_bytes())?;
        }
        let bytes = self.draft.download().to_bytes();
        folder.write(&Entry::Last, &bytes)?;
        self.copies.iter().try_for_each(|entry| folder.write(entry, &bytes))?;
        self.config.iter().try_for_each(|text| folder.write(&Entry::Config, text.as_bytes()))
    }
}

/// The writing thread's side of a run.
pub(super) struct Output {
    pub folder: LockedFolder,
    pub metrics: MetricsLog,
    saving: Saving,
    /// The past nets that each snapshot names, by its round, so that none is read twice.
    snapshots: BTreeMap<i64, Option<Vec<String>>>,
}

impl Output {
    pub fn new(folder: LockedFolder, metrics: MetricsLog, saving: Saving) -> Output {
        Output { folder, metrics, saving, snapshots: BTreeMap::new() }
    }

    pub fn save(&mut self, save: &Save, is_last: bool) -> Result<(), RunError> {
        save.write(&self.folder)?;
        self.metrics.note_checkpoint(save.at, is_last)?;
        let has_snapshot = save.copies.iter().any(|entry| matches!(entry, Entry::Snapshot(_)));
        if has_snapshot || !save.new_nets.is_empty() { self.thin() } else { Ok(()) }
    }

    /// Deletes the snapshots that are over the limits, and then the past nets that no checkpoint
    /// names, unless one cannot be read.
    pub fn thin(&mut self) -> Result<(), RunError> {
        let Output { folder, saving, snapshots, .. } = self;
        let entries = folder.entries();
        let nets_of = |entry: &Entry| Some(RunState::peek(&folder.path(entry))?.nets);
        let mut known = std::mem::take(snapshots);
        let mut named = Vec::new();
        for entry in entries.iter().filter(|entry| entry.is_checkpoint()) {
            match *entry {
                Entry::Snapshot(round) => {
                    snapshots.insert(round, known.remove(&round).unwrap_or_else(|| nets_of(entry)));
                }
                _ => named.push(nets_of(entry)),
            }
        }
        while let Some(round) = most_redundant(&snapshots.keys().copied().collect::<Vec<_>>()) {
            let bytes = || {
                let nets: HashSet<_> = snapshots.values().flatten().flatten().collect();
                let nets = nets.into_iter().cloned().map(Entry::PoolNet);
                let files = snapshots.keys().copied().map(Entry::Snapshot).chain(nets);
                files.map(|file| folder.size(&file)).sum::<u64>()
            };
            let is_too_many = saving.most_snapshots > 0 && snapshots.len() > saving.most_snapshots;
            if !(is_too_many || saving.most_bytes > 0 && bytes() > saving.most_bytes) {
                break;
            }
            folder.delete(&Entry::Snapshot(round))?;
            snapshots.remove(&round);
        }

        let lists: Option<Vec<_>> =
            named.iter().chain(snapshots.values()).map(Option::as_ref).collect();
        let Some(lists) = lists else { return Ok(()) };
        let needed: HashSet<_> = lists.into_iter().flatten().collect();
        let is_unused =
            |entry: &&Entry| matches!(entry, Entry::PoolNet(net) if !needed.contains(net));
        entries.iter().filter(is_unused).try_for_each(|entry| folder.delete(entry))
    }
}

/// The round whose loss leaves the smallest gap, so that the others stay spread over the run.
/// It is never the newest.
fn most_redundant(rounds: &[i64]) -> Option<i64> {
    let rounds = [&[-1], rounds].concat();
    rounds.windows(3).min_by_key(|around| around[2] - around[0]).map(|around| around[1])
}

#[cfg(test)]
mod tests {
    use super::most_redundant;

    #[test]
    fn thinning_keeps_the_newest_and_spreads_the_rest() {
        let mut kept = Vec::new();
        for round in 0..64 {
            kept.push(round);
            let surplus = most_redundant(&kept).filter(|_| kept.len() > 4);
            kept.retain(|&round| Some(round) != surplus);
        }
        assert_eq!(kept, [20, 31, 51, 63]);
        assert_eq!(most_redundant(&[7]), None);
    }
}
