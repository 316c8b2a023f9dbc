//! Flag over file over checkpoint over preset.

use std::path::{Path, PathBuf};

use serde::de::DeserializeOwned;
use toml::{Table, Value};
use xqrl_net::NetConfig;

use super::{Field, NetSettings, SettingsError};

/// The version of settings files, in their optional key `format`.
const FORMAT: i64 = 1;
/// The section of a preset that holds for a run that starts from a checkpoint's weights.
const FROM_CHECKPOINT: &str = "from_checkpoint";
/// The settings that came with encodings, as runs from before them behaved.
const BEFORE_ENCODINGS: &str =
    "encoding = 'planes'\nreward_shaping_material = 0.0\nvalue_keep = 0.0";

/// A built-in file's settings, with those of its `sections` over them.
fn with_sections(text: &str, sections: &[&str]) -> Table {
    let file: Table = text.parse().expect("built-in presets are TOML");
    let sections = sections.iter().filter_map(|&section| file.get(section)?.as_table());
    let settings = [&file].into_iter().chain(sections).flatten();
    settings
        .filter(|(_, value)| !value.is_table())
        .map(|(key, value)| (key.clone(), value.clone()))
        .collect()
}

/// A trainer's settings and presets.
pub struct Schema {
    /// The settings, by group.
    pub groups: &'static [&'static [Field]],
    /// Other names for settings: each alias, and its key.
    pub aliases: &'static [(&'static str, &'static str)],
    /// What every preset starts from, in TOML.
    pub defaults: &'static str,
    /// Each preset's name and TOML.
    pub presets: &'static [(&'static str, &'static str)],
}

impl Schema {
    /// Every setting.
    pub fn fields(&self) -> impl Iterator<Item = &'static Field> {
        self.groups.iter().copied().flatten()
    }

    /// A preset's settings, with the defaults, for xiangqi from random weights.
    pub fn preset(&self, name: &str) -> Result<Table, SettingsError> {
        let own = self.own_settings(name, &[])?;
        Ok(with_sections(self.defaults, &[]).into_iter().chain(own).collect())
    }

    fn own_settings(&self, name: &str, sections: &[&str]) -> Result<Table, SettingsError> {
        let Some((_, preset)) = self.presets.iter().find(|(known, _)| *known == name) else {
            let known: Vec<_> = self.presets.iter().map(|(name, _)| *name).collect();
            return Err(SettingsError::UnknownPreset {
                name: name.to_owned(),
                known: known.join(", "),
            });
        };
        Ok(with_sections(preset, sections))
    }

    /// A settings file that [`Choices::config`] reads back.
    pub(crate) fn to_toml(&self, settings: &Table) -> String {
        let mut text = format!("format = {FORMAT}\n");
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
    fn migrate(&self, run: &mut Table) {
        // A run stores them all; a file that names a few is a person's, and follows the presets.
        if 2 * run.len() > self.fields().count() && !run.contains_key("encoding") {
            let added = with_sections(BEFORE_ENCODINGS, &[]).into_iter();
            for (key, value) in added.filter(|(key, _)| self.fields().any(|field| field.key == key))
            {
                run.entry(key).or_insert(value);
            }
        }
    }

    #[cfg(test)]
    pub(crate) fn assert_presets_are_complete(&self) {
        for (name, _) in self.presets {
            let preset = self.check(name, self.preset(name).unwrap()).unwrap();
            assert_eq!(preset.len(), self.fields().count(), "{name}");
            for section in ["renju", FROM_CHECKPOINT] {
                self.check(name, self.own_settings(name, &[section]).unwrap()).unwrap();
            }
        }
    }

    fn field(&self, place: &str, key: &str) -> Result<&'static Field, SettingsError> {
        let name = key.replace('-', "_");
        let name =
            self.aliases.iter().find(|(alias, _)| *alias == name).map_or(&*name, |(_, key)| key);
        self.fields().find(|field| field.key == name).ok_or_else(|| {
            let alike = self
                .fields()
                .map(|field| (strsim::jaro(field.key, &key.to_lowercase()), field.key));
            let like = alike.filter(|(score, _)| *score > 0.8).max_by(|a, b| a.0.total_cmp(&b.0));
            SettingsError::UnknownKey {
                place: place.to_owned(),
                key: key.to_owned(),
                like: like.map(|(_, key)| key),
            }
        })
    }

    fn check(&self, place: &str, table: Table) -> Result<Table, SettingsError> {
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
}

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

/// Every source of settings, checked.
pub(crate) struct Layers {
    schema: &'static Schema,
    preset: Option<String>,
    /// Those of the run being resumed.
    stored: Table,
    /// The flags over the file.
    explicit: Table,
    /// Whether the run began from a checkpoint's weights.
    pub has_start: bool,
}

