use std::any::Any;
use std::fmt;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use xqrl_arena::session::{SessionError, save_record};
use xqrl_games::{Game as TypedGame, GameName, move_texts, with_game};
use xqrl_records::{Record as TypedRecord, Recorded};

use crate::game::named;
use crate::{Error, Game, PositionLine};

/// The main line of a recorded game. Its start is possible, and every move legal.
///
/// [`Records`](crate::Records) reads them from files and folders.
///
/// ```
/// use xqrl::Record;
///
/// let pgn = "[Result \"1-0\"]\n1. 炮二平五 马８进７ 1-0";
/// let record = &Record::parse("xiangqi", pgn)?[0];
/// assert_eq!(record.moves(), ["h2e2", "h9g7"]);
/// assert_eq!(record.result(), "red");
/// assert!(record.to_text("jsonl")?.contains(r#""moves":["h2e2","h9g7"]"#));
/// # Ok::<(), xqrl::Error>(())
/// ```
#[derive(Clone)]
pub struct Record {
    kind: GameName,
    /// A record of the type that `with_game!` gives `kind`.
    typed: Arc<dyn Any + Send + Sync>,
    file: Option<PathBuf>,
}

/// Evaluates an expression with a name bound to the typed record within a [`Record`].
macro_rules! with_typed {
    ($record:expr, $typed:ident => $body:expr) => {
        with_game!($record.kind, G => {
            let $typed: &TypedRecord<G> = $record.typed.downcast_ref().expect("it is of its kind");
            $body
        })
    };
}

impl Record {
    /// The record of a game as it stands.
    pub fn of(game: &Game) -> Record {
        with_game!(game.kind(), G => {
            Record::wrap(TypedRecord::of(game.typed::<G>().expect("it is of its kind")))
        })
    }

    /// Every game in the contents of a file, whose format is told from them. One bad game is an
    /// error.
    pub fn parse(game: &str, contents: impl AsRef<[u8]>) -> Result<Vec<Record>, Error> {
        with_game!(named(game)?, G => {
            let records = G::read_records(contents.as_ref()).into_iter();
            records.map(|record| record.map(Record::wrap).map_err(Error::bad_input)).collect()
        })
    }

    /// `xiangqi` or `renju`.
    pub fn game(&self) -> &'static str {
        self.kind.spec().name
    }

    /// The position that it starts from.
    pub fn fen(&self) -> &str {
        with_typed!(self, record => record.fen())
    }

    /// The moves, in plain notation.
    pub fn moves(&self) -> Vec<String> {
        with_typed!(self, record => move_texts(record.moves()))
    }

    /// The start and the moves, for [`Game::from_line`] or [`Net::predict`](crate::Net::predict).
    pub fn line(&self) -> PositionLine {
        PositionLine { fen: Some(self.fen().to_owned()), moves: self.moves() }
    }

    /// The winner, as one of [`Game::sides`], or `draw` or `unknown`.
    pub fn result(&self) -> &'static str {
        with_typed!(self, record => record.result).name(self.kind.spec())
    }

    /// What else is known, under PGN's names, such as `Event` and `Red`.
    pub fn tags(&self) -> &[(String, String)] {
        with_typed!(self, record => &record.tags)
    }

    /// The file that it was read from, if any.
    pub fn file(&self) -> Option<&Path> {
        self.file.as_deref()
    }

    /// The record as `jsonl`, `pgn` or `cbf`, or in Renju as `jsonl`, `renju`, `psq` or `sgf`.
    pub fn to_text(&self, format: &str) -> Result<String, Error> {
        let file = self.file().unwrap_or(Path::new(""));
        with_typed!(self, record => record.to_text(format, file)).map_err(Error::bad_input)
    }

    /// Writes or replaces a file, in the format that its extension names, and else as `pgn` or
    /// `renju`.
    pub fn save(&self, path: impl AsRef<Path>) -> Result<(), Error> {
        let saved = with_typed!(self, record => save_record(record, path.as_ref()));
        saved.map_err(|error| match error {
            SessionError::Write(_) => Error::failed(error),
            _ => Error::bad_input(error),
        })
    }

    pub(crate) fn wrap<G: TypedGame>(record: TypedRecord<G>) -> Record {
        Record { kind: GameName::of::<G>(), typed: Arc::new(record), file: None }
    }

    pub(crate) fn found_in(self, file: &Path) -> Record {
        Record { file: Some(file.to_owned()), ..self }
    }
}

impl fmt::Debug for Record {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        with_typed!(self, record => record.fmt(f))
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::error::assert_refused;

    #[test]
    fn every_format_reads_back() {
        let games = [("xiangqi", &["pgn", "cbf", "jsonl"][..]), ("renju", &["renju", "jsonl"])];
        for (name, formats) in games {
            let mut game = Game::new(name).unwrap();
            (0..5).for_each(|slot| game.play_slot(slot).unwrap());
            for format in formats {
                let text = Record::of(&game).to_text(format).unwrap();
                assert_eq!(Record::parse(name, text).unwrap()[0].moves(), game.line().moves);
            }
        }
    }

    #[test]
    fn bad_text_and_formats_are_refused() {
        assert_refused(Record::parse("xiangqi", ""), "no game record");
        assert_refused(Record::parse("renju", "H8 H8 H9"), "illegal");
        let record = Record::of(&Game::new("xiangqi").unwrap());
        assert_refused(record.to_text("renju"), "not as `renju`");
        let folder = tempfile::tempdir().unwrap();
        assert_refused(record.save(folder.path().join("game.xqf")), "cannot write .xqf");
    }
}
