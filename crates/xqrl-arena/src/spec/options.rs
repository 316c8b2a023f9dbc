use std::fmt::Display;
use std::ops::RangeInclusive;
use std::path::PathBuf;
use std::str::FromStr;
use std::time::Duration;

use xqrl_search::{AlphaBetaSpec, Limits};

use crate::{PlayerError, Result};

/// What follows a player's name.
pub(super) struct Options<'a> {
    player: &'a str,
    known: &'static [&'static str],
    /// A path or a command.
    pub subject: &'a str,
    pub values: Vec<(&'a str, &'a str)>,
}

impl<'a> Options<'a> {
    /// Options are taken from the right, so that the subject may hold commas and equals signs.
    pub fn parse(
        player: &'a str,
        text: &'a str,
        known: &'static [&'static str],
    ) -> Result<Options<'a>> {
        let mut options = Options { player, known, subject: text, values: Vec::new() };
        loop {
            let (before, last) = options.subject.rsplit_once(',').unwrap_or(("", options.subject));
            let Some((key, value)) = last.trim().split_once('=') else { break };
            let is_known = known.contains(&key)
                || (key.starts_with("option.") && known.contains(&"option.NAME"));
            let is_word =
                key.chars().all(|glyph| glyph.is_ascii_alphabetic() || "_-.".contains(glyph));
            if is_known {
                options.values.insert(0, (key, value));
                options.subject = before;
            } else if is_word && !value.contains(['/', '\\']) {
                return Err(options.refuse(key));
            } else {
                break;
            }
        }
        Ok(options)
    }

    fn refuse(&self, option: &str) -> PlayerError {
        let known = if self.known.is_empty() { "none".to_owned() } else { self.known.join(", ") };
        PlayerError::Spec(format!("`{}` has no option `{option}`; it has {known}", self.player))
    }

    pub fn without_subject(self) -> Result<Self> {
        if self.subject.is_empty() { Ok(self) } else { Err(self.refuse(self.subject)) }
    }

    pub fn path(&self) -> Option<PathBuf> {
        (!self.subject.is_empty()).then(|| self.subject.into())
    }

    pub fn get(&self, key: &str) -> Option<&'a str> {
        self.values.iter().rev().find(|(name, _)| *name == key).map(|&(_, value)| value)
    }

    pub fn number<T: FromStr + PartialOrd + Display>(
        &self,
        key: &str,
        range: RangeInclusive<T>,
    ) -> Result<Option<T>> {
        self.get(key).map(|text| number_in(key, text, range)).transpose()
    }

    pub fn milliseconds(&self, key: &str) -> Result<Option<Duration>> {
        Ok(self.number(key, 1..=1_000_000_000)?.map(Duration::from_millis))
    }

    pub fn limits(&self, nodes_key: &str) -> Result<Limits> {
        let soft = self.milliseconds("soft")?;
        let usual = soft.map(|soft| soft.max(AlphaBetaSpec::DEFAULT_MOVETIME));
        let hard = self.milliseconds("movetime")?.or(usual);
        let timed = hard.map(Limits::movetime).unwrap_or_default();
        let depth = self.number("depth", 1..=100)?;
        let nodes = self.number(nodes_key, 1..=1_000_000_000_000)?;
        Ok(Limits { depth, nodes, soft: soft.or(timed.soft), hard: timed.hard })
    }
}

pub(crate) fn number_in<T: FromStr + PartialOrd + Display>(
    key: &str,
    text: &str,
    range: RangeInclusive<T>,
) -> Result<T> {
    let (low, high) = (range.start(), range.end());
    text.trim().parse().ok().filter(|number| range.contains(number)).ok_or_else(|| {
        PlayerError::Spec(format!("{key} must be a number from {low} to {high}, found `{text}`"))
    })
}
