//! How a batch is cut into slices, and the memory that a slice needs.

use pulp::Simd;

use super::buffer::Buffer;
use super::grid::Grid;
use super::simd::vectors;
use crate::model::architecture::Architecture;
use crate::model::config::NetConfig;
use crate::model::trunk::Trunk;

/// From this many filters, a tower's weights are far larger than any cache.
pub(super) const WIDE: usize = 128;

/// A trunk's sizes, as the kernels see them.
pub(super) struct Plan<S> {
    pub simd: S,
    pub config: NetConfig,
    pub trunk: Trunk,
    /// The layouts of the input planes and of every later layer.
    pub planes: Grid<S>,
    pub features: Grid<S>,
    /// The most boards in a slice.
    capacity: usize,
}

impl<S: Simd> Plan<S> {
    pub fn new(simd: S, net: &Architecture) -> Plan<S> {
        let config = &net.config;
        let features = Grid::new(simd, config, config.filters);
        // Narrow towers keep a slice's spectra in the second-level cache. Wide ones cannot, and
        // take more tiles at a time so that each weight read from memory does more work.
        let tiles: usize = if config.filters < WIDE { 24 } else { 96 };
        let planes = Grid::new(simd, config, config.planes);
        let capacity = tiles.div_ceil(features.tiles());
        Plan { simd, config: config.clone(), trunk: net.trunk.clone(), planes, capacity, features }
    }

    pub fn input_grid(&self, layer: usize) -> &Grid<S> {
        if layer == 0 { &self.planes } else { &self.features }
    }

    /// Room for the trunk's output.
    pub fn output(&self, positions: usize, width: usize) -> Vec<f32> {
        vec![0.0; positions * self.trunk.output_width(&self.config, width)]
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
    pub fn slice_length(&self, positions: usize) -> usize {
        let slices = positions.div_ceil(self.capacity);
        positions.div_ceil(slices.next_multiple_of(rayon::current_num_threads()))
    }
}

/// What the forward pass computed for one slice.
pub(super) struct Activations<S> {
    /// The planes, then each layer's output. Inference has three, and goes round them.
    pub boards: Vec<Buffer<S>>,
    pub query_keys: Buffer<S>,
}

impl<S: Simd> Activations<S> {
    pub fn new(plan: &Plan<S>, kept: usize) -> Activations<S> {
        let boards = (0..kept).map(|_| plan.boards()).collect();
        Activations { boards, query_keys: Buffer::stale(plan.capacity * plan.query_keys()) }
    }
}
