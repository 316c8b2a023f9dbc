//! What the driver asks of an algorithm.

use std::fmt;
use std::sync::Arc;

use serde::Serialize;
use serde::de::DeserializeOwned;
use xqrl_arena::Searchable;
use xqrl_run::{Chart, Row};

use super::{Evaluation, Finish, Launch, Length, PastNet, Run, Saving, Setup};
use crate::TrainError;
use crate::settings::{BestBy, Field, Schema};

/// A way to train a net, in rounds such as PPO's updates or supervised learning's epochs.
///
/// The driver does the rest: it reads the settings, builds or restores the net and its optimiser,
/// evaluates, logs, saves and stops.
pub(crate) trait Algorithm: Sized {
    type Game: Searchable;
    /// Its own settings, declared with `settings!`.
    type Settings: Serialize + DeserializeOwned;
    /// What it needs to resume, besides the net and the optimiser.
    type State: Serialize + DeserializeOwned;

    /// Prepares a run. Any change to `settings` is stored with the run.
    fn new(
        settings: &mut Self::Settings,
        resumed: Option<Self::State>,
        setup: &mut Setup,
    ) -> Result<(Self, Plan<Self::Game>), TrainError>;

    /// Trains for one round, and counts its samples with [`Run::advance`]. `None` means that it
    /// was stopped first, and ends the run.
    fn round(&mut self, run: &mut Run) -> Result<Option<Report>, TrainError>;

    /// What to store with the net.
    fn snapshot(&self) -> Snapshot<Self::State>;
}

/// An algorithm as the command line and the run folder know it.
pub struct AlgorithmSpec {
    /// Its subcommand, and its checkpoints' `kind`.
    pub name: &'static str,
    /// One line of help.
    pub about: &'static str,
    /// Flags for an example in the help.
    pub example: &'static str,
    /// Its settings and presets.
    pub schema: Schema,
    /// What a round is called, and which metrics are plotted.
    pub(crate) chart: Chart,
    /// The setting that says how many more rounds to run.
    pub(crate) rounds: &'static Field,
    /// The settings, if it has them, that limit the samples and that give the schedules' length.
    pub(crate) until: Option<&'static Field>,
    pub(crate) schedule: Option<&'static Field>,
    /// The setting to lower when the GPU is full.
    pub(crate) batch: &'static Field,
    /// Whether `--checkpoint` alone restores the optimiser and the counters too.
    pub(crate) checkpoint_continues: bool,
    /// Calls [`Launch::run`] with the [`Algorithm`] for the launch's game.
    pub(crate) run: fn(Launch<'_>) -> Result<Finish, TrainError>,
}

impl fmt::Debug for AlgorithmSpec {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.name)
    }
}

/// What the driver is to do between rounds.
pub(crate) struct Plan<G> {
    /// For the log: what a round consists of.
    pub summary: String,
    /// From [`Setup::length`].
    pub length: Length,
    /// Rounds between reports in the log; 0 is none.
    pub log_every: i64,
    pub saving: Saving,
    /// Whether a new net's random weights are kept, as `bootstrap`.
    pub keeps_bootstrap: bool,
    /// Whether the run needs the net that it started from, even without an evaluation.
    pub keeps_start: bool,
    /// The reach of [`Run::update_average`], in rounds; 1 keeps no average.
    pub average_rounds: u64,
    /// Names [`Report::loss`]. Losses under different names are never compared.
    pub loss_name: String,
    /// Games to measure the net by. Without them, the lowest loss is the best.
    pub evaluation: Option<Evaluation<G>>,
}

impl<G> Plan<G> {
    /// Logs every round, and does nothing else that is optional.
    pub fn new(summary: String, length: Length) -> Plan<G> {
        Plan {
            summary,
            length,
            log_every: 1,
            saving: Saving::default(),
            keeps_bootstrap: false,
            keeps_start: false,
            average_rounds: 1,
            loss_name: "loss".to_owned(),
            evaluation: None,
        }
    }

    pub(super) fn is_best_by_strength(&self) -> bool {
        self.evaluation.as_ref().is_some_and(|games| games.settings.best_by == BestBy::Strength)
    }

    /// The name of what `best` goes by.
    pub(super) fn measure(&self) -> &str {
        if self.is_best_by_strength() { "strength" } else { &self.loss_name }
    }
}

/// What a round measured.
#[derive(Default)]
pub(crate) struct Report {
    pub loss: f64,
    /// For `metrics.jsonl`. The driver adds the round, the time, the memory and any evaluation.
    pub metrics: Row,
    /// For the log: the round's first line, and those under it.
    pub headline: String,
    pub details: Vec<String>,
    /// Logged even when the rest is not.
    pub warnings: Vec<String>,
}

/// An algorithm at a point from which it can be resumed.
pub(crate) struct Snapshot<T> {
    pub state: T,
    /// Games in progress, as position lines, for [`Setup::resumed_games`].
    pub games: String,
    /// Samples that are still to be learned from, for [`Setup::resumed_replay`].
    pub replay: Vec<Arc<[u8]>>,
    /// Nets that `state` names by their hashes, for [`Setup::past_net`].
    pub nets: Vec<PastNet>,
    /// Whether the net has learned since the last round ended.
    pub is_mid_round: bool,
}

impl<T> Snapshot<T> {
    /// A state alone, between rounds.
    pub fn of(state: T) -> Snapshot<T> {
        Snapshot {
            state,
            games: String::new(),
            replay: Vec::new(),
            nets: Vec::new(),
            is_mid_round: false,
        }
    }
}
