use rand::RngExt;
use xqrl_games::{Game, MoverValue, Random};

/// A network's view of one position.
#[derive(Clone, Debug, PartialEq)]
pub struct Evaluation {
    /// The probability of each legal move, in slot order.
    pub policy: Vec<f32>,
    /// The expected return; a won game is worth [`Evaluator::win_value`].
    pub value: MoverValue,
}

impl Evaluation {
    /// The first slot with the highest probability.
    fn top_slot(&self) -> usize {
        let slots = (0..self.policy.len()).rev();
        slots.max_by(|&a, &b| self.policy[a].total_cmp(&self.policy[b])).unwrap_or(0)
    }

    /// Draws a slot with a chance in proportion to `probability ^ (1 / temperature)`.
    /// Temperature 0 is the top slot.
    pub fn draw_slot(&self, temperature: f32, random: &mut Random) -> usize {
        let top = self.top_slot();
        if temperature == 0.0 {
            return top;
        }
        // Relative to the top move, so that a low temperature cannot underflow every weight.
        let weight = |&probability: &f32| match temperature {
            1.0 => probability,
            _ => (probability / self.policy[top]).powf(temperature.recip()),
        };
        let mut left = random.random::<f32>() * self.policy.iter().map(weight).sum::<f32>();
        let drawn = self.policy.iter().position(|probability| {
            left -= weight(probability);
            left < 0.0
        });
        drawn.unwrap_or(top)
    }
}

/// Turns logits into probabilities.
pub fn softmax(mut logits: Vec<f32>) -> Vec<f32> {
    let highest = logits.iter().copied().fold(f32::NEG_INFINITY, f32::max);
    logits.iter_mut().for_each(|logit| *logit = (*logit - highest).exp());
    let total: f32 = logits.iter().sum();
    logits.iter_mut().for_each(|weight| *weight /= total);
    logits
}

/// Anything that gives positions a policy and a value.
pub trait Evaluator<G: Game>: Send + Sync {
    /// Evaluates positions together, and answers in the same order.
    fn evaluate(&self, samples: &[G::Sample]) -> Vec<Evaluation>;

    /// The value of a won game.
    fn win_value(&self) -> f32;
}

#[cfg(test)]
mod tests {
    use xqrl_games::Seed;

    use super::*;

    fn share_of_first(temperature: f32) -> f32 {
        let evaluation = Evaluation { policy: vec![0.25, 0.0, 0.75], value: MoverValue(0.0) };
        let mut random = Seed::new(1).random();
        let draws: Vec<_> =
            (0..10_000).map(|_| evaluation.draw_slot(temperature, &mut random)).collect();
        assert!(!draws.contains(&1));
        draws.iter().filter(|&&slot| slot == 0).count() as f32 / 10_000.0
    }

    #[test]
    fn the_first_of_equal_moves_is_the_top_one() {
        let evaluation = Evaluation { policy: vec![0.2, 0.4, 0.4], value: MoverValue(0.0) };
        assert_eq!(evaluation.draw_slot(0.0, &mut Seed::new(1).random()), 1);
    }

    #[test]
    fn temperature_sharpens_the_draw() {
        assert!((share_of_first(1.0) - 0.25).abs() < 0.015);
        assert!((share_of_first(0.5) - 0.1).abs() < 0.015);
        assert_eq!(share_of_first(1e-6), 0.0);
        assert_eq!(share_of_first(0.0), 0.0);
    }
}
