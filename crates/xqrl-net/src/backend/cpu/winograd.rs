//! Winograd's minimal filtering for 3x3 kernels and tiles of 5 rows by 3 columns.
//!
//! A tile's 15 outputs come from its 7x5 inputs with 35 multiplications instead of 135:
//! `output = OUTPUT(INPUT(tile) * KERNEL(weights))`, point by point. Such tiles cover 10x9 and
//! 15x15 exactly; on other boards the last ones hang over the edge. Each transform is linear, so
//! its transpose is its backward pass.

#![expect(clippy::get_first, clippy::identity_op, reason = "unrolled loops start at 0")]

use std::array;

use pulp::Simd;
use seq_macro::seq;

/// Points in a transformed tile.
pub(super) const POINTS: usize = 7 * 5;

/// A map from `R x C` values to `R2 x C2`: one matrix acts down the columns, one along the rows.
pub(super) struct Transform<const R: usize, const C: usize, const R2: usize, const C2: usize> {
    down: [[f32; R]; R2],
    along: [[f32; C]; C2],
}

// The Toom-Cook matrices for the points 0, 1, -1, 2, -2, 1/2 and infinity down the columns,
// and 0, 1, -1, 2 and infinity along the rows.

pub(super) const INPUT: Transform<7, 5, 7, 5> = Transform {
    down: [
        [-2.0, 4.0, 2.5, -5.0, -0.5, 1.0, 0.0],
        [0.0, 2.0, -2.0, -4.5, 0.5, 1.0, 0.0],
        [0.0, -2.0, 6.0, -3.5, -1.5, 1.0, 0.0],
        [0.0, 1.0, -1.5, -2.0, 1.5, 1.0, 0.0],
        [0.0, -1.0, 2.5, 0.0, -2.5, 1.0, 0.0],
        [0.0, 4.0, 0.0, -5.0, 0.0, 1.0, 0.0],
        [0.0, -2.0, 4.0, 2.5, -5.0, -0.5, 1.0],
    ],
    along: [
        [2.0, -1.0, -2.0, 1.0, 0.0],
        [0.0, -2.0, -1.0, 1.0, 0.0],
        [0.0, 2.0, -3.0, 1.0, 0.0],
        [0.0, -1.0, 0.0, 1.0, 0.0],
        [0.0, 2.0, -1.0, -2.0, 1.0],
    ],
};

pub(super) const KERNEL: Transform<3, 3, 7, 5> = Transform {
    down: [
        [-0.5, 0.0, 0.0],
        [-1.0 / 3.0, -1.0 / 3.0, -1.0 / 3.0],
        [1.0 / 9.0, -1.0 / 9.0, 1.0 / 9.0],
        [1.0 / 36.0, 1.0 / 18.0, 1.0 / 9.0],
        [-1.0 / 60.0, 1.0 / 30.0, -1.0 / 15.0],
        [32.0 / 45.0, 16.0 / 45.0, 8.0 / 45.0],
        [0.0, 0.0, 1.0],
    ],
    along: [
        [0.5, 0.0, 0.0],
        [-0.5, -0.5, -0.5],
        [-1.0 / 6.0, 1.0 / 6.0, -1.0 / 6.0],
        [1.0 / 6.0, 1.0 / 3.0, 2.0 / 3.0],
        [0.0, 0.0, 1.0],
    ],
};

pub(super) const OUTPUT: Transform<7, 5, 5, 3> = Transform {
    down: [
        [1.0, 1.0, 1.0, 1.0, 1.0, 1.0, 0.0],
        [0.0, 1.0, -1.0, 2.0, -2.0, 0.5, 0.0],
        [0.0, 1.0, 1.0, 4.0, 4.0, 0.25, 0.0],
        [0.0, 1.0, -1.0, 8.0, -8.0, 0.125, 0.0],
        [0.0, 1.0, 1.0, 16.0, 16.0, 0.0625, 1.0],
    ],
    along: [[1.0, 1.0, 1.0, 1.0, 0.0], [0.0, 1.0, -1.0, 2.0, 0.0], [0.0, 1.0, 1.0, 4.0, 1.0]],
};

/// [`KERNEL`] with each point divided by its leading factor, which saves a third of the work.
pub(super) const MONIC_KERNEL: Transform<3, 3, 7, 5> =
    Transform { down: monic(KERNEL.down), along: monic(KERNEL.along) };

pub(super) const INPUT_BACK: Transform<7, 5, 7, 5> = INPUT.transposed();
pub(super) const KERNEL_BACK: Transform<7, 5, 3, 3> = KERNEL.transposed();
pub(super) const OUTPUT_BACK: Transform<5, 3, 7, 5> = OUTPUT.transposed();

impl<const R: usize, const C: usize, const R2: usize, const C2: usize> Transform<R, C, R2, C2> {
    const fn transposed(&self) -> Transform<R2, C2, R, C> {
        Transform { down: transpose(self.down), along: transpose(self.along) }
    }

