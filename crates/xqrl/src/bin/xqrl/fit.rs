use std::fs;
use std::ops::ControlFlow;
use std::path::PathBuf;

use anyhow::anyhow;
use clap::{Args, value_parser};
use serde_json::json;
use xqrl_games::Seed;
use xqrl_games::xiangqi::{Rules, Xiangqi};
use xqrl_records::LabelSet;
use xqrl_run::logging::progress_bar;
use xqrl_search::xiangqi::{self, Weights};
use xqrl_search::{AlphaBetaSpec, Cancel, Limits, Match, Openings, Searchable};

use crate::failure::Failure;
use crate::options::Threads;
use crate::output::Format;
use crate::records::Collection;

/// Random plies before a self-played game: enough to give some games unequal material.
const OPENING_PLIES: u32 = 8;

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
        let start = Weights::load(self.start.as_deref())?;
        if self.out.metadata().is_ok_and(|file| file.len() > 0)
            && Weights::load(Some(&self.out)).is_err()
        {
            return Err(Failure::bad_input(anyhow!(
                "{} exists and holds no weights; choose another --out",
                self.out.display()
            )));
        }
        self.check_writable().map_err(|cause| {
            Failure::bad_input(anyhow!("cannot write {}: {cause}", self.out.display()))
        })?;
        let mut fit = xiangqi::Fit::default();
        if let Some(path) = &self.labels {
            let labels = LabelSet::read::<Xiangqi>(path, 0.0)?;
            labels.count.warning().inspect(|warning| tracing::warn!("{warning}"));
            fit.add_labels(&labels, self.max_positions);
        }
        if (self.self_play == 0 && self.labels.is_none()) || !self.collection.is_empty() {
            self.collection.read::<Xiangqi>(|games| {
                let records: Vec<_> =
                    games.iter().filter(|found| found.is_new).map(|found| &found.record).collect();
                for records in records.chunks(rayon::current_num_threads()) {
                    if fit.positions() < self.max_positions {
                        fit.add(records);
                    }
                }
                Ok(())
            })?;
        }
        self.add_self_play(&mut fit)?;
        let too_few = anyhow!(
            "too few games with a result or labels: one in ten is held out, and each set needs some"
        );
        let (weights, report) = fit
            .run(&start, self.epochs, Seed::new(self.seed))
            .ok_or(Failure::bad_input(too_few))?;
        xqrl_run::write_atomically(&self.out, weights.to_toml().as_bytes())
            .map_err(Failure::failed)?;
        self.format.print(&json!({
            "positions": report.positions,
            "held_out_positions": report.held_out_positions,
            "train_error_before": report.training_error[0],
            "train_error": report.training_error[1],
            "held_out_error_before": report.held_out_error[0],
            "held_out_error": report.held_out_error[1],
        }))
    }

    /// Before any work that would be lost.
    fn check_writable(&self) -> std::io::Result<()> {
        let is_new = !self.out.exists();
        self.out.parent().map(fs::create_dir_all).transpose()?;
        fs::File::options().create(true).append(true).open(&self.out)?;
        if is_new { fs::remove_file(&self.out) } else { Ok(()) }
    }

    fn add_self_play(&self, fit: &mut xiangqi::Fit) -> Result<(), Failure> {
        // Their limits differ a little, or the two games of an opening would be the same.
        let [a, b] = [self.nodes, self.nodes.saturating_add(self.nodes / 4)].map(|nodes| {
            let limits = Limits { nodes: Some(nodes), ..Limits::default() };
            Xiangqi::alpha_beta(&AlphaBetaSpec {
                weights: self.start.clone(),
                ..AlphaBetaSpec::plain(limits)
            })
        });
        let games = Match {
            players: [&a?, &b?],
            games: self.self_play,
            openings: &Openings::random(Rules::default(), OPENING_PLIES),
            seed: Seed::new(self.seed),
            concurrency: 0,
            cancel: Cancel::default(),
        };
        let bar = progress_bar("games", self.self_play.into());
        games.play(|finished, _| {
            fit.add(&[&finished.record()]);
            bar.inc(1);
            ControlFlow::Continue(())
        })?;
        Ok(())
    }
}
