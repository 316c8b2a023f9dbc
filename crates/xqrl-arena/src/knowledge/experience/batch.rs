//! Games that travel between people, as one JSON file.

use std::path::Path;

use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};

use super::{ExperienceError, FORMAT, Result, StoredGame};

/// Someone's finished games, and the terms on which they are given.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct ExperienceBatch {
    format: u64,
    /// Who gives them.
    pub contributor: String,
    /// The licence.
    pub licence: String,
    /// The SHA-256 of `[contributor, licence, games]` as compact JSON, by which the batch is known.
    pub digest: String,
    pub(super) games: Vec<StoredGame>,
}

impl ExperienceBatch {
    pub(super) fn new(contributor: String, licence: String, games: Vec<StoredGame>) -> Self {
        let batch =
            ExperienceBatch { format: FORMAT, contributor, licence, digest: String::new(), games };
        ExperienceBatch { digest: batch.true_digest(), ..batch }
    }

    /// Reads a batch, checks its digest, and replays every game.
    pub fn load(path: &Path) -> Result<ExperienceBatch> {
        // A batch is one line, which may be as long as a file.
        let bytes = xqrl_records::read_record_file(path).map_err(|error| error.to_string());
        let batch =
            bytes.and_then(|bytes| ExperienceBatch::parse(&xqrl_games::text::decode(&bytes)));
        batch.map_err(|reason| ExperienceError::Unusable { path: path.to_owned(), reason })
    }

    fn parse(text: &str) -> Result<ExperienceBatch, String> {
        let foreign = |error| format!("it is not a whole file from `experience export`: {error}");
        let value: serde_json::Value = serde_json::from_str(text).map_err(foreign)?;
        if let Some(format) = value["format"].as_u64().filter(|&format| format > FORMAT) {
            return Err(xqrl_games::text::unknown_format(format, FORMAT));
        }
        let batch = ExperienceBatch::deserialize(value).map_err(foreign)?;
        if batch.digest != batch.true_digest() {
            return Err("it does not match its digest, so it was changed or damaged".to_owned());
        }
        for (number, game) in (1..).zip(&batch.games) {
            game.check().map_err(|reason| format!("game {number}: {reason}"))?;
        }
        Ok(batch)
    }

    /// The number of its games.
    pub fn game_count(&self) -> usize {
        self.games.len()
    }

    /// The file's contents.
    pub fn to_json(&self) -> String {
        serde_json::to_string(self).expect("a batch is plain data") + "\n"
    }

    fn true_digest(&self) -> String {
        let content = serde_json::to_vec(&(&self.contributor, &self.licence, &self.games));
        format!("{:x}", Sha256::digest(content.expect("a batch is plain data")))
    }
}
