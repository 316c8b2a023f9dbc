use std::sync::{Arc, OnceLock};

use burn::Tensor;
use burn::tensor::activation::log_softmax;
use xqrl_env::{Batch, Encodable, Evaluation, Evaluator};
use xqrl_games::MoverValue;

use crate::device::Engine;
use crate::heads::Heads;
use crate::trunk::{Convolution, NORM_EPSILON, Trunk, reference};
use crate::{Arch, Device, NetConfig, Weights, cpu, layout};

/// The logit of a slot without a move. Finite, so that `probability * log` is 0 and not NaN.
const EMPTY_SLOT: f32 = -1e9;
/// The share of a batch's statistics in the running ones, as in PyTorch.
const NORM_MOMENTUM: f32 = 0.1;
/// Inference runs in pieces of at most this many positions, to bound its memory.
pub(crate) const INFERENCE_BATCH: usize = 1024;

/// What a batch norm divides by during training. Only the classic arch has any.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Norm {
    /// The running statistics, so that training and inference compute the same function.
    Frozen,
    /// The batch's own statistics, which also update the running ones.
    Batch,
}

/// A residual tower with a policy over the legal moves and a value. Clones share their tensors.
#[derive(Clone)]
pub struct JointPolicyValueNet {
    config: Arc<NetConfig>,
    device: Device,
    /// In the order of [`layout::parameters`].
    parameters: Tensor<1>,
    /// In the order of [`layout::statistics`]; absent if there are none.
    statistics: Option<Tensor<1>>,
    /// The weights in the form that inference wants, made on first use.
    prepared: Arc<OnceLock<Prepared>>,
}

/// The trunk with its weights in place: from a batch and a width to its output.
pub(crate) type PreparedTrunk = Box<dyn Fn(&Batch, usize) -> Tensor<2> + Send + Sync>;

struct Prepared {
    trunk: PreparedTrunk,
    heads: Heads,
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
    /// The gradient of `loss`, laid out as [`JointPolicyValueNet::parameters`].
    pub fn gradient(self, loss: Tensor<1>) -> Tensor<1> {
        let mut gradients = loss.backward();
        let of_leaf = |leaf: Tensor<1>| {
            leaf.grad_remove(&mut gradients).unwrap_or_else(|| leaf.without_autodiff().zeros_like())
        };
        Tensor::cat(self.leaves.into_iter().map(of_leaf).collect(), 0)
    }
}

impl JointPolicyValueNet {
    /// Puts weights on a device.
    pub fn new(weights: &Weights, device: &Device) -> JointPolicyValueNet {
        let upload = |values: &[f32]| device.upload(values.to_vec(), [values.len()]);
        JointPolicyValueNet {
            config: Arc::new(weights.config.clone()),
            device: device.clone(),
            parameters: upload(&weights.parameters),
            statistics: (!weights.statistics.is_empty()).then(|| upload(&weights.statistics)),
            prepared: Arc::default(),
        }
    }

    /// Copies the weights back to main memory.
    pub fn weights(&self) -> Weights {
        Weights {
            config: self.config().clone(),
            parameters: Device::download(self.parameters.clone()),
            statistics: self.statistics.clone().map(Device::download).unwrap_or_default(),
        }
    }

    /// The net's shape.
    pub fn config(&self) -> &NetConfig {
        &self.config
    }

    /// Where the net runs.
    pub fn device(&self) -> &Device {
        &self.device
    }

    /// Every trainable number, end to end.
    pub fn parameters(&self) -> Tensor<1> {
        self.parameters.clone()
    }

    /// Replaces [`JointPolicyValueNet::parameters`].
    pub fn set_parameters(&mut self, parameters: Tensor<1>) {
        self.parameters = parameters;
        self.prepared = Arc::default();
    }

    /// Moves the weights `share` of the way to those of `other`, a net of the same shape.
    pub fn approach(&mut self, other: &JointPolicyValueNet, share: f32) {
        self.set_parameters(self.parameters() * (1.0 - share) + other.parameters() * share);
    }

    /// 1 for each of [`JointPolicyValueNet::parameters`] that only the value depends on, else 0.
    pub fn value_head_mask(&self) -> Tensor<1> {
        let of_tensor = |spec: layout::TensorSpec| {
            std::iter::repeat_n(f32::from(spec.name.starts_with("value_")), spec.len())
        };
        let mask = layout::parameters(&self.config).into_iter().flat_map(of_tensor).collect();
        self.device.upload(mask, self.parameters.dims())
    }

    /// The policy and the value of each position of a batch.
    pub fn infer(&self, batch: &Batch) -> Vec<Evaluation> {
        if batch.is_empty() {
            return Vec::new();
        }
        if batch.len() > INFERENCE_BATCH {
            let positions: Vec<_> = (0..batch.len()).collect();
            return positions
                .chunks(INFERENCE_BATCH)
                .flat_map(|piece| self.infer(&batch.select(piece)))
                .collect();
        }
        let (logits, values) = self.logits_and_values(batch);
        let [_, width] = logits.dims();
        let rows = Device::download(Tensor::cat(vec![values, logits], 1));
        let evaluation = |(row, &legal): (&[f32], &usize)| Evaluation {
            policy: softmax(&row[1..=legal]),
            value: MoverValue(row[0]),
        };
        rows.chunks_exact(1 + width).zip(&batch.legal).map(evaluation).collect()
    }

    /// The [`TrainingPass::log_policy`] of a batch that is not empty, without a backward pass.
    /// It stays on the device, so nothing waits for it.
    pub fn log_policy(&self, batch: &Batch) -> Tensor<2> {
        self.over_legal_moves(self.logits_and_values(batch).0, batch)
    }

