//! The settings that algorithms share.

use std::ops::RangeInclusive;
use std::path::PathBuf;
use std::time::Duration;

use serde::{Deserialize, Serialize};
use xqrl_env::Encoding;
use xqrl_games::{GameName, RuleBook, renju, xiangqi};
use xqrl_net::{Arch, DeviceChoice, DeviceOptions, Kernels, NetConfig, Precision};

use super::group;

group! {
    /// What is played.
    pub struct GameSettings as "Game" {
        /// The game: xiangqi or renju.
        game: GameName,
    }
}

group! {
    /// The rules that are settings.
    #[derive(Copy, PartialEq, Eq, Serialize)]
    pub struct RuleSettings as "Game" {
        /// The occurrence of a position at which a repetition is ruled: 3 or 4.
        repetition_count: u32 where widen(xiangqi::Rules::REPETITION_COUNTS),
        /// Whether a perpetual chase loses; if not, it draws.
        chase_rule: bool,
        /// Plies without a capture that draw the game.
        no_capture_limit: u32 where widen(xiangqi::Rules::NO_CAPTURE_LIMITS),
        /// Whether renju is freestyle gomoku: nothing is forbidden, and five or more win.
        freestyle: bool,
    }
}

const fn widen(range: RangeInclusive<u32>) -> RangeInclusive<f64> {
    *range.start() as f64..=*range.end() as f64
}

impl Default for RuleSettings {
    fn default() -> RuleSettings {
        let RuleBook { xiangqi, renju: renju::Rules { freestyle } } = RuleBook::default();
        let xiangqi::Rules { repetition_count, chase_rule, no_capture_limit } = xiangqi;
        RuleSettings { repetition_count, chase_rule, no_capture_limit, freestyle }
    }
}

impl RuleSettings {
    /// The rules of every game.
    pub fn book(&self) -> RuleBook {
        let RuleSettings { repetition_count, chase_rule, no_capture_limit, freestyle } = *self;
        let xiangqi = xiangqi::Rules { repetition_count, chase_rule, no_capture_limit };
        RuleBook { xiangqi, renju: renju::Rules { freestyle } }
    }
}

group! {
    /// The shape of a new net. A checkpoint brings its own.
    #[derive(Serialize)]
    pub struct NetSettings as "Network" {
        /// The design: default, or MyCChessRL's classic.
        arch: Arch,
        /// What the net is told: tactical, or planes for the pieces alone. The classic arch reads only planes.
        encoding: Encoding,
        /// Residual blocks.
        blocks: usize where 0.0..=1e9,
        /// Channels in each block.
        filters: usize where 1.0..=1e9,
    }
}

impl NetSettings {
    /// The shape of such a net for `game`.
    pub fn config(&self, game: GameName) -> NetConfig {
        NetConfig::new(game, self.arch, self.encoding, self.blocks, self.filters)
    }
}

group! {
    /// Where the work runs.
    pub struct MachineSettings as "Machine" {
        /// auto (CUDA if there is any, else the CPU), cpu, tch-cpu, cuda or cuda:N.
        device: DeviceChoice,
        /// The tower's arithmetic: auto (bf16 on a card that has it), f32 or bf16.
        precision: Precision,
        /// tuned, or reference for plain Burn.
        kernels: Kernels,
        /// Threads for the net and the environments; 0 is one for each core.
        threads: usize where 0.0..=1024.0,
    }
}

impl MachineSettings {
    /// Sets the process's threads, and opens the device.
    pub fn open(&self) -> Result<xqrl_net::Device, xqrl_net::DeviceError> {
        let MachineSettings { device, precision, kernels, threads } = *self;
        xqrl_net::set_threads(threads);
        xqrl_net::Device::open(DeviceOptions { device, precision, kernels })
    }
}

group! {
    /// What every run has.
    pub struct RunSettings as "Run" {
        /// Decides every random choice.
        seed: u64 where 0.0..=9e18,
        /// Plan the run for this long, and end by then with its schedules finished: 90s, 30m, 8h; 0 is no plan.
        budget: TimeLimit,
        /// Finish the update or step, save and stop after this long: seconds, or 15m, 2h; 0 is never.
        time_limit: TimeLimit,
        /// The most of the run's time that rating the net on the ladder takes; 0 is no rating.
        rating_share: f64 where 0.0..=0.5,
        /// Where the log goes, if not to train.log in the run folder.
        log_file: PathBuf,
    }
}

group! {
    /// How a run measures its net by playing.
    #[derive(Serialize)]
    pub struct EvaluationSettings as "Evaluation" {
        /// What makes a checkpoint the best: strength in games, or the lowest loss.
        best_by: BestBy,
        /// Updates between evaluations, besides one at the end; 0 is none at all.
        eval_every: i64 where 0.0..=1e15,
        /// Games against each opponent in an evaluation.
        eval_games: u32 where 1.0..=1e6,
        /// One more player to be measured against, named as for `match`.
        eval_opponent: String,
    }
}

/// What makes a checkpoint the best.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum BestBy {
    /// The highest rating.
    Strength,
    /// The lowest loss.
    Loss,
}

/// A length of time, or none.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
#[serde(try_from = "toml::Value", into = "f64")]
pub struct TimeLimit(pub Option<Duration>);

impl From<TimeLimit> for f64 {
    fn from(limit: TimeLimit) -> f64 {
        limit.0.unwrap_or_default().as_secs_f64()
    }
}

impl TryFrom<toml::Value> for TimeLimit {
    type Error = String;

    fn try_from(value: toml::Value) -> Result<TimeLimit, String> {
        let limit = match &value {
            toml::Value::Integer(seconds) => u64::try_from(*seconds).ok().map(Duration::from_secs),
            toml::Value::Float(seconds) => Duration::try_from_secs_f64(*seconds).ok(),
            other => other.as_str().and_then(|text| humantime::parse_duration(text).ok()),
        };
        let limit = limit
            .ok_or_else(|| format!("expected seconds, or a time like 15m or 2h, found {value}"))?;
        Ok(TimeLimit(Some(limit).filter(|limit| !limit.is_zero())))
    }
}
