//! The default arch's logits, computed only for the moves that are legal.

use std::ops::Range;

use pulp::Simd;
use xqrl_env::{Batch, MoveSquares};

use super::buffer::Buffer;
use super::matmul::{Panels, Scalars, Size, Write, matmul};
use super::simd::{add_to, vectorized, vectors};
use super::slot_features::{PackedSlotFeatures, Slot};
use super::table::features_of;
use crate::model::config::NetConfig;
use crate::model::trunk::MoveHead;

/// The head's weights, or their gradients, padded to whole panels.
pub(super) struct PackedHead<S> {
    simd: S,
    layer: MoveHead,
    shape: Shape,
    /// `[output][filter]`.
    weight: Buffer<S>,
    bias: Buffer<S>,
    move_bias: Vec<f32>,
    features: Option<PackedSlotFeatures<S>>,
}

/// The legal moves of one position.
#[derive(Clone, Copy)]
pub(super) struct Moves<'a> {
    squares: &'a [MoveSquares],
    /// `[slot, feature]`, with `count` for each slot.
    features: &'a [u16],
    count: usize,
}

impl<'a> Moves<'a> {
    pub fn of(batch: &'a Batch, position: usize) -> Moves<'a> {
        let squares = batch.legal_moves(position);
        let features = features_of(&batch.slot_features, position);
        Moves { squares, features, count: batch.slot_features.dim().2 }
    }

    #[inline(always)]
    fn features(self, slot: usize) -> &'a [u16] {
        &self.features[slot * self.count..][..self.count]
    }
}

#[derive(Clone, Copy)]
struct Shape {
    filters: usize,
    /// Numbers in a square's query and key together.
    outputs: usize,
    /// Vectors in a square's features, and in its query and key together.
    widths: (usize, usize),
    move_bias_stride: usize,
    scale: f32,
}

impl Shape {
    /// Where a move's query and key are, each half of a square's vectors, and its bias.
    #[inline(always)]
    fn locate(self, mv: MoveSquares) -> (Range<usize>, Range<usize>, usize) {
        let from = usize::from(mv.from);
        let to = usize::from(mv.to);
        let width = self.widths.1;
        let half = |start: usize| start..start + width / 2;
        (half(from * width), half(to * width + width / 2), from * self.move_bias_stride + to)
    }
}

impl<S: Simd> PackedHead<S> {
    pub fn new(simd: S, config: &NetConfig, layer: MoveHead, weights: &[f32]) -> PackedHead<S> {
        let filters = config.filters;
        let outputs = 2 * config.key_size();
        let widths = (vectors::<S>(filters), vectors::<S>(outputs));
        let move_bias_stride = config.move_bias_stride();
        let shape = Shape { filters, outputs, widths, move_bias_stride, scale: layer.scale };
        let weight = Buffer::padded(layer.query_key.weight.slice(weights), filters);
        let bias = Buffer::padded(layer.query_key.bias.slice(weights), outputs);
        let move_bias = layer.move_bias.slice(weights).to_vec();
        let features = layer.features.map(|tables| PackedSlotFeatures::new(simd, tables, weights));
        PackedHead { simd, shape, layer, weight, bias, move_bias, features }
    }

    /// A gradient of this head's shape.
    pub fn zeros_like(&self) -> PackedHead<S> {
        let weight = Buffer::zeros(self.weight.len());
        let bias = Buffer::zeros(self.bias.len());
        let move_bias = vec![0.0; self.move_bias.len()];
        let features = self.features.as_ref().map(PackedSlotFeatures::zeros_like);
        PackedHead { weight, bias, move_bias, features, ..*self }
    }

    /// Adds this gradient to that of the flat weights.
    pub fn add_unpadded(&self, gradient: &mut [f32]) {
        let MoveHead { query_key, move_bias, .. } = self.layer;
        self.weight.add_unpadded(query_key.weight.slice_mut(gradient), self.shape.filters);
        self.bias.add_unpadded(query_key.bias.slice_mut(gradient), self.shape.outputs);
        let of_move_bias = move_bias.slice_mut(gradient);
        of_move_bias.iter_mut().zip(&self.move_bias).for_each(|(sum, value)| *sum += value);
        if let Some(tables) = &self.features {
            tables.add_unpadded(gradient);
        }
    }

    /// The weight as `[filter][output]`, which the forward pass multiplies by.
    pub fn transposed_weight(&self) -> Buffer<S> {
        let Shape { filters, outputs, widths, .. } = self.shape;
        let mut transposed = Buffer::stale(filters * widths.1);
        for (at, value) in transposed.floats_mut().iter_mut().enumerate() {
            *value = self.weight.floats()[at % outputs * widths.0 * S::F32_LANES + at / outputs];
        }
        transposed
    }

