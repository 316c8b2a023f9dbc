//! The cache file: the positions, a table of the games, a JSON trailer, and the trailer's length.
//!
//! A cache of another format, for other files, or with a wrong checksum is simply built again.

use std::fs::{self, File};
use std::hash::Hash;
use std::io::{self, BufWriter, Write};
use std::path::{Path, PathBuf};

use bytemuck::{Pod, Zeroable};
use memmap2::Mmap;
use rayon::prelude::*;
use serde::{Deserialize, Serialize};
use xqrl_games::Game;
use xqrl_run::{FileLock, IfLocked};
use xxhash_rust::xxh3::{Xxh3, xxh3_64};

use crate::{
    Example, Found, GameResult, Listing, Recorded, RecordsError, Source, Summary, Watcher,
};

/// To be raised when the layout changes, or any reader reads a file differently.
const FORMAT: u64 = 3;

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub(super) struct GameEntry {
    pub first_position: u64,
    pub split_key: u64,
    pub plies: u32,
    pub result: u8,
    pub first_mover: u8,
    /// Nonzero once two copies have disagreed on the result.
    is_disputed: u8,
    /// A bit for each side whose moves are not to be learned from.
    left_out: u8,
}

impl GameEntry {
    /// The plies to learn from.
    pub fn wanted_plies(&self) -> std::iter::StepBy<std::ops::Range<u32>> {
        let is_wanted = |ply: u8| self.left_out >> ((self.first_mover + ply) % 2) & 1 == 0;
        match [0, 1].map(is_wanted) {
            [true, true] => (0..self.plies).step_by(1),
            [true, false] => (0..self.plies).step_by(2),
            [false, true] => (1..self.plies).step_by(2),
            [false, false] => (0..0).step_by(1),
        }
    }

    /// A copy may know a result that the others lack; copies that disagree leave none.
    fn merge_result(&mut self, other: GameResult) {
        let unknown = GameResult::Unknown.code();
        if other == GameResult::Unknown || self.is_disputed != 0 {
            return;
        }
        if self.result == unknown || self.result == other.code() {
            self.result = other.code();
        } else {
            self.result = unknown;
            self.is_disputed = 1;
        }
    }
}

#[derive(Serialize, Deserialize)]
struct Trailer {
    format: u64,
    /// Of the files' names, sizes and times.
    fingerprint: u64,
    /// Of the positions and the table.
    checksum: u64,
    /// The same without the histories, which follow from the rest. Runs store it, so it must not
    /// change with the format.
    digest: u64,
    table_start: usize,
    summary: Summary,
}

pub(super) struct Cache {
    bytes: Mmap,
    trailer: Trailer,
}

/// Each source has a file of its own, so that one folder can serve several.
pub(super) fn path<G: Game>(source: &Source, folder: &Path) -> PathBuf {
    let mut hasher = Xxh3::new();
    (G::SPEC.name, &source.paths, &source.manifest, source.shallow, &source.player)
        .hash(&mut hasher);
    folder.join(format!("{:016x}.corpus", hasher.digest()))
}

fn fingerprint(listing: &Listing) -> u64 {
    let mut hasher = Xxh3::new();
    listing.files.iter().for_each(|file| (&file.path, file.bytes, file.modified).hash(&mut hasher));
    listing.ranks.hash(&mut hasher);
    listing.skipped.iter().for_each(|skipped| skipped.file.hash(&mut hasher));
    hasher.digest()
}

fn position_bytes<G: Game>() -> usize {
    size_of::<G::Sample>() + size_of::<u16>()
}

impl Cache {
    pub fn open(path: &Path, listing: &Listing) -> Option<Cache> {
        let bytes = map(&File::open(path).ok()?).ok()?;
        let (rest, length) = bytes.split_last_chunk()?;
        let body_end = rest.len().checked_sub(u64::from_le_bytes(*length).try_into().ok()?)?;
        let (body, trailer) = rest.split_at(body_end);
        let trailer: Trailer = serde_json::from_slice(trailer).ok()?;
        let table_bytes = (trailer.summary.distinct as usize).checked_mul(size_of::<GameEntry>())?;
        let is_current = (trailer.format, trailer.fingerprint) == (FORMAT, fingerprint(listing))
            && trailer.table_start.checked_add(table_bytes) == Some(body.len())
            && trailer.checksum == xxh3_64(body);
        is_current.then_some(Cache { bytes, trailer })
    }

