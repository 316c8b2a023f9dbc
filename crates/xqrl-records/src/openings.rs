//! Where games start: at the lines of a file of openings, or some way into recorded games.

use std::collections::HashSet;
use std::path::Path;

use xqrl_games::{read_openings, text};

use crate::source::extension;
use crate::{Found, Record, Recorded, RecordsError, Source, position_key};

/// Bounds the memory that a huge collection takes.
const MOST_STARTS: usize = 100_000;

/// The starts that `path` names. From a folder or a file of records, they are the different
/// positions after `plies` plies; any other file is one for [`read_openings`] if it can be. None is over.
pub fn load_openings<G: Recorded>(
    path: &Path,
    rules: G::Rules,
    plies: usize,
) -> Result<Vec<G>, RecordsError> {
    load_openings_of(path, rules, plies, |_| true)
}

/// Whether openings from `path` are taken from records.
pub fn holds_records<G: Recorded>(path: &Path) -> bool {
    path.is_dir() || G::EXTENSIONS.contains(&&*extension(path))
}

/// As [`load_openings`], but of records only from those that are wanted.
pub fn load_openings_of<G: Recorded>(
    path: &Path,
    rules: G::Rules,
    plies: usize,
    is_wanted: impl Fn(&Record<G>) -> bool + Sync,
) -> Result<Vec<G>, RecordsError> {
    if !holds_records::<G>(path) {
        return Ok(
            read_openings(path, rules).or_else(|error| pasted(path, rules, plies).ok_or(error))?
        );
    }
    let mut starts = Vec::new();
    let mut seen = HashSet::new();
    let mut has_wanted = false;
    let listing = Source { paths: vec![path.to_owned()], ..Source::default() }.list::<G>()?;
    let summary = listing.scan(&|_| true, |games: &[Found<'_, G>]| {
        for Found { record, .. } in games.iter().filter(|found| is_wanted(&found.record)) {
            has_wanted = true;
            let Some(moves) = record.moves().get(..plies) else { continue };
            let mut game = record.start(rules);
            moves.iter().for_each(|&mv| game.play(mv));
            let has_room = starts.len() < MOST_STARTS;
            if has_room && game.outcome().is_none() && seen.insert(position_key(&game)) {
                starts.push(game);
            }
        }
        Ok::<_, RecordsError>(())
    })?;
    if starts.is_empty() {
        let path = path.display();
        let fault = if has_wanted {
            format!("goes on after {plies} plies")
        } else {
            "is of the kind asked for".to_owned()
        };
        let reason = format!("none in {path} {fault}; found {summary}");
        return Err(RecordsError::NoGames(reason));
    }
    Ok(starts)
}

/// The starts in a file that is no list of positions, if it is all good records. A game that is
/// shorter than `plies` is an opening as it stands.
fn pasted<G: Recorded>(path: &Path, rules: G::Rules, plies: usize) -> Option<Vec<G>> {
    let bytes = text::read_bytes(path).ok()?;
    let start = |record: Result<Record<G>, _>| {
        let record = record.ok()?;
        let mut game = record.start(rules);
        record.moves().iter().take(plies).for_each(|&mv| game.play(mv));
        game.outcome().is_none().then_some(game)
    };
    G::read_records_under(&bytes, rules, Default::default()).into_iter().map(start).collect()
}
