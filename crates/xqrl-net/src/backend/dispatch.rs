//! The operations that each back end does in its own way.

use std::sync::Arc;

use burn::Tensor;
use xqrl_env::Batch;

use super::device::Device;
#[cfg(feature = "tch")]
use super::torch;
use super::{cpu, reference};
use crate::model::architecture::Architecture;
use crate::model::trunk::Norm;

/// Inference runs in pieces of at most this many positions, to bound its memory.
pub(crate) const INFERENCE_BATCH: usize = 1024;

/// The trunk with its weights in place: from a batch and a width to its output.
pub(crate) type PreparedTrunk = Box<dyn Fn(&Batch, usize) -> Tensor<2> + Send + Sync>;

/// An implementation of the trunk.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Backend {
    Reference,
    Cpu,
    #[cfg(feature = "tch")]
    Torch(torch::target::Target),
}

impl Backend {
    /// Arranges the trunk's `tensors`, with any norms folded in, for inference.
    pub fn prepare(self, net: Arc<Architecture>, tensors: Vec<Tensor<1>>) -> PreparedTrunk {
        match self {
            Backend::Reference => Box::new(move |batch, width| {
                reference::forward(&net, &tensors, batch, width, Norm::Frozen).0
            }),
            Backend::Cpu => Box::new(cpu::prepare(net, tensors)),
            #[cfg(feature = "tch")]
            Backend::Torch(target) => Box::new(torch::prepare(net, target, tensors)),
        }
    }

    /// Starts the work of `compute`, and returns the function that waits for its numbers.
    pub fn submit(
        self,
        compute: impl FnOnce() -> Tensor<2> + Send,
    ) -> Box<dyn FnOnce() -> Vec<f32>> {
        match self {
            #[cfg(feature = "tch")]
            Backend::Torch(_) => torch::queue::submit(compute),
            _ => {
                let numbers = Device::download(compute());
                Box::new(|| numbers)
            }
        }
    }

    /// Returns the trunk's output, which can be differentiated by its `tensors`, and the mean and
    /// variance that each batch norm measured.
    pub fn forward(
        self,
        net: &Architecture,
        tensors: Vec<Tensor<1>>,
        batch: &Batch,
        width: usize,
        norm: Norm,
    ) -> (Tensor<2>, Vec<Tensor<1>>) {
        match self {
            Backend::Cpu if !net.trunk.measures_statistics(norm) => {
                (cpu::forward(net, tensors, batch, width), Vec::new())
            }
            #[cfg(feature = "tch")]
            Backend::Torch(target) => torch::forward(net, target, tensors, batch, width, norm),
            _ => reference::forward(net, &tensors, batch, width, norm),
        }
    }

    /// Maps three tensors of one length to three others. `fused` does to one number of each what
    /// `composed` does to the tensors, and is used where it is the faster.
    pub fn elementwise(
        self,
        tensors: [Tensor<1>; 3],
        fused: impl Fn([f32; 3]) -> [f32; 3] + Clone + Send,
        composed: impl FnOnce([Tensor<1>; 3]) -> [Tensor<1>; 3],
    ) -> [Tensor<1>; 3] {
        match self {
            Backend::Cpu => cpu::elementwise::map_in_place(tensors, fused),
            _ => composed(tensors),
        }
    }
}
