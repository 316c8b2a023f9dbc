//! The commands that answer questions about positions.

use std::io::{self, BufRead};
use std::path::PathBuf;

use anyhow::anyhow;
use clap::{Args, value_parser};
use ndarray::{ArrayView2, s};
use rayon::prelude::*;
use serde::Serialize;
use serde_json::json;
use xqrl::Net;
use xqrl_env::{Batch, Encodable, Encoding};
use xqrl_games::{Game, GameName, PositionLine, Ruling, with_game};

use crate::failure::Failure;
use crate::options::{Machine, RuleOptions, word};
use crate::output;

#[derive(Args)]
#[command(after_help = "Example:\n  echo '{\"moves\": [\"h2e2\"]}' | xqrl position")]
pub struct Position {
    #[command(flatten)]
    rules: RuleOptions,
}

impl Position {
    pub fn run(self) -> Result<(), Failure> {
        with_game!(self.rules.choice.game, G => {
            let rules = self.rules.of::<G>()?;
            answer_lines(|line| Ok(Ruling::of(&line.replay::<G>(rules)?)))
        })
    }
}

#[derive(Args)]
#[command(after_help = "Example:\n  echo '{}' | xqrl predict --checkpoint runs/best.safetensors")]
pub struct Predict {
    /// The net: one of our checkpoints, or MyCChessRL's [default: the bundled net]
    #[arg(long, value_name = "FILE")]
    checkpoint: Option<PathBuf>,
    /// xiangqi or renju [default: the checkpoint's, or else xiangqi]
    #[arg(long)]
    game: Option<GameName>,
    #[command(flatten)]
    machine: Machine,
}

impl Predict {
    pub fn run(self) -> Result<(), Failure> {
        self.machine.threads.apply();
        let net = match &self.checkpoint {
            Some(path) => Net::load(path, self.machine.device)?,
            None => Net::bundled(&self.game.unwrap_or_default().to_string(), self.machine.device)?,
        };
        if let Some(game) = self.game.filter(|game| game.to_string() != net.game()) {
            return Err(Failure::bad_input(anyhow!("the net plays {}, not {game}", net.game())));
        }
        tracing::info!("device {}", net.device());
        answer_lines(|line| Ok(net.predict(&line)?))
    }
}

#[derive(Args)]
#[command(after_help = "Example:\n  echo '{\"moves\": [\"h2e2\"]}' | xqrl encode")]
pub struct Encode {
    /// planes or tactical
    #[arg(long, default_value = "tactical", value_parser = word::<Encoding>)]
    encoding: Encoding,
    #[command(flatten)]
    rules: RuleOptions,
}

impl Encode {
    pub fn run(self) -> Result<(), Failure> {
        with_game!(self.rules.choice.game, G => {
            let rules = self.rules.of::<G>()?;
            answer_lines(|line| Ok(self.describe(&line.replay::<G>(rules)?)))
        })
    }

    fn describe<G: Encodable>(&self, game: &G) -> impl Serialize + use<G> {
        fn nested<T: Copy>(table: ArrayView2<'_, T>) -> Vec<Vec<T>> {
            table.outer_iter().map(|row| row.to_vec()).collect()
        }
        let batch = Batch::of::<G>(self.encoding, &[game.sample()]);
        let slots = &batch.legal_moves(0)[..game.legal_moves().len()];
        let planes = batch.planes.slice(s![0, .., .., ..]);
        json!({
            "encoding": self.encoding,
            "encoding_version": self.encoding.version(),
            "tables": G::shape(self.encoding).tables,
            "moves": game.legal_moves().iter().map(ToString::to_string).collect::<Vec<_>>(),
            "from": slots.iter().map(|mv| mv.from).collect::<Vec<_>>(),
            "to": slots.iter().map(|mv| mv.to).collect::<Vec<_>>(),
            "planes": planes.outer_iter().map(nested).collect::<Vec<_>>(),
            "position_features": batch.position_features.row(0).to_vec(),
            "square_features": nested(batch.square_features.slice(s![0, .., ..])),
            "slot_features": nested(batch.slot_features.slice(s![0, ..slots.len(), ..])),
        })
    }
}

/// Answers each line of standard input as it arrives. A bad line is answered with its error.
fn answer_lines<T: Serialize>(
    answer: impl Fn(PositionLine) -> anyhow::Result<T>,
) -> Result<(), Failure> {
    let mut bad_lines = 0;
    for bytes in io::stdin().lock().split(b'\n') {
        let text = xqrl_games::text::decode(&bytes.map_err(Failure::failed)?);
        for line in text.lines().filter(|line| !line.trim().is_empty()) {
            match PositionLine::from_json(line).map_err(Into::into).and_then(&answer) {
                Ok(answer) => output::json(&answer)?,
                Err(error) => {
                    bad_lines += 1;
                    output::json(&json!({ "error": error.to_string() }))?;
                }
            }
        }
    }
    if bad_lines == 0 {
        Ok(())
    } else {
        Err(Failure::bad_input(anyhow!("{bad_lines} of the lines could not be answered")))
    }
}

#[derive(Args)]
#[command(after_help = "Example:\n  xqrl perft --depth 5")]
pub struct Perft {
    /// Plies
    #[arg(long, value_name = "N", value_parser = value_parser!(u32).range(0..=64))]
    depth: u32,
    /// The position [default: the initial one]
    #[arg(long)]
    fen: Option<String>,
    /// Threads
    #[arg(long, value_name = "N", default_value_t = 1, value_parser = value_parser!(u16).range(0..=1024))]
    threads: u16,
    #[command(flatten)]
    rules: RuleOptions,
}

impl Perft {
    pub fn run(self) -> Result<(), Failure> {
        with_game!(self.rules.choice.game, G => self.count::<G>())
    }

    /// Prints the count under each first move, and then the total.
    fn count<G: Game>(&self) -> Result<(), Failure> {
        let start = PositionLine { fen: self.fen.clone(), moves: Vec::new() };
        let game: G = start.replay(self.rules.of::<G>()?).map_err(Failure::bad_input)?;
        let Some(rest) = self.depth.checked_sub(1) else { return output::line(1) };
        xqrl_net::set_threads(self.threads.into());
        let count = |&mv| {
            let mut game = game.clone();
            game.play(mv);
            (mv, game.perft(rest))
        };
        let counts: Vec<_> = game.legal_moves().par_iter().map(count).collect();
        counts.iter().try_for_each(|(mv, paths)| output::line(format!("{mv}: {paths}")))?;
        output::line(counts.iter().map(|(_, paths)| paths).sum::<u64>())
    }
}
