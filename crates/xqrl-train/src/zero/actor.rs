//! Self-play with search. Each game goes at its own pace, and all share the net's batches.

use rand::RngExt;
use rand::seq::SliceRandom;
use rayon::prelude::*;
use xqrl_env::{Evaluator, SHOWN_GAMES, draw_start, pipeline};
use xqrl_games::{Game, Random, Seed, Side};
use xqrl_run::Stop;
use xqrl_run::logging::progress_bar;
use xqrl_search::{GumbelSearch, Improvement};

use super::settings::Settings;
use super::window::Ply;
use crate::self_play::Endings;

/// A game in progress.
pub(super) struct Table<G> {
    /// Among the run's `n_env`.
    pub number: usize,
    pub game: G,
    /// The side that would have resigned, if the game is being played out.
    pub spared: Option<Side>,
}

/// What an update's games gave.
pub(super) struct Played<G> {
    /// For the window.
    pub records: Vec<u8>,
    pub endings: Endings,
    /// Games that were played out, and those of them that the spared side did not lose.
    pub checks: [u32; 2],
    /// Some finished games, each with the side that resigned it.
    pub shown: Vec<(G, Option<Side>)>,
}

/// One game's part of an update.
struct Actor<'a, G: Game> {
    table: &'a mut Table<G>,
    settings: &'a Settings,
    starts: &'a [G],
    random: Random,
    /// For each ply that is left, from the last, whether it gets a full search.
    is_full: Vec<bool>,
    search: Option<GumbelSearch<G>>,
    played: Played<G>,
}

/// Plays `steps` plies at every table, in `groups` that each fill their own batches; `None` if
/// asked to stop first.
pub(super) fn play<G: Game>(
    tables: &mut [Table<G>],
    starts: &[G],
    (net, groups): (&impl Evaluator<G>, usize),
    settings: &Settings,
    seed: Seed,
    stop: &Stop,
) -> Option<Played<G>> {
    let bar = progress_bar("self-play", settings.play.steps as u64);
    let played = pipeline(tables.chunks_mut(tables.len().div_ceil(groups)), |index, tables| {
        let mut actors: Vec<_> =
            tables.iter_mut().map(|table| Actor::new(table, starts, settings, seed)).collect();
        loop {
            let leaves: Vec<_> = actors.par_iter_mut().filter_map(Actor::gather).collect();
            if stop.is_requested() {
                return None;
            }
            if leaves.is_empty() {
                return actors.into_iter().map(|actor| actor.played).reduce(Played::join);
            }
            let waiting = actors.iter_mut().filter_map(|actor| actor.search.as_mut());
            for (search, evaluation) in waiting.zip(net.evaluate(&leaves)) {
                search.apply(evaluation, net.win_value());
            }
            if index == 0 {
                bar.set_position((settings.play.steps - actors[0].is_full.len()) as u64);
            }
        }
    });
    played.into_iter().reduce(|all, next| Some(all?.join(next?)))?
}

impl<'a, G: Game> Actor<'a, G> {
    fn new(table: &'a mut Table<G>, starts: &'a [G], settings: &'a Settings, seed: Seed) -> Self {
        let mut random = seed.child(table.number as u64).random();
        // The same number in each game, so that all finish together and the batches stay full.
        let mut is_full: Vec<_> =
            (0..settings.play.steps).map(|step| step < settings.full_steps()).collect();
        is_full.shuffle(&mut random);
        let played = Played {
            records: Vec::new(),
            endings: Endings::default(),
            checks: [0; 2],
            shown: Vec::new(),
        };
        Actor { table, settings, starts, random, is_full, search: None, played }
    }

    /// Plays on until a search needs the net; `None` after the last ply.
    fn gather(&mut self) -> Option<G::Sample> {
        loop {
            let is_full = *self.is_full.last()?;
            let search = self.search.get_or_insert_with(|| {
                let spec = self.settings.search.spec(is_full);
                GumbelSearch::new(self.table.game.clone(), spec, &mut self.random)
            });
            if let Some(leaf) = search.gather() {
                return Some(leaf);
            }
            let improvement = search.finish();
            self.search = None;
            self.is_full.pop();
            self.step(improvement, is_full);
        }
    }

    /// Makes the move or resigns, records that, and starts a new game if this one stops.
    fn step(&mut self, Improvement { slot, evaluation }: Improvement, is_full: bool) {
        let Settings { play, search, .. } = self.settings;
        let Table { number, game, spared } = self.table;
        let mover = game.side_to_move();
        let sample = game.sample();
        let value = evaluation.value.0.clamp(-1.0, 1.0);
        let mut resigned = None;
        if is_full && spared.is_none() && f64::from(value) < search.resign_value {
            match self.random.random_bool(search.resign_check_share) {
                true => *spared = Some(mover),
                false => resigned = Some(mover),
            }
        }
        if resigned.is_none() {
            game.play(game.legal_moves()[slot]);
        }

        let Played { records, endings, checks, shown } = &mut self.played;
        let stop = if let Some(outcome) = game.outcome() {
            endings.add(outcome.ending);
            Some((outcome.value_for(mover).0 + 1.0) as u8)
        } else if resigned.is_some() {
            endings.resigned += 1;
            Some(0)
        } else if play.max_game_plies > 0 && game.moves().len() >= play.max_game_plies {
            endings.truncated += 1;
            Some(Ply::NO_RESULT)
        } else {
            None
        };
        let ply = Ply {
            game: *number as u32,
            value,
            moves: if is_full { evaluation.policy.len() as u16 } else { 0 },
            is_last: stop.is_some().into(),
            result: stop.unwrap_or(Ply::NO_RESULT),
        };
        ply.write(&sample, &evaluation.policy, records);

        if stop.is_some() {
            let winner = game.outcome().and_then(|outcome| outcome.winner);
            checks[0] += u32::from(spared.is_some());
            checks[1] += u32::from(spared.is_some_and(|side| winner != Some(!side)));
            let finished = std::mem::replace(game, draw_start(self.starts, &mut self.random));
            shown.extend((*number < SHOWN_GAMES).then_some((finished, resigned)));
            *spared = None;
        }
    }
}

impl<G> Played<G> {
    fn join(mut self, other: Played<G>) -> Played<G> {
        self.records.extend(other.records);
        self.endings += other.endings;
        self.checks = [0, 1].map(|count| self.checks[count] + other.checks[count]);
        self.shown.extend(other.shown);
        self
    }
}
