//! One game, to and from a file.

use std::path::Path;
use std::{fs, io};

use xqrl_games::{GameName, with_game};

use crate::{Fault, Record, Recorded, limits};

/// A format that a game's records cannot be written in.
#[derive(Debug, thiserror::Error)]
#[expect(missing_docs, reason = "each message documents its variant")]
pub enum FormatError {
    #[error("{game} is written as {written}, not as `{format}`")]
    Unknown { game: &'static str, written: String, format: String },
    #[error("cannot write .{extension}, only {written}")]
    OnlyRead { extension: String, written: String },
    #[error("{0}")]
    Unfit(&'static str),
}

impl<G: Recorded> Record<G> {
    /// The record as text. `jsonl` also names the `source` that it came from.
    pub fn to_text(&self, format: &str, source: &Path) -> Result<String, FormatError> {
        if let Some(reason) = G::why_unwritable(self, format) {
            return Err(FormatError::Unfit(reason));
        }
        G::write_record(self, format, source).ok_or_else(|| FormatError::Unknown {
            game: G::SPEC.name,
            written: G::written_formats(),
            format: format.to_owned(),
        })
    }

    /// The text for a file: in the format that its name asks for, and else the game's usual one.
    pub fn text_for(&self, path: &Path) -> Result<String, FormatError> {
        let extension = path.extension().unwrap_or_default().to_string_lossy().to_lowercase();
        match self.to_text(&extension, path) {
            Err(FormatError::Unknown { written, .. }) if G::EXTENSIONS.contains(&&*extension) => {
                Err(FormatError::OnlyRead { extension, written })
            }
            Err(FormatError::Unknown { .. }) => Ok(G::WRITERS[0].1(self)),
            text => text,
        }
    }
}

/// The game whose records these are, or if that cannot be told, `likely`.
pub fn game_of_records(bytes: &[u8], likely: GameName) -> GameName {
    // Xiangqi first: `h2e2` is two moves of Renju too.
    let is_its_own = |game: &GameName| {
        with_game!(*game, G => G::read_records(bytes).iter().any(|read| match read {
            Ok(_) | Err(Fault::AmbiguousRanks) => true,
            Err(fault) => fault.faulty_move().is_some_and(|(ply, _)| ply > 1),
        }))
    };
    let is_known = |game: &GameName| with_game!(*game, G => G::read_records(bytes).first() != Some(&Err(Fault::NotARecord)));
    let known = || [likely].into_iter().chain(GameName::ALL).find(is_known);
    GameName::ALL.into_iter().find(is_its_own).or_else(known).unwrap_or(likely)
}

/// The contents of a record file, unless it is too large to be one.
pub fn read_record_file(path: &Path) -> io::Result<Vec<u8>> {
    if fs::metadata(path)?.len() > limits::FILE_BYTES {
        return Err(io::Error::other(Fault::TooLarge));
    }
    fs::read(path)
}
