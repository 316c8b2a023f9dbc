use std::time::Duration;

use clap::{Args, Subcommand, value_parser};
use xqrl_arena::jobs::NamedPlayer;
use xqrl_arena::{Searchable, time_moves};
use xqrl_env::{Encodable, Encoding};
use xqrl_games::{GameName, Seed, with_game};
use xqrl_train::{bench, prepare_player};

use crate::failure::Failure;
use crate::flags::BenchFlags;
use crate::options::{GameChoice, Machine, NetOptions, Threads};
use crate::output::Format;

#[derive(Subcommand)]
pub enum Bench {
    /// Time inference, and training steps
    #[command(after_help = "Example:\n  xqrl bench net --blocks 4 --filters 64 --batch 256")]
    Net(NetBench),
    /// Time the environment under random play
    #[command(after_help = "Example:\n  xqrl bench env --n-env 384 --threads 1")]
    Env(EnvBench),
    /// Time a player's moves in the middle of its own games
    #[command(after_help = "Example:\n  xqrl bench search ab:depth=8,threads=2 --game renju")]
    Search(Box<SearchBench>),
    /// Time whole PPO updates; nothing is saved
    #[command(after_help = "Example:\n  xqrl bench ppo --preset cpu --advantage-keep 1")]
    Ppo {
        #[command(flatten)]
        timing: Timing,
        #[command(flatten)]
        settings: BenchFlags,
    },
}

#[derive(Args)]
pub struct Timing {
    /// Seconds for each measurement, after one round to warm up
    #[arg(long, default_value = "3", value_parser = seconds)]
    seconds: Duration,
    #[command(flatten)]
    format: Format,
}

fn seconds(text: &str) -> anyhow::Result<Duration> {
    Ok(Duration::try_from_secs_f64(text.parse()?)?)
}

#[derive(Args)]
pub struct Workload {
    /// Decides the weights and the positions
    #[arg(long, value_name = "N", default_value_t = 0)]
    seed: u64,
    #[command(flatten)]
    choice: GameChoice,
    #[command(flatten)]
    timing: Timing,
}

#[derive(Args)]
pub struct NetBench {
    /// Residual blocks
    #[arg(long, value_name = "N", default_value_t = 4)]
    blocks: u32,
    /// Channels in each block
    #[arg(long, value_name = "N", default_value_t = 64, value_parser = value_parser!(u32).range(1..))]
    filters: u32,
    /// Positions at once
    #[arg(long, value_name = "N", default_value_t = 256, value_parser = value_parser!(u32).range(1..))]
    batch: u32,
    #[command(flatten)]
    net: NetOptions,
    #[command(flatten)]
    work: Workload,
    #[command(flatten)]
    machine: Machine,
}

#[derive(Args)]
pub struct EnvBench {
    /// Games at once
    #[arg(long, value_name = "N", default_value_t = 384, value_parser = value_parser!(u32).range(1..=100_000))]
    n_env: u32,
    /// tactical, which is then held against planes, or planes
    #[arg(long, default_value = "tactical")]
    encoding: Encoding,
    #[command(flatten)]
    work: Workload,
    #[command(flatten)]
    threads: Threads,
}

#[derive(Args)]
pub struct SearchBench {
    /// The player, with its limits
    player: NamedPlayer,
    /// Positions, each searched from nothing
    #[arg(long, value_name = "N", default_value_t = 20, value_parser = value_parser!(u16).range(1..))]
    positions: u16,
    /// Decides the positions
    #[arg(long, value_name = "N", default_value_t = 0)]
    seed: u64,
    #[command(flatten)]
    choice: GameChoice,
    #[command(flatten)]
    format: Format,
    #[command(flatten)]
    machine: Machine,
}

impl SearchBench {
    fn run<G: Searchable>(&self) -> Result<(), Failure> {
        let player =
            prepare_player::<G>(&self.player.spec, &self.machine.open(Default::default())?)?;
        self.format.print(&time_moves(&player, self.positions.into(), Seed::new(self.seed))?)
    }
}

impl Bench {
    pub fn run(self) -> Result<(), Failure> {
        match self {
            Bench::Net(net) => with_game!(net.work.choice.game, G => net.run::<G>()),
            Bench::Env(env) => with_game!(env.work.choice.game, G => env.run::<G>()),
            Bench::Search(search) => with_game!(search.choice.game, G => search.run::<G>()),
            Bench::Ppo { timing, settings } => {
                timing.format.print(&bench::ppo(&settings.choices, timing.seconds)?)
            }
        }
    }
}

impl NetBench {
    fn run<G: Encodable>(&self) -> Result<(), Failure> {
        let device = self.machine.open(self.net.device_options())?;
        let config =
            self.net.config(GameName::of::<G>(), self.blocks as usize, self.filters as usize)?;
        let Workload { seed, timing, .. } = &self.work;
        let seed = Seed::new(*seed);
        let rates = bench::net::<G>(config, self.batch as usize, &device, seed, timing.seconds)?;
        timing.format.print(&rates)
    }
}

impl EnvBench {
    fn run<G: Encodable>(&self) -> Result<(), Failure> {
        self.threads.apply();
        let Workload { seed, timing, .. } = &self.work;
        let seed = Seed::new(*seed);
        let rates = bench::env::<G>(self.n_env as usize, self.encoding, seed, timing.seconds);
        timing.format.print(&rates)
    }
}
