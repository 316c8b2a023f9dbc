//! The optimisers, which work on the net's flat parameters.

mod adam;
mod muon;

use burn::Tensor;

use self::adam::{Adam, BETA_1};
use crate::backend::device::Device;
use crate::net::JointPolicyValueNet;

/// Adam or Muon, with clipping by the global norm and decoupled decay of every parameter.
/// Clones share their tensors.
#[derive(Clone)]
pub struct Optimizer {
    steps: u64,
    mean: Tensor<1>,
    square: Tensor<1>,
}

/// An optimiser in main memory, laid out as the parameters are.
#[derive(Clone, Debug, PartialEq)]
pub struct OptimizerState {
    pub(crate) steps: u64,
    pub(crate) mean: Vec<f32>,
    pub(crate) square: Vec<f32>,
}

/// How a step turns the gradient's history into a change. Both keep the same state, so a run
/// can change from one to the other.
#[derive(Clone, Copy, Debug, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum OptimizerKind {
    /// Adam for every tensor.
    #[serde(alias = "adamw")]
    Adam,
    /// Muon for the weight matrices, and Adam for the rest.
    Muon,
}

/// The settings of one step.
#[derive(Clone, Copy, Debug)]
pub struct OptimizerStep {
    /// The rule.
    pub kind: OptimizerKind,
    /// The learning rate.
    pub lr: f32,
    /// The share of each weight removed, per unit of learning rate.
    pub weight_decay: f32,
    /// Multiplies the gradient; see [`OptimizerStep::clipping`].
    pub gradient_scale: f32,
}

impl OptimizerStep {
    /// The scale that brings a gradient of this global `norm` down to `max_norm`; 0 is no limit.
    pub fn clipping(norm: f32, max_norm: f32) -> f32 {
        if max_norm > 0.0 && norm > max_norm { max_norm / norm } else { 1.0 }
    }
}

impl Optimizer {
    /// An optimiser for `net`, new or as it was saved.
    pub fn new(net: &JointPolicyValueNet, saved: Option<OptimizerState>) -> Optimizer {
        let shape = net.parameters().dims();
        let zeros = || vec![0.0; shape[0]];
        let OptimizerState { steps, mean, square } =
            saved.unwrap_or_else(|| OptimizerState { steps: 0, mean: zeros(), square: zeros() });
        let device = net.device();
        Optimizer { steps, mean: device.upload(mean, shape), square: device.upload(square, shape) }
    }

    /// Copies the optimiser to main memory.
    pub fn state(&self) -> OptimizerState {
        let [mean, square] = [self.mean.clone(), self.square.clone()].map(Device::download);
        OptimizerState { steps: self.steps, mean, square }
    }

    /// Whether none of its numbers, and none of those of `nets`, is infinite or NaN.
    pub fn is_finite_with<'a>(&self, nets: impl Iterator<Item = &'a JointPolicyValueNet>) -> bool {
        let weights = nets.flat_map(JointPolicyValueNet::numbers);
        Device::are_finite(weights.chain([self.mean.clone(), self.square.clone()]))
    }

    /// Steps taken so far.
    pub fn steps(&self) -> u64 {
        self.steps
    }

    /// Moves `net` against `gradient`.
    pub fn step(
        &mut self,
        net: &mut JointPolicyValueNet,
        gradient: Tensor<1>,
        step: OptimizerStep,
    ) {
        self.steps += 1;
        let adam = Adam::new(self.steps, step.lr, step.gradient_scale);
        let lookahead = (step.kind == OptimizerKind::Muon).then(|| adam.share_of(gradient.clone()));
        // Taken out, so that nothing else holds them and they can change in place.
        let [mean, square] = [&mut self.mean, &mut self.square]
            .map(|moment| std::mem::replace(moment, net.parameters()));
        let mut change;
        [self.mean, self.square, change] =
            adam.apply(net.device().backend(), [mean, square, gradient]);
        if let Some(lookahead) = lookahead {
            let nesterov = self.mean.clone() * BETA_1 + lookahead;
            change =
                muon::replace_matrices(&net.architecture().parameters, change, nesterov, step.lr);
        }
        let kept = match step.weight_decay {
            0.0 => net.parameters(),
            decay => net.parameters() * (1.0 - step.lr * decay),
        };
        net.set_parameters(change + kept);
    }
}
