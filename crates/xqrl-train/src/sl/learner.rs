//! Supervised learning's state, and one step of it. Nothing here touches the run folder.

use burn::Tensor;
use serde::{Deserialize, Serialize};
use xqrl_env::Evaluation;
use xqrl_games::{GameName, MoverValue, Seed};
use xqrl_net::{
    Adam, AdamState, AdamStep, Arch, Device, JointPolicyValueNet, MemoryNeed, Norm, Progress,
    Weights,
};
use xqrl_records::{LABEL_MOVES, Lesson};

use super::mixture::{Origin, Step};
use super::scores::Scores;
use super::settings::{LearnSettings, Settings};
use crate::TrainError;
use crate::ranks::Ranks;
use crate::session::Snapshot;

/// The branches of a run's seed.
pub(super) const WEIGHTS_STREAM: u64 = 0;
pub(super) const SHUFFLE_STREAM: u64 = 1;

/// The part of a checkpoint that is supervised learning's own: the epoch under way.
#[derive(Clone, Default, Serialize, Deserialize)]
pub(super) struct Counters {
    /// Optimiser steps and positions since the run began.
    pub step: u64,
    pub samples: u64,
    /// Names the training set that `position` counts in.
    pub data: String,
    /// Positions of this epoch that have been learned from, and their scores.
    pub position: u64,
    pub scores: Scores,
    #[serde(default)]
    pub teacher_scores: Scores,
}

impl Counters {
    /// By [`Origin`].
    pub fn both_scores(&self) -> [Scores; 2] {
        [self.scores, self.teacher_scores]
    }
}

pub(super) struct Learner {
    pub settings: LearnSettings,
    /// By [`Origin`]: the weight of the value loss.
    pub value_weights: [f64; 2],
    pub net: JointPolicyValueNet,
    adam: Adam,
    /// The last finished epoch; -1 before the first.
    pub epoch: i64,
    pub counters: Counters,
}

impl Learner {
    /// Starts from `weights`, or from random ones.
    pub fn new(
        settings: &Settings,
        game: GameName,
        device: &Device,
        weights: Option<Weights>,
        positions: u64,
    ) -> Result<Learner, TrainError> {
        let mut config = settings.net.config(game);
        if let Some(weights) = &weights {
            weights.check_game(game.spec())?;
            config = weights.config().clone();
        } else if config.arch == Arch::Classic {
            config.win_value = config.value_scale;
        }
        let training_batch = settings.learn.batch_size.min(positions as usize);
        let need = MemoryNeed { config: &config, training_batch, other_nets: 0, data_bytes: 0.0 };
        let flags = "--blocks or --filters for the net, or --batch-size for the pass";
        device.check_memory(need).map_err(|cause| TrainError::Memory { cause, flags })?;
        let seed = Seed::new(settings.run.seed).child(WEIGHTS_STREAM);
        let net = JointPolicyValueNet::new(
            &weights.unwrap_or_else(|| Weights::random(config, seed)),
            device,
        );
        let (settings, adam) = (settings.learn.clone(), Adam::new(&net, None));
        Ok(Learner {
            value_weights: [settings.value_loss_weight; 2],
            settings,
            net,
            adam,
            epoch: -1,
            counters: Counters::default(),
        })
    }

    pub fn restore(&mut self, optimizer: AdamState, counters: Counters) {
        (self.adam, self.counters) = (Adam::new(&self.net, Some(optimizer)), counters);
    }

    /// Goes back to the start of the epoch under way.
    pub fn rewind(&mut self) {
        let Counters { position, scores, teacher_scores, .. } = &mut self.counters;
        (*position, *scores, *teacher_scores) = Default::default();
    }

    /// The next step's learning rate, in an epoch of `positions`.
    pub fn lr(&self, positions: u64) -> f64 {
        let epochs = (self.epoch + 1) as f64 + self.counters.position as f64 / positions as f64;
        self.settings.scheduled(self.adam.steps(), epochs)
    }

