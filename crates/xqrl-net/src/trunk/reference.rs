//! The trunk in plain Burn: the definition that the tuned versions are tested against.

use burn::tensor::activation::{elu, relu};
use burn::tensor::module::{batch_norm_train, conv2d};
use burn::tensor::ops::ConvOptions;
use burn::tensor::{Int, Tensor, TensorData};
use ndarray::{ArrayView3, Axis, s};
use xqrl_env::{Batch, MoveSquares};

use super::{MoveHead, NORM_EPSILON, SLOT_GAIN, Surroundings, Trunk, logit_scale, run_tower};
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
    if let Some(table) = &biases.square_features {
        let sums = sum_rows(table, filters, batch.square_features.view());
        sum = sum + sums.reshape([batch.len(), rows, columns, filters]);
    }
    if let Some(table) = &biases.position_features {
        let sums = sum_rows(table, filters, batch.position_features.view().insert_axis(Axis(1)));
        sum = sum + sums.reshape([batch.len(), 1, 1, filters]);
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
    let index = |from_stride: usize, to_stride: i32| {
        let entry = |mv: &MoveSquares| {
            i32::from(mv.from) * from_stride as i32 + i32::from(mv.to) * to_stride
        };
        let entries: Vec<i32> = batch.slots.slice(s![.., ..width]).iter().map(entry).collect();
        Tensor::<2, Int>::from_data(TensorData::new(entries, [positions, width]), &device)
    };
    let features = features.swap_dims(1, 2).reshape([positions * squares, config.filters]);
    let both = linear(&head.query_key, features).reshape([positions, squares, 2 * key_size]);
    let (queries, keys) = (both.clone().narrow(2, 0, key_size), both.narrow(2, key_size, key_size));
    let products = queries.clone().matmul(keys.clone().swap_dims(1, 2));
    let products = products.reshape([positions, squares * squares]).gather(1, index(squares, 1));
    let biases =
        head.move_bias.clone().select(0, index(config.move_bias_stride(), 1).flatten(0, 1));
    let logits = products * logit_scale(config) + biases.reshape([positions, width]);
    let Some(tables) = &head.features else { return logits };

    let rows = batch.slot_features.slice(s![.., ..width, ..]);
    let at = |vectors: Tensor<3>, squares: Tensor<2, Int>| {
        vectors.gather(1, squares.unsqueeze_dim::<3>(2).expand([positions, width, key_size]))
    };
    let hidden = at(queries, index(1, 0))
        + at(keys, index(0, 1))
        + sum_rows(&tables.hidden, key_size, rows) * SLOT_GAIN;
    let output = (relu(hidden) * tables.output.clone().reshape([1, 1, key_size])).sum_dim(2);
    logits + (sum_rows(&tables.logits, 1, rows) + output).reshape([positions, width]) * SLOT_GAIN
}

/// For `[position, item, feature]` rows of a table with this many columns, each item's sum.
fn sum_rows(table: &Tensor<1>, columns: usize, rows: ArrayView3<'_, u16>) -> Tensor<3> {
    let ((positions, items, _), height) = (rows.dim(), table.dims()[0] / columns);
    let mut counts = vec![0_f32; positions * items * height];
    for (counts, rows) in counts.chunks_exact_mut(height).zip(rows.rows()) {
        rows.iter().for_each(|&row| counts[usize::from(row)] += 1.0);
    }
    Tensor::<2>::from_data(TensorData::new(counts, [positions * items, height]), &table.device())
        .matmul(table.clone().reshape([height, columns]))
        .reshape([positions, items, columns])
}
