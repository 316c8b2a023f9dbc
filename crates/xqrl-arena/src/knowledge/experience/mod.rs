//! Finished games, kept to try their good moves first and their bad ones last.
//!
//! An [`ExperienceFolder`] holds the games, [`MoveStatistics`] are what they say about each move,
//! and an [`Experience`] keeps the two in step while people play.

mod batch;
mod folder;
mod recorder;
mod statistics;
mod stored_game;

use std::io;
use std::path::PathBuf;
use std::sync::{PoisonError, RwLock};

use xqrl_env::Encodable;
use xqrl_games::{GameName, Side};

pub use self::batch::ExperienceBatch;
pub use self::folder::ExperienceFolder;
pub use self::recorder::GameRecorder;
pub use self::statistics::MoveStatistics;
use self::stored_game::StoredGame;

/// The version of a journal's lines, and of a batch.
const FORMAT: u64 = 1;

type Result<T, E = ExperienceError> = std::result::Result<T, E>;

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

/// A personal folder, if there is one, and any shared ones, which are only read.
pub struct Experience {
    folder: Option<ExperienceFolder>,
    statistics: RwLock<MoveStatistics>,
}

impl Experience {
    /// Reads everything. A `shared` path is an experience folder or a batch.
    pub fn open(folder: Option<ExperienceFolder>, shared: &[PathBuf]) -> Result<Experience> {
        let mut statistics = MoveStatistics::default();
        folder.iter().try_for_each(|folder| folder.read_into(&mut statistics, true).map(drop))?;
        for path in shared {
            match path.is_dir() {
                true => drop(ExperienceFolder::new(path).read_into(&mut statistics, false)?),
                false => {
                    ExperienceBatch::load(path)?.games.iter().for_each(|game| statistics.add(game))
                }
            }
        }
        Ok(Experience { folder, statistics: RwLock::new(statistics) })
    }

    /// Brings the folder up to date with the game known as `id`: a finished game is learned, and
    /// one whose end was undone is forgotten. Says whether the game is now known.
    pub fn follow<G: Encodable>(&self, id: &str, game: &G, resigned: Option<Side>) -> Result<bool> {
        let Some(folder) = &self.folder else { return Ok(false) };
        let played = StoredGame::of(game, resigned);
        let mut statistics = self.statistics.write().unwrap_or_else(PoisonError::into_inner);
        if statistics.own_game(id) != played.as_ref() {
            folder.append(id, played.as_ref())?;
            statistics.set_own_game(id, played);
        }
        Ok(statistics.own_game(id).is_some())
    }

    /// Whether finished games are kept.
    pub fn learns(&self) -> bool {
        self.folder.is_some()
    }

    /// For each legal move, the odds that it has scored; 1 for one that was never played.
    pub(super) fn odds<G: Encodable>(&self, game: &G) -> Vec<f32> {
        let statistics = self.statistics.read().unwrap_or_else(PoisonError::into_inner);
        statistics.odds(GameName::of::<G>(), game)
    }
}
