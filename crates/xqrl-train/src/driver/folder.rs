//! Making the run folder ready for a run, without losing anything that was in it.

use std::path::{Path, PathBuf};

use serde::Serialize;
use tracing::{info, warn};
use xqrl_run::logging::RunLog;
use xqrl_run::{Disposal, Entry, LockedFolder, MetricsLog, RunFolder, Writer};

use super::save::Output;
use super::state::{Best, RunState};
use super::{Plan, Run, Setup, Snapshot, is_due, report};
use crate::TrainError;
use crate::settings::{MachineSettings, RunSettings};

/// Archives what the run would replace and saves its starting point, all at once, and opens its log.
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
        return Ok(());
    }
    let last_round = run.round - 1;
    let has_new_start = run.state.has_start && setup.resumed.is_none() || setup.has_lost_start();
    let (home, resumed_entry) = setup.resumed.take().and_then(|resumed| resumed.home).unzip();

    let is_outdated =
        |best: &mut Best| best.by != plan.measure() || has_new_start && plan.is_best_by_strength();
    let is_new_measure = run.state.best.take_if(is_outdated).is_some();
    if is_new_measure {
        let note = "`best` was chosen by another measure or on other games, and is chosen afresh";
        setup.notes.push(note.to_owned());
    }
    // Ratings count from the starting net, which is the best until one beats it.
    if has_new_start && plan.is_best_by_strength() {
        run.state.best =
            Some(Best { round: last_round, by: plan.measure().to_owned(), score: 0.0 });
    }
    // The best so far stays the best only if its file can be had, or is the starting point.
    let best_file = home.as_ref().filter(|_| !is_new_measure).and_then(|home| best_file(home, run));
    if best_file.is_none() {
        run.state.best.take_if(|best| best.round != last_round || start.is_mid_round);
    }
    let copies = [
        (plan.keeps_bootstrap && setup.is_new_net(), Entry::Bootstrap),
        (best_file.is_none() && run.state.best.is_some(), Entry::Best),
    ];
    let copies = copies.into_iter().filter_map(|(is_wanted, entry)| is_wanted.then_some(entry));
    let mut save = run.prepare_save(start, run.state.elapsed_s, copies.collect())?;

    // A log that cannot be opened should stop the run before anything is moved.
    let RunSettings { log_file, .. } = setup.layers.get();
    let has_log_file = !log_file.as_os_str().is_empty();
    if has_log_file {
        log.open(&log_file)?;
    }
    let folder = lock.map_or_else(|| run.folder.clone().lock(), Ok)?;
    let own_entry =
        resumed_entry.filter(|_| home.as_ref().is_some_and(|home| home.is_same_as(&folder)));
    let brought: &[Entry] = match own_entry {
        Some(Entry::Last) => &[],
        // The rows after the checkpoint will be cut off, which the archive must not share.
        Some(_) => &[Entry::Metrics, Entry::Progress],
        None => &[Entry::Metrics, Entry::Progress, Entry::Start, Entry::Best],
    };
    let staging = folder.staging();
    for entry in brought.iter().filter(|&entry| *entry != Entry::Best || best_file.is_some()) {
        home.iter().try_for_each(|home| staging.copy(entry, &home.path(entry)))?;
    }
    setup.files.iter().try_for_each(|(entry, bytes)| staging.write(entry, bytes))?;
    save.new_nets.retain(|(entry, _)| own_entry.is_none() || folder.size(entry) == 0);
    save.write(&staging)?;
    let archive = folder.commit(|entry| match (&own_entry, entry) {
        (None, _) => Disposal::Move,
        (_, Entry::Best) if is_new_measure => Disposal::Move,
        (_, Entry::Start) if staging.size(entry) > 0 => Disposal::Move,
        (Some(Entry::Last), _) | (_, Entry::Log) => Disposal::Keep,
        (_, Entry::Snapshot(round)) if *round <= last_round => Disposal::Keep,
        (_, Entry::Best) if best_file.is_none() => Disposal::Move,
        (_, Entry::Snapshot(_) | Entry::Events(_) | Entry::Views) => Disposal::Move,
        _ => Disposal::Share,
    })?;
    if !has_log_file {
        log.open(&folder.path(&Entry::Log))?;
    }
    setup.notes.extend(report::describe_plan(run, plan, folder.size(&Entry::Last)));
    announce(run, &setup, archive.as_deref());

    let metrics = MetricsLog::open(&folder, run.spec.chart, save.at)?;
    let snapshot = Entry::Snapshot(last_round);
    let lacks_snapshot =
        is_due(plan.saving.snapshot_every, last_round) && folder.size(&snapshot) == 0;
    let mut output = Output::new(folder, metrics, plan.saving);
    if lacks_snapshot {
        output.folder.copy(&snapshot, &output.folder.path(&Entry::Last))?;
        output.thin()?;
    }
    run.saves.writer = Some(Writer::start(output, run.stop.clone()));
    run.saves.plan = plan.saving;
    Ok(())
}

fn check_ranks_agree(run: &Run, measure: &str) -> Result<(), TrainError> {
    let may_differ = [MachineSettings::device.key, MachineSettings::threads.key];
    let settings = run.state.settings.iter().filter(|(key, _)| !may_differ.contains(&key.as_str()));
    run.ranks.check_alike(format!("{:?} {} {measure}", settings.collect::<Vec<_>>(), run.round))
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
