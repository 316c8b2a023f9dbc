//! Players as the command line names them: `name[:subject][,option=value]...`.

mod options;

use std::path::{Path, PathBuf};
use std::str::FromStr;
use std::time::Duration;

use xqrl_search::{AlphaBetaSpec, Limits, MctsSpec};

use self::options::Options;
pub(crate) use self::options::number_in;
use crate::{PlayerError, Result};

/// A player's name and options.
///
/// ```
/// # use xqrl_arena::PlayerSpec;
/// let spec: PlayerSpec = "net:runs/best.safetensors,temperature=0.25".parse()?;
/// assert_eq!(spec, PlayerSpec::Net { path: Some("runs/best.safetensors".into()), temperature: 0.25 });
/// # Ok::<(), xqrl_arena::PlayerError>(())
/// ```
#[derive(Clone, Debug, PartialEq)]
pub enum PlayerSpec {
    /// `random`
    Random,
    /// `greedy`
    Greedy,
    /// `rung`, with its number on the ladder.
    Rung(usize),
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
    UciClient(OutsideSpec),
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
            Self::Random | Self::Greedy | Self::Rung(_) | Self::Net { .. } => None,
            Self::Mcts(MctsSpec { limits, .. })
            | Self::AlphaBeta(AlphaBetaSpec { limits, .. })
            | Self::UciClient(OutsideSpec { limits, .. }) => Some(*limits),
        }
    }
}

impl FromStr for PlayerSpec {
    type Err = PlayerError;

    fn from_str(text: &str) -> Result<PlayerSpec> {
        let (name, rest) = text.trim().split_once([':', ',']).unwrap_or((text.trim(), ""));
        let options = |known| Options::parse(name, rest, known);
        let has_drive = name.len() == 1 && rest.starts_with(['/', '\\']);
        let is_path = || has_drive || name.contains(['/', '\\', '.']) || Path::new(text).exists();
        Ok(match name {
            "random" => options(&[])?.without_subject().map(|_| PlayerSpec::Random)?,
            "greedy" => options(&[])?.without_subject().map(|_| PlayerSpec::Greedy)?,
            "rung" => PlayerSpec::Rung(number_in("rung", options(&[])?.subject, 0..=99)?),
            "net" => {
                let options = options(&["temperature"])?;
                let temperature = options.number("temperature", 0.0..=1e6)?.unwrap_or(0.0);
                PlayerSpec::Net { path: options.path(), temperature }
            }
            "mcts" => {
                let options = options(&[
                    "sims",
                    "movetime",
                    "c_puct",
                    "first_play",
                    "policy_temperature",
                    "minimax",
                    "batch",
                ])?;
                let usual = MctsSpec::plain(options.limits("sims")?);
                PlayerSpec::Mcts(MctsSpec {
                    path: options.path(),
                    c_puct: options.number("c_puct", MctsSpec::C_PUCT)?.unwrap_or(usual.c_puct),
                    first_play: options
                        .number("first_play", 0.0..=2.0)?
                        .unwrap_or(usual.first_play),
                    policy_temperature: options
                        .number("policy_temperature", 0.1..=10.0)?
                        .unwrap_or(usual.policy_temperature),
                    minimax: options.number("minimax", 0.0..=1.0)?.unwrap_or(usual.minimax),
                    batch: options.number("batch", 1..=4096)?.unwrap_or(usual.batch),
                    ..usual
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
                    let reason = format!("`{name}` needs a command, as in {name}:./engine");
                    return Err(PlayerError::Spec(reason));
                }
                let own = options.values.iter().filter_map(|&(key, value)| {
                    Some((key.strip_prefix("option.")?.to_owned(), value.to_owned()))
                });
                let protocol = match name {
                    "uci" => Protocol::Uci,
                    "ucci" => Protocol::Ucci,
                    _ => Protocol::Piskvork,
                };
                let command = options.subject.to_owned();
                let limits = options.limits("nodes")?;
                let timeout = options.milliseconds("timeout")?;
                let options = own.collect();
                PlayerSpec::UciClient(OutsideSpec { protocol, command, limits, timeout, options })
            }
            // A checkpoint alone stands for its policy, and loading it says if it is missing.
            _ if name == "bundled" || is_path() => format!("net:{text}").parse()?,
            _ => {
                let known = "random, greedy, rung:N, ab, net[:PATH], mcts[:PATH], uci:COMMAND, ucci:COMMAND or piskvork:COMMAND";
                return Err(PlayerError::Spec(format!("`{name}` is no player; expected {known}")));
            }
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_path_may_begin_with_a_drive() {
        let net = PlayerSpec::Net { path: Some(r"C:\nets\a".into()), temperature: 1.0 };
        for text in [r"net:C:\nets\a,temperature=1", r"C:\nets\a,temperature=1"] {
            assert_eq!(text.parse::<PlayerSpec>().unwrap(), net);
        }
    }

    #[test]
    fn a_subject_can_hold_commas_and_equals_signs() {
        let spec = |text: &str| text.parse::<PlayerSpec>().unwrap();
        let path = "lr=0.1,b=2/best.safetensors";
        let PlayerSpec::Mcts(mcts) = spec(&format!("mcts:{path},sims=40")) else { panic!() };
        assert_eq!((mcts.path, mcts.limits.nodes), (Some(path.into()), Some(40)));
        let engine = spec("uci:xqrl engine ab:depth=2,option.Skill Level=3,depth=4");
        let PlayerSpec::UciClient(engine) = engine else { panic!() };
        assert_eq!((&*engine.command, engine.limits.depth), ("xqrl engine ab:depth=2", Some(4)));
        assert_eq!(engine.options, [("Skill Level".to_owned(), "3".to_owned())]);
        assert_eq!(spec("mcts,sims=9"), spec("mcts:sims=9"));
    }

    #[test]
    fn each_constant_of_mcts_has_an_option() {
        let text = "mcts:c_puct=3,first_play=1,policy_temperature=4,minimax=0.5";
        let Ok(PlayerSpec::Mcts(spec)) = text.parse() else { panic!() };
        let MctsSpec { c_puct, first_play, policy_temperature, minimax, .. } = spec;
        assert_eq!([c_puct, first_play, policy_temperature, minimax], [3.0, 1.0, 4.0, 0.5]);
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
            ("mcts:minimax=2", "minimax must be a number from 0 to 1"),
            ("mcts:policy_temperature=0", "policy_temperature must be"),
            ("ucci:depth=3", "needs a command"),
            ("greedy:depth=3", "it has none"),
        ] {
            let error = text.parse::<PlayerSpec>().unwrap_err().to_string();
            assert!(error.contains(cause), "{text}: {error}");
        }
    }
}
