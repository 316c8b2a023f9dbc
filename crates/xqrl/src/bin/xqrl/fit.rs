//! `fit`: fitting alpha-beta's evaluation.

use std::path::PathBuf;

use clap::{Args, value_parser};
use xqrl_arena::jobs::{FitJob, progress_bar};
use xqrl_games::Seed;

use crate::failure::Failure;
use crate::options::Threads;
use crate::output::Format;
use crate::records::Collection;

#[derive(Args)]
#[command(
    after_help = "Example:\n  xqrl fit games --self-play 2000 --out weights.toml\n  xqrl match ab:weights=weights.toml,movetime=50 ab:movetime=50"
)]
pub struct Fit {
    /// The weights file to write
    #[arg(long, value_name = "FILE", default_value = "evaluation.toml")]
    out: PathBuf,
    /// The weights to start from, and to self-play with [default: the built-in ones]
    #[arg(long, value_name = "FILE")]
    start: Option<PathBuf>,
    /// Also fit on a file from `records label`, or a folder of them
    #[arg(long, value_name = "PATH")]
    labels: Option<PathBuf>,
    /// Also fit on this many games of `ab` against itself
    #[arg(long, value_name = "GAMES", default_value_t = 0, value_parser = value_parser!(u32).range(..=10_000_000))]
    self_play: u32,
    /// Nodes for each of their moves
    #[arg(long, value_name = "N", default_value_t = 5000, value_parser = value_parser!(u64).range(1..))]
    nodes: u64,
    /// Take no more once there are this many positions, at about 300 bytes each
    #[arg(long, value_name = "N", default_value_t = 10_000_000)]
    max_positions: usize,
    /// Passes over the positions
    #[arg(long, value_name = "N", default_value_t = 20, value_parser = value_parser!(u32).range(0..=10_000))]
    epochs: u32,
    /// Decides the self-played openings and the order of the positions
    #[arg(long, value_name = "N", default_value_t = 0)]
    seed: u64,
    #[command(flatten)]
    format: Format,
    #[command(flatten)]
    threads: Threads,
    #[command(flatten)]
    collection: Collection,
}

impl Fit {
    pub fn run(self) -> Result<(), Failure> {
        self.threads.apply();
        let job = FitJob {
            records: self.collection.options(),
            labels: self.labels,
            self_play: self.self_play,
            nodes: self.nodes,
            max_positions: self.max_positions,
            start: self.start,
            epochs: self.epochs,
            seed: Seed::new(self.seed),
            out: self.out,
        };
        self.format.print(&job.run(&progress_bar)?)
    }
}
