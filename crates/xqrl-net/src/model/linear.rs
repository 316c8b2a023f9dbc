//! A fully connected layer.

use burn::Tensor;

use super::layout::{Layout, Role, TensorId, TensorSpec};

#[derive(Clone, Copy)]
pub(crate) struct Linear {
    /// `[output, input]`
    pub weight: TensorId,
    pub bias: TensorId,
}

impl Linear {
    /// A layer whose outputs start with `gain` times the deviation of its inputs.
    pub fn declare(
        layout: &mut Layout,
        name: &str,
        [outputs, inputs]: [usize; 2],
        gain: f32,
        role: Role,
    ) -> Linear {
        let mut declare = |spec| layout.declare(TensorSpec { role, ..spec });
        let weight = declare(TensorSpec::weight(name, &[outputs, inputs], gain));
        let bias = declare(TensorSpec::bias(name, outputs));
        Linear { weight, bias }
    }

    /// From `[row, input]` to `[row, output]`.
    pub fn forward(self, tensors: &[Tensor<1>], input: Tensor<2>) -> Tensor<2> {
        let bias = self.bias.of(tensors).clone();
        let [outputs] = bias.dims();
        let [_, inputs] = input.dims();
        let weight = self.weight.of(tensors).clone().reshape([outputs, inputs]);
        input.matmul(weight.transpose()) + bias.reshape([1, outputs])
    }
}
