//! The stem's embeddings: a sum of a few table rows for each square.

use std::ops::Range;

use pulp::Simd;
use xqrl_env::Batch;

use super::buffer::Buffer;
use super::simd::{add_to, vectorized, vectors};
use super::table::{Table, features_of};
use crate::model::config::NetConfig;
use crate::model::trunk::Embeddings;

/// The tables, or their gradients, padded to whole panels.
pub(super) struct PackedEmbeddings<S> {
    simd: S,
    filters: usize,
    layer: Embeddings,
    /// One board.
    square_bias: Buffer<S>,
    square_features: Option<Table<S>>,
    position_features: Option<Table<S>>,
}

impl<S: Simd> PackedEmbeddings<S> {
    pub fn new(simd: S, config: &NetConfig, layer: Embeddings, weights: &[f32]) -> Self {
        let table = |id| Table::new(simd, id, weights, config.filters);
        let filters = config.filters;
        let square_bias = Buffer::padded(layer.square_bias.slice(weights), filters);
        let square_features = layer.square_features.map(table);
        let position_features = layer.position_features.map(table);
        PackedEmbeddings { simd, filters, layer, square_bias, square_features, position_features }
    }

    /// A gradient of this shape.
    pub fn zeros_like(&self) -> Self {
        let square_bias = Buffer::zeros(self.square_bias.len());
        let square_features = self.square_features.as_ref().map(Table::zeros_like);
        let position_features = self.position_features.as_ref().map(Table::zeros_like);
        PackedEmbeddings { square_bias, square_features, position_features, ..*self }
    }

    /// Adds this gradient to that of the flat weights.
    pub fn add_unpadded(&self, gradient: &mut [f32]) {
        self.square_bias.add_unpadded(self.layer.square_bias.slice_mut(gradient), self.filters);
        for table in self.square_features.iter().chain(&self.position_features) {
            table.add_unpadded(gradient);
        }
    }

    /// Writes the sum for each square of some positions. `shared` is working memory for one square.
    pub fn forward(
        &self,
        batch: &Batch,
        positions: Range<usize>,
        shared: &mut [S::f32s],
        boards: &mut [S::f32s],
    ) {
        let simd = self.simd;
        let width = vectors::<S>(self.filters);
        let count = batch.square_features.dim().2;
        vectorized(
            simd,
            #[inline(always)]
            || {
                for (position, board) in
                    positions.zip(boards.chunks_exact_mut(self.square_bias.len()))
                {
                    board.copy_from_slice(&self.square_bias);
                    if let Some(table) = &self.square_features {
                        let features =
                            features_of(&batch.square_features, position).chunks_exact(count);
                        for (square, features) in board.chunks_exact_mut(width).zip(features) {
                            table.add_rows(features, square);
                        }
                    }
                    if let Some(table) = &self.position_features {
                        let shared = &mut shared[..width];
                        shared.fill(simd.splat_f32s(0.0));
                        table.add_rows(features_of(&batch.position_features, position), shared);
                        for square in board.chunks_exact_mut(width) {
                            add_to(simd, square, shared);
                        }
                    }
                }
            },
        );
    }

    /// The backward pass of [`PackedEmbeddings::forward`]: adds to this gradient.
    pub fn backward(
        &mut self,
        batch: &Batch,
        positions: Range<usize>,
        shared: &mut [S::f32s],
        of_boards: &[S::f32s],
    ) {
        let simd = self.simd;
        let width = vectors::<S>(self.filters);
        let count = batch.square_features.dim().2;
        vectorized(
            simd,
            #[inline(always)]
            || {
                for (position, of_board) in
                    positions.zip(of_boards.chunks_exact(self.square_bias.len()))
                {
                    add_to(simd, &mut self.square_bias, of_board);
                    if let Some(table) = &mut self.square_features {
                        let features =
                            features_of(&batch.square_features, position).chunks_exact(count);
                        for (of_square, features) in of_board.chunks_exact(width).zip(features) {
                            table.add_to_rows(features, of_square);
                        }
                    }
                    if let Some(table) = &mut self.position_features {
                        let shared = &mut shared[..width];
                        shared.fill(simd.splat_f32s(0.0));
                        for of_square in of_board.chunks_exact(width) {
                            add_to(simd, shared, of_square);
                        }
                        table.add_to_rows(features_of(&batch.position_features, position), shared);
                    }
                }
            },
        );
    }
}
