//! Flag over file over checkpoint over preset.

use std::path::PathBuf;

use serde::Serialize;
use serde::de::DeserializeOwned;
use toml::{Table, Value};
use xqrl_net::NetConfig;

use super::schema::FROM_CHECKPOINT;
use super::{Field, GameSettings, History, NetSettings, RunSettings, Schema, SettingsError};

/// The settings that the user gave.
#[derive(Clone, Debug, Default)]
pub struct Choices {
    /// The preset's name.
    pub preset: Option<String>,
    /// A TOML file of settings, which may name a preset.
    pub config: Option<PathBuf>,
    /// Keys and values as typed.
    pub flags: Vec<(String, String)>,
}

#[cfg(test)]
impl Choices {
    /// From `key=value`s, separated by spaces.
    pub(crate) fn of(flags: &str) -> Choices {
        let flags = flags.split_whitespace().filter_map(|flag| flag.split_once('='));
        let flags = flags.map(|(key, value)| (key.to_owned(), value.to_owned())).collect();
        Choices { flags, ..Choices::default() }
    }
}

/// Every source of settings, checked.
pub(crate) struct Layers {
    schema: &'static Schema,
    preset: Option<String>,
    /// Those of the run being resumed.
    stored: Table,
    /// The flags over the file.
    explicit: Table,
    /// The keys of the flags.
    flagged: Vec<&'static str>,
    /// What the file holds besides settings.
    pub history: History,
    /// Whether the run began from a checkpoint's weights.
    pub has_start: bool,
    /// Whether the device is a GPU, which decides the usual preset.
    pub is_cuda: bool,
    /// The ranks of the job, with which a preset's batches may grow.
    pub ranks: usize,
}

impl Layers {
    pub fn new(schema: &'static Schema, choices: &Choices) -> Result<Layers, SettingsError> {
        let (file_preset, history, mut explicit) = match &choices.config {
            Some(path) => schema.read_file(path)?,
            None => Default::default(),
        };
        let mut flagged = Vec::new();
        for (key, text) in &choices.flags {
            let field = schema.field("flags", key)?;
            let refuse =
                |reason| SettingsError::Value { place: format!("--{}", field.flag()), reason };
            explicit.insert(field.key.to_owned(), field.parse(text).map_err(refuse)?);
            flagged.push(field.key);
        }
        let preset = choices.preset.clone().or(file_preset);
        preset.as_deref().map(|name| schema.preset(name)).transpose()?;
        Ok(Layers {
            schema,
            preset,
            stored: Table::new(),
            explicit,
            flagged,
            history,
            has_start: false,
            is_cuda: false,
            ranks: 1,
        })
    }

    /// Puts a resumed run's settings under the user's.
    pub fn restore(&mut self, stored: Table) -> Result<(), SettingsError> {
        self.stored = self.schema.check("the checkpoint's settings", stored)?;
        self.schema.migrate(&mut self.stored);
        Ok(())
    }

    /// Makes the settings describe a checkpoint's net, unless the user asked for another.
    pub fn adopt_net(&mut self, config: &NetConfig) -> Result<(), SettingsError> {
        let net = Table::try_from(config).expect("a net's shape is plain data");
        for field in GameSettings::FIELDS.iter().chain(NetSettings::FIELDS) {
            let key = field.key;
            let place = format!("the checkpoint's {key}");
            let refuse = |reason| SettingsError::Value { place, reason };
            let found = field.accept(net[key].clone()).map_err(refuse)?;
            let wanted = self.explicit.insert(key.to_owned(), found.clone());
            if let Some(wanted) = wanted.filter(|wanted| *wanted != found) {
                let [found, wanted] = [found, wanted].map(|value| value.to_string());
                return Err(SettingsError::NetMismatch { key: key.to_owned(), found, wanted });
            }
        }
        Ok(())
    }

    /// Gives a new net the encoding that its arch reads, unless the user asked for another.
    pub fn settle_encoding(&mut self) -> Result<(), SettingsError> {
        let net @ NetSettings { arch, encoding, .. } = self.get();
        if !arch.reads(encoding) {
            if self.is_explicit(NetSettings::encoding) {
                let reason = format!("the classic arch cannot read `{encoding}`; use `planes`");
                let place = "the setting `encoding`".to_owned();
                return Err(SettingsError::Value { place, reason });
            }
            self.adopt(&net, &NetSettings { encoding: arch.usual_encoding(), ..net });
        }
        Ok(())
    }

    /// Chooses the preset, unless the user has.
    pub fn default_preset(&mut self, name: &str) {
        self.preset.get_or_insert_with(|| name.to_owned());
    }

    /// Drops the settings file's length if a flag gives a budget. One that only records where a
    /// run ended gives way to any limit, and to resuming.
    pub fn settle_length(
        &mut self,
        rounds: &Field,
        until: Option<&Field>,
        schedule: Option<&Field>,
        is_resumed: bool,
    ) {
        let is_flagged = |field: &Field| self.flagged.contains(&field.key);
        let has_budget =
            is_flagged(RunSettings::budget) && self.get::<RunSettings>().budget.0.is_some();
        let has_limit = [rounds, RunSettings::time_limit].into_iter().chain(until).any(is_flagged);
        if has_budget || self.history.length_was_open && (has_limit || is_resumed) {
            let lengths = [rounds].into_iter().chain(until).chain(schedule.filter(|_| has_budget));
            lengths
                .filter(|length| !is_flagged(length))
                .for_each(|length| drop(self.explicit.remove(length.key)));
        }
        self.history.schedule.retain(|_| !has_budget);
    }

