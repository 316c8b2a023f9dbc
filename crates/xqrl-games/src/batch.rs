use ndarray::{Array, Array2, Array4, Axis, RemoveAxis};
use rayon::prelude::*;

use crate::{Game, GameSpec, MoveSquares, Symmetry};

/// Fewer samples than this are not worth handing to another thread.
const SAMPLES_PER_TASK: usize = 256;

/// Samples expanded into a network's input.
#[derive(Clone, Debug)]
pub struct Batch {
    /// `[position, plane, row, column]`, each 0 or 1.
    pub planes: Array4<u8>,
    /// `[position, slot]`; slots past a position's legal moves hold square 0.
    pub slots: Array2<MoveSquares>,
    /// Each position's number of legal moves.
    pub legal: Vec<usize>,
}

impl Batch {
    /// Expands samples as they stand.
    pub fn of<G: Game>(samples: &[G::Sample]) -> Batch {
        Batch::transformed::<G>(samples.iter().map(|sample| (sample, Symmetry::IDENTITY)))
    }

    /// Expands samples, each through its own symmetry.
    pub fn transformed<'a, G: Game>(
        samples: impl ExactSizeIterator<Item = (&'a G::Sample, Symmetry)>,
    ) -> Batch {
        let GameSpec { planes, rows, columns, slots, .. } = G::SPEC;
        let mut planes = Array4::zeros((samples.len(), planes, rows, columns));
        let mut slots = Array2::default((samples.len(), slots));
        let outputs = (planes.outer_iter_mut(), slots.outer_iter_mut());
        let legal = (samples.collect::<Vec<_>>(), outputs)
            .into_par_iter()
            .with_min_len(SAMPLES_PER_TASK)
            .map(|((sample, symmetry), (planes, slots))| {
                let planes = planes.into_slice().expect("a new array is contiguous");
                let slots = slots.into_slice().expect("a new array is contiguous");
                G::expand(sample, symmetry, planes, slots)
            })
            .collect();
        Batch { planes, slots, legal }
    }

    /// A copy of some of the positions.
    pub fn select(&self, positions: &[usize]) -> Batch {
        fn rows<T: Copy, D: RemoveAxis>(array: &Array<T, D>, rows: &[usize]) -> Array<T, D> {
            let row = |&row: &usize| array.index_axis(Axis(0), row).to_slice().expect("contiguous");
            let mut shape = array.raw_dim();
            shape[0] = rows.len();
            let values = rows.iter().map(row).collect::<Vec<_>>().concat();
            Array::from_shape_vec(shape, values).expect("whole rows")
        }
        let legal = positions.iter().map(|&position| self.legal[position]).collect();
        Batch { planes: rows(&self.planes, positions), slots: rows(&self.slots, positions), legal }
    }

    /// The number of positions.
    pub fn len(&self) -> usize {
        self.legal.len()
    }

    /// Whether there are no positions.
    pub fn is_empty(&self) -> bool {
        self.legal.is_empty()
    }
}