    /// The first factor that is not 0 in the sum that gives one value of the result.
    pub fn leading_factor(&self, at: usize) -> f32 {
        leading(&self.down[at / C2]) * leading(&self.along[at % C2])
    }

    /// Transforms one vector of channels. Both closures number their values row by row.
    #[inline(always)]
    pub fn apply<S: Simd>(
        &self,
        simd: S,
        mut load: impl FnMut(usize) -> S::f32s,
        mut store: impl FnMut(usize, S::f32s),
    ) {
        let zero = simd.splat_f32s(0.0);
        let mut columns = [[zero; R]; C2];
        seq!(ROW in 0..7 {
            if let Some(row) = (ROW < R).then_some(ROW) {
                let mut values = [zero; C];
                for (column, value) in values.iter_mut().enumerate() {
                    *value = load(row * C + column);
                }
                for (column, value) in columns.iter_mut().zip(product(simd, &self.along, values)) {
                    column[row] = value;
                }
            }
        });
        seq!(COLUMN in 0..5 {
            if let Some(&values) = columns.get(COLUMN) {
                for (row, value) in product(simd, &self.down, values).into_iter().enumerate() {
                    store(row * C2 + COLUMN, value);
                }
            }
        });
    }
}

/// `matrix * values`. Unrolled, so that a constant matrix's zeros and ones cost nothing.
#[inline(always)]
fn product<S: Simd, const N: usize, const M: usize>(
    simd: S,
    matrix: &[[f32; N]; M],
    values: [S::f32s; N],
) -> [S::f32s; M] {
    let mut sums = [simd.splat_f32s(0.0); M];
    seq!(I in 0..7 {
        if let (Some(row), Some(out)) = (matrix.get(I), sums.get_mut(I)) {
            let mut sum = None;
            seq!(K in 0..7 {
                if let (Some(&factor), Some(&value)) = (row.get(K), values.get(K)) {
                    sum = add_term(simd, sum, factor, value);
                }
            });
            *out = sum.unwrap_or(*out);
        }
    });
    sums
}

#[inline(always)]
fn add_term<S: Simd>(
    simd: S,
    sum: Option<S::f32s>,
    factor: f32,
    value: S::f32s,
) -> Option<S::f32s> {
    Some(match (sum, factor) {
        (_, 0.0) => return sum,
        (None, 1.0) => value,
        (None, _) => simd.mul_f32s(simd.splat_f32s(factor), value),
        (Some(sum), 1.0) => simd.add_f32s(sum, value),
        (Some(sum), -1.0) => simd.sub_f32s(sum, value),
        (Some(sum), _) => simd.mul_add_e_f32s(simd.splat_f32s(factor), value, sum),
    })
}

const fn transpose<const N: usize, const M: usize>(matrix: [[f32; N]; M]) -> [[f32; M]; N] {
    let mut transposed = [[0.0; M]; N];
    let mut entry = 0;
    while entry < N * M {
        transposed[entry % N][entry / N] = matrix[entry / N][entry % N];
        entry += 1;
    }
    transposed
}

const fn monic<const N: usize, const M: usize>(matrix: [[f32; N]; M]) -> [[f32; N]; M] {
    let mut divided = matrix;
    let mut entry = 0;
    while entry < N * M {
        divided[entry / N][entry % N] /= leading(&matrix[entry / N]);
        entry += 1;
    }
    divided
}

const fn leading(row: &[f32]) -> f32 {
    match row {
        [0.0, rest @ ..] => leading(rest),
        [first, ..] => *first,
        [] => 1.0,
    }
}

/// Where a tile's squares start in a board. Squares off the board lie far beyond its end, so the
/// bounds check of a load or a store is also the test for the edge.
pub(super) struct Tile {
    pub inputs: [usize; POINTS],
    pub outputs: [usize; 5 * 3],
}

impl Tile {
    /// The tiles of a board that has `width` vectors a square.
    pub fn cover(rows: usize, columns: usize, width: usize) -> Vec<Tile> {
        const OFF_BOARD: usize = usize::MAX / 2;
        // Coordinates here count from the ring of padding around the board.
        let offset = |row: usize, column: usize| {
            let is_inside = (1..=rows).contains(&row) && (1..=columns).contains(&column);
            if is_inside { ((row - 1) * columns + column - 1) * width } else { OFF_BOARD }
        };
        let corners = (0..rows)
            .step_by(5)
            .flat_map(|top| (0..columns).step_by(3).map(move |left| (top, left)));
        corners
            .map(|(top, left)| Tile {
                inputs: array::from_fn(|at| offset(top + at / 5, left + at % 5)),
                outputs: array::from_fn(|at| offset(top + 1 + at / 3, left + 1 + at % 3)),
            })
            .collect()
    }
}
