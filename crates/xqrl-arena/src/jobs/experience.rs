//! Passing finished games between people.

use std::fs::File;
use std::io::Write;
use std::path::{Path, PathBuf};

use super::{JobError, Result};
use crate::knowledge::{ExperienceBatch, ExperienceError, ExperienceFolder};

/// The experience in `path`, or else the user's own.
pub fn experience_folder(path: Option<&Path>) -> Result<ExperienceFolder, ExperienceError> {
    path.map_or_else(ExperienceFolder::of_user, |path| Ok(ExperienceFolder::new(path)))
}

/// Writes one's own games as a batch, to a file that must not exist yet.
pub fn export_experience(
    folder: &ExperienceFolder,
    contributor: String,
    licence: String,
    out: &Path,
) -> Result<ExperienceBatch> {
    let batch = folder.export(contributor, licence)?;
    if batch.game_count() == 0 {
        return Err(JobError::NothingToExport(folder.path().to_owned()));
    }
    let mut file = File::create_new(out).map_err(JobError::creating(out))?;
    file.write_all(batch.to_json().as_bytes()).map_err(JobError::writing(out))?;
    Ok(batch)
}

/// Keeps the batches in `files`, or none of them if one is not sound.
pub fn import_experience(folder: &ExperienceFolder, files: &[PathBuf]) -> Result<()> {
    let batches =
        files.iter().map(|path| ExperienceBatch::load(path)).collect::<Result<Vec<_>, _>>()?;
    for batch in &batches {
        let outcome = if folder.import(batch)? { "imported" } else { "already had" };
        tracing::info!("{outcome} {}", batch.digest);
    }
    Ok(())
}