impl Layers {
    pub fn new(schema: &'static Schema, choices: &Choices) -> Result<Layers, SettingsError> {
        let (file_preset, mut explicit) = match &choices.config {
            Some(path) => read_file(schema, path)?,
            None => (None, Table::new()),
        };
        for (key, text) in &choices.flags {
            let field = schema.field("flags", key)?;
            let refuse =
                |reason| SettingsError::Value { place: format!("--{}", field.flag()), reason };
            explicit.insert(field.key.to_owned(), field.parse(text).map_err(refuse)?);
        }
        let preset = choices.preset.clone().or(file_preset);
        preset.as_deref().map(|name| schema.preset(name)).transpose()?;
        Ok(Layers { schema, preset, stored: Table::new(), explicit, has_start: false })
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
        for key in ["game", "arch", "encoding", "blocks", "filters"] {
            let (place, field) =
                (format!("the checkpoint's {key}"), self.schema.field("a net", key)?);
            let found = field
                .accept(net[key].clone())
                .map_err(|reason| SettingsError::Value { place, reason })?;
            if let Some(wanted) = self
                .explicit
                .insert(key.to_owned(), found.clone())
                .filter(|wanted| *wanted != found)
            {
                let (found, wanted) = (found.to_string(), wanted.to_string());
                return Err(SettingsError::NetMismatch { key: key.to_owned(), found, wanted });
            }
        }
        Ok(())
    }

    /// Gives a new net the encoding that its arch reads, unless the user asked for another.
    pub fn settle_encoding(&mut self, is_cuda: bool) -> Result<(), SettingsError> {
        let NetSettings { arch, encoding, .. } = self.get(is_cuda);
        if !arch.reads(encoding) {
            if self.is_explicit("encoding") {
                let reason = format!("the classic arch cannot read `{encoding}`; use `planes`");
                return Err(SettingsError::Value {
                    place: "the setting `encoding`".to_owned(),
                    reason,
                });
            }
            self.set("encoding", arch.usual_encoding().to_string());
        }
        Ok(())
    }

    /// Chooses the preset, unless the user has.
    pub fn default_preset(&mut self, name: &str) {
        self.preset.get_or_insert_with(|| name.to_owned());
    }

    /// Overrides every other source.
    pub fn set(&mut self, key: &str, value: impl Into<Value>) {
        self.explicit.insert(key.to_owned(), value.into());
    }

    pub fn is_explicit(&self, key: &str) -> bool {
        self.explicit.contains_key(key)
    }

    /// The preset that was asked for, or else the one for this kind of device.
    pub fn preset_name(&self, is_cuda: bool) -> &str {
        self.preset.as_deref().unwrap_or(if is_cuda { "a100" } else { "cpu" })
    }

    /// What the preset itself sets, for this game and this kind of start.
    fn own_settings(&self, is_cuda: bool) -> Table {
        let game = self.explicit.get("game").or(self.stored.get("game")).and_then(Value::as_str);
        let sections: Vec<_> =
            game.into_iter().chain(self.has_start.then_some(FROM_CHECKPOINT)).collect();
        self.schema
            .own_settings(self.preset_name(is_cuda), &sections)
            .expect("the name was checked")
    }

    /// The preset's settings, with the defaults.
    pub fn preset(&self, is_cuda: bool) -> Table {
        with_sections(self.schema.defaults, &[])
            .into_iter()
            .chain(self.own_settings(is_cuda))
            .collect()
    }

    /// Every setting. A preset that is named while resuming replaces those that it sets itself.
    pub fn merged(&self, is_cuda: bool) -> Table {
        let mut table = self.preset(is_cuda);
        table.extend(self.stored.clone());
        if self.preset.is_some() {
            table.extend(self.own_settings(is_cuda));
        }
        table.extend(self.explicit.clone());
        table
    }

    /// [`Layers::merged`] as a group of settings, or a struct of groups.
    pub fn get<T: DeserializeOwned>(&self, is_cuda: bool) -> T {
        self.merged(is_cuda).try_into().expect("presets have every key, and each value was checked")
    }
}

fn read_file(schema: &Schema, path: &Path) -> Result<(Option<String>, Table), SettingsError> {
    let place = path.display().to_string();
    let refuse = |reason: String| SettingsError::Value { place: place.clone(), reason };
    let text = xqrl_games::text::read(path).map_err(|error| refuse(error.to_string()))?;
    let mut table: Table =
        text.parse().map_err(|error: toml::de::Error| refuse(error.to_string()))?;
    let format = table.remove("format");
    if let Some(format) = format.as_ref().filter(|&format| *format != Value::Integer(FORMAT)) {
        return Err(refuse(xqrl_games::text::unknown_format(format, FORMAT)));
    }
    let preset = table
        .remove("preset")
        .map(|name| name.as_str().map_or_else(|| name.to_string(), str::to_owned));
    let mut settings = schema.check(&place, table)?;
    // A run's own file always has its format.
    if format.is_some() {
        schema.migrate(&mut settings);
    }
    Ok((preset, settings))
}
