use std::collections::BTreeMap;
use std::path::PathBuf;

use serde::Serialize;
use serde_json::{Value, json};
use xqrl_arena::jobs::{Entrant, HeldOut, JobError, OpeningOptions, Tournament, no_progress};
use xqrl_arena::{Forfeits, MatchOptions, Score, Searchable, Sprt, Verdict};
use xqrl_games::{Seed, with_game};

use crate::error::check_range;
use crate::{Error, Player, Record, Rules, Stop, game};

/// The conditions of a match: they give the same games as the same flags of `xqrl match`.
///
/// Each opening is played twice, with the sides swapped. The settings are checked when
/// [`Match::play`] or [`Match::round_robin`] is called.
///
/// ```
/// use xqrl::Match;
///
/// let conditions = Match::new("xiangqi").games(4).seed(1);
/// let result = conditions.play(&"ab:depth=2".parse()?, &"random".parse()?)?;
/// assert!(result.wins > result.losses);
/// # Ok::<(), xqrl::Error>(())
/// ```
#[derive(Clone, Debug)]
#[must_use = "nothing happens until `play` or `round_robin` is called"]
pub struct Match {
    game: String,
    rules: Rules,
    openings: OpeningOptions,
    held_out: Option<HeldOut>,
    options: MatchOptions,
    sprt: Option<[f64; 2]>,
}

/// How a match went for its first player. It is serialised as `xqrl match --json` prints it.
///
/// ```
/// use xqrl::{Match, Player};
///
/// let random: Player = "random".parse()?;
/// let result = Match::new("renju").games(2).max_plies(6).play(&random, &random)?;
/// assert_eq!((result.draws, result.endings["ply cap"]), (2, 2));
/// assert!(result.elo_low < 0.0 && 0.0 < result.elo_high);
/// assert_eq!(result.games[0].moves().len(), 6);
/// # Ok::<(), xqrl::Error>(())
/// ```
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct MatchResult {
    #[serde(rename = "games")]
    game_count: u32,
    /// Games won.
    pub wins: u32,
    /// Games drawn.
    pub draws: u32,
    /// Games lost.
    pub losses: u32,
    /// Those of the wins in which the opponent crashed, hung or played an illegal move.
    pub wins_by_forfeit: u32,
    /// Those of the losses in which this player did.
    pub losses_by_forfeit: u32,
    /// The share of the points, a draw being half of one.
    pub score: f64,
    /// Elo above the opponent. It is finite even after a clean sweep.
    pub elo: f64,
    /// The lower end of its 95% interval.
    pub elo_low: f64,
    /// The upper end.
    pub elo_high: f64,
    /// The number of games that each rule or fault ended.
    pub endings: BTreeMap<&'static str, u32>,
    /// The same for the games that were lost.
    pub lost_by: BTreeMap<&'static str, u32>,
    sprt: Option<Value>,
    /// If [`Match::sprt`] came to a verdict, whether that is the higher difference.
    #[serde(skip)]
    pub passed_sprt: Option<bool>,
    /// The games, in the order in which they started.
    #[serde(skip)]
    pub games: Vec<Record>,
}

/// A player's result in a round robin, or on the ladder.
///
/// ```
/// use xqrl::Match;
///
/// let players = ["random".parse()?, "ab:depth=2".parse()?];
/// let ratings = Match::new("xiangqi").games(4).round_robin(&players)?;
/// assert_eq!(ratings[0].player, "ab:depth=2");
/// assert_eq!(ratings[1].elo, 0.0);
/// # Ok::<(), xqrl::Error>(())
/// ```
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Rating {
    /// Its [name](Player::name).
    pub player: String,
    /// Elo above the first of the players that were given, or on the ladder above `random`.
    pub elo: f64,
    /// The lower end of its 95% interval, with the others' ratings taken as given.
    pub elo_low: f64,
    /// The upper end.
    pub elo_high: f64,
    /// Games won.
    pub wins: u32,
    /// Games drawn.
    pub draws: u32,
    /// Games lost.
    pub losses: u32,
    /// Those of the wins in which the opponent crashed, hung or played an illegal move.
    pub wins_by_forfeit: u32,
    /// Those of the losses in which this player did.
    pub losses_by_forfeit: u32,
    /// Half the interval.
    #[serde(skip)]
    pub margin: f64,
}

