use std::ops::RangeInclusive;

use toml::Value;

/// One setting.
#[derive(Debug)]
pub struct Field {
    /// Its name in files; its flag has hyphens for the underscores.
    pub key: &'static str,
    /// The name of its group.
    pub heading: &'static str,
    /// What it does.
    pub help: &'static str,
    /// Its Rust type, as written.
    pub(crate) type_name: &'static str,
    pub(crate) range: Option<RangeInclusive<f64>>,
    pub(crate) check_type: fn(&Value) -> Result<(), String>,
}

/// Why settings were refused. Each message says where the setting came from.
#[derive(Debug, thiserror::Error)]
#[expect(missing_docs, reason = "each message documents its variant")]
pub enum SettingsError {
    #[error("{place}: {reason}")]
    Value { place: String, reason: String },
    #[error("{place}: unknown setting `{key}`{}", like.map(|key| format!("; did you mean `{key}`?")).unwrap_or_default())]
    UnknownKey { place: String, key: String, like: Option<&'static str> },
    #[error("unknown preset `{name}`; there are {known}")]
    UnknownPreset { name: String, known: String },
    #[error(
        "the checkpoint's net has {key} = {found}, and cannot be changed to {wanted}; leave --{key} out"
    )]
    NetMismatch { key: String, found: String, wanted: String },
}

impl Field {
    /// The flag, without its two hyphens.
    pub fn flag(&self) -> String {
        self.key.replace('_', "-")
    }

    /// Whether it is on or off, and so has a `--no-` flag and no value.
    pub fn is_switch(&self) -> bool {
        self.type_name == "bool"
    }

    /// Whether it names a file.
    pub fn is_path(&self) -> bool {
        self.type_name == "PathBuf"
    }

    /// Reads a flag's text as whatever type the setting has.
    pub fn parse(&self, text: &str) -> Result<Value, String> {
        let digits = text.replace('_', "");
        let readings = [
            digits.parse().ok().map(Value::Integer),
            digits.parse().ok().map(Value::Float),
            text.parse().ok().map(Value::Boolean),
            Some(text.into()),
        ];
        let mut attempts = readings.into_iter().flatten().map(|value| self.accept(value));
        let first = attempts.next().expect("any text is a string");
        first.or_else(|reason| attempts.find(Result::is_ok).unwrap_or(Err(reason)))
    }

    /// Checks a value, and puts it in the form that is stored.
    pub(super) fn accept(&self, value: Value) -> Result<Value, String> {
        let is_count =
            |number: f64| self.type_name != "f64" && number.fract() == 0.0 && number.abs() < 9e15;
        let value = match value {
            // So that a count can be written `2e6`.
            Value::Float(number) if is_count(number) => Value::Integer(number as i64),
            // So that a run resumes from any working directory.
            Value::String(path) if self.is_path() && !path.is_empty() => {
                let path = std::path::absolute(path).map_err(|error| error.to_string())?;
                path.to_string_lossy().into_owned().into()
            }
            other => other,
        };
        let type_check = (self.check_type)(&value);
        let Some(range) = &self.range else { return type_check.map(|()| value) };
        let number = value.as_float().or(value.as_integer().map(|whole| whole as f64));
        if type_check.is_ok() && number.is_some_and(|number| range.contains(&number)) {
            return Ok(value);
        }
        let kind = if self.type_name == "f64" { "a number" } else { "a whole number" };
        Err(format!("expected {kind} from {} to {}, found {value}", range.start(), range.end()))
    }
}

/// Declares a struct of settings. Each setting's [`Field`] is a constant of the same name, such as
/// `RunSettings::seed`, and `FIELDS` lists them.
macro_rules! group {
    (
        $(#[$attribute:meta])*
        pub struct $name:ident as $heading:literal {
            $( $(#[doc = $help:literal])+ $key:ident: $type:ty $(where $range:expr)?, )+
        }
    ) => {
        $(#[$attribute])*
        #[derive(Clone, Debug, serde::Deserialize)]
        pub struct $name {
            $( $(#[doc = $help])+ pub $key: $type, )+
        }

        #[expect(non_upper_case_globals, reason = "they are named as the struct's fields")]
        impl $name {
            $(
                $(#[doc = $help])+
                pub const $key: &$crate::settings::Field = &$crate::settings::Field {
                    key: stringify!($key),
                    heading: $heading,
                    help: concat!($($help),+),
                    type_name: stringify!($type),
                    range: $crate::settings::group!(@range $($range)?),
                    check_type: |value| {
                        let typed = value.clone().try_into::<$type>();
                        typed.map(drop).map_err(|error| error.message().to_owned())
                    },
                };
            )+

            /// Each setting's key, help and checks.
            pub const FIELDS: &[&$crate::settings::Field] = &[$(Self::$key),+];
        }
    };
    (@range) => { None };
    (@range $range:expr) => { Some($range) };
}

/// Declares an algorithm's settings as a struct of groups, each of which derives `Serialize`.
/// `GROUPS` lists them for its [`Schema`](super::Schema).
macro_rules! settings {
    (pub struct $name:ident { $( $part:ident: $group:ty, )+ }) => {
        #[derive(Clone, Debug, serde::Serialize, serde::Deserialize)]
        pub(crate) struct $name {
            $( #[serde(flatten)] pub $part: $group, )+
        }

        impl $name {
            const GROUPS: &[&[&$crate::settings::Field]] = &[$(<$group>::FIELDS),+];
        }
    };
}

pub(crate) use {group, settings};
