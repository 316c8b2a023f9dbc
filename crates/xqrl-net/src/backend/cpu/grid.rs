//! Between boards and their Winograd tiles, forward and backward.
//!
//! A *board* is `[square][channel]`. A *spectrum* is the transformed tiles of a slice of boards,
//! `[tile][point][channel]`.

use pulp::Simd;

use super::buffer::line;
use super::matmul::Scalars;
use super::simd::{vectorized, vectors};
use super::winograd::{INPUT, INPUT_BACK, OUTPUT, OUTPUT_BACK, POINTS, Tile};
use crate::model::config::NetConfig;
use crate::model::trunk::Activation;

/// Vectors from one tile of a spectrum to the next, where a point has `width`.
#[inline(always)]
pub(super) fn tile_stride<S: Simd>(width: usize) -> usize {
    POINTS * width + line::<S>()
}

/// The layout of boards and spectra with a given number of channels.
pub(super) struct Grid<S> {
    simd: S,
    tiles: Vec<Tile>,
    /// Vectors in a square, or in a point of a tile.
    pub width: usize,
    /// Vectors in a board.
    pub board: usize,
    /// Vectors from one tile of a spectrum to the next.
    pub stride: usize,
}

impl<S: Simd> Grid<S> {
    pub fn new(simd: S, config: &NetConfig, channels: usize) -> Grid<S> {
        let width = vectors::<S>(channels);
        let tiles = Tile::cover(config.rows, config.columns, width);
        let board = config.squares() * width;
        Grid { simd, tiles, width, board, stride: tile_stride::<S>(width) }
    }

    /// Tiles in a board.
    pub fn tiles(&self) -> usize {
        self.tiles.len()
    }

    /// One point of every tile of a spectrum, as a `[tile, channel]` matrix.
    pub fn point<'a>(&self, spectrum: &'a [S::f32s], point: usize) -> Scalars<'a> {
        let data = bytemuck::cast_slice(&spectrum[point * self.width..]);
        Scalars { data, row: self.stride * S::F32_LANES, column: 1 }
    }

    /// Calls `visit` with each board's number, each tile, and its start in a spectrum.
    #[inline(always)]
    fn for_each_tile(&self, boards: usize, mut visit: impl FnMut(usize, &Tile, usize)) {
        vectorized(
            self.simd,
            #[inline(always)]
            || {
                for board in 0..boards {
                    for (index, tile) in self.tiles.iter().enumerate() {
                        visit(board, tile, (board * self.tiles.len() + index) * self.stride);
                    }
                }
            },
        );
    }

    /// Transforms input boards.
    pub fn analyse(&self, boards: &[S::f32s], spectrum: &mut [S::f32s]) {
        let Grid { simd, width, .. } = *self;
        self.for_each_tile(
            boards.len() / self.board,
            #[inline(always)]
            |index, tile, start| {
                for lane in 0..width {
                    let board = &boards[index * self.board..][lane..self.board];
                    let points = &mut spectrum[start + lane..];
                    INPUT.apply(
                        simd,
                        #[inline(always)]
                        |at| board.get(tile.inputs[at]).copied().unwrap_or(simd.splat_f32s(0.0)),
                        #[inline(always)]
                        |point, value| points[point * width] = value,
                    );
                }
            },
        );
    }

    /// The backward pass of [`Grid::analyse`]: adds to the gradient of the boards.
    pub fn analyse_back(&self, spectrum: &[S::f32s], boards: &mut [S::f32s]) {
        let Grid { simd, width, .. } = *self;
        self.for_each_tile(
            boards.len() / self.board,
            #[inline(always)]
            |index, tile, start| {
                for lane in 0..width {
                    let board = &mut boards[index * self.board..][lane..self.board];
                    let points = &spectrum[start + lane..];
                    INPUT_BACK.apply(
                        simd,
                        #[inline(always)]
                        |point| points[point * width],
                        #[inline(always)]
                        |at, value| {
                            if let Some(sum) = board.get_mut(tile.inputs[at]) {
                                *sum = simd.add_f32s(*sum, value);
                            }
                        },
                    );
                }
            },
        );
    }

    /// Turns a spectrum into output boards, adding `bias` and `skip` and then activating.
    /// `skip` is empty, or has a board for each.
    pub fn synthesise(
        &self,
        spectrum: &[S::f32s],
        bias: &[S::f32s],
        skip: &[S::f32s],
        activation: Activation,
        boards: &mut [S::f32s],
    ) {
        let Grid { simd, width, .. } = *self;
        self.for_each_tile(
            boards.len() / self.board,
            #[inline(always)]
            |index, tile, start| {
                for (lane, &bias) in bias.iter().enumerate() {
                    let board = &mut boards[index * self.board..][lane..self.board];
                    let skip = skip.get(index * self.board + lane..).unwrap_or_default();
                    let points = &spectrum[start + lane..];
                    OUTPUT.apply(
                        simd,
                        #[inline(always)]
                        |point| points[point * width],
                        #[inline(always)]
                        |at, value| {
                            if let Some(output) = board.get_mut(tile.outputs[at]) {
                                let mut value = simd.add_f32s(value, bias);
                                if let Some(&skip) = skip.get(tile.outputs[at]) {
                                    value = simd.add_f32s(value, skip);
                                }
                                *output = activation.apply(simd, value);
                            }
                        },
                    );
                }
            },
        );
    }

    /// The backward pass of [`Grid::synthesise`]. `gradient` is that of `outputs`, and becomes
    /// that of `skip`; the bias's is added to `of_bias`.
    pub fn synthesise_back(
        &self,
        outputs: &[S::f32s],
        activation: Activation,
        gradient: &mut [S::f32s],
        of_bias: &mut [S::f32s],
        spectrum: &mut [S::f32s],
    ) {
        let Grid { simd, width, .. } = *self;
        self.for_each_tile(
            outputs.len() / self.board,
            #[inline(always)]
            |index, tile, start| {
                for (lane, of_bias) in of_bias.iter_mut().enumerate() {
                    let outputs = &outputs[index * self.board..][lane..self.board];
                    let gradient = &mut gradient[index * self.board..][lane..self.board];
                    let points = &mut spectrum[start + lane..];
                    let mut sum = *of_bias;
                    OUTPUT_BACK.apply(
                        simd,
                        #[inline(always)]
                        |at| {
                            let at = tile.outputs[at];
                            let Some(value) = gradient.get_mut(at) else {
                                return simd.splat_f32s(0.0);
                            };
                            *value = activation.pull_back(simd, outputs[at], *value);
                            sum = simd.add_f32s(sum, *value);
                            *value
                        },
                        #[inline(always)]
                        |point, value| points[point * width] = value,
                    );
                    *of_bias = sum;
                }
            },
        );
    }
}
