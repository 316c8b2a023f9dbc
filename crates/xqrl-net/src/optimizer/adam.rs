//! Adam: each number moves along its mean gradient, divided by the gradient's root mean square.

use burn::Tensor;

use crate::backend::dispatch::Backend;

pub(super) const BETA_1: f32 = 0.9;
const BETA_2: f32 = 0.999;
const EPSILON: f32 = 1e-8;

/// One step of Adam as scalars, with the clipping and the bias corrections folded in.
#[derive(Clone, Copy)]
pub(super) struct Adam {
    /// The shares of the gradient and of its square in their moments.
    mean_gain: f32,
    square_gain: f32,
    rate: f32,
    epsilon: f32,
}

impl Adam {
    /// The step with this `number`, of which the first is 1.
    pub fn new(number: u64, lr: f32, gradient_scale: f32) -> Adam {
        let [mean_bias, square_bias] = [BETA_1, BETA_2].map(|beta| 1.0 - beta.powf(number as f32));
        Adam {
            mean_gain: gradient_scale * (1.0 - BETA_1),
            square_gain: gradient_scale * gradient_scale * (1.0 - BETA_2),
            rate: -lr * square_bias.sqrt() / mean_bias,
            epsilon: EPSILON * square_bias.sqrt(),
        }
    }

    /// From the two moments and the gradient, to the new moments and the weights' change.
    pub fn apply(self, backend: Backend, tensors: [Tensor<1>; 3]) -> [Tensor<1>; 3] {
        let Adam { mean_gain, square_gain, rate, epsilon } = self;
        let fused = move |[mean, square, gradient]: [f32; 3]| {
            let mean = mean * BETA_1 + gradient * mean_gain;
            let square = square * BETA_2 + gradient * gradient * square_gain;
            [mean, square, mean * rate / (square.sqrt() + epsilon)]
        };
        let composed = |[mean, square, gradient]: [Tensor<1>; 3]| {
            let mean = mean * BETA_1 + self.share_of(gradient.clone());
            let square = square * BETA_2 + gradient.square() * square_gain;
            let change = (square.clone().sqrt() + epsilon).recip() * mean.clone() * rate;
            [mean, square, change]
        };
        backend.elementwise(tensors, fused, composed)
    }

    /// What `gradient` adds to the mean.
    pub fn share_of(self, gradient: Tensor<1>) -> Tensor<1> {
        gradient * self.mean_gain
    }
}
