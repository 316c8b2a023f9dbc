//! Making the run folder ready for a run, without losing anything that was in it.

use std::fs;
use std::path::{Path, PathBuf};
use std::time::Instant;

use serde::Serialize;
use serde_json::Value;
use tracing::{info, warn};
use xqrl_run::logging::RunLog;
use xqrl_run::{
    Disposal, Entry, LockedFolder, MetricsLog, Row, RunFolder, Writer, read_metrics,
    write_atomically,
};

use super::save::Output;
use super::state::{Best, RunState};
use super::{Plan, Run, Setup, Snapshot, is_due};
use crate::TrainError;
use crate::settings::MachineSettings;

/// Archives what the run would replace, opens its log, and saves its starting point.
pub(super) fn open<G, T: Serialize>(
    run: &mut Run,
    start: Snapshot<T>,
    plan: &Plan<G>,
    mut setup: Setup,
    lock: Option<LockedFolder>,
    log: &RunLog,
) -> Result<(), TrainError> {
    // This also keeps the folder as it is until every rank has read what it needs.
    check_ranks_agree(run, plan.measure())?;
    if !run.ranks.is_first() {
        run.started = Instant::now();
        return Ok(());
    }
    let last_round = run.round - 1;
    let is_fine_tune = run.state.has_start && setup.resumed.is_none();
    let (home, resumed_entry) = setup.resumed.take().and_then(|resumed| resumed.home).unzip();
    let history = home.as_ref().map(|home| metrics_so_far(home, run)).transpose()?;

    let is_new_measure = run.state.best.take_if(|best| best.by != plan.measure()).is_some();
    if is_new_measure {
        let note = "`best` was chosen by another measure or on other games, and is chosen afresh";
        setup.notes.push(note.to_owned());
    }
    // Ratings count from the starting net, which is the best until one beats it.
    if is_fine_tune && plan.is_best_by_strength() {
        run.state.best =
            Some(Best { round: last_round, by: plan.measure().to_owned(), score: 0.0 });
    }
    // The best so far stays the best only if its file can be had, or is the starting point.
    let best_file = home.as_ref().filter(|_| !is_new_measure).and_then(|home| best_file(home, run));
    if best_file.is_none() {
        run.state.best.take_if(|best| best.round != last_round || start.is_mid_round);
    }
    let copies = [
        (is_due(plan.save_every, last_round), Entry::Snapshot(last_round)),
        (plan.keeps_bootstrap && setup.is_new_net(), Entry::Bootstrap),
        (best_file.is_none() && run.state.best.is_some(), Entry::Best),
    ];
    let copies = copies.into_iter().filter_map(|(is_wanted, entry)| is_wanted.then_some(entry));

    // A log that cannot be opened should stop the run before anything is moved.
    let log_file = setup.run_settings().log_file;
    let has_log_file = !log_file.as_os_str().is_empty();
    if has_log_file {
        log.open(&log_file)?;
    }
    let folder = lock.map_or_else(|| run.folder.clone().lock(), Ok)?;
    let own_entry = resumed_entry.filter(|_| home.is_some_and(|home| home.is_same_as(&folder)));
    let archive = folder.archive(|entry| match (&own_entry, entry) {
        (None, _) => Disposal::Move,
        (_, Entry::Best) if is_new_measure => Disposal::Move,
        (Some(Entry::Last), _) | (_, Entry::Log) => Disposal::Keep,
        (_, Entry::Snapshot(round)) if *round <= last_round => Disposal::Keep,
        (_, Entry::Best) if best_file.is_none() => Disposal::Move,
        (_, Entry::Snapshot(_) | Entry::Events(_)) => Disposal::Move,
        // `last` is replaced next, so that there is never a moment without one.
        _ => Disposal::Share,
    })?;
    if !has_log_file {
        log.open(&folder.path(&Entry::Log))?;
    }
    announce(run, &setup, archive.as_deref());

    let foreign_best = best_file.as_ref().filter(|_| own_entry.is_none());
    if let Some(bytes) = foreign_best.and_then(|path| fs::read(path).ok()) {
        write_atomically(&folder.path(&Entry::Best), &bytes)?;
    }
    run.prepare_save(start, run.state.elapsed_s, copies.collect())?.write(&folder)?;
    let config = run.spec.schema.to_toml(&run.state.settings);
    write_atomically(&folder.path(&Entry::Config), config.as_bytes())?;
    let metrics = MetricsLog::open(&folder, run.spec.chart, &history.unwrap_or_default())?;
    run.writer = Some(Writer::start(Output { folder, metrics }, run.stop.clone()));
    run.started = Instant::now();
    setup.files.into_iter().try_for_each(|(entry, bytes)| run.write(&entry, bytes))
}

fn check_ranks_agree(run: &Run, measure: &str) -> Result<(), TrainError> {
    let may_differ = [MachineSettings::device.key, MachineSettings::threads.key];
    let settings = run.state.settings.iter().filter(|(key, _)| !may_differ.contains(&key.as_str()));
    run.ranks.check_alike(format!("{:?} {} {measure}", settings.collect::<Vec<_>>(), run.round))
}

/// The rows of the rounds that the resumed checkpoint has behind it.
fn metrics_so_far(home: &RunFolder, run: &Run) -> Result<Vec<Row>, TrainError> {
    let mut rows = read_metrics(home)?;
    let round = |row: &Row| row.get(run.spec.chart.counter).and_then(Value::as_i64);
    rows.retain(|row| round(row).is_some_and(|round| round < run.round));
    Ok(rows)
}

/// The file of the run's best checkpoint, if `home` still has it.
fn best_file(home: &RunFolder, run: &Run) -> Option<PathBuf> {
    let path = home.path(&Entry::Best);
    (RunState::peek(&path)?.best == run.state.best).then_some(path)
}

fn announce(run: &Run, setup: &Setup, archive: Option<&Path>) {
    let version = env!("CARGO_PKG_VERSION");
    info!("xqrl {version} train {} in {}", run.spec.name, run.folder.root().display());
    if let Some(archive) = archive {
        info!("moved what this run would replace to {}", archive.display());
    }
    info!("device {}", setup.device);
    if run.ranks.size > 1 {
        info!("{} ranks, {} of them on this machine", run.ranks.size, run.ranks.local_size);
    }
    if let Some(card) = setup.device.unused_card() {
        let rule = "=".repeat(78);
        warn!(
            "\n{rule}\n  This machine has an {card}, but this xqrl cannot use it, and trains on the CPU.\n  \
             To build for the card, run: scripts/build-torch cuda\n{rule}"
        );
    }
    setup.notes.iter().for_each(|note| info!("{note}"));
    setup.warnings.iter().for_each(|warning| warn!("{warning}"));
}
