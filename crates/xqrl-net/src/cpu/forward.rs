//! The forward pass: each slice of the batch goes through the whole tower on one thread.

use std::ops::Range;

use ndarray::s;
use pulp::Simd;
use rayon::prelude::*;
use xqrl_env::Batch;

use super::activation::Activation;
use super::backward::Tape;
use super::buffer::Buffer;
use super::filters::Filters;
use super::grid::Grid;
use super::lone::LoneBlocks;
use super::move_head::{Moves, PackedHead};
use super::surroundings::PackedSurroundings;
use super::{add_to, split_weights, vectorized, vectors};
use crate::NetConfig;
use crate::trunk::output_width;

/// From this many filters, a tower's weights are far larger than any cache.
const WIDE: usize = 128;

/// A trunk's sizes, as the kernels see them.
pub(super) struct Plan<S> {
    pub simd: S,
    pub config: NetConfig,
    pub activation: Activation,
    /// The layouts of the input planes and of every later layer.
    pub planes: Grid<S>,
    pub features: Grid<S>,
    /// The most boards in a slice.
    capacity: usize,
}

impl<S: Simd> Plan<S> {
    fn new(simd: S, config: &NetConfig) -> Plan<S> {
        let features = Grid::new(simd, config, config.filters);
        // Narrow towers keep a slice's spectra in the second-level cache. Wide ones cannot, and
        // take more tiles at a time so that each weight read from memory does more work.
        let tiles: usize = if config.filters < WIDE { 24 } else { 96 };
        Plan {
            simd,
            config: config.clone(),
            activation: Activation::of(config.arch),
            planes: Grid::new(simd, config, config.planes),
            capacity: tiles.div_ceil(features.tiles()),
            features,
        }
    }

    pub fn input_grid(&self, layer: usize) -> &Grid<S> {
        if layer == 0 { &self.planes } else { &self.features }
    }

    /// Room for a slice's boards at any layer.
    pub fn boards(&self) -> Buffer<S> {
        Buffer::stale(self.capacity * self.features.board.max(self.planes.board))
    }

    /// Room for a slice's spectra before and after the filters.
    pub fn spectra(&self) -> [Buffer<S>; 2] {
        let stride = self.features.stride.max(self.planes.stride);
        [(); 2].map(|()| Buffer::stale(self.capacity * self.features.tiles() * stride))
    }

    /// Vectors in one board's queries and keys.
    pub fn query_keys(&self) -> usize {
        self.config.squares() * vectors::<S>(2 * self.config.key_size())
    }

    /// Boards in each slice: as many as fit, in a number of slices that the threads share evenly.
    fn slice_length(&self, positions: usize) -> usize {
        positions.div_ceil(
            positions.div_ceil(self.capacity).next_multiple_of(rayon::current_num_threads()),
        )
    }
}

/// What the forward pass computed for one slice.
pub(super) struct Activations<S> {
    /// The planes, then each layer's output. Inference has three, and goes round them.
    pub boards: Vec<Buffer<S>>,
    pub query_keys: Buffer<S>,
}

impl<S: Simd> Activations<S> {
    fn new(plan: &Plan<S>, kept: usize) -> Activations<S> {
        let boards = (0..kept).map(|_| plan.boards()).collect();
        Activations { boards, query_keys: Buffer::stale(plan.capacity * plan.query_keys()) }
    }
}

/// A trunk's weights in the form that the kernels read.
pub(super) struct Packed<S> {
    plan: Plan<S>,
    /// Each convolution's filters and bias.
    layers: Vec<(Filters<S>, Buffer<S>)>,
    /// Absent from a narrow tower, and in training.
    lone: Option<LoneBlocks<S>>,
    surroundings: Option<PackedSurroundings<S>>,
    /// The head, and its transposed weight.
    head: Option<(PackedHead<S>, Buffer<S>)>,
}

impl<S: Simd> Packed<S> {
    pub fn new(simd: S, config: &NetConfig, weights: &[f32]) -> Packed<S> {
        let weights = split_weights(config, weights);
        let layers = weights.convolutions.par_iter().enumerate().map(|(layer, convolution)| {
            let filters =
                Filters::new(simd, convolution.weight, config.inputs(layer), config.filters);
            (filters, Buffer::padded(convolution.bias, config.filters))
        });
        let head = weights.moves.as_ref().map(|head| {
            let head = PackedHead::new(simd, config, head);
            let transposed = head.transposed_weight();
            (head, transposed)
        });
        let surroundings = weights
            .surroundings
            .as_ref()
            .map(|biases| PackedSurroundings::new(simd, config, biases));
        Packed {
            plan: Plan::new(simd, config),
            layers: layers.collect(),
            lone: None,
            surroundings,
            head,
        }
    }

    /// Adds what makes a lone position fast. `weights` are those of [`Packed::new`].
    pub fn add_lone_blocks(&mut self, weights: &[f32]) {
        let Plan { simd, ref config, .. } = self.plan;
        if config.filters >= WIDE {
            let blocks = &split_weights(config, weights).convolutions[1..];
            self.lone = Some(LoneBlocks::new(simd, config, blocks));
        }
    }

    pub fn infer(&self, batch: &Batch, width: usize) -> Vec<f32> {
        let mut output = vec![0.0; batch.len() * output_width(&self.plan.config, width)];
        self.slices(batch, &mut output).for_each_init(
            || (Activations::new(&self.plan, 3), self.plan.spectra()),
            |(kept, spectra), (positions, output)| {
                self.run(batch, positions, kept, spectra, output)
            },
        );
        output
    }

