//! Reading the games that a net or a player is scored on.

use xqrl_games::Game;
use xqrl_records::{Record, Recorded, RecordsError, validates};

use super::{Collection, StartProgress};

/// Games whose positions are scored together.
const GAMES_AT_ONCE: usize = 64;

/// The games that a supervised run with these settings keeps for validation.
#[derive(Clone, Copy, Debug)]
pub struct HeldOut {
    /// The share of the games that it trains on.
    pub train_ratio: f64,
    /// Decides which those are.
    pub data_seed: u64,
}

impl HeldOut {
    /// Whether `record` is one of them.
    pub fn admits<G: Game>(self, record: &Record<G>) -> bool {
        validates(record.split_key(), self.train_ratio, self.data_seed)
    }
}

impl Collection {
    /// Hands `visit` every game, or only those held out, a few dozen at a time.
    pub fn read_batches<G: Recorded, E: From<RecordsError>>(
        &self,
        held_out: Option<HeldOut>,
        progress: StartProgress<'_>,
        mut visit: impl FnMut(&[&Record<G>]) -> Result<(), E>,
    ) -> Result<(), E> {
        let is_wanted = |record: &&Record<G>| held_out.is_none_or(|games| games.admits(record));
        let mut has_any = false;
        self.read::<G, E>(progress, |games| {
            let records: Vec<_> =
                games.iter().map(|found| &found.record).filter(is_wanted).collect();
            has_any |= !records.is_empty();
            records.chunks(GAMES_AT_ONCE).try_for_each(&mut visit)
        })?;
        if has_any { Ok(()) } else { Err(RecordsError::NoneHeldOut.into()) }
    }
}