    /// Runs a batch that is not empty, keeping what the backward pass needs.
    pub fn forward(&mut self, batch: &Batch, norm: Norm) -> TrainingPass {
        let leaves: Vec<_> =
            self.tensors().map(|tensor| tensor.autodiff().require_grad()).collect();
        let (trunk, heads) = self.assemble(leaves.iter().cloned(), norm);
        let (config, width) = (&self.config, self.device.policy_width(batch));
        let uses_batch_statistics = trunk.convolutions[0].gain.is_some();
        let (output, measured) = match self.device.engine() {
            Engine::Cpu if !uses_batch_statistics => {
                (cpu::forward(config, trunk, batch, width), Vec::new())
            }
            #[cfg(feature = "tch")]
            Engine::Torch(target) => crate::torch::forward(config, target, trunk, batch, width),
            _ => reference::forward(config, &trunk, batch, width),
        };
        let (logits, value) = heads.forward(config, output, width);
        if uses_batch_statistics {
            self.track_statistics(Tensor::cat(measured, 0));
        }
        TrainingPass { log_policy: self.over_legal_moves(logits, batch), value, leaves }
    }

    fn logits_and_values(&self, batch: &Batch) -> (Tensor<2>, Tensor<2>) {
        let (prepared, width) = (self.prepared(), self.device.policy_width(batch));
        prepared.heads.forward(&self.config, (prepared.trunk)(batch, width), width)
    }

    /// Log-probabilities in which the empty slots have no share.
    fn over_legal_moves(&self, logits: Tensor<2>, batch: &Batch) -> Tensor<2> {
        let [_, width] = logits.dims();
        let legal = batch.legal.iter().map(|&legal| legal as f32).collect();
        let is_empty = (self.device.slot_numbers(width)
            - self.device.upload(legal, [batch.len(), 1]))
        .greater_equal_scalar(0.0);
        log_softmax(logits.mask_fill(is_empty, EMPTY_SLOT), 1)
    }

    fn track_statistics(&mut self, measured: Tensor<1>) {
        let blend = |running| running * (1.0 - NORM_MOMENTUM) + measured * NORM_MOMENTUM;
        self.statistics = self.statistics.take().map(blend);
        self.prepared = Arc::default();
    }

    fn prepared(&self) -> &Prepared {
        // Not `get_or_init` alone: preparing runs on rayon, whose threads could pick up another
        // job that waits for this very cell. Preparing twice is harmless.
        if let Some(prepared) = self.prepared.get() {
            return prepared;
        }
        let (trunk, heads) = self.assemble(self.tensors(), Norm::Frozen);
        let config = self.config.clone();
        let trunk: PreparedTrunk = match self.device.engine() {
            Engine::Cpu => cpu::prepare(&config, trunk),
            #[cfg(feature = "tch")]
            Engine::Torch(target) => crate::torch::prepare(config, target, trunk),
            Engine::Reference => {
                Box::new(move |batch, width| reference::forward(&config, &trunk, batch, width).0)
            }
        };
        self.prepared.get_or_init(|| Prepared { trunk, heads })
    }

    fn tensors(&self) -> impl Iterator<Item = Tensor<1>> {
        let lengths = layout::parameters(&self.config).iter().map(|spec| spec.len()).collect();
        self.parameters.clone().split_with_sizes(lengths, 0).into_iter()
    }

    fn assemble(
        &self,
        mut tensors: impl Iterator<Item = Tensor<1>>,
        norm: Norm,
    ) -> (Trunk<Tensor<1>>, Heads) {
        let mut next = || tensors.next().expect("the layout has a tensor for every layer");
        let mut trunk = Trunk::take(&self.config, self.config.arch == Arch::Classic, |_| next());
        if let (Some(statistics), Norm::Frozen) = (&self.statistics, norm) {
            let statistics = statistics.clone().split(self.config.filters, 0);
            for (convolution, running) in trunk.convolutions.iter_mut().zip(statistics.chunks(2)) {
                fold_norm(convolution, running[0].clone(), running[1].clone());
            }
        }
        (trunk, Heads::take(next))
    }
}

impl<G: Encodable> Evaluator<G> for JointPolicyValueNet {
    fn evaluate(&self, samples: &[G::Sample]) -> Vec<Evaluation> {
        samples
            .chunks(INFERENCE_BATCH)
            .flat_map(|piece| self.infer(&Batch::of::<G>(self.config.encoding, piece)))
            .collect()
    }

    fn win_value(&self) -> f32 {
        self.config.win_value
    }
}

/// A frozen batch norm is an affine map, so it becomes part of the convolution before it.
/// Gradients still reach its gain and bias through these products.
fn fold_norm(convolution: &mut Convolution<Tensor<1>>, mean: Tensor<1>, variance: Tensor<1>) {
    let Some(gain) = convolution.gain.take() else { return };
    let scale = gain / (variance + NORM_EPSILON).sqrt();
    let by_output = convolution.weight.clone().reshape([scale.dims()[0] as i32, -1]);
    convolution.weight = (by_output * scale.clone().unsqueeze_dim::<2>(1)).flatten(0, 1);
    convolution.bias = convolution.bias.clone() - mean * scale;
}

fn softmax(logits: &[f32]) -> Vec<f32> {
    let highest = logits.iter().copied().fold(f32::NEG_INFINITY, f32::max);
    let mut policy: Vec<f32> = logits.iter().map(|logit| (logit - highest).exp()).collect();
    let total: f32 = policy.iter().sum();
    policy.iter_mut().for_each(|weight| *weight /= total);
    policy
}
