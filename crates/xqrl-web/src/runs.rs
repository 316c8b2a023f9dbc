//! The run folders, which are only read: no lock is taken, so training never notices.

use std::cmp::Reverse;
use std::fs::{self, File};
use std::hash::{DefaultHasher, Hasher};
use std::io::{self, Read, Seek, SeekFrom};
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use xqrl_games::GameName;
use xqrl_net::{Checkpoint, Progress};
use xqrl_run::{Entry, RunFolder};

use crate::error::{ApiError, ApiResult};

/// Deep enough for the archive of a run in a folder of runs.
const DEPTH: usize = 3;
/// The most of a file that one answer has.
const PAGE_BYTES: u64 = 256 << 10;
const LOG_BYTES: u64 = 32 << 10;
/// A cursor remembers this much of what came before it, to tell a file that was written anew.
const MARK_BYTES: u64 = 256;

/// Those under a folder, if the server was given one.
#[derive(Clone)]
pub(crate) struct Runs(pub Option<PathBuf>);

#[derive(Serialize)]
pub(crate) struct Run {
    pub id: String,
    pub game: GameName,
    /// The algorithm, and the key that numbers its rows.
    kind: String,
    pub counter: String,
    pub freestyle: bool,
    /// Tells it from another run that is later in the same folder.
    identity: String,
    #[serde(skip)]
    pub folder: RunFolder,
}

impl Runs {
    /// Newest first.
    pub fn list(&self) -> Vec<Run> {
        let mut runs = Vec::new();
        self.0.iter().for_each(|root| collect(root, ".", DEPTH, &mut runs));
        runs.sort_by_cached_key(|run| {
            Reverse(run.folder.path(&Entry::Last).metadata().and_then(|file| file.modified()).ok())
        });
        runs
    }

    pub fn find(&self, id: &str) -> ApiResult<Run> {
        let run = self.list().into_iter().find(|run| run.id == id);
        run.ok_or_else(|| ApiError::missing(format!("run `{id}`")))
    }
}

/// Links are not followed, so that nothing outside the folder is reached.
fn collect(path: &Path, id: &str, depth: usize, runs: &mut Vec<Run>) {
    runs.extend(Run::at(path, id));
    let entries = fs::read_dir(path).into_iter().flatten().flatten().filter(|_| depth > 0);
    for folder in entries.filter(|entry| entry.file_type().is_ok_and(|kind| kind.is_dir())) {
        let id = format!("{id}/{}", folder.file_name().to_string_lossy());
        collect(&folder.path(), id.strip_prefix("./").unwrap_or(&id), depth - 1, runs);
    }
}

impl Run {
    fn at(path: &Path, id: &str) -> Option<Run> {
        let folder = RunFolder::new(path);
        let read = |entry| {
            let (progress, state) = Checkpoint::load_summary(&folder.path(&entry)).ok()?;
            Some((progress, state?))
        };
        let (Progress { kind, counter, .. }, state) =
            read(Entry::Last).or_else(|| read(Entry::Best))?;
        let game = GameName::deserialize(&state["settings"]["game"]).ok()?;
        let freestyle = state["settings"]["freestyle"] == true;
        let run = Run {
            id: id.to_owned(),
            game,
            kind,
            counter,
            freestyle,
            identity: String::new(),
            folder,
        };
        // The first row has the time in it.
        let start = run.read(&Entry::Metrics, 0, LOG_BYTES).unwrap_or_default();
        let first_row = start.split_inclusive(|&byte| byte == b'\n').next().unwrap_or_default();
        Some(Run { identity: digest(first_row), ..run })
    }

    /// The whole rows after `cursor`, or from the start if the file is no longer the cursor's.
    pub fn metrics(&self, cursor: Option<&str>) -> ApiResult<String> {
        let offset = cursor.and_then(|cursor| self.offset_of(cursor));
        let (page, more) = self.whole_rows(offset.unwrap_or(0))?;
        let rows: Vec<_> = objects(&page).map(|row| row.to_string()).collect();
        let cursor = self.cursor_at(offset.unwrap_or(0) + page.len() as u64)?;
        let (rows, reset) = (rows.join(","), offset.is_none());
        Ok(format!(r#"{{"rows":[{rows}],"cursor":"{cursor}","reset":{reset},"more":{more}}}"#))
    }

    /// A page of the metrics that ends with a line, and whether more may follow.
    pub fn whole_rows(&self, offset: u64) -> ApiResult<(Vec<u8>, bool)> {
        let mut page = self.read(&Entry::Metrics, offset, PAGE_BYTES)?;
        let is_full = page.len() as u64 == PAGE_BYTES;
        // A line that fills a page is no row, and must not hold up those after it.
        let without_end = if is_full { page.len() } else { 0 };
        page.truncate(
            page.iter().rposition(|&byte| byte == b'\n').map_or(without_end, |end| end + 1),
        );
        Ok((page, is_full))
    }

    /// Where a cursor stands, if the file is still its own.
    pub fn offset_of(&self, cursor: &str) -> Option<u64> {
        let offset = cursor.split('-').next()?.parse().ok()?;
        (self.cursor_at(offset).ok()? == cursor).then_some(offset)
    }

    pub fn cursor_at(&self, offset: u64) -> ApiResult<String> {
        let length = offset.min(MARK_BYTES);
        Ok(format!("{offset}-{}", digest(&self.read(&Entry::Metrics, offset - length, length)?)))
    }

    pub fn log(&self) -> ApiResult {
        let length = self.folder.path(&Entry::Log).metadata().map_or(0, |file| file.len());
        let start = length.saturating_sub(LOG_BYTES);
        let tail = self.read(&Entry::Log, start, LOG_BYTES)?;
        let text = String::from_utf8_lossy(&tail);
        let whole_lines =
            text.split_once('\n').filter(|_| start > 0).map_or(&*text, |(_, rest)| rest);
        Ok(json!({"text": whole_lines}))
    }

    pub fn games(&self) -> ApiResult {
        Ok(json!({"games": Vec::from_iter(objects(&self.read(&Entry::Games, 0, PAGE_BYTES)?))}))
    }

    /// A file that is not there yet is empty.
    fn read(&self, entry: &Entry, start: u64, most: u64) -> ApiResult<Vec<u8>> {
        let path = self.folder.path(entry);
        let mut bytes = Vec::new();
        let read = File::open(&path).and_then(|mut file| {
            file.seek(SeekFrom::Start(start.min(file.metadata()?.len())))?;
            file.take(most).read_to_end(&mut bytes)
        });
        match read {
            Err(cause) if cause.kind() != io::ErrorKind::NotFound => {
                Err(ApiError::failed("read the run", format!("{}: {cause}", path.display())))
            }
            _ => Ok(bytes),
        }
    }
}

fn digest(bytes: &[u8]) -> String {
    let mut hasher = DefaultHasher::new();
    hasher.write(bytes);
    format!("{:x}", hasher.finish())
}

/// The lines that are JSON objects.
fn objects(bytes: &[u8]) -> impl Iterator<Item = Value> {
    let lines = bytes.split(|&byte| byte == b'\n');
    lines.filter_map(|line| serde_json::from_slice(line).ok()).filter(Value::is_object)
}
