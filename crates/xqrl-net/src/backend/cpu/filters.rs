//! A layer's weights as Winograd points, and the matrix products that use them.

use pulp::Simd;
use rayon::prelude::*;

use super::buffer::Buffer;
use super::grid::Grid;
use super::matmul::{Panels, Size, Write, matmul};
use super::simd::{PANEL, add_to, vectorized, vectors};
use super::taps::{Strided, TAPS, point_stride, transform};
use super::winograd::{KERNEL, KERNEL_BACK, POINTS};

/// For each point, a matrix from the input channels to the outputs: `[panel][point][input][PANEL]`.
pub(super) struct Filters<S> {
    simd: S,
    inputs: usize,
    data: Buffer<S>,
}

impl<S: Simd> Filters<S> {
    /// Filters that hold nothing useful yet.
    pub fn stale(simd: S, inputs: usize, outputs: usize) -> Filters<S> {
        let panels = vectors::<S>(outputs) / PANEL;
        Filters { simd, inputs, data: Buffer::stale(panels * POINTS * point_stride::<S>(inputs)) }
    }

    /// Transforms `[output, input, tap]` weights.
    pub fn new(simd: S, weights: &[f32], inputs: usize, outputs: usize) -> Filters<S> {
        let mut filters = Filters::stale(simd, inputs, outputs);
        filters.fill(Strided::of(weights, inputs, outputs));
        filters
    }

    /// The transpose of [`Filters::new`] for a square layer: it carries gradients backward.
    pub fn transposed(simd: S, weights: &[f32], channels: usize) -> Filters<S> {
        let mut filters = Filters::stale(simd, channels, channels);
        filters.fill(Strided { weights, input: channels * TAPS, output: TAPS, outputs: channels });
        filters
    }

    fn fill(&mut self, weights: Strided<'_>) {
        let Filters { simd, inputs, .. } = *self;
        let stride = point_stride::<S>(inputs);
        self.data.par_chunks_mut(POINTS * stride).enumerate().for_each(|(panel, points)| {
            vectorized(
                simd,
                #[inline(always)]
                || {
                    let mut kernels = [[simd.splat_f32s(0.0); PANEL]; TAPS];
                    for input in 0..inputs {
                        weights.gather::<S>(input, panel, &mut kernels);
                        transform(simd, &KERNEL, &kernels, input, stride, points);
                    }
                },
            );
        });
    }

    /// The backward pass of [`Filters::new`], on the sum of `parts`.
    pub fn sum_back(parts: &[&Filters<S>], of_weights: &mut [f32]) {
        let Filters { simd, inputs, .. } = *parts[0];
        let stride = point_stride::<S>(inputs);
        let lanes = PANEL * S::F32_LANES;
        of_weights.par_chunks_mut(lanes * inputs * TAPS).enumerate().for_each(
            |(panel, of_weights)| {
                let of_panel = panel * POINTS * stride..(panel + 1) * POINTS * stride;
                let mut sum = Buffer::<S>::stale(of_panel.len());
                sum.copy_from_slice(&parts[0].data[of_panel.clone()]);
                vectorized(
                    simd,
                    #[inline(always)]
                    || {
                        let sum: &mut [S::f32s] = &mut sum;
                        for part in &parts[1..] {
                            add_to(simd, sum, &part.data[of_panel.clone()]);
                        }
                        let mut taps = [[simd.splat_f32s(0.0); PANEL]; TAPS];
                        for input in 0..inputs {
                            for (part, start) in (input * PANEL..).take(PANEL).enumerate() {
                                KERNEL_BACK.apply(
                                    simd,
                                    #[inline(always)]
                                    |point| sum[point * stride + start],
                                    #[inline(always)]
                                    |tap, value| taps[tap][part] = value,
                                );
                            }
                            let by_lane: &[f32] = bytemuck::cast_slice(taps.as_flattened());
                            for (lane, output) in
                                of_weights.chunks_exact_mut(inputs * TAPS).enumerate()
                            {
                                for (tap, weight) in
                                    output[input * TAPS..][..TAPS].iter_mut().enumerate()
                                {
                                    *weight = by_lane[tap * lanes + lane];
                                }
                            }
                        }
                    },
                );
            },
        );
    }

    /// Multiplies `tiles` tiles of a spectrum by the filters.
    pub fn apply(
        &self,
        tiles: usize,
        (from, input): (&Grid<S>, &[S::f32s]),
        (to, output): (&Grid<S>, &mut [S::f32s]),
    ) {
        let stride = point_stride::<S>(self.inputs);
        let size = Size { rows: tiles, depth: self.inputs, width: to.width };
        for point in 0..POINTS {
            let filters =
                Panels { data: &self.data[point * stride..], row: PANEL, panel: POINTS * stride };
            let output = Panels::rows(&mut output[point * to.width..], to.stride);
            matmul(self.simd, size, from.point(input, point), filters, output, Write::Replace);
        }
    }

    /// Writes the filters' gradient, from the input of [`Filters::apply`] and its output's gradient.
    pub fn correlate(
        &mut self,
        tiles: usize,
        (from, input): (&Grid<S>, &[S::f32s]),
        (to, of_output): (&Grid<S>, &[S::f32s]),
        write: Write,
    ) {
        let stride = point_stride::<S>(self.inputs);
        let size = Size { rows: self.inputs, depth: tiles, width: to.width };
        for point in 0..POINTS {
            let of_output = Panels::rows(&of_output[point * to.width..], to.stride);
            let data = &mut self.data[point * stride..];
            let sums = Panels { data, row: PANEL, panel: POINTS * stride };
            matmul(self.simd, size, from.point(input, point).transposed(), of_output, sums, write);
        }
    }
}
