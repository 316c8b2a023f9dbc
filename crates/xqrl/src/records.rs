use std::fmt;
use std::path::{Path, PathBuf};

use serde::Serialize;
use xqrl_arena::jobs::{Collection, StartProgress, no_progress, progress_bar};
use xqrl_games::{GameName, with_game};
use xqrl_records::{Found, OutputFolder, Recorded, RecordsError, Source, Summary};

use crate::game::named;
use crate::{Error, Record, Skipped};

/// Record files and folders of them, to be read in parallel and in a fixed order.
///
/// A bad file or game is skipped and logged, unless they are read [strictly](Records::strict). It
/// is an error if no game is usable.
///
/// ```
/// # let folder = tempfile::tempdir().unwrap();
/// # let games = folder.path();
/// std::fs::write(games.join("game.renju"), "H8 I9 J10").unwrap();
/// let records = xqrl::Records::new("renju", [games])?;
/// assert_eq!(records.read()?[0].moves(), ["H8", "I9", "J10"]);
///
/// records.convert_into("jsonl", games.join("converted"))?;
/// assert!(games.join("converted/game.jsonl").exists());
/// # Ok::<(), xqrl::Error>(())
/// ```
#[derive(Clone, Debug)]
#[must_use]
pub struct Records {
    pub(crate) kind: GameName,
    pub(crate) collection: Collection,
    shows_progress: bool,
}

/// What some [`Records`] hold, as `xqrl records check` prints it.
///
/// ```
/// # let folder = tempfile::tempdir().unwrap();
/// # let games = folder.path();
/// std::fs::write(games.join("good.renju"), "H8 I9 J10").unwrap();
/// std::fs::write(games.join("bad.renju"), "H8 H8 J10").unwrap();
/// let summary = xqrl::Records::new("renju", [games])?.check()?;
/// assert_eq!((summary.files(), summary.games(), summary.plies()), (2, 1, 3));
/// assert_eq!(summary.skipped()[0].ply, Some(2));
/// # Ok::<(), xqrl::Error>(())
/// ```
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[serde(transparent)]
pub struct RecordSummary {
    summary: Summary,
    #[serde(skip)]
    is_strict: bool,
}

impl Records {
    /// The records of `xiangqi` or `renju` in these files, folders or manifests.
    pub fn new(
        game: &str,
        paths: impl IntoIterator<Item = impl Into<PathBuf>>,
    ) -> Result<Records, Error> {
        let source =
            Source { paths: paths.into_iter().map(Into::into).collect(), ..Source::default() };
        Ok(Records::of(named(game)?, Collection { source, strict: false }))
    }

    /// The records that a command's flags name.
    #[doc(hidden)]
    pub fn of(kind: GameName, collection: Collection) -> Records {
        Records { kind, collection, shows_progress: false }
    }

    /// Also reads the record file or folder on each line of this file.
    pub fn manifest(mut self, path: impl Into<PathBuf>) -> Records {
        self.collection.source.manifest = Some(path.into());
        self
    }

    /// Whether to leave out the folders within a folder.
    pub fn shallow(mut self, is_shallow: bool) -> Records {
        self.collection.source.shallow = is_shallow;
        self
    }

    /// Says whether a game that is legal either way has ranks `0-9` or `1-10`. With `auto`, the
    /// default, such a game is bad.
    pub fn board_ranks(mut self, ranks: &str) -> Result<Records, Error> {
        let unknown = |error| Error::bad_input(format!("board_ranks: {error}"));
        self.collection.source.ranks = ranks.parse().map_err(unknown)?;
        Ok(self)
    }

    /// Whether one bad record is an error, once all have been read.
    pub fn strict(mut self, is_strict: bool) -> Records {
        self.collection.strict = is_strict;
        self
    }

    /// Whether to draw a progress bar on standard error, if that is a terminal.
    pub fn show_progress(self, shows_progress: bool) -> Records {
        Records { shows_progress, ..self }
    }

    /// Reads and replays everything, and lists what is bad. It fails only if a path cannot be read.
    pub fn check(&self) -> Result<RecordSummary, Error> {
        let summary = with_game!(self.kind, G => {
            self.collection.scan::<G, _>(self.progress(), |_| Ok(())).map_err(Error::of_records)?
        });
        Ok(RecordSummary { summary, is_strict: self.collection.strict })
    }

    /// Every game, copies and positions without moves included.
    pub fn read(&self) -> Result<Vec<Record>, Error> {
        let mut records = Vec::new();
        self.for_each(|record| {
            records.push(record);
            Ok::<(), Error>(())
        })?;
        Ok(records)
    }

