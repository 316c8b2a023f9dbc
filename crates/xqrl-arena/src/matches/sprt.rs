use std::str::FromStr;

use super::Score;

/// The chance of each wrong answer.
const ERROR_RATE: f64 = 0.05;

/// A sequential test of whether an Elo difference is `low` or `high`.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Sprt {
    low: f64,
    high: f64,
}

/// What a [`Sprt`] has concluded.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Verdict {
    /// The difference is the lower one, or less.
    Low,
    /// The difference is the higher one, or more.
    High,
}

impl FromStr for Sprt {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Sprt, Self::Err> {
        let number = |text: &str| text.trim().parse().ok();
        let pair = text.split_once(',').and_then(|(low, high)| number(low).zip(number(high)));
        let sprt = pair.and_then(|(low, high)| Sprt::new(low, high));
        sprt.ok_or("expected two Elo differences, the lower first, such as 0,10")
    }
}

impl Sprt {
    /// `None` unless `low` is below `high`, and both are within 2000 Elo of 0.
    pub fn new(low: f64, high: f64) -> Option<Sprt> {
        (-2000.0 <= low && low < high && high <= 2000.0).then_some(Sprt { low, high })
    }

    /// The log-likelihood ratio, by the normal approximation.
    pub fn log_ratio(self, score: Score) -> f64 {
        let [low, high] = [self.low, self.high].map(super::score::expected_share);
        let (share, variance) = score.regularised();
        f64::from(score.games()) * (high - low) * (2.0 * share - low - high) / (2.0 * variance)
    }

    /// The conclusion, once the games allow one.
    pub fn verdict(self, score: Score) -> Option<Verdict> {
        let ratio = self.log_ratio(score);
        let is_clear = ratio.abs() >= ((1.0 - ERROR_RATE) / ERROR_RATE).ln();
        is_clear.then_some(if ratio > 0.0 { Verdict::High } else { Verdict::Low })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_ratio_by_hand() {
        let sprt: Sprt = "0,191".parse().unwrap();
        // Shares of 0.5 and 0.75 against 0.75 seen, with variance 0.1875: 99 * 0.25 * 0.25 / 0.375.
        let ahead = Score { wins: 74, draws: 1, losses: 24 };
        assert!((sprt.log_ratio(ahead) - 16.7).abs() < 0.1);
        let [even, early] = [50, 2].map(|games| Score { wins: games, draws: 0, losses: games });
        let verdicts = [ahead, even, early].map(|score| sprt.verdict(score));
        assert_eq!(verdicts, [Some(Verdict::High), Some(Verdict::Low), None]);
        assert!("5,0".parse::<Sprt>().is_err());
    }
}
