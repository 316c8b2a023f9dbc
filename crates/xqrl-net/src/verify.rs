//! Comparing a device with plain Burn on the CPU.

use rand::RngExt;
use xqrl_env::Batch;
use xqrl_games::Seed;

use crate::backend::device::{Device, DeviceChoice, DeviceOptions, Kernels, Precision};
use crate::model::architecture::Architecture;
use crate::model::config::{Arch, NetConfig};
use crate::model::layout::Layout;
use crate::model::trunk::Norm;
use crate::model::weights::Weights;
use crate::net::JointPolicyValueNet;

/// Random nets that are tried. Rounding can switch a ReLU on or off, which spoils a gradient for
/// some weights; a wrong formula spoils it for all.
const ATTEMPTS: u64 = 10;

/// How far a device is from the reference: each error's length over the reference's own.
#[derive(Clone, Debug, Default)]
pub struct Deviation {
    /// In the policies or in the values, whichever is the worse.
    pub output: f32,
    /// In the gradient of [`Deviation::worst_tensor`].
    pub gradient: f32,
    /// The tensor whose gradient has the largest error.
    pub worst_tensor: String,
    /// Tensors whose gradient was zero on both sides, which shows nothing.
    pub unchecked: Vec<String>,
    /// What rounding can explain in a tensor's gradient. A wrong formula gives errors near 1.
    pub tolerance: f32,
    /// The same for the outputs.
    pub output_tolerance: f32,
}

impl Deviation {
    /// Whether both errors are within their tolerances.
    pub fn is_acceptable(&self) -> bool {
        self.output <= self.output_tolerance && self.gradient <= self.tolerance
    }

    /// Takes each tensor on its own, since a small one is lost in the norm of the whole.
    fn compare_gradients(&mut self, layout: &Layout, actual: &[f32], expected: &[f32]) {
        for ((spec, actual), (_, expected)) in layout.slices(actual).zip(layout.slices(expected)) {
            let error = relative_error(actual, expected);
            if actual.iter().chain(expected).all(|&value| value == 0.0) {
                self.unchecked.push(spec.name.clone());
            } else if error > self.gradient || self.worst_tensor.is_empty() {
                self.gradient = error;
                self.worst_tensor.clone_from(&spec.name);
            }
        }
    }
}

impl Device {
    /// Runs random nets on `batch` here and on the reference, until one has a gradient within the
    /// tolerance or outputs beyond it, and returns the last one's errors. Every position needs a
    /// legal move.
    pub fn verify(&self, config: NetConfig, batch: &Batch, seed: Seed) -> Deviation {
        let mut last = Deviation::default();
        for attempt in 0..ATTEMPTS {
            last = self.compare(config.clone(), batch, seed.child(attempt));
            if last.is_acceptable() || last.output > last.output_tolerance {
                break;
            }
        }
        last
    }

    /// The worst errors of one net, over both kinds of [`Norm`].
    fn compare(&self, config: NetConfig, batch: &Batch, seed: Seed) -> Deviation {
        let kernels = Kernels::Reference;
        let options =
            DeviceOptions { device: DeviceChoice::Cpu, precision: Precision::F32, kernels };
        let reference = Device::open(options).expect("every build has the CPU");
        let layout = Architecture::new(&config).parameters;
        let mut worst = self.tolerances(config.arch);
        let weights = perturbed_weights(config, batch, &reference, seed);
        let mut nets = [self, &reference].map(|device| JointPolicyValueNet::new(&weights, device));
        for norm in [Norm::Frozen, Norm::Batch] {
            let [actual, expected] = nets.each_mut().map(|net| gradient(net, batch, norm));
            worst.compare_gradients(&layout, &actual, &expected);
            let [actual, expected] = nets.each_ref().map(|net| outputs(net, batch));
            for (actual, expected) in actual.iter().zip(&expected) {
                worst.output = worst.output.max(relative_error(actual, expected));
            }
        }
        worst
    }

