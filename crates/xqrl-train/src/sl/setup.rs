//! From supervised learning's settings to its data and its plan.

use std::sync::Arc;

use xqrl_net::{Arch, MemoryNeed};
use xqrl_records::{Corpus, LabelSet, Recorded, RecordsError, Split};

use super::mixture::{Mixture, Origin};
use super::settings::{DataSettings, LearnSettings, ProgressSettings, Settings, TeacherSettings};
use super::{State, Supervised, data};
use crate::TrainError;
use crate::driver::{Length, Plan, Saving, Setup, Workload, check_memory};

pub(super) fn start<G: Recorded>(
    settings: &mut Settings,
    mut state: State,
    setup: &mut Setup,
) -> Result<(Supervised<G>, Plan<G>), TrainError> {
    if settings.learn.start_share > 0.0 && !setup.has_start() {
        return Err(TrainError::NoStart);
    }
    let labels = data::open_labels::<G>(&settings.teacher, settings.data.strict, setup)?;
    let corpus = data::open::<G>(&mut settings.data, setup)?;
    if labels.is_none() && corpus.is_none() {
        return Err(RecordsError::Unnamed.into());
    }
    setup.provenance.records = corpus.as_ref().map(|corpus| format!("{:016x}", corpus.digest()));
    setup.provenance.labels = labels.as_ref().map(|labels| format!("{:016x}", labels.digest()));
    let TeacherSettings { record_weight, label_weight, result_weight, .. } = settings.teacher;
    // Names what an epoch is mixed of, if not of each recorded position once.
    let mixing = match labels.as_ref().map(LabelSet::digest) {
        Some(labels) => format!(" x {record_weight} and labels {labels:016x} x {label_weight}"),
        None if record_weight != 1.0 => format!(" x {record_weight}"),
        None => String::new(),
    };
    let [training, validation] = Mixture::split(corpus.as_ref(), labels, settings);
    if training.is_empty() {
        return Err(TrainError::NoTrainingGames);
    }

    if setup.is_new_net() && setup.net.arch == Arch::Classic {
        setup.net.win_value = setup.net.value_scale;
    }
    let training_batch = settings.learn.batch_size.min(training.len() as usize);
    let need = MemoryNeed { config: &setup.net, training_batch, other_nets: 0, data_bytes: 0.0 };
    let flags = "--blocks or --filters for the net, or --batch-size for the pass";
    check_memory(&setup.device, need, flags)?;

    if setup.is_preset(LearnSettings::value_loss_weight) {
        settings.learn.value_loss_weight /= f64::from(setup.net.win_value).powi(2);
    }
    let result_weight = if training.size(Origin::Teacher) > 0 { result_weight } else { 1.0 };
    let value_weights = [result_weight, 1.0].map(|share| share * settings.learn.value_loss_weight);

    let DataSettings { train_ratio, data_seed, .. } = settings.data;
    let games = corpus.as_ref().map_or(0, Corpus::digest);
    let data = format!("{games:016x}{mixing}/{train_ratio}/{data_seed}");
    if state.position > 0 && (state.data != data || state.position > training.len()) {
        let note = "the training set has changed, so the unfinished epoch starts again";
        setup.notes.push(note.to_owned());
        state.start_epoch(0);
    }
    state.data = data;

    let length = plan_length(settings, &state, [&training, &validation], setup)?;
    if validation.is_empty() {
        let warning = "no game is in the validation set, so `best` goes by the training loss";
        setup.warnings.push(warning.to_owned());
    }
    // Losses on other games, or with another weight, cannot be compared.
    let judged = if validation.is_empty() { &training } else { &validation };
    let judged = judged.records.as_ref().map_or(0, Split::digest);
    let weight = value_weights[Origin::Records as usize];
    let plan = Plan {
        keeps_bootstrap: true,
        keeps_start: settings.learn.start_share > 0.0,
        saving: Saving { interval: settings.progress.save_interval.0, ..Saving::default() },
        loss_name: format!("loss on {judged:016x}{mixing} with value weight {weight}"),
        ..Plan::new(format!("training on {training}, validating on {validation}"), length)
    };
    let training = Arc::new(training);
    let settings = settings.clone();
    Ok((Supervised { settings, training, validation, value_weights, state }, plan))
}

/// Decides the run's length, and fits the settings to a budget.
fn plan_length<G: Recorded>(
    Settings { learn, progress, .. }: &mut Settings,
    state: &State,
    [training, validation]: [&Mixture<G>; 2],
    setup: &mut Setup,
) -> Result<Length, TrainError> {
    let batch = learn.batch_size.min(training.len() as usize);
    let validated = Origin::BOTH.map(|origin| validation.size(origin) as f64).iter().sum();
    let length = setup.length::<G>(Workload {
        done: state.samples,
        into_round: state.position,
        is_mid_round: state.is_mid_round(),
        round: training.len(),
        step: 1,
        schedule: learn.schedule_epochs.saturating_mul(training.len()),
        restart_share: 1.0,
        ends_with_schedule: false,
        inferred: validated / training.len() as f64,
        trained: 1.0,
        batch,
        inferred_at_end: validated,
    })?;
    if let Some(budgeted) = length.budgeted {
        let steps = budgeted / batch as u64;
        let log_every = progress.log_every.min(steps / 20 + 1);
        setup.suggest(ProgressSettings::log_every, &mut progress.log_every, log_every);
        let warmup = learn.warmup_steps.min(steps / 20);
        if state.samples == 0 {
            setup.suggest(LearnSettings::warmup_steps, &mut learn.warmup_steps, warmup);
        }
    }
    Ok(length)
}
