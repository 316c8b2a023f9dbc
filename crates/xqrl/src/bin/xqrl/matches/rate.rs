use clap::Args;
use serde_json::json;
use xqrl_arena::jobs::{NamedPlayer, progress_bar};
use xqrl_arena::{Rating, Searchable};
use xqrl_games::with_game;

use super::PLAYERS;
use super::flags::MatchFlags;
use crate::failure::Failure;
use crate::output::{self, Format};

#[derive(Args)]
#[command(args_override_self = true, after_help = format!("{PLAYERS}\n\nExample:\n  xqrl rate greedy runs/weights/*.safetensors --games 200"))]
pub struct Rate {
    /// Players or checkpoints; the first is rated 0
    #[arg(value_name = "PLAYER", num_args = 2.., required = true)]
    players: Vec<NamedPlayer>,
    #[command(flatten)]
    format: Format,
    #[command(flatten)]
    flags: MatchFlags,
}

impl Rate {
    pub fn run(self) -> Result<(), Failure> {
        with_game!(self.flags.rules.choice.game, G => self.play::<G>())
    }

    fn play<G: Searchable>(&self) -> Result<(), Failure> {
        let mut tournament = self.flags.open::<G>(&self.players, &Default::default())?;
        self.print(&tournament.round_robin(&progress_bar)?)?;
        if tournament.is_cancelled() { Err(Failure::Interrupted) } else { Ok(()) }
    }

    fn print(&self, table: &[(String, Rating)]) -> Result<(), Failure> {
        if self.format.is_json() {
            let row = |(name, Rating { elo, margin, score }): &(String, Rating)| {
                json!({
                    "player": name, "elo": elo, "elo_low": elo - margin, "elo_high": elo + margin,
                    "wins": score.wins, "draws": score.draws, "losses": score.losses,
                })
            };
            return output::json(&json!({"ratings": table.iter().map(row).collect::<Vec<_>>()}));
        }
        output::line("   Elo    95%   wins  draws losses  player")?;
        table.iter().try_for_each(|(name, Rating { elo, margin, score })| {
            let margin = format!("±{margin:.0}");
            output::line(format!(
                "{elo:6.0} {margin:>6} {:6} {:6} {:6}  {name}",
                score.wins, score.draws, score.losses
            ))
        })
    }
}
