use std::path::Path;
use std::str::FromStr;

use xqrl_search::Limits;

use super::{JobError, Result};
use crate::{PlayerError, PlayerSpec};

/// A player, and the text that it was parsed from.
#[derive(Clone, Debug)]
pub struct NamedPlayer {
    /// The text.
    pub name: String,
    /// What it means.
    pub spec: PlayerSpec,
}

impl NamedPlayer {
    /// The limits that it was named with. A teacher must have some, since labels record them.
    pub fn budget(&self) -> Result<Limits> {
        let limits = self.spec.limits().filter(|limits| !limits.is_empty());
        limits.ok_or_else(|| JobError::UnlimitedTeacher(self.name.clone()))
    }
}

impl FromStr for NamedPlayer {
    type Err = PlayerError;

    /// A checkpoint's path alone stands for its policy, even if it looks like options.
    fn from_str(text: &str) -> Result<NamedPlayer, PlayerError> {
        let spec = match text.parse() {
            Err(_) if Path::new(text).is_file() => {
                PlayerSpec::Net { path: Some(text.into()), temperature: 0.0 }
            }
            spec => spec?,
        };
        Ok(NamedPlayer { name: text.to_owned(), spec })
    }
}
