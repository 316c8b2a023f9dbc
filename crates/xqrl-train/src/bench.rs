//! Timing the net, the environment and whole updates. Each benchmark warms up once, and then
//! repeats its work until its time is up.

use std::sync::Arc;
use std::time::{Duration, Instant};

use rand::RngExt;
use serde::Serialize;
use xqrl_env::{Batch, Encodable, Encoding, EnvSpec, Environment, Evaluator};
use xqrl_games::{Random, Seed, Shaping, with_game};
use xqrl_net::{Adam, AdamStep, Device, JointPolicyValueNet, MemoryNeed, NetConfig, Norm, Weights};
use xqrl_records::Recorded;
use xqrl_run::Stop;

use crate::TrainError;
use crate::ppo::{self, Learner};
use crate::ranks::Ranks;
use crate::session::open_device;
use crate::settings::{Choices, GameSettings, Layers};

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
    let need = MemoryNeed {
        config: &config,
        training_batch: batch,
        other_nets: 0,
        data_bytes: batch as f64 * 20_000.0,
    };
    let flags = "--blocks, --filters or --batch";
    device.check_memory(need).map_err(|cause| TrainError::Memory { cause, flags })?;
    let samples = random_positions::<G>(batch, seed);
    let encoding = config.encoding;

    let mut net = JointPolicyValueNet::new(&Weights::random(config, seed), device);
    let infer_per_s = rate(time, || Evaluator::<G>::evaluate(&net, &samples).len());
    let mut adam = Adam::new(&net, None);
    let train_per_s = rate(time, || {
        let pass = net.forward(&Batch::of::<G>(encoding, &samples), Norm::Batch);
        let loss =
            pass.value.clone().square().mean() - pass.log_policy.clone().narrow(1, 0, 1).mean();
        let gradient = pass.gradient(loss);
        let norm = Device::download(gradient.clone().square().sum())[0].sqrt();
        let gradient_scale = AdamStep::clipping(norm, 1.0);
        adam.step(
            &mut net,
            gradient,
            AdamStep {
                optimizer: xqrl_net::Optimizer::Adam,
                lr: 1e-5,
                weight_decay: 0.0,
                gradient_scale,
            },
        );
        batch
    });
    Ok(NetSpeed { infer_per_s, train_per_s, device: device.to_string() })
}

/// Times `games` games that play uniformly random moves.
pub fn env<G: Encodable>(games: usize, encoding: Encoding, seed: Seed, time: Duration) -> EnvSpeed {
    let speed = |encoding| {
        let (mut env, mut random) = (environment::<G>(games, encoding), seed.random());
        rate(time, || {
            random_step(&mut env, &mut random);
            games
        })
    };
    let (plies_per_s, threads) = (speed(encoding), rayon::current_num_threads());
    let planes_plies_per_s =
        if encoding == Encoding::Planes { plies_per_s } else { speed(Encoding::Planes) };
    let features_us = 1e6 * threads as f64 * (plies_per_s.recip() - planes_plies_per_s.recip());
    EnvSpeed { plies_per_s, encoding, planes_plies_per_s, features_us, threads }
}

/// Times the updates of a new run with these settings.
pub fn ppo(choices: &Choices, time: Duration) -> Result<PpoSpeed, TrainError> {
    let mut layers = Layers::new(&ppo::SCHEMA, choices)?;
    layers.set("rollout_log_every", 0);
    let device = open_device(&layers, Ranks::ALONE)?;
    layers.settle_encoding(device.is_cuda())?;
    let settings: ppo::Settings = layers.get(device.is_cuda());
    let game = layers.get::<GameSettings>(device.is_cuda()).game;
    with_game!(game, G => time_updates::<G>(settings.rules.book().of::<G>()?, settings, &device, time))
}

fn time_updates<G: Recorded>(
    rules: G::Rules,
    settings: ppo::Settings,
    device: &Device,
    time: Duration,
) -> Result<PpoSpeed, TrainError> {
    let mut learner = Learner::<G>::new(settings, rules, device, Ranks::ALONE, None)?;
    learner.step(&Stop::default())?;
    device.reset_peak_memory();
    let (started, mut reports) = (Instant::now(), Vec::new());
    while reports.is_empty() || started.elapsed() < time {
        reports.extend(learner.step(&Stop::default())?);
    }
    let seconds = started.elapsed().as_secs_f64();
    let memory = device.memory_use();
    let megabytes = |bytes: u64| bytes as f64 / 1e6;
    Ok(PpoSpeed {
        plies_per_s: reports.iter().map(|report| report.new_plies as f64).sum::<f64>() / seconds,
        update_s: seconds / reports.len() as f64,
        rollout_share: reports.iter().map(|report| report.rollout_time.as_secs_f64()).sum::<f64>()
            / seconds,
        env_share: reports.iter().map(|report| report.env_time.as_secs_f64()).sum::<f64>()
            / seconds,
        buffer_mb: megabytes(learner.plies_per_update() * ppo::bytes_per_ply::<G>() as u64),
        memory_mb: megabytes(memory.peak_resident.unwrap_or(memory.resident)),
        cuda_peak_mb: memory.cuda.map(|[_, peak, _]| megabytes(peak)),
        device: device.to_string(),
    })
}

/// Positions after 40 plies of random play, none of which ends its game.
pub fn random_positions<G: Encodable>(count: usize, seed: Seed) -> Vec<G::Sample> {
    let (mut env, mut random) = (environment::<G>(count, Encoding::Planes), seed.random());
    (0..40).for_each(|_| random_step(&mut env, &mut random));
    env.samples().to_vec()
}

fn environment<G: Encodable>(games: usize, encoding: Encoding) -> Environment<G> {
    let start = G::new(G::Rules::default());
    let shaping = Shaping { king: 0.015, capture: 0.025, material: 0.0 };
    Environment::new(
        EnvSpec {
            starts: Arc::from([start.clone()]),
            encoding,
            shaping,
            max_plies: 0,
            mirror_share: 0.0,
        },
        0,
        vec![start; games],
    )
}

fn random_step<G: Encodable>(env: &mut Environment<G>, random: &mut Random) {
    let slots: Vec<_> =
        env.observation().legal.iter().map(|&legal| random.random_range(0..legal)).collect();
    env.step(&slots, Seed::new(random.random()), true);
}

/// Items a second, where `work` returns how many it did.
fn rate(time: Duration, mut work: impl FnMut() -> usize) -> f64 {
    work();
    let (started, mut items) = (Instant::now(), 0);
    while items == 0 || started.elapsed() < time {
        items += work();
    }
    items as f64 / started.elapsed().as_secs_f64()
}
