//! The backward pass, a layer at a time, so that only one layer's gradient is held per thread.
//!
//! Each thread owns a fixed run of slices and the threads' sums are added in order, so the
//! result depends on the number of threads and on nothing else.

use std::ops::Range;

use pulp::Simd;
use rayon::prelude::*;
use xqrl_env::Batch;

use super::buffer::Buffer;
use super::embeddings::PackedEmbeddings;
use super::filters::Filters;
use super::matmul::Write;
use super::move_head::{Moves, PackedHead};
use super::plan::{Activations, Plan};

/// What a forward pass left for the backward pass.
pub(super) struct Tape<S> {
    pub plan: Plan<S>,
    pub embeddings: Option<PackedEmbeddings<S>>,
    pub head: Option<PackedHead<S>>,
    pub batch: Batch,
    pub slices: Vec<(Range<usize>, Activations<S>)>,
}

impl<S: Simd> Tape<S> {
    /// The gradient of the flat `weights`, from that of the output.
    pub fn backward(&self, weights: &[f32], of_output: &[f32]) -> Vec<f32> {
        let Plan { simd, ref config, ref trunk, .. } = self.plan;
        let mut gradient = vec![0.0; weights.len()];
        let shares =
            self.slices.par_chunks(self.slices.len().div_ceil(rayon::current_num_threads()));
        let mut workers: Vec<_> =
            shares.map(|slices| Worker::start(self, slices, of_output)).collect();
        for (layer, convolution) in trunk.convolutions.iter().enumerate().rev() {
            let weight = convolution.weight.slice(weights);
            let transposed = (layer > 0).then(|| Filters::transposed(simd, weight, config.filters));
            let sums =
                workers.par_iter_mut().map(|worker| worker.layer(layer, transposed.as_ref()));
            let sums: Vec<_> = sums.collect();
            let of_filters: Vec<_> = sums.iter().map(|(of_filters, _)| of_filters).collect();
            Filters::sum_back(&of_filters, convolution.weight.slice_mut(&mut gradient));
            for (_, of_bias) in &sums {
                of_bias.add_unpadded(convolution.bias.slice_mut(&mut gradient), config.filters);
            }
        }
        for worker in &workers {
            worker.of_embeddings.iter().for_each(|part| part.add_unpadded(&mut gradient));
            worker.of_head.iter().for_each(|part| part.add_unpadded(&mut gradient));
        }
        gradient
    }
}

/// One thread's share of the batch.
struct Worker<'a, S> {
    plan: &'a Plan<S>,
    batch: &'a Batch,
    slices: &'a [(Range<usize>, Activations<S>)],
    /// For each slice, the gradient between the blocks and the one inside the current block.
    gradients: Vec<[Buffer<S>; 2]>,
    spectra: [Buffer<S>; 2],
    of_embeddings: Option<PackedEmbeddings<S>>,
    of_head: Option<PackedHead<S>>,
}

impl<'a, S: Simd> Worker<'a, S> {
    /// Carries the output's gradient back to the top of the tower.
    fn start(
        tape: &'a Tape<S>,
        slices: &'a [(Range<usize>, Activations<S>)],
        of_output: &[f32],
    ) -> Self {
        let plan = &tape.plan;
        let grid = &plan.features;
        let row = of_output.len() / tape.batch.len();
        let mut of_head = tape.head.as_ref().map(PackedHead::zeros_like);
        let mut of_query_keys = Buffer::<S>::stale(plan.query_keys());
        let mut of_square = Buffer::<S>::zeros(grid.width);
        let mut spectra = plan.spectra();
        let mut gradients = Vec::new();
        for (positions, kept) in slices {
            let mut outer = plan.boards();
            for (index, position) in positions.clone().enumerate() {
                let (of_pooled, of_logits) =
                    of_output[position * row..][..row].split_at(plan.config.filters);
                for (share, of_mean) in of_square.floats_mut().iter_mut().zip(of_pooled) {
                    *share = of_mean / plan.config.squares() as f32;
                }
                let board = index * grid.board..(index + 1) * grid.board;
                let of_features = &mut outer[board.clone()];
                of_features
                    .chunks_exact_mut(grid.width)
                    .for_each(|square| square.copy_from_slice(&of_square));
                if let (Some(head), Some(of_head)) = (&tape.head, &mut of_head) {
                    let features = &kept.boards[plan.config.layers()][board];
                    let inputs = (features, &kept.query_keys[index * plan.query_keys()..]);
                    let outputs = (Moves::of(&tape.batch, position), of_logits);
                    let scratch = [&mut *of_query_keys, &mut *spectra[0]];
                    head.backward(inputs, outputs, scratch, of_features, of_head);
                }
            }
            gradients.push([outer, plan.boards()]);
        }
        let of_embeddings = tape.embeddings.as_ref().map(PackedEmbeddings::zeros_like);
        Worker { plan, batch: &tape.batch, slices, gradients, spectra, of_embeddings, of_head }
    }

    /// Carries the gradient through one layer, and returns that of its filters and its bias.
    /// The stem has no `transposed` filters, since the planes need no gradient.
    fn layer(&mut self, layer: usize, transposed: Option<&Filters<S>>) -> (Filters<S>, Buffer<S>) {
        let Plan { simd, ref config, ref trunk, features: ref grid, .. } = *self.plan;
        let input_grid = self.plan.input_grid(layer);
        let mut of_filters = Filters::stale(simd, trunk.convolutions[layer].inputs, config.filters);
        let mut of_bias = Buffer::zeros(grid.width);
        let [before, after] = &mut self.spectra;
        for (index, ((positions, kept), [outer, inner])) in
            self.slices.iter().zip(&mut self.gradients).enumerate()
        {
            let boards = positions.len() * grid.board;
            let tiles = positions.len() * grid.tiles();
            // A block's second layer leaves its skip connection's gradient in `outer`, and the
            // first layer adds its own to that.
            let ends_block = layer.is_multiple_of(2);
            let (of_output, of_input) = if ends_block { (outer, inner) } else { (inner, outer) };
            let outputs = &kept.boards[layer + 1][..boards];
            grid.synthesise_back(outputs, trunk.activation, of_output, &mut of_bias, after);
            input_grid.analyse(&kept.boards[layer][..positions.len() * input_grid.board], before);
            let write = if index == 0 { Write::Replace } else { Write::Add };
            of_filters.correlate(tiles, (input_grid, before), (grid, after), write);
            if let Some(transposed) = transposed {
                transposed.apply(tiles, (grid, after), (grid, before));
                if ends_block {
                    of_input.floats_mut().fill(0.0);
                }
                grid.analyse_back(before, &mut of_input[..boards]);
            } else if let Some(of_embeddings) = &mut self.of_embeddings {
                of_embeddings.backward(self.batch, positions.clone(), before, &of_output[..boards]);
            }
        }
        (of_filters, of_bias)
    }
}
