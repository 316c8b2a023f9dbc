//! The trunk's arithmetic in LibTorch's own operations, channels last.

use ndarray::{ArrayView3, Axis, s};
use tch::{Kind, Tensor};
use xqrl_env::Batch;

use super::Target;
use crate::trunk::{
    MoveHead, NORM_EPSILON, SLOT_GAIN, Surroundings, Trunk, logit_scale, run_tower,
};
use crate::{Arch, NetConfig};

/// A card is no faster with fewer positions, and a search's small batches then share one tuning.
const FEWEST_ON_A_CARD: usize = 32;

/// Splits the flat f32 weights, and gives each the shape, order and format that it is used in.
pub(super) fn arrange(
    config: &NetConfig,
    target: Target,
    flat: &Tensor,
    with_gains: bool,
) -> Trunk<Tensor> {
    // One split has one backward kernel; a slice for each tensor would each fill a whole gradient.
    let lengths = Trunk::take(config, with_gains, |length| length as i64).into_tensors();
    let mut parts = flat.split_with_sizes(lengths, 0).into_iter();
    let mut trunk =
        Trunk::take(config, with_gains, |_| parts.next().expect("one part for each length"));
    let filters = config.filters as i64;
    for convolution in &mut trunk.convolutions {
        let weight = convolution.weight.view([filters, -1, 3, 3]).permute([0, 2, 3, 1]);
        convolution.weight = channels_first_view(&weight.to_kind(target.kind).contiguous());
        // A batch norm keeps its own parameters in f32.
        if !with_gains {
            convolution.bias = convolution.bias.to_kind(target.kind);
        }
    }
    if let Some(Surroundings { square_bias, square_features, position_features }) =
        &mut trunk.surroundings
    {
        *square_bias = square_bias
            .view([1, config.rows as i64, config.columns as i64, filters])
            .to_kind(target.kind);
        for table in square_features.iter_mut().chain(position_features) {
            *table = table.view([-1, filters]).to_kind(target.kind);
        }
    }
    if let Some(MoveHead { query_key, .. }) = &mut trunk.moves {
        query_key.weight = query_key.weight.view([-1, filters]).to_kind(target.kind);
        query_key.bias = query_key.bias.to_kind(target.kind);
    }
    trunk
}

/// Returns the trunk's output in f32, and the mean and variance that each batch norm measured.
pub(super) fn forward(
    config: &NetConfig,
    target: Target,
    weights: &Trunk<Tensor>,
    batch: &Batch,
    width: usize,
) -> (Tensor, Vec<Tensor>) {
    let uses_batch_statistics = weights.convolutions[0].gain.is_some();
    let positions = batch.len() as i64;
    let fewest = if target.device.is_cuda() { FEWEST_ON_A_CARD } else { 1 };
    // Empty boards would distort a batch's statistics.
    let padded =
        if uses_batch_statistics { batch.len() } else { padded_size(batch.len().max(fewest)) }
            as i64;
    let planes = target.upload(batch.planes.as_slice().expect("a batch is contiguous"));
    let planes = planes.view([positions, -1, config.rows as i64, config.columns as i64]);
    let planes =
        planes.constant_pad_nd([0, 0, 0, 0, 0, 0, 0, padded - positions]).permute([0, 2, 3, 1]);
    let planes = channels_first_view(&planes.contiguous().to_kind(target.kind));

    let mut statistics = Vec::new();
    let surroundings = weights
        .surroundings
        .as_ref()
        .map(|biases| surroundings(config, target, biases, batch, padded));
    let features = run_tower(config, planes, surroundings, |layer, input, skip| {
        let convolution = &weights.convolutions[layer];
        let convolve = |bias| input.conv2d(&convolution.weight, bias, 1, 1, 1, 1);
        let mut output = match &convolution.gain {
            None => convolve(Some(&convolution.bias)),
            Some(gain) => batch_norm(&convolve(None), gain, &convolution.bias, &mut statistics),
        };
        if let Some(skip) = skip {
            output += skip;
        }
        if config.arch == Arch::Classic { output.elu_() } else { output.relu_() }
    });

    let features = features.permute([0, 2, 3, 1]).reshape([padded, -1, config.filters as i64]);
    let features = features.narrow(0, 0, positions);
    let mut output = vec![features.mean_dim(1, false, Kind::Float)];
    output.extend(
        weights
            .moves
            .as_ref()
            .map(|head| move_logits(config, target, head, &features, batch, width)),
    );
    (Tensor::cat(&output, 1), statistics)
}

