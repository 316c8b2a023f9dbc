//! The file that labels are added to, and the news of their progress.

use std::collections::HashSet;
use std::io;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use anyhow::anyhow;
use serde::Serialize;
use xqrl_games::Game;
use xqrl_records::{Journal, Label, LabelCount, label_key, read_labels};

use crate::failure::Failure;

/// The first news comes early, so that a budget that is too large shows at once.
const FIRST_NEWS: Duration = Duration::from_secs(3);
const NEWS_INTERVAL: Duration = Duration::from_secs(60);

pub struct Store {
    path: PathBuf,
    journal: Journal,
    summary: Summary,
    started: Instant,
    next_news: Duration,
}

#[derive(Serialize)]
pub struct Summary {
    /// In the file.
    labels: u64,
    added: u64,
    seconds_per_thousand: Option<f64>,
}

/// Adds the keys of the positions that some labels are for.
pub fn add_positions<G: Game>(path: &Path, keys: &mut HashSet<u64>) -> Result<LabelCount, Failure> {
    let count = read_labels::<G, Failure>(path, |labels| {
        keys.extend(labels.iter().map(|checked| label_key(&checked.game)));
        Ok(())
    })?;
    count.warning().inspect(|warning| tracing::warn!("{warning}"));
    Ok(count)
}

impl Store {
    /// Also gives the keys of the positions that the file has.
    pub fn open<G: Game>(path: &Path) -> Result<(Store, HashSet<u64>), Failure> {
        let journal = Journal::open(path).map_err(|cause| {
            Failure::bad_input(anyhow!("cannot write {}: {cause}", path.display()))
        })?;
        let mut labelled = HashSet::new();
        let count = add_positions::<G>(path, &mut labelled)?;
        if count.labels > 0 {
            tracing::info!("going on after the {} labels in {}", count.labels, path.display());
        }
        let summary = Summary { labels: count.labels, added: 0, seconds_per_thousand: None };
        let (path, started) = (path.to_owned(), Instant::now());
        Ok((Store { path, journal, summary, started, next_news: FIRST_NEWS }, labelled))
    }

    pub fn add(&mut self, label: &Label) -> io::Result<()> {
        self.journal.append(label)?;
        let (summary, time) = (&mut self.summary, self.started.elapsed());
        (summary.labels, summary.added) = (summary.labels + 1, summary.added + 1);
        let pace = 1e3 * time.as_secs_f64() / summary.added as f64;
        summary.seconds_per_thousand = Some(pace);
        if time >= self.next_news {
            self.next_news = time + time.min(NEWS_INTERVAL);
            tracing::info!("{} labels, {pace:.1} s per thousand positions", summary.labels);
        }
        Ok(())
    }

    pub fn close(self) -> Result<Summary, Failure> {
        let path = self.path.display();
        let failed = |cause| Failure::failed(anyhow!("cannot write {path}: {cause}"));
        self.journal.sync().map_err(failed)?;
        Ok(self.summary)
    }
}
