//! The trunk in plain Burn: the definition that the tuned versions are tested against.

use burn::tensor::activation::{elu, relu};
use burn::tensor::module::{batch_norm_train, conv2d};
use burn::tensor::ops::ConvOptions;
use burn::tensor::{Int, Tensor, TensorData};
use ndarray::s;
use xqrl_games::{Batch, MoveSquares};

use super::sight::Sightings;
use super::{MoveHead, NORM_EPSILON, Surroundings, Trunk, logit_scale, run_tower};
use crate::heads::linear;
use crate::{Arch, NetConfig};

/// Returns the trunk's output, and the mean and variance that each batch norm measured.
pub(crate) fn forward(
    config: &NetConfig,
    trunk: &Trunk<Tensor<1>>,
    batch: &Batch,
    width: usize,
) -> (Tensor<2>, Vec<Tensor<1>>) {
    let NetConfig { rows, columns, filters, .. } = *config;
    let planes: Vec<f32> = batch.planes.iter().copied().map(f32::from).collect();
    let planes = TensorData::new(planes, [batch.len(), config.planes, rows, columns]);
    let planes = Tensor::<4>::from_data(planes, &trunk.convolutions[0].weight.device());
    let surroundings =
        trunk.surroundings.as_ref().map(|biases| surroundings(config, biases, batch));

    let mut statistics = Vec::new();
    let features = run_tower(config, planes, surroundings, |layer, input, skip| {
        let convolution = trunk.convolutions[layer].clone();
        let weight = convolution.weight.reshape([filters, config.inputs(layer), 3, 3]);
        let same_size = ConvOptions::new([1, 1], [1, 1], [1, 1], 1);
        let mut output = match convolution.gain {
            None => conv2d(input.clone(), weight, Some(convolution.bias), same_size),
            Some(gain) => {
                let raw = conv2d(input.clone(), weight, None, same_size);
                let normed = batch_norm_train(raw, gain, convolution.bias, NORM_EPSILON);
                statistics.extend([normed.mean, normed.variance].map(Tensor::without_autodiff));
                normed.output
            }
        };
        if let Some(skip) = skip {
            output = output + skip;
        }
        if config.arch == Arch::Classic { elu(output, 1.0) } else { relu(output) }
    });

    let features = features.reshape([batch.len(), filters, config.squares()]);
    let pooled = features.clone().mean_dim(2).reshape([batch.len(), filters]);
    let logits = trunk.moves.as_ref().map(|head| move_logits(config, head, features, batch, width));
    (Tensor::cat([pooled].into_iter().chain(logits).collect(), 1), statistics)
}

fn surroundings(config: &NetConfig, biases: &Surroundings<Tensor<1>>, batch: &Batch) -> Tensor<4> {
    let NetConfig { rows, columns, filters, .. } = *config;
    let mut sum = biases.square_bias.clone().reshape([1, rows, columns, filters]);
    if let Some(table) = &biases.sight_bias {
        let [places, kinds] = config.sightings();
        let mut one_hot = vec![0_f32; batch.len() * config.squares() * places * kinds];
        for (row, kind) in one_hot.chunks_exact_mut(kinds).zip(Sightings::of_batch(config, batch)) {
            row[usize::from(kind)] = 1.0;
        }
        let one_hot = TensorData::new(one_hot, [batch.len() * config.squares(), places * kinds]);
        let seen = Tensor::<2>::from_data(one_hot, &table.device())
            .matmul(table.clone().reshape([places * kinds, filters]));
        sum = sum + seen.reshape([batch.len(), rows, columns, filters]);
    }
    sum.permute([0, 3, 1, 2])
}

fn move_logits(
    config: &NetConfig,
    head: &MoveHead<Tensor<1>>,
    features: Tensor<3>,
    batch: &Batch,
    width: usize,
) -> Tensor<2> {
    let (positions, squares, key_size) = (batch.len(), config.squares(), config.key_size());
    let device = features.device();
    let index = |from_stride: usize| {
        let entry = |mv: &MoveSquares| i32::from(mv.from) * from_stride as i32 + i32::from(mv.to);
        let entries: Vec<i32> = batch.slots.slice(s![.., ..width]).iter().map(entry).collect();
        Tensor::<2, Int>::from_data(TensorData::new(entries, [positions, width]), &device)
    };
    let features = features.swap_dims(1, 2).reshape([positions * squares, config.filters]);
    let both = linear(&head.query_key, features).reshape([positions, squares, 2 * key_size]);
    let (queries, keys) = (both.clone().narrow(2, 0, key_size), both.narrow(2, key_size, key_size));
    let products = queries.matmul(keys.swap_dims(1, 2)).reshape([positions, squares * squares]);
    let biases = head.move_bias.clone().select(0, index(config.move_bias_stride()).flatten(0, 1));
    products.gather(1, index(squares)) * logit_scale(config) + biases.reshape([positions, width])
}
