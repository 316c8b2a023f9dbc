//! Gumbel AlphaZero: self-play with search, whose results the net learns to foresee. `round`,
//! below, is the whole of an update.

mod actor;
mod learn;
mod report;
mod settings;
#[cfg(test)]
mod tests;
mod window;

use std::sync::Arc;
use std::time::Instant;

use serde::{Deserialize, Serialize};
use xqrl_arena::Searchable;
use xqrl_games::{Seed, Side, with_game};
use xqrl_net::MemoryNeed;

use self::actor::Table;
use self::report::UpdateStats;
use self::settings::{LearnSettings, Settings};
use self::window::{Ply, Window};
use crate::driver::{Algorithm, Plan, Report, Run, Setup, Snapshot, Workload, check_memory};
use crate::ranks::Ranks;
use crate::self_play::{
    BYTES_PER_GAME, OptimizerSettings, Planner, ProgressSettings, game_lines, with_random_plies,
};
use crate::{AlgorithmSpec, TrainError};

/// `xqrl train zero`
pub const SPEC: AlgorithmSpec = AlgorithmSpec {
    name: "zero",
    about: "Learn by self-play with search",
    example: "--openings games --budget 2h",
    schema: settings::SCHEMA,
    chart: report::CHART,
    rounds: ProgressSettings::updates,
    until: Some(ProgressSettings::until_plies),
    schedule: Some(OptimizerSettings::schedule_plies),
    batch: LearnSettings::batch_size,
    checkpoint_continues: false,
    run: |launch| with_game!(launch.game(), G => launch.run::<Zero<G>>()),
};

/// While one group's leaves are in the net, the others' trees are searched.
const GROUPS_ON_A_CARD: usize = 4;
/// A node of a search tree.
const BYTES_PER_NODE: f64 = 40.0;

struct Zero<G> {
    settings: Settings,
    starts: Arc<[G]>,
    /// This rank's.
    tables: Vec<Table<G>>,
    /// Every rank holds all of it.
    window: Window,
    state: State,
    ranks: Ranks,
}

#[derive(Clone, Default, Serialize, Deserialize)]
struct State {
    plies: u64,
    /// For each game, 0 or one more than the index of [`Table::spared`].
    spared: Vec<u8>,
    /// [`Played::checks`](actor::Played::checks) since they were last reported.
    checks: [u32; 2],
}

/// The branches of a run's seed. Their numbers are part of what makes a resumed run exact.
#[derive(Clone, Copy)]
enum Stream {
    FirstGames = 1,
    SelfPlay,
    Samples,
    Evaluation,
}

impl Stream {
    fn of(self, run: Seed) -> Seed {
        run.child(self as u64)
    }
}

impl<G: Searchable> Algorithm for Zero<G> {
    type Game = G;
    type Settings = Settings;
    type State = State;

    fn new(
        settings: &mut Settings,
        resumed: Option<State>,
        setup: &mut Setup,
    ) -> Result<(Self, Plan<G>), TrainError> {
        let state = resumed.unwrap_or_default();
        let starts = settings.play.starts::<G>(settings.rules.book().of::<G>()?, setup)?;
        let mut plan = plan(settings, state.plies, Arc::clone(&starts), setup)?;

        let starts = with_random_plies(starts, settings.play.opening_plies);
        let games = settings.play.first_games(&starts, Stream::FirstGames.of(setup.seed), setup)?;
        let table = |(number, game)| {
            let side = state.spared.get(number).and_then(|side: &u8| side.checked_sub(1));
            let spared = side.and_then(|side| Side::BOTH.get(usize::from(side))).copied();
            Table { number, game, spared }
        };
        let tables = setup.ranks.share(settings.play.n_env).zip(games).map(table).collect();
        let mut window = Window::default();
        for records in setup.resumed_replay() {
            window.push::<G::Sample>(Arc::clone(records), settings.learn.window);
            plan.saving.replay_bytes =
                plan.saving.replay_bytes.saturating_sub(records.len() as u64);
        }
        let settings = settings.clone();
        Ok((Zero { settings, starts, tables, window, state, ranks: setup.ranks }, plan))
    }

