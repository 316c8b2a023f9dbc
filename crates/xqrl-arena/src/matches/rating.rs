//! Ratings for many players from their games against each other.

use super::score::{Z_95, expected_share};
use super::{Score, performance_rating};

const ROUNDS: usize = 500;

/// One player's place in a field.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Rating {
    /// Elo above the field's first player, or on the ladder above `random`.
    pub elo: f64,
    /// Half the 95% interval, with the others' ratings taken as given.
    pub margin: f64,
    /// All its games.
    pub score: Score,
}

impl Rating {
    /// The rating that best explains scores against opponents of known ratings, with its interval.
    pub fn against(results: &[(f64, Score)]) -> Rating {
        let elo = performance_rating(results);
        let mut variance = 0.0;
        let mut slope = 0.0;
        for &(opponent, score) in results {
            let count = f64::from(score.games()) + 1.0;
            let expected = expected_share(elo - opponent);
            variance += count * score.regularised().1;
            slope += count * expected * (1.0 - expected) * std::f64::consts::LN_10 / 400.0;
        }
        let score = results.iter().fold(Score::default(), |sum, &(_, score)| sum + score);
        Rating { elo, margin: Z_95 * variance.sqrt() / slope, score }
    }
}

/// The ratings at which each player's points are those expected. A result names two players,
/// and is the first's.
pub fn rate(players: usize, results: &[(usize, usize, Score)]) -> Vec<Rating> {
    let both_sides = |&(a, b, score): &(_, _, Score)| [(a, b, score), (b, a, score.for_opponent())];
    let sides: Vec<_> = results.iter().flat_map(both_sides).collect();
    let games_of = |player: usize, ratings: &[f64]| -> Vec<(f64, Score)> {
        let own = sides.iter().filter(|&&(own, ..)| own == player);
        own.map(|&(_, other, score)| (ratings[other], score)).collect()
    };
    let mut ratings = vec![0.0; players];
    for player in (0..players).cycle().take(ROUNDS * players) {
        ratings[player] = performance_rating(&games_of(player, &ratings));
    }
    let rating = |player| Rating {
        elo: ratings[player] - ratings[0],
        ..Rating::against(&games_of(player, &ratings))
    };
    (0..players).map(rating).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_ladder_adds_up_and_two_players_are_a_match() {
        let step = Score { wins: 74, draws: 1, losses: 24 };
        let ladder = rate(3, &[(1, 0, step), (1, 2, step.for_opponent())]);
        assert_eq!([0, 1, 2].map(|player| ladder[player].elo.round()), [0.0, 191.0, 382.0]);
        assert_eq!(ladder[1].score, Score { wins: 98, draws: 2, losses: 98 });
        let margin = rate(2, &[(1, 0, step)])[1].margin;
        assert!((margin - (step.elo().high - step.elo().elo)).abs() < 0.01);
    }
}
