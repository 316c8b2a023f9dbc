//! A run's place on the ladder. The clock decides when and for how long it plays, so nothing
//! else in the run may depend on it.

use std::sync::Arc;
use std::time::{Duration, Instant};

use serde::{Deserialize, Serialize};
use tracing::{info, warn};
use xqrl_arena::jobs::OpeningOptions;
use xqrl_arena::{Contestant, MatchOptions, Openings, Placement, PlayerError, Rating, Searchable};
use xqrl_games::Seed;
use xqrl_net::JointPolicyValueNet;
use xqrl_run::{Row, Stop, row};

use super::Run;

const MOST_GAMES: u32 = 400;
/// The next rating comes when the run is a fifth older, but within this range of seconds.
const INTERVAL: (f64, f64) = (20.0, 900.0);
/// The shares of the run's `rating_share` that may be used up before its end, and at it.
const ALLOWANCE: (f64, f64) = (0.45, 0.9);
/// Far from the algorithms' branches of a run's seed.
const STREAM: u64 = u64::MAX;

/// The ratings so far.
#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
pub(super) struct Ratings {
    spent_s: f64,
    newest_s: f64,
    newest: Option<f64>,
}

impl Run {
    /// Rates the net if that is due, logs it, and returns its metrics.
    pub(super) fn rate<G: Searchable>(&mut self, is_last: bool) -> Row {
        let Ratings { spent_s, newest_s, newest } = self.state.ratings;
        let now = self.elapsed();
        let share = self.rating_share * if is_last { ALLOWANCE.1 } else { ALLOWANCE.0 };
        let mut seconds = share * now - spent_s;
        seconds = self.time_limit.map_or(seconds, |limit| seconds.min(share * limit.as_secs_f64()));
        if let Some(budget) = self.length.budget {
            // The rest is for the last save.
            seconds = seconds.min(0.9 * (budget.deadline_s - now));
        }
        let interval = (newest_s / 5.0).clamp(INTERVAL.0, INTERVAL.1);
        let is_due = seconds > 0.0 && now - newest_s >= interval;
        if !(is_due || is_last) || share == 0.0 || !self.ranks.is_first() {
            return Row::new();
        }
        let guess = newest.or((!self.state.has_start).then_some(0.0));
        let deadline = Instant::now() + Duration::from_secs_f64(seconds.max(0.0));
        let seed = self.seed.child(STREAM).child(self.samples);
        let placed = place::<G>(self.player(), guess, Some(deadline), seed, &self.stop);
        let warn = |error: &PlayerError| warn!("going on without a rating: {error}");
        let Ok(Some(Rating { elo, margin, score })) = placed.inspect_err(warn) else {
            return Row::new();
        };

        let took = self.elapsed() - now;
        self.state.ratings = Ratings { spent_s: spent_s + took, newest_s: now, newest: Some(elo) };
        let games = score.games();
        info!("ladder rating {elo:.0} ± {margin:.0} Elo, from {games} games in {took:.1} s");
        row! {
            "ladder_elo": elo,
            "ladder_elo_low": elo - margin,
            "ladder_elo_high": elo + margin,
            "ladder_games": games,
            "ladder_s": took,
        }
    }
}

/// Rates a net's top move, under the rules and from the openings that the ladder was measured with.
pub(crate) fn place<G: Searchable>(
    net: &JointPolicyValueNet,
    guess: Option<f64>,
    deadline: Option<Instant>,
    seed: Seed,
    stop: &Stop,
) -> Result<Option<Rating>, PlayerError> {
    let player = &Contestant::<G>::policy(Arc::new(net.clone()), 0.0);
    let openings = &Openings::random(G::Rules::default(), OpeningOptions::DEFAULT_RANDOM_PLIES);
    let options = MatchOptions::new(MOST_GAMES, seed, stop.flag().into());
    Placement { player, guess, deadline, openings, options }.play(|_, _| Ok(()))
}
