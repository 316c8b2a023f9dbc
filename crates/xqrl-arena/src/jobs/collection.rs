//! Reading the records that a job was given.

use xqrl_records::{Found, LabelCount, Recorded, RecordsError, Source, Summary};

use super::StartProgress;

/// Which records to read.
#[derive(Clone, Debug, Default)]
pub struct Collection {
    /// Where they are.
    pub source: Source,
    /// Whether one bad record is an error.
    pub strict: bool,
}

impl Collection {
    /// Hands `visit` every game, some hundreds at a time, and says what the files held.
    pub fn scan<G: Recorded, E: From<RecordsError>>(
        &self,
        progress: StartProgress<'_>,
        visit: impl FnMut(&[Found<'_, G>]) -> Result<(), E>,
    ) -> Result<Summary, E> {
        let listing = self.source.list::<G>()?;
        let advance = progress("records", listing.file_count() as u64);
        let watcher = |files| {
            advance(files);
            true
        };
        listing.scan(&watcher, visit)
    }

    /// Scans, and [concludes](Collection::conclude).
    pub fn read<G: Recorded, E: From<RecordsError>>(
        &self,
        progress: StartProgress<'_>,
        visit: impl FnMut(&[Found<'_, G>]) -> Result<(), E>,
    ) -> Result<(), E> {
        Ok(self.conclude(&self.scan(progress, visit)?)?)
    }

    /// Logs what a [scan](Collection::scan) left out, and fails if nothing was usable.
    pub fn conclude(&self, summary: &Summary) -> Result<(), RecordsError> {
        summary.skipped.iter().for_each(|skipped| tracing::warn!("skipped {skipped}"));
        summary.accept(self.strict)?;
        tracing::info!("read {summary}");
        Ok(())
    }
}

/// Logs the lines of labels that were left out, if any were, or with `strict` fails.
pub(super) fn report_damage(count: &LabelCount, strict: bool) -> Result<(), RecordsError> {
    if let Some(warning) = count.accept(strict)? {
        tracing::warn!("{warning}");
    }
    Ok(())
}
