//! Finished games, kept to try their good moves first and their bad ones last.
//!
//! A [`Store`] is the folder that holds the games, a [`Library`] what they say about each move,
//! and an [`Experience`] keeps the two in step while people play.

mod batch;
mod diary;
mod library;
mod played;
mod store;

use std::io;
use std::path::PathBuf;
use std::sync::{PoisonError, RwLock};

use xqrl_env::Encodable;
use xqrl_games::{GameName, Side};

pub use self::batch::Batch;
pub use self::diary::Diary;
pub use self::library::Library;
use self::played::Played;
pub use self::store::Store;

/// The version of a store's lines, and of a batch.
const FORMAT: u64 = 1;

/// Why experience cannot be read or changed.
#[derive(Debug, thiserror::Error)]
#[expect(missing_docs, reason = "each message documents its variant")]
pub enum ExperienceError {
    #[error("cannot use {}: {reason}", path.display())]
    Unusable { path: PathBuf, reason: String },
    #[error("cannot write {}: {cause}", path.display())]
    Write { path: PathBuf, cause: io::Error },
    #[error("{0}")]
    Request(String),
}

/// A personal store, if there is one, and any shared ones, which are only read.
pub struct Experience {
    store: Option<Store>,
    library: RwLock<Library>,
}

impl Experience {
    /// Reads everything. A `shared` path is a store's folder or a batch.
    pub fn open(store: Option<Store>, shared: &[PathBuf]) -> Result<Experience, ExperienceError> {
        let mut library = Library::default();
        store.iter().try_for_each(|store| store.read_into(&mut library, true).map(drop))?;
        for path in shared {
            match path.is_dir() {
                true => drop(Store::new(path).read_into(&mut library, false)?),
                false => Batch::load(path)?.games.iter().for_each(|game| library.add(game)),
            }
        }
        Ok(Experience { store, library: RwLock::new(library) })
    }

    /// Brings the store up to date with the game known as `id`: a finished game is learned, and
    /// one whose end was undone is forgotten. Says whether the game is now known.
    pub fn follow<G: Encodable>(
        &self,
        id: &str,
        game: &G,
        resigned: Option<Side>,
    ) -> Result<bool, ExperienceError> {
        let Some(store) = &self.store else { return Ok(false) };
        let played = Played::of(game, resigned);
        let mut library = self.library.write().unwrap_or_else(PoisonError::into_inner);
        if library.own_game(id) != played.as_ref() {
            store.append(id, played.as_ref())?;
            library.set_own_game(id, played);
        }
        Ok(library.own_game(id).is_some())
    }

    /// Whether finished games are kept.
    pub fn learns(&self) -> bool {
        self.store.is_some()
    }

    /// For each legal move, the odds that it has scored; 1 for one that was never played.
    pub(super) fn odds<G: Encodable>(&self, game: &G) -> Vec<f32> {
        self.library.read().unwrap_or_else(PoisonError::into_inner).odds(GameName::of::<G>(), game)
    }
}
