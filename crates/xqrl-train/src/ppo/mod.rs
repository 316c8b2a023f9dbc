//! Proximal policy optimisation by self-play. `round`, below, is the whole of an update.

mod advantages;
mod alarm;
mod gae;
mod loss;
mod minibatches;
mod pool;
mod report;
mod rollout;
mod settings;
mod setup;
#[cfg(test)]
mod tests;

use std::time::Instant;

use serde::{Deserialize, Serialize};
use xqrl_arena::Searchable;
use xqrl_env::{Environment, Workers};
use xqrl_games::{Game, Seed, with_game};

use self::alarm::Alarm;
use self::minibatches::Minibatches;
use self::pool::{Pool, Turns};
use self::report::UpdateStats;
use self::rollout::SelfPlay;
use self::settings::{LearnSettings, RolloutSettings, Settings};
pub(crate) use self::setup::bytes_per_ply;
use crate::driver::{Algorithm, Plan, Report, Run, Setup, Snapshot, is_due};
use crate::ranks::Ranks;
use crate::self_play::{OptimizerSettings, ProgressSettings, game_lines};
use crate::{AlgorithmSpec, TrainError};

/// `xqrl train ppo`
pub const SPEC: AlgorithmSpec = AlgorithmSpec {
    name: "ppo",
    about: "Learn by self-play",
    example: "--n-env 384 --budget 2h",
    schema: settings::SCHEMA,
    chart: report::CHART,
    rounds: ProgressSettings::updates,
    until: Some(ProgressSettings::until_plies),
    schedule: Some(OptimizerSettings::schedule_plies),
    batch: LearnSettings::ppo_mini_batch,
    checkpoint_continues: false,
    run: |launch| with_game!(launch.game(), G => launch.run::<Ppo<G>>()),
};

pub(crate) struct Ppo<G: Game> {
    pub settings: Settings,
    /// This rank's games, in groups that take turns in the net.
    envs: Vec<Environment<G>>,
    workers: Workers,
    pool: Pool,
    /// Those of all ranks, since the run began.
    plies: u64,
    alarm: Alarm,
    ranks: Ranks,
}

#[derive(Serialize, Deserialize)]
pub(crate) struct State {
    plies: u64,
    /// Hashes, oldest first.
    pool: Vec<String>,
}

/// The branches of a run's seed. Their numbers are part of what makes a resumed run exact.
#[derive(Clone, Copy)]
enum Stream {
    FirstGames = 1,
    Opponent,
    Rollout,
    Shuffle,
    Evaluation,
    ValueSamples,
}

impl Stream {
    fn of(self, run: Seed) -> Seed {
        run.child(self as u64)
    }
}

impl<G: Searchable> Algorithm for Ppo<G> {
    type Game = G;
    type Settings = Settings;
    type State = State;

    fn new(
        settings: &mut Settings,
        resumed: Option<State>,
        setup: &mut Setup,
    ) -> Result<(Self, Plan<G>), TrainError> {
        setup::start(settings, resumed, setup)
    }

    fn round(&mut self, run: &mut Run) -> Result<Option<Report>, TrainError> {
        let Settings { play, learn, pipeline, .. } = &self.settings;
        let RolloutSettings { pool_share, pool_by, pool_size, pool_every, .. } =
            self.settings.rollout;
        let Run { round: update, seed, ranks, .. } = *run;
        let seed = |stream: Stream| stream.of(seed).child(update as u64);
        let schedule = self.settings.scheduled(self.plies, run.length.schedule.done(self.plies));
        let started = Instant::now();

        // Rollout: `steps` plies of each game, some of the games against a past net.
        let opponent = self.pool.draw(seed(Stream::Opponent));
        let self_play = SelfPlay {
            net: &run.learner.net,
            opponent: opponent.zip(Turns::in_update(update, pool_share, pool_by)),
            steps: play.steps,
            temperature: learn.temperature as f32,
            random_action_prob: self.settings.rollout.random_action_prob,
            log_every: self.settings.rollout.rollout_log_every,
            workers: &self.workers,
            seed: seed(Stream::Rollout),
        };
        let rollout = self_play.play(&mut self.envs, &run.stop);
        let stops = ranks.agree_to_stop(&run.stop);
        let Some(rollout) = rollout.filter(|_| !stops) else { return Ok(None) };
        let endings = rollout.endings.of_all(G::SPEC, ranks);
        let rollout_time = started.elapsed();

        // Advantages and returns, by GAE.
        let value_scale = run.learner.net.config().value_scale;
        let value_seed = seed(Stream::ValueSamples);
        let (mut samples, gae) =
            advantages::estimate(rollout.trajectories, learn, value_scale, ranks, value_seed);

        // Minibatches: an optimiser step on the clipped loss of each.
        let minibatches = Minibatches { settings: learn, schedule, seed: seed(Stream::Shuffle) };
        let Some(steps) = minibatches.learn::<G>(run, &mut samples)? else { return Ok(None) };

        self.plies += play.plies_per_update();
        run.advance(play.plies_per_update());
        run.update_average();
        if pool_share > 0.0 && is_due(pool_every, update) {
            self.pool.add(run.to_past_net(), pool_size);
        }
        if pipeline.cuda_empty_cache_each_update {
            run.learner.net.device().empty_cache();
        }
        let stats = UpdateStats {
            plies: self.plies,
            new_plies: play.plies_per_update(),
            rollout_time,
            env_time: rollout.env_time,
            optimise_time: started.elapsed() - rollout_time,
            schedule,
            gae,
            steps,
            endings,
        };
        let finished = self.envs.iter_mut().flat_map(Environment::take_finished);
        finished.for_each(|game| run.show_game(&game, None));
        Ok(Some(stats.report(G::SPEC, &mut self.alarm)))
    }

    fn snapshot(&self) -> Snapshot<State> {
        let pool = self.pool.nets.iter().map(|past| past.sha256.clone()).collect();
        Snapshot {
            games: game_lines(self.envs.iter().flat_map(Environment::games), self.ranks),
            nets: self.pool.nets.iter().cloned().collect(),
            ..Snapshot::of(State { plies: self.plies, pool })
        }
    }
}
