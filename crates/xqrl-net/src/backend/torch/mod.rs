//! The trunk on LibTorch, for CUDA and for testing that path on a CPU.
//!
//! burn-tch composes batch norm and the backward pass of a convolution from generic operations.
//! Here the whole trunk is one Burn operation, with LibTorch's own autograd inside it, so that
//! both are single kernels: cuDNN's, except for a batch norm in bf16, which is LibTorch's own.

#![expect(deprecated, reason = "burn-tch is the only CUDA back end that builds offline")]

pub(crate) mod cuda;
pub(crate) mod nccl;
pub(crate) mod queue;
pub(crate) mod target;
mod trunk;

use std::sync::{Arc, Mutex, PoisonError};

use burn::Tensor;
use burn::backend::LibTorch;
use burn::backend::libtorch::TchTensor;
use tch::Kind;
use xqrl_env::Batch;

use self::target::{Target, into_burn};
use super::autodiff::custom_op;
use crate::model::architecture::Architecture;
use crate::model::trunk::Norm;

pub(crate) fn cuda_devices() -> usize {
    tch::Cuda::device_count().try_into().unwrap_or(0)
}

/// Why a LibTorch that has CUDA sees no card, given the driver's version of CUDA.
pub(crate) fn why_no_card(driver: Option<i64>) -> Option<String> {
    let name = |version: i64| format!("{}.{}", version / 1000, version % 1000 / 10);
    (tch::utils::has_cudart() && cuda_devices() == 0).then(|| {
        let [own, driver] = [tch::utils::version_cudart(), driver.unwrap_or(0)].map(name);
        format!("this LibTorch is for CUDA {own}, and the driver for CUDA {driver}")
    })
}

/// Opens a CUDA card, or with none the CPU. An error is LibTorch's message.
pub(crate) fn open(
    card: Option<usize>,
    is_bf16: bool,
) -> Result<(burn::tensor::Device, Target), String> {
    tch::Cuda::cudnn_set_benchmark(true);
    let (burn, device) = match card {
        Some(index) => (burn::tensor::Device::libtorch_cuda(index), tch::Device::Cuda(index)),
        None => (burn::tensor::Device::libtorch(), tch::Device::Cpu),
    };
    // A first tensor opens the card. Pinned memory that came before it would open card 0 too.
    drop(tch::Tensor::f_zeros([1], (Kind::Float, device)).map_err(|error| first_line(&error))?);
    // Beside a card, LibTorch's threads would only copy inputs, and then spin against ours.
    tch::set_num_threads(if device.is_cuda() { 1 } else { rayon::current_num_threads() as i32 });
    let kind = if is_bf16 { Kind::BFloat16 } else { Kind::Float };
    Ok((burn, Target { device, kind }))
}

/// The other lines are a C++ backtrace.
fn first_line(error: &tch::TchError) -> String {
    error.to_string().lines().next().unwrap_or_default().to_owned()
}

pub(crate) fn prepare(
    net: Arc<Architecture>,
    target: Target,
    tensors: Vec<Tensor<1>>,
) -> impl Fn(&Batch, usize) -> Tensor<2> + Send + Sync {
    let flat = Tensor::cat(tensors, 0);
    let flat = flat.try_into_primitive::<LibTorch>().expect("the net is on LibTorch");
    // A mutex only because tch's tensors are not `Sync`.
    let tensors = Mutex::new(trunk::arrange(&net, target, &flat.tensor, Norm::Frozen));
    move |batch: &Batch, width| {
        let tensors = tensors.lock().unwrap_or_else(PoisonError::into_inner);
        into_burn(trunk::forward(&net, target, &tensors, batch, width, Norm::Frozen).0)
    }
}

/// Returns the trunk's output, and the mean and variance that each batch norm measured.
pub(crate) fn forward(
    net: &Architecture,
    target: Target,
    tensors: Vec<Tensor<1>>,
    batch: &Batch,
    width: usize,
    norm: Norm,
) -> (Tensor<2>, Vec<Tensor<1>>) {
    let mut statistics = Vec::new();
    let output = custom_op::<LibTorch, _>(Tensor::cat(tensors, 0), |flat| {
        let leaf = flat.tensor.detach().set_requires_grad(true);
        let tensors = trunk::arrange(net, target, &leaf, norm);
        let output;
        (output, statistics) = trunk::forward(net, target, &tensors, batch, width, norm);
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

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_card_that_cannot_be_opened_is_an_error_of_one_line() {
        let message = open(Some(99), false).unwrap_err();
        assert!(!message.is_empty());
        assert_eq!(message.lines().count(), 1);
    }
}
