//! One game, to and from a file.

use std::path::Path;
use std::{fs, io};

use crate::{Fault, Record, Recorded, limits};

/// A format that a game's records cannot be written in.
#[derive(Debug, thiserror::Error)]
#[expect(missing_docs, reason = "each message documents its variant")]
pub enum FormatError {
    #[error("{game} is written as {written}, not as `{format}`")]
    Unknown { game: &'static str, written: String, format: String },
    #[error("cannot write .{extension}, only {written}")]
    OnlyRead { extension: String, written: String },
}

impl<G: Recorded> Record<G> {
    /// The record as text. `jsonl` also names the `source` that it came from.
    pub fn to_text(&self, format: &str, source: &Path) -> Result<String, FormatError> {
        G::write_record(self, format, source).ok_or_else(|| FormatError::Unknown {
            game: G::SPEC.name,
            written: G::written_formats(),
            format: format.to_owned(),
        })
    }

    /// The text for a file: in the format that its name asks for, and else the game's usual one.
    pub fn text_for(&self, path: &Path) -> Result<String, FormatError> {
        let extension = path.extension().unwrap_or_default().to_string_lossy().to_lowercase();
        match G::write_record(self, &extension, path) {
            Some(text) => Ok(text),
            None if G::EXTENSIONS.contains(&&*extension) => {
                Err(FormatError::OnlyRead { extension, written: G::written_formats() })
            }
            None => Ok(G::WRITERS[0].1(self)),
        }
    }
}

/// The contents of a record file, unless it is too large to be one.
pub fn read_record_file(path: &Path) -> io::Result<Vec<u8>> {
    if fs::metadata(path)?.len() > limits::FILE_BYTES {
        return Err(io::Error::other(Fault::TooLarge));
    }
    fs::read(path)
}
