//! Timing the net, the environment and whole updates. Each benchmark warms up once, and then
//! repeats its work until its time is up.

use std::sync::Arc;
use std::time::{Duration, Instant};

use rand::RngExt;
use serde::Serialize;
use xqrl_arena::Searchable;
use xqrl_env::{Batch, Encodable, Encoding, EnvSpec, Environment, Evaluator};
use xqrl_games::{Random, Seed, Shaping, with_game};
use xqrl_net::{
    Device, JointPolicyValueNet, MemoryNeed, NetConfig, Norm, Optimizer, OptimizerKind, Weights,
};

use crate::TrainError;
use crate::driver::{Algorithm, Backward, Learner, Setup, StepSettings, Trained, check_memory};
use crate::ppo::{self, Ppo};
use crate::ranks::Ranks;
use crate::settings::Choices;

/// The speed of a net, in positions a second.
#[derive(Clone, Debug, Serialize)]
pub struct NetSpeed {
    /// From compact samples to policies and values in main memory.
    pub infer_per_s: f64,
    /// From compact samples too: forward, backward and an optimiser step.
    pub train_per_s: f64,
    /// Where it ran.
    pub device: String,
}

/// The speed of the environment under random play.
#[derive(Clone, Debug, Serialize)]
pub struct EnvSpeed {
    /// Plies played and encoded.
    pub plies_per_s: f64,
    /// What they are encoded as.
    pub encoding: Encoding,
    /// The same with the encoding `planes`.
    pub planes_plies_per_s: f64,
    /// The time that the features beyond `planes` take of one thread, in microseconds a position.
    pub features_us: f64,
    /// Threads used.
    pub threads: usize,
}

/// The speed of whole PPO updates, without saving or evaluation.
#[derive(Clone, Debug, Serialize)]
pub struct PpoSpeed {
    /// Plies played and learned from.
    pub plies_per_s: f64,
    /// Seconds an update.
    pub update_s: f64,
    /// The share of that spent playing.
    pub rollout_share: f64,
    /// The time spent stepping and encoding games, as a share of an update.
    pub env_share: f64,
    /// The most that a rollout's plies and their targets take.
    pub buffer_mb: f64,
    /// The peak of resident memory; outside Linux, what is resident at the end.
    pub memory_mb: f64,
    /// The most GPU memory in tensors at once, after the first update.
    pub cuda_peak_mb: Option<f64>,
    /// Where it ran.
    pub device: String,
}

/// Times inference and training on `batch` positions from random play.
pub fn net<G: Encodable>(
    config: NetConfig,
    batch: usize,
    device: &Device,
    seed: Seed,
    time: Duration,
) -> Result<NetSpeed, TrainError> {
    let data_bytes = batch as f64 * 20_000.0;
    let need = MemoryNeed { config: &config, training_batch: batch, other_nets: 0, data_bytes };
    check_memory(device, need, "--blocks, --filters or --batch")?;
    let samples = random_positions::<G>(batch, seed);
    let encoding = config.encoding;

    let net = JointPolicyValueNet::new(&Weights::random(config, seed), device);
    let infer_per_s = rate(time, || Evaluator::<G>::evaluate(&net, &samples).len());
    let optimizer = Optimizer::new(&net, None);
    let mut learner = Learner::new(net, optimizer, Ranks::ALONE, None);
    let optimizer = OptimizerKind::Adam;
    let settings = StepSettings { optimizer, lr: 1e-5, weight_decay: 0.0, max_grad_norm: 1.0 };
    let mut failure = Ok(());
    let train_per_s = rate(time, || {
        let pass = learner.net.forward(&Batch::of::<G>(encoding, &samples), Norm::Batch);
        let loss =
            pass.value.clone().square().mean() - pass.log_policy.clone().narrow(1, 0, 1).mean();
        let backward =
            Backward { figures: loss.clone().without_autodiff(), gradient: pass.gradient(loss) };
        match learner.reduce(Some(backward), Trained::All) {
            Ok(gradient) => learner.step(gradient, settings),
            Err(error) => failure = Err(error),
        }
        batch
    });
    failure?;
    Ok(NetSpeed { infer_per_s, train_per_s, device: device.to_string() })
}

