//! A model's weights on a device.

use std::sync::{Arc, OnceLock};

use burn::Tensor;
use burn::tensor::Bool;
use xqrl_env::{Batch, Encodable, Evaluation, Evaluator, softmax};
use xqrl_games::MoverValue;

use crate::backend::device::Device;
use crate::backend::dispatch::{INFERENCE_BATCH, PreparedTrunk};
use crate::model::architecture::Architecture;
use crate::model::config::NetConfig;
use crate::model::heads::{self, TrainingPass};
use crate::model::layout::Role;
use crate::model::trunk::Norm;
use crate::model::weights::Weights;

/// The share of a batch's statistics in the running ones, as in PyTorch.
const NORM_MOMENTUM: f32 = 0.1;

/// A residual tower with a policy over the legal moves and a value. Clones share their tensors.
#[derive(Clone, derive_more::Debug)]
#[debug("{} on {device}", architecture.config)]
pub struct JointPolicyValueNet {
    architecture: Arc<Architecture>,
    device: Device,
    /// In the order of [`Architecture::parameters`].
    parameters: Tensor<1>,
    /// In the order of [`Architecture::statistics`]; absent if there are none.
    statistics: Option<Tensor<1>>,
    /// The weights in the form that inference wants, made on first use.
    prepared: Arc<OnceLock<Prepared>>,
}

struct Prepared {
    trunk: PreparedTrunk,
    /// The parameters, tensor by tensor, for the heads.
    tensors: Vec<Tensor<1>>,
}

impl JointPolicyValueNet {
    /// Puts weights on a device.
    pub fn new(weights: &Weights, device: &Device) -> JointPolicyValueNet {
        let upload = |values: &[f32]| device.upload(values.to_vec(), [values.len()]);
        JointPolicyValueNet {
            architecture: Arc::new(Architecture::new(&weights.config)),
            device: device.clone(),
            parameters: upload(&weights.parameters),
            statistics: (!weights.statistics.is_empty()).then(|| upload(&weights.statistics)),
            prepared: Arc::default(),
        }
    }

    /// Copies the weights back to main memory.
    pub fn weights(&self) -> Weights {
        let parameters = Device::download(self.parameters.clone());
        let statistics = self.statistics.clone().map(Device::download).unwrap_or_default();
        Weights { config: self.config().clone(), parameters, statistics }
    }

    /// The net's shape.
    pub fn config(&self) -> &NetConfig {
        &self.architecture.config
    }

    pub(crate) fn architecture(&self) -> &Architecture {
        &self.architecture
    }

    /// Where the net runs.
    pub fn device(&self) -> &Device {
        &self.device
    }

    /// Every trainable number, end to end.
    pub fn parameters(&self) -> Tensor<1> {
        self.parameters.clone()
    }

    /// The parameters, and any statistics.
    pub(crate) fn numbers(&self) -> impl Iterator<Item = Tensor<1>> {
        self.statistics.clone().into_iter().chain([self.parameters()])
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
        let specs = self.architecture.parameters.spec_of_each_number();
        let mask = specs.map(|spec| f32::from(spec.role == Role::ValueHead)).collect();
        self.device.upload(mask, self.parameters.dims())
    }

    /// The policy and the value of each position of a batch.
    pub fn infer(&self, batch: &Batch) -> Vec<Evaluation> {
        if batch.is_empty() {
            return Vec::new();
        }
        if batch.len() <= INFERENCE_BATCH {
            return self.submit(batch)();
        }
        let positions: Vec<_> = (0..batch.len()).collect();
        self.infer_all(positions.chunks(INFERENCE_BATCH).map(|piece| batch.select(piece)))
    }

    /// Submits every piece before it waits for any, so a card works while the next is made.
    fn infer_all(&self, pieces: impl Iterator<Item = Batch>) -> Vec<Evaluation> {
        let passes: Vec<_> = pieces.map(|piece| self.submit(&piece)).collect();
        passes.into_iter().flat_map(|wait| wait()).collect()
    }

