//! Reading many files in parallel, in a fixed order and in bounded memory.

use std::collections::{BTreeMap, HashMap};
use std::path::Path;
use std::{fmt, fs};

use rayon::prelude::*;
use serde::{Deserialize, Serialize};
use xqrl_games::Game;
use xqrl_games::xiangqi::BoardRanks;

use crate::source::{RecordFile, extension};
use crate::{Fault, Listing, Record, Recorded, RecordsError, limits};

/// The most files and bytes that are read at once, and the most games that are handed on.
const ROUND_FILES: usize = 1024;
const ROUND_BYTES: u64 = 8 << 20;
const ROUND_GAMES: usize = 2048;

/// Hears how many more files have been read, and answers whether to go on.
pub type Watcher<'a> = &'a dyn Fn(u64) -> bool;

/// A game, and where it was found.
pub struct Found<'a, G: Game> {
    /// Its file.
    pub file: &'a Path,
    /// The game. It may have no moves.
    pub record: Record<G>,
    /// Its number among the distinct games that have moves; copies share one.
    pub number: Option<usize>,
    /// Whether it has moves, and no earlier game has the same.
    pub is_new: bool,
}

/// A file or a game that was left out.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Skipped {
    /// The file.
    pub file: String,
    /// The game's place, from 1, in a file of several.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub game: Option<usize>,
    /// The faulty ply, from 1.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub ply: Option<usize>,
    /// The faulty move, as written.
    #[serde(default, rename = "move", skip_serializing_if = "Option::is_none")]
    pub text: Option<String>,
    /// What is wrong.
    pub reason: String,
}

impl Skipped {
    /// Whether it is a sound record of a position alone.
    pub fn has_no_moves(&self) -> bool {
        self.reason == Fault::NoMoves.to_string()
    }

    pub(crate) fn new(file: &Path, game: Option<usize>, fault: &Fault) -> Skipped {
        let (ply, text) = fault.faulty_move().map(|(ply, text)| (ply, text.to_owned())).unzip();
        Skipped { file: file.display().to_string(), game, ply, text, reason: fault.to_string() }
    }
}

impl fmt::Display for Skipped {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let game = self.game.map(|game| format!(", game {game}")).unwrap_or_default();
        write!(f, "{}{game}: {}", self.file, self.reason)
    }
}

/// What a collection holds.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Summary {
    /// Record files, good or bad.
    pub files: u64,
    /// Games that have moves and replay, copies included.
    pub games: u64,
    /// Those that differ in their start or their moves.
    pub distinct: u64,
    /// The plies of `games`.
    pub plies: u64,
    /// Files that are not records, counted by extension.
    pub ignored: BTreeMap<String, u64>,
    /// Everything else that was left out.
    pub skipped: Vec<Skipped>,
}

impl Summary {
    /// Fails if there is no game, or with `strict` if anything was skipped.
    pub fn accept(&self, strict: bool) -> Result<(), RecordsError> {
        let first = self.skipped.first().map(ToString::to_string);
        match first {
            _ if self.games == 0 => {
                let example = first.map(|first| format!("; the first is {first}"));
                Err(RecordsError::NoGames(format!("found {self}{}", example.unwrap_or_default())))
            }
            Some(first) if strict => Err(RecordsError::Strict { count: self.skipped.len(), first }),
            _ => Ok(()),
        }
    }
}

impl fmt::Display for Summary {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Summary { files, games, distinct, plies, ignored, skipped } = self;
        write!(f, "{files} record files with {games} games ({distinct} distinct, {plies} plies)")?;
        if !ignored.is_empty() {
            let kinds = ignored.iter().map(|(extension, files)| match extension.as_str() {
                "" => format!("{files} without an extension"),
                _ => format!("{files} .{extension}"),
            });
            write!(f, ", other files ({})", kinds.take(12).collect::<Vec<_>>().join(", "))?;
        }
        write!(f, ", {} skipped", skipped.len())
    }
}

impl Listing {
    /// Reads every file, and hands `visit` the games in order, some hundreds at a time.
    pub fn scan<G: Recorded, E: From<RecordsError>>(
        &self,
        watcher: Watcher<'_>,
        mut visit: impl FnMut(&[Found<'_, G>]) -> Result<(), E>,
    ) -> Result<Summary, E> {
        let ignored = self.ignored.clone();
        let skipped = self.skipped.clone();
        let summary = Summary { ignored, skipped, ..Summary::default() };
        let mut tally = Tally { summary, numbers: HashMap::new() };
        let mut rest = self.files.as_slice();
        while !rest.is_empty() {
            let round = rest.split_off(..round_length(rest)).expect("a round is within the rest");
            let contents: Vec<_> =
                round.par_iter().map(|file| read_file::<G>(file, self.ranks)).collect();
            let mut found = Vec::new();
            for (file, games) in round.iter().zip(contents) {
                tally.add_file(file, games, &mut found);
            }
            for games in found.chunks(ROUND_GAMES) {
                visit(games)?;
            }
            if !watcher(round.len() as u64) {
                return Err(RecordsError::Stopped.into());
            }
        }
        Ok(tally.summary)
    }
}

fn round_length(files: &[RecordFile]) -> usize {
    let mut bytes = 0;
    let has_room = |file: &&RecordFile| {
        let before = bytes;
        bytes += file.bytes;
        before < ROUND_BYTES
    };
    files.iter().take(ROUND_FILES).take_while(has_room).count()
}

/// A file's games, each with its identity.
type Games<G> = Vec<Result<(Record<G>, u128), Fault>>;

fn read_file<G: Recorded>(file: &RecordFile, ranks: BoardRanks) -> Games<G> {
    if file.bytes > limits::FILE_BYTES {
        return vec![Err(Fault::TooLarge)];
    }
    let identified = |record: Record<G>| {
        let identity = record.identity();
        (record, identity)
    };
    match fs::read(&file.path) {
        Ok(bytes) => G::read_records_under(&bytes, Default::default(), ranks)
            .into_iter()
            .map(|game| game.map(identified))
            .collect(),
        Err(cause) => vec![Err(Fault::Unreadable(cause.to_string()))],
    }
}

struct Tally {
    summary: Summary,
    numbers: HashMap<u128, usize>,
}

impl Tally {
    fn add_file<'a, G: Game>(
        &mut self,
        file: &'a RecordFile,
        games: Games<G>,
        found: &mut Vec<Found<'a, G>>,
    ) {
        let Tally { summary, numbers } = self;
        if !file.must_be_record && matches!(games[..], [Err(Fault::NotARecord)]) {
            *summary.ignored.entry(extension(&file.path)).or_default() += 1;
            return;
        }
        summary.files += 1;
        let file = file.path.as_path();
        let has_several = games.len() > 1;
        for (index, game) in games.into_iter().enumerate() {
            let skip = |fault| Skipped::new(file, has_several.then_some(index + 1), &fault);
            match game {
                Err(fault) => summary.skipped.push(skip(fault)),
                Ok((record, _)) if record.moves.is_empty() => {
                    summary.skipped.push(skip(Fault::NoMoves));
                    found.push(Found { file, record, number: None, is_new: false });
                }
                Ok((record, identity)) => {
                    let unused = numbers.len();
                    let number = *numbers.entry(identity).or_insert(unused);
                    summary.games += 1;
                    summary.distinct = numbers.len() as u64;
                    summary.plies += record.moves.len() as u64;
                    let is_new = number == unused;
                    found.push(Found { file, record, number: Some(number), is_new });
                }
            }
        }
    }
}
