//! The folder of experience: a journal of one's own games, and a file for each imported batch.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::{env, fs, io};

use serde::{Deserialize, Serialize};
use xqrl_records::Journal;

use super::{ExperienceBatch, ExperienceError, FORMAT, MoveStatistics, Result, StoredGame};

const JOURNAL: &str = "games.jsonl";
const BATCHES: &str = "batches";
const REVOKED: &str = "revoked";

/// A line of the journal. The last one with an `id` holds, and one without a game takes it back.
#[derive(Serialize, Deserialize)]
struct Line {
    format: u64,
    id: String,
    played: Option<StoredGame>,
}

/// A folder of experience, which need not exist yet. Nothing in it is ever written over.
#[derive(Clone, Debug)]
pub struct ExperienceFolder(PathBuf);

impl ExperienceFolder {
    /// The experience that is kept in `folder`.
    pub fn new(folder: impl Into<PathBuf>) -> ExperienceFolder {
        ExperienceFolder(folder.into())
    }

    /// The user's own: `experience` in `XQRL_HOME`, or else in the usual place for a program's data.
    pub fn of_user() -> Result<ExperienceFolder> {
        let named = |name| env::var_os(name).filter(|path| !path.is_empty()).map(PathBuf::from);
        let data = named("XDG_DATA_HOME").or_else(|| named("APPDATA"));
        let data = data.or_else(|| Some(env::home_dir()?.join(".local/share")));
        let home = named("XQRL_HOME").or(data.map(|data| data.join("xqrl")));
        let homeless =
            || ExperienceError::Request("there is no home folder; set XQRL_HOME".to_owned());
        Ok(ExperienceFolder(home.ok_or_else(homeless)?.join("experience")))
    }

    /// The folder.
    pub fn path(&self) -> &Path {
        &self.0
    }

    /// What all its games say, and the imported batches among them, by digest.
    pub fn contents(&self) -> Result<(MoveStatistics, Vec<ExperienceBatch>)> {
        let mut statistics = MoveStatistics::default();
        self.read_into(&mut statistics, true).map(|batches| (statistics, batches))
    }

    /// Returns the batches that it read. A damaged one is reported and passed over.
    pub(super) fn read_into(
        &self,
        statistics: &mut MoveStatistics,
        is_own: bool,
    ) -> Result<Vec<ExperienceBatch>> {
        for (id, played) in self.own_games()? {
            if is_own {
                statistics.set_own_game(&id, Some(played))
            } else {
                statistics.add(&played)
            }
        }
        let mut batches = load_batches(&self.0.join(BATCHES));
        // People put the batches that they share straight into a folder.
        if !is_own {
            batches.extend(load_batches(&self.0));
        }
        batches.iter().flat_map(|batch| &batch.games).for_each(|game| statistics.add(game));
        Ok(batches)
    }

    /// A line that is damaged, or of a newer format, is reported and passed over.
    fn own_games(&self) -> Result<BTreeMap<String, StoredGame>> {
        let path = self.0.join(JOURNAL);
        let mut games = BTreeMap::new();
        let text = match xqrl_games::text::read(&path) {
            Err(error) if error.kind() == io::ErrorKind::NotFound => String::new(),
            Err(error) => {
                return Err(ExperienceError::Unusable { path, reason: error.to_string() });
            }
            Ok(text) => text,
        };
        for (number, line) in (1..).zip(text.lines()).filter(|(_, line)| !line.trim().is_empty()) {
            match read_line(line) {
                Ok(Line { id, played: Some(played), .. }) => drop(games.insert(id, played)),
                Ok(Line { id, .. }) => drop(games.remove(&id)),
                Err(reason) => {
                    tracing::warn!("leaving out line {number} of {}: {reason}", path.display())
                }
            }
        }
        Ok(games)
    }

    pub(super) fn append(&self, id: &str, played: Option<&StoredGame>) -> Result<()> {
        let path = self.0.join(JOURNAL);
        let line = Line { format: FORMAT, id: id.to_owned(), played: played.cloned() };
        let write = |mut journal: Journal| journal.append(&line).and_then(|()| journal.sync());
        let written = Journal::open(&path, xqrl_run::IfLocked::Wait).and_then(write);
        written.map_err(|cause| ExperienceError::Write { path, cause })
    }

    /// One's own games as a batch. Imported ones are not passed on, since their terms are others'.
    pub fn export(&self, contributor: String, licence: String) -> Result<ExperienceBatch> {
        let games: BTreeSet<_> = self.own_games()?.into_values().collect();
        Ok(ExperienceBatch::new(contributor, licence, games.into_iter().collect()))
    }

    /// Keeps a batch, and says whether it is new.
    pub fn import(&self, batch: &ExperienceBatch) -> Result<bool> {
        let path = self.0.join(BATCHES).join(format!("{}.json", batch.digest));
        if ExperienceBatch::load(&path).is_ok() {
            return Ok(false);
        }
        let written = xqrl_run::write_atomically(&path, batch.to_json().as_bytes());
        written.map_err(|cause| ExperienceError::Write { path, cause: io::Error::other(cause) })?;
        Ok(true)
    }

    /// Moves the batch whose digest starts with `prefix` out of use, and says where to.
    pub fn revoke(&self, prefix: &str) -> Result<PathBuf> {
        let files = batch_files(&self.0.join(BATCHES));
        let names = files.iter().filter_map(|path| path.file_name()?.to_str());
        let is_meant = |name: &&str| !prefix.is_empty() && name.starts_with(&prefix.to_lowercase());
        let names: Vec<_> = names.filter(is_meant).collect();
        let [name] = names[..] else {
            let found = names.len();
            return Err(ExperienceError::Request(format!(
                "{found} batches have a digest that starts with `{prefix}`; `experience list` shows them"
            )));
        };
        let folder = self.0.join(REVOKED);
        let path = folder.join(name);
        let rename = |()| fs::rename(self.0.join(BATCHES).join(name), &path);
        let moved = fs::create_dir_all(folder).and_then(rename);
        moved.map_err(|cause| ExperienceError::Write { path: path.clone(), cause })?;
        Ok(path)
    }
}

fn batch_files(folder: &Path) -> BTreeSet<PathBuf> {
    let files = fs::read_dir(folder).into_iter().flatten().flatten().map(|file| file.path());
    files.filter(|path| path.extension().is_some_and(|end| end == "json")).collect()
}

fn load_batches(folder: &Path) -> Vec<ExperienceBatch> {
    let load = |path: &PathBuf| {
        ExperienceBatch::load(path).inspect_err(|error| tracing::warn!("{error}")).ok()
    };
    batch_files(folder).iter().filter_map(load).collect()
}

fn read_line(text: &str) -> Result<Line, String> {
    let line: Line = serde_json::from_str(text).map_err(|error| error.to_string())?;
    if line.format > FORMAT {
        return Err(xqrl_games::text::unknown_format(line.format, FORMAT));
    }
    line.played.iter().try_for_each(StoredGame::check).map(|()| line)
}
