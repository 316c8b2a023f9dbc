//! The tuned trunks against plain Burn: outputs, gradients and batch statistics.

use burn::Tensor;
use ndarray::{Array2, Array4};
use rand::RngExt;
use xqrl_games::xiangqi::Xiangqi;
use xqrl_games::{Batch, Game, GameSpec, MoveSquares, Seed};
use xqrl_net::{
    Adam, AdamStep, Arch, Device, DeviceChoice, DeviceOptions, JointPolicyValueNet, Kernels,
    NetConfig, Norm, Precision, Weights,
};

fn open(device: DeviceChoice, kernels: Kernels, precision: Precision) -> Device {
    Device::open(DeviceOptions { device, kernels, precision }).unwrap()
}

fn devices() -> Vec<Device> {
    let mut devices = vec![open(DeviceChoice::Cpu, Kernels::Tuned, Precision::F32)];
    if cfg!(feature = "tch") {
        devices.push(open(DeviceChoice::TchCpu, Kernels::Tuned, Precision::F32));
        devices.push(open(DeviceChoice::TchCpu, Kernels::Reference, Precision::F32));
        devices.push(open(DeviceChoice::TchCpu, Kernels::Tuned, Precision::Bf16));
    }
    devices
}

fn random_batch(spec: GameSpec, positions: usize) -> Batch {
    let mut random = Seed::new(5).random();
    let planes = (positions, spec.planes, spec.rows, spec.columns);
    let planes = Array4::from_shape_simple_fn(planes, || random.random_bool(0.05).into());
    let slots = Array2::from_shape_simple_fn((positions, spec.slots), || {
        let [from, to] = [(); 2].map(|()| random.random_range(0..spec.squares() as u16));
        MoveSquares { from: if spec.moves_have_origin { from } else { to }, to }
    });
    Batch {
        planes,
        slots,
        legal: (0..positions).map(|_| random.random_range(2..spec.slots)).collect(),
    }
}

fn compare(spec: GameSpec, config: NetConfig, positions: usize) {
    for device in devices() {
        let deviation = device.verify(config.clone(), &random_batch(spec, positions), Seed::new(3));
        assert!(deviation.is_acceptable(), "{config} on {device}: {deviation:?}");
    }
}

#[test]
fn both_arches_match_the_reference_at_any_size() {
    for (blocks, filters, positions) in
        [(2, 32, 19), (1, 21, 1), (0, 3, 5), (1, 130, 3), (2, 130, 1)]
    {
        for arch in [Arch::Default, Arch::Classic] {
            compare(Xiangqi::SPEC, NetConfig::new(Xiangqi::SPEC, arch, blocks, filters), positions);
        }
    }
}

#[test]
fn other_boards_match_the_reference() {
    for (rows, columns, sight) in [(15, 15, 0), (7, 4, 3), (1, 2, 1)] {
        let spec =
            GameSpec { rows, columns, sight, planes: 3, moves_have_origin: false, ..Xiangqi::SPEC };
        compare(spec, NetConfig::new(spec, Arch::Default, 1, 16), 7);
    }
}

#[test]
fn the_policy_left_on_the_device_is_that_of_inference() {
    let batch = random_batch(Xiangqi::SPEC, 6);
    let weights = Weights::random(NetConfig::new(Xiangqi::SPEC, Arch::Default, 1, 8), Seed::new(3));
    for device in devices() {
        let net = JointPolicyValueNet::new(&weights, &device);
        let log_policy = net.log_policy(&batch);
        let [positions, width] = log_policy.dims();
        assert_eq!(positions, batch.len());
        let policies = Device::download(log_policy.exp());
        for (left, inferred) in policies.chunks(width).zip(net.infer(&batch)) {
            let (legal, empty) = left.split_at(inferred.policy.len());
            assert!(legal.iter().zip(&inferred.policy).all(|(a, b)| (a / b - 1.0).abs() < 1e-5));
            assert!(empty.iter().all(|&probability| probability == 0.0));
        }
    }
}

#[test]
fn training_with_a_frozen_norm_computes_what_inference_does() {
    let batch = random_batch(Xiangqi::SPEC, 6);
    let narrow = NetConfig { slots: 20, ..NetConfig::new(Xiangqi::SPEC, Arch::Classic, 1, 8) };
    let weights = Weights::random(narrow, Seed::new(3));
    for device in devices() {
        let mut net = JointPolicyValueNet::new(&weights, &device);
        net.forward(&batch, Norm::Batch);
        let pass = net.forward(&batch, Norm::Frozen);
        let width = pass.log_policy.dims()[1];
        let policies = Device::download(pass.log_policy.exp());
        for (trained, inferred) in policies.chunks(width).zip(net.infer(&batch)) {
            let (legal, empty) = trained.split_at(inferred.policy.len());
            assert!(legal.iter().zip(&inferred.policy).all(|(a, b)| (a / b - 1.0).abs() < 1e-5));
            assert!(empty.iter().all(|&probability| probability == 0.0));
            let lowest = inferred.policy.iter().copied().fold(1.0, f32::min);
            assert!(inferred.policy.iter().skip(20).all(|&probability| probability == lowest));
        }
    }
}

#[test]
fn adam_takes_the_steps_worked_out_by_hand() {
    let weights = Weights::random(NetConfig::new(Xiangqi::SPEC, Arch::Default, 0, 1), Seed::new(1));
    for device in devices() {
        let mut net = JointPolicyValueNet::new(&weights, &device);
        net.set_parameters(net.parameters().ones_like());
        let mut adam = Adam::new(&net, None);
        let mut step = |gradient: f32, weight_decay, gradient_scale| {
            let gradient: Tensor<1> = net.parameters().ones_like() * gradient;
            adam.step(
                &mut net,
                gradient,
                AdamStep {
                    optimizer: xqrl_net::Optimizer::Adam,
                    lr: 0.1,
                    weight_decay,
                    gradient_scale,
                },
            );
            Device::download(net.parameters())[0]
        };
        assert!((step(2.0, 0.0, 1.0) - 0.9).abs() < 1e-5);
        // Clipped to -1: the means are 0.08 / 0.19 and 0.004996 / 0.001999, so the step is 0.26634.
        let second = step(-4.0, 0.5, AdamStep::clipping(4.0, 1.0));
        assert!((second - (0.9 * 0.95 - 0.026634)).abs() < 1e-5, "{second}");
    }
}

#[test]
fn a_wide_net_answers_a_lone_position_as_it_does_in_a_batch() {
    let large = GameSpec { rows: 15, columns: 15, moves_have_origin: false, ..Xiangqi::SPEC };
    for (spec, arch, blocks) in [
        (Xiangqi::SPEC, Arch::Default, 2),
        (Xiangqi::SPEC, Arch::Default, 0),
        (Xiangqi::SPEC, Arch::Classic, 1),
        (large, Arch::Default, 1),
    ] {
        let weights = Weights::random(NetConfig::new(spec, arch, blocks, 135), Seed::new(1));
        let net = JointPolicyValueNet::new(&weights, &Device::open(Default::default()).unwrap());
        let batch = random_batch(spec, 3);
        for (position, batched) in net.infer(&batch).into_iter().enumerate() {
            let lone = net.infer(&batch.select(&[position])).remove(0);
            assert!(
                lone.policy.iter().zip(batched.policy).all(|(a, b)| (a / b - 1.0).abs() < 1e-3)
            );
            assert!((lone.value.0 - batched.value.0).abs() < 1e-3);
        }
    }
}