    /// Takes over the values that have changed. The others stay as the user spelled them.
    pub fn adopt<T: Serialize>(&mut self, before: &T, after: &T) {
        let [before, after] =
            [before, after].map(|all| Table::try_from(all).expect("settings are plain data"));
        self.explicit.extend(after.into_iter().filter(|(key, value)| before[key] != *value));
    }

    pub fn set(&mut self, setting: &Field, value: i64) {
        self.explicit.insert(setting.key.to_owned(), value.into());
    }

    pub fn is_explicit(&self, setting: &Field) -> bool {
        self.explicit.contains_key(setting.key)
    }

    /// Whether a flag gives a new run a setting, or the user gives a resumed one another value.
    pub fn is_changed(&self, setting: &Field) -> bool {
        match self.stored.get(setting.key) {
            Some(stored) => self.explicit.get(setting.key).is_some_and(|given| given != stored),
            None => self.flagged.contains(&setting.key),
        }
    }

    /// The value of a setting that is a whole number.
    pub fn count(&self, setting: &Field) -> i64 {
        self.merged()[setting.key].as_integer().expect("its type was checked")
    }

    /// The preset that was asked for, or else the one for this kind of device.
    pub fn preset_name(&self) -> &str {
        self.preset.as_deref().unwrap_or(if self.is_cuda { "a100" } else { "cpu" })
    }

    /// What the preset itself sets, for this game and this kind of start.
    fn own_settings(&self) -> Table {
        let key = GameSettings::game.key;
        let game = self.explicit.get(key).or(self.stored.get(key)).and_then(Value::as_str);
        let sections: Vec<_> =
            game.into_iter().chain(self.has_start.then_some(FROM_CHECKPOINT)).collect();
        let own = self.schema.own_settings(self.preset_name(), &sections, self.ranks);
        own.expect("the name was checked")
    }

    /// The preset's settings, with the defaults.
    pub fn preset(&self) -> Table {
        self.schema.defaults().into_iter().chain(self.own_settings()).collect()
    }

    /// Every setting. A preset that is named while resuming replaces those that it sets itself.
    pub fn merged(&self) -> Table {
        let mut table = self.preset();
        table.extend(self.stored.clone());
        if self.preset.is_some() {
            table.extend(self.own_settings());
        }
        table.extend(self.explicit.clone());
        table
    }

    /// [`Layers::merged`] as a group of settings, or a struct of groups.
    pub fn get<T: DeserializeOwned>(&self) -> T {
        self.merged().try_into().expect("presets have every key, and each value was checked")
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::ppo;

    #[test]
    fn a_flag_beats_the_file_then_a_named_preset_then_the_resumed_run_then_the_usual_preset() {
        let folder = tempfile::tempdir().unwrap();
        let file = folder.path().join("settings.toml");
        std::fs::write(&file, "n_env = 2\nsteps = 2").unwrap();
        let values = |preset: Option<&str>| {
            let choices = Choices {
                preset: preset.map(str::to_owned),
                config: Some(file.clone()),
                flags: vec![("n-env".to_owned(), "1".to_owned())],
            };
            let mut layers = Layers::new(&ppo::SPEC.schema, &choices).unwrap();
            layers.restore("n_env = 3\nsteps = 3\nblocks = 3\nseed = 3".parse().unwrap()).unwrap();
            let merged = layers.merged();
            ["n_env", "steps", "blocks", "seed", "filters"]
                .map(|key| merged[key].as_integer().unwrap())
        };
        assert_eq!(values(None), [1, 2, 3, 3, 32]);
        assert_eq!(values(Some("a100")), [1, 2, 10, 3, 256]);
    }

    #[test]
    fn only_the_batches_of_preset_a100_grow_with_the_ranks() {
        let sizes = |is_cuda, flags, stored: &str| {
            let mut layers = Layers::new(&ppo::SPEC.schema, &Choices::of(flags)).unwrap();
            layers.restore(stored.parse().unwrap()).unwrap();
            (layers.is_cuda, layers.ranks) = (is_cuda, 4);
            ["n_env", "ppo_batch", "steps"].map(|key| layers.merged()[key].as_integer().unwrap())
        };
        assert_eq!(sizes(true, "", ""), [1536, 16384, 192]);
        assert_eq!(sizes(true, "n_env=8", "ppo_batch = 9"), [8, 9, 192]);
        assert_eq!(sizes(false, "", ""), [256, 256, 16]);
    }

    #[test]
    fn only_changed_settings_are_adopted() {
        let mut layers = Layers::new(&ppo::SPEC.schema, &Choices::of("blocks=5")).unwrap();
        layers.adopt(&layers.get(), &NetSettings { filters: 7, ..layers.get() });
        assert_eq!(layers.explicit, "blocks = 5\nfilters = 7".parse().unwrap());
    }
}
