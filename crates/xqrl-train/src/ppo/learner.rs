//! PPO's state, and one update of it. Nothing here touches the run folder.

use std::sync::Arc;
use std::time::Instant;

use serde::{Deserialize, Serialize};
use xqrl_env::{EnvSpec, Environment, Workers};
use xqrl_games::{Game, GameName, LineError, PositionLine, Seed, Shaping};
use xqrl_net::{Adam, Checkpoint, Device, JointPolicyValueNet, MemoryNeed, Progress, Weights};
use xqrl_records::{Recorded, load_openings};
use xqrl_run::Stop;
use xqrl_search::Contestant;

use super::optimise::Optimisation;
use super::pool::{PastNet, Pool};
use super::report::Report;
use super::rollout::{Ply, SelfPlay};
use super::samples::{self, Target};
use super::settings::{EncodeBackend, Settings};
use super::strength::{Anchor, Strength, Trial};
use crate::TrainError;
use crate::ranks::Ranks;
use crate::session::{Resumed, Snapshot};

/// The branches of a run's seed. Their numbers are part of what makes a resumed run exact.
#[derive(Clone, Copy)]
enum Stream {
    Weights,
    FirstGames,
    Opponent,
    Rollout,
    Shuffle,
    Evaluation,
    ValueSamples,
}

/// The part of a checkpoint that is PPO's own.
#[derive(Serialize, Deserialize)]
pub(super) struct Counters {
    plies: u64,
    /// Hashes, oldest first.
    pool: Vec<String>,
    /// The anchor's hash and rating.
    anchor: Option<(String, f64)>,
    /// The hash of the net that the run started from.
    #[serde(default)]
    start: Option<String>,
}

pub(crate) struct Learner<G: Game> {
    pub(super) settings: Settings,
    rules: G::Rules,
    ranks: Ranks,
    pub(super) net: JointPolicyValueNet,
    /// The running average of `net`, if one is kept. It is what evaluations and checkpoints play.
    average: Option<JointPolicyValueNet>,
    /// The trained net that the run began with.
    start: Option<PastNet>,
    adam: Adam,
    spec: EnvSpec<G>,
    envs: Vec<Environment<G>>,
    workers: Workers,
    pool: Pool,
    anchor: Option<Anchor>,
    /// The last finished update; -1 before the first.
    pub(super) update: i64,
    pub(super) plies: u64,
}

