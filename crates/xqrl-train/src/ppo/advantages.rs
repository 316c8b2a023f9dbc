//! From a rollout to the samples that an update learns from.

use rand::seq::SliceRandom;
use xqrl_games::{Seed, Symmetry};

use super::gae::lambda_returns;
use super::rollout::{Actor, Ply};
use super::settings::LearnSettings;
use crate::ranks::Ranks;

/// A ply with its advantage and its return.
#[derive(Clone, Copy, Debug)]
pub(super) struct Experience<S> {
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
pub(super) struct MeanStd {
    pub mean: f64,
    pub std: f64,
}

impl MeanStd {
    /// Of the values of all ranks.
    fn of(values: impl ExactSizeIterator<Item = f32> + Clone, ranks: Ranks) -> MeanStd {
        let [count, sum] = ranks.sum([values.len() as f64, values.clone().map(f64::from).sum()]);
        let mean = sum / count.max(1.0);
        let [squares] = ranks.sum([values.map(|value| (f64::from(value) - mean).powi(2)).sum()]);
        let variance = squares / count.max(1.0);
        MeanStd { mean, std: variance.sqrt() }
    }
}

/// The learner's plies, before any are filtered out.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct GaeStats {
    pub advantage: MeanStd,
    pub returns: MeanStd,
    pub value_mean: f64,
    /// The share of the returns' variance that the values foresaw.
    pub explained_variance: f64,
}

/// Keeps the learner's plies with the largest |advantage|, with the advantages standardised,
/// and some of the others for the value. Each rank keeps that share of its own plies.
pub(super) fn estimate<S: Copy>(
    trajectories: Vec<Vec<Ply<S>>>,
    settings: &LearnSettings,
    value_scale: f32,
    ranks: Ranks,
    seed: Seed,
) -> (Vec<Experience<S>>, GaeStats) {
    let limit = if settings.clip_returns { value_scale } else { f32::INFINITY };
    let mut samples = Vec::with_capacity(trajectories.iter().map(Vec::len).sum());
    for plies in trajectories {
        let steps: Vec<_> = plies.iter().map(|ply| ply.step).collect();
        let returns = lambda_returns(&steps, settings.gamma as f32, settings.gae_lambda as f32);
        samples.extend(plies.into_iter().zip(returns).filter_map(|(ply, total)| {
            let old_value = ply.step.value?.0;
            Some(Experience {
                sample: ply.sample,
                symmetry: ply.symmetry,
                slot: ply.slot,
                is_on_policy: ply.actor == Actor::Policy,
                old_log_probability: ply.log_probability,
                old_value,
                advantage: total - old_value,
                value_target: total.clamp(-limit, limit),
                policy_weight: 1.0,
                value_weight: 1.0,
            })
        }));
    }
    let advantage = MeanStd::of(samples.iter().map(|sample| sample.advantage), ranks);
    let returns =
        MeanStd::of(samples.iter().map(|sample| sample.advantage + sample.old_value), ranks);
    let unexplained = (advantage.std / returns.std.max(1e-8)).powi(2);
    let value_mean = returns.mean - advantage.mean;

    // Before filtering: an offset in the values shifts every advantage, and would decide what is kept.
    for sample in &mut samples {
        sample.advantage =
            ((f64::from(sample.advantage) - advantage.mean) / (advantage.std + 1e-8)) as f32;
    }
    let kept = (samples.len() as f64 * settings.advantage_keep).ceil() as usize;
    if kept < samples.len() {
        samples
            .select_nth_unstable_by(kept, |a, b| b.advantage.abs().total_cmp(&a.advantage.abs()));
        keep_for_value(&mut samples, kept, settings.value_keep, seed);
    }
    (samples, GaeStats { advantage, returns, value_mean, explained_variance: 1.0 - unexplained })
}