    /// Hands `visit` the same games in bounded memory, until it returns an error.
    pub fn for_each<E: From<Error>>(
        &self,
        visit: impl FnMut(Record) -> Result<(), E>,
    ) -> Result<(), E> {
        let mut summary = with_game!(self.kind, G => self.scan::<G, E>(visit)?);
        // A position without moves is of no use in training, but here it is a record like any.
        for position in summary.skipped.extract_if(.., |skipped| skipped.has_no_moves()) {
            tracing::warn!("{position}, and is kept as a position");
            summary.games += 1;
        }
        Ok(self.collection.conclude(&summary).map_err(Error::of_records)?)
    }

    /// Writes every game to a folder, in a format of [`Record::to_text`]. Each output is named
    /// after its source, and no file is written over.
    pub fn convert_into(&self, format: &str, folder: impl AsRef<Path>) -> Result<(), Error> {
        let root = folder.as_ref();
        let mut folder = OutputFolder::new(root, format);
        self.for_each(|record| {
            let source = record.file().expect("it was read from a file");
            folder.write(source, &record.to_text(format)?).map_err(|cause| {
                Error::failed(format!("cannot write to {}: {cause}", root.display()))
            })
        })
    }

    pub(crate) fn progress(&self) -> StartProgress<'static> {
        if self.shows_progress { &progress_bar } else { &no_progress }
    }

    fn scan<G: Recorded, E: From<Error>>(
        &self,
        mut visit: impl FnMut(Record) -> Result<(), E>,
    ) -> Result<Summary, E> {
        let mut hand_on = |Found { file, record, .. }: &Found<'_, G>| {
            visit(Record::wrap(record.clone()).found_in(file)).map_err(ScanError)
        };
        let summary =
            self.collection.scan(self.progress(), |games| games.iter().try_for_each(&mut hand_on));
        summary.map_err(|ScanError(error)| error)
    }
}

/// Turns a reader's error into the caller's, without a public conversion from an internal type.
struct ScanError<E>(E);

impl<E: From<Error>> From<RecordsError> for ScanError<E> {
    fn from(error: RecordsError) -> ScanError<E> {
        ScanError(Error::of_records(error).into())
    }
}

impl RecordSummary {
    /// Record files, good or bad.
    pub fn files(&self) -> u64 {
        self.summary.files
    }

    /// Games that have moves and replay, copies included.
    pub fn games(&self) -> u64 {
        self.summary.games
    }

    /// Those that differ in their start or their moves.
    pub fn distinct(&self) -> u64 {
        self.summary.distinct
    }

    /// The plies of [`RecordSummary::games`].
    pub fn plies(&self) -> u64 {
        self.summary.plies
    }

    /// The files and games that were left out, and why.
    pub fn skipped(&self) -> &[Skipped] {
        &self.summary.skipped
    }

    /// Fails if there is no game, or if the records are strict and any was skipped.
    pub fn accept(&self) -> Result<(), Error> {
        self.summary.accept(self.is_strict).map_err(Error::of_records)
    }
}

impl fmt::Display for RecordSummary {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.summary.fmt(f)
    }
}

#[cfg(test)]
mod tests {
    use std::fs;

    use super::*;
    use crate::error::assert_refused;

    #[test]
    fn a_bad_game_is_skipped_unless_the_records_are_strict() {
        let folder = tempfile::tempdir().unwrap();
        fs::write(folder.path().join("bad.renju"), "H8 H8 H9").unwrap();
        let records = Records::new("renju", [folder.path()]).unwrap();
        assert_refused(records.read(), "no usable game");

        let good = folder.path().join("good.renju");
        fs::write(&good, "H8 H9").unwrap();
        let read = records.read().unwrap();
        assert!(matches!(&read[..], [only] if only.file() == Some(&good)));
        assert_refused(records.convert_into("pgn", folder.path()), "not as `pgn`");
        let records = records.strict(true);
        assert_refused(records.read(), "bad.renju");
        assert_refused(records.check().unwrap().accept(), "bad.renju");
    }

    #[test]
    fn a_missing_path_is_refused() {
        let folder = tempfile::tempdir().unwrap();
        let records = Records::new("xiangqi", [folder.path().join("absent")]).unwrap();
        assert_refused(records.check(), "cannot read");
        assert_refused(Records::new("xiangqi", [""; 0]).unwrap().read(), "no path and no manifest");
    }
}
