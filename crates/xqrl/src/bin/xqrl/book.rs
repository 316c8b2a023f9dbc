//! `book`: making an opening book, and looking into one.

use std::path::PathBuf;

use anyhow::anyhow;
use clap::{Args, Subcommand, value_parser};
use serde_json::json;
use xqrl_arena::Searchable;
use xqrl_arena::jobs::{BookJob, open_book, progress_bar};
use xqrl_arena::knowledge::BookLimits;
use xqrl_games::{PositionLine, spelled, with_game};

use crate::failure::Failure;
use crate::options::{GameChoice, Threads, number_in};
use crate::output::{self, Format};
use crate::records::Collection;

#[derive(Subcommand)]
pub enum Book {
    /// Make an opening book from records
    Build(Build),
    /// List a book's moves in a position, with their chances
    Show(Show),
}

impl Book {
    pub fn run(self) -> Result<(), Failure> {
        match self {
            Book::Build(build) => build.run(),
            Book::Show(show) => with_game!(show.choice.game, G => show.run::<G>()),
        }
    }
}

#[derive(Args)]
#[command(
    after_help = "Example:\n  xqrl book build games --out book.jsonl\n  xqrl play --book book.jsonl"
)]
pub struct Build {
    /// The book to write
    #[arg(long, value_name = "FILE")]
    out: PathBuf,
    /// The plies of each game that count
    #[arg(long, value_name = "N", default_value_t = 24, value_parser = value_parser!(u16).range(1..=200))]
    plies: u16,
    /// The fewest games that a move must have been played in
    #[arg(long, value_name = "N", default_value_t = 3, value_parser = value_parser!(u32).range(1..))]
    min_games: u32,
    /// The least share of its position's games that a move must have
    #[arg(long, value_name = "SHARE", default_value_t = 0.002, value_parser = number_in(0.0..=1.0))]
    min_share: f64,
    /// Whom the games come from, to be kept in the book
    #[arg(long, value_name = "TEXT")]
    credit: Option<String>,
    #[command(flatten)]
    format: Format,
    #[command(flatten)]
    choice: GameChoice,
    #[command(flatten)]
    threads: Threads,
    #[command(flatten)]
    collection: Collection,
}

impl Build {
    fn run(self) -> Result<(), Failure> {
        self.threads.apply();
        let Build { plies, min_games, min_share, credit, out, .. } = self;
        let limits =
            BookLimits { plies: plies.into(), least_games: min_games, least_share: min_share };
        let job = BookJob { records: self.collection.options(), limits, credit, out };
        self.format.print(&with_game!(self.choice.game, G => job.run::<G>(&progress_bar))?)
    }
}

#[derive(Args)]
#[command(after_help = "Example:\n  xqrl book show h2e2 h9g7")]
pub struct Show {
    /// The moves that lead to the position
    #[arg(value_name = "MOVE")]
    moves: Vec<String>,
    /// The position that they start from [default: the initial one]
    #[arg(long)]
    fen: Option<String>,
    /// The book [default: the bundled one]
    #[arg(long, value_name = "FILE")]
    book: Option<PathBuf>,
    #[command(flatten)]
    format: Format,
    #[command(flatten)]
    choice: GameChoice,
}

impl Show {
    fn run<G: Searchable>(&self) -> Result<(), Failure> {
        let no_book =
            || Failure::bad_input(anyhow!("{} has no bundled book; name a --book", G::SPEC.name));
        let book = open_book::<G>(self.book.as_deref())?.ok_or_else(no_book)?;
        let line = PositionLine { fen: self.fen.clone(), moves: self.moves.clone() };
        let game: G = line.replay(Default::default()).map_err(Failure::bad_input)?;
        let mut moves = book.moves(&game);
        moves.sort_by(|a, b| b.1.total_cmp(&a.1));
        if self.format.json {
            let row =
                |&(mv, chance): &(G::Move, f64)| json!({"move": mv.to_string(), "chance": chance});
            return output::json(&json!({"moves": moves.iter().map(row).collect::<Vec<_>>()}));
        }
        if moves.is_empty() {
            return output::line("not in the book");
        }
        moves.iter().try_for_each(|&(mv, chance)| {
            output::line(format!("{:5.1}%  {}", 100.0 * chance, spelled(&game, mv)))
        })
    }
}
