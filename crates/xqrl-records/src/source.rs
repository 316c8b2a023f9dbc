//! Which files to read.

use std::collections::{BTreeMap, HashSet};
use std::path::{Path, PathBuf};
use std::time::SystemTime;
use std::{fs, io};

use walkdir::WalkDir;
use xqrl_games::xiangqi::BoardRanks;

use crate::{Fault, Recorded, RecordsError, Skipped};

/// Files with these extensions may be records, and are no fault if they are not.
const GENERAL_EXTENSIONS: [&str; 5] = ["txt", "htm", "html", "xml", "jsonl"];

/// Where records are.
#[derive(Clone, Debug, Default)]
pub struct Source {
    /// Folders, record files, or manifests.
    pub paths: Vec<PathBuf>,
    /// A file that names a folder or a record file on each line.
    pub manifest: Option<PathBuf>,
    /// Whether to leave out the folders within a folder.
    pub shallow: bool,
    /// If given, a corpus learns only from the moves of the player with this name.
    pub player: Option<String>,
    /// Those of a game that is legal with either count.
    pub ranks: BoardRanks,
}

/// The files of a [`Source`], in a fixed order and each once.
#[derive(Debug, Default)]
pub struct Listing {
    pub(crate) files: Vec<RecordFile>,
    /// What was named or found, but cannot be looked at.
    pub(crate) skipped: Vec<Skipped>,
    /// Files of other kinds, counted by extension.
    pub(crate) ignored: BTreeMap<String, u64>,
    pub(crate) ranks: BoardRanks,
    /// Every real path so far: links can lead to a file twice, or back to a folder.
    seen: HashSet<PathBuf>,
}

#[derive(Debug)]
pub(crate) struct RecordFile {
    pub path: PathBuf,
    pub bytes: u64,
    pub modified: Option<SystemTime>,
    /// False if it was only found in a folder, under an extension that any file may have.
    pub must_be_record: bool,
}

impl Source {
    /// Whether it names nothing to read.
    pub fn is_empty(&self) -> bool {
        self.paths.is_empty() && self.manifest.is_none()
    }

    /// Looks for the files. A path of the source itself must exist; a line of a manifest that
    /// does not is listed as skipped.
    pub fn list<G: Recorded>(&self) -> Result<Listing, RecordsError> {
        if self.is_empty() {
            return Err(RecordsError::Unnamed);
        }
        let unreadable = |path: &Path, cause| RecordsError::Source { path: path.to_owned(), cause };
        let listed_in = |path| read_manifest(path, usize::MAX).map_err(|io| unreadable(path, io));
        let mut roots = Vec::new();
        for path in &self.paths {
            let metadata = fs::metadata(path).map_err(|cause| unreadable(path, cause))?;
            let may_be_manifest = metadata.is_file() && !G::EXTENSIONS.contains(&&*extension(path));
            let listed = may_be_manifest.then(|| read_manifest(path, 10).ok()).flatten();
            if listed.is_some_and(|first_lines| first_lines.iter().any(|path| path.exists())) {
                roots.extend(listed_in(path)?);
            } else {
                roots.push(path.clone());
            }
        }
        if let Some(path) = &self.manifest {
            roots.extend(listed_in(path)?);
        }
        let mut listing = Listing { ranks: self.ranks, ..Listing::default() };
        for root in &roots {
            listing.add::<G>(root, self.shallow);
        }
        listing.seen = HashSet::new();
        Ok(listing)
    }
}

impl Listing {
    /// The number of files to read.
    pub fn file_count(&self) -> usize {
        self.files.len()
    }

    fn add<G: Recorded>(&mut self, root: &Path, shallow: bool) {
        let depth = if shallow { 1 } else { usize::MAX };
        let walk = WalkDir::new(root).follow_links(true).max_depth(depth).sort_by_file_name();
        let mut walk = walk.into_iter();
        let mut real_folders = Vec::<PathBuf>::new();
        while let Some(entry) = walk.next() {
            let entry = match entry {
                Ok(entry) => entry,
                Err(error) => {
                    // A link loop has no I/O error, and leads to nothing new.
                    if let Some(cause) = error.io_error() {
                        self.skip(error.path().unwrap_or(root), cause);
                    }
                    continue;
                }
            };
            real_folders.truncate(entry.depth());
            let real = match real_folders.last() {
                Some(folder) if !entry.path_is_symlink() => folder.join(entry.file_name()),
                _ => entry.path().canonicalize().unwrap_or_else(|_| entry.path().to_owned()),
            };
            let is_entered = entry.file_type().is_dir() && entry.depth() < depth;
            if is_entered {
                real_folders.push(real.clone());
            } else if entry.file_type().is_dir() {
                continue;
            }
            match (self.seen.insert(real), is_entered) {
                (false, true) => walk.skip_current_dir(),
                (true, false) => self.add_file::<G>(entry.path(), entry.depth() == 0),
                _ => {}
            }
        }
    }

    fn add_file<G: Recorded>(&mut self, path: &Path, is_named: bool) {
        let extension = extension(path);
        let must_be_record = is_named || (G::EXTENSIONS.contains(&&*extension) && !is_twin(path));
        if !must_be_record && !GENERAL_EXTENSIONS.contains(&&*extension) {
            *self.ignored.entry(extension).or_default() += 1;
            return;
        }
        match fs::metadata(path) {
            Ok(metadata) if metadata.is_file() => self.files.push(RecordFile {
                path: path.to_owned(),
                bytes: metadata.len(),
                modified: metadata.modified().ok(),
                must_be_record,
            }),
            // Reading a pipe or a device might never end.
            Ok(_) => self.skip(path, &io::Error::other("it is not a regular file")),
            Err(cause) => self.skip(path, &cause),
        }
    }

    fn skip(&mut self, path: &Path, cause: &io::Error) {
        self.skipped.push(Skipped::new(path, None, &Fault::Unreadable(cause.to_string())));
    }
}

/// macOS leaves such a twin beside every file that it copies to a foreign disk.
pub(crate) fn is_twin(path: &Path) -> bool {
    path.file_name().is_some_and(|name| name.as_encoded_bytes().starts_with(b"._"))
}

pub(crate) fn extension(path: &Path) -> String {
    path.extension().unwrap_or_default().to_string_lossy().to_lowercase()
}

fn read_manifest(path: &Path, most: usize) -> io::Result<Vec<PathBuf>> {
    let bytes = xqrl_games::text::read_bytes(path)?;
    let folder = path.parent().unwrap_or(Path::new(""));
    let lines = crate::encoding::decode(&bytes);
    let lines =
        lines.lines().map(str::trim).filter(|line| !line.is_empty() && !line.starts_with('#'));
    Ok(lines.take(most).map(|line| resolve(line, folder)).collect())
}

/// A line's path: beside the manifest, or else from the working directory. File names can hold
/// `#` and `\`, so each counts as a comment or a separator only if the line as it is names nothing.
fn resolve(line: &str, folder: &Path) -> PathBuf {
    let comment = line.match_indices('#').rev().find(|(at, _)| line[..*at].ends_with([' ', '\t']));
    let bare = comment.map_or(line, |(at, _)| &line[..at]).trim().trim_matches(['"', '\'']);
    let spellings = [line.to_owned(), bare.to_owned(), bare.replace('\\', "/")];
    let mut places = spellings.iter().flat_map(|name| [folder.join(name), PathBuf::from(name)]);
    places.find(|place| place.exists()).unwrap_or_else(|| folder.join(bare))
}
