//! PPO's objective on one mini-batch.

use std::ops::{Add, Mul};

use burn::Tensor;
use burn::tensor::activation::log_softmax;
use xqrl_net::Device;

use super::advantages::Experience;
use super::settings::{KlDirection, LearnSettings, Schedule, ValueLoss};

/// Sums over samples. The policy's terms count only moves that were drawn from it.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(super) struct Terms<T> {
    pub policy: T,
    pub value: T,
    pub entropy: T,
    /// Of `ratio - 1`.
    pub ratio_excess: T,
    /// Samples whose ratio is outside the clip range.
    pub clipped: T,
    /// Of `ratio - 1 - ln(ratio)`, whose mean estimates the KL divergence from the old policy.
    pub kl: T,
    /// Of the KL divergence from the policy that the run started with; 0 if that is not pulled to.
    pub start_kl: T,
}

pub(super) const TERMS: usize = 7;

/// Bounds the pull on a move that the starting net all but rules out.
const LEAST_START_SHARE: f32 = 1e-8;
/// The share of the pull that is left in a decided game.
const FADED: f32 = 0.1;

impl<T> Terms<T> {
    pub fn into_array(self) -> [T; TERMS] {
        let Terms { policy, value, entropy, ratio_excess, clipped, kl, start_kl } = self;
        [policy, value, entropy, ratio_excess, clipped, kl, start_kl]
    }

    pub fn from_array(terms: [T; TERMS]) -> Terms<T> {
        let [policy, value, entropy, ratio_excess, clipped, kl, start_kl] = terms;
        Terms { policy, value, entropy, ratio_excess, clipped, kl, start_kl }
    }

    /// What is minimised.
    pub fn loss(self, settings: &LearnSettings, schedule: Schedule) -> T
    where
        T: Add<Output = T> + Mul<f64, Output = T>,
    {
        self.policy
            + self.value * settings.value_loss_weight
            + self.entropy * -schedule.entropy_weight
            + self.start_kl * schedule.start_kl_weight
    }
}

/// `log_policy` is `[sample, slot]` and `value` is `[sample, 1]`. `start` is the starting net's
/// `log_policy` for the same samples.
pub(super) fn terms<S>(
    device: &Device,
    [log_policy, value]: [Tensor<2>; 2],
    start: Option<Tensor<2>>,
    samples: &[Experience<S>],
    settings: &LearnSettings,
    win_value: f32,
) -> Terms<Tensor<1>> {
    let row = |sample: &Experience<S>| {
        let Experience { old_log_probability, advantage, value_target, .. } = *sample;
        let Experience { policy_weight, value_weight, .. } = *sample;
        let slot = sample.slot.into();
        let on_policy = sample.is_on_policy.into();
        let pull = pull(sample, settings, win_value);
        [
            slot,
            on_policy,
            old_log_probability,
            advantage,
            value_target,
            policy_weight,
            value_weight,
            pull,
        ]
    };
    let table = device.upload(samples.iter().flat_map(row).collect(), [samples.len(), 8]);
    let [slot, on_policy, old_log_probability, advantage, value_target, weight, value_weight, pull] =
        std::array::from_fn(|column| table.clone().narrow(1, column, 1));
    let clip = settings.clip as f32;

    let played = match settings.temperature {
        1.0 => log_policy.clone(),
        temperature => log_softmax(log_policy.clone() / temperature, 1),
    };
    let log_probability = played.gather(1, slot.int());
    let log_ratio = (log_probability - old_log_probability) * on_policy.clone();
    let ratio = log_ratio.clone().exp();
    let advantage = advantage * on_policy;
    let clipped_ratio = ratio.clone().clamp(1.0 - clip, 1.0 + clip);
    let surrogate = (ratio.clone() * advantage.clone()).min_pair(clipped_ratio * advantage);

    let error = value - value_target;
    let value_loss = match settings.value_loss {
        ValueLoss::Mse => error.square(),
        ValueLoss::SmoothL1 => {
            let near = error.clone().clamp(-1.0, 1.0);
            near.clone() * (error - near * 0.5)
        }
    };
    let ratio_excess = ratio.without_autodiff() - 1.0;
    let policy = log_policy.clone().exp() * weight.clone();
    let start_kl = match start {
        Some(start) => {
            (divergence(log_policy.clone(), start, settings.start_kl_direction) * pull).sum()
        }
        None => device.upload(vec![0.0], [1]),
    };
    Terms {
        start_kl,
        policy: -(surrogate * weight.clone()).sum(),
        value: (value_loss * value_weight).sum(),
        entropy: -(policy * log_policy).sum(),
        clipped: (ratio_excess.clone().abs().greater_scalar(clip).float() * weight.clone()).sum(),
        kl: ((ratio_excess.clone() - log_ratio.without_autodiff()) * weight.clone()).sum(),
        ratio_excess: (ratio_excess * weight).sum(),
    }
}

