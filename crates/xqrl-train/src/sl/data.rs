//! From the settings to a corpus and to labels.

use std::path::{Path, PathBuf};

use xqrl_records::{Corpus, LabelSet, Recorded, Source, Summary};
use xqrl_run::Entry;
use xqrl_run::logging::progress_bar;

use super::settings::{DataSettings, TeacherSettings};
use crate::TrainError;
use crate::driver::Setup;

/// Skipped records that the log shows.
const SHOWN: usize = 5;
/// The version of a line of `skipped.jsonl`.
const SKIPPED_FORMAT: u64 = 1;

fn given(path: &Path) -> Option<PathBuf> {
    (path != Path::new("")).then(|| path.to_owned())
}

/// Reads the labels, if any are named.
pub(super) fn open_labels<G: Recorded>(
    settings: &TeacherSettings,
    strict: bool,
    setup: &mut Setup,
) -> Result<Option<LabelSet<G::Sample>>, TrainError> {
    let Some(path) = given(&settings.labels) else { return Ok(None) };
    let labels = LabelSet::read::<G>(&path, settings.label_temperature as f32)?;
    setup.warnings.extend(labels.count.accept(strict)?);
    Ok(Some(labels))
}

/// Opens the corpus, if any records are named: from its cache if that is current.
pub(super) fn open<G: Recorded>(
    settings: &mut DataSettings,
    setup: &mut Setup,
) -> Result<Option<Corpus<G>>, TrainError> {
    // Records named now replace those of a resumed run, whichever way either was named.
    match [DataSettings::records, DataSettings::manifest].map(|setting| setup.is_explicit(setting))
    {
        [true, false] => settings.manifest.clear(),
        [false, true] => settings.records.clear(),
        _ => {}
    }
    let recount = std::mem::take(&mut settings.recount_samples);
    let source = Source {
        paths: given(&settings.records).into_iter().collect(),
        manifest: given(&settings.manifest),
        shallow: settings.shallow,
        ranks: settings.board_ranks,
        player: Some(settings.player.clone()).filter(|name| !name.trim().is_empty()),
    };
    if source.is_empty() {
        return Ok(None);
    }
    let listing = source.list::<G>()?;
    let folder = given(&settings.cache_dir).unwrap_or_else(|| setup.folder.cache());
    let mut how = "the cache holds";
    let mut open = |recount: bool| {
        if !recount && let Some(corpus) = Corpus::cached(&source, &listing, &folder) {
            return Ok(corpus);
        }
        how = "read";
        let bar = progress_bar("records", listing.file_count() as u64);
        let stop = &setup.stop;
        Corpus::build(&source, &listing, &folder, &|files| {
            bar.inc(files);
            !stop.is_requested()
        })
    };
    // The first rank fills the cache for the others.
    let first = setup.ranks.is_first().then(|| open(recount)).transpose()?;
    setup.ranks.meet();
    let corpus = first.map_or_else(|| open(false), Ok)?;
    corpus.summary().accept(settings.strict)?;
    if let Some(name) = source.player.filter(|_| !corpus.has_wanted_moves()) {
        return Err(TrainError::NoSuchPlayer(name));
    }
    setup.notes.push(format!("{how} {}", corpus.summary()));
    report_skipped(corpus.summary(), setup);
    Ok(Some(corpus))
}

/// Lists what was left out in the run folder, and the start of that in the log.
fn report_skipped(summary: &Summary, setup: &mut Setup) {
    let lines = summary.skipped.iter().map(|skipped| {
        let mut line = serde_json::json!(skipped);
        line["format"] = SKIPPED_FORMAT.into();
        format!("{line}\n")
    });
    setup.files.push((Entry::Skipped, lines.collect::<String>().into_bytes()));
    let shown = summary.skipped.iter().take(SHOWN);
    setup.warnings.extend(shown.map(|skipped| format!("skipped {skipped}")));
    if let count @ 1.. = summary.skipped.len() {
        let path = setup.folder.path(&Entry::Skipped);
        let warning = format!("{count} records were left out; {} lists them", path.display());
        setup.warnings.push(warning);
    }
}