impl MatchResult {
    /// The report of a match, without its games.
    #[doc(hidden)]
    pub fn of(result: xqrl_arena::MatchResult, sprt: Option<Sprt>) -> MatchResult {
        let xqrl_arena::MatchResult { score, forfeits, endings, lost_by } = result;
        let elo = score.elo();
        let verdict = sprt.and_then(|sprt| sprt.verdict(score));
        let in_words = match verdict {
            Some(Verdict::Low) => "low",
            Some(Verdict::High) => "high",
            None => "undecided",
        };
        MatchResult {
            game_count: score.games(),
            wins: score.wins,
            draws: score.draws,
            losses: score.losses,
            wins_by_forfeit: forfeits.wins,
            losses_by_forfeit: forfeits.losses,
            score: score.share(),
            elo: elo.elo,
            elo_low: elo.low,
            elo_high: elo.high,
            endings,
            lost_by,
            sprt: sprt.map(|sprt| json!({"llr": sprt.log_ratio(score), "verdict": in_words})),
            passed_sprt: verdict.map(|verdict| verdict == Verdict::High),
            games: Vec::new(),
        }
    }
}

impl Rating {
    /// The report of a row of a round robin's table.
    #[doc(hidden)]
    pub fn of((player, rating, forfeits): (String, xqrl_arena::Rating, Forfeits)) -> Rating {
        let xqrl_arena::Rating { elo, margin, score: Score { wins, draws, losses } } = rating;
        let [elo_low, elo_high] = [elo - margin, elo + margin];
        let Forfeits { wins: wins_by_forfeit, losses: losses_by_forfeit } = forfeits;
        Rating {
            player,
            elo,
            elo_low,
            elo_high,
            wins,
            draws,
            losses,
            wins_by_forfeit,
            losses_by_forfeit,
            margin,
        }
    }
}

impl Match {
    /// 100 games of `xiangqi` or `renju` by the default rules, each pair from two random plies.
    pub fn new(game: &str) -> Match {
        let games = MatchOptions::DEFAULT_GAMES;
        let record_plies = OpeningOptions::DEFAULT_RECORD_PLIES;
        Match {
            game: game.to_owned(),
            rules: Rules::default(),
            openings: OpeningOptions { path: None, record_plies, random_plies: None },
            held_out: None,
            options: MatchOptions::new(games, Seed::new(0), Default::default()),
            sprt: None,
        }
    }

    /// Sets the number of games between two players.
    pub fn games(mut self, games: u32) -> Match {
        self.options.games = games;
        self
    }

    /// Decides the openings and the players' random choices; 0 by default.
    pub fn seed(mut self, seed: u64) -> Match {
        self.options.seed = Seed::new(seed);
        self
    }

    /// Sets the rules.
    pub fn rules(mut self, rules: Rules) -> Match {
        self.rules = rules;
        self
    }

    /// Starts the games from records, or from a file with a FEN or moves on each line.
    pub fn openings(mut self, path: impl Into<PathBuf>) -> Match {
        self.openings.path = Some(path.into());
        self
    }

    /// Of the records in [`Match::openings`], uses only those that a supervised run with these
    /// settings did not train on.
    pub fn held_out(mut self, train_ratio: f64, data_seed: u64) -> Match {
        self.held_out = Some(HeldOut { train_ratio, data_seed });
        self
    }

    /// Sets the plies of a record that make an opening; 8 by default.
    pub fn record_plies(mut self, plies: usize) -> Match {
        self.openings.record_plies = plies;
        self
    }

    /// Sets the random plies that start each pair of games: 2, or 0 with [`Match::openings`].
    pub fn opening_plies(mut self, plies: u32) -> Match {
        self.openings.random_plies = Some(plies);
        self
    }

    /// Draws a game that reaches this many plies, its opening included. By default only the rules
    /// end a game.
    pub fn max_plies(mut self, plies: usize) -> Match {
        self.options.max_plies = Some(plies);
        self
    }

    /// Sets the games at once for `ab`, outside engines and timed `mcts`. The default, 0, is one
    /// for each thread.
    pub fn concurrency(mut self, games: usize) -> Match {
        self.options.concurrency = games;
        self
    }

