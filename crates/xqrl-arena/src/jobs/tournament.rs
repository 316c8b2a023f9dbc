//! Matches and round robins among named players, with their games kept or saved.

use std::fs::File;
use std::io::Write;
use std::ops::ControlFlow;
use std::path::{Path, PathBuf};

use itertools::izip;
use xqrl_games::{Game, Side};
use xqrl_records::{Record, Recorded};

use super::{JobError, Result, StartProgress};
use crate::{
    Contestant, Finished, Forfeits, Match, MatchOptions, MatchResult, Openings, Placement, Rating,
    Searchable, Sprt, rate,
};

/// A player in a [`Tournament`].
pub struct Entrant<G> {
    /// Its name in records and in the log.
    pub name: String,
    /// The player.
    pub contestant: Contestant<G>,
}

/// Names, ratings and forfeits, the strongest first.
type Standings = Vec<(String, Rating, Forfeits)>;

/// Players that meet under the same conditions: every match has the same openings and seed.
pub struct Tournament<G: Game> {
    entrants: Vec<Entrant<G>>,
    openings: Openings<G>,
    options: MatchOptions,
    log: GameLog<G>,
}

impl<G: Searchable> Tournament<G> {
    /// Opens `save`, a file to add each game to in the game's usual format.
    pub fn new(
        entrants: Vec<Entrant<G>>,
        openings: Openings<G>,
        options: MatchOptions,
        save: Option<&Path>,
    ) -> Result<Tournament<G>> {
        if openings.random_plies == 0 && options.games as usize > 2 * openings.starts.len() {
            tracing::warn!(
                "the openings will be played again; if neither player has chance, so will the games, and the interval is too narrow"
            );
        }
        let open = |path: &Path| {
            let file = File::options().create(true).append(true).open(path);
            file.map(|file| (path.to_owned(), file)).map_err(JobError::writing(path))
        };
        let log = GameLog { file: save.map(open).transpose()?, records: None };
        Ok(Tournament { entrants, openings, options, log })
    }

    /// Keeps the games from now on, for [`Tournament::into_records`].
    pub fn keep_records(&mut self) {
        self.log.records.get_or_insert_default();
    }

    /// Plays the first entrant against the second, until `sprt` has a verdict if one is given.
    ///
    /// # Panics
    /// If there are fewer than two entrants.
    pub fn play_match(
        &mut self,
        sprt: Option<Sprt>,
        progress: StartProgress<'_>,
    ) -> Result<MatchResult> {
        self.play([0, 1], sprt, progress)
    }

    /// Plays every entrant against every other, and returns their names and ratings, the
    /// strongest first. The first entrant is rated 0. If cancelled, it rates those that have played.
    pub fn round_robin(&mut self, progress: StartProgress<'_>) -> Result<Standings> {
        let mut results = Vec::new();
        let mut forfeits = vec![Forfeits::default(); self.entrants.len()];
        for (a, b) in (0..self.entrants.len()).flat_map(|a| (0..a).map(move |b| (a, b))) {
            let MatchResult { score, forfeits: Forfeits { wins, losses }, .. } =
                self.play([a, b], None, progress)?;
            for (player, wins, losses) in [(a, wins, losses), (b, losses, wins)] {
                forfeits[player].wins += wins;
                forfeits[player].losses += losses;
            }
            tracing::info!("{} against {}: {score}", self.entrants[a].name, self.entrants[b].name);
            results.extend((score.games() > 0).then_some((a, b, score)));
            if self.is_cancelled() {
                break;
            }
        }
        // Players join one at a time, so those that have games come first.
        let rated = results.last().map_or(0, |&(newest, ..)| newest + 1);
        let names = self.entrants.iter().map(|entrant| entrant.name.clone());
        let mut table: Vec<_> = izip!(names, rate(rated, &results), forfeits).collect();
        table.sort_by(|a, b| b.1.elo.total_cmp(&a.1.elo));
        Ok(table)
    }

    /// Places each entrant on the ladder, and returns their names and ratings, the strongest first.
    /// If cancelled, it rates those that have played.
    pub fn ladder(&mut self, progress: StartProgress<'_>) -> Result<Standings> {
        let openings = &self.openings;
        let mut table = Vec::new();
        for Entrant { name, contestant: player } in &self.entrants {
            let options = self.options.clone();
            let advance = progress("games", options.games.into());
            let placement = Placement { player, guess: None, deadline: None, openings, options };
            let mut forfeits = Forfeits::default();
            let rating = placement.play(|finished, rung| {
                forfeits.add(&finished, finished.first_player);
                advance(1);
                self.log.add(&finished, [name, &format!("rung:{rung}")])
            })?;
            table.extend(rating.map(|rating| (name.clone(), rating, forfeits)));
        }
        table.sort_by(|a, b| b.1.elo.total_cmp(&a.1.elo));
        Ok(table)
    }

    /// Whether it was asked to end early.
    pub fn is_cancelled(&self) -> bool {
        self.options.cancel.is_requested()
    }

    /// The games that were kept, in the order in which they started.
    pub fn into_records(self) -> Vec<Record<G>> {
        self.log.records.unwrap_or_default()
    }

    fn play(
        &mut self,
        pair: [usize; 2],
        sprt: Option<Sprt>,
        progress: StartProgress<'_>,
    ) -> Result<MatchResult> {
        let [a, b] = pair.map(|index| &self.entrants[index]);
        let players = [&a.contestant, &b.contestant];
        let games = Match { players, openings: &self.openings, options: self.options.clone() };
        let advance = progress("games", self.options.games.into());
        let mut logged = Ok(());
        let result = games.play(|finished, so_far| {
            logged = self.log.add(finished, [&a.name, &b.name]);
            advance(1);
            let is_pair_complete = finished.number % 2 == 1;
            let verdict = sprt.and_then(|sprt| sprt.verdict(so_far.score));
            let must_stop = is_pair_complete && verdict.is_some() || logged.is_err();
            if must_stop { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
        })?;
        logged.map(|()| result)
    }
}

/// Where finished games go.
struct GameLog<G: Game> {
    file: Option<(PathBuf, File)>,
    records: Option<Vec<Record<G>>>,
}

impl<G: Recorded> GameLog<G> {
    fn add(&mut self, finished: &Finished<G>, [a, b]: [&str; 2]) -> Result<()> {
        let names = if finished.first_player == Side::First { [a, b] } else { [b, a] };
        if let Some(forfeit) = &finished.forfeit {
            let loser = names[finished.game.side_to_move().index()];
            tracing::warn!("game {}: {loser} {forfeit}, and loses", finished.number + 1);
        }
        if let Some((path, file)) = &mut self.file {
            let (_, write) = G::WRITERS[0];
            let text = write(&tagged_record(finished, names));
            file.write_all(text.as_bytes()).map_err(JobError::writing(path))?;
        }
        if let Some(records) = &mut self.records {
            records.push(tagged_record(finished, names));
        }
        Ok(())
    }
}

fn tagged_record<G: Game>(finished: &Finished<G>, names: [&str; 2]) -> Record<G> {
    let tags = [
        ("Event", "xqrl match"),
        ("Round", &(finished.number + 1).to_string()),
        (&G::SPEC.title(Side::First), names[0]),
        (&G::SPEC.title(Side::Second), names[1]),
        ("Termination", finished.cause()),
    ];
    let mut record = finished.record();
    record.tags = tags.map(|(name, value)| (name.to_owned(), value.to_owned())).into();
    record
}
