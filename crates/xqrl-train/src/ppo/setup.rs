//! From PPO's settings to its games, its opponents and its plan.

use std::sync::Arc;

use xqrl_arena::Searchable;
use xqrl_env::{EnvSpec, Environment, Workers};
use xqrl_games::Game;
use xqrl_net::MemoryNeed;

use super::advantages::Experience;
use super::pool::Pool;
use super::rollout::Ply;
use super::settings::{EncodeBackend, LearnSettings, PipelineSettings, Settings, ShapingSettings};
use super::{Ppo, State, Stream};
use crate::TrainError;
use crate::driver::{self, Plan, Setup, Workload};
use crate::self_play::{BYTES_PER_GAME, Planner, with_random_plies};

/// Each group of games has a thread.
const MOST_GROUPS: usize = 64;

pub(super) fn start<G: Searchable>(
    settings: &mut Settings,
    resumed: Option<State>,
    setup: &mut Setup,
) -> Result<(Ppo<G>, Plan<G>), TrainError> {
    let rules = settings.rules.book().of::<G>()?;
    if !G::SPEC.has_shaping {
        switch_off_shaping(&mut settings.shaping, setup)?;
    }
    if setup.is_preset(ShapingSettings::reward_shaping_lead) {
        // Whatever the --gamma, a lasting lead must be worth less than a win.
        let lead = &mut settings.shaping.reward_shaping_lead;
        *lead = lead.min(0.8 * (1.0 - settings.learn.gamma));
    }
    check_memory::<G>(settings, setup)?;
    let starts = settings.play.starts::<G>(rules, setup)?;
    let plies = resumed.as_ref().map_or(0, |state| state.plies);

    let Settings { play, rollout, optimizer, learn, evaluation, progress, .. } = settings;
    let kept = learn.advantage_keep + (1.0 - learn.advantage_keep) * learn.value_keep;
    let samples = (kept * play.plies_per_update() as f64).ceil() as usize;
    let work = Workload {
        done: plies,
        inferred: 1.0,
        trained: kept * learn.ppo_epochs as f64,
        batch: learn.ppo_mini_batch.min(learn.ppo_batch.0).min(samples),
        ..Workload::default()
    };
    let planner = Planner { play, optimizer, evaluation, progress };
    let seed = Stream::Evaluation.of(setup.seed);
    let mut plan = planner.plan(work, Arc::clone(&starts), seed, setup)?;
    let new_nets = (progress.save_every / rollout.pool_every).unsigned_abs();
    plan.saving.nets_per_snapshot = new_nets.min(rollout.pool_size as u64);

    let start = setup.start_net();
    note_idle_pull(learn, start.is_some(), setup);
    let opponents = match resumed {
        Some(state) => state.pool.iter().filter_map(|sha256| setup.past_net(sha256)).collect(),
        None => Vec::from_iter(start),
    };
    let mut pool = Pool::default();
    opponents.into_iter().for_each(|net| pool.add(net, rollout.pool_size));

    let starts = with_random_plies(starts, settings.play.opening_plies);
    let ppo = Ppo {
        settings: settings.clone(),
        envs: environments(starts, settings, setup)?,
        workers: workers(&settings.pipeline)?,
        pool,
        plies,
        alarm: Default::default(),
        ranks: setup.ranks,
    };
    Ok((ppo, plan))
}

/// Names the flags that shape a pull towards the starting net in a run that has no such pull.
fn note_idle_pull(learn: &LearnSettings, has_start: bool, setup: &mut Setup) {
    let flags = [
        LearnSettings::start_kl_weight,
        LearnSettings::start_kl_decay,
        LearnSettings::start_kl_direction,
        LearnSettings::start_kl_fade,
    ];
    let (idle, cause) = match (has_start, learn.start_kl_weight) {
        (false, _) => (&flags[..], "has no net to pull to without a --checkpoint"),
        (true, 0.0) => (&flags[1..], "does nothing while --start-kl-weight is 0"),
        _ => return,
    };
    for setting in idle {
        if setup.is_changed(setting) {
            setup.notes.push(format!("--{} {cause}", setting.flag()));
        }
    }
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

/// This rank's games, in groups.
fn environments<G: Searchable>(
    starts: Arc<[G]>,
    settings: &Settings,
    setup: &Setup,
) -> Result<Vec<Environment<G>>, TrainError> {
    let play = &settings.play;
    let mut games =
        play.first_games(&starts, Stream::FirstGames.of(setup.seed), setup)?.into_iter();
    let spec = EnvSpec {
        starts,
        encoding: setup.net.encoding,
        shaping: settings.shaping.weights(),
        max_plies: play.max_game_plies,
        mirror_share: play.mirror_share,
    };
    let own = setup.ranks.share(play.n_env);
    let groups = settings.pipeline.rollout_pipeline_groups.min(own.len()).min(MOST_GROUPS);
    let first_of = |group: usize| own.start + group * own.len() / groups;
    let environment = |group| {
        let games = games.by_ref().take(first_of(group + 1) - first_of(group)).collect();
        Environment::new(spec.clone(), first_of(group), games)
    };
    Ok((0..groups).map(environment).collect())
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
    let Settings { play, rollout, learn, .. } = settings;
    let games = play.n_env.div_ceil(setup.ranks.size) as f64;
    let plies = games * play.steps as f64;
    let samples = (plies * (learn.advantage_keep + learn.value_keep).min(1.0)).ceil() as usize;
    let own_step = learn.ppo_batch.0.div_ceil(setup.ranks.size);
    let need = MemoryNeed {
        config: &setup.net,
        training_batch: samples.min(own_step).min(learn.ppo_mini_batch),
        other_nets: 1 + if rollout.pool_share > 0.0 { rollout.pool_size } else { 0 },
        data_bytes: plies * bytes_per_ply::<G>() as f64 + games * BYTES_PER_GAME,
    };
    let flags = "--blocks, --filters or --pool-size for the nets, --ppo-mini-batch for the pass, or --n-env or --steps for the positions";
    driver::check_memory(&setup.device, need, flags)
}
