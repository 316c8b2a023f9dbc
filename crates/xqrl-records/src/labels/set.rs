//! Labels as training examples.

use std::path::Path;

use xqrl_games::Game;
use xxhash_rust::xxh3::xxh3_64_with_seed;

use super::{CheckedLabel, LABEL_MOVES, Label, LabelCount, label_key, read_labels};
use crate::corpus::validates;
use crate::{Example, RecordsError};

/// Odds beyond those of this probability count as certain.
const LEAST_CHANCE: f32 = 1e-5;

/// A position, and a policy to learn for it.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Target<S> {
    /// The position, with its best move and its value.
    pub example: Example<S>,
    /// Slots, and their shares of the policy. The shares add up to 1.
    pub policy: [(u16, f32); LABEL_MOVES],
}

impl<S> From<Example<S>> for Target<S> {
    fn from(example: Example<S>) -> Target<S> {
        let policy = std::array::from_fn(|rank| (example.slot, f32::from(rank == 0)));
        Target { example, policy }
    }
}

impl<S> Target<S> {
    /// A move's share goes with its odds of winning, to the power `1 / temperature`.
    fn of<G: Game<Sample = S>>(checked: &CheckedLabel<G>, temperature: f32) -> Target<S> {
        let slot = checked.slots[0];
        let value = Some(checked.value());
        let mut target = Target::from(Example { sample: checked.game.sample(), slot, value });
        if temperature > 0.0 {
            let odds = |win: f32| win.max(LEAST_CHANCE) / (1.0 - win).max(LEAST_CHANCE);
            let moves = &checked.label.moves;
            for ((entry, &slot), rated) in target.policy.iter_mut().zip(&checked.slots).zip(moves) {
                let relative = (odds(rated.win) / odds(moves[0].win)).min(1.0);
                *entry = (slot, relative.powf(temperature.recip()));
            }
            let total: f32 = target.policy.iter().map(|(_, share)| share).sum();
            target.policy.iter_mut().for_each(|(_, share)| *share /= total);
        }
        target
    }
}

/// One label for each position, in an order that does not depend on that of the lines.
///
/// Teachers are never averaged: a review takes the place of the label that it reviewed, and
/// otherwise the first that is read stands.
pub struct LabelSet<S> {
    /// Each with its position's key and its game's.
    targets: Vec<(u64, u64, Target<S>)>,
    /// What the files held.
    pub count: LabelCount,
}

impl<S: Copy> LabelSet<S> {
    /// Reads a file or a folder.
    pub fn read<G: Game<Sample = S>>(path: &Path, temperature: f32) -> Result<Self, RecordsError> {
        let mut both: [Vec<_>; 2] = Default::default();
        let count = read_labels::<G, RecordsError>(path, |labels| {
            for checked in labels {
                let Label { review, split_key, .. } = checked.label;
                let target = Target::of(&checked, temperature);
                both[usize::from(review)].push((label_key(&checked.game), split_key, target));
            }
            Ok(())
        })?;
        let [mut targets, reviews] = both;
        targets.splice(0..0, reviews);
        targets.sort_by_key(|&(key, ..)| key);
        targets.dedup_by_key(|&mut (key, ..)| key);
        if targets.is_empty() {
            return Err(RecordsError::NoLabels(path.to_owned()));
        }
        Ok(LabelSet { targets, count })
    }

    /// Each example, with the [`Record::split_key`](crate::Record::split_key) of its game.
    pub fn examples(&self) -> impl Iterator<Item = (u64, &Example<S>)> {
        self.targets.iter().map(|(_, split_key, target)| (*split_key, &target.example))
    }

    /// Changes with the positions and their best moves.
    pub fn digest(&self) -> u64 {
        let of_target = |(key, _, target): &(u64, u64, Target<S>)| {
            xxh3_64_with_seed(&target.example.slot.to_le_bytes(), *key)
        };
        self.targets.iter().map(of_target).fold(0, u64::wrapping_add)
    }

    /// The targets to train on, and the rest. Each falls on the side of the game that it came from.
    pub fn split(self, train_ratio: f64, seed: u64) -> [Vec<Target<S>>; 2] {
        let mut sides: [Vec<_>; 2] = Default::default();
        for (_, split_key, target) in self.targets {
            sides[usize::from(validates(split_key, train_ratio, seed))].push(target);
        }
        sides
    }
}
