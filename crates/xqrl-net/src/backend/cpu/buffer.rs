//! Aligned working memory that is reused instead of freed.
//!
//! A step needs the same few sizes as the one before it, and fresh memory from the system costs
//! a page fault for every 4 KB.

use std::collections::BTreeMap;
use std::marker::PhantomData;
use std::mem;
use std::ops::{Deref, DerefMut};
use std::sync::{Mutex, MutexGuard, PoisonError};

use bytemuck::{Pod, Zeroable};
use pulp::Simd;

use super::simd::vectors;

/// One cache line, which is also the widest vector.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C, align(64))]
struct Line([f32; 16]);

/// Vectors in a cache line. Adding this to a stride keeps its rows out of each other's cache sets.
pub(super) fn line<S: Simd>() -> usize {
    size_of::<Line>() / size_of::<S::f32s>()
}

fn spares() -> MutexGuard<'static, BTreeMap<usize, Vec<Vec<Line>>>> {
    static BY_LENGTH: Mutex<BTreeMap<usize, Vec<Vec<Line>>>> = Mutex::new(BTreeMap::new());
    BY_LENGTH.lock().unwrap_or_else(PoisonError::into_inner)
}

/// A slice of vectors.
pub(super) struct Buffer<S> {
    lines: Vec<Line>,
    vectors: usize,
    simd: PhantomData<S>,
}

impl<S: Simd> Buffer<S> {
    /// A buffer that holds whatever its last user left in it.
    pub fn stale(vectors: usize) -> Buffer<S> {
        let length = vectors.div_ceil(line::<S>());
        let spare = spares().get_mut(&length).and_then(Vec::pop);
        let lines = spare.unwrap_or_else(|| vec![Line::zeroed(); length]);
        Buffer { lines, vectors, simd: PhantomData }
    }

    pub fn zeros(vectors: usize) -> Buffer<S> {
        let mut buffer = Buffer::stale(vectors);
        buffer.lines.fill(Line::zeroed());
        buffer
    }

    /// Rows of `channels` numbers, each padded with zeros to whole panels.
    pub fn padded(rows: &[f32], channels: usize) -> Buffer<S> {
        let width = vectors::<S>(channels);
        let mut buffer = Buffer::zeros(rows.len() / channels * width);
        let padded_rows = buffer.floats_mut().chunks_exact_mut(width * S::F32_LANES);
        for (padded, row) in padded_rows.zip(rows.chunks_exact(channels)) {
            padded[..channels].copy_from_slice(row);
        }
        buffer
    }

    /// Adds the buffer to the rows that [`Buffer::padded`] would make it from.
    pub fn add_unpadded(&self, rows: &mut [f32], channels: usize) {
        let padded_rows = self.floats().chunks_exact(vectors::<S>(channels) * S::F32_LANES);
        for (row, padded) in rows.chunks_exact_mut(channels).zip(padded_rows) {
            row.iter_mut().zip(padded).for_each(|(sum, value)| *sum += value);
        }
    }

    #[inline(always)]
    pub fn floats(&self) -> &[f32] {
        bytemuck::cast_slice(self)
    }

    #[inline(always)]
    pub fn floats_mut(&mut self) -> &mut [f32] {
        bytemuck::cast_slice_mut(self)
    }
}

impl<S: Simd> Deref for Buffer<S> {
    type Target = [S::f32s];

    #[inline(always)]
    fn deref(&self) -> &[S::f32s] {
        &bytemuck::cast_slice(&self.lines)[..self.vectors]
    }
}

impl<S: Simd> DerefMut for Buffer<S> {
    #[inline(always)]
    fn deref_mut(&mut self) -> &mut [S::f32s] {
        &mut bytemuck::cast_slice_mut(&mut self.lines)[..self.vectors]
    }
}

impl<S> Drop for Buffer<S> {
    fn drop(&mut self) {
        spares().entry(self.lines.len()).or_default().push(mem::take(&mut self.lines));
    }
}
