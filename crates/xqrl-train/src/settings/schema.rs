//! An algorithm's settings as a whole: their keys, their presets, and their files.

use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};
use toml::{Table, Value};
use xqrl_configs::Presets;

use super::{
    Field, GameSettings, MachineSettings, NetSettings, RuleSettings, RunSettings, SettingsError,
};

use crate::driver::Revision;
use crate::self_play::PlaySettings;

/// The version of settings files, in their optional key `format`.
const FORMAT: i64 = 1;
/// The section of a preset that holds for a run that starts from a checkpoint's weights.
pub(super) const FROM_CHECKPOINT: &str = "from_checkpoint";
/// The key under which a preset lists the settings that it gives for one rank.
const PER_RANK: &str = "per_rank";
/// The settings that came with encodings, as runs from before them behaved.
const BEFORE_ENCODINGS: &str =
    "encoding = 'planes'\nreward_shaping_material = 0.0\nvalue_keep = 0.0";
/// The same for those that came with budgets.
const BEFORE_BUDGETS: &str =
    "restart_share = 0.0\nkeep_snapshots = 0\nsnapshots_gb = 0.0\nsave_interval = 0";
/// And for those that came with random openings.
const BEFORE_OPENING_PLIES: &str = "opening_plies = 0\nreward_shaping_lead = 0.0\ntemperature = 1.0
start_kl_direction = 'reverse'\nstart_kl_fade = 0.0";
/// Older runs met a past net in some games of every update.
const BEFORE_POOL_BY: &str = "pool_by = 'game'";

/// What a run's settings file records besides its settings.
#[derive(Debug, Default, Serialize, Deserialize)]
pub(crate) struct History {
    /// As `--checkpoint`, and the hash of its weights.
    pub checkpoint: Option<PathBuf>,
    pub checkpoint_sha256: Option<String>,
    /// Whether the file's length is only where its run ended, and not what was asked for.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub length_was_open: bool,
    /// What a budget made of the schedules.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub schedule: Vec<Revision>,
}

/// A built-in file's settings, with those of its `sections` over them.
fn with_sections(text: &str, sections: &[&str]) -> Table {
    flattened(&text.parse().expect("built-in presets are TOML"), sections)
}

/// A section may have sections too, as in `[from_checkpoint.renju]`.
fn flattened(table: &Table, sections: &[&str]) -> Table {
    let own = table.clone().into_iter().filter(|(_, value)| !value.is_table());
    let inner = sections.iter().filter_map(|&section| table.get(section)?.as_table());
    own.chain(inner.flat_map(|section| flattened(section, sections))).collect()
}

/// An algorithm's settings and presets.
pub struct Schema {
    /// Its own settings, by group. Those of the game, the net, the run and the machine are added.
    pub(crate) groups: &'static [&'static [&'static Field]],
    /// The few that most users need.
    pub essential: &'static [&'static Field],
    /// Other names for settings.
    pub aliases: &'static [(&'static str, &'static Field)],
    /// They must include `cpu` and `a100`.
    pub presets: Presets,
}

