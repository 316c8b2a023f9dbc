//! The trunk in plain Burn: the definition that the tuned versions are tested against.

use burn::tensor::activation::{elu, relu};
use burn::tensor::module::{batch_norm_train, conv2d};
use burn::tensor::ops::ConvOptions;
use burn::tensor::{Int, Tensor, TensorData};
use ndarray::{ArrayView3, Axis, s};
use xqrl_env::{Batch, MoveSquares};

use crate::model::architecture::Architecture;
use crate::model::config::NetConfig;
use crate::model::trunk::{Activation, Embeddings, MoveHead, NORM_EPSILON, Norm, SLOT_GAIN};

/// Returns the trunk's output, and the mean and variance that each batch norm measured.
pub(super) fn forward(
    net: &Architecture,
    tensors: &[Tensor<1>],
    batch: &Batch,
    width: usize,
    norm: Norm,
) -> (Tensor<2>, Vec<Tensor<1>>) {
    let Architecture { config, trunk, .. } = net;
    let NetConfig { rows, columns, filters, .. } = *config;
    let planes: Vec<f32> = batch.planes.iter().copied().map(f32::from).collect();
    let planes = TensorData::new(planes, [batch.len(), config.planes, rows, columns]);
    let planes = Tensor::<4>::from_data(planes, &tensors[0].device());
    let embeddings = trunk.embeddings.map(|tables| embed(config, tables, tensors, batch));

    let mut statistics = Vec::new();
    let features = trunk.run_tower(planes, embeddings, |convolution, input, skip| {
        let weight =
            convolution.weight.of(tensors).clone().reshape([filters, convolution.inputs, 3, 3]);
        let bias = convolution.bias.of(tensors).clone();
        let same_size = ConvOptions::new([1, 1], [1, 1], [1, 1], 1);
        let mut output = match convolution.gain(norm) {
            None => conv2d(input.clone(), weight, Some(bias), same_size),
            Some(gain) => {
                let raw = conv2d(input.clone(), weight, None, same_size);
                let normed = batch_norm_train(raw, gain.of(tensors).clone(), bias, NORM_EPSILON);
                statistics.extend([normed.mean, normed.variance].map(Tensor::without_autodiff));
                normed.output
            }
        };
        if let Some(skip) = skip {
            output = output + skip;
        }
        match trunk.activation {
            Activation::Relu => relu(output),
            Activation::Elu => elu(output, 1.0),
        }
    });

    let features = features.reshape([batch.len(), filters, config.squares()]);
    let pooled = features.clone().mean_dim(2).reshape([batch.len(), filters]);
    let logits =
        trunk.move_head.map(|head| move_logits(config, head, tensors, features, batch, width));
    (Tensor::cat([pooled].into_iter().chain(logits).collect(), 1), statistics)
}

fn embed(config: &NetConfig, layer: Embeddings, tensors: &[Tensor<1>], batch: &Batch) -> Tensor<4> {
    let NetConfig { rows, columns, filters, .. } = *config;
    let mut sum = layer.square_bias.of(tensors).clone().reshape([1, rows, columns, filters]);
    if let Some(table) = layer.square_features {
        let sums = sum_rows(table.of(tensors), filters, batch.square_features.view());
        sum = sum + sums.reshape([batch.len(), rows, columns, filters]);
    }
    if let Some(table) = layer.position_features {
        let features = batch.position_features.view().insert_axis(Axis(1));
        let sums = sum_rows(table.of(tensors), filters, features);
        sum = sum + sums.reshape([batch.len(), 1, 1, filters]);
    }
    sum.permute([0, 3, 1, 2])
}

fn move_logits(
    config: &NetConfig,
    head: MoveHead,
    tensors: &[Tensor<1>],
    features: Tensor<3>,
    batch: &Batch,
    width: usize,
) -> Tensor<2> {
    let positions = batch.len();
    let squares = config.squares();
    let key_size = config.key_size();
    let device = features.device();
    let index = |from_stride: usize, to_stride: i32| {
        let entry = |mv: &MoveSquares| {
            i32::from(mv.from) * from_stride as i32 + i32::from(mv.to) * to_stride
        };
        let entries: Vec<i32> = batch.slots.slice(s![.., ..width]).iter().map(entry).collect();
        Tensor::<2, Int>::from_data(TensorData::new(entries, [positions, width]), &device)
    };
    let features = features.swap_dims(1, 2).reshape([positions * squares, config.filters]);
    let both =
        head.query_key.forward(tensors, features).reshape([positions, squares, 2 * key_size]);
    let queries = both.clone().narrow(2, 0, key_size);
    let keys = both.narrow(2, key_size, key_size);
    let products = queries.clone().matmul(keys.clone().swap_dims(1, 2));
    let products = products.reshape([positions, squares * squares]).gather(1, index(squares, 1));
    let moves = index(config.move_bias_stride(), 1).flatten(0, 1);
    let biases = head.move_bias.of(tensors).clone().select(0, moves);
    let logits = products * head.scale + biases.reshape([positions, width]);
    let Some(tables) = head.features else { return logits };

    let rows = batch.slot_features.slice(s![.., ..width, ..]);
    let at = |vectors: Tensor<3>, squares: Tensor<2, Int>| {
        vectors.gather(1, squares.unsqueeze_dim::<3>(2).expand([positions, width, key_size]))
    };
    let hidden = at(queries, index(1, 0))
        + at(keys, index(0, 1))
        + sum_rows(tables.hidden.of(tensors), key_size, rows) * SLOT_GAIN;
    let weight = tables.output.of(tensors).clone().reshape([1, 1, key_size]);
    let output = (relu(hidden) * weight).sum_dim(2);
    let direct = sum_rows(tables.logits.of(tensors), 1, rows);
    logits + (direct + output).reshape([positions, width]) * SLOT_GAIN
}

/// For `[position, item, feature]` rows of a table with this many columns, each item's sum.
fn sum_rows(table: &Tensor<1>, columns: usize, rows: ArrayView3<'_, u16>) -> Tensor<3> {
    let (positions, items, _) = rows.dim();
    let height = table.dims()[0] / columns;
    let mut counts = vec![0_f32; positions * items * height];
    for (counts, rows) in counts.chunks_exact_mut(height).zip(rows.rows()) {
        rows.iter().for_each(|&row| counts[usize::from(row)] += 1.0);
    }
    Tensor::<2>::from_data(TensorData::new(counts, [positions * items, height]), &table.device())
        .matmul(table.clone().reshape([height, columns]))
        .reshape([positions, items, columns])
}
