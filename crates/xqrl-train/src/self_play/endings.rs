use std::collections::BTreeMap;
use std::fmt;
use std::ops::AddAssign;

use xqrl_games::{Ending, GameSpec};
use xqrl_run::{Row, row};

use crate::ranks::Ranks;

/// How an update's games ended.
#[derive(Clone, Debug, Default)]
pub(crate) struct Endings {
    by_rule: BTreeMap<Ending, u32>,
    pub truncated: u32,
    pub resigned: u32,
}

impl Endings {
    pub fn add(&mut self, ending: Ending) {
        *self.by_rule.entry(ending).or_default() += 1;
    }

    /// The counts of all ranks.
    pub fn of_all(&self, game: GameSpec, ranks: Ranks) -> Endings {
        let by_rule = game.endings.iter().map(|&rule| self.by(rule));
        let own = [self.truncated, self.resigned].into_iter().chain(by_rule);
        let mut counts: Vec<_> = own.map(f64::from).collect();
        ranks.sum_in_place(&mut counts);
        let by_rule =
            game.endings.iter().copied().zip(counts[2..].iter().map(|&games| games as u32));
        Endings {
            by_rule: by_rule.collect(),
            truncated: counts[0] as u32,
            resigned: counts[1] as u32,
        }
    }

    pub fn games(&self) -> u32 {
        self.by_rule.values().sum::<u32>() + self.truncated + self.resigned
    }

    pub fn draws(&self) -> u32 {
        self.by_rule.iter().filter(|(ending, _)| ending.is_draw()).map(|(_, games)| games).sum()
    }

    pub fn metrics(&self, game: GameSpec) -> Row {
        let mut row = row! { "games": self.games(), "ended_truncated": self.truncated };
        let key = |ending: Ending| format!("ended_{}", ending.name().replace(' ', "_"));
        row.extend(game.endings.iter().map(|&ending| (key(ending), self.by(ending).into())));
        if self.games() > 0 {
            row.extend(row! { "draw_share": f64::from(self.draws()) / f64::from(self.games()) });
        }
        row
    }

    fn by(&self, rule: Ending) -> u32 {
        self.by_rule.get(&rule).copied().unwrap_or(0)
    }
}

impl AddAssign for Endings {
    fn add_assign(&mut self, other: Endings) {
        for (ending, games) in other.by_rule {
            *self.by_rule.entry(ending).or_default() += games;
        }
        self.truncated += other.truncated;
        self.resigned += other.resigned;
    }
}

impl fmt::Display for Endings {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} games ended", self.games())?;
        let by_rule = self.by_rule.iter().map(|(ending, &games)| (ending.name(), games));
        let causes = by_rule.chain([("truncated", self.truncated), ("resigned", self.resigned)]);
        let mut causes = causes.filter(|&(_, games)| games > 0);
        causes.try_for_each(|(cause, games)| write!(f, ", {games} {cause}"))
    }
}