    fn round(&mut self, run: &mut Run) -> Result<Option<Report>, TrainError> {
        let Zero { settings, starts, tables, window, state, ranks } = self;
        let Run { round: update, seed, .. } = *run;
        let seed = |stream: Stream| stream.of(seed).child(update as u64);
        let started = Instant::now();

        // Self-play: `steps` plies of each game, by the average of the weights.
        let net =
            (run.player(), if run.player().device().is_cuda() { GROUPS_ON_A_CARD } else { 1 });
        let played = actor::play(tables, starts, net, settings, seed(Stream::SelfPlay), &run.stop);
        let stops = ranks.agree_to_stop(&run.stop);
        let Some(played) = played.filter(|_| !stops) else { return Ok(None) };
        window.push::<G::Sample>(ranks.concat(played.records).into(), settings.learn.window);
        let rollout_s = started.elapsed().as_secs_f64();

        // Learning: the search's policies and the games' returns, on a draw from the window.
        let done = run.length.schedule.done(state.plies);
        let schedule = (settings.optimizer.step(done), settings.optimizer.trained(state.plies));
        let random = &mut seed(Stream::Samples).random();
        let learned = learn::learn::<G>(run, window, settings, schedule, random)?;
        let Some(learned) = learned else { return Ok(None) };

        run.advance(settings.play.plies_per_update());
        run.update_average();
        state.plies = run.samples;
        let checks = ranks.sum(played.checks.map(f64::from));
        state.checks = [0, 1].map(|count| state.checks[count] + checks[count] as u32);
        played.shown.iter().for_each(|(game, resigned)| run.show_game(game, *resigned));
        let stats = UpdateStats {
            plies: state.plies,
            rollout_s,
            optimise_s: started.elapsed().as_secs_f64() - rollout_s,
            schedule,
            window: window.samples(),
            learned,
            endings: played.endings.of_all(G::SPEC, *ranks),
        };
        Ok(Some(stats.report(G::SPEC, settings, &mut state.checks)))
    }

    fn snapshot(&self) -> Snapshot<State> {
        let spared = |table: &Table<G>| table.spared.map_or(0, |side| 1 + side.index() as u8);
        let spared = self.ranks.concat(self.tables.iter().map(spared).collect());
        Snapshot {
            games: game_lines(self.tables.iter().map(|table| &table.game), self.ranks),
            replay: self.window.records().cloned().collect(),
            ..Snapshot::of(State { spared, ..self.state.clone() })
        }
    }
}

/// Checks that the run fits in memory, and plans it from `plies` on.
fn plan<G: Searchable>(
    settings: &mut Settings,
    plies: u64,
    starts: Arc<[G]>,
    setup: &mut Setup,
) -> Result<Plan<G>, TrainError> {
    let [new, learned] = settings.samples_per_update();
    let Settings { play, search, optimizer, learn, evaluation, progress, .. } = settings;
    let update = play.plies_per_update() as f64;
    let full = new as f64 / update;
    let moves = G::new(starts[0].rules()).legal_moves().len();
    let sample_bytes =
        Ply::size::<G::Sample>(moves) as f64 + size_of::<Ply>() as f64 * (1.0 / full - 1.0);
    let window_bytes = (learn.window as f64 + new as f64) * sample_bytes;
    let tree_bytes = ((1 + search.sims.max(search.fast_sims)) * moves) as f64 * BYTES_PER_NODE;
    let games = play.n_env.div_ceil(setup.ranks.size) as f64;
    let batch = learn.batch_size.min(learned).div_ceil(setup.ranks.size);
    // A checkpoint that is being written holds the window once more.
    let data_bytes = 2.0 * window_bytes + games * (BYTES_PER_GAME + tree_bytes);
    let need = MemoryNeed { config: &setup.net, training_batch: batch, other_nets: 2, data_bytes };
    let flags = "--blocks or --filters for the net, --batch-size for the pass, or --window, --n-env, --steps or --sims for the positions";
    check_memory(&setup.device, need, flags)?;

    let work = Workload {
        done: plies,
        inferred: 1.0 + full * search.sims as f64 + (1.0 - full) * search.fast_sims as f64,
        trained: learned as f64 / update,
        batch,
        ..Workload::default()
    };
    let planner = Planner { play, optimizer, evaluation, progress };
    let mut plan = planner.plan(work, starts, Stream::Evaluation.of(setup.seed), setup)?;
    plan.saving.replay_bytes = window_bytes as u64;
    Ok(plan)
}