    pub fn build<G: Recorded>(
        path: &Path,
        listing: &Listing,
        player: Option<&str>,
        watcher: Watcher<'_>,
    ) -> Result<Cache, RecordsError> {
        let failed = |cause| RecordsError::Cache { path: path.to_owned(), cause };
        // Processes that share a cache take turns, and write over what a killed one left.
        let partial = path.with_extension("partial");
        path.parent().map(fs::create_dir_all).transpose().map_err(failed)?;
        let lock_path = path.with_extension("lock");
        let file = File::create(&lock_path).map_err(failed)?;
        let lock = FileLock::take(&file, &lock_path, IfLocked::Wait).map_err(failed)?;
        let write = || {
            let mut writer = CacheWriter::new(&partial).map_err(failed)?;
            let summary = listing.scan(watcher, |games: &[Found<'_, G>]| {
                writer.add(games, player).map_err(failed)
            })?;
            summary.accept(false)?;
            let cache = writer.finish(fingerprint(listing), summary).map_err(failed)?;
            lock.check().and_then(|()| fs::rename(&partial, path)).map_err(failed)?;
            Ok(cache)
        };
        write().inspect_err(|_| drop(fs::remove_file(&partial)))
    }

    pub fn summary(&self) -> &Summary {
        &self.trailer.summary
    }

    pub fn digest(&self) -> u64 {
        self.trailer.digest
    }

    pub fn games(&self) -> impl Iterator<Item = GameEntry> {
        (0..self.trailer.summary.distinct as usize).map(|number| self.game(number))
    }

    pub fn game(&self, number: usize) -> GameEntry {
        self.read(self.trailer.table_start + number * size_of::<GameEntry>())
    }

    pub fn position<G: Game>(&self, number: u64) -> (G::Sample, u16) {
        let start = number as usize * position_bytes::<G>();
        (self.read(start), self.read(start + size_of::<G::Sample>()))
    }

    fn read<T: Pod>(&self, start: usize) -> T {
        bytemuck::pod_read_unaligned(&self.bytes[start..start + size_of::<T>()])
    }
}

#[expect(unsafe_code, reason = "a corpus can be larger than memory")]
fn map(file: &File) -> io::Result<Mmap> {
    // SAFETY: a cache is never changed once written; a new one takes its name by a rename.
    unsafe { Mmap::map(file) }
}

struct CacheWriter {
    file: BufWriter<File>,
    checksum: Xxh3,
    digest: Xxh3,
    games: Vec<GameEntry>,
    positions: u64,
    bytes: usize,
}

impl CacheWriter {
    fn new(path: &Path) -> io::Result<CacheWriter> {
        let file = File::options().read(true).write(true).create(true).truncate(true).open(path)?;
        Ok(CacheWriter {
            file: BufWriter::new(file),
            checksum: Xxh3::new(),
            digest: Xxh3::new(),
            games: Vec::new(),
            positions: 0,
            bytes: 0,
        })
    }

    fn add<G: Game>(&mut self, games: &[Found<'_, G>], player: Option<&str>) -> io::Result<()> {
        let new = games.par_iter().filter(|found| found.is_new);
        for (mut entry, examples) in new.map(pack).collect::<Vec<_>>() {
            entry.first_position = self.positions;
            entry.left_out = if player.is_some() { 0b11 } else { 0 };
            self.positions += u64::from(entry.plies);
            self.games.push(entry);
            for Example { sample, slot, .. } in examples {
                self.digest.update(G::position_bytes(&sample));
                self.digest.update(&slot.to_ne_bytes());
                self.write(bytemuck::bytes_of(&sample))?;
                self.write(&slot.to_ne_bytes())?;
            }
        }
        for found in games {
            if let Some(number) = found.number {
                self.games[number].merge_result(found.record.result);
                // Any copy may be the one that names the players.
                let [first, second] =
                    player.map(|name| found.record.sides_of(name)).unwrap_or_default();
                self.games[number].left_out &= !(u8::from(first) | u8::from(second) << 1);
            }
        }
        Ok(())
    }

    fn write(&mut self, bytes: &[u8]) -> io::Result<()> {
        self.checksum.update(bytes);
        self.bytes += bytes.len();
        self.file.write_all(bytes)
    }

    fn finish(mut self, fingerprint: u64, summary: Summary) -> io::Result<Cache> {
        let table_start = self.bytes;
        let games = std::mem::take(&mut self.games);
        self.digest.update(bytemuck::cast_slice(&games));
        self.write(bytemuck::cast_slice(&games))?;
        let checksum = self.checksum.digest();
        let digest = self.digest.digest();
        let trailer =
            Trailer { format: FORMAT, fingerprint, checksum, digest, table_start, summary };
        let json = serde_json::to_vec(&trailer)?;
        self.file.write_all(&json)?;
        self.file.write_all(&(json.len() as u64).to_le_bytes())?;
        Ok(Cache { bytes: map(&self.file.into_inner()?)?, trailer })
    }
}

fn pack<G: Game>(found: &Found<'_, G>) -> (GameEntry, Vec<Example<G::Sample>>) {
    let record = &found.record;
    let plies = record.moves.len() as u32;
    let first_mover = record.start(G::Rules::default()).side_to_move().index() as u8;
    let entry =
        GameEntry { split_key: record.split_key(), plies, first_mover, ..Zeroable::zeroed() };
    (entry, record.examples())
}
