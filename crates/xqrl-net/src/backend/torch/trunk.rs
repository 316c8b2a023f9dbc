//! The trunk's arithmetic in LibTorch's own operations, channels last.

use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use ndarray::{ArrayView3, Axis, s};
use tch::{Kind, Tensor};
use xqrl_env::Batch;

use super::first_line;
use super::target::Target;
use crate::backend::memory::is_out_of_memory;
use crate::model::architecture::Architecture;
use crate::model::config::NetConfig;
use crate::model::layout::TensorId;
use crate::model::trunk::{Activation, Embeddings, MoveHead, NORM_EPSILON, Norm, SLOT_GAIN};

/// A card is no faster with fewer positions, and a search's small batches then share one tuning.
const FEWEST_ON_A_CARD: usize = 32;

/// Splits the flat f32 weights, and gives each the shape, order and format that it is used in.
pub(super) fn arrange(
    net: &Architecture,
    target: Target,
    flat: &Tensor,
    norm: Norm,
) -> Vec<Tensor> {
    let Architecture { config, trunk, parameters, .. } = net;
    let specs = &parameters.specs()[..trunk.tensors];
    let lengths: Vec<_> = specs.iter().map(|spec| spec.len() as i64).collect();
    // One split has one backward kernel; a slice for each tensor would each fill a whole gradient.
    let mut tensors = flat.split_with_sizes(lengths, 0);
    let mut convert = |id: TensorId, change: &dyn Fn(&Tensor) -> Tensor| {
        let tensor = id.of_mut(&mut tensors);
        *tensor = change(tensor);
    };
    let [rows, columns, filters] =
        [config.rows, config.columns, config.filters].map(|size| size as i64);
    let vector = |tensor: &Tensor| tensor.to_kind(target.kind);
    let matrix = |tensor: &Tensor| tensor.view([-1, filters]).to_kind(target.kind);
    let board = |tensor: &Tensor| tensor.view([1, rows, columns, filters]).to_kind(target.kind);
    let kernels = |tensor: &Tensor| {
        let channels_last = tensor.view([filters, -1, 3, 3]).permute([0, 2, 3, 1]);
        channels_first_view(&channels_last.to_kind(target.kind).contiguous())
    };
    for convolution in &trunk.convolutions {
        convert(convolution.weight, &kernels);
        // A batch norm keeps its own parameters in f32.
        if convolution.gain(norm).is_none() {
            convert(convolution.bias, &vector);
        }
    }
    if let Some(Embeddings { square_bias, square_features, position_features }) = trunk.embeddings {
        convert(square_bias, &board);
        for table in square_features.into_iter().chain(position_features) {
            convert(table, &matrix);
        }
    }
    if let Some(MoveHead { query_key, .. }) = trunk.move_head {
        convert(query_key.weight, &matrix);
        convert(query_key.bias, &vector);
    }
    tensors
}

