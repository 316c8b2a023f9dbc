//! A matrix product for small, strided operands.
//!
//! General libraries first copy both operands into a packed order, which costs as much as the
//! product itself at these sizes. Ours are already laid out in panels.

use pulp::Simd;

use super::simd::{PANEL, vectorized};

/// A matrix of numbers: entry `(i, k)` is at `i * row + k * column`.
#[derive(Clone, Copy)]
pub(super) struct Scalars<'a> {
    pub data: &'a [f32],
    pub row: usize,
    pub column: usize,
}

impl Scalars<'_> {
    pub fn transposed(self) -> Self {
        Scalars { data: self.data, row: self.column, column: self.row }
    }
}

/// A matrix of vectors: panel `p` of row `i` starts at `i * row + p * panel`.
#[derive(Clone, Copy)]
pub(super) struct Panels<D> {
    pub data: D,
    pub row: usize,
    pub panel: usize,
}

impl<D> Panels<D> {
    /// Rows whose panels stand side by side, `row` vectors apart.
    pub fn rows(data: D, row: usize) -> Panels<D> {
        Panels { data, row, panel: PANEL }
    }
}

/// The product has `rows` rows of `width` vectors, and each entry sums `depth` terms.
#[derive(Clone, Copy)]
pub(super) struct Size {
    pub rows: usize,
    pub depth: usize,
    pub width: usize,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Write {
    Replace,
    Add,
}

/// Writes `a * b` to `out`.
pub(super) fn matmul<S: Simd>(
    simd: S,
    size: Size,
    a: Scalars<'_>,
    b: Panels<&[S::f32s]>,
    out: Panels<&mut [S::f32s]>,
    write: Write,
) {
    vectorized(
        simd,
        #[inline(always)]
        || matmul_inline(simd, size, a, b, out, write),
    );
}

/// [`matmul`], for a caller that is [`vectorized`] and whose constant strides should fold in.
#[inline(always)]
pub(super) fn matmul_inline<S: Simd>(
    simd: S,
    size: Size,
    a: Scalars<'_>,
    b: Panels<&[S::f32s]>,
    out: Panels<&mut [S::f32s]>,
    write: Write,
) {
    for panel in 0..size.width / PANEL {
        let b = Panels { data: &b.data[panel * b.panel..], ..b };
        let mut row = 0;
        while row < size.rows {
            let a = Scalars { data: &a.data[row * a.row..], ..a };
            let out = Panels::rows(&mut out.data[row * out.row + panel * out.panel..], out.row);
            // Six rows of two vectors leave four of AVX2's sixteen registers for operands.
            row += match size.rows - row {
                1 => block::<S, 1>(simd, size.depth, a, b, out, write),
                2 | 3 => block::<S, 2>(simd, size.depth, a, b, out, write),
                4 | 5 | 8 => block::<S, 4>(simd, size.depth, a, b, out, write),
                _ => block::<S, 6>(simd, size.depth, a, b, out, write),
            };
        }
    }
}

/// Computes `ROWS` rows of one panel in registers, and returns `ROWS`.
#[inline(always)]
#[expect(unsafe_code, reason = "a bounds check on each load would halve the speed")]
fn block<S: Simd, const ROWS: usize>(
    simd: S,
    depth: usize,
    a: Scalars<'_>,
    b: Panels<&[S::f32s]>,
    out: Panels<&mut [S::f32s]>,
    write: Write,
) -> usize {
    let last = depth.checked_sub(1).expect("a product has at least one term");
    assert!((ROWS - 1) * a.row + last * a.column < a.data.len());
    assert!(last * b.row + PANEL <= b.data.len());
    let mut sums = [[simd.splat_f32s(0.0); PANEL]; ROWS];
    if write == Write::Add {
        for (i, sums) in sums.iter_mut().enumerate() {
            sums.copy_from_slice(&out.data[i * out.row..][..PANEL]);
        }
    }
    for k in 0..depth {
        // SAFETY: the second assertion covers the highest `k`.
        let right = unsafe { b.data.get_unchecked(k * b.row..k * b.row + PANEL) };
        for (i, sums) in sums.iter_mut().enumerate() {
            // SAFETY: the first assertion covers the highest `i` and `k`.
            let left = simd.splat_f32s(unsafe { *a.data.get_unchecked(i * a.row + k * a.column) });
            for (sum, &right) in sums.iter_mut().zip(right) {
                *sum = simd.mul_add_e_f32s(left, right, *sum);
            }
        }
    }
    for (i, sums) in sums.into_iter().enumerate() {
        out.data[i * out.row..][..PANEL].copy_from_slice(&sums);
    }
    ROWS
}
