use anyhow::anyhow;
use clap::Args;
use serde_json::json;
use xqrl::Rating;
use xqrl_arena::Searchable;
use xqrl_arena::jobs::{NamedPlayer, progress_bar};
use xqrl_games::with_game;

use super::PLAYERS;
use super::flags::MatchFlags;
use crate::failure::Failure;
use crate::output::{self, Format};

#[derive(Args)]
#[command(args_override_self = true, after_help = format!("{PLAYERS}\n\nExample:\n  xqrl rate runs/best.safetensors --ladder --games 200"))]
pub struct Rate {
    /// Players or checkpoints; without --ladder, the first is rated 0
    #[arg(value_name = "PLAYER", required = true)]
    players: Vec<NamedPlayer>,
    /// Place each player on the built-in scale, by --games games against the nearest rungs
    #[arg(long)]
    ladder: bool,
    #[command(flatten)]
    format: Format,
    #[command(flatten)]
    flags: MatchFlags,
}

impl Rate {
    pub fn run(self) -> Result<(), Failure> {
        if self.players.len() < 2 && !self.ladder {
            return Err(Failure::bad_input(anyhow!("name two or more players, or add --ladder")));
        }
        with_game!(self.flags.rules.choice.game, G => self.play::<G>())
    }

    fn play<G: Searchable>(&self) -> Result<(), Failure> {
        let mut tournament = self.flags.open::<G>(&self.players, &Default::default())?;
        let table = match self.ladder {
            true => tournament.ladder(&progress_bar)?,
            false => tournament.round_robin(&progress_bar)?,
        };
        self.print(&table.into_iter().map(Rating::of).collect::<Vec<_>>())?;
        if tournament.is_cancelled() { Err(Failure::Interrupted) } else { Ok(()) }
    }

    fn print(&self, table: &[Rating]) -> Result<(), Failure> {
        if self.format.json {
            return output::json(&json!({"ratings": table}));
        }
        output::line("   Elo    95%   wins  draws losses  by forfeit  player")?;
        table.iter().try_for_each(|rating| {
            let Rating { player, elo, margin, wins, draws, losses, .. } = rating;
            let margin = format!("±{margin:.0}");
            let forfeits = format!("+{} -{}", rating.wins_by_forfeit, rating.losses_by_forfeit);
            output::line(format!(
                "{elo:6.0} {margin:>6} {wins:6} {draws:6} {losses:6} {forfeits:>11}  {player}"
            ))
        })
    }
}