/// Returns the trunk's output in f32, and the mean and variance that each batch norm measured.
pub(super) fn forward(
    net: &Architecture,
    target: Target,
    tensors: &[Tensor],
    batch: &Batch,
    width: usize,
    norm: Norm,
) -> (Tensor, Vec<Tensor>) {
    let Architecture { config, trunk, .. } = net;
    let positions = batch.len() as i64;
    let fewest = if target.device.is_cuda() { FEWEST_ON_A_CARD } else { 1 };
    // Empty boards would distort a batch's statistics.
    let may_pad = !trunk.measures_statistics(norm);
    let padded = if may_pad { padded_size(batch.len().max(fewest)) } else { batch.len() } as i64;
    let planes = target.upload(batch.planes.as_slice().expect("a batch is contiguous"));
    let planes = planes.view([positions, -1, config.rows as i64, config.columns as i64]);
    let planes =
        planes.constant_pad_nd([0, 0, 0, 0, 0, 0, 0, padded - positions]).permute([0, 2, 3, 1]);
    let planes = channels_first_view(&planes.contiguous().to_kind(target.kind));

    let mut statistics = Vec::new();
    let embeddings =
        trunk.embeddings.map(|tables| embed(config, target, tables, tensors, batch, padded));
    let features = trunk.run_tower(planes, embeddings, |convolution, input, skip| {
        let [weight, bias] = [convolution.weight, convolution.bias].map(|id| id.of(tensors));
        // cuDNN's fused convolution has no backward pass, and cannot broadcast the stem's sum.
        let is_stem = convolution.weight == trunk.convolutions[0].weight;
        let is_relu = trunk.activation == Activation::Relu;
        let can_fuse = target.device.is_cuda() && is_relu && !is_stem && !weight.requires_grad();
        if can_fuse && let Some(output) = fused_layer(input, [weight, bias], skip.as_ref()) {
            return output;
        }
        let convolve = |bias| input.conv2d(weight, bias, 1, 1, 1, 1);
        let mut output = match convolution.gain(norm) {
            None => convolve(Some(bias)),
            Some(gain) => batch_norm(&convolve(None), gain.of(tensors), bias, &mut statistics),
        };
        if let Some(skip) = skip {
            output += skip;
        }
        match trunk.activation {
            Activation::Relu => output.relu_(),
            Activation::Elu => output.elu_(),
        }
    });

    let features = features.permute([0, 2, 3, 1]).reshape([padded, -1, config.filters as i64]);
    let features = features.narrow(0, 0, positions);
    let mut output = vec![features.mean_dim(1, false, Kind::Float)];
    if let Some(head) = trunk.move_head {
        output.push(move_logits(config, target, head, tensors, &features, batch, width));
    }
    (Tensor::cat(&output, 1), statistics)
}

/// A convolution, its bias, any skip connection and the ReLU, as one kernel. cuDNN does not have
/// one for every card and number format.
fn fused_layer(
    input: &Tensor,
    [weight, bias]: [&Tensor; 2],
    skip: Option<&Tensor>,
) -> Option<Tensor> {
    static HAS_FAILED: AtomicBool = AtomicBool::new(false);
    if HAS_FAILED.load(Relaxed) {
        return None;
    }
    let (bias, one) = (Some(bias), [1, 1]);
    let output = match skip {
        Some(skip) => input.f_cudnn_convolution_add_relu(weight, skip, 1.0, bias, one, one, one, 1),
        None => input.f_cudnn_convolution_relu(weight, bias, one, one, one, 1),
    };
    if let Err(error) = &output
        && !is_out_of_memory(&error.to_string())
        && !HAS_FAILED.swap(true, Relaxed)
    {
        tracing::warn!(
            "cuDNN has no fused convolution here, so inference is slower: {}",
            first_line(error)
        );
    }
    output.ok()
}

fn embed(
    config: &NetConfig,
    target: Target,
    layer: Embeddings,
    tensors: &[Tensor],
    batch: &Batch,
    padded: i64,
) -> Tensor {
    let mut sum = layer.square_bias.of(tensors).shallow_clone();

    if let Some(table) = layer.square_features.map(|id| id.of(tensors)) {
        let picks = picks(target, batch.square_features.view(), table, padded);
        sum =
            picks.matmul(table).view([padded, config.rows as i64, config.columns as i64, -1]) + sum;
    }
    if let Some(table) = layer.position_features.map(|id| id.of(tensors)) {
        let picks =
            picks(target, batch.position_features.view().insert_axis(Axis(1)), table, padded);
        sum += picks.matmul(table).view([padded, 1, 1, -1]);
    }
    channels_first_view(&sum)
}

/// From `[position, item, feature]` rows of `table` to `[padded, item, row]`, with ones at those.
/// Its product with the table sums them; looking them up would need atomic sums going backward.
fn picks(target: Target, rows: ArrayView3<'_, u16>, table: &Tensor, padded: i64) -> Tensor {
    let [positions, items, features] = <[usize; 3]>::from(rows.dim()).map(|size| size as i64);
    let rows = rows.as_standard_layout();
    let rows: &[i16] = bytemuck::cast_slice(rows.as_slice().expect("it was made contiguous"));
    let rows = target.upload(rows).view([positions, items, features]).to_kind(Kind::Int64);
    let picks = Tensor::zeros([padded, items, table.size()[0]], (table.kind(), target.device));
    drop(picks.narrow(0, 0, positions).scatter_value_(2, &rows, 1));
    picks
}

