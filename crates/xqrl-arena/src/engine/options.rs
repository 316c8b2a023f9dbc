//! The options that a GUI can set.

use std::fmt::Display;
use std::ops::RangeInclusive;
use std::time::Duration;

use xqrl_search::{AlphaBetaSpec, MctsSpec};

use super::command::Clock;
use crate::spec::number_in;
use crate::{PlayerError, PlayerSpec, Protocol, Result};

const LINES: RangeInclusive<usize> = 1..=256;
const OVERHEAD_MS: RangeInclusive<u64> = 0..=10_000;

#[derive(Clone)]
pub(super) struct Options {
    /// The player as it was named, and with the options that were set since.
    pub name: String,
    pub spec: PlayerSpec,
    pub clock: Clock,
    /// Whether the GUI wants a move to ponder on.
    pub ponders: bool,
    /// The lines that it wants to be shown.
    pub lines: usize,
}

impl Options {
    pub fn new(name: &str) -> Result<Options> {
        let clock = Clock { unit: Duration::from_millis(1), overhead: Duration::from_millis(30) };
        Ok(Options { name: name.to_owned(), spec: name.parse()?, clock, ponders: false, lines: 1 })
    }

    /// The `option` lines. Only those that the player has are offered.
    pub fn offers(&self, protocol: Protocol) -> Vec<String> {
        fn spin<T: Display>(value: impl Display, range: RangeInclusive<T>) -> String {
            format!("spin default {value} min {} max {}", range.start(), range.end())
        }
        // UCI's name, UCCI's name, and the type.
        let mut options = vec![
            ("Player", "player", format!("string default {}", self.name)),
            ("Move Overhead", "moveoverhead", spin(self.clock.overhead.as_millis(), OVERHEAD_MS)),
            ("Knowledge", "knowledge", "string default <empty>".to_owned()),
            ("Clear Hash", "newgame", "button".to_owned()),
            ("Ponder", "ponder", "check default false".to_owned()),
            ("", "usemillisec", "check default true".to_owned()),
        ];
        match &self.spec {
            PlayerSpec::AlphaBeta(spec) => options.extend([
                ("Hash", "hashsize", spin(spec.hash_mb, AlphaBetaSpec::HASH_MB)),
                ("Threads", "threads", spin(spec.threads, AlphaBetaSpec::THREADS)),
            ]),
            PlayerSpec::Mcts(spec) => {
                options.push(("CPuct", "cpuct", format!("string default {}", spec.c_puct)))
            }
            _ => {}
        }
        if self.finds_lines() {
            options.push(("MultiPV", "multipv", spin(self.lines, LINES)));
        }
        let line = |(uci, ucci, kind): (&str, &str, String)| match protocol {
            Protocol::Uci => (!uci.is_empty()).then(|| format!("option name {uci} type {kind}")),
            _ => Some(format!("option {ucci} type {kind}")),
        };
        options.into_iter().filter_map(line).collect()
    }

    fn finds_lines(&self) -> bool {
        matches!(self.spec, PlayerSpec::AlphaBeta(_) | PlayerSpec::Mcts(_))
    }

    /// These options with one changed.
    pub fn with(&self, name: &str, value: &str) -> Result<Options> {
        let mut options = self.clone();
        match (name, &mut options.spec) {
            ("player", _) => {
                options = Options {
                    clock: self.clock,
                    ponders: self.ponders,
                    lines: self.lines,
                    ..Options::new(value)?
                }
            }
            ("ponder", _) => options.ponders = matches!(value, "true" | "on"),
            ("multipv", _) if self.finds_lines() => options.lines = number_in(name, value, LINES)?,
            ("moveoverhead", _) => {
                options.clock.overhead = Duration::from_millis(number_in(name, value, OVERHEAD_MS)?)
            }
            ("usemillisec", _) => {
                options.clock.unit =
                    Duration::from_millis(if matches!(value, "false" | "off") { 1000 } else { 1 })
            }
            ("hash" | "hashsize", PlayerSpec::AlphaBeta(spec)) => {
                spec.hash_mb = number_in(name, value, AlphaBetaSpec::HASH_MB)?
            }
            ("threads", PlayerSpec::AlphaBeta(spec)) => {
                spec.threads = number_in(name, value, AlphaBetaSpec::THREADS)?
            }
            ("cpuct", PlayerSpec::Mcts(spec)) => {
                spec.c_puct = number_in(name, value, MctsSpec::C_PUCT)?
            }
            _ => return Err(PlayerError::Spec(format!("{} has no option `{name}`", self.name))),
        }
        Ok(options)
    }
}
