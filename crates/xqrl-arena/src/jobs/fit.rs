//! Fitting alpha-beta's xiangqi evaluation to records, labels and its own games.

use std::ops::ControlFlow;
use std::path::{Path, PathBuf};
use std::{fs, io};

use xqrl_games::Seed;
use xqrl_games::xiangqi::{Rules, Xiangqi};
use xqrl_records::LabelSet;
use xqrl_search::{Cancel, Limits};

use super::collection::report_damage;
use super::{Collection, JobError, Result, StartProgress, has_contents};
use crate::xiangqi::{Fit, FitReport, Weights};
use crate::{AlphaBetaSpec, Match, MatchOptions, Openings, PlayerError, Searchable};

/// Random plies before a self-played game: enough to give some games unequal material.
const OPENING_PLIES: u32 = 8;

/// Fits the evaluation's weights, and writes them to a file.
#[derive(Clone, Debug)]
pub struct FitJob {
    /// Games to fit on. With labels or self-play, it may name none.
    pub records: Collection,
    /// A file of labels to fit on, or a folder of them.
    pub labels: Option<PathBuf>,
    /// Games of alpha-beta against itself to fit on.
    pub self_play: u32,
    /// Nodes for each of their moves.
    pub nodes: u64,
    /// No more labels or records are taken once there are this many positions.
    pub max_positions: usize,
    /// The weights to start from and to self-play with, if not the built-in ones.
    pub start: Option<PathBuf>,
    /// Passes over the positions.
    pub epochs: u32,
    /// Decides the self-played openings and the order of the positions.
    pub seed: Seed,
    /// The file to write. It may replace only other weights.
    pub out: PathBuf,
}

impl FitJob {
    /// Gathers the positions, fits, and writes the weights.
    pub fn run(&self, progress: StartProgress<'_>) -> Result<FitReport> {
        let start = Weights::load(self.start.as_deref()).map_err(PlayerError::from)?;
        if has_contents(&self.out) && Weights::load(Some(&self.out)).is_err() {
            return Err(JobError::NotWeights(self.out.clone()));
        }
        // Before any work that would be lost.
        check_writable(&self.out).map_err(JobError::creating(&self.out))?;

        let mut fit = Fit::default();
        if let Some(path) = &self.labels {
            let labels = LabelSet::read::<Xiangqi>(path, 0.0)?;
            report_damage(&labels.count, self.records.strict)?;
            fit.add_labels(&labels, self.max_positions);
        }
        let needs_records = self.self_play == 0 && self.labels.is_none();
        if needs_records || !self.records.source.is_empty() {
            self.add_records(&mut fit, progress)?;
        }
        self.add_self_play(&mut fit, progress)?;

        let (weights, report) =
            fit.run(&start, self.epochs, self.seed).ok_or(JobError::TooFewToFit)?;
        xqrl_run::write_atomically(&self.out, weights.to_toml().as_bytes())?;
        Ok(report)
    }

    fn add_records(&self, fit: &mut Fit, progress: StartProgress<'_>) -> Result<()> {
        self.records.read::<Xiangqi, _>(progress, |games| {
            let records: Vec<_> =
                games.iter().filter(|found| found.is_new).map(|found| &found.record).collect();
            for records in records.chunks(rayon::current_num_threads()) {
                if fit.positions() < self.max_positions {
                    fit.add(records);
                }
            }
            Ok(())
        })
    }

    fn add_self_play(&self, fit: &mut Fit, progress: StartProgress<'_>) -> Result<()> {
        let player = |nodes| {
            let limits = Limits { nodes: Some(nodes), ..Limits::default() };
            let weights = self.start.clone();
            Xiangqi::alpha_beta(&AlphaBetaSpec { weights, ..AlphaBetaSpec::plain(limits) })
        };
        // Their limits differ a little, or the two games of an opening would be the same.
        let first = player(self.nodes)?;
        let second = player(self.nodes.saturating_add(self.nodes / 4))?;
        let openings = &Openings::random(Rules::default(), OPENING_PLIES);
        let options = MatchOptions::new(self.self_play, self.seed, Cancel::default());
        let advance = progress("games", self.self_play.into());
        Match { players: [&first, &second], openings, options }.play(|finished, _| {
            fit.add(&[&finished.record()]);
            advance(1);
            ControlFlow::Continue(())
        })?;
        Ok(())
    }
}

fn check_writable(path: &Path) -> io::Result<()> {
    let is_new = !path.exists();
    path.parent().map(fs::create_dir_all).transpose()?;
    fs::File::options().create(true).append(true).open(path)?;
    if is_new { fs::remove_file(path) } else { Ok(()) }
}
