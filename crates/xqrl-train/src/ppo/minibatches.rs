//! The optimiser steps of one update.

use std::ops::Add;

use burn::Tensor;
use rand::seq::SliceRandom;
use xqrl_env::{Batch, Encodable, Encoding, prefetch};
use xqrl_games::Seed;
use xqrl_net::Norm;
use xqrl_run::logging::progress_bar;

use super::advantages::Experience;
use super::loss::{self, TERMS, Terms};
use super::settings::{LearnSettings, Schedule};
use crate::TrainError;
use crate::driver::{Backward, Gradient, Run};

/// What an update's steps measured, over all ranks.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct StepStats {
    /// Means over the samples seen, each as it was before its own step.
    pub means: Terms<f64>,
    pub loss: f64,
    /// The mean of the gradient's norm before clipping.
    pub gradient_norm: f64,
    pub samples: usize,
    pub steps: u32,
    pub stopped_by_kl: bool,
}

/// How one update learns.
pub(super) struct Minibatches<'a> {
    pub settings: &'a LearnSettings,
    pub schedule: Schedule,
    pub seed: Seed,
}

/// The samples of one backward pass, with their encoding.
type Pass<'s, S> = (&'s [Experience<S>], Batch);

impl Minibatches<'_> {
    /// Trains on this rank's `samples`; `None` if asked to stop first.
    pub fn learn<G: Encodable>(
        &self,
        run: &mut Run,
        samples: &mut [Experience<G::Sample>],
    ) -> Result<Option<StepStats>, TrainError> {
        let LearnSettings { ppo_epochs, ppo_batch, ppo_mini_batch, target_kl, .. } = *self.settings;
        let total = run.ranks.sum([samples.len() as f64])[0] as usize;
        let size = ppo_batch.0.min(total).max(1);
        let bar = progress_bar("optimise", (ppo_epochs * total) as u64);
        let mut stats = StepStats { samples: total, ..StepStats::default() };
        let mut sums = [0.0; TERMS];
        let mut seen = 0.0;

        let encoding = run.learner.net.config().encoding;
        for epoch in 0..ppo_epochs {
            samples.shuffle(&mut self.seed.child(epoch as u64).random());
            // Every rank takes the same number of steps, each with its share of the samples.
            let own = |at: usize| total.min(at) * samples.len() / total;
            let minibatches = (0..total).step_by(size).map(|at| &samples[own(at)..own(at + size)]);
            let passes = minibatches.clone().flat_map(|own| self.passes::<G>(own, encoding));
            let is_whole = prefetch(passes, |mut passes| {
                for minibatch in minibatches {
                    let own = passes.by_ref().take(minibatch.len().div_ceil(ppo_mini_batch));
                    let Some(gradient) = self.gradient(run, own, size)? else { return Ok(false) };
                    let terms = run.ranks.sum(gradient.sums::<TERMS>());
                    let [count] = run.ranks.sum([minibatch.len() as f64]);
                    sums.iter_mut().zip(terms).for_each(|(sum, term)| *sum += term);
                    seen += count;
                    let kl = Terms::from_array(terms).kl / count;
                    stats.stopped_by_kl = target_kl > 0.0 && stats.steps > 0 && kl > target_kl;
                    if stats.stopped_by_kl {
                        return Ok(false);
                    }

                    stats.steps += 1;
                    stats.gradient_norm +=
                        (f64::from(gradient.norm) - stats.gradient_norm) / f64::from(stats.steps);
                    run.learner.step(gradient, self.schedule.step);
                    bar.inc(count as u64);
                }
                Ok::<_, TrainError>(true)
            })?;
            match is_whole {
                true => {}
                false if stats.stopped_by_kl => break,
                false => return Ok(None),
            }
        }
        let means = Terms::from_array(sums.map(|sum| sum / seen.max(1.0)));
        Ok(Some(StepStats { means, loss: means.loss(self.settings, self.schedule), ..stats }))
    }

    /// A minibatch in passes that fit in memory.
    pub fn passes<'s, G: Encodable>(
        &self,
        minibatch: &'s [Experience<G::Sample>],
        encoding: Encoding,
    ) -> impl Iterator<Item = Pass<'s, G::Sample>> {
        minibatch.chunks(self.settings.ppo_mini_batch).map(move |samples| {
            let positions = samples.iter().map(|sample| (&sample.sample, sample.symmetry));
            (samples, Batch::transformed::<G>(encoding, positions))
        })
    }

    /// The gradient of one minibatch, summed over its `passes`; their figures are the [`Terms`].
    /// Every sample weighs `1 / size`, so a short last minibatch pulls no harder than its share.
    pub fn gradient<'s, S: 's>(
        &self,
        run: &mut Run,
        passes: impl Iterator<Item = Pass<'s, S>>,
        size: usize,
    ) -> Result<Option<Gradient>, TrainError> {
        let start = run.baselines.start.as_ref().filter(|_| self.schedule.start_kl_weight > 0.0);
        let backward = |(samples, batch): Pass<'s, S>| {
            run.learner.backward(&batch, |net, batch, rows| {
                // First, so that its working memory is free again for the pass that keeps its own.
                let start = start.map(|start| start.net.log_policy(batch));
                // Batch statistics would make this another function than the one that played.
                let pass = net.forward(batch, Norm::Frozen);
                let outputs = [pass.log_policy.clone(), pass.value.clone()];
                let win_value = net.config().win_value;
                let terms = loss::terms(
                    net.device(),
                    outputs,
                    start,
                    &samples[rows],
                    self.settings,
                    win_value,
                );
                let loss = terms.clone().loss(self.settings, self.schedule);
                let figures =
                    Tensor::cat(terms.into_array().map(Tensor::without_autodiff).to_vec(), 0);
                Backward { gradient: pass.gradient(loss / size as f64), figures }
            })
        };
        let own =
            passes.take_while(|_| !run.stop.is_requested()).filter_map(backward).reduce(Add::add);
        if run.ranks.agree_to_stop(&run.stop) {
            return Ok(None);
        }
        run.learner.reduce(own, self.schedule.trained).map(Some)
    }
}
