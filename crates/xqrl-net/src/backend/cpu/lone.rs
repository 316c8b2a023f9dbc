//! The residual blocks of a wide tower, for a lone position.
//!
//! There is no batch to slice, so the threads share each layer's panels, and every panel is kept
//! as a narrow board of its own. One position does little work with each weight, so its time would
//! go into fetching [`Filters`](super::filters::Filters). The kernels are a quarter of their size,
//! and transforming those again each time is the cheaper way.

use pulp::Simd;
use rayon::prelude::*;

use super::buffer::{Buffer, line};
use super::grid::{Grid, tile_stride};
use super::matmul::{Panels, Scalars, Size, Write, matmul_inline};
use super::simd::{PANEL, vectorized, vectors};
use super::taps::{Kernels, Strided, TAPS, point_stride, transform};
use super::winograd::{KERNEL, MONIC_KERNEL, POINTS};
use crate::model::config::NetConfig;
use crate::model::trunk::{Activation, Trunk};

struct Layer<S> {
    /// `[output panel][input]` [`Kernels`], with the inputs padded to whole panels.
    kernels: Buffer<S>,
    bias: Buffer<S>,
}

pub(super) struct LoneBlocks<S> {
    simd: S,
    activation: Activation,
    /// The layout of one panel.
    grid: Grid<S>,
    panels: usize,
    /// [`KERNEL`]'s factor for each point, which [`MONIC_KERNEL`] leaves out.
    factors: [f32; POINTS],
    layers: Vec<Layer<S>>,
}

impl<S: Simd> LoneBlocks<S> {
    /// Channels in a panel.
    const CHANNELS: usize = PANEL * S::F32_LANES;

    /// From the convolutions that follow the stem.
    pub fn new(simd: S, config: &NetConfig, trunk: &Trunk, weights: &[f32]) -> LoneBlocks<S> {
        let filters = config.filters;
        let width = vectors::<S>(config.filters);
        let inputs = width * S::F32_LANES;
        let layers = trunk.convolutions[1..].par_iter().map(|convolution| {
            let weight = Strided::of(convolution.weight.slice(weights), filters, filters);
            let mut kernels = Buffer::<S>::zeros(width * inputs * TAPS);
            let by_input: &mut [Kernels<S>] = bytemuck::cast_slice_mut(&mut kernels);
            for (panel, kernels) in by_input.chunks_mut(inputs).enumerate() {
                for (input, kernels) in kernels[..filters].iter_mut().enumerate() {
                    weight.gather::<S>(input, panel, kernels);
                }
            }
            Layer { kernels, bias: Buffer::padded(convolution.bias.slice(weights), filters) }
        });
        let grid = Grid::new(simd, config, Self::CHANNELS);
        let factors = std::array::from_fn(|point| KERNEL.leading_factor(point));
        let layers = layers.collect();
        let panels = width / PANEL;
        LoneBlocks { simd, activation: trunk.activation, grid, panels, factors, layers }
    }

    /// Takes the stem's `[square][channel]` board through the blocks.
    pub fn run(&self, board: &mut [S::f32s]) {
        let LoneBlocks { ref grid, panels, .. } = *self;
        let squares = grid.board / PANEL;
        let by_square = board.as_chunks_mut::<PANEL>().0;
        let place = |index: usize| index % panels * squares + index / panels;
        let [mut features, mut hidden] = [(); 2].map(|()| Buffer::<S>::stale(panels * grid.board));
        for (index, vectors) in by_square.iter().enumerate() {
            features.as_chunks_mut().0[place(index)] = *vectors;
        }
        let mut spectra = [(); 2].map(|()| Buffer::<S>::stale(panels * self.spectrum()));
        grid.analyse(&features, &mut spectra[0]);
        // On the pool, whose threads then stay awake from one layer to the next.
        rayon::scope(|_| {
            let [even, odd] = &mut spectra;
            for [first, second] in self.layers.as_chunks().0 {
                self.convolve(first, even, &[], &mut hidden, odd);
                self.convolve(second, odd, &features, &mut hidden, even);
                std::mem::swap(&mut features, &mut hidden);
            }
        });
        for (index, vectors) in by_square.iter_mut().enumerate() {
            *vectors = features.as_chunks().0[place(index)];
        }
    }