impl<G: Recorded> Learner<G> {
    /// Starts from `weights`, or from random ones.
    pub fn new(
        settings: Settings,
        rules: G::Rules,
        device: &Device,
        ranks: Ranks,
        weights: Option<Weights>,
    ) -> Result<Self, TrainError> {
        if settings.play.n_env < ranks.size {
            return Err(TrainError::TooFewGames { games: settings.play.n_env, ranks: ranks.size });
        }
        let config = weights.as_ref().map_or_else(
            || settings.net.config(GameName::of::<G>()),
            |weights| weights.config().clone(),
        );
        check_memory::<G>(&settings, &config, device, ranks)?;
        let weights =
            weights.unwrap_or_else(|| Weights::random(config, stream(&settings, Stream::Weights)));
        weights.check_game(G::SPEC)?;
        let net = JointPolicyValueNet::new(&weights, device);

        let play = &settings.play;
        let starts = if play.openings.as_os_str().is_empty() {
            vec![G::new(rules)]
        } else {
            load_openings(&play.openings, rules, play.record_plies)?
        };
        let shaping = Shaping {
            king: play.reward_shaping_king as f32,
            capture: play.reward_shaping_capture as f32,
            material: play.reward_shaping_material as f32,
        };
        let spec = EnvSpec {
            starts: Arc::from(starts),
            encoding: net.config().encoding,
            shaping,
            max_plies: play.max_game_plies,
            mirror_share: play.mirror_share,
        };
        let workers = match (settings.pipeline.encode_backend, settings.pipeline.encode_workers) {
            (EncodeBackend::Inline, _) => Workers::Inline,
            (_, 0) => Workers::Shared,
            (_, threads) => {
                let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).build();
                Workers::Own(pool.map_err(|error| TrainError::Threads(threads, error))?)
            }
        };
        let (adam, pool) = (Adam::new(&net, None), Pool::default());
        let mut learner = Learner {
            average: (settings.learn.average_updates > 1).then(|| net.clone()),
            start: None,
            settings,
            rules,
            ranks,
            net,
            adam,
            spec,
            envs: Vec::new(),
            workers,
            pool,
            anchor: None,
            update: -1,
            plies: 0,
        };
        learner.seat(Vec::new());
        Ok(learner)
    }

    /// Makes the present net the one to be pulled to and measured against, and the first opponent.
    pub(super) fn start_from_here(&mut self) {
        self.pool.add(self.as_past_net(), self.settings.play.pool_size);
        self.start = Some(self.as_past_net());
    }

    pub(super) fn has_start(&self) -> bool {
        self.start.is_some()
    }

    /// Takes up the rest of a saved run.
    pub(super) fn restore(&mut self, resumed: Resumed<Counters>) -> Result<(), LineError> {
        let Resumed { optimizer, live, games, own, nets } = resumed;
        if let Some(live) = live {
            self.net = JointPolicyValueNet::new(&live, self.net.device());
        }
        let games = games.lines().map(|line| PositionLine::from_json(line)?.replay(self.rules));
        self.seat(games.collect::<Result<_, _>>()?);
        self.adam = Adam::new(&self.net, Some(optimizer));
        self.plies = own.plies;
        let past =
            |sha256: &String| Some(PastNet::new(nets.get(sha256)?.clone(), self.net.device()));
        for net in own.pool.iter().filter_map(past) {
            self.pool.add(net, self.settings.play.pool_size);
        }
        self.start = own.start.as_ref().and_then(past);
        self.anchor =
            own.anchor.and_then(|(sha256, elo)| Some(Anchor { past: past(&sha256)?, elo }));
        Ok(())
    }

    /// Fills this rank's environments with its share of `games`, and with new ones where those run out or, under
    /// changed rules, are over.
    fn seat(&mut self, games: Vec<G>) {
        let own = self.ranks.share(self.settings.play.n_env);
        let (first, total) = (own.start, own.len());
        let (seed, mut games) =
            (stream(&self.settings, Stream::FirstGames), games.into_iter().skip(first));
        let mut game = |number: usize| {
            let in_progress = games.next().filter(|game| game.outcome().is_none());
            in_progress.unwrap_or_else(|| self.spec.new_game(seed.child(number as u64)))
        };
        let groups = self.settings.pipeline.rollout_pipeline_groups.min(total);
        let numbers = (0..groups)
            .map(|group| first + group * total / groups..first + (group + 1) * total / groups);
        self.envs = numbers
            .map(|numbers| {
                Environment::new(self.spec.clone(), numbers.start, numbers.map(&mut game).collect())
            })
            .collect();
    }

    pub fn plies_per_update(&self) -> u64 {
        self.settings.play.n_env as u64 * self.settings.play.steps as u64
    }

    /// Plays a rollout and learns from it. After `None`, which means that it was asked to stop,
    /// the learner is half way through an update and must not be saved.
    pub fn step(&mut self, stop: &Stop) -> Result<Option<Report>, TrainError> {
        let update = self.update + 1;
        let seed = |branch| stream(&self.settings, branch).child(update as u64);
        let (play, learn) = (&self.settings.play, &self.settings.learn);
        let (started, schedule) = (Instant::now(), learn.scheduled(self.plies));

        let opponent = self.pool.draw(seed(Stream::Opponent)).filter(|_| play.pool_share > 0.0);
        let self_play = SelfPlay {
            net: &self.net,
            opponent: opponent.map(|net| (net, play.pool_share)),
            steps: play.steps,

            random_action_prob: play.random_action_prob,
            log_every: self.settings.progress.rollout_log_every,
            workers: &self.workers,
            seed: seed(Stream::Rollout),
        };
        let rollout = self_play.play(&mut self.envs, stop);
        let stops = self.ranks.agree_to_stop(stop);
        let Some(mut rollout) = rollout.filter(|_| !stops) else { return Ok(None) };
        rollout.count_endings_of_all(G::SPEC, self.ranks);
        let rollout_time = started.elapsed();

        let (mut targets, gae) = samples::prepare(
            rollout.trajectories,
            learn,
            self.net.config().value_scale,
            self.ranks,
            seed(Stream::ValueSamples),
        );
        let start = self.start.as_ref().map(|past| &past.net);
        let optimisation = Optimisation {
            settings: learn,
            schedule,
            start,
            ranks: self.ranks,
            seed: seed(Stream::Shuffle),
        };
        let Some(steps) =
            optimisation.run::<G>(&mut self.net, &mut self.adam, &mut targets, stop)?
        else {
            return Ok(None);
        };
        let loss = steps.means.loss(learn, schedule);
        if let Some(average) = &mut self.average {
            // Early in a run it reaches back over a quarter of it, and so forgets the first weights.
            average
                .approach(&self.net, 1.0 / learn.average_updates.min(1 + update as u64 / 4) as f32);
        }

        (self.update, self.plies) = (update, self.plies + self.plies_per_update());
        if play.pool_share > 0.0 && self.is_due(play.pool_every) {
            self.pool.add(self.as_past_net(), play.pool_size);
        }
        if self.settings.pipeline.cuda_empty_cache_each_update {
            self.net.device().empty_cache();
        }
        Ok(Some(Report {
            update,
            plies: self.plies,
            new_plies: self.plies_per_update(),
            samples: steps.samples,
            rollout_time,
            env_time: rollout.env_time,
            optimise_time: started.elapsed() - rollout_time,
            schedule,
            gae,
            steps,
            loss,
            endings: rollout.endings,
            truncated: rollout.truncated,
            memory: self.net.device().memory_use(),
        }))
    }

    pub(super) fn take_finished_games(&mut self) -> Vec<G> {
        self.envs.iter_mut().flat_map(Environment::take_finished).collect()
    }

    /// Whether the last update ends a period of `every` updates; 0 is never.
    pub(super) fn is_due(&self, every: i64) -> bool {
        every > 0 && self.update >= 0 && (self.update + 1) % every == 0
    }

    /// Plays the evaluation games. Only a periodic evaluation moves the anchor, so that where a
    /// run was stopped and resumed leaves no trace in it.
    pub(super) fn evaluate(
        &mut self,
        opponent: Option<&Contestant<G>>,
        stop: &Stop,
    ) -> Option<Strength> {
        let seed = stream(&self.settings, Stream::Evaluation).child(self.update as u64);
        let progress = &self.settings.progress;
        let trial = Trial {
            start: self.start.as_ref().map(|past| &past.net),
            anchor: self.anchor.as_ref(),
            opponent,
            games: progress.eval_games,
            starts: &self.spec.starts,
            seed,
            cancel: stop.flag().into(),
        };
        let strength = trial.measure(self.player())?;
        if strength.outgrows_anchor() && self.is_due(progress.eval_every) {
            self.anchor = Some(Anchor { past: self.as_past_net(), elo: strength.elo });
        }
        Some(strength)
    }

    pub(super) fn snapshot(&mut self) -> Snapshot<Counters> {
        let games = self.envs.iter().flat_map(Environment::games);
        let line = |game| {
            serde_json::to_string(&PositionLine::of::<G>(game)).expect("a line is plain data")
                + "\n"
        };
        let own = Counters {
            plies: self.plies,
            pool: self.pool.nets.iter().map(|past| past.sha256.clone()).collect(),
            anchor: self.anchor.as_ref().map(|anchor| (anchor.past.sha256.clone(), anchor.elo)),
            start: self.start.as_ref().map(|past| past.sha256.clone()),
        };
        let (weights, live) =
            (self.player().weights(), self.average.as_ref().map(|_| self.net.weights()));
        let past_nets = self
            .pool
            .nets
            .iter_mut()
            .chain(self.anchor.as_mut().map(|anchor| &mut anchor.past))
            .chain(&mut self.start);
        Snapshot {
            weights,
            live,
            optimizer: self.adam.state(),
            progress: Progress::Ppo { update: self.update },
            ends_round: true,
            games: self.ranks.collect(games.map(line).collect()),
            own,
            nets: past_nets.map(PastNet::take_for_saving).collect(),
        }
    }

    /// The net that stands for the run.
    fn player(&self) -> &JointPolicyValueNet {
        self.average.as_ref().unwrap_or(&self.net)
    }

    fn as_past_net(&self) -> PastNet {
        PastNet::new(
            Checkpoint::of_weights(self.player().weights(), Progress::Ppo { update: self.update }),
            self.net.device(),
        )
    }
}

