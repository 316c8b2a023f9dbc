//! How long a player takes over a move.

use std::time::Instant;

use serde::Serialize;
use xqrl_games::{Game, Random, Seed};
use xqrl_search::{AlphaBetaSpec, Assessment, Limits, Orders, Player, Turn, consult};

use crate::{Contestant, PlayerError, Result, Searchable};

/// The games that the positions come from: random plies, then those of a shallow search.
const RANDOM_PLIES: usize = 3;
const SEARCHED_PLIES: std::ops::Range<usize> = 14..30;
const SHALLOW: u32 = 2;

/// Seconds for one move.
#[derive(Clone, Copy, Debug, Serialize)]
pub struct MoveTimes {
    positions: usize,
    median_s: f64,
    longest_s: f64,
    nodes_per_s: f64,
}

/// Times `positions` mid-game positions, at least one, in none of which a shallow search sees the end.
pub fn time_moves<G: Searchable>(
    contestant: &Contestant<G>,
    positions: usize,
    seed: Seed,
) -> Result<MoveTimes> {
    let limits = Limits { depth: Some(SHALLOW), ..Limits::default() };
    let mut guide = G::alpha_beta(&AlphaBetaSpec::plain(limits))?.player()?;
    let mut player = contestant.player()?;
    let random = &mut seed.random();
    let orders = &Orders::default();
    let undecided = |plies| undecided_after(&mut *guide, plies, random);
    let games: Vec<G> = SEARCHED_PLIES.cycle().filter_map(undecided).take(positions).collect();
    let mut times = Vec::new();
    let mut nodes = 0;
    for mut game in games {
        player.new_game(0);
        let started = Instant::now();
        let turn = &mut Turn { game: &mut game, seat: 0, random, orders };
        let opinion = consult(&mut *player, turn, Orders::default());
        let opinion =
            opinion.map_err(|forfeit| PlayerError::Spec(format!("the player {forfeit}")))?;
        times.push(started.elapsed().as_secs_f64());
        nodes += opinion.progress.map_or(0, |progress| progress.nodes);
    }
    times.sort_by(f64::total_cmp);
    let median_s = f64::midpoint(times[(positions - 1) / 2], times[positions / 2]);
    let nodes_per_s = nodes as f64 / times.iter().sum::<f64>();
    Ok(MoveTimes { positions, median_s, longest_s: times[positions - 1], nodes_per_s })
}

fn undecided_after<G: Game>(
    guide: &mut dyn Player<G>,
    plies: usize,
    random: &mut Random,
) -> Option<G> {
    let mut game = G::new(G::Rules::default());
    let orders = &Orders::default();
    game.play_randomly(RANDOM_PLIES, random);
    for _ in 0..=plies {
        let turn = &mut Turn { game: &mut game, seat: 0, random, orders };
        let opinion = consult(guide, turn, Orders::default()).ok()?;
        game.play(opinion.mv);
        if game.outcome().is_some() || !matches!(opinion.progress?.score?, Assessment::Points(_)) {
            return None;
        }
    }
    game.undo().map(|_| game)
}
