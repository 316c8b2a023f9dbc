//! The tuned trunks against plain Burn: outputs, gradients and batch statistics.

use burn::Tensor;
use ndarray::{Array2, Array3, Array4};
use rand::RngExt;
use xqrl_env::{Batch, Encoding, Groups, MoveSquares};
use xqrl_games::{GameName, Seed};
use xqrl_net::{
    Arch, Device, DeviceChoice, DeviceOptions, JointPolicyValueNet, Kernels, NetConfig, Norm,
    Optimizer, OptimizerKind, OptimizerStep, Precision, Weights,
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

fn xiangqi(arch: Arch, blocks: usize, filters: usize) -> NetConfig {
    NetConfig::new(GameName::Xiangqi, arch, arch.usual_encoding(), blocks, filters)
}

fn random_batch(net: &NetConfig, positions: usize) -> Batch {
    let mut random = Seed::new(5).random();
    let squares = net.rows * net.columns;
    let slots = net.slots.max(128);
    let planes = (positions, net.planes, net.rows, net.columns);
    let planes = Array4::from_shape_simple_fn(planes, || random.random_bool(0.05).into());
    let moves = Array2::from_shape_simple_fn((positions, slots), || {
        let [from, to] = [(); 2].map(|()| random.random_range(0..squares as u16));
        MoveSquares { from: if net.moves_have_origin { from } else { to }, to }
    });
    let legal = (0..positions).map(|_| random.random_range(2..slots)).collect();
    let square = 4 * usize::from(net.sight) * (1 + net.planes);
    let tables = net.tables.unwrap_or(Groups { square, ..Groups::default() });
    // Three features, each with its own third of the table.
    let mut features = |items, rows: usize| {
        let row =
            |(_, _, feature)| (feature * (rows / 3) + random.random_range(0..rows / 3)) as u16;
        Array3::from_shape_fn((positions, items, rows.min(3)), row)
    };
    let position_features = features(1, tables.position).remove_axis(ndarray::Axis(1));
    let square_features = features(squares, tables.square);
    let slot_features = features(slots, tables.slot);
    Batch { planes, slots: moves, legal, position_features, square_features, slot_features }
}

/// Takes nets with their numbers of positions. It prints every case's errors before it fails.
fn compare(cases: Vec<(NetConfig, usize)>) {
    let mut failures = Vec::new();
    for (config, positions) in cases {
        let batch = random_batch(&config, positions);
        for device in devices() {
            let deviation = device.verify(config.clone(), &batch, Seed::new(3));
            let NetConfig { rows, columns, .. } = config;
            let case =
                format!("{config}, {positions} of {rows}x{columns}, {device}: {deviation:?}");
            println!("{case}");
            assert!(deviation.unchecked.is_empty(), "{case}");
            if !deviation.is_acceptable() {
                failures.push(case);
            }
        }
    }
    assert!(failures.is_empty(), "{failures:#?}");
}

#[test]
fn each_arch_and_encoding_matches_the_reference_at_any_size() {
    let mut cases = Vec::new();
    for (blocks, filters, positions) in
        [(2, 32, 19), (1, 21, 1), (0, 3, 5), (1, 130, 3), (2, 130, 1)]
    {
        for arch in [Arch::Default, Arch::Classic] {
            for encoding in Encoding::ALL.into_iter().filter(|&encoding| arch.reads(encoding)) {
                let config = NetConfig::new(GameName::Xiangqi, arch, encoding, blocks, filters);
                cases.push((config, positions));
            }
        }
    }
    compare(cases);
}

#[test]
fn other_boards_match_the_reference() {
    let mut cases = Vec::new();
    for (rows, columns, sight) in [(15, 15, 0), (7, 4, 3), (1, 2, 1)] {
        for encoding in Encoding::ALL {
            let renju = NetConfig::new(GameName::Renju, Arch::Default, encoding, 1, 16);
            cases.push((NetConfig { rows, columns, sight, planes: 3, ..renju }, 7));
        }
    }
    compare(cases);
}

/// Checks that `log_policy` is what inference gives, and nothing for the empty slots.
fn assert_is_inferred(log_policy: Tensor<2>, net: &JointPolicyValueNet, batch: &Batch) {
    let [positions, width] = log_policy.dims();
    assert_eq!(positions, batch.len());
    for (row, inferred) in Device::download(log_policy.exp()).chunks(width).zip(net.infer(batch)) {
        let (legal, empty) = row.split_at(inferred.policy.len());
        assert!(legal.iter().zip(&inferred.policy).all(|(a, b)| (a / b - 1.0).abs() < 1e-5));
        assert!(empty.iter().all(|&probability| probability == 0.0));
    }
}

#[test]
fn the_policy_left_on_the_device_is_that_of_inference() {
    let weights = Weights::random(xiangqi(Arch::Default, 1, 8), Seed::new(3));
    let batch = random_batch(weights.config(), 6);
    for device in devices() {
        let net = JointPolicyValueNet::new(&weights, &device);
        assert_is_inferred(net.log_policy(&batch), &net, &batch);
    }
}

#[test]
fn training_with_a_frozen_norm_computes_what_inference_does() {
    let narrow = NetConfig { slots: 20, ..xiangqi(Arch::Classic, 1, 8) };
    let weights = Weights::random(narrow, Seed::new(3));
    let batch = random_batch(weights.config(), 6);
    for device in devices() {
        let mut net = JointPolicyValueNet::new(&weights, &device);
        net.forward(&batch, Norm::Batch);
        assert_is_inferred(net.forward(&batch, Norm::Frozen).log_policy, &net, &batch);
        for inferred in net.infer(&batch) {
            let lowest = inferred.policy.iter().copied().fold(1.0, f32::min);
            assert!(inferred.policy.iter().skip(20).all(|&probability| probability == lowest));
        }
    }
}

#[test]
fn adam_takes_the_steps_worked_out_by_hand() {
    let weights = Weights::random(xiangqi(Arch::Default, 0, 1), Seed::new(1));
    for device in devices() {
        let mut net = JointPolicyValueNet::new(&weights, &device);
        net.set_parameters(net.parameters().ones_like());
        let mut adam = Optimizer::new(&net, None);
        let mut step = |gradient: f32, weight_decay, gradient_scale| {
            let gradient: Tensor<1> = net.parameters().ones_like() * gradient;
            let kind = OptimizerKind::Adam;
            let settings = OptimizerStep { kind, lr: 0.1, weight_decay, gradient_scale };
            adam.step(&mut net, gradient, settings);
            Device::download(net.parameters())[0]
        };
        assert!((step(2.0, 0.0, 1.0) - 0.9).abs() < 1e-5);
        // Clipped to -1: the means are 0.08 / 0.19 and 0.004996 / 0.001999, so the step is 0.26634.
        let second = step(-4.0, 0.5, OptimizerStep::clipping(4.0, 1.0));
        assert!((second - (0.9 * 0.95 - 0.026634)).abs() < 1e-5, "{second}");
    }
}

#[test]
fn a_wide_net_answers_a_lone_position_as_it_does_in_a_batch() {
    for config in [
        xiangqi(Arch::Default, 2, 135),
        xiangqi(Arch::Default, 0, 135),
        xiangqi(Arch::Classic, 1, 135),
        NetConfig::new(GameName::Renju, Arch::Default, Encoding::Tactical, 1, 135),
    ] {
        let weights = Weights::random(config, Seed::new(1));
        let net = JointPolicyValueNet::new(&weights, &Device::open(Default::default()).unwrap());
        let batch = random_batch(weights.config(), 3);
        for (position, batched) in net.infer(&batch).into_iter().enumerate() {
            let lone = net.infer(&batch.select(&[position])).remove(0);
            assert!(
                lone.policy.iter().zip(batched.policy).all(|(a, b)| (a / b - 1.0).abs() < 1e-3)
            );
            assert!((lone.value.0 - batched.value.0).abs() < 1e-3);
        }
    }
}