    /// As [`Packed::infer`], but keeps what the backward pass needs.
    pub fn record(self, batch: &Batch, width: usize) -> (Vec<f32>, Tape<S>) {
        let mut output = vec![0.0; batch.len() * output_width(&self.plan.config, width)];
        let slices = self.slices(batch, &mut output).map_init(
            || self.plan.spectra(),
            |spectra, (positions, output)| {
                let mut kept = Activations::new(&self.plan, self.layers.len() + 1);
                self.run(batch, positions.clone(), &mut kept, spectra, output);
                (positions, kept)
            },
        );
        let slices = slices.collect();
        let (Packed { plan, surroundings, head, .. }, batch) = (self, batch.clone());
        (output, Tape { plan, surroundings, head: head.map(|(head, _)| head), batch, slices })
    }

    fn slices<'a>(
        &self,
        batch: &Batch,
        output: &'a mut [f32],
    ) -> impl IndexedParallelIterator<Item = (Range<usize>, &'a mut [f32])> {
        let (length, row) = (self.plan.slice_length(batch.len()), output.len() / batch.len());
        let slices = output.par_chunks_mut(length * row).enumerate();
        slices.map(move |(index, output)| {
            (index * length..index * length + output.len() / row, output)
        })
    }

    fn run(
        &self,
        batch: &Batch,
        positions: Range<usize>,
        kept: &mut Activations<S>,
        [before, after]: &mut [Buffer<S>; 2],
        output: &mut [f32],
    ) {
        let Plan { features: grid, activation, .. } = &self.plan;
        let (count, ring) = (positions.len(), kept.boards.len());
        let planes = batch.planes.slice(s![positions.clone(), .., .., ..]);
        let planes = planes.to_slice().expect("a batch is contiguous");
        self.load_planes(planes, &mut kept.boards[0]);
        let lone = self.lone.as_ref().filter(|_| batch.len() == 1);
        let layers = if lone.is_some() { &self.layers[..1] } else { &self.layers };
        for (layer, (filters, bias)) in layers.iter().enumerate() {
            let input_grid = self.plan.input_grid(layer);
            input_grid.analyse(&kept.boards[layer % ring][..count * input_grid.board], before);
            filters.apply(count * grid.tiles(), (input_grid, before), (grid, after));
            let (skip, boards): (&[S::f32s], _) = if layer == 0 {
                // The filters are done with `before`, and a spectrum is larger than its boards.
                let (sums, spare) = before.split_at_mut(count * grid.board);
                let sums = self.surroundings.as_ref().map(|biases| {
                    biases.forward(batch, positions.clone(), spare, sums);
                    &*sums
                });
                (sums.unwrap_or_default(), &mut kept.boards[1])
            } else {
                let around = kept.boards.get_disjoint_mut([(layer - 1) % ring, (layer + 1) % ring]);
                let [block_input, boards] = around.expect("the ring has three places or more");
                (if layer % 2 == 0 { block_input } else { &[] }, boards)
            };
            grid.synthesise(after, bias, skip, *activation, &mut boards[..count * grid.board]);
        }

        let boards = &mut kept.boards[layers.len() % ring];
        if let Some(blocks) = lone {
            blocks.run(&mut boards[..grid.board]);
        }

        let boards = boards.chunks_exact(grid.board);
        let query_keys = kept.query_keys.chunks_exact_mut(self.plan.query_keys());
        let rows = output.chunks_exact_mut(output.len() / count);
        for (((position, features), query_keys), row) in
            positions.zip(boards).zip(query_keys).zip(rows)
        {
            let (pooled, logits) = row.split_at_mut(self.plan.config.filters);
            self.pool(features, &mut before[..grid.width], pooled);
            if let Some((head, transposed)) = &self.head {
                head.forward(
                    transposed,
                    features,
                    Moves::of(batch, position),
                    [query_keys, before],
                    logits,
                );
            }
        }
    }

    fn load_planes(&self, planes: &[u8], boards: &mut Buffer<S>) {
        let (grid, squares) = (&self.plan.planes, self.plan.config.squares());
        let planes = planes.chunks_exact(self.plan.config.planes * squares);
        let boards = boards.floats_mut().chunks_exact_mut(grid.board * S::F32_LANES);
        for (planes, board) in planes.zip(boards) {
            board.fill(0.0);
            for (plane, bits) in planes.chunks_exact(squares).enumerate() {
                for (square, &bit) in board.chunks_exact_mut(grid.width * S::F32_LANES).zip(bits) {
                    square[plane] = bit.into();
                }
            }
        }
    }

    /// The mean over a board's squares. `sums` is working memory.
    fn pool(&self, features: &[S::f32s], sums: &mut [S::f32s], means: &mut [f32]) {
        let simd = self.plan.simd;
        vectorized(
            simd,
            #[inline(always)]
            || {
                sums.fill(simd.splat_f32s(0.0));
                for square in features.chunks_exact(sums.len()) {
                    add_to(simd, sums, square);
                }
            },
        );
        for (mean, sum) in means.iter_mut().zip(bytemuck::cast_slice::<_, f32>(sums)) {
            *mean = sum / self.plan.config.squares() as f32;
        }
    }
}
