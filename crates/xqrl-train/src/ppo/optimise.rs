//! The optimiser steps of one update.

use burn::Tensor;
use rand::seq::SliceRandom;
use xqrl_env::{Batch, Encodable};
use xqrl_games::Seed;
use xqrl_net::{Adam, AdamStep, Device, JointPolicyValueNet, Norm};
use xqrl_run::Stop;
use xqrl_run::logging::progress_bar;

use super::loss::{self, TERMS, Terms};
use super::samples::Target;
use super::settings::{LearnSettings, Schedule};
use crate::TrainError;
use crate::ranks::Ranks;

/// What an update's steps measured.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct StepStats {
    /// Means over the samples seen, each as it was before its own step.
    pub means: Terms<f64>,
    /// The mean of the gradient's norm before clipping.
    pub gradient_norm: f64,
    /// Those of all ranks.
    pub samples: usize,
    pub steps: u32,
    pub stopped_by_kl: bool,
}

/// One step's gradient, and what went into it, over all ranks.
pub(super) struct Gradient {
    pub tensor: Tensor<1>,
    pub terms: Terms<f32>,
    pub norm: f32,
    pub samples: usize,
}

/// One update's learning.
pub(super) struct Optimisation<'a> {
    pub settings: &'a LearnSettings,
    pub schedule: Schedule,
    /// The net that the run started from.
    pub start: Option<&'a JointPolicyValueNet>,
    pub ranks: Ranks,
    pub seed: Seed,
}

impl Optimisation<'_> {
    /// Trains on `targets`; `None` if asked to stop first.
    pub fn run<G: Encodable>(
        &self,
        net: &mut JointPolicyValueNet,
        adam: &mut Adam,
        targets: &mut [Target<G::Sample>],
        stop: &Stop,
    ) -> Result<Option<StepStats>, TrainError> {
        let LearnSettings { ppo_epochs, ppo_batch, target_kl, max_grad_norm, .. } = *self.settings;
        let samples = self.ranks.sum([targets.len() as f64])[0] as usize;
        let step_size = ppo_batch.0.min(samples).max(1);
        let bar = progress_bar("optimise", (ppo_epochs * samples) as u64);
        let (mut stats, mut sums, mut seen) =
            (StepStats { samples, ..StepStats::default() }, [0.0; TERMS], 0);
        'epochs: for epoch in 0..ppo_epochs {
            targets.shuffle(&mut self.seed.child(epoch as u64).random());
            for first in (0..samples).step_by(step_size) {
                // Every rank takes the same number of steps, each with its share of the samples.
                let [start, end] =
                    [first, samples.min(first + step_size)].map(|at| at * targets.len() / samples);
                let Some(Gradient { tensor, terms, norm, samples }) =
                    self.gradient::<G>(net, &targets[start..end], step_size, stop)
                else {
                    return Ok(None);
                };
                if !terms.into_array().iter().chain([&norm]).all(|value| value.is_finite()) {
                    return Err(TrainError::Diverged("the loss or its gradient"));
                }
                seen += samples;
                sums.iter_mut()
                    .zip(terms.into_array())
                    .for_each(|(sum, term)| *sum += f64::from(term));
                if target_kl > 0.0
                    && stats.steps > 0
                    && f64::from(terms.kl) / samples as f64 > target_kl
                {
                    stats.stopped_by_kl = true;
                    break 'epochs;
                }
                let gradient_scale = AdamStep::clipping(norm, max_grad_norm as f32);
                adam.step(
                    net,
                    tensor,
                    AdamStep {
                        optimizer: self.settings.optimizer,
                        lr: self.schedule.lr as f32,
                        weight_decay: 0.0,
                        gradient_scale,
                    },
                );
                stats.steps += 1;
                stats.gradient_norm +=
                    (f64::from(norm) - stats.gradient_norm) / f64::from(stats.steps);
                bar.inc(samples as u64);
            }
        }
        Ok(Some(StepStats {
            means: Terms::from_array(sums.map(|sum| sum / seen.max(1) as f64)),
            ..stats
        }))
    }

    /// The gradient of one step. With one rank, the device is read once for its terms and its norm.
    /// Every sample weighs `1 / step_size`, so a short last step pulls no harder than its share.
    pub fn gradient<G: Encodable>(
        &self,
        net: &mut JointPolicyValueNet,
        step: &[Target<G::Sample>],
        step_size: usize,
        stop: &Stop,
    ) -> Option<Gradient> {
        let mut total: Option<(Tensor<1>, Tensor<1>)> = None;
        for targets in step.chunks(self.settings.ppo_mini_batch) {
            if stop.is_requested() {
                break;
            }
            let batch = Batch::transformed::<G>(
                net.config().encoding,
                targets.iter().map(|target| (&target.sample, target.symmetry)),
            );
            // First, so that its working memory is free again for the pass that keeps its own.
            let start = self.start.filter(|_| self.schedule.start_kl_weight > 0.0);
            let start = start.map(|start| start.log_policy(&batch));
            // Batch statistics would make this another function than the one that played.
            let pass = net.forward(&batch, Norm::Frozen);
            let outputs = (pass.log_policy.clone(), pass.value.clone());
            let terms = loss::terms(net.device(), outputs, start, targets, self.settings);
            let loss = terms.clone().loss(self.settings, self.schedule);
            let sums = Tensor::cat(terms.into_array().map(Tensor::without_autodiff).to_vec(), 0);
            let gradient = pass.gradient(loss / step_size as f64);
            total = Some(match total {
                None => (gradient, sums),
                Some(before) => (before.0 + gradient, before.1 + sums),
            });
        }
        if self.ranks.agree_to_stop(stop) {
            return None;
        }
        let device = net.device();
        let nothing = || (net.parameters().zeros_like(), device.upload(vec![0.0; TERMS], [TERMS]));
        let (gradient, sums) = total.unwrap_or_else(nothing);
        let mut tensor = self.ranks.sum_gradient(gradient, device);
        if self.schedule.is_value_warmup {
            tensor = tensor * net.value_head_mask();
        }
        let figures = Device::download(Tensor::cat(vec![sums, tensor.clone().square().sum()], 0));
        let own = |index| if index < TERMS { f64::from(figures[index]) } else { step.len() as f64 };
        let [terms @ .., samples] = self.ranks.sum::<{ TERMS + 1 }>(std::array::from_fn(own));
        let terms = Terms::from_array(terms.map(|term| term as f32));
        Some(Gradient { tensor, terms, norm: figures[TERMS].sqrt(), samples: samples as usize })
    }
}
