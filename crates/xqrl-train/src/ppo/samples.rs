//! From a rollout to the samples that an update learns from.

use rand::seq::SliceRandom;
use xqrl_games::{Seed, Symmetry};

use super::gae::lambda_returns;
use super::rollout::{Chooser, Ply};
use super::settings::LearnSettings;
use crate::ranks::Ranks;

/// A ply with its targets.
#[derive(Clone, Copy, Debug)]
pub(super) struct Target<S> {
    pub sample: S,
    /// The one that the net saw it through, or the ratio would not start at 1.
    pub symmetry: Symmetry,
    pub slot: u16,
    /// False if it teaches the value but not the policy, as a random move does.
    pub is_on_policy: bool,
    pub old_log_probability: f32,
    pub old_value: f32,
    pub advantage: f32,
    pub value_target: f32,
    /// How much it counts for the policy's terms, and for the value; each has a mean of 1.
    pub policy_weight: f32,
    pub value_weight: f32,
}

/// A mean and a standard deviation.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(super) struct Spread {
    pub mean: f64,
    pub deviation: f64,
}

impl Spread {
    /// Of the values of all ranks.
    fn of(values: impl ExactSizeIterator<Item = f32> + Clone, ranks: Ranks) -> Spread {
        let [count, sum] = ranks.sum([values.len() as f64, values.clone().map(f64::from).sum()]);
        let mean = sum / count.max(1.0);
        let [squares] = ranks.sum([values.map(|value| (f64::from(value) - mean).powi(2)).sum()]);
        let variance = squares / count.max(1.0);
        Spread { mean, deviation: variance.sqrt() }
    }
}

/// The learner's plies, before any are filtered out.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct GaeStats {
    pub advantage: Spread,
    pub returns: Spread,
    pub value_mean: f64,
    /// The share of the returns' variance that the values foresaw.
    pub explained_variance: f64,
}

/// Keeps the learner's plies with the largest |advantage|, with the advantages standardised,
/// and some of the others for the value. Each rank keeps that share of its own plies.
pub(super) fn prepare<S: Copy>(
    trajectories: Vec<Vec<Ply<S>>>,
    settings: &LearnSettings,
    value_scale: f32,
    ranks: Ranks,
    seed: Seed,
) -> (Vec<Target<S>>, GaeStats) {
    let limit = if settings.clip_returns { value_scale } else { f32::INFINITY };
    let mut targets = Vec::with_capacity(trajectories.iter().map(Vec::len).sum());
    for plies in trajectories {
        let credits: Vec<_> = plies.iter().map(|ply| ply.credit).collect();
        let returns = lambda_returns(&credits, settings.gamma as f32, settings.gae_lambda as f32);
        targets.extend(plies.into_iter().zip(returns).filter_map(|(ply, total)| {
            let old_value = ply.credit.value?.0;
            Some(Target {
                sample: ply.sample,
                symmetry: ply.symmetry,
                slot: ply.slot,
                is_on_policy: ply.chooser == Chooser::Policy,
                old_log_probability: ply.log_probability,
                old_value,
                advantage: total - old_value,
                value_target: total.clamp(-limit, limit),
                policy_weight: 1.0,
                value_weight: 1.0,
            })
        }));
    }
    let advantage = Spread::of(targets.iter().map(|target| target.advantage), ranks);
    let returns =
        Spread::of(targets.iter().map(|target| target.advantage + target.old_value), ranks);
    let unexplained = (advantage.deviation / returns.deviation.max(1e-8)).powi(2);
    let value_mean = returns.mean - advantage.mean;

    // Before filtering: an offset in the values shifts every advantage, and would decide what is kept.
    for target in &mut targets {
        target.advantage =
            ((f64::from(target.advantage) - advantage.mean) / (advantage.deviation + 1e-8)) as f32;
    }
    let kept = (targets.len() as f64 * settings.advantage_keep).ceil() as usize;
    if kept < targets.len() {
        targets
            .select_nth_unstable_by(kept, |a, b| b.advantage.abs().total_cmp(&a.advantage.abs()));
        keep_for_value(&mut targets, kept, settings.value_keep, seed);
    }
    (targets, GaeStats { advantage, returns, value_mean, explained_variance: 1.0 - unexplained })
}

