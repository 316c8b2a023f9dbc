//! The nets on offer. A request names one by an id from the listing, and never by a path.

use std::collections::VecDeque;
use std::path::PathBuf;
use std::sync::{Arc, Mutex, PoisonError};
use std::time::SystemTime;

use serde::Serialize;
use xqrl_games::GameName;
use xqrl_net::{Checkpoint, Device, JointPolicyValueNet, Weights};
use xqrl_run::Entry;

use crate::error::{ApiError, ApiResult};
use crate::runs::Runs;

const BUNDLED: &str = "bundled";
const GIVEN: &str = "given";
/// Nets that stay loaded.
const KEPT: usize = 6;

/// A net on offer. A checkpoint that has been written again is another.
#[derive(Clone, PartialEq, Serialize)]
pub(crate) struct NetEntry {
    id: String,
    game: GameName,
    freestyle: bool,
    run: Option<String>,
    name: String,
    /// In seconds since 1970.
    modified: Option<f64>,
    #[serde(skip)]
    path: Option<PathBuf>,
}

pub(crate) struct Nets {
    given: Option<(GameName, Weights)>,
    runs: Runs,
    device: Device,
    /// Newest first.
    loaded: Mutex<VecDeque<(NetEntry, Arc<JointPolicyValueNet>)>>,
}

impl Nets {
    pub fn new(given: Option<(GameName, Weights)>, runs: Runs, device: Device) -> Nets {
        Nets { given, runs, device, loaded: Mutex::default() }
    }

    /// The id of the net that plays a game unless another is named.
    pub fn default_id(&self, game: GameName) -> &'static str {
        if self.given.as_ref().is_some_and(|(own, _)| *own == game) { GIVEN } else { BUNDLED }
    }

    /// The built-in nets come first; the run folders are read only if the caller iterates past them.
    pub fn list(&self) -> impl Iterator<Item = NetEntry> {
        let plain = |(id, game): (&str, GameName)| NetEntry {
            id: id.to_owned(),
            game,
            freestyle: false,
            run: None,
            name: id.to_owned(),
            modified: None,
            path: None,
        };
        let given = self.given.as_ref().map(|(game, _)| (GIVEN, *game));
        let built_in =
            given.into_iter().chain(GameName::ALL.map(|game| (BUNDLED, game))).map(plain);
        built_in.chain(std::iter::once_with(|| self.checkpoints()).flatten())
    }

    fn checkpoints(&self) -> Vec<NetEntry> {
        let mut nets = Vec::new();
        for run in self.runs.list() {
            let mut entries = run.folder.entries();
            entries.retain(Entry::is_checkpoint);
            entries.sort_by_key(|entry| match entry {
                Entry::Last => i64::MIN,
                Entry::Best => i64::MIN + 1,
                Entry::Snapshot(update) => update.saturating_neg(),
                _ => i64::MAX,
            });
            nets.extend(entries.iter().map(|entry| {
                let path = run.folder.path(entry);
                let name = path.file_stem().unwrap_or_default().to_string_lossy().into_owned();
                let modified = path.metadata().and_then(|file| file.modified()).ok();
                let modified =
                    modified.and_then(|time| time.duration_since(SystemTime::UNIX_EPOCH).ok());
                let id = format!("{}/{name}", run.id);
                let modified = modified.map(|time| time.as_secs_f64());
                let path = Some(path);
                NetEntry {
                    id,
                    game: run.game,
                    freestyle: run.freestyle,
                    run: Some(run.id.clone()),
                    name,
                    modified,
                    path,
                }
            }));
        }
        nets
    }

    pub fn get(&self, game: GameName, id: Option<&str>) -> ApiResult<Arc<JointPolicyValueNet>> {
        let id = id.unwrap_or(self.default_id(game));
        let entry = self.list().find(|entry| entry.id == id && entry.game == game);
        let entry = entry.ok_or_else(|| ApiError::missing(format!("{game} checkpoint `{id}`")))?;
        let loaded = || self.loaded.lock().unwrap_or_else(PoisonError::into_inner);
        let known =
            loaded().iter().find(|(known, _)| *known == entry).map(|(_, net)| Arc::clone(net));
        // Without the lock, so that reading a large file keeps no other visitor waiting.
        let net = match known {
            Some(net) => net,
            None => Arc::new(JointPolicyValueNet::new(&self.weights(&entry)?, &self.device)),
        };
        let mut loaded = loaded();
        loaded.retain(|(known, _)| *known != entry);
        loaded.push_front((entry, Arc::clone(&net)));
        loaded.truncate(KEPT);
        Ok(net)
    }

    fn weights(&self, entry: &NetEntry) -> ApiResult<Weights> {
        const LOAD: &str = "load the checkpoint";
        let weights = match (&entry.path, &self.given) {
            (Some(path), _) => {
                Checkpoint::load(path).map_err(|cause| ApiError::failed(LOAD, cause))?.weights
            }
            (None, Some((_, weights))) if entry.id == GIVEN => weights.clone(),
            (None, _) => Checkpoint::bundled(entry.game).weights,
        };
        weights.check_game(entry.game.spec()).map_err(|cause| ApiError::failed(LOAD, cause))?;
        Ok(weights)
    }
}
