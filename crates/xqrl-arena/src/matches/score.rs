//! From wins, draws and losses to Elo.

/// The normal quantile for a two-sided 95% interval.
pub(super) const Z_95: f64 = 1.959_964;

/// One player's results against another.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, derive_more::Add, derive_more::Display)]
#[display("+{wins} ={draws} -{losses}")]
pub struct Score {
    /// Games won.
    pub wins: u32,
    /// Games drawn.
    pub draws: u32,
    /// Games lost.
    pub losses: u32,
}

/// An Elo difference and its 95% interval. All three are finite.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Elo {
    /// The estimate.
    pub elo: f64,
    /// The interval's lower end.
    pub low: f64,
    /// The interval's upper end.
    pub high: f64,
}

impl Score {
    /// Games played.
    pub fn games(self) -> u32 {
        self.wins + self.draws + self.losses
    }

    /// The share of the points, a draw being half of one.
    pub fn share(self) -> f64 {
        (f64::from(self.wins) + 0.5 * f64::from(self.draws)) / f64::from(self.games().max(1))
    }

    /// The logistic Elo difference. Half a win and half a loss are added, so that a clean sweep
    /// has a finite rating and a match of draws an interval.
    pub fn elo(self) -> Elo {
        let games = f64::from(self.games()) + 1.0;
        let (share, variance) = self.regularised();
        let elo = 400.0 * (share / (1.0 - share)).log10();
        let slope = 400.0 / (std::f64::consts::LN_10 * share * (1.0 - share));
        let margin = Z_95 * (variance / games).sqrt() * slope;
        Elo { elo, low: elo - margin, high: elo + margin }
    }

    /// The same games from the other side.
    pub fn for_opponent(self) -> Score {
        Score { wins: self.losses, losses: self.wins, ..self }
    }

    /// The mean and the variance of a game's points, with half a win and half a loss added.
    pub(super) fn regularised(self) -> (f64, f64) {
        let games = f64::from(self.games()) + 1.0;
        let share = self.regularised_points() / games;
        (share, (f64::from(self.wins) + 0.5 + 0.25 * f64::from(self.draws)) / games - share * share)
    }

    fn regularised_points(self) -> f64 {
        f64::from(self.wins) + 0.5 * f64::from(self.draws) + 0.5
    }
}

/// The share of the points that a lead of `elo` expects.
pub(super) fn expected_share(elo: f64) -> f64 {
    1.0 / (1.0 + 10_f64.powf(-elo / 400.0))
}

/// The rating that best explains scores against opponents of known ratings: the one at which the
/// expected points are the points made. An opponent that is always beaten then weighs next to nothing.
pub fn performance_rating(results: &[(f64, Score)]) -> f64 {
    let surplus = |rating: f64| -> f64 {
        let against = |&(opponent, score): &(f64, Score)| {
            let expected = expected_share(rating - opponent);
            score.regularised_points() - expected * (f64::from(score.games()) + 1.0)
        };
        results.iter().map(against).sum()
    };
    let mut low = -1e5;
    let mut high = 1e5;
    while high - low > 1e-3 {
        let middle = f64::midpoint(low, high);
        if surplus(middle) > 0.0 { low = middle } else { high = middle }
    }
    low
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn elo_and_its_interval_by_hand() {
        // With the added game: 75 points of 100, variance 0.1875, so 1.96 * 0.0433 * 926.5 either way.
        let Elo { elo, low, high } = Score { wins: 74, draws: 1, losses: 24 }.elo();
        assert!((elo - 190.85).abs() < 0.01 && (high - elo - 78.1).abs() < 0.5, "{elo} {high}");
        assert!((elo - low - (high - elo)).abs() < 1e-9);
        let sweep = Score { wins: 200, draws: 0, losses: 0 }.elo();
        assert!(sweep.high.is_finite() && sweep.low > 500.0);
    }

    #[test]
    fn a_rating_keeps_rising_after_the_weakest_opponent_is_always_beaten() {
        let sweep = (0.0, Score { wins: 64, draws: 0, losses: 0 });
        let rating = |wins| {
            performance_rating(&[sweep, (1500.0, Score { wins, draws: 0, losses: 64 - wins })])
        };
        assert!((rating(32) - 1500.0).abs() < 10.0);
        assert!((rating(48) - 1690.0).abs() < 15.0);
        assert!((performance_rating(&[sweep]) - sweep.1.elo().elo).abs() < 0.01);
    }
}
