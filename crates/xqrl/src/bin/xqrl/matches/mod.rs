//! `match` and `rate`.

mod flags;
mod rate;

use clap::Args;
use xqrl::MatchResult;
use xqrl_arena::jobs::{NamedPlayer, progress_bar};
use xqrl_arena::{Searchable, Sprt};
use xqrl_games::with_game;

use self::flags::MatchFlags;
pub use self::rate::Rate;
use crate::failure::Failure;
use crate::knowledge::KnowledgeOptions;
use crate::output::Format;

/// The players and their options, for `--help`.
pub const PLAYERS: &str = "Players:
  random, greedy, rung:N
  ab[:depth=N,nodes=N,movetime=MS,soft=MS,threads=N,hash=MB,weights=FILE]
  net[:PATH][,temperature=T]
  mcts[:PATH][,sims=N,movetime=MS,batch=N]
    [,c_puct=C,first_play=R,policy_temperature=T,minimax=SHARE]
  uci:COMMAND, ucci:COMMAND or piskvork:COMMAND
    [,depth=N,nodes=N,movetime=MS,timeout=MS,option.NAME=VALUE]";

#[derive(Args)]
#[command(after_help = format!("{PLAYERS}\n\nExample:\n  xqrl match net:runs/best.safetensors greedy --games 200"))]
pub struct Match {
    /// The player whose results are given, and who has any knowledge
    a: NamedPlayer,
    /// The opponent
    b: NamedPlayer,
    /// Stop once it is clear, at 5% error, whether A is LOW or HIGH Elo above B
    #[arg(long, value_name = "LOW,HIGH", allow_hyphen_values = true)]
    sprt: Option<Sprt>,
    #[command(flatten)]
    format: Format,
    #[command(flatten)]
    flags: MatchFlags,
    #[command(flatten)]
    knowledge: KnowledgeOptions,
}

impl Match {
    pub fn run(self) -> Result<(), Failure> {
        with_game!(self.flags.rules.choice.game, G => self.play::<G>())
    }

    fn play<G: Searchable>(&self) -> Result<(), Failure> {
        let players = [self.a.clone(), self.b.clone()];
        let mut tournament = self.flags.open::<G>(&players, &self.knowledge)?;
        let result = tournament.play_match(self.sprt, &progress_bar)?;
        self.format.print(&MatchResult::of(result, self.sprt))?;
        if tournament.is_cancelled() { Err(Failure::Interrupted) } else { Ok(()) }
    }
}
