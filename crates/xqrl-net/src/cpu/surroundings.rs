//! What the default arch adds to the stem's output: a sum of a few table rows for each square.

use pulp::Simd;

use super::buffer::Buffer;
use super::{add_to, vectorized, vectors};
use crate::NetConfig;
use crate::trunk::Surroundings;
use crate::trunk::sight::Sightings;

/// The tables, or their gradients, padded to whole panels.
pub(super) struct PackedSurroundings<S> {
    simd: S,
    filters: usize,
    /// The rows of `sight_bias`, by place and kind.
    sightings: [usize; 2],
    /// One board.
    square_bias: Buffer<S>,
    sight_bias: Buffer<S>,
}

impl<S: Simd> PackedSurroundings<S> {
    pub fn new(simd: S, config: &NetConfig, biases: &Surroundings<&[f32]>) -> Self {
        PackedSurroundings {
            simd,
            filters: config.filters,
            sightings: config.sightings(),
            square_bias: Buffer::padded(biases.square_bias, config.filters),
            sight_bias: Buffer::padded(biases.sight_bias.unwrap_or_default(), config.filters),
        }
    }

    /// A gradient of this shape.
    pub fn zeros_like(&self) -> Self {
        PackedSurroundings {
            square_bias: Buffer::zeros(self.square_bias.len()),
            sight_bias: Buffer::zeros(self.sight_bias.len()),
            ..*self
        }
    }

    /// Adds this gradient to unpadded ones.
    pub fn add_unpadded(&self, sums: &mut Surroundings<&mut [f32]>) {
        self.square_bias.add_unpadded(sums.square_bias, self.filters);
        if let Some(sums) = &mut sums.sight_bias {
            self.sight_bias.add_unpadded(sums, self.filters);
        }
    }

    /// Writes the sum for each square of the boards that `seen` was made from.
    pub fn forward(&self, seen: &Sightings, boards: &mut [S::f32s]) {
        let (simd, [places, kinds]) = (self.simd, self.sightings);
        let (width, table) = (vectors::<S>(self.filters), &*self.sight_bias);
        let biases = self.square_bias.chunks_exact(width).cycle();
        vectorized(
            simd,
            #[inline(always)]
            || {
                for (index, (square, bias)) in
                    boards.chunks_exact_mut(width).zip(biases).enumerate()
                {
                    let seen = &seen.kinds[index * places..][..places];
                    for (lane, (output, &bias)) in square.iter_mut().zip(bias).enumerate() {
                        let mut sum = bias;
                        for (place, &kind) in seen.iter().enumerate() {
                            sum = simd.add_f32s(
                                sum,
                                table[(place * kinds + usize::from(kind)) * width + lane],
                            );
                        }
                        *output = sum;
                    }
                }
            },
        );
    }

    /// The backward pass of [`PackedSurroundings::forward`]: adds to this gradient.
    pub fn backward(&mut self, seen: &Sightings, of_boards: &[S::f32s]) {
        let (simd, [places, kinds]) = (self.simd, self.sightings);
        let (width, table) = (vectors::<S>(self.filters), &mut *self.sight_bias);
        let of_square_bias = &mut *self.square_bias;
        vectorized(
            simd,
            #[inline(always)]
            || {
                for of_board in of_boards.chunks_exact(of_square_bias.len()) {
                    add_to(simd, of_square_bias, of_board);
                }
                for (index, of_square) in of_boards.chunks_exact(width).enumerate() {
                    for (place, &kind) in seen.kinds[index * places..][..places].iter().enumerate()
                    {
                        add_to(
                            simd,
                            &mut table[(place * kinds + usize::from(kind)) * width..],
                            of_square,
                        );
                    }
                }
            },
        );
    }
}