/// Each slot's part of the KL divergence between two `[sample, slot]` log-probabilities.
fn divergence(now: Tensor<2>, start: Tensor<2>, direction: KlDirection) -> Tensor<2> {
    match direction {
        KlDirection::Forward => start.clone().exp() * (start - now),
        KlDirection::Reverse => now.clone().exp() * (now - start.clamp_min(LEAST_START_SHARE.ln())),
    }
}

/// How much a sample counts for the pull towards the starting policy.
fn pull<S>(sample: &Experience<S>, settings: &LearnSettings, win_value: f32) -> f32 {
    let weight = match settings.start_kl_direction {
        // Search needs its prior in quiet positions too, so the value's own samples count.
        KlDirection::Forward => 1.0,
        KlDirection::Reverse => sample.policy_weight,
    };
    // Masters resign, so their games teach little about how to finish one.
    match settings.start_kl_fade as f32 {
        0.0 => weight,
        fade => weight * (1.0 - sample.old_value.abs() / (fade * win_value)).max(FADED),
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::ppo::tests::settings;

    /// One sample: the policy is now 3/4 for the move played, where it began at 1/2, and the
    /// value is 0, where it was half a loss in the rollout.
    fn terms_of(old_share: f32, advantage: f32, is_on_policy: bool, flags: &str) -> Terms<f32> {
        let device = Device::open(Default::default()).unwrap();
        let log_policy = device.upload(vec![0.25_f32.ln(), 0.75_f32.ln(), -1e9], [1, 3]);
        let sample = Experience {
            sample: (),
            symmetry: xqrl_games::Symmetry::IDENTITY,
            slot: 1,
            is_on_policy,
            old_log_probability: old_share.ln(),
            old_value: -5.0,
            advantage,
            value_target: 3.0,
            policy_weight: 1.0,
            value_weight: 1.0,
        };
        let value = device.upload(vec![0.0], [1, 1]);
        let start = device.upload(vec![0.5_f32.ln(), 0.5_f32.ln(), -1e9], [1, 3]);
        let learn = settings(flags).learn;
        let terms = terms(&device, [log_policy, value], Some(start), &[sample], &learn, 10.0);
        let rounded = |sum: Tensor<1>| (Device::download(sum)[0] * 1e4).round() / 1e4;
        Terms::from_array(terms.into_array().map(rounded))
    }

    #[test]
    fn the_objective_is_clipped_only_where_that_is_pessimistic() {
        let gain = Terms {
            policy: -2.4,
            value: 9.0,
            entropy: 0.5623,
            ratio_excess: 0.5,
            clipped: 1.0,
            kl: 0.0945,
            start_kl: 0.1308,
        };
        assert_eq!(terms_of(0.5, 2.0, true, "clip=0.2"), gain);
        assert_eq!(terms_of(0.5, -2.0, true, "clip=0.2").policy, 3.0);
        assert_eq!(terms_of(1.0, -2.0, true, "clip=0.2").policy, 1.6);
        let smooth = terms_of(1.0, 2.0, true, "clip=0.3 value_loss=smooth-l1");
        assert_eq!([smooth.policy, smooth.value], [-1.5, 2.5]);
    }

    #[test]
    fn the_ratio_is_at_the_temperature_and_the_entropy_and_the_pull_are_not() {
        // Squared, 3/4 against 1/4 is 9/10.
        let cold = terms_of(0.9, 2.0, true, "temperature=0.5");
        assert_eq!([cold.policy, cold.entropy, cold.start_kl], [-2.0, 0.5623, 0.1308]);
    }

    #[test]
    fn the_pull_has_a_direction_and_fades_as_the_game_is_decided() {
        let pull = |fade: f32| {
            let flags = format!("start_kl_direction=forward start_kl_fade={fade}");
            terms_of(0.5, 2.0, true, &flags).start_kl
        };
        // ln(4/3) / 2 in full, then a half of it, and a tenth.
        assert_eq!([0.0, 1.0, 0.25].map(pull), [0.1438, 0.0719, 0.0144]);
    }

    #[test]
    fn the_loss_rewards_entropy_and_punishes_the_rest() {
        let zero = Terms::default();
        let terms = Terms { policy: 1.0, value: 10.0, entropy: 100.0, start_kl: 1000.0, ..zero };
        let settings = settings("value_loss_weight=2 entropy_weight=3 start_kl_weight=4");
        assert_eq!(terms.loss(&settings.learn, settings.scheduled(0, 0.0)), 3721.0);
    }

    #[test]
    fn a_random_move_is_left_out_of_the_policy_loss() {
        let only_value_and_entropy =
            Terms { value: 9.0, entropy: 0.5623, start_kl: 0.1308, ..Terms::default() };
        assert_eq!(terms_of(1e-30, 2.0, false, ""), only_value_and_entropy);
    }
}
