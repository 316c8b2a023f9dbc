//! From PPO's settings to its games, its opponents and its plan.

use std::sync::Arc;

use xqrl_arena::Searchable;
use xqrl_env::{EnvSpec, Environment, Workers};
use xqrl_games::Game;
use xqrl_net::MemoryNeed;
use xqrl_records::{load_openings, position_key};

use super::advantages::Experience;
use super::pool::Pool;
use super::rollout::Ply;
use super::settings::{
    EncodeBackend, LearnSettings, PipelineSettings, ProgressSettings, Settings, ShapingSettings,
};
use super::{Ppo, State, Stream};
use crate::TrainError;
use crate::driver::{self, Evaluation, Length, Plan, Saving, Setup, Workload};
use crate::settings::EvaluationSettings;

pub(super) fn start<G: Searchable>(
    settings: &mut Settings,
    resumed: Option<State>,
    setup: &mut Setup,
) -> Result<(Ppo<G>, Plan<G>), TrainError> {
    let rules = settings.rules.book().of::<G>()?;
    if !G::SPEC.has_shaping {
        switch_off_shaping(&mut settings.shaping, setup)?;
    }
    let games = settings.play.n_env;
    if games < setup.ranks.size {
        return Err(TrainError::TooFewGames { games, ranks: setup.ranks.size });
    }
    check_memory::<G>(settings, setup)?;
    let plies = resumed.as_ref().map_or(0, |state| state.plies);
    let play = &settings.play;
    let starts: Arc<[G]> = match play.openings.as_os_str().is_empty() {
        true => Arc::from([G::new(rules)]),
        false => load_openings(&play.openings, rules, play.record_plies)?.into(),
    };
    setup.provenance.openings = (!play.openings.as_os_str().is_empty()).then(|| {
        let keys = starts.iter().map(position_key);
        format!("{:016x}", keys.fold(0, |digest: u64, key| digest.rotate_left(7) ^ key))
    });
    let length = plan_length::<G>(settings, plies, setup)?;

    let Settings { play, learn, progress, .. } = &*settings;
    let spec = EnvSpec {
        starts: Arc::clone(&starts),
        encoding: setup.net.encoding,
        shaping: settings.shaping.weights(),
        max_plies: play.max_game_plies,
        mirror_share: play.mirror_share,
    };
    let envs = environments(&spec, setup.resumed_games(rules)?, settings, setup);

    let start = setup.start_net();
    if start.is_none() && setup.is_explicit(LearnSettings::start_kl_weight) {
        let note = "--start-kl-weight has no net to pull to without a --checkpoint";
        setup.notes.push(note.to_owned());
    }
    let opponents = match resumed {
        Some(state) => state.pool.iter().filter_map(|sha256| setup.past_net(sha256)).collect(),
        None => Vec::from_iter(start),
    };
    let mut pool = Pool::default();
    opponents.into_iter().for_each(|net| pool.add(net, play.pool_size));

    let new_nets = (progress.save_every / play.pool_every).unsigned_abs();
    let plan = Plan {
        log_every: progress.log_every,
        saving: Saving {
            interval: progress.save_interval.0,
            skips_rounds: progress.save_interval.0.is_some(),
            snapshot_every: progress.save_every,
            most_snapshots: progress.keep_snapshots,
            most_bytes: (progress.snapshots_gb * 1e9).ceil() as u64,
            nets_per_snapshot: new_nets.min(play.pool_size as u64),
        },
        average_rounds: learn.average_updates,
        evaluation: Some(Evaluation {
            settings: settings.evaluation.clone(),
            starts,
            seed: Stream::Evaluation.of(setup.seed),
        }),
        ..Plan::new(format!("{} games x {} steps an update", play.n_env, play.steps), length)
    };
    let ppo = Ppo {
        settings: settings.clone(),
        envs,
        workers: workers(&settings.pipeline)?,
        pool,
        plies,
        alarm: Default::default(),
        ranks: setup.ranks,
    };
    Ok((ppo, plan))
}

/// For a game that has no shaping: a preset's is dropped, and the user's refused.
fn switch_off_shaping(shaping: &mut ShapingSettings, setup: &Setup) -> Result<(), TrainError> {
    let weights = serde_json::json!(std::mem::take(shaping));
    let mut asked_for = ShapingSettings::FIELDS.iter().filter(|field| setup.is_explicit(field));
    match asked_for.any(|field| weights[field.key] != 0.0) {
        true => Err(TrainError::NoShaping(setup.game().spec().name)),
        false => Ok(()),
    }
}

