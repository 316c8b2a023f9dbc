use xqrl_games::{RuleBook, xiangqi};

use crate::Error;
use crate::error::check_range;

/// The rules that differ between tournaments and programs.
///
/// They are checked when a game starts. It is an error to change a rule that the game lacks.
///
/// ```
/// use xqrl::{Game, Rules};
///
/// let mut game = Game::with_rules("xiangqi", Rules::default().no_capture_limit(1))?;
/// game.play("h2e2")?;
/// assert_eq!(game.outcome().unwrap().reason, "no capture limit");
/// assert!(Game::with_rules("xiangqi", Rules::default().freestyle(true)).is_err());
/// # Ok::<(), xqrl::Error>(())
/// ```
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[must_use]
pub struct Rules(RuleBook);

impl Rules {
    /// Xiangqi: the occurrence of a position at which a repetition is ruled, 3 (the default) or 4.
    pub fn repetition_count(mut self, count: u32) -> Rules {
        self.0.xiangqi.repetition_count = count;
        self
    }

    /// Xiangqi: whether a perpetual chase loses (the default) or draws.
    pub fn chase_rule(mut self, loses: bool) -> Rules {
        self.0.xiangqi.chase_rule = loses;
        self
    }

    /// Xiangqi: the plies without a capture that draw the game, 1 to 10,000; 120 by default.
    pub fn no_capture_limit(mut self, plies: u32) -> Rules {
        self.0.xiangqi.no_capture_limit = plies;
        self
    }

    /// Renju: whether it is freestyle gomoku, where nothing is forbidden and five or more win.
    pub fn freestyle(mut self, is_freestyle: bool) -> Rules {
        self.0.renju.freestyle = is_freestyle;
        self
    }

    pub(crate) fn of<G: xqrl_games::Game>(self) -> Result<G::Rules, Error> {
        let xiangqi::Rules { repetition_count, no_capture_limit, .. } = self.0.xiangqi;
        check_range("repetition_count", repetition_count, xiangqi::Rules::REPETITION_COUNTS)?;
        check_range("no_capture_limit", no_capture_limit, xiangqi::Rules::NO_CAPTURE_LIMITS)?;
        // The message names flags, and each flag's method has its name.
        let for_methods = |message: String| message.replace("--", "").replace('-', "_");
        self.0.of::<G>().map_err(|error| Error::bad_input(for_methods(error.to_string())))
    }
}

#[doc(hidden)]
impl From<RuleBook> for Rules {
    fn from(book: RuleBook) -> Rules {
        Rules(book)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Game;
    use crate::error::assert_refused;

    #[test]
    fn rules_out_of_range_or_of_the_other_game_are_refused() {
        let rules = Rules::default();
        assert_refused(Game::with_rules("xiangqi", rules.repetition_count(0)), "repetition");
        assert_refused(Game::with_rules("xiangqi", rules.no_capture_limit(0)), "capture");
        assert_refused(Game::with_rules("renju", rules.chase_rule(false)), "count, chase_rule");
    }
}
