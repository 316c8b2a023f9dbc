use std::path::PathBuf;

use clap::Args;

use super::Collection;
use crate::failure::Failure;
use crate::options::{GameChoice, Threads};
use crate::output;

#[derive(Args)]
#[command(after_help = "Example:\n  xqrl records convert library.cbl --to pgn --out converted")]
pub struct Convert {
    /// The format to write: jsonl, pgn or cbf, or for Renju jsonl, renju, psq or sgf
    #[arg(long, value_name = "FORMAT")]
    to: String,
    /// The folder to write to, never over a file [default: standard output]
    #[arg(long, value_name = "DIR", required_if_eq("to", "cbf"))]
    out: Option<PathBuf>,
    #[command(flatten)]
    choice: GameChoice,
    #[command(flatten)]
    threads: Threads,
    #[command(flatten)]
    collection: Collection,
}

impl Convert {
    pub fn run(self) -> Result<(), Failure> {
        self.threads.apply();
        let records = self.collection.records(self.choice.game);
        match self.out {
            Some(folder) => Ok(records.convert_into(&self.to, folder)?),
            None => records.for_each(|record| output::text(&record.to_text(&self.to)?)),
        }
    }
}
