//! The commands that answer questions about positions.

use std::io;
use std::path::PathBuf;

use anyhow::anyhow;
use clap::{Args, value_parser};
use serde::Serialize;
use serde_json::{Value, json};
use xqrl::{Game, PositionLine, Precision};
use xqrl_env::Encoding;
use xqrl_games::{GameName, text};

use crate::failure::Failure;
use crate::options::{Machine, RuleOptions};
use crate::output;

#[derive(Args)]
#[command(after_help = "Example:\n  echo '{\"moves\": [\"h2e2\"]}' | xqrl position")]
pub struct Position {
    #[command(flatten)]
    rules: RuleOptions,
}

impl Position {
    pub fn run(self) -> Result<(), Failure> {
        let (name, rules) = self.rules.checked()?;
        answer_lines(|line| Ok(Game::from_line(name, &line, rules)?.describe()))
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
        let game = self.game.unwrap_or_default();
        let net = self.machine.net(self.checkpoint.as_deref(), game, Precision::F32)?;
        if self.game.is_some() && game.spec().name != net.game() {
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
    #[arg(long, default_value = "tactical")]
    encoding: Encoding,
    #[command(flatten)]
    rules: RuleOptions,
}

impl Encode {
    pub fn run(self) -> Result<(), Failure> {
        let (name, rules) = self.rules.checked()?;
        answer_lines(|line| self.describe(&Game::from_line(name, &line, rules)?))
    }

    fn describe(&self, game: &Game) -> anyhow::Result<Value> {
        let observation = game.observation(&self.encoding.to_string())?;
        let moves = game.legal_moves();
        let planes = observation.planes();
        let squares = observation.square_features();
        let slots = observation.slot_features();
        Ok(json!({
            "encoding": self.encoding,
            "encoding_version": self.encoding.version(),
            "tables": self.encoding.shape(self.rules.choice.game).tables,
            "moves": moves,
            "from": observation.origins()[..moves.len()],
            "to": observation.destinations()[..moves.len()],
            "planes": nested(planes.values, &planes.shape[1..]),
            "position_features": observation.position_features().values,
            "square_features": nested(squares.values, &squares.shape[1..]),
            "slot_features": nested(slots.values, &[moves.len(), slots.shape[2]]),
        }))
    }
}

/// The first numbers of a flat array, as lists within lists.
fn nested<T: Serialize>(values: &[T], shape: &[usize]) -> Value {
    let [len, inner @ ..] = shape else { return json!(values[0]) };
    let stride: usize = inner.iter().product();
    (0..*len).map(|index| nested(&values[index * stride..], inner)).collect()
}

/// Answers each line of standard input as it arrives. A bad line is answered with its error.
fn answer_lines<T: Serialize>(
    answer: impl Fn(PositionLine) -> anyhow::Result<T>,
) -> Result<(), Failure> {
    let mut bad_lines = 0;
    let mut reply = |answer: anyhow::Result<T>| match answer {
        Ok(answer) => output::json(&answer),
        Err(error) => {
            bad_lines += 1;
            output::json(&json!({ "error": error.to_string() }))
        }
    };
    for bytes in text::lines(io::stdin().lock()) {
        match bytes.map_err(Failure::failed)? {
            Ok(bytes) => {
                for line in text::decode(&bytes).lines().filter(|line| !line.trim().is_empty()) {
                    reply(PositionLine::from_text(line).map_err(Into::into).and_then(&answer))?;
                }
            }
            Err(long) => reply(Err(long.into()))?,
        }
    }
    match bad_lines {
        0 => Ok(()),
        _ => Err(Failure::bad_input(anyhow!("{bad_lines} of the lines could not be answered"))),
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
    /// Prints the count under each first move, and then the total.
    pub fn run(self) -> Result<(), Failure> {
        let (name, rules) = self.rules.checked()?;
        let game =
            Game::from_line(name, &PositionLine { fen: self.fen, moves: Vec::new() }, rules)?;
        if self.depth == 0 {
            return output::line(game.perft(0)?);
        }
        xqrl::set_threads(self.threads.into())?;
        let counts = game.perft_by_move(self.depth)?;
        counts.iter().try_for_each(|(mv, paths)| output::line(format!("{mv}: {paths}")))?;
        output::line(counts.iter().map(|(_, paths)| paths).sum::<u64>())
    }
}
