//! What the default arch adds to the stem's output: a sum of a few table rows for each square.

use std::ops::Range;

use pulp::Simd;
use xqrl_env::Batch;

use super::buffer::Buffer;
use super::table::{Table, features_of};
use super::{add_to, vectorized, vectors};
use crate::NetConfig;
use crate::trunk::Surroundings;

/// The tables, or their gradients, padded to whole panels.
pub(super) struct PackedSurroundings<S> {
    simd: S,
    filters: usize,
    /// One board.
    square_bias: Buffer<S>,
    square_features: Option<Table<S>>,
    position_features: Option<Table<S>>,
}

impl<S: Simd> PackedSurroundings<S> {
    pub fn new(simd: S, config: &NetConfig, biases: &Surroundings<&[f32]>) -> Self {
        let table = |weights| Table::new(simd, weights, config.filters);
        PackedSurroundings {
            simd,
            filters: config.filters,
            square_bias: Buffer::padded(biases.square_bias, config.filters),
            square_features: biases.square_features.map(table),
            position_features: biases.position_features.map(table),
        }
    }

    /// A gradient of this shape.
    pub fn zeros_like(&self) -> Self {
        PackedSurroundings {
            square_bias: Buffer::zeros(self.square_bias.len()),
            square_features: self.square_features.as_ref().map(Table::zeros_like),
            position_features: self.position_features.as_ref().map(Table::zeros_like),
            ..*self
        }
    }

    /// Adds this gradient to unpadded ones.
    pub fn add_unpadded(&self, sums: &mut Surroundings<&mut [f32]>) {
        self.square_bias.add_unpadded(sums.square_bias, self.filters);
        let tables = self.square_features.iter().zip(&mut sums.square_features);
        for (table, sums) in
            tables.chain(self.position_features.iter().zip(&mut sums.position_features))
        {
            table.add_unpadded(sums);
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
        let (simd, width, count) =
            (self.simd, vectors::<S>(self.filters), batch.square_features.dim().2);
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

    /// The backward pass of [`PackedSurroundings::forward`]: adds to this gradient.
    pub fn backward(
        &mut self,
        batch: &Batch,
        positions: Range<usize>,
        shared: &mut [S::f32s],
        of_boards: &[S::f32s],
    ) {
        let (simd, width, count) =
            (self.simd, vectors::<S>(self.filters), batch.square_features.dim().2);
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
