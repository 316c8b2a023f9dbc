//! Proximal policy optimisation by self-play.

mod alarm;
mod gae;
mod learner;
mod loss;
mod optimise;
mod pool;
mod recent;
mod report;
mod rollout;
mod samples;
mod settings;
mod strength;

use xqrl_games::with_game;
use xqrl_net::Progress;
use xqrl_run::logging::progress_bar;
use xqrl_run::{Entry, Stop};
use xqrl_search::{Contestant, Searchable};

use self::alarm::Alarm;
pub(crate) use self::learner::{Learner, bytes_per_ply};
use self::recent::RecentGames;
use self::settings::BestBy;
pub use self::settings::SCHEMA;
pub(crate) use self::settings::Settings;
use crate::session::{Launch, Session, Trainer};
use crate::{Finish, Request, TrainError};

const TRAINER: Trainer = Trainer {
    name: "ppo",
    schema: &SCHEMA,
    chart: report::CHART,
    rounds_key: "updates",
    memory_flag: "--ppo-mini-batch",
    checkpoint_continues: false,
    round_of: |progress| match progress {
        Progress::Ppo { update } => Some(update),
        Progress::Sl { .. } => None,
    },
};

/// Trains by self-play until the request's end, or until it is stopped.
pub fn train(request: &Request) -> Result<Finish, TrainError> {
    let launch = Launch::new(&TRAINER, request)?;
    TRAINER.guard(|| with_game!(launch.game(), G => start::<G>(launch, &request.stop)))
}

fn start<G: Searchable>(mut launch: Launch, stop: &Stop) -> Result<Finish, TrainError> {
    let Settings { rules, play, .. } = launch.settings();
    let rules = rules.book().of::<G>()?;
    let shaping = [
        ("reward_shaping_king", play.reward_shaping_king),
        ("reward_shaping_capture", play.reward_shaping_capture),
        ("reward_shaping_material", play.reward_shaping_material),
    ];
    for (key, weight) in shaping.into_iter().filter(|_| !G::SPEC.has_shaping) {
        if weight > 0.0 && launch.layers.is_explicit(key) {
            return Err(TrainError::NoShaping(G::SPEC.name));
        }
        launch.layers.set(key, 0.0);
    }
    let opponent = prepare_opponent::<G>(&launch)?;
    let weights = launch.weights.take();
    let mut learner =
        Learner::<G>::new(launch.settings(), rules, &launch.device, launch.ranks, weights)?;
    learner.update = launch.round;
    if let Some(resumed) = launch.take_resumed()? {
        learner
            .restore(resumed)
            .map_err(|error| launch.cannot_resume(format!("a game in it is damaged: {error}")))?;
        // A run that has reached its stored limit is being extended past it.
        if !launch.layers.is_explicit("until_plies") && updates_within_ply_limit(&learner) == 0 {
            launch.layers.set("until_plies", 0);
            launch
                .note("the run has reached its --until-plies, and now goes on past it".to_owned());
            learner.settings.progress.until_plies = 0;
        }
    } else if launch.layers.has_start {
        learner.start_from_here();
        if learner.settings.progress.best_by == BestBy::Strength {
            launch.rate_start(0.0);
        }
    }
    if launch.layers.is_explicit("start_kl_weight") && !learner.has_start() {
        launch.note("--start-kl-weight has no net to pull to without a --checkpoint".to_owned());
    }
    launch.ranks.check_same(&learner.net)?;
    let (start, play) = (learner.snapshot(), &learner.settings.play);
    launch.note(format!(
        "net {} with {} parameters; {} games x {} steps an update",
        start.weights.config(),
        start.weights.parameter_count(),
        play.n_env,
        play.steps,
    ));
    let keep_as = due_snapshot(&learner).into_iter().collect();
    let progress = &learner.settings.progress;
    let measure = if progress.best_by == BestBy::Loss { "loss" } else { "strength" };
    if progress.eval_every == 0 && progress.best_by == BestBy::Strength {
        launch.note(
            "with --eval-every 0 no checkpoint is the best, unless --best-by is loss".to_owned(),
        );
    }
    let mut session = launch.open(progress.updates, start, keep_as, measure)?;
    TRAINER.guard(|| run(&mut learner, &mut session, opponent.as_ref(), stop))?;
    session.ranks.check_same(&learner.net)?;
    let is_complete =
        learner.update + 1 >= session.goal() || updates_within_ply_limit(&learner) == 0;
    session.finish(is_complete)
}

/// Loads `--eval-opponent`, and starts it once, so that a mistake shows before any training.
fn prepare_opponent<G: Searchable>(launch: &Launch) -> Result<Option<Contestant<G>>, TrainError> {
    let name = launch.settings::<Settings>().progress.eval_opponent;
    if name.is_empty() {
        return Ok(None);
    }
    let opponent = crate::prepare_player(&name.parse()?, &launch.device)?;
    opponent.player()?;
    Ok(Some(opponent))
}

fn run<G: Searchable>(
    learner: &mut Learner<G>,
    session: &mut Session,
    opponent: Option<&Contestant<G>>,
    stop: &Stop,
) -> Result<(), TrainError> {
    let has_start = session.has_start();
    let progress = learner.settings.progress.clone();
    let updates = u64::try_from(session.goal() - learner.update - 1)
        .unwrap_or(0)
        .min(updates_within_ply_limit(learner));
    if updates_within_ply_limit(learner) == 0 {
        tracing::warn!(
            "nothing to do: one more update would pass --until-plies {}",
            progress.until_plies
        );
    }
    let (bar, mut alarm) = (progress_bar("updates", updates), Alarm::default());
    let mut recent = RecentGames::default();
    for remaining in (0..updates).rev() {
        let Some(report) = learner.step(stop)? else { break };
        let is_last = remaining == 0 || session.is_out_of_time();
        if learner.is_due(progress.log_every) {
            report.log();
        }
        alarm.watch(&report);
        let evaluates = learner.is_due(progress.eval_every) || (is_last && progress.eval_every > 0);
        let strength = (evaluates && session.ranks.is_first())
            .then(|| learner.evaluate(opponent, stop))
            .flatten();
        let candidate = match progress.best_by {
            BestBy::Strength => strength
                .filter(|strength| !has_start || strength.beats_start())
                .map(|strength| strength.elo),
            BestBy::Loss => Some(-report.loss),
        };
        let round = learner.update;
        let is_best = candidate.is_some_and(|score| session.consider(round, score));
        if let Some(strength) = &strength {
            report::log_strength(round, strength, is_best);
        }
        let row = report.row(G::SPEC, session.elapsed(), strength.as_ref());
        let keep_as =
            is_best.then_some(Entry::Best).into_iter().chain(due_snapshot(learner)).collect();
        session.save(learner.snapshot(), Some(row), keep_as)?;
        recent.add(round, learner.take_finished_games());
        recent.publish(session, is_last)?;
        bar.inc(1);
        if is_last {
            break;
        }
    }
    Ok(())
}

fn updates_within_ply_limit<G: Searchable>(learner: &Learner<G>) -> u64 {
    match learner.settings.progress.until_plies {
        0 => u64::MAX,
        limit => limit.saturating_sub(learner.plies) / learner.plies_per_update(),
    }
}

fn due_snapshot<G: Searchable>(learner: &Learner<G>) -> Option<Entry> {
    learner.is_due(learner.settings.progress.save_every).then_some(Entry::Snapshot(learner.update))
}
