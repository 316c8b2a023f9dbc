//! What UCI and UCCI engines are sent, and how their answers read.

use std::time::Duration;

use xqrl_games::Game;
use xqrl_search::{Limits, Progress, Turn};

use super::read_info;
use crate::Protocol;

/// An engine that offers this option plays many games, and counts ranks from 1 as chess does.
const VARIANT_OPTION: &str = "UCI_Variant";

pub(super) struct Dialect {
    protocol: Protocol,
    /// The number of Red's back rank.
    first_rank: u32,
    plays_variants: bool,
    /// Its name for MultiPV, if it offers that, and the lines that it was last asked for.
    multi_pv: Option<(String, usize)>,
}

impl Dialect {
    pub fn new(protocol: Protocol) -> Dialect {
        Dialect { protocol, first_rank: 0, plays_variants: false, multi_pv: None }
    }

    fn by_protocol<T>(&self, uci: T, ucci: T) -> T {
        if self.protocol == Protocol::Uci { uci } else { ucci }
    }

    pub fn greeting(&self) -> &'static str {
        self.by_protocol("uci", "ucci")
    }

    /// Fairy-Stockfish has a word of its own in place of UCCI's.
    pub fn new_game(&self) -> &'static str {
        self.by_protocol(
            "ucinewgame",
            if self.plays_variants { "uccinewgame" } else { "setoption newgame" },
        )
    }

    pub fn has_multi_pv(&self) -> bool {
        self.multi_pv.is_some()
    }

    /// The command that asks for this many lines, unless it has been or cannot be.
    pub fn set_lines(&mut self, lines: usize) -> Option<String> {
        let (name, asked) = self.multi_pv.as_mut().filter(|(_, asked)| *asked != lines)?;
        *asked = lines;
        Some(set_option(self.protocol, name, &lines.to_string()))
    }

    /// The commands that set up an engine whose `option` lines were `offers`.
    pub fn set_up(
        &mut self,
        offers: &[String],
        wanted: &[(String, String)],
    ) -> Result<Vec<String>, String> {
        let names = offers.iter().filter_map(|line| line.strip_prefix("option "));
        let names = names.filter_map(|rest| rest.split(" type ").next());
        let names = names.map(|name| name.strip_prefix("name ").unwrap_or(name));
        let plain = |name: &str| name.replace(' ', "_").to_ascii_lowercase();
        let offered = |wanted: &str| names.clone().find(|name| plain(name) == plain(wanted));
        let standard = self.by_protocol((VARIANT_OPTION, "xiangqi"), ("usemillisec", "true"));
        let mut settings: Vec<_> =
            offered(standard.0).map(|name| (name, standard.1)).into_iter().collect();
        self.plays_variants = offered(VARIANT_OPTION).is_some();
        self.multi_pv = offered("MultiPV").map(|name| (name.to_owned(), 1));
        self.first_rank = u32::from(self.protocol == Protocol::Uci && self.plays_variants);
        for (name, value) in wanted {
            settings
                .push((offered(name).ok_or_else(|| format!("it has no option `{name}`"))?, value));
        }
        Ok(settings
            .into_iter()
            .map(|(name, value)| set_option(self.protocol, name, value))
            .collect())
    }

    /// The commands that start a search.
    pub fn go<G: Game>(&self, turn: &Turn<'_, G>, limits: Limits) -> Vec<String> {
        let written = |mv: &G::Move| format!(" {}", renumber(&mv.to_string(), 0, self.first_rank));
        let list = |word: &str, moves: &[G::Move]| match moves {
            [] => String::new(),
            _ => format!(" {word}{}", moves.iter().map(written).collect::<String>()),
        };
        let mut go: String = limits.named().map(|(name, most)| format!(" {name} {most}")).collect();
        if go.is_empty() {
            go += " infinite";
        }
        let moves = list("moves", turn.game.moves());
        let mut commands = vec![format!("position fen {}{moves}", turn.game.start().fen())];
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

    pub fn read_info<G: Game>(&self, line: &str, time: Duration) -> Option<Progress<G>> {
        read_info(line, time, |word| self.read_move::<G>(word))
    }
}

fn set_option(protocol: Protocol, name: &str, value: &str) -> String {
    match protocol {
        Protocol::Uci => format!("setoption name {name} value {value}"),
        _ => format!("setoption {name} {value}"),
    }
}

/// A move with its ranks counted from `to` instead of `from`.
fn renumber(text: &str, from: u32, to: u32) -> String {
    let runs = text.as_bytes().chunk_by(|a, b| a.is_ascii_digit() && b.is_ascii_digit());
    let renumbered = runs.map(String::from_utf8_lossy).map(|run| match run.parse::<u8>() {
        Ok(rank) => (i64::from(rank) + i64::from(to) - i64::from(from)).to_string(),
        Err(_) => run.into_owned(),
    });
    renumbered.collect()
}

#[cfg(test)]
mod tests {
    use xqrl_games::xiangqi::Xiangqi;

    use xqrl_search::Assessment;

    use super::*;

    #[test]
    fn an_engine_of_many_games_counts_ranks_from_one() {
        let mut dialect = Dialect::new(Protocol::Uci);
        let offers = ["option name UCI_Variant type combo", "option name Skill Level type spin"]
            .map(String::from);
        let mut set = |name: &str| dialect.set_up(&offers, &[(name.to_owned(), "3".to_owned())]);
        assert!(set("Hush").unwrap_err().contains("no option `Hush`"));
        assert_eq!(
            set("skill_level").unwrap(),
            ["setoption name UCI_Variant value xiangqi", "setoption name Skill Level value 3"]
        );
        let line = "info depth 5 score mate 2 nodes 9 pv h10g8 a1a2 a0a1";
        let info = dialect.read_info::<Xiangqi>(line, Duration::ZERO).unwrap();
        assert_eq!(format!("{:?}", info.pv), "[h9g7, a0a1]");
        assert_eq!(info.score, Some(Assessment::WinIn(3)));
        assert_eq!(renumber("h9g7", 0, 1), "h10g8");
    }
}
