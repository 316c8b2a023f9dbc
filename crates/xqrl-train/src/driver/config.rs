//! `config.toml`, from which `--config` makes the same run again.

use super::Run;
use crate::settings::{Field, History, RunSettings};

impl Run {
    /// The file for the whole run, over all its invocations. Once it `has_ended`, where it did
    /// takes the place of the clock.
    pub(super) fn config(&self, has_ended: bool) -> String {
        let mut settings = self.state.settings.clone();
        let mut set =
            |field: &Field, value: toml::Value| settings.insert(field.key.to_owned(), value);
        let start = self.provenance.start.as_ref();
        let end = if has_ended { self.samples } else { self.length.end() };
        let rounds = self.length.rounds_at(end);
        let own_rounds = rounds - start.map_or(0, |start| start.rounds);
        if own_rounds > 0 {
            set(self.spec.rounds, own_rounds.into());
            let until = if self.length.is_whole(rounds, end) { 0 } else { end.min(1 << 59) as i64 };
            self.spec.until.map(|setting| set(setting, until.into()));
        }
        if has_ended {
            set(RunSettings::time_limit, 0.into());
        }
        set(RunSettings::budget, 0.into());
        // Another run must not write to this one's log.
        set(RunSettings::log_file, "".into());

        let history = History {
            checkpoint: start.map(|start| start.path.clone()),
            checkpoint_sha256: start.map(|start| start.weights_sha256.clone()),
            length_was_open: self.state.has_preset_rounds,
            schedule: self.length.schedule.revisions.clone(),
        };
        let invocations = self.provenance.earlier.iter().chain([&self.provenance.newest]);
        let commands =
            invocations.map(|invocation| invocation.command.replace(char::is_control, " "));
        let comment: String = commands.map(|command| format!("# {command}\n")).collect();
        comment + &self.spec.schema.to_toml(&settings, &history)
    }
}
