//! A table of learned vectors, of which an item's features each pick one.

use ndarray::{Array, Axis, RemoveAxis};
use pulp::Simd;

use super::buffer::Buffer;
use super::simd::{PANEL, add_to, vectors};
use crate::model::layout::TensorId;

/// A table, or its gradient, padded to whole panels.
pub(super) struct Table<S> {
    simd: S,
    id: TensorId,
    columns: usize,
    /// Vectors in a row.
    width: usize,
    rows: Buffer<S>,
}

impl<S: Simd> Table<S> {
    pub fn new(simd: S, id: TensorId, weights: &[f32], columns: usize) -> Table<S> {
        let rows = Buffer::padded(id.slice(weights), columns);
        Table { simd, id, columns, width: vectors::<S>(columns), rows }
    }

    /// A gradient of this shape.
    pub fn zeros_like(&self) -> Table<S> {
        Table { rows: Buffer::zeros(self.rows.len()), ..*self }
    }

    /// Adds this gradient to that of the flat weights.
    pub fn add_unpadded(&self, gradient: &mut [f32]) {
        self.rows.add_unpadded(self.id.slice_mut(gradient), self.columns);
    }

    /// Adds the rows of `features` to `sums`.
    #[inline(always)]
    pub fn add_rows(&self, features: &[u16], sums: &mut [S::f32s]) {
        let panels = self.rows.as_chunks::<PANEL>().0;
        let width = self.width / PANEL;
        for (panel, output) in sums.as_chunks_mut::<PANEL>().0.iter_mut().enumerate() {
            let mut sum = *output;
            for &row in features {
                add_to(self.simd, &mut sum, &panels[usize::from(row) * width + panel]);
            }
            *output = sum;
        }
    }

    /// The backward pass of [`Table::add_rows`]: adds to this gradient.
    #[inline(always)]
    pub fn add_to_rows(&mut self, features: &[u16], of_sums: &[S::f32s]) {
        let panels = self.rows.as_chunks_mut::<PANEL>().0;
        let width = self.width / PANEL;
        for (panel, of_sum) in of_sums.as_chunks::<PANEL>().0.iter().enumerate() {
            for &row in features {
                add_to(self.simd, &mut panels[usize::from(row) * width + panel], of_sum);
            }
        }
    }
}

/// The features of one position, from an array that has the positions on its first axis.
#[inline(always)]
pub(super) fn features_of<D: RemoveAxis>(all: &Array<u16, D>, position: usize) -> &[u16] {
    all.index_axis(Axis(0), position).to_slice().expect("a batch is contiguous")
}
