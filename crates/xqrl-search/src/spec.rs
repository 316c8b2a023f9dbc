//! Players as the command line names them: `name[:subject][,option=value]...`.

use std::fmt::Display;
use std::ops::RangeInclusive;
use std::path::PathBuf;
use std::str::FromStr;
use std::time::Duration;

use crate::alphabeta::DEFAULT_MOVETIME;
use crate::{Limits, PlayerError};

/// A player's name and options.
///
/// ```
/// # use xqrl_search::PlayerSpec;
/// let spec: PlayerSpec = "net:runs/best.safetensors,temperature=0.25".parse()?;
/// assert_eq!(spec, PlayerSpec::Net { path: Some("runs/best.safetensors".into()), temperature: 0.25 });
/// # Ok::<(), xqrl_search::PlayerError>(())
/// ```
#[derive(Clone, Debug, PartialEq)]
pub enum PlayerSpec {
    /// `random`
    Random,
    /// `greedy`
    Greedy,
    /// `net`
    Net {
        /// The checkpoint, if not the bundled net.
        path: Option<PathBuf>,
        /// 0 is the top move.
        temperature: f32,
    },
    /// `mcts`
    Mcts(MctsSpec),
    /// `ab`
    AlphaBeta(AlphaBetaSpec),
    /// `uci`, `ucci` or `piskvork`
    Outside(OutsideSpec),
}

/// The options of `mcts`.
#[derive(Clone, Debug, PartialEq)]
pub struct MctsSpec {
    /// The checkpoint, if not the bundled net.
    pub path: Option<PathBuf>,
    /// Simulations, as nodes, or time.
    pub limits: Limits,
    /// The weight of exploration.
    pub c_puct: f32,
    /// Leaves of one tree that go through the net together.
    pub batch: usize,
}

/// The options of `ab`.
#[derive(Clone, Debug, PartialEq)]
pub struct AlphaBetaSpec {
    /// Depth, nodes or time.
    pub limits: Limits,
    /// Threads for one search.
    pub threads: usize,
    /// The size of the transposition table.
    pub hash_mb: usize,
    /// A file from `fit`, if not the built-in weights.
    pub weights: Option<PathBuf>,
}

/// How an engine is spoken to.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Protocol {
    /// Chess's protocol, as xiangqi engines use it.
    Uci,
    /// Xiangqi's own.
    Ucci,
    /// That of Renju's and gomoku's engines.
    Piskvork,
}

/// The options of an outside engine.
#[derive(Clone, Debug, PartialEq)]
pub struct OutsideSpec {
    /// Its protocol.
    pub protocol: Protocol,
    /// The program and its arguments, quoted as for a shell.
    pub command: String,
    /// Depth, nodes or time.
    pub limits: Limits,
    /// How long after its time is up, or without one how long in all, it may take to answer.
    pub timeout: Option<Duration>,
    /// Names and values for `setoption`, or for Piskvork's `INFO`.
    pub options: Vec<(String, String)>,
}

impl PlayerSpec {
    /// The limits that it was named with, if it searches.
    pub fn limits(&self) -> Option<Limits> {
        match self {
            PlayerSpec::Random | PlayerSpec::Greedy | PlayerSpec::Net { .. } => None,
            PlayerSpec::Mcts(MctsSpec { limits, .. })
            | PlayerSpec::AlphaBeta(AlphaBetaSpec { limits, .. })
            | PlayerSpec::Outside(OutsideSpec { limits, .. }) => Some(*limits),
        }
    }
}

impl AlphaBetaSpec {
    /// One thread with the built-in weights, and a table for searches of a second or so.
    pub fn plain(limits: Limits) -> AlphaBetaSpec {
        AlphaBetaSpec { limits, threads: 1, hash_mb: 4, weights: None }
    }

    /// The limits of a search that is given none.
    pub(crate) fn usual_limits() -> Limits {
        Limits::movetime(DEFAULT_MOVETIME)
    }