    /// One optimiser step. With one rank, the device is read once, for the scores and the
    /// gradient's norm.
    pub fn step<S>(&mut self, step: &Step<S>, lr: f64, ranks: Ranks) -> Result<(), TrainError> {
        let (gradient, outputs) = match step.lessons.is_empty() {
            true => (self.net.parameters().zeros_like(), None),
            false => self.gradient(step),
        };
        let gradient = ranks.sum_gradient(gradient, self.net.device());
        let figures = [gradient.clone().square().sum()].into_iter().chain(outputs);
        let figures = Device::download(Tensor::cat(figures.collect(), 0));
        if ranks.any([!figures.iter().all(|figure| figure.is_finite())]) == [true] {
            return Err(TrainError::Diverged("the loss or its gradient"));
        }
        self.score(step, &figures[1..], ranks);
        let gradient_scale =
            AdamStep::clipping(figures[0].sqrt(), self.settings.max_grad_norm as f32);
        let (optimizer, weight_decay) =
            (self.settings.optimizer, self.settings.weight_decay as f32);
        self.adam.step(
            &mut self.net,
            gradient,
            AdamStep { optimizer, lr: lr as f32, weight_decay, gradient_scale },
        );
        self.counters.step += 1;
        self.counters.samples += step.size as u64;
        self.counters.position += step.size as u64;
        Ok(())
    }

    /// This rank's part of the gradient, and for each lesson the value and then the policy.
    fn gradient<S>(
        &mut self,
        Step { lessons, batch, size }: &Step<S>,
    ) -> (Tensor<1>, Option<Tensor<1>>) {
        let win_value = self.net.config().win_value;
        let row = |(origin, Lesson { example, policy }): &(Origin, Lesson<S>)| {
            let target = example.value.unwrap_or_default().0 * win_value;
            let weight = example.value.map_or(0.0, |_| self.value_weights[*origin as usize] as f32);
            let (slots, shares) =
                (policy.map(|(slot, _)| slot.into()), policy.map(|(_, share)| share));
            slots.into_iter().chain(shares).chain([weight, target])
        };
        let shape = [lessons.len(), 2 * LABEL_MOVES + 2];
        let table = self.net.device().upload(lessons.iter().flat_map(row).collect(), shape);
        let [slots, shares] =
            [0, LABEL_MOVES].map(|first| table.clone().narrow(1, first, LABEL_MOVES));
        let [weight, target] =
            [0, 1].map(|column| table.clone().narrow(1, 2 * LABEL_MOVES + column, 1));

        let pass = self.net.forward(batch, Norm::Batch);
        let policy_loss = -(pass.log_policy.clone().gather(1, slots.int()) * shares).sum_dim(1);
        let loss =
            (policy_loss + (pass.value.clone() - target).square() * weight).sum() / *size as f64;
        let outputs = [
            pass.value.clone().without_autodiff(),
            pass.log_policy.clone().without_autodiff().exp(),
        ];
        (pass.gradient(loss), Some(Tensor::cat(outputs.into(), 1).flatten(0, 1)))
    }

    fn score<S>(&mut self, Step { lessons, .. }: &Step<S>, outputs: &[f32], ranks: Ranks) {
        let (mut parts, width) = ([Scores::default(); 2], outputs.len().checked_div(lessons.len()));
        for (row, (origin, lesson)) in outputs.chunks(width.unwrap_or(1)).zip(lessons) {
            let view = Evaluation { value: MoverValue(row[0]), policy: row[1..].to_vec() };
            parts[*origin as usize].add(&view, &lesson.example, self.net.config().win_value);
        }
        self.counters.scores.add_parts(parts[Origin::Records as usize], ranks);
        self.counters.teacher_scores.add_parts(parts[Origin::Teacher as usize], ranks);
    }

    pub fn snapshot(&self) -> Snapshot<Counters> {
        Snapshot {
            weights: self.net.weights(),
            live: None,
            optimizer: self.adam.state(),
            progress: Progress::Sl { epoch: self.epoch },
            ends_round: self.counters.position == 0,
            games: String::new(),
            own: self.counters.clone(),
            nets: Vec::new(),
        }
    }
}
