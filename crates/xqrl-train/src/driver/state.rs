//! What a checkpoint stores about its run.

use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};
use serde_json::Value;
use xqrl_net::Checkpoint;
use xqrl_run::{Entry, RunFolder};

use super::Revision;
use super::budget::Budget;
use super::rating::Ratings;
use crate::settings::{RunSettings, Schema};

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(crate) struct RunState {
    pub settings: toml::Table,
    /// The number of rounds at which the invocation was to end.
    pub goal: i64,
    pub elapsed_s: f64,
    pub(super) best: Option<Best>,
    /// Whether the run began from a checkpoint's weights, and not from random ones.
    #[serde(default)]
    pub has_start: bool,
    /// The hashes of the past nets that the run needs.
    pub nets: Vec<String>,
    /// The algorithm's own state.
    pub trainer: Value,
    /// Format 1 has these among the algorithm's state.
    pub(super) baselines: Option<StoredBaselines>,
    /// Whether nobody has given the run a number of rounds.
    #[serde(default)]
    pub has_preset_rounds: bool,
    pub(super) budget: Option<Budget>,
    /// The sum of the budgets that it was given, in seconds.
    #[serde(default)]
    pub budgets_s: f64,
    /// The settings that a budget chose.
    #[serde(default)]
    pub planned: Vec<String>,
    #[serde(default)]
    pub schedule: Vec<Revision>,
    #[serde(default)]
    pub(super) ratings: Ratings,
    /// Where the run folder was, in full.
    pub folder: Option<PathBuf>,
}

/// The best checkpoint so far.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(super) struct Best {
    /// The round that made it.
    pub round: i64,
    /// The name of the measure.
    pub by: String,
    /// Higher is better.
    pub score: f64,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(super) struct StoredBaselines {
    /// The anchor's hash and rating.
    pub anchor: Option<(String, f64)>,
    /// The hash of the net that the run started from.
    pub start: Option<String>,
}

impl RunState {
    /// The state in the header of a checkpoint, if it has one that can be read.
    pub fn peek(path: &Path) -> Option<RunState> {
        let (_, state) = Checkpoint::load_summary(path).ok()?;
        serde_json::from_value(state?).ok()
    }

    /// If the run was moved or copied to `folder`, makes the paths within it follow, and parts
    /// it from a log outside it.
    pub(super) fn move_to(&mut self, folder: &Path, schema: &Schema) {
        let log_key = RunSettings::log_file.key;
        // An older run does not say where it was, but its log may.
        let log = self.settings.get(log_key).and_then(|log| log.as_str()).unwrap_or("");
        let was_run = |old: &&Path| !old.exists() || RunFolder::new(old).size(&Entry::Last) > 0;
        let logs_folder = Path::new(log).parent().filter(was_run);
        let Some(old) = self.folder.as_deref().or(logs_folder).map(RunFolder::new) else { return };
        if old.is_same_as(&RunFolder::new(folder)) {
            return;
        }
        for key in schema.fields().filter(|field| field.is_path()).map(|field| field.key) {
            let Some(toml::Value::String(text)) = self.settings.get_mut(key) else { continue };
            let path = PathBuf::from(&text);
            let moved = path.strip_prefix(old.root()).ok().map(|within| folder.join(within));
            match moved.filter(|moved| key == log_key || moved.exists()) {
                Some(moved) => *text = moved.display().to_string(),
                None if key == log_key => text.clear(),
                None => {}
            }
        }
    }
}