fn batch_norm(input: &Tensor, gain: &Tensor, bias: &Tensor, measured: &mut Vec<Tensor>) -> Tensor {
    let count = (input.numel() / gain.numel()) as f64;
    // With momentum 1 these running statistics become the batch's.
    let [mean, variance] = [(); 2].map(|()| gain.detach().zeros_like());
    let [gain, bias] = [gain, bias].map(Some);
    let output =
        input.batch_norm(gain, bias, Some(&mean), Some(&variance), true, 1.0, NORM_EPSILON, true);
    measured.extend([mean.copy(), variance * ((count - 1.0) / count)]);
    output
}

fn move_logits(
    config: &NetConfig,
    target: Target,
    head: MoveHead,
    tensors: &[Tensor],
    features: &Tensor,
    batch: &Batch,
    width: usize,
) -> Tensor {
    let slots = batch.slots.slice(s![.., ..width]);
    let slots = slots.as_standard_layout();
    let squares: &[i16] = bytemuck::cast_slice(slots.as_slice().expect("it was made contiguous"));
    let squares = target.upload(squares).view([-1, width as i64, 2]).to_kind(Kind::Int64);
    let index =
        |from_stride: usize| squares.select(2, 0) * from_stride as i64 + squares.select(2, 1);

    let both =
        features.linear(head.query_key.weight.of(tensors), Some(head.query_key.bias.of(tensors)));
    // Queries and keys can bear rounding, but logits differ by less than bf16 resolves.
    let both = both.to_kind(Kind::Float).chunk(2, 2);
    let products = both[0].bmm(&both[1].transpose(1, 2)).flatten(1, 2);
    let moves = index(config.move_bias_stride()).flatten(0, 1);
    let biases = head.move_bias.of(tensors).gather(0, &moves, false);
    let logits = products.gather(1, &index(config.squares()), false) * f64::from(head.scale)
        + biases.view([-1, width as i64]);
    let Some(tables) = head.features else { return logits };

    let size = config.key_size() as i64;
    let gain = f64::from(SLOT_GAIN);
    // Both tables in one product, and in f32 for the same reason.
    let parts =
        [tables.hidden.of(tensors).view([-1, size]), tables.logits.of(tensors).view([-1, 1])];
    let table = Tensor::cat(&parts, 1);
    let rows = batch.slot_features.slice(s![.., ..width, ..]);
    let sums = picks(target, rows, &table, batch.len() as i64).matmul(&table);
    let at = |end: i64| {
        let squares = squares.narrow(2, end, 1).expand([-1, -1, size], false);
        both[end as usize].gather(1, &squares, false)
    };
    let hidden = (at(0) + at(1) + sums.narrow(2, 0, size) * gain).relu();
    logits + (sums.select(2, size) + hidden.matmul(tables.output.of(tensors))) * gain
}

/// `[n, row, column, channel]` memory, seen in the order that convolutions name their axes.
fn channels_first_view(channels_last: &Tensor) -> Tensor {
    channels_last.permute([0, 3, 1, 2])
}

/// cuDNN tunes itself anew for each batch size, so sizes are rounded up to four for each doubling.
fn padded_size(positions: usize) -> usize {
    positions.next_multiple_of((positions.next_power_of_two() / 8).max(1))
}

#[cfg(test)]
mod tests {
    use super::padded_size;

    #[test]
    fn padding_leaves_few_sizes_and_spares_the_usual_ones() {
        let mut sizes: Vec<_> = (1..=4096).map(padded_size).collect();
        assert!(
            sizes.iter().zip(1..).all(|(&padded, size)| size <= padded && 4 * padded <= 5 * size)
        );
        sizes.dedup();
        assert_eq!(sizes.len(), 44);
        assert_eq!([192, 384, 4096].map(padded_size), [192, 384, 4096]);
    }
}
