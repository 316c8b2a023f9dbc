use bytemuck::{Pod, Zeroable};
use ndarray::{Array, Array2, Array3, Array4, ArrayViewMut, Axis, Dimension, RemoveAxis};
use rayon::prelude::*;
use xqrl_games::{GameSpec, Symmetry};

use crate::{Encodable, Encoding, InputShape};

/// Fewer samples than this are not worth handing to another thread.
const SAMPLES_PER_TASK: usize = 4;

/// A move as the policy head sees it: `row * columns + column` in the input planes.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Pod, Zeroable)]
#[repr(C)]
pub struct MoveSquares {
    /// The square left. A move that places a piece repeats `to` here.
    pub from: u16,
    /// The square reached.
    pub to: u16,
}

/// Samples encoded as a network's input. A feature is given as its row in its group's table.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Batch {
    /// `[position, plane, row, column]`, each 0 or 1.
    pub planes: Array4<u8>,
    /// `[position, slot]`; slots past a position's legal moves hold square 0.
    pub slots: Array2<MoveSquares>,
    /// Each position's number of legal moves.
    pub legal: Vec<usize>,
    /// `[position, feature]`
    pub position_features: Array2<u16>,
    /// `[position, square, feature]`
    pub square_features: Array3<u16>,
    /// `[position, slot, feature]`; slots past the legal moves hold row 0.
    pub slot_features: Array3<u16>,
}

/// One position's part of each field of a [`Batch`].
#[expect(missing_docs, reason = "the batch documents them")]
pub struct Input<'a> {
    pub planes: &'a mut [u8],
    pub slots: &'a mut [MoveSquares],
    pub legal: &'a mut usize,
    pub position_features: &'a mut [u16],
    pub square_features: &'a mut [u16],
    pub slot_features: &'a mut [u16],
}

impl Input<'_> {
    /// Replaces the position by `sample`.
    pub(crate) fn encode<G: Encodable>(
        self,
        encoding: Encoding,
        sample: &G::Sample,
        symmetry: Symmetry,
    ) {
        self.planes.fill(0);
        self.slots.fill(MoveSquares::default());
        self.slot_features.fill(0);
        G::encode(sample, encoding, symmetry, self);
    }
}

impl Batch {
    /// Encodes samples as they stand.
    pub fn of<G: Encodable>(encoding: Encoding, samples: &[G::Sample]) -> Batch {
        Batch::transformed::<G>(encoding, samples.iter().map(|sample| (sample, Symmetry::IDENTITY)))
    }

    /// Encodes samples, each through its own symmetry. All but a lone one are left to the thread
    /// pool, since the caller may be driving a device.
    pub fn transformed<'a, G: Encodable>(
        encoding: Encoding,
        samples: impl Iterator<Item = (&'a G::Sample, Symmetry)>,
    ) -> Batch {
        let samples: Vec<_> = samples.collect();
        let mut batch = Batch::zeros(G::SPEC, G::shape(encoding), samples.len());
        let encode = |batch: &mut Batch| {
            (&samples, batch.inputs()).into_par_iter().with_min_len(SAMPLES_PER_TASK).for_each(
                |(&(sample, symmetry), input)| G::encode(sample, encoding, symmetry, input),
            )
        };
        if samples.len() > 1 {
            rayon::scope(|_| encode(&mut batch))
        } else {
            encode(&mut batch)
        }
        batch
    }

    fn zeros(game: GameSpec, InputShape { planes, features, .. }: InputShape, len: usize) -> Batch {
        Batch {
            planes: Array4::zeros((len, planes, game.rows, game.columns)),
            slots: Array2::default((len, game.slots)),
            legal: vec![0; len],
            position_features: Array2::zeros((len, features.position)),
            square_features: Array3::zeros((len, game.squares(), features.square)),
            slot_features: Array3::zeros((len, game.slots, features.slot)),
        }
    }

    /// Each position, to be written.
    pub(crate) fn inputs(&mut self) -> Vec<Input<'_>> {
        fn flat<T, D: Dimension>(part: Option<ArrayViewMut<'_, T, D>>) -> &mut [T] {
            part.and_then(ArrayViewMut::into_slice).expect("a contiguous part for each position")
        }
        let mut planes = self.planes.outer_iter_mut();
        let mut slots = self.slots.outer_iter_mut();
        let mut position_features = self.position_features.outer_iter_mut();
        let mut square_features = self.square_features.outer_iter_mut();
        let mut slot_features = self.slot_features.outer_iter_mut();
        let input = |legal| Input {
            planes: flat(planes.next()),
            slots: flat(slots.next()),
            legal,
            position_features: flat(position_features.next()),
            square_features: flat(square_features.next()),
            slot_features: flat(slot_features.next()),
        };
        self.legal.iter_mut().map(input).collect()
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
        Batch {
            planes: rows(&self.planes, positions),
            slots: rows(&self.slots, positions),
            legal: positions.iter().map(|&position| self.legal[position]).collect(),
            position_features: rows(&self.position_features, positions),
            square_features: rows(&self.square_features, positions),
            slot_features: rows(&self.slot_features, positions),
        }
    }

    /// The legal moves of one position.
    pub fn legal_moves(&self, position: usize) -> &[MoveSquares] {
        &self.slots.row(position).to_slice().expect("a batch is contiguous")[..self.legal[position]]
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
