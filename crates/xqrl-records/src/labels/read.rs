use std::fs::File;
use std::io::{self, BufReader};
use std::path::{Path, PathBuf};

use rayon::prelude::*;
use walkdir::WalkDir;
use xqrl_games::{Game, MoverValue, text};

use super::{LABEL_MOVES, Label};
use crate::source::{extension, is_twin};
use crate::{Fault, RecordsError, Skipped};

/// Lines that are parsed at once.
const ROUND: usize = 4096;
/// Fewer are, once they have this many bytes.
const ROUND_BYTES: usize = 16 << 20;
/// How every line that we write begins.
const OPENING: &[u8] = br#"{"format":"#;

/// A label whose position is possible and whose moves are legal.
pub struct CheckedLabel<G> {
    /// As it was written.
    pub label: Label,
    /// Its position, with its history.
    pub game: G,
    /// The slot of each of its moves; there is at least one.
    pub slots: Vec<u16>,
}

impl<G> CheckedLabel<G> {
    /// The position's value, where 1 is a win and -1 a loss.
    pub fn value(&self) -> MoverValue {
        MoverValue(2.0 * self.label.moves[0].win - 1.0)
    }
}

/// What some files of labels held.
#[derive(Debug, Default)]
pub struct LabelCount {
    /// Sound labels.
    pub labels: u64,
    /// Lines that were left out.
    pub damaged: u64,
    /// The first of those.
    pub first_damaged: Option<Skipped>,
}

impl LabelCount {
    /// What to warn of, if any lines were left out. With `strict`, that is an error.
    pub fn accept(&self, strict: bool) -> Result<Option<String>, RecordsError> {
        let Some(first) = &self.first_damaged else { return Ok(None) };
        if strict {
            let first = first.to_string();
            return Err(RecordsError::StrictLabels { count: self.damaged, first });
        }
        Ok(Some(format!("{} lines of labels were left out; the first is {first}", self.damaged)))
    }
}

/// Hands `visit` the labels of a file, or of the .jsonl files in a folder, in order.
/// A damaged line is counted and left out; a file without one sound line is an error, and so is
/// one with a [`text::LongLine`].
pub fn read_labels<G: Game, E: From<RecordsError>>(
    path: &Path,
    mut visit: impl FnMut(Vec<CheckedLabel<G>>) -> Result<(), E>,
) -> Result<LabelCount, E> {
    let mut count = LabelCount::default();
    for file in list(path)? {
        let unreadable = |cause| RecordsError::Source { path: file.clone(), cause };
        let refuse = |fault| RecordsError::Labels { path: file.clone(), fault };
        let reader = BufReader::new(File::open(&file).map_err(unreadable)?);
        let mut lines = (1..).zip(text::lines(reader));
        let before = count.labels;
        let mut foreign = None;
        loop {
            let mut round: Vec<(usize, _)> = Vec::new();
            let mut bytes = 0;
            while round.len() < ROUND
                && bytes < ROUND_BYTES
                && let Some((number, line)) = lines.next()
            {
                let line =
                    line.and_then(|line| line.map_err(io::Error::other)).map_err(unreadable)?;
                bytes += line.len();
                round.push((number, line));
            }
            if round.is_empty() {
                break;
            }
            let parsed: Vec<_> = round.par_iter().map(|(_, line)| parse::<G>(line)).collect();
            let mut labels = Vec::with_capacity(round.len());
            for ((number, line), label) in round.iter().zip(parsed) {
                match label {
                    Ok(label) => labels.extend(label),
                    Err(fault @ Fault::Unsupported(_)) => return Err(refuse(fault).into()),
                    Err(fault) => {
                        let fault = Fault::Malformed(format!("line {number}: {fault}"));
                        count.damaged += 1;
                        count.first_damaged.get_or_insert(Skipped::new(&file, None, &fault));
                        // A crash can tear the very first line.
                        if !is_torn(line.trim_ascii_end()) {
                            foreign.get_or_insert(fault);
                        }
                    }
                }
            }
            count.labels += labels.len() as u64;
            visit(labels)?;
        }
        if let Some(fault) = foreign.filter(|_| count.labels == before) {
            return Err(refuse(fault).into());
        }
    }
    Ok(count)
}

fn is_torn(line: &[u8]) -> bool {
    let is_cut_off =
        serde_json::from_slice::<serde_json::Value>(line).is_err_and(|error| error.is_eof());
    is_cut_off && line.iter().zip(OPENING).all(|(found, ours)| found == ours)
}

fn list(path: &Path) -> Result<Vec<PathBuf>, RecordsError> {
    let mut files = Vec::new();
    for entry in WalkDir::new(path).follow_links(true).sort_by_file_name() {
        let unreadable = |error: walkdir::Error| {
            let cause = error.into_io_error().unwrap_or_else(|| io::Error::other("a link loops"));
            RecordsError::Source { path: path.to_owned(), cause }
        };
        let entry = entry.map_err(unreadable)?;
        let looks_right = extension(entry.path()) == "jsonl" && !is_twin(entry.path());
        if entry.file_type().is_file() && (entry.depth() == 0 || looks_right) {
            files.push(entry.into_path());
        }
    }
    Ok(files)
}

/// `None` for a blank line.
fn parse<G: Game>(line: &[u8]) -> Result<Option<CheckedLabel<G>>, Fault> {
    #[derive(serde::Deserialize)]
    struct Version {
        format: u64,
    }
    if line.starts_with(b"\xFF\xFE") || line.starts_with(b"\xFE\xFF") {
        return Err(Fault::Unsupported("UTF-16".to_owned()));
    }
    let line = line.strip_prefix("\u{feff}".as_bytes()).unwrap_or(line).trim_ascii();
    if line.is_empty() {
        return Ok(None);
    }
    let malformed = |error: serde_json::Error| Fault::NotALabel(error.to_string());
    let Version { format } = serde_json::from_slice(line).map_err(malformed)?;
    if format > Label::FORMAT {
        return Err(Fault::Unsupported(format!("format {format}, of a newer xqrl,")));
    }
    let label: Label = serde_json::from_slice(line).map_err(malformed)?;
    if label.game != G::SPEC.name {
        return Err(Fault::Unsupported(format!("{} in place of {}", label.game, G::SPEC.name)));
    }
    let game = G::from_fen(&label.fen, G::Rules::default());
    let mut game = game.map_err(|error| Fault::Start(error.to_string()))?;
    if let Some(history) = &label.history {
        let refuse = |reason: String| Fault::NotALabel(format!("its history: {reason}"));
        let reached: G = history.replay(game.rules()).map_err(|error| refuse(error.to_string()))?;
        if reached.bare_fen() != game.bare_fen() {
            return Err(refuse(format!("it leads to {}", reached.bare_fen())));
        }
        game = reached;
    }
    if !(1..=LABEL_MOVES).contains(&label.moves.len()) {
        return Err(Fault::NotALabel(format!("it must rate 1 to {LABEL_MOVES} moves")));
    }
    let slots = label.moves.iter().map(|rated| {
        let slot = rated.text.parse().ok().and_then(|mv| game.slot_of(mv));
        match slot {
            Some(slot) if (0.0..=1.0).contains(&rated.win) => Ok(slot as u16),
            Some(_) => Err(Fault::NotALabel(format!("{} is no probability", rated.win))),
            None => Err(Fault::NotALabel(format!("{} is illegal in {}", rated.text, label.fen))),
        }
    });
    let slots = slots.collect::<Result<_, _>>()?;
    Ok(Some(CheckedLabel { label, game, slots }))
}