/// Decides the run's length after `plies`, and fits the settings to a budget.
fn plan_length<G: Searchable>(
    settings: &mut Settings,
    plies: u64,
    setup: &mut Setup,
) -> Result<Length, TrainError> {
    /// About how often the net moves in one game against each opponent of an evaluation.
    const MOVES_PER_EVALUATION_GAME: f64 = 120.0;
    let update = settings.plies_per_update();
    let Settings { learn, progress, evaluation, .. } = settings;
    let has_own_period = setup.is_explicit(ProgressSettings::save_every);
    if has_own_period && setup.is_preset(ProgressSettings::keep_snapshots) {
        progress.keep_snapshots = 0;
    }
    let kept = learn.advantage_keep + (1.0 - learn.advantage_keep) * learn.value_keep;
    let samples = (kept * update as f64).ceil() as usize;
    let length = setup.length::<G>(Workload {
        done: plies,
        round: update,
        step: update,
        schedule: learn.schedule_plies,
        restart_share: learn.restart_share,
        ends_with_schedule: true,
        inferred: 1.0,
        trained: kept * learn.ppo_epochs as f64,
        batch: learn.ppo_mini_batch.min(learn.ppo_batch.0).min(samples),
        inferred_at_end: MOVES_PER_EVALUATION_GAME * f64::from(evaluation.eval_games),
        ..Workload::default()
    })?;
    if let Some(budgeted) = length.budgeted {
        let updates = (budgeted / update) as i64;
        let eval_every = evaluation.eval_every.max(updates / 30);
        setup.suggest(EvaluationSettings::eval_every, &mut evaluation.eval_every, eval_every);
        let save_every = (updates / 20).max(5);
        setup.suggest(ProgressSettings::save_every, &mut progress.save_every, save_every);
        let warmup = learn.value_warmup_plies.min(budgeted / 20);
        if plies == 0 {
            setup.suggest(LearnSettings::value_warmup_plies, &mut learn.value_warmup_plies, warmup);
        }
    }
    Ok(length)
}

/// This rank's share of the `resumed` games, with new ones where those run out or, under changed
/// rules, are over.
fn environments<G: Searchable>(
    spec: &EnvSpec<G>,
    resumed: Vec<G>,
    settings: &Settings,
    setup: &Setup,
) -> Vec<Environment<G>> {
    let own = setup.ranks.share(settings.play.n_env);
    let seed = Stream::FirstGames.of(setup.seed);
    let mut resumed = resumed.into_iter().skip(own.start);
    let mut game = |number: usize| {
        let in_progress = resumed.next().filter(|game| game.outcome().is_none());
        in_progress.unwrap_or_else(|| spec.new_game(seed.child(number as u64)))
    };
    let groups = settings.pipeline.rollout_pipeline_groups.min(own.len());
    let first_of = |group: usize| own.start + group * own.len() / groups;
    let environment = |group| {
        let games = (first_of(group)..first_of(group + 1)).map(&mut game).collect();
        Environment::new(spec.clone(), first_of(group), games)
    };
    (0..groups).map(environment).collect()
}

fn workers(settings: &PipelineSettings) -> Result<Workers, TrainError> {
    Ok(match (settings.encode_backend, settings.encode_workers) {
        (EncodeBackend::Inline, _) => Workers::Inline,
        (_, 0) => Workers::Shared,
        (_, threads) => {
            let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).build();
            Workers::Own(pool.map_err(|error| TrainError::Threads(threads, error))?)
        }
    })
}

/// Bytes that a rollout holds for each ply, at the moment when it has both forms.
pub(crate) fn bytes_per_ply<G: Game>() -> usize {
    size_of::<Ply<G::Sample>>() + size_of::<Experience<G::Sample>>()
}

fn check_memory<G: Game>(settings: &Settings, setup: &Setup) -> Result<(), TrainError> {
    /// A game with its history, its encoding, and its line in the checkpoint being saved.
    const BYTES_PER_GAME: f64 = 20_000.0;
    let Settings { play, learn, .. } = settings;
    let games = play.n_env.div_ceil(setup.ranks.size) as f64;
    let plies = games * play.steps as f64;
    let samples = (plies * (learn.advantage_keep + learn.value_keep).min(1.0)).ceil() as usize;
    let own_step = learn.ppo_batch.0.div_ceil(setup.ranks.size);
    let need = MemoryNeed {
        config: &setup.net,
        training_batch: samples.min(own_step).min(learn.ppo_mini_batch),
        other_nets: 1 + if play.pool_share > 0.0 { play.pool_size } else { 0 },
        data_bytes: plies * bytes_per_ply::<G>() as f64 + games * BYTES_PER_GAME,
    };
    let flags = "--blocks, --filters or --pool-size for the nets, --ppo-mini-batch for the pass, or --n-env or --steps for the positions";
    driver::check_memory(&setup.device, need, flags)
}
