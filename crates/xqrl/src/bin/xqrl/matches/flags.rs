//! The flags that `match` and `rate` share.

use std::path::PathBuf;

use clap::{Args, value_parser};
use xqrl_arena::jobs::{Entrant, NamedPlayer, OpeningOptions, Tournament};
use xqrl_arena::{MatchOptions, PlayerError, Searchable};
use xqrl_games::Seed;
use xqrl_net::DeviceOptions;
use xqrl_train::prepare_player;

use crate::failure::Failure;
use crate::knowledge::{KnowledgeKinds, KnowledgeOptions};
use crate::options::{HeldOut, Machine, RuleOptions};
use crate::signals::stop_on_signal;

#[derive(Args)]
pub struct MatchFlags {
    /// Games between two players, with the sides alternating
    #[arg(long, value_name = "N", default_value_t = MatchOptions::DEFAULT_GAMES, value_parser = value_parser!(u32).range(1..=i64::from(MatchOptions::MAX_GAMES)))]
    games: u32,
    /// Where games start: records, or a file with a FEN, moves or a position line on each line
    #[arg(long, value_name = "PATH")]
    openings: Option<PathBuf>,
    /// Plies of a record that make an opening
    #[arg(long, value_name = "N", default_value_t = OpeningOptions::DEFAULT_RECORD_PLIES, requires = "openings")]
    record_plies: usize,
    #[command(flatten)]
    held_out: HeldOut,
    /// Random plies that start each pair of games [default: 2, or 0 with --openings]
    #[arg(long, value_name = "N", value_parser = value_parser!(u32).range(0..=i64::from(OpeningOptions::MAX_RANDOM_PLIES)))]
    opening_plies: Option<u32>,
    /// Add the games to this file: as PGN, or for Renju as its own records
    #[arg(long, visible_alias = "save", value_name = "FILE")]
    pgn: Option<PathBuf>,
    /// Games at once for `ab`, outside engines and timed `mcts` [default: one for each thread]
    #[arg(long, value_name = "N", value_parser = value_parser!(u16).range(1..=i64::from(MatchOptions::MAX_CONCURRENCY)))]
    concurrency: Option<u16>,
    /// Decides the openings and the players' random choices
    #[arg(long, value_name = "N", default_value_t = 0)]
    seed: u64,
    #[command(flatten)]
    pub rules: RuleOptions,
    #[command(flatten)]
    machine: Machine,
}

impl MatchFlags {
    /// Loads the players and the openings. The knowledge is the first player's.
    pub fn open<G: Searchable>(
        &self,
        players: &[NamedPlayer],
        knowledge: &KnowledgeOptions,
    ) -> Result<Tournament<G>, Failure> {
        let device = self.machine.open(DeviceOptions::default())?;
        let rules = self.rules.of::<G>()?;
        let mut knowledge =
            knowledge.for_player::<G>(&players[0].spec, KnowledgeKinds::NONE, &device)?;
        let enter = |NamedPlayer { name, spec }: &NamedPlayer| {
            let search = prepare_player(spec, &device)?;
            let contestant = std::mem::take(&mut knowledge).advise(spec, search)?;
            Ok(Entrant { name: name.clone(), contestant })
        };
        let entrants = players.iter().map(enter).collect::<Result<_, PlayerError>>()?;
        let openings = OpeningOptions {
            path: self.openings.clone(),
            record_plies: self.record_plies,
            random_plies: self.opening_plies,
        };
        let openings = openings.load(rules, self.held_out.games())?;
        let cancel = stop_on_signal()?.flag().into();
        let mut options = MatchOptions::new(self.games, Seed::new(self.seed), cancel);
        options.concurrency = self.concurrency.unwrap_or(0).into();
        Ok(Tournament::new(entrants, openings, options, self.pgn.as_deref())?)
    }
}
