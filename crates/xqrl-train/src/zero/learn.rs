//! The optimiser steps of one update.

use burn::Tensor;
use rand::RngExt;
use xqrl_env::{Batch, Encodable, prefetch};
use xqrl_games::{Random, Symmetry};
use xqrl_net::{JointPolicyValueNet, Norm};

use super::settings::Settings;
use super::window::{Drawn, Example, Window};
use crate::TrainError;
use crate::driver::{Backward, Run, StepSettings, Trained};

/// What an update's steps measured, over all ranks. The losses are means over the samples.
pub(super) struct Learned {
    pub policy_loss: f64,
    pub value_loss: f64,
    /// Of the net's policy, and of its targets.
    pub entropy: f64,
    pub target_entropy: f64,
    /// The mean of the gradient's norm before clipping.
    pub gradient_norm: f64,
    pub samples: usize,
    pub steps: usize,
}

/// Learns from a draw of the window, which is the same on all ranks; `None` if asked to stop first.
pub(super) fn learn<G: Encodable>(
    run: &mut Run,
    window: &Window,
    settings: &Settings,
    (step, trained): (StepSettings, Trained),
    random: &mut Random,
) -> Result<Option<Learned>, TrainError> {
    let Settings { play, learn, .. } = settings;
    let [_, count] = settings.samples_per_update();
    let discounts = [learn.td_lambda as f32, learn.gamma as f32];
    let drawn = window.draw::<G::Sample>(count, discounts, random);
    let size = learn.batch_size.min(drawn.len());
    let mut sums = [0.0; 4];
    let mut norms = 0.0;
    let (ranks, encoding) = (run.ranks, run.learner.net.config().encoding);
    let minibatches = drawn.chunks(size).map(|minibatch| {
        let lap = u64::from(random.random::<u32>());
        let symmetry = |index| Symmetry::in_turn(G::SPEC, play.mirror_share, index as u64, lap);
        let own = ranks.share(minibatch.len());
        let examples: Vec<Example<_>> = minibatch[own.clone()].iter().map(Drawn::read).collect();
        let positions = examples.iter().map(|example| &example.sample).zip(own.map(symmetry));
        (Batch::transformed::<G>(encoding, positions), examples)
    });
    let is_whole = prefetch(minibatches, |minibatches| {
        for (batch, own) in minibatches {
            if ranks.agree_to_stop(&run.stop) {
                return Ok(false);
            }
            let backward = run.learner.backward(&batch, |net, batch, rows| {
                backward(net, batch, &own[rows], learn.value_loss_weight, size)
            });
            let gradient = run.learner.reduce(backward, trained)?;
            sums.iter_mut().zip(gradient.sums::<4>()).for_each(|(sum, term)| *sum += term);
            norms += f64::from(gradient.norm);
            run.learner.step(gradient, step);
        }
        Ok::<_, TrainError>(true)
    })?;
    if !is_whole {
        return Ok(None);
    }
    let [policy_loss, value_loss, entropy, target_entropy] =
        run.ranks.sum(sums).map(|sum| sum / drawn.len() as f64);
    let steps = drawn.len().div_ceil(size);
    let gradient_norm = norms / steps as f64;
    Ok(Some(Learned {
        policy_loss,
        value_loss,
        entropy,
        target_entropy,
        gradient_norm,
        samples: drawn.len(),
        steps,
    }))
}

/// The loss is the policy's cross-entropy plus the value's weighted squared error, over `size`.
/// The figures are the sums of [`Learned`]'s first four.
fn backward<S>(
    net: &mut JointPolicyValueNet,
    batch: &Batch,
    examples: &[Example<S>],
    value_weight: f64,
    size: usize,
) -> Backward {
    // The weights' average has no batch statistics of its own.
    let pass = net.forward(batch, Norm::Frozen);
    let [rows, width] = pass.log_policy.dims();
    let mut table = vec![0.0; rows * (1 + width)];
    for (row, example) in table.chunks_mut(1 + width).zip(examples) {
        row[0] = example.value.0 * net.config().win_value;
        row[1..].iter_mut().zip(&example.policy).for_each(|(place, &share)| *place = share);
    }
    let table = net.device().upload(table, [rows, 1 + width]);
    let target = table.clone().narrow(1, 1, width);

    let policy_loss = -(pass.log_policy.clone() * target.clone()).sum();
    let value_loss = (pass.value.clone() - table.narrow(1, 0, 1)).square().sum();
    let loss = (policy_loss.clone() + value_loss.clone() * value_weight) / size as f64;
    let log_policy = pass.log_policy.clone().without_autodiff();
    let figures = vec![
        policy_loss.without_autodiff(),
        value_loss.without_autodiff(),
        -(log_policy.clone().exp() * log_policy).sum(),
        -(target.clone().clamp_min(f32::MIN_POSITIVE).log() * target).sum(),
    ];
    Backward { gradient: pass.gradient(loss), figures: Tensor::cat(figures, 0) }
}