    pub(crate) const THREADS: RangeInclusive<usize> = 1..=256;
    pub(crate) const HASH_MB: RangeInclusive<usize> = 1..=65_536;
}

impl MctsSpec {
    /// The values that `c_puct` may have.
    pub const C_PUCT: RangeInclusive<f32> = 0.0..=100.0;
    /// Its default.
    pub const USUAL_C_PUCT: f32 = 1.5;
    /// The default of `batch`.
    pub const USUAL_BATCH: usize = 8;
    /// The simulations of a search that has no other limit.
    pub const USUAL_SIMULATIONS: u64 = 800;

    /// The limits of a search that is given none.
    pub(crate) fn usual_limits() -> Limits {
        Limits { nodes: Some(MctsSpec::USUAL_SIMULATIONS), ..Limits::default() }
    }
}

impl FromStr for PlayerSpec {
    type Err = PlayerError;

    fn from_str(text: &str) -> Result<PlayerSpec, PlayerError> {
        let (name, rest) = text.trim().split_once([':', ',']).unwrap_or((text.trim(), ""));
        let options = |known| Options::parse(name, rest, known);
        Ok(match name {
            "random" => options(&[])?.without_subject().map(|_| PlayerSpec::Random)?,
            "greedy" => options(&[])?.without_subject().map(|_| PlayerSpec::Greedy)?,
            "net" => {
                let options = options(&["temperature"])?;
                PlayerSpec::Net {
                    path: options.path(),
                    temperature: options.number("temperature", 0.0..=1e6)?.unwrap_or(0.0),
                }
            }
            "mcts" => {
                let options = options(&["sims", "movetime", "c_puct", "batch"])?;
                PlayerSpec::Mcts(MctsSpec {
                    path: options.path(),
                    limits: options.limits("sims")?,
                    c_puct: options
                        .number("c_puct", MctsSpec::C_PUCT)?
                        .unwrap_or(MctsSpec::USUAL_C_PUCT),
                    batch: options.number("batch", 1..=4096)?.unwrap_or(MctsSpec::USUAL_BATCH),
                })
            }
            "ab" => {
                let known = &["depth", "nodes", "movetime", "soft", "threads", "hash", "weights"];
                let options = options(known)?.without_subject()?;
                PlayerSpec::AlphaBeta(AlphaBetaSpec {
                    limits: options.limits("nodes")?,
                    threads: options.number("threads", AlphaBetaSpec::THREADS)?.unwrap_or(1),
                    hash_mb: options.number("hash", AlphaBetaSpec::HASH_MB)?.unwrap_or(16),
                    weights: options.get("weights").map(PathBuf::from),
                })
            }
            "uci" | "ucci" | "piskvork" => {
                let options = options(&["depth", "nodes", "movetime", "timeout", "option.NAME"])?;
                if options.subject.is_empty() {
                    return Err(PlayerError::Spec(format!(
                        "`{name}` needs a command, as in {name}:./engine"
                    )));
                }
                let own = options
                    .values
                    .iter()
                    .filter_map(|(key, value)| Some((key.strip_prefix("option.")?, *value)));
                PlayerSpec::Outside(OutsideSpec {
                    protocol: match name {
                        "uci" => Protocol::Uci,
                        "ucci" => Protocol::Ucci,
                        _ => Protocol::Piskvork,
                    },
                    command: options.subject.to_owned(),
                    limits: options.limits("nodes")?,
                    timeout: options.milliseconds("timeout")?,
                    options: own.map(|(key, value)| (key.to_owned(), value.to_owned())).collect(),
                })
            }
            _ => {
                let known = "random, greedy, ab, net[:PATH], mcts[:PATH], uci:COMMAND, ucci:COMMAND or piskvork:COMMAND";
                return Err(PlayerError::Spec(format!("`{name}` is no player; expected {known}")));
            }
        })
    }
}

