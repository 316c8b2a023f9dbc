//! The commands that read game records.

mod convert;
mod eval;
mod label;

use std::path::PathBuf;

use clap::{Args, Subcommand};
use xqrl_arena::jobs;
use xqrl_games::GameName;
use xqrl_records::Source;

pub use self::eval::Eval;
use crate::failure::Failure;
use crate::options::{GameChoice, RankChoice, Threads};
use crate::output::{self, Format};

#[derive(Subcommand)]
pub enum Records {
    /// Read and replay records, and list the bad ones
    Check(Check),
    /// Write records in another format
    Convert(convert::Convert),
    /// Have an engine rate the best moves of positions, for `train sl --labels`
    Label(Box<label::Label>),
}

impl Records {
    pub fn run(self) -> Result<(), Failure> {
        match self {
            Records::Check(command) => command.run(),
            Records::Convert(command) => command.run(),
            Records::Label(command) => command.run(),
        }
    }
}

/// Which records to read.
#[derive(Args)]
#[command(next_help_heading = "Records")]
pub struct Collection {
    /// Record files, folders of them, or manifests
    #[arg(value_name = "PATH")]
    paths: Vec<PathBuf>,
    /// The same as PATH
    #[arg(long, visible_alias = "cbf-root", value_name = "PATH")]
    records: Vec<PathBuf>,
    /// A file that names a record file or a folder on each line
    #[arg(long, visible_alias = "cbf-manifest", value_name = "FILE")]
    manifest: Option<PathBuf>,
    /// Leave out the folders within a folder
    #[arg(long, visible_alias = "cbf-shallow")]
    shallow: bool,
    /// Fail if any record or label is bad
    #[arg(long)]
    strict: bool,
    #[command(flatten)]
    ranks: RankChoice,
}

impl Collection {
    /// For a job.
    pub fn options(&self) -> jobs::Collection {
        let paths = [self.paths.as_slice(), &self.records].concat();
        let manifest = self.manifest.clone();
        let source = Source {
            paths,
            manifest,
            shallow: self.shallow,
            player: None,
            ranks: self.ranks.board_ranks,
        };
        jobs::Collection { source, strict: self.strict }
    }

    /// For the library.
    fn records(&self, game: GameName) -> xqrl::Records {
        xqrl::Records::of(game, self.options()).show_progress(true)
    }
}

#[derive(Args)]
#[command(after_help = "Example:\n  xqrl records check games --json")]
pub struct Check {
    #[command(flatten)]
    format: Format,
    #[command(flatten)]
    choice: GameChoice,
    #[command(flatten)]
    threads: Threads,
    #[command(flatten)]
    collection: Collection,
}

impl Check {
    fn run(self) -> Result<(), Failure> {
        self.threads.apply();
        let summary = self.collection.records(self.choice.game).check()?;
        if self.format.json {
            output::json(&summary)?;
        } else {
            for skipped in summary.skipped() {
                output::line(format!("skipped {skipped}"))?;
            }
            output::line(&summary)?;
        }
        Ok(summary.accept()?)
    }
}