impl Schema {
    /// Every setting, with those of one heading together.
    pub fn fields(&self) -> impl Iterator<Item = &'static Field> + use<> {
        let first = [GameSettings::FIELDS, NetSettings::FIELDS];
        let last = [RunSettings::FIELDS, MachineSettings::FIELDS];
        let mut groups = [&first, &last, self.groups].concat();
        groups.sort_by_key(|group| match group[0].heading {
            "Game" => 0,
            "Network" => 1,
            "Run" => 3,
            "Machine" => 4,
            _ => 2,
        });
        groups.into_iter().flatten().copied()
    }

    /// A preset's settings, with the defaults, for xiangqi from random weights.
    pub fn preset(&self, name: &str) -> Result<Table, SettingsError> {
        Ok(self.defaults().into_iter().chain(self.own_settings(name, &[], 1)?).collect())
    }

    /// What every preset starts from.
    pub(super) fn defaults(&self) -> Table {
        let rules = Table::try_from(RuleSettings::default()).expect("rules are plain data");
        let shared = with_sections(xqrl_configs::COMMON, &[]).into_iter().chain(rules);
        let shared = shared.filter(|(key, _)| self.has(key));
        shared.chain(with_sections(self.presets.defaults, &[])).collect()
    }

    fn has(&self, key: &str) -> bool {
        self.fields().any(|field| field.key == key)
    }

    /// What a preset itself sets, with its `sections`, for so many `ranks`.
    pub(super) fn own_settings(
        &self,
        name: &str,
        sections: &[&str],
        ranks: usize,
    ) -> Result<Table, SettingsError> {
        let Some((_, preset)) = self.presets.named.iter().find(|(known, _)| *known == name) else {
            let known: Vec<_> = self.presets.named.iter().map(|(name, _)| *name).collect();
            let known = known.join(", ");
            return Err(SettingsError::UnknownPreset { name: name.to_owned(), known });
        };
        let mut own = with_sections(preset, sections);
        let per_rank = own.remove(PER_RANK).map_or(Ok(Vec::<String>::new()), Value::try_into);
        for key in per_rank.expect("it lists keys") {
            own[&key] = (own[&key].as_integer().expect("it is a count") * ranks as i64).into();
        }
        Ok(own)
    }

    /// A settings file that [`super::Choices::config`] reads back.
    pub(crate) fn to_toml(&self, settings: &Table, history: &History) -> String {
        let history = toml::to_string(history).expect("a history is plain data");
        let mut text = format!("format = {FORMAT}\n{history}");
        let mut heading = "";
        for field in self.fields() {
            if std::mem::replace(&mut heading, field.heading) != field.heading {
                text += &format!("\n# {heading}\n");
            }
            text += &format!("{} = {}\n", field.key, settings[field.key]);
        }
        text
    }

    /// Keeps today's presets from changing a run that is older than some of their settings.
    pub(super) fn migrate(&self, run: &mut Table) {
        // A run stores them all; a file that names a few is a person's, and follows the presets.
        let is_whole = 2 * run.len() > self.fields().count();
        let ages = [
            (NetSettings::encoding.key, BEFORE_ENCODINGS),
            (RunSettings::budget.key, BEFORE_BUDGETS),
            (PlaySettings::opening_plies.key, BEFORE_OPENING_PLIES),
            ("pool_by", BEFORE_POOL_BY),
        ];
        for (sign, before) in ages {
            if is_whole && !run.contains_key(sign) {
                let mut before = with_sections(before, &[]);
                before.retain(|key, _| self.has(key) && !run.contains_key(key));
                run.extend(before);
            }
        }
    }

    pub(super) fn field(&self, place: &str, key: &str) -> Result<&'static Field, SettingsError> {
        let name = key.replace('-', "_");
        let alias = self.aliases.iter().find(|(alias, _)| *alias == name);
        let name = alias.map_or(&*name, |(_, field)| field.key);
        self.fields().find(|field| field.key == name).ok_or_else(|| {
            if let Some(tip) = crate::misplaced_setting(self, key) {
                let reason = format!("unknown setting `{key}`: {tip}");
                return SettingsError::Value { place: place.to_owned(), reason };
            }
            let lower = key.to_lowercase();
            let alike = self.fields().map(|field| (strsim::jaro(field.key, &lower), field.key));
            let like = alike.filter(|(score, _)| *score > 0.8).max_by(|a, b| a.0.total_cmp(&b.0));
            let like = like.map(|(_, key)| key);
            SettingsError::UnknownKey { place: place.to_owned(), key: key.to_owned(), like }
        })
    }

    pub(super) fn check(&self, place: &str, table: Table) -> Result<Table, SettingsError> {
        let mut checked = Table::new();
        for (key, value) in table {
            let field = self.field(place, &key)?;
            let refuse = |reason| SettingsError::Value { place: format!("{place}: {key}"), reason };
            if checked.insert(field.key.to_owned(), field.accept(value).map_err(refuse)?).is_some()
            {
                return Err(refuse("it is set twice".to_owned()));
            }
        }
        Ok(checked)
    }

    /// A settings file's preset, its history and its settings.
    pub(super) fn read_file(
        &self,
        path: &Path,
    ) -> Result<(Option<String>, History, Table), SettingsError> {
        let place = path.display().to_string();
        let refuse = |reason: String| SettingsError::Value { place: place.clone(), reason };
        let text = xqrl_games::text::read(path).map_err(|error| refuse(error.to_string()))?;
        let malformed = |error: toml::de::Error| refuse(error.to_string());
        let mut table: Table = text.parse().map_err(malformed)?;
        let format = table.remove("format");
        if let Some(format) = format.as_ref().filter(|&format| *format != Value::Integer(FORMAT)) {
            return Err(refuse(xqrl_games::text::unknown_format(format, FORMAT)));
        }
        let as_text = |name: Value| name.as_str().map_or_else(|| name.to_string(), str::to_owned);
        let preset = table.remove("preset").map(as_text);
        let keys = ["checkpoint", "checkpoint_sha256", "length_was_open", "schedule"];
        let history: Table = keys.into_iter().filter_map(|key| table.remove_entry(key)).collect();
        let history = history.try_into().map_err(malformed)?;
        let mut settings = self.check(&place, table)?;
        // A run's own file always has its format.
        if format.is_some() {
            self.migrate(&mut settings);
        }
        Ok((preset, history, settings))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_preset_of_every_algorithm_sets_every_key_to_a_valid_value() {
        for schema in crate::ALGORITHMS.iter().map(|algorithm| &algorithm.schema) {
            let names = schema.presets.named.iter().map(|&(name, _)| name);
            for name in names.chain(["cpu", "a100"]) {
                let preset = schema.check(name, schema.preset(name).unwrap()).unwrap();
                assert_eq!(preset.len(), schema.fields().count(), "{name}");
                for sections in [&["renju"][..], &[FROM_CHECKPOINT], &["renju", FROM_CHECKPOINT]] {
                    schema.check(name, schema.own_settings(name, sections, 1).unwrap()).unwrap();
                }
            }
        }
    }

    #[test]
    fn a_section_within_another_needs_both_and_overrides_both() {
        let value = |sections| with_sections("x=0\n[a]\nx=1\n[b]\nx=2\n[b.a]\nx=3", sections);
        let values = [&[][..], &["a"], &["b"], &["a", "b"]].map(value);
        assert_eq!(values.map(|table| table["x"].as_integer().unwrap()), [0, 1, 2, 3]);
    }

    #[test]
    fn a_run_from_before_random_openings_gets_neither_them_nor_a_reward_for_its_lead() {
        let schema = &crate::ppo::SPEC.schema;
        let mut run = schema.preset("cpu").unwrap();
        run.retain(|key, _| !["opening_plies", "reward_shaping_lead"].contains(&key));
        schema.migrate(&mut run);
        assert_eq!([&run["opening_plies"], &run["reward_shaping_lead"]], [&0.into(), &0.0.into()]);
    }
}
