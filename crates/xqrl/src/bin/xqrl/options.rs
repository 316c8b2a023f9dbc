//! Flags that several commands share.

use std::fmt::Display;
use std::ops::RangeInclusive;
use std::path::Path;
use std::str::FromStr;

use anyhow::anyhow;
use clap::{Args, value_parser};
use xqrl::{Checkpoint, Net, Rules};
use xqrl_arena::{PlayerSpec, jobs};
use xqrl_env::Encoding;
use xqrl_games::xiangqi::BoardRanks;
use xqrl_games::{Game, GameName, with_game};
use xqrl_net::{Arch, Device, DeviceChoice, DeviceOptions, Kernels, NetConfig, Precision};

use crate::failure::Failure;
use crate::flags::RuleFlags;

#[derive(Args)]
pub struct GameChoice {
    /// xiangqi or renju
    #[arg(long, default_value_t)]
    pub game: GameName,
}

#[derive(Args)]
#[command(next_help_heading = "Rules")]
pub struct RuleOptions {
    #[command(flatten)]
    pub choice: GameChoice,
    #[command(flatten)]
    flags: RuleFlags,
}

impl RuleOptions {
    pub fn of<G: Game>(&self) -> Result<G::Rules, Failure> {
        self.flags.0.book().of::<G>().map_err(Failure::bad_input)
    }

    /// The game's name and rules, as the library takes them, if they go together.
    pub fn checked(&self) -> Result<(&'static str, Rules), Failure> {
        with_game!(self.choice.game, G => self.of::<G>().map(drop))?;
        Ok((self.choice.game.spec().name, self.flags.0.book().into()))
    }
}

#[derive(Args)]
pub struct RankChoice {
    /// 0-9 or 1-10: the ranks of a game whose moves are legal with both; `auto` refuses it
    #[arg(long, value_name = "RANKS", default_value = "auto")]
    pub board_ranks: BoardRanks,
}

#[derive(Args)]
pub struct HeldOut {
    /// Of records, only the games that `train sl` keeps for validation
    #[arg(long)]
    held_out: bool,
    /// The --train-ratio of that run
    #[arg(long, value_name = "SHARE", default_value_t = 0.95, requires = "held_out", value_parser = number_in(0.0..=1.0))]
    train_ratio: f64,
    /// Its --data-seed
    #[arg(long, value_name = "N", default_value_t = 0, requires = "held_out")]
    data_seed: u64,
}

impl HeldOut {
    pub fn games(&self) -> Option<jobs::HeldOut> {
        let HeldOut { held_out, train_ratio, data_seed } = *self;
        held_out.then_some(jobs::HeldOut { train_ratio, data_seed })
    }
}

#[derive(Args)]
pub struct Threads {
    /// Threads; 0 is one for each core
    #[arg(long, value_name = "N", default_value_t = 0, value_parser = value_parser!(u16).range(0..=1024))]
    threads: u16,
}

impl Threads {
    pub fn apply(&self) {
        xqrl_net::set_threads(self.threads.into());
    }

    /// Where there is only one search, the threads are `ab`'s too, unless it names its own.
    pub fn for_one_search(&self, player: &str) -> String {
        let is_alpha_beta = matches!(player.parse(), Ok(PlayerSpec::AlphaBeta(_)));
        let takes_them = is_alpha_beta && self.threads > 0 && !player.contains("threads=");
        if takes_them { format!("{player},threads={}", self.threads) } else { player.to_owned() }
    }
}

#[derive(Args)]
#[command(next_help_heading = "Machine")]
pub struct Machine {
    /// auto, cpu, tch-cpu or cuda[:N]
    #[arg(long, default_value = "auto")]
    pub device: DeviceChoice,
    #[command(flatten)]
    pub threads: Threads,
}

impl Machine {
    /// Opens the device, with the rest of `options`, and says which it is.
    pub fn open(&self, options: DeviceOptions) -> Result<Device, Failure> {
        self.threads.apply();
        let device = Device::open(DeviceOptions { device: self.device, ..options })
            .map_err(Failure::bad_input)?;
        tracing::info!("device {device}");
        Ok(device)
    }

    /// Loads a checkpoint, or else the game's bundled net.
    pub fn net(
        &self,
        checkpoint: Option<&Path>,
        game: GameName,
        precision: Precision,
    ) -> Result<Net, Failure> {
        self.threads.apply();
        let bundled = || Checkpoint::bundled(game.spec().name);
        Ok(Net::new(checkpoint.map_or_else(bundled, Checkpoint::load)?, self.device, precision)?)
    }
}

#[derive(Args)]
pub struct NetOptions {
    /// default or classic
    #[arg(long, default_value = "default", value_parser = word::<Arch>)]
    arch: Arch,
    /// tactical or planes [default: tactical, or planes for the classic arch]
    #[arg(long)]
    encoding: Option<Encoding>,
    /// auto, f32 or bf16
    #[arg(long, default_value = "auto", value_parser = word::<Precision>)]
    precision: Precision,
    /// tuned, or reference for plain Burn
    #[arg(long, default_value = "tuned", value_parser = word::<Kernels>)]
    kernels: Kernels,
}

impl NetOptions {
    pub fn config(
        &self,
        game: GameName,
        blocks: usize,
        filters: usize,
    ) -> Result<NetConfig, Failure> {
        let encoding = self.encoding.unwrap_or(self.arch.usual_encoding());
        if !self.arch.reads(encoding) {
            let reason = anyhow!("--encoding: the classic arch cannot read `{encoding}`");
            return Err(Failure::bad_input(reason));
        }
        Ok(NetConfig::new(game, self.arch, encoding, blocks, filters))
    }

    pub fn device_options(&self) -> DeviceOptions {
        DeviceOptions { precision: self.precision, kernels: self.kernels, ..Default::default() }
    }
}

/// Parses a word as settings files spell it.
fn word<T: serde::de::DeserializeOwned>(text: &str) -> Result<T, serde_json::Error> {
    serde_json::from_value(text.into())
}

/// Parses a number within `range`; clap has that only for whole ones.
pub fn number_in<T>(range: RangeInclusive<T>) -> impl Fn(&str) -> Result<T, String> + Clone
where
    T: FromStr + PartialOrd + Display + Clone,
{
    move |text| {
        let number = text.parse().ok().filter(|number| range.contains(number));
        number.ok_or_else(|| format!("expected a number from {} to {}", range.start(), range.end()))
    }
}
