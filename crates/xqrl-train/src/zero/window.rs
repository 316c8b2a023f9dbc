//! The replay window: the plies of the last updates, held in the form that checkpoints store.

use std::collections::{HashMap, VecDeque};
use std::sync::Arc;

use bytemuck::{Pod, Zeroable, bytes_of, pod_read_unaligned};
use half::bf16;
use xqrl_games::{MoverValue, Random};

/// A ply. After that of a full search come its position and the policy for each of its `moves`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Pod, Zeroable)]
#[repr(C)]
pub(super) struct Ply {
    /// Its game's number among the run's `n_env`.
    pub game: u32,
    /// The search's value.
    pub value: f32,
    /// 0 after a fast search.
    pub moves: u16,
    /// 1 if the game stops here, and else 0.
    pub is_last: u8,
    /// The mover's result in half points, or [`Ply::NO_RESULT`].
    pub result: u8,
}

impl Ply {
    /// For a game that goes on, or is cut off.
    pub const NO_RESULT: u8 = 255;

    /// The bytes of its record.
    pub fn size<S>(moves: usize) -> usize {
        size_of::<Ply>() + if moves > 0 { size_of::<S>() + moves * size_of::<bf16>() } else { 0 }
    }

    /// Adds its record to `bytes`. `policy` has its `moves`.
    pub fn write<S: Pod>(self, sample: &S, policy: &[f32], bytes: &mut Vec<u8>) {
        bytes.extend(bytes_of(&self));
        if self.moves > 0 {
            bytes.extend(bytes_of(sample));
            bytes.extend(policy.iter().flat_map(|&share| bf16::from_f32(share).to_le_bytes()));
        }
    }
}

/// What the net is to say of a position.
#[derive(Clone, Debug, PartialEq)]
pub(super) struct Example<S> {
    pub sample: S,
    pub policy: Vec<f32>,
    pub value: MoverValue,
}

/// The newest updates, oldest first. Each has the records of its plies, in order within a game.
#[derive(Default)]
pub(super) struct Window {
    updates: VecDeque<(Arc<[u8]>, usize)>,
}

impl Window {
    /// Adds an update's records, and drops the old updates that `size` samples do not need.
    pub fn push<S>(&mut self, records: Arc<[u8]>, size: usize) {
        let samples = plies::<S>(&records).filter(|(ply, _)| ply.moves > 0).count();
        self.updates.push_back((records, samples));
        while self.samples() - self.updates[0].1 >= size {
            self.updates.pop_front();
        }
    }

    pub fn samples(&self) -> usize {
        self.updates.iter().map(|(_, samples)| samples).sum()
    }

    pub fn records(&self) -> impl DoubleEndedIterator<Item = &Arc<[u8]>> {
        self.updates.iter().map(|(records, _)| records)
    }

    /// Draws `count` samples, none of them again before all have been drawn.
    ///
    /// The value's target is `G = (1 - lambda) v - lambda gamma G'`, from the search's value `v` and the next
    /// ply's target. It is worked out anew each time, so a result reaches back to earlier updates.
    pub fn draw<S>(
        &self,
        count: usize,
        [lambda, gamma]: [f32; 2],
        random: &mut Random,
    ) -> Vec<Drawn<'_>> {
        let mut following: HashMap<u32, f32> = HashMap::new();
        let mut samples = Vec::with_capacity(self.samples());
        for records in self.records().rev() {
            for (ply, body) in plies::<S>(records).collect::<Vec<_>>().into_iter().rev() {
                let later = match ply {
                    Ply { is_last: 0, .. } => following.get(&ply.game).map(|next| -gamma * next),
                    Ply { result: Ply::NO_RESULT, .. } => None,
                    Ply { result, .. } => Some(f32::from(result) - 1.0),
                };
                let value = ply.value + later.map_or(0.0, |later| lambda * (later - ply.value));
                following.insert(ply.game, value);
                samples.extend((ply.moves > 0).then_some(Drawn { body, value }));
            }
        }
        let len = samples.len();
        let pass = |done| rand::seq::index::sample(random, len, len.min(count - done));
        (0..count).step_by(len).flat_map(pass).map(|index| samples[index]).collect()
    }
}

/// A sample that is still in the window.
#[derive(Clone, Copy)]
pub(super) struct Drawn<'a> {
    body: &'a [u8],
    value: f32,
}

impl Drawn<'_> {
    pub fn read<S: Pod>(&self) -> Example<S> {
        let (sample, shares) = self.body.split_at(size_of::<S>());
        let shares = shares.as_chunks().0.iter().map(|&share| bf16::from_le_bytes(share).to_f32());
        let total: f32 = shares.clone().sum();
        let policy = shares.map(|share| share / total).collect();
        Example { sample: pod_read_unaligned(sample), policy, value: MoverValue(self.value) }
    }
}

/// Each ply, with the rest of its record.
fn plies<S>(mut records: &[u8]) -> impl Iterator<Item = (Ply, &[u8])> {
    std::iter::from_fn(move || {
        let ply: Ply = pod_read_unaligned(records.get(..size_of::<Ply>())?);
        let record = records.split_off(..Ply::size::<S>(ply.moves.into()))?;
        Some((ply, &record[size_of::<Ply>()..]))
    })
}