struct Options<'a> {
    player: &'a str,
    known: &'static [&'static str],
    /// A path or a command.
    subject: &'a str,
    values: Vec<(&'a str, &'a str)>,
}

impl<'a> Options<'a> {
    /// Options are taken from the right, so that the subject may hold commas and equals signs.
    fn parse(
        player: &'a str,
        text: &'a str,
        known: &'static [&'static str],
    ) -> Result<Options<'a>, PlayerError> {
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

    fn without_subject(self) -> Result<Self, PlayerError> {
        if self.subject.is_empty() { Ok(self) } else { Err(self.refuse(self.subject)) }
    }

    fn path(&self) -> Option<PathBuf> {
        (!self.subject.is_empty()).then(|| self.subject.into())
    }

    fn get(&self, key: &str) -> Option<&'a str> {
        self.values.iter().rev().find(|(name, _)| *name == key).map(|&(_, value)| value)
    }

    fn number<T: FromStr + PartialOrd + Display>(
        &self,
        key: &str,
        range: RangeInclusive<T>,
    ) -> Result<Option<T>, PlayerError> {
        self.get(key).map(|text| number_in(key, text, range)).transpose()
    }

    fn milliseconds(&self, key: &str) -> Result<Option<Duration>, PlayerError> {
        Ok(self.number(key, 1..=1_000_000_000)?.map(Duration::from_millis))
    }

    fn limits(&self, nodes_key: &str) -> Result<Limits, PlayerError> {
        let soft = self.milliseconds("soft")?;
        let hard = self.milliseconds("movetime")?.or(soft.map(|soft| soft.max(DEFAULT_MOVETIME)));
        let timed = hard.map(Limits::movetime).unwrap_or_default();
        Ok(Limits {
            depth: self.number("depth", 1..=100)?,
            nodes: self.number(nodes_key, 1..=1_000_000_000_000)?,
            soft: soft.or(timed.soft),
            hard: timed.hard,
        })
    }
}

pub(crate) fn number_in<T: FromStr + PartialOrd + Display>(
    key: &str,
    text: &str,
    range: RangeInclusive<T>,
) -> Result<T, PlayerError> {
    text.trim().parse().ok().filter(|number| range.contains(number)).ok_or_else(|| {
        PlayerError::Spec(format!(
            "{key} must be a number from {} to {}, found `{text}`",
            range.start(),
            range.end()
        ))
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_subject_can_hold_commas_and_equals_signs() {
        let Ok(PlayerSpec::Mcts(mcts)) = "mcts:lr=0.1,b=2/best.safetensors,sims=40".parse() else {
            panic!()
        };
        assert_eq!(
            (mcts.path, mcts.limits.nodes),
            (Some("lr=0.1,b=2/best.safetensors".into()), Some(40))
        );
        let Ok(PlayerSpec::Outside(engine)) =
            "uci:xqrl engine ab:depth=2,option.Skill Level=3,depth=4".parse()
        else {
            panic!()
        };
        assert_eq!((&*engine.command, engine.limits.depth), ("xqrl engine ab:depth=2", Some(4)));
        assert_eq!(engine.options, [("Skill Level".to_owned(), "3".to_owned())]);
        assert_eq!("mcts,sims=9".parse::<PlayerSpec>().unwrap(), "mcts:sims=9".parse().unwrap());
    }

    #[test]
    fn a_mistake_is_named() {
        for (text, cause) in [
            ("stockfish", "is no player"),
            ("ab:dept=3", "no option `dept`; it has depth"),
            ("ab:3", "no option `3`"),
            ("ab:depth=0", "depth must be a number from 1 to 100"),
            ("net:a,temperature=nan", "temperature must be"),
            ("mcts,depth=3", "no option `depth`"),
            ("ucci:depth=3", "needs a command"),
            ("greedy:depth=3", "it has none"),
        ] {
            let error = text.parse::<PlayerSpec>().unwrap_err().to_string();
            assert!(error.contains(cause), "{text}: {error}");
        }
    }
}
