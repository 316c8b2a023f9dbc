//! `experience`: passing finished games between people.

use std::path::PathBuf;

use clap::builder::NonEmptyStringValueParser;
use clap::{Args, Subcommand};
use serde_json::{Value, json};
use xqrl_arena::jobs::{experience_folder, export_experience, import_experience};
use xqrl_arena::knowledge::{ExperienceBatch, ExperienceFolder};

use crate::failure::Failure;
use crate::output::{self, Format};

#[derive(Args)]
pub struct Experience {
    /// The folder of experience [default: the user's own]
    #[arg(long, value_name = "DIR", global = true)]
    experience: Option<PathBuf>,
    #[command(subcommand)]
    action: Action,
}

#[derive(Subcommand)]
enum Action {
    /// Write your own finished games as a batch; nothing is uploaded
    #[command(
        after_help = "Example:\n  xqrl experience export mine.json --contributor NAME --licence CC0-1.0"
    )]
    Export {
        /// The new file
        out: PathBuf,
        /// The name to give the games under
        #[arg(long, value_name = "NAME", value_parser = NonEmptyStringValueParser::new())]
        contributor: String,
        /// The terms that they are given on
        #[arg(long, visible_alias = "license", value_parser = NonEmptyStringValueParser::new())]
        licence: String,
        #[command(flatten)]
        format: Format,
    },
    /// Replay every game of some batches, and keep the batches if all are sound
    #[command(after_help = "Example:\n  xqrl experience import theirs.json")]
    Import {
        /// Files from `experience export`
        #[arg(value_name = "BATCH", required = true)]
        batches: Vec<PathBuf>,
        #[command(flatten)]
        format: Format,
    },
    /// List the imported batches, and the size of the library
    #[command(after_help = "Example:\n  xqrl experience list --json")]
    List {
        #[command(flatten)]
        format: Format,
    },
    /// Take a batch out of use, so that the library is as if it had never had it
    #[command(after_help = "Example:\n  xqrl experience revoke 3fa9c1")]
    Revoke {
        /// The start of its digest
        digest: String,
        #[command(flatten)]
        format: Format,
    },
}

impl Experience {
    pub fn run(self) -> Result<(), Failure> {
        let folder = experience_folder(self.experience.as_deref())?;
        match self.action {
            Action::Export { out, contributor, licence, format } => {
                format.print(&describe(&export_experience(&folder, contributor, licence, &out)?))
            }
            Action::Import { batches, format } => {
                import_experience(&folder, &batches)?;
                list(&folder, &format)
            }
            Action::List { format } => list(&folder, &format),
            Action::Revoke { digest, format } => {
                let moved = folder.revoke(&digest)?;
                tracing::info!("moved the batch to {}", moved.display());
                list(&folder, &format)
            }
        }
    }
}

fn describe(batch: &ExperienceBatch) -> Value {
    json!({"digest": batch.digest, "games": batch.game_count(), "contributor": batch.contributor, "licence": batch.licence})
}

fn list(folder: &ExperienceFolder, format: &Format) -> Result<(), Failure> {
    let (statistics, batches) = folder.contents()?;
    let games = statistics.games();
    let moves = statistics.moves();
    let digest = statistics.digest();
    if format.json {
        let library = json!({"games": games, "moves": moves, "digest": digest});
        let batches: Vec<_> = batches.iter().map(describe).collect();
        return output::json(&json!({"library": library, "batches": batches}));
    }
    let path = folder.path().display();
    output::line(format!("{path}: {games} games, {moves} moves, digest {digest:.12}"))?;
    batches.iter().try_for_each(|batch| {
        let ExperienceBatch { digest, contributor, licence, .. } = batch;
        let games = batch.game_count();
        let terms = format!("by {contributor:?}, under {licence:?}");
        output::line(format!("{digest:.12}  {games:6} games  {terms}"))
    })
}