    /// Vectors in one panel's spectrum.
    fn spectrum(&self) -> usize {
        self.grid.tiles() * self.grid.stride
    }

    /// From the `input` spectra to a layer's `boards`, and on to their spectra in `output`.
    fn convolve(
        &self,
        layer: &Layer<S>,
        input: &[S::f32s],
        skip: &[S::f32s],
        boards: &mut [S::f32s],
        output: &mut [S::f32s],
    ) {
        let grid = &self.grid;
        let kernels: &[Kernels<S>] = bytemuck::cast_slice(&layer.kernels);
        let panels = (
            layer.bias.par_chunks(PANEL),
            boards.par_chunks_mut(grid.board),
            output.par_chunks_mut(self.spectrum()),
        );
        panels.into_par_iter().enumerate().for_each(|(panel, (bias, board, spectrum))| {
            self.multiply(&kernels[panel * self.panels * Self::CHANNELS..], input, spectrum);
            let skip = skip.get(panel * grid.board..).unwrap_or_default();
            grid.synthesise(spectrum, bias, skip, self.activation, board);
            grid.analyse(board, spectrum);
        });
    }

    /// Writes one panel's spectrum, from one panel of inputs at a time. `kernels` go on into the
    /// next panel's, which this thread is likely to take.
    fn multiply(&self, kernels: &[Kernels<S>], input: &[S::f32s], sums: &mut [S::f32s]) {
        let simd = self.simd;
        let points = &mut *Buffer::<S>::stale(POINTS * point_stride::<S>(Self::CHANNELS));
        vectorized(
            simd,
            #[inline(always)]
            || {
                let stride = point_stride::<S>(Self::CHANNELS);
                let row = tile_stride::<S>(PANEL);
                let points = &mut points[..POINTS * stride];
                let size = Size { rows: self.grid.tiles(), depth: Self::CHANNELS, width: PANEL };
                for (panel, input) in input.chunks(self.spectrum()).enumerate() {
                    let (kernels, next) =
                        kernels[panel * Self::CHANNELS..].split_at(Self::CHANNELS);
                    for input in 0..Self::CHANNELS {
                        prefetch::<S>(kernels.get(input + 2));
                        transform(simd, &MONIC_KERNEL, &kernels[input], input, stride, points);
                    }
                    let write = if panel == 0 { Write::Replace } else { Write::Add };
                    for point in 0..POINTS {
                        prefetch::<S>(next.get(point).filter(|_| point < Self::CHANNELS));
                        let data = bytemuck::cast_slice(&input[point * PANEL..]);
                        let channels = Scalars { data, row: row * S::F32_LANES, column: 1 };
                        let filters = Panels::rows(&points[point * stride..], PANEL);
                        let sums = Panels::rows(&mut sums[point * PANEL..], row);
                        matmul_inline(simd, size, channels, filters, sums, write);
                    }
                }
                for tile in sums.chunks_mut(row) {
                    for (sums, &factor) in tile.chunks_mut(PANEL).zip(&self.factors) {
                        for sum in sums {
                            *sum = simd.mul_f32s(simd.splat_f32s(factor), *sum);
                        }
                    }
                }
            },
        );
    }
}

/// Starts to bring kernels into the cache: the processor does not foresee reads in bursts.
#[inline(always)]
#[cfg_attr(not(target_arch = "x86_64"), expect(unused_variables, reason = "only x86 prefetches"))]
fn prefetch<S: Simd>(kernels: Option<&Kernels<S>>) {
    #[cfg(target_arch = "x86_64")]
    if let Some(kernels) = kernels {
        use std::arch::x86_64::{_MM_HINT_T0, _mm_prefetch};
        for line in kernels.as_flattened().chunks(line::<S>()) {
            #[expect(unsafe_code, reason = "stable Rust has no portable prefetch")]
            // SAFETY: every x86-64 has the instruction, and it changes nothing that can be seen.
            unsafe {
                _mm_prefetch::<_MM_HINT_T0>(line.as_ptr().cast())
            };
        }
    }
}
