//! Having a teacher rate the moves of positions, into a file that can be added to.

mod file;
mod filter;
mod source;

use std::collections::HashSet;
use std::path::PathBuf;

use xqrl_search::Cancel;

pub use self::file::LabelReport;
use self::file::{LabelFile, add_keys};
use self::filter::PositionFilter;
pub use self::filter::Shard;
pub use self::source::{PositionSource, SelfPlay};
use super::{NamedPlayer, Result, StartProgress};
use crate::{NetLoader, Searchable, Teacher};

/// Labels positions, each once.
#[derive(Clone, Debug)]
pub struct LabelJob {
    /// Where the positions come from.
    pub source: PositionSource,
    /// The share of them to label, spread over all games.
    pub share: f64,
    /// This job's part of them.
    pub shard: Shard,
    /// Labels whose positions are left out: a file, or a folder of them.
    pub skip: Option<PathBuf>,
    /// The engine, which must have a [budget](NamedPlayer::budget).
    pub teacher: NamedPlayer,
    /// See [`Teacher::moves`].
    pub moves: usize,
    /// The checkpoint of a [`Teacher::student`].
    pub student: Option<PathBuf>,
    /// See [`Teacher::scale`].
    pub scale: f32,
    /// The file of labels. If it exists it is added to, and its positions are left out.
    pub out: PathBuf,
    /// The job ends once the file holds this many.
    pub max_labels: Option<u64>,
    /// Ends the job early. The labels so far are kept.
    pub cancel: Cancel,
}

impl LabelJob {
    /// Labels, with one engine for each thread.
    pub fn run<G: Searchable>(
        &self,
        rules: G::Rules,
        load: NetLoader<'_, G>,
        progress: StartProgress<'_>,
    ) -> Result<LabelReport> {
        // All is checked before the file is made, so that a mistake leaves none behind.
        let budget = self.teacher.budget()?;
        let contestant = self.teacher.spec.prepare(load)?;
        let student = self.student.as_deref().map(|path| load(Some(path))).transpose()?;
        let positions = self.source.open(&self.out, rules, load)?;
        contestant.player()?;
        let mut skipped = HashSet::new();
        if let Some(path) = &self.skip {
            let strict = matches!(&self.source, PositionSource::Records(records) if records.strict);
            add_keys::<G>(path, strict, &mut skipped)?;
        }

        let (mut file, mut seen) = LabelFile::open::<G>(&self.out)?;
        let remaining = self.max_labels.map(|most| most.saturating_sub(seen.len() as u64));
        seen.extend(skipped);
        let kind = self.teacher.name.split([':', ',']).next().unwrap_or_default();
        let teacher = Teacher {
            contestant: &contestant,
            name: &format!("xqrl {kind}"),
            budget: budget.to_string(),
            moves: self.moves,
            student,
            scale: self.scale,
            is_review: matches!(self.source, PositionSource::Review { .. }),
            engines: rayon::current_num_threads(),
            cancel: self.cancel.clone(),
        };
        let LabelJob { share, shard, .. } = *self;
        let labelled = teacher.label(
            |ask| {
                let filter = PositionFilter { share, shard, rules, seen, remaining, ask };
                positions.feed(filter, &self.cancel, progress)
            },
            |label| file.add(label),
        );
        let report = file.close()?;
        labelled?.map(|()| report)
    }
}
