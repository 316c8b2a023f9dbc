//! What the algorithms that learn by self-play share: settings, games, and a plan in updates.

mod endings;
mod openings;
mod settings;

use std::sync::Arc;

use xqrl_arena::Searchable;
use xqrl_env::draw_start;
use xqrl_games::{Game, PositionLine, Seed};
use xqrl_records::{load_openings, position_key};

pub(crate) use self::endings::Endings;
pub(crate) use self::openings::with_random_plies;
pub(crate) use self::settings::{OptimizerSettings, PlaySettings, ProgressSettings, fallen};
use crate::TrainError;
use crate::driver::{Evaluation, Plan, Saving, Setup, Workload};
use crate::ranks::Ranks;
use crate::settings::{
    EvaluationSettings, Field, GameSettings, MachineSettings, NetSettings, RunSettings,
};

/// The settings that most users need.
pub(crate) const ESSENTIAL: &[&Field] = &[
    GameSettings::game,
    NetSettings::blocks,
    NetSettings::filters,
    PlaySettings::n_env,
    ProgressSettings::updates,
    RunSettings::seed,
    RunSettings::budget,
    ProgressSettings::until_plies,
    MachineSettings::device,
];

/// A game with its history, its encoding, and its line in the checkpoint being saved.
pub(crate) const BYTES_PER_GAME: f64 = 20_000.0;
/// About how often the net moves in one game against each opponent of an evaluation.
const MOVES_PER_EVALUATION_GAME: f64 = 120.0;

impl PlaySettings {
    /// Where games start.
    pub fn starts<G: Searchable>(
        &self,
        rules: G::Rules,
        setup: &mut Setup,
    ) -> Result<Arc<[G]>, TrainError> {
        if self.n_env < setup.ranks.size {
            return Err(TrainError::TooFewGames { games: self.n_env, ranks: setup.ranks.size });
        }
        setup.provenance.openings = None;
        if self.openings.as_os_str().is_empty() {
            return Ok(Arc::from([G::new(rules)]));
        }
        let starts = load_openings(&self.openings, rules, self.record_plies)?;
        let keys = starts.iter().map(position_key);
        let digest = keys.fold(0, |digest: u64, key| digest.rotate_left(7) ^ key);
        setup.provenance.openings = Some(format!("{digest:016x}"));
        Ok(starts.into())
    }

    /// This rank's share of the resumed games, with new ones where those run out or, under changed
    /// rules, are over.
    pub fn first_games<G: Game>(
        &self,
        starts: &[G],
        seed: Seed,
        setup: &Setup,
    ) -> Result<Vec<G>, TrainError> {
        let own = setup.ranks.share(self.n_env);
        let mut resumed = setup.resumed_games::<G>(starts[0].rules())?.into_iter().skip(own.start);
        let game = |number: usize| {
            let new = || draw_start(starts, &mut seed.child(number as u64).random());
            resumed.next().filter(|game| game.outcome().is_none()).unwrap_or_else(new)
        };
        Ok(own.map(game).collect())
    }
}

/// The games of all ranks, for [`Snapshot::games`](crate::driver::Snapshot::games).
pub(crate) fn game_lines<'a, G: Game>(own: impl Iterator<Item = &'a G>, ranks: Ranks) -> String {
    let lines: String =
        own.map(|game| serde_json::json!(PositionLine::of(game)).to_string() + "\n").collect();
    String::from_utf8(ranks.concat(lines.into_bytes())).expect("each rank sends text")
}

/// The settings that make a run's [`Plan`]. A budget changes some of them.
pub(crate) struct Planner<'a> {
    pub play: &'a PlaySettings,
    pub optimizer: &'a mut OptimizerSettings,
    pub evaluation: &'a mut EvaluationSettings,
    pub progress: &'a mut ProgressSettings,
}

impl Planner<'_> {
    /// `work` has the plies that are done, and what one costs. `seed` is the evaluations'.
    pub fn plan<G: Searchable>(
        self,
        work: Workload,
        starts: Arc<[G]>,
        seed: Seed,
        setup: &mut Setup,
    ) -> Result<Plan<G>, TrainError> {
        let Planner { play, optimizer, evaluation, progress } = self;
        let has_own_period = setup.is_explicit(ProgressSettings::save_every);
        if has_own_period && setup.is_preset(ProgressSettings::keep_snapshots) {
            progress.keep_snapshots = 0;
        }
        let update = play.plies_per_update();
        let length = setup.length::<G>(Workload {
            round: update,
            step: update,
            schedule: optimizer.schedule_plies,
            restart_share: optimizer.restart_share,
            ends_with_schedule: true,
            inferred_at_end: MOVES_PER_EVALUATION_GAME * f64::from(evaluation.eval_games),
            ..work
        })?;
        if let Some(budgeted) = length.budgeted {
            let updates = (budgeted / update) as i64;
            let eval_every = evaluation.eval_every.max(updates / 30);
            setup.suggest(EvaluationSettings::eval_every, &mut evaluation.eval_every, eval_every);
            let save_every = (updates / 20).max(5);
            setup.suggest(ProgressSettings::save_every, &mut progress.save_every, save_every);
            if work.done == 0 {
                let warmup = &mut optimizer.value_warmup_plies;
                let fitted = (*warmup).min(budgeted / 20);
                setup.suggest(OptimizerSettings::value_warmup_plies, warmup, fitted);
            }
        }
        Ok(Plan {
            log_every: progress.log_every,
            saving: Saving {
                interval: progress.save_interval.0,
                skips_rounds: progress.save_interval.0.is_some(),
                snapshot_every: progress.save_every,
                most_snapshots: progress.keep_snapshots,
                most_bytes: (progress.snapshots_gb * 1e9).ceil() as u64,
                ..Saving::default()
            },
            average_rounds: optimizer.average_updates,
            evaluation: Some(Evaluation { settings: evaluation.clone(), starts, seed }),
            ..Plan::new(format!("{} games x {} steps an update", play.n_env, play.steps), length)
        })
    }
}
