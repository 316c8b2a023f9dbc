//! Making an opening book, and opening one.

use std::path::{Path, PathBuf};

use serde::Serialize;

use super::{Collection, JobError, Result, StartProgress, has_contents};
use crate::knowledge::{Book, BookBuilder, BookLimits};
use crate::{PlayerError, Searchable};

/// Makes an opening book from records.
#[derive(Clone, Debug)]
pub struct BookJob {
    /// The games. Copies count once.
    pub records: Collection,
    /// What goes into the book.
    pub limits: BookLimits,
    /// Whom the games come from, to be kept in the book.
    pub credit: Option<String>,
    /// The file to write. It may replace only another book.
    pub out: PathBuf,
}

/// The size of a book that was written.
#[derive(Clone, Copy, Debug, Serialize)]
pub struct BookReport {
    /// The positions that it has moves for.
    pub positions: usize,
    /// The length of its file.
    pub bytes: usize,
}

impl BookJob {
    /// Reads the games and writes the book.
    pub fn run<G: Searchable>(self, progress: StartProgress<'_>) -> Result<BookReport> {
        if has_contents(&self.out) && Book::load::<G>(&self.out).is_err() {
            return Err(JobError::NotABook { path: self.out, game: G::SPEC.name });
        }
        let mut builder = BookBuilder::<G>::new(self.limits);
        self.records.read::<G, JobError>(progress, |games| {
            games.iter().filter(|found| found.is_new).for_each(|found| builder.add(&found.record));
            Ok(())
        })?;
        let (text, positions) = builder.finish(self.credit);
        if positions == 0 {
            return Err(JobError::EmptyBook);
        }
        xqrl_run::write_atomically(&self.out, text.as_bytes())?;
        Ok(BookReport { positions, bytes: text.len() })
    }
}

/// The book in a file, or else the game's bundled one, if it has one.
pub fn open_book<G: Searchable>(path: Option<&Path>) -> Result<Option<Book>, PlayerError> {
    let bundled = || G::BOOK.map(|text| Book::parse::<G>(text).expect("the bundled book is sound"));
    Ok(path.map(Book::load::<G>).transpose()?.or_else(bundled))
}
