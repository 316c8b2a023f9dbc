//! Measuring the net by playing, since a loss says little about strength.
//!
//! The rating is in Elo above the net that the run started from, or else above `greedy`. So that
//! it keeps rising once that is always beaten, the net also plays an *anchor*: an earlier net that
//! keeps the rating it had then.

use std::sync::Arc;

use xqrl_arena::{Contestant, Match, MatchOptions, Openings, Rating, Score, Searchable};
use xqrl_games::Seed;
use xqrl_net::{Device, JointPolicyValueNet};

use super::{PastNet, Run, is_due};
use crate::settings::{BestBy, EvaluationSettings};
use crate::{TrainError, prepare_player};

/// Random plies before each pair of games; two nets that play their top moves need them to vary.
const OPENING_PLIES: u32 = 4;
/// The anchor is replaced by a net that takes this share of the points from it.
const OUTGROWN: f64 = 0.75;

/// The games that an algorithm wants its net measured by.
pub(crate) struct Evaluation<G> {
    pub settings: EvaluationSettings,
    /// Where games start.
    pub starts: Arc<[G]>,
    pub seed: Seed,
}

/// The run's own nets that ratings count from.
#[derive(Default)]
pub(crate) struct Baselines {
    /// The trained net that the run began with.
    pub start: Option<PastNet>,
    pub(super) anchor: Option<Anchor>,
}

pub(super) struct Anchor {
    pub past: PastNet,
    pub elo: f64,
}

/// An [`Evaluation`] that is ready to be played.
pub(super) struct Opponents<'a, G> {
    evaluation: &'a Evaluation<G>,
    openings: Openings<G>,
    /// `--eval-opponent`, which has no rating and so no part in the net's.
    named: Option<Contestant<G>>,
}

/// The results of an evaluation.
#[derive(Clone, Copy, Debug)]
pub(super) struct Strength {
    random: Score,
    greedy: Score,
    start: Option<Score>,
    anchor: Option<Score>,
    opponent: Option<Score>,
    pub rating: Rating,
}

impl<G> Evaluation<G> {
    /// What the user should know about these settings.
    pub(super) fn note(&self) -> Option<String> {
        let has_no_best =
            self.settings.eval_every == 0 && self.settings.best_by == BestBy::Strength;
        let note = "with --eval-every 0 no checkpoint is the best, unless --best-by is loss";
        has_no_best.then(|| note.to_owned())
    }
}

impl<'a, G: Searchable> Opponents<'a, G> {
    /// Also starts `--eval-opponent` once, so that a mistake shows before any training.
    pub fn load(evaluation: &'a Evaluation<G>, device: &Device) -> Result<Self, TrainError> {
        let Evaluation { settings, starts, .. } = evaluation;
        let named = match settings.eval_opponent.as_str() {
            "" => None,
            name => Some(prepare_player::<G>(&name.parse()?, device)?),
        };
        named.as_ref().map(Contestant::player).transpose()?;
        let has_enough_starts =
            2 * starts.len() >= settings.eval_games as usize && starts.len() > 1;
        let random_plies = if has_enough_starts { 0 } else { OPENING_PLIES };
        let openings = Openings { starts: starts.to_vec(), random_plies };
        Ok(Opponents { evaluation, openings, named })
    }

    /// Whether there are games after this round.
    pub fn is_due(&self, round: i64, is_last: bool) -> bool {
        let every = self.evaluation.settings.eval_every;
        is_due(every, round) || is_last && every > 0
    }

    /// Plays the games on the first rank. Only a periodic evaluation moves the anchor, so that
    /// where a run was stopped leaves no trace in it.
    pub fn evaluate(&self, run: &mut Run) -> Option<Strength> {
        let strength = run.ranks.is_first().then(|| self.play(run))??;
        if self.is_due(run.round, false) && strength.outgrows_anchor() {
            run.baselines.anchor =
                Some(Anchor { past: run.to_past_net(), elo: strength.rating.elo });
        }
        Some(strength)
    }

    /// Plays the policy's top move against each opponent.
    fn play(&self, run: &Run) -> Option<Strength> {
        let player = |net: &JointPolicyValueNet| Contestant::policy(Arc::new(net.clone()), 0.0);
        let own = player(run.player());
        let Evaluation { settings, seed, .. } = self.evaluation;
        let seed = seed.child(run.round as u64);
        let against = |opponent: &Contestant<G>| {
            let options = MatchOptions::new(settings.eval_games, seed, run.stop.flag().into());
            let games = Match { players: [&own, opponent], openings: &self.openings, options };
            // Hours of training must not end because an outside engine will not start.
            let warn = |error| tracing::warn!("going on without that opponent: {error}");
            Some(games.play_out().map_err(warn).ok()?.score)
        };
        let Baselines { start, anchor } = &run.baselines;
        let random = against(&Contestant::random())?;
        let greedy = against(&Contestant::greedy())?;
        let start = start.as_ref().and_then(|start| against(&player(&start.net)));
        let anchor = anchor
            .as_ref()
            .and_then(|Anchor { past, elo }| Some((*elo, against(&player(&past.net))?)));
        let rated: Vec<_> = [(0.0, start.unwrap_or(greedy))].into_iter().chain(anchor).collect();
        Some(Strength {
            random,
            greedy,
            start,
            anchor: anchor.map(|(_, score)| score),
            opponent: self.named.as_ref().and_then(against),
            rating: Rating::against(&rated),
        })
    }
}

impl Strength {
    /// Each opponent that was played, by its name in the log and the metrics.
    pub fn scores(&self) -> impl Iterator<Item = (&'static str, Score)> {
        let scores = [
            ("random", Some(self.random)),
            ("greedy", Some(self.greedy)),
            ("start", self.start),
            ("anchor", self.anchor),
            ("opponent", self.opponent),
        ];
        scores.into_iter().filter_map(|(name, score)| Some((name, score?)))
    }

    /// Whether the net beats the start by more than luck would explain.
    pub fn beats_start(&self) -> bool {
        self.start.is_some_and(|score| score.elo().low > 0.0)
    }

    /// Whether the net should become the anchor. Until there is one, the start serves as it.
    fn outgrows_anchor(&self) -> bool {
        self.anchor.or(self.start).is_none_or(|score| score.share() >= OUTGROWN)
    }
}
