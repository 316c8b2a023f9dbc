//! The trunk on LibTorch, for CUDA and for testing that path on a CPU.
//!
//! burn-tch composes batch norm and the backward pass of a convolution from generic operations.
//! Here the whole trunk is one Burn operation, with LibTorch's own autograd inside it, so that
//! both are single kernels: cuDNN's, except for a batch norm in bf16, which is LibTorch's own.

#![expect(deprecated, reason = "burn-tch is the only CUDA back end that builds offline")]

mod allocator;
mod trunk;

use std::sync::{Arc, Mutex, PoisonError};

pub(crate) use allocator::{allocator_bytes, empty_cache, reset_peak};
use burn::Tensor;
use burn::backend::LibTorch;
use burn::backend::libtorch::TchTensor;
use tch::Kind;
use xqrl_env::Batch;

use crate::device::Engine;
use crate::net::PreparedTrunk;
use crate::trunk::{Trunk, custom_op};
use crate::{DeviceChoice, DeviceError, NetConfig};

/// A LibTorch device, and the number format of the tower on it.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Target {
    device: tch::Device,
    kind: Kind,
}

impl Target {
    /// From pinned memory a copy is queued like any kernel; from ordinary memory it would wait
    /// for the card to finish everything before it.
    fn upload<T: tch::kind::Element>(self, values: &[T]) -> tch::Tensor {
        let host = tch::Tensor::from_slice(values);
        // `pin_memory` takes a device in tch, for which LibTorch prints a warning at every call.
        let host = if self.device.is_cuda() { host.internal_pin_memory(self.device) } else { host };
        host.to_device_(self.device, T::KIND, true, false)
    }

    pub fn upload_to_burn<const D: usize>(self, values: &[f32], shape: [usize; D]) -> Tensor<D> {
        into_burn(self.upload(values).reshape(shape.map(|size| size as i64)))
    }
}

pub(crate) fn cuda_devices() -> usize {
    tch::Cuda::device_count().try_into().unwrap_or(0)
}

pub(crate) fn open(
    choice: DeviceChoice,
    is_bf16: bool,
) -> Result<(burn::tensor::Device, Engine), DeviceError> {
    tch::Cuda::cudnn_set_benchmark(true);
    let (burn, device) = match choice {
        DeviceChoice::Cuda(index) => {
            (burn::tensor::Device::libtorch_cuda(index), tch::Device::Cuda(index))
        }
        _ => (burn::tensor::Device::libtorch(), tch::Device::Cpu),
    };
    // A first tensor opens the card. Pinned memory that came before it would open card 0 too.
    if let Err(error) = tch::Tensor::f_zeros([1], (Kind::Float, device)) {
        // The other lines are a C++ backtrace.
        let cause = error.to_string().lines().next().unwrap_or_default().to_owned();
        return Err(DeviceError::Unusable { device: choice, cause });
    }
    // Beside a card, LibTorch's threads would only copy inputs, and then spin against ours.
    tch::set_num_threads(if device.is_cuda() { 1 } else { rayon::current_num_threads() as i32 });
    let kind = if is_bf16 { Kind::BFloat16 } else { Kind::Float };
    Ok((burn, Engine::Torch(Target { device, kind })))
}

pub(crate) fn prepare(
    config: Arc<NetConfig>,
    target: Target,
    weights: Trunk<Tensor<1>>,
) -> PreparedTrunk {
    let flat = Tensor::cat(weights.into_tensors(), 0);
    let flat = flat.try_into_primitive::<LibTorch>().expect("the net is on LibTorch");
    // A mutex only because tch's tensors are not `Sync`.
    let weights = Mutex::new(trunk::arrange(&config, target, &flat.tensor, false));
    Box::new(move |batch, width| {
        let weights = weights.lock().unwrap_or_else(PoisonError::into_inner);
        into_burn(trunk::forward(&config, target, &weights, batch, width).0)
    })
}

/// Returns the trunk's output, and the mean and variance that each batch norm measured.
pub(crate) fn forward(
    config: &NetConfig,
    target: Target,
    weights: Trunk<Tensor<1>>,
    batch: &Batch,
    width: usize,
) -> (Tensor<2>, Vec<Tensor<1>>) {
    let with_gains = weights.convolutions[0].gain.is_some();
    let mut statistics = Vec::new();
    let output = custom_op::<LibTorch, _>(Tensor::cat(weights.into_tensors(), 0), |flat| {
        let leaf = flat.tensor.detach().set_requires_grad(true);
        let weights = trunk::arrange(config, target, &leaf, with_gains);
        let output;
        (output, statistics) = trunk::forward(config, target, &weights, batch, width);
        // A copy, because Burn reuses a tensor's memory when it sees no other owner.
        let for_burn = TchTensor::new(output.detach().copy());
        let pullback = move |gradient: TchTensor| {
            // `run_backward` can only start from a scalar.
            let total = (output * &gradient.tensor).sum(Kind::Float);
            TchTensor::new(tch::Tensor::run_backward(&[total], &[leaf], false, false).remove(0))
        };
        (for_burn, pullback)
    });
    (output, statistics.into_iter().map(into_burn).collect())
}

fn into_burn<const D: usize>(tensor: tch::Tensor) -> Tensor<D> {
    Tensor::from_primitive::<LibTorch>(TchTensor::new(tensor))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_card_that_cannot_be_opened_is_an_error_of_one_line() {
        let message = open(DeviceChoice::Cuda(99), false).unwrap_err().to_string();
        assert!(message.starts_with("cannot open cuda:99: "), "{message}");
        assert_eq!(message.lines().count(), 1);
    }
}
