//! The forward pass: each slice of the batch goes through the whole tower on one thread.

use std::ops::Range;

use ndarray::s;
use pulp::Simd;
use rayon::prelude::*;
use xqrl_env::Batch;

use super::backward::Tape;
use super::buffer::Buffer;
use super::embeddings::PackedEmbeddings;
use super::filters::Filters;
use super::lone::LoneBlocks;
use super::move_head::{Moves, PackedHead};
use super::plan::{Activations, Plan, WIDE};
use super::simd::{add_to, vectorized};
use crate::model::architecture::Architecture;

/// A trunk's weights in the form that the kernels read.
pub(super) struct Packed<S> {
    plan: Plan<S>,
    /// Each convolution's filters and bias.
    layers: Vec<(Filters<S>, Buffer<S>)>,
    /// Absent from a narrow tower, and in training.
    lone: Option<LoneBlocks<S>>,
    embeddings: Option<PackedEmbeddings<S>>,
    /// The head, and its transposed weight.
    head: Option<(PackedHead<S>, Buffer<S>)>,
}

impl<S: Simd> Packed<S> {
    pub fn new(simd: S, net: &Architecture, weights: &[f32]) -> Packed<S> {
        let Architecture { config, trunk, .. } = net;
        let layers = trunk.convolutions.par_iter().map(|convolution| {
            let weight = convolution.weight.slice(weights);
            let filters = Filters::new(simd, weight, convolution.inputs, config.filters);
            (filters, Buffer::padded(convolution.bias.slice(weights), config.filters))
        });
        let head = trunk.move_head.map(|head| {
            let head = PackedHead::new(simd, config, head, weights);
            let transposed = head.transposed_weight();
            (head, transposed)
        });
        let embeddings =
            trunk.embeddings.map(|tables| PackedEmbeddings::new(simd, config, tables, weights));
        let plan = Plan::new(simd, net);
        Packed { plan, layers: layers.collect(), lone: None, embeddings, head }
    }

    /// Adds what makes a lone position fast. `weights` are those of [`Packed::new`].
    pub fn add_lone_blocks(&mut self, weights: &[f32]) {
        let Plan { simd, ref config, ref trunk, .. } = self.plan;
        if config.filters >= WIDE {
            self.lone = Some(LoneBlocks::new(simd, config, trunk, weights));
        }
    }

    pub fn infer(&self, batch: &Batch, width: usize) -> Vec<f32> {
        let mut output = self.plan.output(batch.len(), width);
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
        let mut output = self.plan.output(batch.len(), width);
        let slices = self.slices(batch, &mut output).map_init(
            || self.plan.spectra(),
            |spectra, (positions, output)| {
                let mut kept = Activations::new(&self.plan, self.layers.len() + 1);
                self.run(batch, positions.clone(), &mut kept, spectra, output);
                (positions, kept)
            },
        );
        let slices = slices.collect();
        let Packed { plan, embeddings, head, .. } = self;
        let head = head.map(|(head, _)| head);
        (output, Tape { plan, embeddings, head, batch: batch.clone(), slices })
    }

    fn slices<'a>(
        &self,
        batch: &Batch,
        output: &'a mut [f32],
    ) -> impl IndexedParallelIterator<Item = (Range<usize>, &'a mut [f32])> {
        let length = self.plan.slice_length(batch.len());
        let row = output.len() / batch.len();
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
        let grid = &self.plan.features;
        let activation = self.plan.trunk.activation;
        let count = positions.len();
        let ring = kept.boards.len();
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
                let sums = self.embeddings.as_ref().map(|tables| {
                    tables.forward(batch, positions.clone(), spare, sums);
                    &*sums
                });
                (sums.unwrap_or_default(), &mut kept.boards[1])
            } else {
                let around = kept.boards.get_disjoint_mut([(layer - 1) % ring, (layer + 1) % ring]);
                let [block_input, boards] = around.expect("the ring has three places or more");
                (if layer % 2 == 0 { block_input } else { &[] }, boards)
            };
            grid.synthesise(after, bias, skip, activation, &mut boards[..count * grid.board]);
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
                let moves = Moves::of(batch, position);
                head.forward(transposed, features, moves, [query_keys, before], logits);
            }
        }
    }

    fn load_planes(&self, planes: &[u8], boards: &mut Buffer<S>) {
        let grid = &self.plan.planes;
        let squares = self.plan.config.squares();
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