    fn tolerances(&self, arch: Arch) -> Deviation {
        let [in_f32, in_bf16] = match arch {
            // With few bits, some ReLUs always switch.
            Arch::Default => [3e-4, 0.1],
            // Its ELUs are smooth, but the gradient of a bias before a batch norm nearly cancels.
            Arch::Classic => [3e-3, 0.02],
        };
        let [output_tolerance, tolerance] = if self.is_bf16() {
            [0.01, in_bf16]
        } else if self.is_cuda() {
            // cuDNN rounds the inputs of an f32 convolution to 10 bits, where bf16 has 7.
            [0.005, in_bf16 / 2.0]
        } else {
            [1e-5, in_f32]
        };
        Deviation { tolerance, output_tolerance, ..Deviation::default() }
    }
}

/// Weights with no zero biases and no trivial statistics for a mistake to hide behind.
fn perturbed_weights(config: NetConfig, batch: &Batch, device: &Device, seed: Seed) -> Weights {
    let mut weights = Weights::random(config, seed);
    let mut random = seed.child(0).random();
    weights.parameters.iter_mut().for_each(|weight| *weight += random.random_range(-0.01..0.01));
    let mut net = JointPolicyValueNet::new(&weights, device);
    net.forward(batch, Norm::Batch);
    net.weights()
}

/// The policies, and the values' distances from a target.
fn outputs(net: &JointPolicyValueNet, batch: &Batch) -> [Vec<f32>; 2] {
    let evaluations = net.infer(batch);
    let target = value_target(net);
    let values = evaluations.iter().map(|evaluation| evaluation.value.0 - target).collect();
    [evaluations.into_iter().flat_map(|evaluation| evaluation.policy).collect(), values]
}

fn gradient(net: &mut JointPolicyValueNet, batch: &Batch, norm: Norm) -> Vec<f32> {
    let pass = net.forward(batch, norm);
    let target = value_target(net);
    let value_loss = (pass.value.clone() / target - 1.0).square().sum();
    let policy_loss = -pass.log_policy.clone().narrow(1, 0, 1).sum();
    Device::download(pass.gradient(value_loss + policy_loss))
}

/// A value that is never reached: a difference near zero would make its relative error huge.
fn value_target(net: &JointPolicyValueNet) -> f32 {
    net.config().value_scale
}

fn relative_error(actual: &[f32], expected: &[f32]) -> f32 {
    let error: f32 = actual.iter().zip(expected).map(|(a, b)| (a - b).powi(2)).sum();
    let ratio = (error / expected.iter().map(|value| value * value).sum::<f32>()).sqrt();
    if ratio.is_nan() || actual.len() != expected.len() { f32::INFINITY } else { ratio }
}

#[cfg(test)]
mod tests {
    use xqrl_env::Encoding;
    use xqrl_games::GameName;

    use super::*;

    /// The deviation of a gradient of ones in which the tensor `name` holds `value` instead.
    fn with_wrong_tensor(name: &str, value: f32) -> Deviation {
        let config = NetConfig::new(GameName::Xiangqi, Arch::Default, Encoding::Tactical, 2, 32);
        let layout = Architecture::new(&config).parameters;
        let actual: Vec<f32> = (layout.spec_of_each_number())
            .map(|spec| if spec.name == name { value } else { 1.0 })
            .collect();
        let mut deviation = Deviation { tolerance: 0.5, ..Deviation::default() };
        deviation.compare_gradients(&layout, &actual, &vec![1.0; actual.len()]);
        deviation
    }

    #[test]
    fn a_wholly_wrong_small_tensor_is_caught_and_named() {
        assert!(with_wrong_tensor("value_fc.bias", 1.0).is_acceptable());
        for name in ["stem_conv.bias", "slot_output", "value_fc.bias"] {
            for value in [0.0, -1.0, 2.0, f32::NAN] {
                let deviation = with_wrong_tensor(name, value);
                assert!(!deviation.is_acceptable(), "{name} at {value}: {deviation:?}");
                assert_eq!(deviation.worst_tensor, name);
            }
        }
    }
}