fn stream(settings: &Settings, branch: Stream) -> Seed {
    Seed::new(settings.run.seed).child(branch as u64)
}

/// Bytes that a rollout holds for each ply, at the moment when it has both forms.
pub(crate) fn bytes_per_ply<G: Game>() -> usize {
    size_of::<Ply<G::Sample>>() + size_of::<Target<G::Sample>>()
}

fn check_memory<G: Game>(
    settings: &Settings,
    config: &xqrl_net::NetConfig,
    device: &Device,
    ranks: Ranks,
) -> Result<(), TrainError> {
    /// A game with its history, its encoding, and its line in the checkpoint being saved.
    const BYTES_PER_GAME: f64 = 20_000.0;
    let (play, learn) = (&settings.play, &settings.learn);
    let games = play.n_env.div_ceil(ranks.size) as f64;
    let plies = games * play.steps as f64;
    let samples = (plies * (learn.advantage_keep + learn.value_keep).min(1.0)).ceil() as usize;
    let need = MemoryNeed {
        config,
        training_batch: samples
            .min(learn.ppo_batch.0.div_ceil(ranks.size))
            .min(learn.ppo_mini_batch),
        other_nets: 1 + if play.pool_share > 0.0 { play.pool_size } else { 0 },
        data_bytes: plies * bytes_per_ply::<G>() as f64 + games * BYTES_PER_GAME,
    };
    let flags = "--blocks, --filters or --pool-size for the nets, --ppo-mini-batch for the pass, or --n-env or --steps for the positions";
    device.check_memory(need).map_err(|cause| TrainError::Memory { cause, flags })
}

#[cfg(test)]
mod tests;
