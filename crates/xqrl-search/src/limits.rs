use std::fmt;
use std::time::Duration;

/// When a search ends: at the first of these that it reaches. With none, only a
/// [`Cancel`](crate::Cancel) ends it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Limits {
    /// Plies of alpha-beta.
    pub depth: Option<u32>,
    /// Nodes of alpha-beta, or simulations of MCTS.
    pub nodes: Option<u64>,
    /// After this long, no deeper search is begun.
    pub soft: Option<Duration>,
    /// After this long, the search is broken off.
    pub hard: Option<Duration>,
}

impl Limits {
    /// A fixed time for a move. The soft limit is to it as 8.5 s is to 9 s.
    pub fn movetime(time: Duration) -> Limits {
        Limits { soft: Some(time / 18 * 17), hard: Some(time), ..Limits::default() }
    }

    /// A share of what is left on a clock, with `moves_to_go` until more is added.
    pub fn on_clock(left: Duration, increment: Duration, moves_to_go: Option<u32>) -> Limits {
        let moves = moves_to_go.unwrap_or(u32::MAX).clamp(1, 30);
        let most = if moves == 1 { left / 10 * 9 } else { left / 2 };
        let share = (left / moves).saturating_add(increment / 4 * 3).min(most);
        // A search that starts just before the soft limit ends at about twice that.
        let hard = share.saturating_mul(3).min(most);
        Limits { soft: Some(share / 3 * 2), hard: Some(hard), ..Limits::default() }
    }

    /// The tighter of each pair.
    pub fn and(self, other: Limits) -> Limits {
        fn least<T: Ord>(a: Option<T>, b: Option<T>) -> Option<T> {
            a.into_iter().chain(b).min()
        }
        Limits {
            depth: least(self.depth, other.depth),
            nodes: least(self.nodes, other.nodes),
            soft: least(self.soft, other.soft),
            hard: least(self.hard, other.hard),
        }
    }

    /// Whether there is no limit.
    pub fn is_empty(self) -> bool {
        self == Limits::default()
    }

    /// Those that are set, by the names that a player's options and UCI's `go` give them.
    pub fn named(self) -> impl Iterator<Item = (&'static str, u128)> {
        let limits = [
            ("depth", self.depth.map(u128::from)),
            ("nodes", self.nodes.map(u128::from)),
            ("movetime", self.hard.map(|time| time.as_millis())),
        ];
        limits.into_iter().filter_map(|(name, limit)| Some((name, limit?)))
    }
}

/// As a player's options spell them.
impl fmt::Display for Limits {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let given: Vec<_> = self.named().map(|(name, limit)| format!("{name}={limit}")).collect();
        f.write_str(&given.join(","))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_clock_is_never_run_down() {
        let millis = |left, increment, moves| {
            let [left, increment] = [left, increment].map(Duration::from_millis);
            let limits = Limits::on_clock(left, increment, moves);
            [limits.soft, limits.hard].map(|limit| limit.unwrap().as_millis())
        };
        assert_eq!(millis(90_000, 0, None), [2000, 9000]);
        assert_eq!(millis(600, 10_000, None), [200, 300]);
        assert_eq!(millis(1000, 0, Some(1)), [600, 900]);
        assert_eq!(millis(0, 0, Some(0)), [0, 0]);
    }

    #[test]
    fn nine_seconds_a_move_are_soft_at_eight_and_a_half() {
        let limits = Limits::movetime(Duration::from_secs(9));
        assert_eq!(limits.soft, Some(Duration::from_millis(8500)));
    }
}