    /// Ends [`Match::play`] once it is clear, at 5% error, whether the first player is `low` or
    /// `high` Elo above the second.
    pub fn sprt(mut self, low: f64, high: f64) -> Match {
        self.sprt = Some([low, high]);
        self
    }

    /// Ends the play once `stop` is requested. The result is that of the games before the first
    /// unfinished one, and a round robin rates only those who have played.
    pub fn stop_on(mut self, stop: &Stop) -> Match {
        self.options.cancel = stop.flag().into();
        self
    }

    /// Plays `player` against `opponent`. An outside engine that crashes, hangs or plays an
    /// illegal move loses that game, and it is an error if it does nothing else.
    pub fn play(&self, player: &Player, opponent: &Player) -> Result<MatchResult, Error> {
        with_game!(game::named(&self.game)?, G => self.play_in::<G>([player, opponent]))
    }

    /// Plays every player against every other, and rates them. The strongest comes first.
    pub fn round_robin(&self, players: &[Player]) -> Result<Vec<Rating>, Error> {
        if players.len() < 2 {
            return Err(Error::bad_input("a round robin needs at least two players"));
        }
        self.rate(players, false)
    }

    /// Places each player on the built-in scale, where `random` is 0, by [`Match::games`] games
    /// against the nearest rungs. The strongest comes first.
    ///
    /// ```
    /// let players = ["random".parse()?, "ab:depth=2".parse()?];
    /// let ratings = xqrl::Match::new("xiangqi").games(16).ladder(&players)?;
    /// assert!(ratings[0].player == "ab:depth=2" && ratings[0].elo_low > ratings[1].elo_high);
    /// # Ok::<(), xqrl::Error>(())
    /// ```
    pub fn ladder(&self, players: &[Player]) -> Result<Vec<Rating>, Error> {
        self.rate(players, true)
    }

    fn rate(&self, players: &[Player], on_ladder: bool) -> Result<Vec<Rating>, Error> {
        if self.sprt.is_some() {
            return Err(Error::bad_input("an SPRT is for one match, not for a table of ratings"));
        }
        let table = with_game!(game::named(&self.game)?, G => {
            let play = if on_ladder { Tournament::ladder } else { Tournament::round_robin };
            play(&mut self.tournament::<G>(players)?, &no_progress).map_err(of_job)?
        });
        Ok(table.into_iter().map(Rating::of).collect())
    }

    fn play_in<G: Searchable>(&self, players: [&Player; 2]) -> Result<MatchResult, Error> {
        let bad_bounds = || Error::bad_input("sprt needs two Elo differences, the lower first");
        let sprt = self.sprt.map(|[low, high]| Sprt::new(low, high).ok_or_else(bad_bounds));
        let sprt = sprt.transpose()?;
        let mut tournament = self.tournament::<G>(players)?;
        tournament.keep_records();
        let result = tournament.play_match(sprt, &no_progress).map_err(of_job)?;
        let games = tournament.into_records().into_iter().map(Record::wrap).collect();
        Ok(MatchResult { games, ..MatchResult::of(result, sprt) })
    }

    fn tournament<'a, G: Searchable>(
        &self,
        players: impl IntoIterator<Item = &'a Player>,
    ) -> Result<Tournament<G>, Error> {
        self.check()?;
        let rules = self.rules.of::<G>()?;
        let enter = |player: &Player| {
            Ok(Entrant { name: player.name().to_owned(), contestant: player.prepare()? })
        };
        let entrants = players.into_iter().map(enter).collect::<Result<_, Error>>()?;
        let openings = self.openings.load(rules, self.held_out).map_err(of_job)?;
        Tournament::new(entrants, openings, self.options.clone(), None).map_err(of_job)
    }

    fn check(&self) -> Result<(), Error> {
        let MatchOptions { games, max_plies, concurrency, .. } = self.options;
        check_range("games", games, 1..=MatchOptions::MAX_GAMES)?;
        check_range("concurrency", concurrency, 0..=MatchOptions::MAX_CONCURRENCY.into())?;
        let random_plies = self.openings.random_plies.unwrap_or(0);
        check_range("opening_plies", random_plies, 0..=OpeningOptions::MAX_RANDOM_PLIES)?;
        let train_ratio = self.held_out.map_or(0.0, |games| games.train_ratio);
        check_range("train_ratio", train_ratio, 0.0..=1.0)?;
        if max_plies == Some(0) {
            return Err(Error::bad_input("max_plies must be at least 1"));
        }
        Ok(())
    }
}

