//! Categorical features, and their rows in a table.

use std::ops::Mul;

/// One of a fixed number of cases. `a * b` has a case for each pair.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Feature {
    case: usize,
    cases: usize,
}

impl Feature {
    /// A number below `cases`.
    #[inline(always)]
    pub fn of(case: usize, cases: usize) -> Feature {
        debug_assert!(case < cases);
        Feature { case, cases }
    }

    /// Nothing, or a number below `cases`.
    #[inline(always)]
    pub fn optional(case: Option<usize>, cases: usize) -> Feature {
        Feature::of(case.map_or(0, |case| 1 + case), 1 + cases)
    }

    #[inline(always)]
    pub fn flag(is_set: bool) -> Feature {
        Feature::of(is_set.into(), 2)
    }

    /// A count, in which all from `most` on are alike.
    #[inline(always)]
    pub fn count(count: usize, most: usize) -> Feature {
        Feature::of(count.min(most), most + 1)
    }

    /// How many of the rising `steps` a value reaches.
    #[inline(always)]
    pub fn steps<const N: usize>(value: i32, steps: [i32; N]) -> Feature {
        Feature::of(steps.into_iter().filter(|&step| value >= step).count(), N + 1)
    }

    /// The same on both sides of zero.
    #[inline(always)]
    pub fn signed_steps<const N: usize>(value: i32, steps: [i32; N]) -> Feature {
        let reached = Feature::steps(value.abs(), steps).case;
        Feature::of(if value < 0 { N - reached } else { N + reached }, 2 * N + 1)
    }
}

impl Mul for Feature {
    type Output = Feature;

    #[inline(always)]
    fn mul(self, other: Feature) -> Feature {
        Feature::of(self.case * other.cases + other.case, self.cases * other.cases)
    }
}

/// The rows that features take up together.
pub(crate) fn table_size(features: &[Feature]) -> usize {
    features.iter().map(|feature| feature.cases).sum()
}

/// Writes each feature's row, in a table where their cases follow one another from row `first`.
#[inline(always)]
pub(crate) fn write_rows<const N: usize>(
    features: [Feature; N],
    mut first: usize,
    rows: &mut [u16],
) {
    for (row, feature) in rows[..N].iter_mut().zip(features) {
        *row = (first + feature.case) as u16;
        first += feature.cases;
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_case_has_a_row_of_its_own() {
        let features = [
            Feature::signed_steps(-100, [50, 100, 400]),
            Feature::flag(true) * Feature::count(7, 2),
            Feature::optional(Some(0), 3),
            Feature::steps(99, [50, 100]),
        ];
        let mut rows = [0; 4];
        write_rows(features, 10, &mut rows);
        assert_eq!((rows, table_size(&features)), ([11, 22, 24, 28], 20));
    }
}
