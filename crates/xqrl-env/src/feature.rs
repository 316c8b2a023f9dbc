//! Categorical features, and their rows in a table.

use std::ops::Mul;

use crate::Encoding;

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

/// Lays out the features of a position, a square or a move: their cases follow one another as the
/// rows of one table, and each feature picks a row.
pub(crate) struct Table<'a> {
    encoding: Encoding,
    /// Where each feature's pick goes; `None` if the table is only being measured.
    picks: Option<&'a mut [u16]>,
    features: usize,
    rows: usize,
}

impl<'a> Table<'a> {
    /// A table whose features start at row `first`, and write to `picks`.
    #[inline(always)]
    pub fn new(encoding: Encoding, first: usize, picks: &'a mut [u16]) -> Table<'a> {
        Table { encoding, picks: Some(picks), features: 0, rows: first }
    }

    /// How many features `fill` adds, and how many rows they take up.
    pub fn measure(encoding: Encoding, fill: impl FnOnce(&mut Table<'_>)) -> (usize, usize) {
        let mut table = Table { encoding, picks: None, features: 0, rows: 0 };
        fill(&mut table);
        (table.features, table.rows)
    }

    /// Adds features that came with the encoding `since`. Earlier encodings leave them out.
    #[inline(always)]
    pub fn add<const N: usize>(&mut self, since: Encoding, features: [Feature; N]) {
        if self.encoding < since {
            return;
        }
        let mut picked = [0; N];
        for (pick, feature) in picked.iter_mut().zip(features) {
            *pick = (self.rows + feature.case) as u16;
            self.rows += feature.cases;
        }
        if let Some(picks) = &mut self.picks {
            picks[self.features..][..N].copy_from_slice(&picked);
        }
        self.features += N;
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn fill(table: &mut Table<'_>) {
        let pair = Feature::flag(true) * Feature::count(7, 2);
        table.add(Encoding::Planes, [Feature::signed_steps(-100, [50, 100, 400]), pair]);
        table.add(Encoding::Planes, [Feature::optional(Some(0), 3)]);
        table.add(Encoding::Tactical, [Feature::steps(99, [50, 100])]);
    }

    #[test]
    fn each_case_has_a_row_of_its_own() {
        let mut picks = [0; 4];
        fill(&mut Table::new(Encoding::Tactical, 10, &mut picks));
        assert_eq!(picks, [11, 22, 24, 28]);
        assert_eq!(Table::measure(Encoding::Tactical, fill), (4, 20));
    }

    #[test]
    fn an_encoding_leaves_out_the_features_of_later_ones() {
        let mut picks = [0; 4];
        fill(&mut Table::new(Encoding::Planes, 10, &mut picks));
        assert_eq!(picks, [11, 22, 24, 0]);
        assert_eq!(Table::measure(Encoding::Planes, fill), (3, 17));
    }

    #[test]
    fn each_pair_of_cases_is_a_case_of_its_own() {
        let pair = |a, b| (Feature::of(a, 2) * Feature::of(b, 3)).case;
        let cases = [0, 1].map(|a| [0, 1, 2].map(|b| pair(a, b)));
        assert_eq!(cases, [[0, 1, 2], [3, 4, 5]]);
    }
}