fn surroundings(
    config: &NetConfig,
    target: Target,
    biases: &Surroundings<Tensor>,
    batch: &Batch,
    padded: i64,
) -> Tensor {
    let mut sum = biases.square_bias.shallow_clone();
    let (rows, columns) = (config.rows as i64, config.columns as i64);
    if let Some(table) = &biases.square_features {
        let picks = picks(target, batch.square_features.view(), table, padded);
        sum = picks.matmul(table).view([padded, rows, columns, -1]) + sum;
    }
    if let Some(table) = &biases.position_features {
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

fn batch_norm(
    input: &Tensor,
    gain: &Tensor,
    bias: &Tensor,
    statistics: &mut Vec<Tensor>,
) -> Tensor {
    // With momentum 1 these running statistics become the batch's.
    let [mean, variance] = [(); 2].map(|()| gain.detach().zeros_like());
    let output = input.batch_norm(
        Some(gain),
        Some(bias),
        Some(&mean),
        Some(&variance),
        true,
        1.0,
        NORM_EPSILON,
        true,
    );
    let count = (input.numel() / gain.numel()) as f64;
    statistics.extend([mean.copy(), variance * ((count - 1.0) / count)]);
    output
}

fn move_logits(
    config: &NetConfig,
    target: Target,
    head: &MoveHead<Tensor>,
    features: &Tensor,
    batch: &Batch,
    width: usize,
) -> Tensor {
    let slots = batch.slots.slice(s![.., ..width]);
    let squares: Vec<i16> = slots.iter().flat_map(|mv| [mv.from as i16, mv.to as i16]).collect();
    let squares = target.upload(&squares).view([-1, width as i64, 2]).to_kind(Kind::Int64);
    let index =
        |from_stride: usize| squares.select(2, 0) * from_stride as i64 + squares.select(2, 1);

    let both = features.linear(&head.query_key.weight, Some(&head.query_key.bias));
    // Queries and keys can bear rounding, but logits differ by less than bf16 resolves.
    let both = both.to_kind(Kind::Float).chunk(2, 2);
    let products = both[0].bmm(&both[1].transpose(1, 2)).flatten(1, 2);
    let biases = head.move_bias.gather(0, &index(config.move_bias_stride()).flatten(0, 1), false);
    let logits = products.gather(1, &index(config.squares()), false)
        * f64::from(logit_scale(config))
        + biases.view([-1, width as i64]);
    let Some(tables) = &head.features else { return logits };

    let (size, gain) = (config.key_size() as i64, f64::from(SLOT_GAIN));
    // Both tables in one product, and in f32 for the same reason.
    let table = Tensor::cat(&[tables.hidden.view([-1, size]), tables.logits.view([-1, 1])], 1);
    let rows = batch.slot_features.slice(s![.., ..width, ..]);
    let sums = picks(target, rows, &table, batch.len() as i64).matmul(&table);
    let at = |end: i64| {
        let squares = squares.narrow(2, end, 1).expand([-1, -1, size], false);
        both[end as usize].gather(1, &squares, false)
    };
    let hidden = (at(0) + at(1) + sums.narrow(2, 0, size) * gain).relu();
    logits + (sums.select(2, size) + hidden.matmul(&tables.output)) * gain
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
