//! The file that labels are added to.

use std::collections::HashSet;
use std::io;
use std::path::Path;
use std::time::{Duration, Instant};

use serde::Serialize;
use xqrl_games::Game;
use xqrl_records::{Journal, Label, label_key, read_labels};

use crate::jobs::collection::report_damage;
use crate::jobs::{JobError, Result};

/// The pace is first logged early, so that a budget that is too large shows at once.
const FIRST_LOG: Duration = Duration::from_secs(3);
const LOG_INTERVAL: Duration = Duration::from_secs(60);

/// What a labelling job did.
#[derive(Clone, Copy, Debug, Serialize)]
pub struct LabelReport {
    /// The labels in the file.
    pub labels: u64,
    /// Those that this job added.
    pub added: u64,
    /// Its pace, if it added any.
    pub seconds_per_thousand: Option<f64>,
}

pub(super) struct LabelFile<'a> {
    path: &'a Path,
    journal: Journal,
    report: LabelReport,
    started: Instant,
    next_log: Duration,
}

impl<'a> LabelFile<'a> {
    /// Also gives the keys of the positions that the file has.
    pub fn open<G: Game>(path: &'a Path) -> Result<(Self, HashSet<u64>)> {
        let journal =
            Journal::open(path, xqrl_run::IfLocked::Refuse).map_err(JobError::creating(path))?;
        let mut keys = HashSet::new();
        // Never strictly: a job that was killed leaves a torn line, and must be able to go on.
        let labels = add_keys::<G>(path, false, &mut keys)?;
        if labels > 0 {
            tracing::info!("going on after the {labels} labels in {}", path.display());
        }
        let report = LabelReport { labels, added: 0, seconds_per_thousand: None };
        let started = Instant::now();
        Ok((LabelFile { path, journal, report, started, next_log: FIRST_LOG }, keys))
    }

    pub fn add(&mut self, label: &Label) -> io::Result<()> {
        self.journal.append(label)?;
        self.report.labels += 1;
        self.report.added += 1;
        let time = self.started.elapsed();
        let pace = 1e3 * time.as_secs_f64() / self.report.added as f64;
        self.report.seconds_per_thousand = Some(pace);
        if time >= self.next_log {
            self.next_log = time + time.min(LOG_INTERVAL);
            tracing::info!("{} labels, {pace:.1} s per thousand positions", self.report.labels);
        }
        Ok(())
    }

    pub fn close(self) -> Result<LabelReport> {
        self.journal.sync().map_err(JobError::writing(self.path))?;
        Ok(self.report)
    }
}

/// Adds the keys of the positions that the labels in `path` are for, and counts the labels.
pub(super) fn add_keys<G: Game>(path: &Path, strict: bool, keys: &mut HashSet<u64>) -> Result<u64> {
    let count = read_labels::<G, JobError>(path, |labels| {
        keys.extend(labels.iter().map(|checked| label_key(&checked.game)));
        Ok(())
    })?;
    report_damage(&count, strict)?;
    Ok(count.labels)
}
