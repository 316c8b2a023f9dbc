//! Warnings of the two ways in which self-play usually stops teaching anything.

/// Below this entropy, in nats, the policy plays its top move nearly always.
const COLLAPSED: f64 = 0.15;
/// Draws are counted over at least this many games, and are too many from this share on.
const GAMES: u32 = 100;
const NEARLY_ALL: f64 = 0.9;

/// Each warning is given once, and again only after things have been well in between.
#[derive(Default)]
pub(super) struct Alarm {
    has_collapsed: bool,
    is_drawn_out: bool,
    games: u32,
    undecided: u32,
}

impl Alarm {
    /// Takes an update's entropy, the games that ended in it, and those of them without a winner.
    pub fn warnings(&mut self, entropy: f64, games: u32, undecided: u32) -> Vec<String> {
        let mut warnings = Vec::new();
        if entropy < COLLAPSED && !self.has_collapsed {
            warnings.push(format!(
                "entropy has collapsed to {entropy:.3}, so the policy hardly explores; \
                 raise --entropy-weight or --start-kl-weight, or lower --lr"
            ));
        }
        self.has_collapsed = entropy < if self.has_collapsed { 2.0 * COLLAPSED } else { COLLAPSED };
        self.games += games;
        self.undecided += undecided;
        if self.games >= GAMES {
            let is_drawn_out = f64::from(self.undecided) >= NEARLY_ALL * f64::from(self.games);
            if is_drawn_out && !self.is_drawn_out {
                warnings.push(format!(
                    "{} of the last {} games were drawn or cut off, and teach little; \
                     vary the --openings, or raise --random-action-prob",
                    self.undecided, self.games
                ));
            }
            *self = Alarm { is_drawn_out, games: 0, undecided: 0, ..*self };
        }
        warnings
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_spell_of_trouble_is_warned_of_once() {
        let mut alarm = Alarm::default();
        let entropies = [1.0, 0.1, 0.2, 0.1, 0.5, 0.1];
        let warned = entropies.map(|entropy| alarm.warnings(entropy, 0, 0).len());
        assert_eq!(warned, [0, 1, 0, 0, 0, 1]);
        let games = [(60, 60), (40, 30), (100, 100), (100, 89), (100, 95)];
        let warned = games.map(|(all, drawn)| alarm.warnings(1.0, all, drawn).len());
        assert_eq!(warned, [0, 1, 0, 0, 1]);
    }
}