/// Of the samples after the first `kept`, keeps a random `share` that stands for them all.
fn keep_for_value<S>(samples: &mut Vec<Experience<S>>, kept: usize, share: f64, seed: Seed) {
    let total = samples.len();
    let others = total - kept;
    let drawn = (others as f64 * share).ceil() as usize;
    samples[kept..].shuffle(&mut seed.random());
    samples.truncate(kept + drawn);
    if drawn == 0 {
        return;
    }
    let len = samples.len() as f32;
    let (both, value_only) = samples.split_at_mut(kept);
    for sample in both {
        sample.policy_weight = len / kept as f32;
        sample.value_weight = len / total as f32;
    }
    for sample in value_only {
        sample.policy_weight = 0.0;
        sample.value_weight = len / total as f32 * others as f32 / drawn as f32;
    }
}

#[cfg(test)]
mod tests {
    use xqrl_games::MoverValue;

    use super::*;
    use crate::ppo::gae::{Next, Step};
    use crate::ppo::tests::settings;

    /// A ply that ends its game.
    fn ply(actor: Actor, reward: f32, value: f32) -> Ply<f32> {
        let value = (actor != Actor::PastNet).then_some(MoverValue(value));
        let step = Step { reward, value, next: Next::Terminal };
        let symmetry = Symmetry::IDENTITY;
        Ply { sample: reward, symmetry, slot: 0, actor, log_probability: 0.0, step }
    }

    #[test]
    fn the_learners_largest_advantages_are_kept_and_standardised() {
        let actors = [Actor::Policy, Actor::Random, Actor::PastNet, Actor::Policy, Actor::Policy];
        let plies = actors.into_iter().zip([1.0, -7.0, 50.0, 7.0, -1.0]);
        let plies = plies.map(|(actor, reward)| ply(actor, reward, 0.0)).collect();
        let settings = settings("advantage_keep=0.5 value_keep=0 clip_returns=true").learn;
        let (mut kept, stats) = estimate(vec![plies], &settings, 2.0, Ranks::ALONE, Seed::new(0));
        kept.sort_by(|a, b| a.sample.total_cmp(&b.sample));
        let kept = kept.iter().map(|ply| (ply.advantage, ply.value_target, ply.is_on_policy));
        assert_eq!(kept.collect::<Vec<_>>(), [(-1.4, -2.0, false), (1.4, 2.0, true)]);
        assert_eq!(stats.advantage, MeanStd { mean: 0.0, std: 5.0 });
        assert_eq!(stats.explained_variance, 0.0);
    }

    #[test]
    fn the_advantage_is_the_return_less_the_value_and_the_value_learns_the_return() {
        let plies = vec![vec![ply(Actor::Policy, 1.0, 0.5), ply(Actor::Policy, 1.0, -0.5)]];
        let settings = settings("advantage_keep=1").learn;
        let (samples, _) = estimate(plies, &settings, 9.0, Ranks::ALONE, Seed::new(0));
        let learned: Vec<_> = samples.iter().map(|ply| (ply.advantage, ply.value_target)).collect();
        assert_eq!(learned, [(-1.0, 1.0), (1.0, 1.0)]);
    }

    #[test]
    fn the_values_samples_stand_for_all_whatever_the_policy_keeps() {
        // A tenth of the returns are 5, and the rest 0 or 1: the mean is 0.95.
        let reward = |number: usize| if number < 1000 { 5.0 } else { (number % 2) as f32 };
        let learned = |flags: &str| {
            let plies = (0..10_000).map(|number| ply(Actor::Policy, reward(number), 0.0)).collect();
            let settings = settings(flags).learn;
            let (kept, _) = estimate(vec![plies], &settings, 9.0, Ranks::ALONE, Seed::new(0));
            let for_policy = kept.iter().filter(|sample| sample.policy_weight > 0.0);
            let weights: Vec<_> = for_policy.map(|sample| sample.policy_weight).collect();
            assert_eq!(weights, [kept.len() as f32 / 1000.0; 1000]);
            let sum: f32 =
                kept.iter().map(|sample| sample.value_weight * sample.value_target).sum();
            (kept.len(), sum / kept.len() as f32)
        };
        assert_eq!(learned("advantage_keep=0.1 value_keep=0"), (1000, 5.0));
        let (samples, mean) = learned("advantage_keep=0.1 value_keep=0.25");
        assert!(samples == 3250 && (mean - 0.95).abs() < 0.03, "{samples} {mean}");
    }
}