fn of_job(error: JobError) -> Error {
    match error {
        JobError::HeldOutWithoutRecords => Error::bad_input("held_out needs records as openings"),
        JobError::Records(error) => Error::of_records(error),
        _ if error.is_bad_input() => Error::bad_input(error),
        _ => Error::failed(error),
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::error::assert_refused;

    fn players<const N: usize>(texts: [&str; N]) -> [Player; N] {
        texts.map(|text| text.parse().unwrap())
    }

    #[test]
    fn an_sprt_ends_a_one_sided_match_early() {
        let [search, random] = players(["ab:depth=2", "random"]);
        let conditions = Match::new("xiangqi").sprt(0.0, 200.0);
        let result = conditions.play(&search, &random).unwrap();
        assert_eq!(result.passed_sprt, Some(true));
        assert!(result.games.len() < 20 && result.games.len().is_multiple_of(2));
        let reversed = conditions.play(&random, &search).unwrap();
        assert_eq!(reversed.passed_sprt, Some(false));
        assert_eq!(reversed.lost_by.values().sum::<u32>(), reversed.losses);
    }

    #[test]
    fn a_stopped_match_returns_the_games_that_were_finished() {
        let field = players(["random", "random"]);
        let stop = Stop::default();
        let endless = Match::new("xiangqi").games(MatchOptions::MAX_GAMES).stop_on(&stop);
        let result = std::thread::scope(|scope| {
            let playing = scope.spawn(|| endless.play(&field[0], &field[1]).unwrap());
            std::thread::sleep(std::time::Duration::from_millis(200));
            stop.request();
            playing.join().unwrap()
        });
        assert_eq!(result.games.len() as u32, result.wins + result.draws + result.losses);
        assert_eq!(endless.round_robin(&field).unwrap(), []);
    }

    #[test]
    fn only_held_out_records_are_openings() {
        let folder = tempfile::tempdir().unwrap();
        std::fs::write(folder.path().join("game.renju"), "A1 B2 C3").unwrap();
        let [random] = players(["random"]);
        let conditions = Match::new("renju").games(2).openings(folder.path()).record_plies(2);
        let play = |train_ratio| conditions.clone().held_out(train_ratio, 0).play(&random, &random);
        assert_eq!(play(0.0).unwrap().games[0].moves()[..2], ["A1", "B2"]);
        assert!(play(1.0).is_err());
    }

    #[test]
    fn a_round_robin_of_two_is_their_match() {
        let field = players(["random", "ab:depth=2"]);
        let conditions = Match::new("xiangqi").games(4);
        let result = conditions.play(&field[1], &field[0]).unwrap();
        let best = conditions.round_robin(&field).unwrap().remove(0);
        let expected = (result.wins, result.draws, result.losses);
        assert_eq!((best.wins, best.draws, best.losses), expected);
        assert!((best.elo - result.elo).abs() < 0.1, "{best:?}");
    }

    #[test]
    fn bad_arguments_are_errors() {
        let field = players(["random", "random"]);
        let xiangqi = || Match::new("xiangqi");
        for (conditions, reason) in [
            (Match::new("chess"), "is no game"),
            (xiangqi().games(0), "games must be"),
            (xiangqi().concurrency(usize::MAX), "concurrency must be"),
            (xiangqi().opening_plies(u32::MAX), "opening_plies must be"),
            (xiangqi().max_plies(0), "max_plies must be"),
            (xiangqi().sprt(10.0, 0.0), "the lower first"),
            (xiangqi().sprt(f64::NAN, 0.0), "the lower first"),
            (xiangqi().openings("missing.txt"), "missing.txt"),
            (xiangqi().held_out(0.5, 0), "held_out needs records"),
            (xiangqi().held_out(f64::NAN, 0), "train_ratio must be"),
            (xiangqi().rules(Rules::default().freestyle(true)), "freestyle"),
        ] {
            assert_refused(conditions.play(&field[0], &field[1]), reason);
        }
        assert_refused(xiangqi().round_robin(&field[..1]), "at least two");
        assert_refused(xiangqi().sprt(0.0, 10.0).round_robin(&field), "for one match");
    }
}
