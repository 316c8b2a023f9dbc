//! What UCI and UCCI engines are sent, and how their answers read.

use std::time::Duration;

use xqrl_games::Game;
use xqrl_search::{Assessment, Limits, Progress, Turn};

use crate::Protocol;

/// An engine that offers this option plays many games, and counts ranks from 1 as chess does.
const VARIANT_OPTION: &str = "UCI_Variant";

pub(super) struct Dialect {
    protocol: Protocol,
    /// The number of Red's back rank.
    first_rank: u32,
}

impl Dialect {
    pub fn new(protocol: Protocol) -> Dialect {
        Dialect { protocol, first_rank: 0 }
    }

    fn by_protocol<T>(&self, uci: T, ucci: T) -> T {
        if self.protocol == Protocol::Uci { uci } else { ucci }
    }

    pub fn greeting(&self) -> &'static str {
        self.by_protocol("uci", "ucci")
    }

    pub fn new_game(&self) -> &'static str {
        self.by_protocol("ucinewgame", "setoption newgame")
    }

    /// The commands that set up an engine whose `option` lines were `offers`.
    pub fn set_up(
        &mut self,
        offers: &[String],
        wanted: &[(String, String)],
    ) -> Result<Vec<String>, String> {
        let offered = |wanted: &str| {
            let names = offers
                .iter()
                .filter_map(|line| line.strip_prefix("option ")?.split(" type ").next());
            let mut names = names.map(|name| name.strip_prefix("name ").unwrap_or(name));
            names
                .find(|name| name.replace(' ', "_").eq_ignore_ascii_case(&wanted.replace(' ', "_")))
        };
        let standard = self.by_protocol((VARIANT_OPTION, "xiangqi"), ("usemillisec", "true"));
        let mut settings: Vec<_> =
            offered(standard.0).map(|name| (name, standard.1)).into_iter().collect();
        self.first_rank = u32::from(self.protocol == Protocol::Uci && !settings.is_empty());
        for (name, value) in wanted {
            settings
                .push((offered(name).ok_or_else(|| format!("it has no option `{name}`"))?, value));
        }
        let command = |(name, value)| {
            self.by_protocol(
                format!("setoption name {name} value {value}"),
                format!("setoption {name} {value}"),
            )
        };
        Ok(settings.into_iter().map(command).collect())
    }

    /// The commands that start a search.
    pub fn go<G: Game>(&self, turn: &Turn<'_, G>, limits: Limits) -> Vec<String> {
        let list = |word: &str, moves: &[G::Move]| {
            let written: String = moves
                .iter()
                .map(|mv| format!(" {}", renumber(&mv.to_string(), 0, self.first_rank)))
                .collect();
            if moves.is_empty() { written } else { format!(" {word}{written}") }
        };
        let milliseconds = limits.hard.map(|time| time.as_millis() as u64);
        let budgets = [
            ("depth", limits.depth.map(u64::from)),
            ("nodes", limits.nodes),
            ("movetime", milliseconds),
        ];
        let mut go: String = budgets
            .into_iter()
            .filter_map(|(name, limit)| Some(format!(" {name} {}", limit?)))
            .collect();
        if go.is_empty() {
            go += " infinite";
        }
        let mut commands = vec![format!(
            "position fen {}{}",
            turn.game.start().fen(),
            list("moves", turn.game.moves())
        )];
        match (&turn.orders.banned[..], self.protocol) {
            ([], _) => {}
            (_, Protocol::Uci) => go += &list("searchmoves", &turn.allowed()),
            (banned, _) => commands.push(list("banmoves", banned).trim().to_owned()),
        }
        commands.push(format!("go{go}"));
        commands
    }

    pub fn read_move<G: Game>(&self, text: &str) -> Option<G::Move> {
        renumber(text, self.first_rank, 0).parse().ok()
    }

    /// An `info` line, if it has a depth and a line of play.
    pub fn read_info<G: Game>(&self, line: &str, time: Duration) -> Option<Progress<G>> {
        let after = |key: &'static str| {
            line.split_whitespace().skip_while(move |word| *word != key).skip(1)
        };
        let number = |key| after(key).next()?.parse::<i32>().ok();
        let mate = number("mate").map(|moves| match moves.unsigned_abs().saturating_mul(2) {
            plies if moves > 0 => Assessment::WinIn(plies - 1),
            plies => Assessment::LossIn(plies),
        });
        let pv: Vec<_> = after("pv").map_while(|word| self.read_move::<G>(word)).collect();
        let progress = Progress {
            depth: number("depth")?.unsigned_abs(),
            score: mate.or(number("cp").or(number("score")).map(Assessment::Points)),
            nodes: after("nodes").next().and_then(|nodes| nodes.parse().ok()).unwrap_or(0),
            time,
            pv,
        };
        (!progress.pv.is_empty()).then_some(progress)
    }
}

/// A move with its ranks counted from `to` instead of `from`.
fn renumber(text: &str, from: u32, to: u32) -> String {
    let runs = text
        .as_bytes()
        .chunk_by(|a, b| a.is_ascii_digit() && b.is_ascii_digit())
        .map(String::from_utf8_lossy);
    runs.map(|run| {
        run.parse::<u8>().map_or_else(
            |_| run.to_string(),
            |rank| (i64::from(rank) + i64::from(to) - i64::from(from)).to_string(),
        )
    })
    .collect()
}

#[cfg(test)]
mod tests {
    use xqrl_games::xiangqi::Xiangqi;

    use super::*;

    #[test]
    fn an_engine_of_many_games_counts_ranks_from_one() {
        let mut dialect = Dialect::new(Protocol::Uci);
        let offers = ["option name UCI_Variant type combo", "option name Skill Level type spin"]
            .map(String::from);
        let commands =
            dialect.set_up(&offers, &[("skill_level".to_owned(), "3".to_owned())]).unwrap();
        assert_eq!(
            commands,
            ["setoption name UCI_Variant value xiangqi", "setoption name Skill Level value 3"]
        );
        let info = dialect
            .read_info::<Xiangqi>(
                "info depth 5 score mate 2 nodes 9 pv h10g8 a1a2 a0a1",
                Duration::ZERO,
            )
            .unwrap();
        assert_eq!(
            (format!("{:?}", info.pv), info.score),
            ("[h9g7, a0a1]".to_owned(), Some(Assessment::WinIn(3)))
        );
        assert_eq!(renumber("h9g7", 0, 1), "h10g8");
        assert!(
            dialect
                .set_up(&offers, &[("Hush".to_owned(), "1".to_owned())])
                .unwrap_err()
                .contains("no option `Hush`")
        );
    }
}