/// Times `games` games that play uniformly random moves.
pub fn env<G: Encodable>(games: usize, encoding: Encoding, seed: Seed, time: Duration) -> EnvSpeed {
    let speed = |encoding| {
        let mut env = environment::<G>(games, encoding);
        let mut random = seed.random();
        rate(time, || {
            random_step(&mut env, &mut random);
            games
        })
    };
    let plies_per_s = speed(encoding);
    let threads = rayon::current_num_threads();
    let planes_plies_per_s =
        if encoding == Encoding::Planes { plies_per_s } else { speed(Encoding::Planes) };
    let features_us = 1e6 * threads as f64 * (plies_per_s.recip() - planes_plies_per_s.recip());
    EnvSpeed { plies_per_s, encoding, planes_plies_per_s, features_us, threads }
}

/// Times the updates of a new run with these settings.
pub fn ppo(choices: &Choices, time: Duration) -> Result<PpoSpeed, TrainError> {
    let setup = Setup::dry(&ppo::SPEC, choices)?;
    with_game!(setup.game(), G => time_updates::<G>(setup, time))
}

fn time_updates<G: Searchable>(mut setup: Setup, time: Duration) -> Result<PpoSpeed, TrainError> {
    let (mut ppo, _, mut run) = setup.start::<Ppo<G>>()?;
    ppo.settings.rollout.rollout_log_every = 0;
    let plies = ppo.settings.play.plies_per_update();
    let mut update = || {
        let report = ppo.round(&mut run);
        run.round += 1;
        report
    };
    update()?;
    let device = &setup.device;
    device.reset_peak_memory();
    let started = Instant::now();
    let mut reports = Vec::new();
    while reports.is_empty() || started.elapsed() < time {
        reports.extend(update()?);
    }
    let seconds = started.elapsed().as_secs_f64();
    let share = |key: &str| {
        reports.iter().filter_map(|report| report.metrics[key].as_f64()).sum::<f64>() / seconds
    };
    let memory = device.memory_use();
    let megabytes = |bytes: u64| bytes as f64 / 1e6;
    Ok(PpoSpeed {
        plies_per_s: plies as f64 * reports.len() as f64 / seconds,
        update_s: seconds / reports.len() as f64,
        rollout_share: share("rollout_s"),
        env_share: share("env_s"),
        buffer_mb: megabytes(plies * ppo::bytes_per_ply::<G>() as u64),
        memory_mb: megabytes(memory.peak_resident.unwrap_or(memory.resident)),
        cuda_peak_mb: memory.cuda.map(|[_, peak, _]| megabytes(peak)),
        device: device.to_string(),
    })
}

/// Positions after 40 plies of random play, none of which ends its game.
pub fn random_positions<G: Encodable>(count: usize, seed: Seed) -> Vec<G::Sample> {
    let mut env = environment::<G>(count, Encoding::Planes);
    let mut random = seed.random();
    (0..40).for_each(|_| random_step(&mut env, &mut random));
    env.samples().to_vec()
}

fn environment<G: Encodable>(games: usize, encoding: Encoding) -> Environment<G> {
    let start = G::new(G::Rules::default());
    let shaping = Shaping { king: 0.015, capture: 0.025, ..Shaping::default() };
    let starts = Arc::from([start.clone()]);
    let spec = EnvSpec { starts, encoding, shaping, max_plies: 0, mirror_share: 0.0 };
    Environment::new(spec, 0, vec![start; games])
}

fn random_step<G: Encodable>(env: &mut Environment<G>, random: &mut Random) {
    let slots: Vec<_> =
        env.observation().legal.iter().map(|&legal| random.random_range(0..legal)).collect();
    env.step(&slots, Seed::new(random.random()), true);
}

/// Items a second, where `work` returns how many it did.
fn rate(time: Duration, mut work: impl FnMut() -> usize) -> f64 {
    work();
    let started = Instant::now();
    let mut items = 0;
    while items == 0 || started.elapsed() < time {
        items += work();
    }
    items as f64 / started.elapsed().as_secs_f64()
}
