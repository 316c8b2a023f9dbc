//! Measuring the net by playing, since PPO's loss says nothing about strength.
//!
//! The rating is in Elo above the net that the run started from, or else above `greedy`. So that
//! it keeps rising once that is always beaten, the net also plays an *anchor*: an earlier net that
//! keeps the rating it had then.

use std::sync::Arc;

use xqrl_env::{Encodable, Evaluator};
use xqrl_games::{Game, Seed};
use xqrl_net::JointPolicyValueNet;
use xqrl_search::{Cancel, Contestant, Match, Openings, PlayerError, Score, performance_rating};

use super::pool::PastNet;

/// Random plies before each pair of games; two nets that play their top moves need them to vary.
const OPENING_PLIES: u32 = 4;
/// The anchor is replaced by a net that takes this share of the points from it.
const OUTGROWN: f64 = 0.75;

pub(super) struct Anchor {
    pub past: PastNet,
    pub elo: f64,
}

/// The results of an evaluation.
#[derive(Clone, Copy, Debug)]
pub(super) struct Strength {
    pub random: Score,
    pub greedy: Score,
    pub start: Option<Score>,
    pub anchor: Option<Score>,
    /// Against `--eval-opponent`, which has no rating and so no part in `elo`.
    pub opponent: Option<Score>,
    pub elo: f64,
}

/// The games of an evaluation.
pub(super) struct Trial<'a, G: Game> {
    pub start: Option<&'a JointPolicyValueNet>,
    pub anchor: Option<&'a Anchor>,
    pub opponent: Option<&'a Contestant<G>>,
    pub games: u32,
    /// Those of the run's own games.
    pub starts: &'a [G],
    pub seed: Seed,
    pub cancel: Cancel,
}

impl<G: Encodable> Trial<'_, G> {
    /// Plays the policy's top move against each opponent; `None` if cancelled.
    pub fn measure(&self, net: &JointPolicyValueNet) -> Option<Strength> {
        let player = |net: &JointPolicyValueNet| {
            Contestant::policy(Arc::new(net.clone()) as Arc<dyn Evaluator<G>>, 0.0)
        };
        let has_enough_starts =
            2 * self.starts.len() >= self.games as usize && self.starts.len() > 1;
        let random_plies = if has_enough_starts { 0 } else { OPENING_PLIES };
        let (own, openings) =
            (player(net), Openings { starts: self.starts.to_vec(), random_plies });
        let against = |opponent: &Contestant<G>| {
            let Trial { games, seed, .. } = *self;
            let games = Match {
                players: [&own, opponent],
                games,
                openings: &openings,
                seed,
                concurrency: 0,
                cancel: self.cancel.clone(),
            };
            // Hours of training must not end because an outside engine will not start.
            let warn =
                |error: PlayerError| tracing::warn!("going on without that opponent: {error}");
            Some(games.play_out().map_err(warn).ok()?.score)
        };
        let (random, greedy) = (against(&Contestant::random())?, against(&Contestant::greedy())?);
        let start = self.start.and_then(|start| against(&player(start)));
        let anchor =
            self.anchor.and_then(|anchor| Some((anchor.elo, against(&player(&anchor.past.net))?)));
        let rated: Vec<_> = [(0.0, start.unwrap_or(greedy))].into_iter().chain(anchor).collect();
        let (anchor, opponent) = (anchor.map(|(_, score)| score), self.opponent.and_then(against));
        let elo = performance_rating(&rated);
        let strength = Strength { random, greedy, start, anchor, opponent, elo };
        (!self.cancel.is_requested()).then_some(strength)
    }
}

impl Strength {
    /// Whether the net should become the anchor. Until there is one, the start serves as it.
    pub fn outgrows_anchor(&self) -> bool {
        self.anchor.or(self.start).is_none_or(|score| score.share() >= OUTGROWN)
    }

    /// Whether the net beats the start by more than luck would explain.
    pub fn beats_start(&self) -> bool {
        self.start.is_some_and(|score| score.elo().low > 0.0)
    }
}