/// Of the targets after the first `kept`, keeps a random `share` that stands for them all.
fn keep_for_value<S>(targets: &mut Vec<Target<S>>, kept: usize, share: f64, seed: Seed) {
    let (total, others) = (targets.len(), targets.len() - kept);
    let drawn = (others as f64 * share).ceil() as usize;
    targets[kept..].shuffle(&mut seed.random());
    targets.truncate(kept + drawn);
    if drawn == 0 {
        return;
    }
    let len = targets.len() as f32;
    let (both, value_only) = targets.split_at_mut(kept);
    for target in both {
        target.policy_weight = len / kept as f32;
        target.value_weight = len / total as f32;
    }
    for target in value_only {
        target.policy_weight = 0.0;
        target.value_weight = len / total as f32 * others as f32 / drawn as f32;
    }
}

#[cfg(test)]
mod tests {
    use xqrl_games::MoverValue;

    use super::*;
    use crate::ppo::gae::{Credit, Next};
    use crate::ppo::settings::Settings;

    #[test]
    fn the_learners_largest_advantages_are_kept_and_standardised() {
        let ply = |reward: f32, chooser| {
            let value = (chooser != Chooser::PastNet).then_some(MoverValue(0.0));
            Ply {
                sample: reward,
                symmetry: Symmetry::IDENTITY,
                slot: 0,
                chooser,
                log_probability: 0.0,
                credit: Credit { reward, value, next: Next::Terminal },
            }
        };
        let (policy, chance) = (Chooser::Policy, Chooser::Chance);
        let plies = vec![
            ply(1.0, policy),
            ply(-7.0, chance),
            ply(50.0, Chooser::PastNet),
            ply(7.0, policy),
            ply(-1.0, policy),
        ];
        let settings =
            Settings::for_test("advantage_keep=0.5 value_keep=0 clip_returns=true").learn;
        let (mut kept, stats) = prepare(vec![plies], &settings, 2.0, Ranks::ALONE, Seed::new(0));
        kept.sort_by(|a, b| a.sample.total_cmp(&b.sample));
        let kept: Vec<_> = kept
            .iter()
            .map(|target| (target.advantage, target.value_target, target.is_on_policy))
            .collect();
        assert_eq!(kept, [(-1.4, -2.0, false), (1.4, 2.0, true)]);
        assert_eq!(
            (stats.advantage, stats.explained_variance),
            (Spread { mean: 0.0, deviation: 5.0 }, 0.0)
        );
    }

    #[test]
    fn the_values_samples_stand_for_all_whatever_the_policy_keeps() {
        // A tenth of the returns are 5, and the rest 0 or 1: the mean is 0.95.
        let ply = |number: usize| Ply {
            sample: (),
            symmetry: Symmetry::IDENTITY,
            slot: 0,
            chooser: Chooser::Policy,
            log_probability: 0.0,
            credit: Credit {
                reward: if number < 1000 { 5.0 } else { (number % 2) as f32 },
                value: Some(MoverValue(0.0)),
                next: Next::Terminal,
            },
        };
        let learned = |flags: &str| {
            let (plies, settings) =
                ((0..10_000).map(ply).collect(), Settings::for_test(flags).learn);
            let (kept, _) = prepare(vec![plies], &settings, 9.0, Ranks::ALONE, Seed::new(0));
            let for_policy = kept.iter().filter(|target| target.policy_weight > 0.0);
            let weights: Vec<_> = for_policy.map(|target| target.policy_weight).collect();
            assert_eq!(weights, [kept.len() as f32 / 1000.0; 1000]);
            let sum: f32 =
                kept.iter().map(|target| target.value_weight * target.value_target).sum();
            (kept.len(), sum / kept.len() as f32)
        };
        assert_eq!(learned("advantage_keep=0.1 value_keep=0"), (1000, 5.0));
        let (samples, mean) = learned("advantage_keep=0.1 value_keep=0.25");
        assert!(samples == 3250 && (mean - 0.95).abs() < 0.03, "{samples} {mean}");
    }
}
