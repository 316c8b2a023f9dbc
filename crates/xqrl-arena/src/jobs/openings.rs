//! Loading the positions that games start from.

use std::path::PathBuf;

use xqrl_records::{Record, Recorded, holds_records, load_openings_of};

use super::{HeldOut, JobError, Result};
use crate::Openings;

/// Where [`Openings`] come from.
#[derive(Clone, Debug)]
pub struct OpeningOptions {
    /// Records, or a file with a position on each line. Without it, the initial position.
    pub path: Option<PathBuf>,
    /// Plies of a record that make an opening.
    pub record_plies: usize,
    /// Random plies after that: by default none with a `path`, and else a few.
    pub random_plies: Option<u32>,
}

impl OpeningOptions {
    /// The default of `record_plies`.
    pub const DEFAULT_RECORD_PLIES: usize = 8;
    /// Enough random plies that players without chance vary their games.
    pub const DEFAULT_RANDOM_PLIES: u32 = 2;
    /// The most `random_plies`.
    pub const MAX_RANDOM_PLIES: u32 = 1000;

    /// Reads the openings. With `held_out`, they must come from records, and only from those.
    pub fn load<G: Recorded>(
        &self,
        rules: G::Rules,
        held_out: Option<HeldOut>,
    ) -> Result<Openings<G>> {
        if held_out.is_some() && !self.path.as_deref().is_some_and(holds_records::<G>) {
            return Err(JobError::HeldOutWithoutRecords);
        }
        let Some(path) = &self.path else {
            let random_plies = self.random_plies.unwrap_or(Self::DEFAULT_RANDOM_PLIES);
            return Ok(Openings::random(rules, random_plies));
        };
        let is_wanted = |record: &Record<G>| held_out.is_none_or(|games| games.admits(record));
        let starts = load_openings_of(path, rules, self.record_plies, is_wanted)?;
        Ok(Openings { starts, random_plies: self.random_plies.unwrap_or(0) })
    }
}
