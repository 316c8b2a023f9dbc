//! The small layers after the trunk, and what they give a trainer.
//!
//! They run in plain Burn on every device, so a head is declared and computed here alone, unless
//! an export needs it too.

use burn::Tensor;
use burn::tensor::Bool;
use burn::tensor::activation::{leaky_relu, log_softmax};

use super::config::{Arch, NetConfig};
use super::layout::{Layout, Role};
use super::linear::Linear;

/// Pooled features vary little between positions, so with a plain ReLU most hidden units of the
/// value would soon be off for all of them.
pub(crate) const VALUE_LEAK: f64 = 0.2;
/// The logit of a slot without a move. Finite, so that `probability * log` is 0 and not NaN.
pub(crate) const EMPTY_SLOT: f32 = -1e9;

/// The layers that read the trunk's pooled features.
pub(crate) struct Heads {
    filters: usize,
    /// Absent if the trunk computes the logits.
    pub policy: Option<Linear>,
    pub value_hidden: Option<Linear>,
    pub value: Linear,
    value_scale: f32,
}

impl Heads {
    pub fn declare(config: &NetConfig, layout: &mut Layout) -> Heads {
        let NetConfig { arch, filters, slots, value_scale, .. } = *config;
        let mut linear = |name: &str, outputs, gain, role| {
            Linear::declare(layout, name, [outputs, filters], gain, role)
        };
        let value_gain = match arch {
            Arch::Default => 0.1,
            Arch::Classic => arch.init_gain(),
        };
        Heads {
            filters,
            policy: (arch == Arch::Classic)
                .then(|| linear("policy_head", slots, arch.init_gain(), Role::General)),
            value_hidden: (arch == Arch::Default)
                .then(|| linear("value_hidden", filters, arch.init_gain(), Role::ValueHead)),
            value: linear("value_fc", 1, value_gain, Role::ValueHead),
            value_scale,
        }
    }

    /// From the trunk's output to `[position, width]` logits and `[position, 1]` values.
    pub fn forward(
        &self,
        tensors: &[Tensor<1>],
        trunk: Tensor<2>,
        width: usize,
    ) -> (Tensor<2>, Tensor<2>) {
        let pooled = trunk.clone().narrow(1, 0, self.filters);
        let logits = match self.policy {
            Some(layer) => fit_slots(layer.forward(tensors, pooled.clone()), width),
            None => trunk.narrow(1, self.filters, width),
        };
        let hidden = match self.value_hidden {
            Some(layer) => leaky_relu(layer.forward(tensors, pooled), VALUE_LEAK),
            None => pooled,
        };
        (logits, self.value.forward(tensors, hidden).tanh() * self.value_scale)
    }

    /// As [`Heads::forward`], on the `leaves` that the trunk's output was computed from.
    /// A head that only a loss reads belongs here, where inference does not pay for it.
    pub fn train(
        &self,
        leaves: Vec<Tensor<1>>,
        trunk: Tensor<2>,
        is_empty: Tensor<2, Bool>,
    ) -> TrainingPass {
        let [_, width] = is_empty.dims();
        let (logits, value) = self.forward(&leaves, trunk, width);
        TrainingPass { log_policy: log_policy(logits, is_empty), value, leaves }
    }
}

/// A forward pass that can be differentiated.
pub struct TrainingPass {
    /// `[position, slot]` log-probabilities, as wide as the batch needs or wider.
    pub log_policy: Tensor<2>,
    /// `[position, 1]`, from the mover's side.
    pub value: Tensor<2>,
    leaves: Vec<Tensor<1>>,
}

impl TrainingPass {
    /// The gradient of `loss`, laid out as the net's parameters are.
    pub fn gradient(self, loss: Tensor<1>) -> Tensor<1> {
        let mut gradients = loss.backward();
        let of_leaf = |leaf: Tensor<1>| {
            leaf.grad_remove(&mut gradients).unwrap_or_else(|| leaf.without_autodiff().zeros_like())
        };
        Tensor::cat(self.leaves.into_iter().map(of_leaf).collect(), 0)
    }
}

/// Log-probabilities in which the empty slots have no share.
pub(crate) fn log_policy(logits: Tensor<2>, is_empty: Tensor<2, Bool>) -> Tensor<2> {
    log_softmax(logits.mask_fill(is_empty, EMPTY_SLOT), 1)
}

/// Moves past a narrow net's last slot get the lowest logit of the others.
fn fit_slots(logits: Tensor<2>, width: usize) -> Tensor<2> {
    let [positions, slots] = logits.dims();
    if width <= slots {
        return logits.narrow(1, 0, width);
    }
    let lowest = logits.clone().min_dim(1).expand([positions, width - slots]);
    Tensor::cat(vec![logits, lowest], 1)
}
