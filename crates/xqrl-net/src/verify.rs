//! Holding a device against plain Burn on the CPU.

use rand::RngExt;
use xqrl_env::Batch;
use xqrl_games::Seed;

use crate::{
    Device, DeviceChoice, DeviceOptions, JointPolicyValueNet, Kernels, NetConfig, Norm, Precision,
    Weights,
};

/// How far a device is from the reference: each error's length over the reference's own.
#[derive(Clone, Copy, Debug, Default)]
pub struct Deviation {
    /// In policies and values.
    pub output: f32,
    /// In the gradient of all parameters.
    pub gradient: f32,
    /// What rounding can explain on this device. A wrong formula gives errors near 1.
    pub tolerance: f32,
}

impl Deviation {
    /// Whether both errors are within the tolerance.
    pub fn is_acceptable(&self) -> bool {
        self.output <= self.tolerance && self.gradient <= self.tolerance
    }
}

impl Device {
    /// Runs a random net on `batch` here and on the reference, with each kind of [`Norm`], and
    /// returns the worst errors. Every position needs a legal move.
    pub fn verify(&self, config: NetConfig, batch: &Batch, seed: Seed) -> Deviation {
        let options = DeviceOptions {
            device: DeviceChoice::Cpu,
            precision: Precision::F32,
            kernels: Kernels::Reference,
        };
        let reference = Device::open(options).expect("every build has the CPU");
        let weights = used_weights(config, batch, &reference, seed);
        let mut nets = [self, &reference].map(|device| JointPolicyValueNet::new(&weights, device));
        // cuDNN rounds the inputs of an f32 convolution to 10 bits, and bf16 has 7.
        let tolerance = if self.is_bf16() {
            0.2
        } else if self.is_cuda() {
            0.05
        } else {
            1e-3
        };
        let mut worst = Deviation { tolerance, ..Deviation::default() };
        for norm in [Norm::Frozen, Norm::Batch] {
            worst.gradient = worst
                .gradient
                .max(relative_error(nets.each_mut().map(|net| gradient(net, batch, norm))));
            worst.output =
                worst.output.max(relative_error(nets.each_ref().map(|net| outputs(net, batch))));
        }
        worst
    }
}

/// Weights with no zero biases and no trivial statistics for a mistake to hide behind.
fn used_weights(config: NetConfig, batch: &Batch, device: &Device, seed: Seed) -> Weights {
    let (mut weights, mut random) = (Weights::random(config, seed), seed.child(0).random());
    weights.parameters.iter_mut().for_each(|weight| *weight += random.random_range(-0.01..0.01));
    let mut net = JointPolicyValueNet::new(&weights, device);
    net.forward(batch, Norm::Batch);
    net.weights()
}

fn outputs(net: &JointPolicyValueNet, batch: &Batch) -> Vec<f32> {
    net.infer(batch)
        .into_iter()
        .flat_map(|view| view.policy.into_iter().chain([view.value.0]))
        .collect()
}

fn gradient(net: &mut JointPolicyValueNet, batch: &Batch, norm: Norm) -> Vec<f32> {
    let pass = net.forward(batch, norm);
    let loss =
        (pass.value.clone() - 1.0).square().sum() - pass.log_policy.clone().narrow(1, 0, 1).sum();
    Device::download(pass.gradient(loss))
}

fn relative_error([actual, expected]: [Vec<f32>; 2]) -> f32 {
    let error: f32 = actual.iter().zip(&expected).map(|(a, b)| (a - b).powi(2)).sum();
    let ratio = (error / expected.iter().map(|value| value * value).sum::<f32>()).sqrt();
    if ratio.is_nan() || actual.len() != expected.len() { f32::INFINITY } else { ratio }
}
