//! One optimiser step of supervised learning.

use burn::Tensor;
use xqrl_env::{Batch, Evaluation};
use xqrl_games::{Game, MoverValue};
use xqrl_net::{JointPolicyValueNet, Norm};
use xqrl_records::{LABEL_MOVES, Target};

use super::mixture::{Minibatch, Origin};
use super::scores::Scores;
use super::settings::LearnSettings;
use super::{State, Supervised};
use crate::TrainError;
use crate::driver::{Backward, Learner, Run, StepSettings, Trained};

impl<G: Game> Supervised<G> {
    pub(super) fn step(
        &mut self,
        Run { learner, baselines, .. }: &mut Run,
        minibatch: &Minibatch<G::Sample>,
        lr: f64,
    ) -> Result<(), TrainError> {
        let Minibatch { targets, batch, size } = minibatch;
        let start = baselines.start.as_ref().map(|start| &start.net);
        let own = learner.backward(batch, |net, batch, rows| {
            self.backward(net, start, batch, &targets[rows], *size)
        });
        let gradient = learner.reduce(own, Trained::All)?;
        self.score(learner, minibatch, &gradient.figures);
        let LearnSettings { optimizer, weight_decay, max_grad_norm, .. } = self.settings.learn;
        learner.step(gradient, StepSettings { optimizer, lr, weight_decay, max_grad_norm });
        self.state.step += 1;
        self.state.samples += minibatch.size as u64;
        self.state.position += minibatch.size as u64;
        Ok(())
    }

    /// The loss is the policy's cross-entropy plus the value's weighted squared error. The figures
    /// are, for each target, the value and then the policy.
    fn backward(
        &self,
        net: &mut JointPolicyValueNet,
        start: Option<&JointPolicyValueNet>,
        batch: &Batch,
        targets: &[(Origin, Target<G::Sample>)],
        size: usize,
    ) -> Backward {
        let win_value = net.config().win_value;
        let row = |(origin, Target { example, policy }): &(Origin, Target<G::Sample>)| {
            let target = example.value.unwrap_or_default().0 * win_value;
            let weight = example.value.map_or(0.0, |_| self.value_weights[*origin as usize] as f32);
            let slots = policy.map(|(slot, _)| slot.into());
            let shares = policy.map(|(_, share)| share);
            slots.into_iter().chain(shares).chain([weight, target])
        };
        let shape = [targets.len(), 2 * LABEL_MOVES + 2];
        let table = net.device().upload(targets.iter().flat_map(row).collect(), shape);
        let [slots, shares] =
            [0, LABEL_MOVES].map(|first| table.clone().narrow(1, first, LABEL_MOVES));
        let [weight, target] =
            [0, 1].map(|column| table.clone().narrow(1, 2 * LABEL_MOVES + column, 1));

        let start = start.map(|start| start.log_policy(batch).exp());
        let pass = net.forward(batch, Norm::Batch);
        let mut policy_loss = -(pass.log_policy.clone().gather(1, slots.int()) * shares).sum_dim(1);
        if let Some(start) = start {
            let share = self.settings.learn.start_share;
            policy_loss =
                policy_loss * (1.0 - share) - (pass.log_policy.clone() * start).sum_dim(1) * share;
        }
        let value_loss = (pass.value.clone() - target).square() * weight;
        let loss = (policy_loss + value_loss).sum() / size as f64;
        let outputs = [
            pass.value.clone().without_autodiff(),
            pass.log_policy.clone().without_autodiff().exp(),
        ];
        Backward {
            gradient: pass.gradient(loss),
            figures: Tensor::cat(outputs.into(), 1).flatten(0, 1),
        }
    }

    fn score(&mut self, learner: &Learner, minibatch: &Minibatch<G::Sample>, outputs: &[f32]) {
        let mut parts = [Scores::default(); 2];
        let width = outputs.len().checked_div(minibatch.targets.len()).unwrap_or(1);
        for (row, (origin, target)) in outputs.chunks(width).zip(&minibatch.targets) {
            let view = Evaluation { value: MoverValue(row[0]), policy: row[1..].to_vec() };
            parts[*origin as usize].add(&view, &target.example, learner.net.config().win_value);
        }
        let State { scores, teacher_scores, recent_scores, .. } = &mut self.state;
        for ((epoch, recent), part) in
            [scores, teacher_scores].into_iter().zip(recent_scores).zip(parts)
        {
            let part = part.of_all(learner.ranks);
            *epoch += part;
            *recent += part;
        }
    }
}
