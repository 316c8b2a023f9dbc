//! `review`: the mistakes of a game.

use std::path::PathBuf;

use anyhow::{Context, anyhow};
use clap::{Args, value_parser};
use console::{Alignment, pad_str};
use serde_json::json;
use xqrl_arena::jobs::{NamedPlayer, progress_bar};
use xqrl_arena::{Mark, ReviewedMove, Reviewer, Searchable};
use xqrl_games::{GameName, GameSpec, with_game};
use xqrl_net::DeviceOptions;
use xqrl_records::{Fault, Record, game_of_records, read_record_file};
use xqrl_search::{Assessment, Cancel};
use xqrl_train::prepare_player;

use crate::failure::Failure;
use crate::flags::RuleFlags;
use crate::matches::PLAYERS;
use crate::options::{Machine, RankChoice, number_in};
use crate::output::{self, Format};

#[derive(Args)]
#[command(after_help = format!("{PLAYERS}\n\nExamples:\n  xqrl review game.pgn\n  xqrl review game.pgn --player uci:pikafish,depth=16 --pgn > reviewed.pgn"))]
pub struct Review {
    /// A record in any format
    record: PathBuf,
    /// Which of the file's games, from 1 [default: the first that has moves]
    #[arg(long, value_name = "N", value_parser = value_parser!(u32).range(1..))]
    number: Option<u32>,
    /// Who judges the moves
    #[arg(long, default_value = "ab:nodes=200000")]
    player: NamedPlayer,
    /// The lead, in the player's own points, that is expected to score 73%
    #[arg(long, value_name = "POINTS", default_value_t = Assessment::SCALE, value_parser = number_in(1.0_f32..=1e5))]
    score_scale: f32,
    /// Print the game with comments: as PGN, or for Renju as SGF
    #[arg(long, conflicts_with = "json")]
    pgn: bool,
    #[command(flatten)]
    format: Format,
    #[command(flatten)]
    ranks: RankChoice,
    /// xiangqi or renju [default: the record's]
    #[arg(long)]
    game: Option<GameName>,
    #[command(flatten, next_help_heading = "Rules")]
    rules: RuleFlags,
    #[command(flatten)]
    machine: Machine,
}

impl Review {
    pub fn run(self) -> Result<(), Failure> {
        self.machine.threads.apply();
        let bytes = read_record_file(&self.record).map_err(|cause| self.refuse(cause.into()))?;
        let game = self.game.unwrap_or_else(|| game_of_records(&bytes, GameName::default()));
        with_game!(game, G => self.review::<G>(&bytes))
    }

    fn refuse(&self, cause: anyhow::Error) -> Failure {
        Failure::bad_input(anyhow!("cannot review {}: {cause}", self.record.display()))
    }

    fn review<G: Searchable>(&self, bytes: &[u8]) -> Result<(), Failure> {
        let rules = self.rules.0.book().of::<G>().map_err(Failure::bad_input)?;
        let record = self.chosen::<G>(bytes, rules).map_err(|cause| self.refuse(cause))?;
        let device = self.machine.open(DeviceOptions::default())?;
        let reviewer = Reviewer {
            contestant: &prepare_player::<G>(&self.player.spec, &device)?,
            scale: self.score_scale,
            threads: rayon::current_num_threads(),
            cancel: Cancel::default(),
        };
        let advance = progress_bar("positions", record.moves().len() as u64 + 1);
        let moves =
            reviewer
                .review(&record.start(rules), &G::moves_as_played(&record), true, &|| advance(1));
        drop(advance);
        let moves = moves.map_err(|it| {
            if it.is_bad_input() { Failure::bad_input(it) } else { Failure::failed(it) }
        })?;
        if self.format.json {
            output::json(&json!({"game": G::SPEC.name, "player": self.player.name, "moves": moves}))
        } else if self.pgn {
            output::text(&G::annotate(
                &record,
                &moves.iter().map(ReviewedMove::comment).collect::<Vec<_>>(),
            ))
        } else {
            print_table(&moves, G::SPEC)
        }
    }

    fn chosen<G: Searchable>(&self, bytes: &[u8], rules: G::Rules) -> anyhow::Result<Record<G>> {
        let games = G::read_records_under(bytes, rules, self.ranks.board_ranks);
        let count = games.len();
        let with_moves = |game: Result<Record<G>, _>| {
            game.and_then(
                |game| if game.moves().is_empty() { Err(Fault::NoMoves) } else { Ok(game) },
            )
        };
        let games: Vec<_> = games.into_iter().map(with_moves).collect();
        let first = games.iter().position(|game| *game != Err(Fault::NoMoves)).unwrap_or(0);
        let index = self.number.map_or(first, |number| number as usize - 1);
        if count > 1 && self.number.is_none() {
            tracing::info!("game {} of {count}; --number chooses another", index + 1);
        }
        Ok(games.into_iter().nth(index).with_context(|| format!("it has only {count} games"))??)
    }
}

fn print_table(moves: &[ReviewedMove], game: GameSpec) -> Result<(), Failure> {
    let cell = |text: &str| pad_str(text, 10, Alignment::Left, None).into_owned();
    output::line(format!(" ply  {}{:>5}   loss  mark        better", cell("move"), game.sides[0]))?;
    for ReviewedMove { ply, notation, after, loss, mark, line_notation, .. } in moves {
        let advice = mark.map(|mark| format!("{:12}{}", mark.to_string(), line_notation.join(" ")));
        let row = format!(
            "{ply:4}  {}{:4.0}%   {loss:.2}  {}",
            cell(notation),
            100.0 * after,
            advice.unwrap_or_default()
        );
        output::line(row.trim_end())?;
    }
    game.sides.iter().try_for_each(|side| {
        let count =
            |mark| moves.iter().filter(|it| it.side == *side && it.mark == Some(mark)).count();
        let [slips, mistakes, blunders] =
            [Mark::Inaccuracy, Mark::Mistake, Mark::Blunder].map(count);
        output::line(format!(
            "{side}: inaccuracies {slips}, mistakes {mistakes}, blunders {blunders}"
        ))
    })
}
