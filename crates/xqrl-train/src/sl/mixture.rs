//! Records and a teacher's labels as one set of targets, and its batches.

use std::fmt;

use xqrl_env::{Batch, Encodable, Encoding};
use xqrl_games::{Game, Seed, Symmetry};
use xqrl_records::{Corpus, Example, LabelSet, Recorded, Shuffle, Split, Target};

use super::settings::{DataSettings, Settings};
use crate::ranks::Ranks;

/// Where a target comes from.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Origin {
    Records,
    Teacher,
}

impl Origin {
    pub const BOTH: [Origin; 2] = [Origin::Records, Origin::Teacher];
}

/// The positions to train on, or those to validate on.
pub(super) struct Mixture<G: Game> {
    pub records: Option<Split<G>>,
    labels: Vec<Target<G::Sample>>,
    /// By [`Origin`]: how often an epoch takes each position.
    weights: [f64; 2],
}

impl<G: Recorded> Mixture<G> {
    /// What to train on, and what to validate on.
    pub fn split(
        corpus: Option<&Corpus<G>>,
        labels: Option<LabelSet<G::Sample>>,
        settings: &Settings,
    ) -> [Self; 2] {
        let DataSettings { train_ratio, data_seed, .. } = settings.data;
        let weights = [settings.teacher.record_weight, settings.teacher.label_weight];
        let mut records =
            corpus.into_iter().flat_map(|corpus| corpus.split(train_ratio, data_seed));
        let labels = labels.map(|labels| labels.split(train_ratio, data_seed)).unwrap_or_default();
        labels.map(|labels| Mixture { records: records.next(), labels, weights })
    }
}

impl<G: Game> fmt::Display for Mixture<G> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let games = self.records.as_ref().map_or(0, Split::games);
        write!(f, "{} positions of {games} games", self.size(Origin::Records))?;
        if self.labels.is_empty() { Ok(()) } else { write!(f, " and {} labels", self.labels.len()) }
    }
}

impl<G: Game> Mixture<G> {
    pub fn size(&self, origin: Origin) -> u64 {
        match origin {
            Origin::Records => self.records.as_ref().map_or(0, Split::len),
            Origin::Teacher => self.labels.len() as u64,
        }
    }

    /// The targets of one origin in an epoch.
    pub fn quota(&self, origin: Origin) -> u64 {
        (self.size(origin) as f64 * self.weights[origin as usize]).ceil() as u64
    }

    /// The targets in an epoch.
    pub fn len(&self) -> u64 {
        self.quota(Origin::Records) + self.quota(Origin::Teacher)
    }

    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// The target with this number, which is below [`Mixture::size`].
    pub fn get(&self, origin: Origin, index: u64) -> Target<G::Sample> {
        match (origin, &self.records) {
            (Origin::Records, Some(records)) => records.get(index).into(),
            _ => self.labels[index as usize],
        }
    }
}

/// One rank's part of a step.
pub(super) struct Minibatch<S> {
    pub targets: Vec<(Origin, Target<S>)>,
    /// Their positions as the net's input.
    pub batch: Batch,
    /// The number of targets that all ranks have.
    pub size: usize,
}

/// One epoch's batches, which depend on nothing but its number and the place in it.
pub(super) struct Epoch<'a, G: Game> {
    pub mixture: &'a Mixture<G>,
    pub number: u64,
    pub encoding: Encoding,
    pub batch_size: usize,
    pub mirror_share: f64,
    pub ranks: Ranks,
    pub seed: Seed,
}

impl<G: Encodable> Epoch<'_, G> {
    /// Referees let players repeat for longer than our rules do. A net that can see a move lose
    /// by that must not learn to play it.
    fn target(&self, origin: Origin, index: u64) -> Target<G::Sample> {
        let mut target = self.mixture.get(origin, index);
        let Example { sample, slot, .. } = &target.example;
        if self.encoding != Encoding::Planes && G::loses_by_repetition(sample, usize::from(*slot)) {
            target.policy = Default::default();
        }
        target
    }

    /// The batches from position `start` on.
    pub fn batches(&self, start: u64) -> impl Iterator<Item = Minibatch<G::Sample>> {
        let mixture = self.mixture;
        let len = mixture.len();
        let order = Shuffle::new(len, self.seed.child(self.number));
        // Each origin is a ring in a fixed order, and an epoch goes on where the last one ended.
        let rings = Origin::BOTH.map(|origin| Shuffle::new(mixture.size(origin), self.seed));
        let draw = move |place| {
            let drawn = order.at(place);
            let (origin, nth) = match drawn.checked_sub(mixture.quota(Origin::Records)) {
                None => (Origin::Records, drawn),
                Some(nth) => (Origin::Teacher, nth),
            };
            let turn = self.number * mixture.quota(origin) + nth;
            let size = mixture.size(origin);
            let index = rings[origin as usize].at(turn % size);
            let symmetry = Symmetry::in_turn(G::SPEC, self.mirror_share, index, turn / size);
            ((origin, self.target(origin, index)), symmetry)
        };
        (start..len).step_by(self.batch_size).map(move |first| {
            let size = self.batch_size.min((len - first) as usize);
            let (targets, symmetries): (Vec<_>, Vec<_>) =
                self.ranks.share(size).map(|place| draw(first + place as u64)).unzip();
            let samples = targets.iter().map(|(_, target)| &target.example.sample);
            let batch = Batch::transformed::<G>(self.encoding, samples.zip(symmetries));
            Minibatch { batch, targets, size }
        })
    }
}

#[cfg(test)]
mod tests {
    use xqrl_games::xiangqi::Xiangqi;

    use super::*;

    #[test]
    fn a_move_that_is_seen_to_lose_by_perpetual_check_teaches_no_policy() {
        let mut game = Xiangqi::from_fen("3k5/R8/9/9/9/9/9/9/9/5K3 w", Default::default()).unwrap();
        let mut labels = Vec::new();
        for mv in ["a8a9", "d9d8", "a9a8", "d8d9", "a8a9", "d9d8", "a9a8"] {
            let mv = mv.parse().unwrap();
            let slot = game.slot_of(mv).unwrap() as u16;
            labels.push(Example { sample: game.sample(), slot, value: None }.into());
            game.play(mv);
        }
        let mixture = &Mixture::<Xiangqi> { records: None, labels, weights: [1.0; 2] };
        let untaught = |encoding| -> Vec<u64> {
            let epoch = Epoch {
                mixture,
                number: 0,
                encoding,
                batch_size: 1,
                mirror_share: 0.0,
                ranks: Ranks::ALONE,
                seed: Seed::new(0),
            };
            (0..7).filter(|&ply| epoch.target(Origin::Teacher, ply).policy[0].1 == 0.0).collect()
        };
        assert_eq!([Encoding::Planes, Encoding::Tactical].map(untaught), [vec![], vec![6]]);
    }
}
