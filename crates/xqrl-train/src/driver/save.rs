//! Putting checkpoints on disk, in an order that a crash at any point survives.

use std::sync::Arc;

use xqrl_net::Checkpoint;
use xqrl_run::{Entry, LockedFolder, MetricsLog, RunError, write_atomically};

use super::state::RunState;

/// The writing thread's side of a run.
pub(super) struct Output {
    pub folder: LockedFolder,
    pub metrics: MetricsLog,
}

/// A checkpoint on its way to `last`.
pub(super) struct Save {
    pub checkpoint: Arc<Checkpoint>,
    /// Where else it goes.
    pub copies: Vec<Entry>,
    /// The past nets that it names and the checkpoint before it did not, by hash.
    pub new_nets: Vec<(String, Checkpoint)>,
}

impl Save {
    /// Writes the nets that `last` names before it, and its copies after it: resuming from
    /// `last` writes again any that are missing.
    pub fn write(&self, folder: &LockedFolder) -> Result<(), RunError> {
        let mut has_new_net = false;
        for (sha256, net) in &self.new_nets {
            let path = folder.path(&Entry::PoolNet(sha256.clone()));
            if !path.exists() {
                write_atomically(&path, &net.to_bytes())?;
                has_new_net = true;
            }
        }
        let bytes = self.checkpoint.to_bytes();
        for entry in [&Entry::Last].into_iter().chain(&self.copies) {
            write_atomically(&folder.path(entry), &bytes)?;
        }
        if has_new_net { delete_unused_nets(folder) } else { Ok(()) }
    }
}

/// Deletes the past nets that no checkpoint in the folder names, unless one cannot be read.
fn delete_unused_nets(folder: &LockedFolder) -> Result<(), RunError> {
    let entries = folder.entries();
    let checkpoints = entries.iter().filter(|entry| entry.is_checkpoint());
    let needed: Option<Vec<_>> =
        checkpoints.map(|entry| Some(RunState::peek(&folder.path(entry))?.nets)).collect();
    let Some(needed) = needed.map(|lists| lists.concat()) else { return Ok(()) };
    let mut unused = entries
        .iter()
        .filter(|entry| matches!(entry, Entry::PoolNet(sha256) if !needed.contains(sha256)));
    unused.try_for_each(|entry| folder.delete(entry))
}