    /// Starts a pass, and returns the function that waits for its results.
    fn submit(&self, batch: &Batch) -> impl FnOnce() -> Vec<Evaluation> + use<> {
        let wait = self.device.backend().submit(|| {
            let (logits, values) = self.logits_and_values(batch);
            Tensor::cat(vec![values, logits], 1)
        });
        let legal = batch.legal.clone();
        move || {
            let rows = wait();
            let evaluation = |(row, &legal): (&[f32], &usize)| Evaluation {
                policy: softmax(row[1..=legal].to_vec()),
                value: MoverValue(row[0]),
            };
            rows.chunks_exact(rows.len() / legal.len()).zip(&legal).map(evaluation).collect()
        }
    }

    /// The [`TrainingPass::log_policy`] of a batch that is not empty, without a backward pass.
    /// It stays on the device, so nothing waits for it.
    pub fn log_policy(&self, batch: &Batch) -> Tensor<2> {
        heads::log_policy(self.logits_and_values(batch).0, self.empty_slots(batch))
    }

    /// Runs a batch that is not empty, keeping what the backward pass needs.
    pub fn forward(&mut self, batch: &Batch, norm: Norm) -> TrainingPass {
        let leaves: Vec<_> =
            self.tensors().into_iter().map(|tensor| tensor.autodiff().require_grad()).collect();
        let tensors = self.trunk_tensors(&leaves, norm);
        let width = self.device.policy_width(batch);
        let (output, measured) =
            self.device.backend().forward(&self.architecture, tensors, batch, width, norm);
        if !measured.is_empty() {
            self.track_statistics(Tensor::cat(measured, 0));
        }
        self.architecture.heads.train(leaves, output, self.empty_slots(batch))
    }

    fn logits_and_values(&self, batch: &Batch) -> (Tensor<2>, Tensor<2>) {
        let Prepared { trunk, tensors } = self.prepared();
        let width = self.device.policy_width(batch);
        self.architecture.heads.forward(tensors, trunk(batch, width), width)
    }

    /// `[position, slot]`: whether a slot holds no move.
    fn empty_slots(&self, batch: &Batch) -> Tensor<2, Bool> {
        let slots = self.device.slot_numbers(self.device.policy_width(batch));
        let legal = batch.legal.iter().map(|&legal| legal as f32).collect();
        (slots - self.device.upload(legal, [batch.len(), 1])).greater_equal_scalar(0.0)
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
        let tensors = self.tensors();
        let folded = self.trunk_tensors(&tensors, Norm::Frozen);
        let trunk = self.device.backend().prepare(self.architecture.clone(), folded);
        self.prepared.get_or_init(|| Prepared { trunk, tensors })
    }

    fn tensors(&self) -> Vec<Tensor<1>> {
        self.architecture.parameters.split(self.parameters())
    }

    /// The trunk's share of the parameters' `tensors`, with frozen norms folded in.
    fn trunk_tensors(&self, tensors: &[Tensor<1>], norm: Norm) -> Vec<Tensor<1>> {
        let trunk = &self.architecture.trunk;
        let mut tensors = tensors[..trunk.tensors].to_vec();
        if let (Some(statistics), Norm::Frozen) = (&self.statistics, norm) {
            let statistics = self.architecture.statistics.split(statistics.clone());
            for convolution in &trunk.convolutions {
                convolution.fold_norm(&mut tensors, &statistics);
            }
        }
        tensors
    }
}

impl<G: Encodable> Evaluator<G> for JointPolicyValueNet {
    fn evaluate(&self, samples: &[G::Sample]) -> Vec<Evaluation> {
        let encode = |piece| Batch::of::<G>(self.config().encoding, piece);
        self.infer_all(samples.chunks(INFERENCE_BATCH).map(encode))
    }

    fn win_value(&self) -> f32 {
        self.config().win_value
    }
}
