//! How well a net foresees the moves and the results of records.

use serde::{Deserialize, Serialize};
use xqrl_env::{Evaluation, Evaluator};
use xqrl_games::Game;
use xqrl_records::Example;

use crate::ranks::Ranks;

/// Sums over positions.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Scores {
    positions: f64,
    /// Positions whose game has a result.
    valued: f64,
    policy_loss: f64,
    top1: f64,
    top3: f64,
    value_loss: f64,
    value_error: f64,
}

/// Means over positions.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Means {
    /// The number of positions.
    pub positions: u64,
    /// The share in which the move played is the net's first choice.
    pub top1: f64,
    /// The share in which it is among the first three.
    pub top3: f64,
    /// The cross-entropy of the move played.
    pub policy_loss: f64,
    /// The squared error of the value, where there is a result; 0 if nowhere.
    pub value_loss: f64,
    /// The absolute error of the value, with a win worth 1.
    pub value_error: f64,
    /// The number of positions that have a result.
    pub positions_with_result: u64,
}

impl std::ops::AddAssign for Scores {
    fn add_assign(&mut self, mut other: Scores) {
        self.sums().into_iter().zip(other.sums()).for_each(|(total, sum)| *total += *sum);
    }
}

impl Scores {
    /// Adds the net's view of some examples.
    pub fn evaluate<G: Game>(&mut self, net: &dyn Evaluator<G>, examples: &[Example<G::Sample>]) {
        let samples: Vec<_> = examples.iter().map(|example| example.sample).collect();
        for (view, example) in net.evaluate(&samples).iter().zip(examples) {
            self.add(view, example, net.win_value());
        }
    }

    /// `view.policy` may go on with zeros past the legal moves.
    pub(super) fn add<S>(&mut self, view: &Evaluation, example: &Example<S>, win_value: f32) {
        let (before, after) = view.policy.split_at(example.slot.into());
        let played = after[0];
        // Of equal moves the first counts as the better, as it does in play.
        let rank = before.iter().filter(|&&other| other >= played).count()
            + after.iter().filter(|&&other| other > played).count();
        self.positions += 1.0;
        self.policy_loss -= f64::from(played.max(f32::MIN_POSITIVE).ln());
        self.top1 += f64::from(rank == 0);
        self.top3 += f64::from(rank < 3);
        if let Some(result) = example.value {
            let error = f64::from(view.value.0 - result.0 * win_value);
            self.valued += 1.0;
            self.value_loss += error * error;
            self.value_error += error.abs() / f64::from(win_value);
        }
    }

    /// The sum over the ranks.
    pub(super) fn of_all(mut self, ranks: Ranks) -> Scores {
        let sums = ranks.sum(self.sums().map(|sum| *sum));
        self.sums().into_iter().zip(sums).for_each(|(total, sum)| *total = sum);
        self
    }

    fn sums(&mut self) -> [&mut f64; 7] {
        let Scores { positions, valued, policy_loss, top1, top3, value_loss, value_error } = self;
        [positions, valued, policy_loss, top1, top3, value_loss, value_error]
    }

    /// The means so far.
    pub fn means(&self) -> Means {
        let positions = self.positions.max(1.0);
        let valued = self.valued.max(1.0);
        Means {
            positions: self.positions as u64,
            top1: self.top1 / positions,
            top3: self.top3 / positions,
            policy_loss: self.policy_loss / positions,
            value_loss: self.value_loss / valued,
            value_error: self.value_error / valued,
            positions_with_result: self.valued as u64,
        }
    }

    pub(super) fn is_empty(&self) -> bool {
        self.positions == 0.0
    }

    /// The mean of what training minimises; of a label's moves it counts only the best.
    pub(super) fn loss(&self, value_loss_weight: f64) -> f64 {
        (self.policy_loss + value_loss_weight * self.value_loss) / self.positions.max(1.0)
    }
}

#[cfg(test)]
mod tests {
    use xqrl_games::MoverValue;

    use super::*;

    #[test]
    fn means_by_hand() {
        let view = Evaluation { policy: vec![0.125, 0.5, 0.25, 0.125], value: MoverValue(6.0) };
        let mut scores = Scores::default();
        for (slot, value) in [(1, Some(1.0)), (0, Some(0.0)), (3, None), (2, None)] {
            scores.add(&view, &Example { sample: (), slot, value: value.map(MoverValue) }, 10.0);
        }
        let means = scores.means();
        assert_eq!((means.top1, means.top3, means.positions_with_result), (0.25, 0.75, 2));
        assert_eq!((means.value_loss, means.value_error), (26.0, 0.5));
        assert!((means.policy_loss - 2.25 * 2_f64.ln()).abs() < 1e-6);
        assert!((scores.loss(0.5) - means.policy_loss - 6.5).abs() < 1e-9);
    }
}
