//! `experience`: passing finished games between people.

use std::fs::File;
use std::io::Write;
use std::path::{Path, PathBuf};

use anyhow::anyhow;
use clap::builder::NonEmptyStringValueParser;
use clap::{Args, Subcommand};
use serde_json::{Value, json};
use xqrl_search::knowledge::{Batch, Store};

use crate::failure::Failure;
use crate::knowledge::open_store;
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
        let store = open_store(self.experience.as_ref())?;
        match self.action {
            Action::Export { out, contributor, licence, format } => {
                let batch = store.export(contributor, licence)?;
                if batch.game_count() == 0 {
                    return Err(Failure::bad_input(anyhow!(
                        "{} has no finished game of your own",
                        store.path().display()
                    )));
                }
                write_new(&out, &batch).and_then(|()| format.print(&describe(&batch)))
            }
            Action::Import { batches, format } => {
                let batches =
                    batches.iter().map(|path| Batch::load(path)).collect::<Result<Vec<_>, _>>()?;
                for batch in &batches {
                    let news = if store.import(batch)? { "imported" } else { "already had" };
                    tracing::info!("{news} {}", batch.digest);
                }
                list(&store, &format)
            }
            Action::List { format } => list(&store, &format),
            Action::Revoke { digest, format } => {
                tracing::info!("moved the batch to {}", store.revoke(&digest)?.display());
                list(&store, &format)
            }
        }
    }
}

fn write_new(path: &Path, batch: &Batch) -> Result<(), Failure> {
    let cannot = |cause| anyhow!("cannot write {}: {cause}", path.display());
    let mut file = File::create_new(path).map_err(|cause| Failure::bad_input(cannot(cause)))?;
    file.write_all(batch.to_json().as_bytes()).map_err(|cause| Failure::failed(cannot(cause)))
}

fn describe(batch: &Batch) -> Value {
    json!({"digest": batch.digest, "games": batch.game_count(), "contributor": batch.contributor, "licence": batch.licence})
}

fn list(store: &Store, format: &Format) -> Result<(), Failure> {
    let (library, batches) = store.contents()?;
    let (games, moves) = (library.games(), library.moves());
    if format.is_json() {
        let library = json!({"games": games, "moves": moves, "digest": library.digest()});
        return output::json(
            &json!({"library": library, "batches": batches.iter().map(describe).collect::<Vec<_>>()}),
        );
    }
    output::line(format!(
        "{}: {games} games, {moves} moves, digest {:.12}",
        store.path().display(),
        library.digest()
    ))?;
    batches.iter().try_for_each(|batch| {
        let Batch { digest, contributor, licence, .. } = batch;
        output::line(format!(
            "{digest:.12}  {:6} games  by {contributor:?}, under {licence:?}",
            batch.game_count()
        ))
    })
}