    /// Computes one board's queries and keys, and from them the logits of `moves`.
    /// `hidden` is working memory.
    pub fn forward(
        &self,
        transposed_weight: &[S::f32s],
        features: &[S::f32s],
        moves: Moves<'_>,
        [query_keys, hidden]: [&mut [S::f32s]; 2],
        logits: &mut [f32],
    ) {
        let simd = self.simd;
        let shape = self.shape;
        let (feature_width, width) = shape.widths;
        query_keys.chunks_exact_mut(width).for_each(|square| square.copy_from_slice(&self.bias));
        let size = Size { rows: features.len() / feature_width, depth: shape.filters, width };
        let weight = Panels::rows(transposed_weight, width);
        let inputs = by_square::<S>(features, feature_width);
        matmul(simd, size, inputs, weight, Panels::rows(query_keys, width), Write::Add);
        vectorized(
            simd,
            #[inline(always)]
            || {
                for (slot, (&mv, logit)) in moves.squares.iter().zip(logits).enumerate() {
                    let (query, key, bias) = shape.locate(mv);
                    let query = &query_keys[query];
                    let key = &query_keys[key];
                    let mut sum = simd.splat_f32s(0.0);
                    for (&query, &key) in query.iter().zip(key) {
                        sum = simd.mul_add_e_f32s(query, key, sum);
                    }
                    *logit = simd.reduce_sum_f32s(sum) * shape.scale + self.move_bias[bias];
                    if let Some(tables) = &self.features {
                        let slot = Slot { features: moves.features(slot), query, key };
                        *logit += tables.forward(&slot, &mut hidden[..width / 2]);
                    }
                }
            },
        );
    }

    /// The backward pass of [`PackedHead::forward`]: adds to `of_features` and to `of_self`.
    /// `of_query_keys` and `hidden` are working memory.
    pub fn backward(
        &self,
        (features, query_keys): (&[S::f32s], &[S::f32s]),
        (moves, of_logits): (Moves<'_>, &[f32]),
        [of_query_keys, hidden]: [&mut [S::f32s]; 2],
        of_features: &mut [S::f32s],
        of_self: &mut PackedHead<S>,
    ) {
        let simd = self.simd;
        let shape = self.shape;
        let (feature_width, width) = shape.widths;
        vectorized(
            simd,
            #[inline(always)]
            || {
                of_query_keys.fill(simd.splat_f32s(0.0));
                for (slot, (&mv, &of_logit)) in moves.squares.iter().zip(of_logits).enumerate() {
                    let (query, key, bias) = shape.locate(mv);
                    let sums = of_query_keys.get_disjoint_mut([query.clone(), key.clone()]);
                    let [of_query, of_key] = sums.expect("queries and keys lie apart");
                    let query = &query_keys[query];
                    let key = &query_keys[key];
                    of_self.move_bias[bias] += of_logit;
                    let factor = simd.splat_f32s(of_logit * shape.scale);
                    for (sums, other) in [(&mut *of_query, key), (&mut *of_key, query)] {
                        for (sum, &other) in sums.iter_mut().zip(other) {
                            *sum = simd.mul_add_e_f32s(factor, other, *sum);
                        }
                    }
                    if let (Some(tables), Some(of_tables)) = (&self.features, &mut of_self.features)
                    {
                        let slot = Slot { features: moves.features(slot), query, key };
                        let hidden = &mut hidden[..width / 2];
                        tables.backward(&slot, of_logit, hidden, [of_query, of_key], of_tables);
                    }
                }
                for square in of_query_keys.chunks_exact(width) {
                    add_to(simd, &mut of_self.bias, square);
                }
            },
        );
        let squares = features.len() / feature_width;
        let of_outputs = by_square::<S>(of_query_keys, width);
        let size = Size { rows: squares, depth: shape.outputs, width: feature_width };
        let weight = Panels::rows(&*self.weight, feature_width);
        let of_features = Panels::rows(of_features, feature_width);
        matmul(simd, size, of_outputs, weight, of_features, Write::Add);
        let size = Size { rows: shape.outputs, depth: squares, width: feature_width };
        let of_weight = Panels::rows(&mut *of_self.weight, feature_width);
        let features = Panels::rows(features, feature_width);
        matmul(simd, size, of_outputs.transposed(), features, of_weight, Write::Add);
    }
}

fn by_square<S: Simd>(board: &[S::f32s], width: usize) -> Scalars<'_> {
    Scalars { data: bytemuck::cast_slice(board), row: width * S::F32_LANES, column: 1 }
}
