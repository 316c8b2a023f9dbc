//! `records label`: a teacher's view of positions.

use std::path::PathBuf;
use std::thread;
use std::time::{Duration, Instant};

use clap::{Args, value_parser};
use xqrl_arena::jobs::{
    LabelJob, NamedPlayer, OpeningOptions, PositionSource, SelfPlay, Shard, progress_bar,
};
use xqrl_arena::{PlayerSpec, Searchable};
use xqrl_games::{Seed, with_game};
use xqrl_net::DeviceOptions;
use xqrl_records::LABEL_MOVES;
use xqrl_search::Assessment;
use xqrl_train::load_evaluator;

use super::Collection;
use crate::failure::Failure;
use crate::matches::PLAYERS;
use crate::options::{Machine, RuleOptions, number_in};
use crate::output::Format;
use crate::signals::stop_on_signal;

const EXAMPLES: &str = "Examples:
  xqrl records label games --teacher uci:pikafish,nodes=20000 --out labels/records.jsonl
  xqrl records label --self-play 1000 --player net:runs/best.safetensors,temperature=1 --out labels/own.jsonl
  xqrl records label --review labels/records.jsonl --teacher uci:pikafish,depth=16 --out labels/hard.jsonl";

#[derive(Args)]
#[command(args_override_self = true, after_help = format!("{PLAYERS}\n\n{EXAMPLES}"))]
pub struct Label {
    /// The file of labels. If it exists it is added to, and its positions are left out
    #[arg(long, value_name = "FILE")]
    out: PathBuf,
    /// The engine, with its limits for each search
    #[arg(long, value_name = "PLAYER", default_value = "ab:depth=8")]
    teacher: NamedPlayer,
    /// The moves to rate in each position; each takes a search
    #[arg(long, value_name = "N", default_value_t = 3, value_parser = value_parser!(u8).range(1..=LABEL_MOVES as i64))]
    moves: u8,
    /// After the best move, rate those that this net would play, in place of the next best
    #[arg(long, value_name = "CHECKPOINT")]
    student: Option<PathBuf>,
    /// The lead, in the teacher's own points, that is expected to score 73%
    #[arg(long, value_name = "POINTS", default_value_t = Assessment::SCALE, value_parser = number_in(1.0..=1e5_f32))]
    score_scale: f32,
    /// Also leave out the positions of these labels: a file, or a folder of them
    #[arg(long, value_name = "PATH")]
    skip: Option<PathBuf>,
    /// Stop once the file holds this many labels
    #[arg(long, value_name = "N")]
    max_labels: Option<u64>,
    /// Stop after this time, as in 90s or 2h
    #[arg(long, value_name = "TIME", value_parser = humantime::parse_duration)]
    time_limit: Option<Duration>,
    #[command(flatten)]
    format: Format,
    #[command(flatten)]
    positions: Positions,
    #[command(flatten)]
    rules: RuleOptions,
    #[command(flatten)]
    machine: Machine,
}

#[derive(Args)]
#[command(next_help_heading = "Positions")]
struct Positions {
    /// Label this many games of --player, in place of records
    #[arg(long, value_name = "GAMES", conflicts_with = "Collection")]
    self_play: Option<u32>,
    /// Who plays them [default: net:temperature=1]
    #[arg(long, requires = "self_play")]
    player: Option<NamedPlayer>,
    /// Whom against [default: itself]
    #[arg(long, value_name = "PLAYER", requires = "self_play")]
    opponent: Option<NamedPlayer>,
    /// Where they start: records, or a file with a FEN or moves on each line
    #[arg(long, value_name = "PATH", requires = "self_play")]
    openings: Option<PathBuf>,
    /// Plies of a record that make an opening
    #[arg(long, value_name = "N", default_value_t = OpeningOptions::DEFAULT_RECORD_PLIES, requires = "openings")]
    record_plies: usize,
    /// Give a second opinion on the hard positions among these labels, in place of records
    #[arg(long, value_name = "LABELS", conflicts_with_all = ["Collection", "self_play"])]
    review: Option<PathBuf>,
    /// A position is hard if the record has another move, or if the win probabilities of the
    /// two best moves are closer than this
    #[arg(long, default_value_t = 0.01, requires = "review", value_parser = number_in(0.0..=1.0_f32))]
    margin: f32,
    /// Label only this share of the positions, spread over all games
    #[arg(long, default_value_t = 1.0, value_parser = number_in(0.0..=1.0))]
    share: f64,
    /// Label only part I of N, counted from 0; no two parts have a position in common
    #[arg(long, value_name = "I/N", default_value = "0/1")]
    shard: Shard,
    /// Decides the self-played games
    #[arg(long, value_name = "N", default_value_t = 0)]
    seed: u64,
    #[command(flatten)]
    collection: Collection,
}

impl Label {
    pub fn run(self) -> Result<(), Failure> {
        with_game!(self.rules.choice.game, G => self.label::<G>())
    }

    fn label<G: Searchable>(self) -> Result<(), Failure> {
        let rules = self.rules.of::<G>()?;
        // A mistake in the flags is reported before the device is opened.
        self.teacher.budget()?;
        let device = self.machine.open(DeviceOptions::default())?;
        let (stop, started) = (stop_on_signal()?, Instant::now());
        if let Some(limit) = self.time_limit {
            let stop = stop.clone();
            thread::spawn(move || {
                thread::sleep(limit);
                stop.request();
            });
        }
        let job = LabelJob {
            share: self.positions.share,
            shard: self.positions.shard,
            source: self.positions.into_source(),
            skip: self.skip,
            teacher: self.teacher,
            moves: self.moves.into(),
            student: self.student,
            scale: self.score_scale,
            out: self.out,
            max_labels: self.max_labels,
            cancel: stop.flag().into(),
        };
        let report = job.run::<G>(rules, &|path| load_evaluator(path, &device), &progress_bar)?;
        self.format.print(&report)?;
        let is_early = self.time_limit.is_none_or(|limit| started.elapsed() < limit);
        if stop.is_requested() && is_early { Err(Failure::Interrupted) } else { Ok(()) }
    }
}

impl Positions {
    fn into_source(self) -> PositionSource {
        if let Some(labels) = self.review {
            return PositionSource::Review { labels, margin: self.margin };
        }
        let Some(games) = self.self_play else {
            return PositionSource::Records(self.collection.options());
        };
        let bundled = PlayerSpec::Net { path: None, temperature: 1.0 };
        let player = self.player.map_or(bundled, |player| player.spec);
        let opponent = self.opponent.map_or_else(|| player.clone(), |opponent| opponent.spec);
        let players = [player, opponent];
        let random_plies = Some(OpeningOptions::DEFAULT_RANDOM_PLIES);
        let openings =
            OpeningOptions { path: self.openings, record_plies: self.record_plies, random_plies };
        let seed = Seed::new(self.seed);
        PositionSource::SelfPlay(Box::new(SelfPlay { games, players, openings, seed }))
    }
}
