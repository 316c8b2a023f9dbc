//! What `match` and `rate` share: the players, the openings, and the file of games.

use std::fs::File;
use std::io::{self, Write};
use std::ops::ControlFlow;
use std::path::PathBuf;
use std::str::FromStr;

use anyhow::anyhow;
use clap::{Args, value_parser};
use xqrl_games::{Seed, Side};
use xqrl_net::DeviceOptions;
use xqrl_records::{holds_records, load_openings_of};
use xqrl_run::Stop;
use xqrl_run::logging::progress_bar;
use xqrl_search::{
    Contestant, Finished, Match, MatchResult, Openings, PlayerError, PlayerSpec, Searchable, Sprt,
};
use xqrl_train::prepare_player;

use crate::failure::Failure;
use crate::knowledge::{KnowledgeOptions, Parts};
use crate::options::{HeldOut, Machine, RuleOptions};
use crate::signals::stop_on_signal;

/// A player, and its name as it was typed.
#[derive(Clone)]
pub struct NamedPlayer {
    pub name: String,
    pub spec: PlayerSpec,
}

impl FromStr for NamedPlayer {
    type Err = PlayerError;

    /// A checkpoint's path alone stands for its policy.
    fn from_str(text: &str) -> Result<NamedPlayer, PlayerError> {
        let checkpoint = Some(PathBuf::from(text)).filter(|path| path.is_file());
        let policy = |error| {
            checkpoint
                .ok_or(error)
                .map(|path| PlayerSpec::Net { path: Some(path), temperature: 0.0 })
        };
        Ok(NamedPlayer { name: text.to_owned(), spec: text.parse().or_else(policy)? })
    }
}

#[derive(Args)]
pub struct ArenaOptions {
    /// Games between two players, with the sides alternating
    #[arg(long, value_name = "N", default_value_t = 100, value_parser = value_parser!(u32).range(1..=100_000_000))]
    games: u32,
    /// Where games start: records, or a file with a FEN, moves or a position line on each line
    #[arg(long, value_name = "PATH")]
    openings: Option<PathBuf>,
    /// Plies of a record that make an opening
    #[arg(long, value_name = "N", default_value_t = 8, requires = "openings")]
    record_plies: usize,
    #[command(flatten)]
    held_out: HeldOut,
    /// Random plies that start each pair of games [default: 2, or 0 with --openings]
    #[arg(long, value_name = "N", value_parser = value_parser!(u32).range(0..=1000))]
    opening_plies: Option<u32>,
    /// Add the games to this file: as PGN, or for Renju as its own records
    #[arg(long, visible_alias = "save", value_name = "FILE")]
    pgn: Option<PathBuf>,
    /// Games at once for `ab`, outside engines and timed `mcts` [default: one for each thread]
    #[arg(long, value_name = "N", value_parser = value_parser!(u16).range(1..=1024))]
    concurrency: Option<u16>,
    /// Decides the openings and the players' random choices
    #[arg(long, value_name = "N", default_value_t = 0)]
    seed: u64,
    #[command(flatten)]
    pub rules: RuleOptions,
    #[command(flatten)]
    machine: Machine,
}

pub struct Arena<'a, G> {
    options: &'a ArenaOptions,
    players: Vec<(String, Contestant<G>)>,
    openings: Openings<G>,
    pgn: Option<File>,
    stop: Stop,
}

impl ArenaOptions {
    /// The knowledge is the first player's.
    pub fn open<G: Searchable>(
        &self,
        players: &[NamedPlayer],
        knowledge: &KnowledgeOptions,
    ) -> Result<Arena<'_, G>, Failure> {
        let (device, rules) = (self.machine.open(DeviceOptions::default())?, self.rules.of::<G>()?);
        let mut knowledge = knowledge.for_player::<G>(&players[0].spec, Parts::NONE, &device)?;
        let prepare = |NamedPlayer { name, spec }: &NamedPlayer| {
            Ok((
                name.clone(),
                std::mem::take(&mut knowledge).advise(spec, prepare_player(spec, &device)?)?,
            ))
        };
        let players = players.iter().map(prepare).collect::<Result<_, PlayerError>>()?;
        if self.held_out.is_asked_for() && !self.openings.as_deref().is_some_and(holds_records::<G>)
        {
            return Err(Failure::bad_input(anyhow!("--held-out needs records as --openings")));
        }
        let openings = match &self.openings {
            Some(path) => Openings {
                starts: load_openings_of(path, rules, self.record_plies, |game| {
                    self.held_out.admits(game)
                })?,
                random_plies: self.opening_plies.unwrap_or(0),
            },
            None => Openings::random(rules, self.opening_plies.unwrap_or(2)),
        };
        if openings.random_plies == 0 && self.games as usize > 2 * openings.starts.len() {
            tracing::warn!(
                "the openings will be played again; if neither player has chance, so will the games, and the interval is too narrow"
            );
        }
        let pgn =
            self.pgn.as_ref().map(|path| File::options().create(true).append(true).open(path));
        let pgn = pgn.transpose().map_err(|cause| self.cannot_save(cause))?;
        Ok(Arena { options: self, players, openings, pgn, stop: stop_on_signal()? })
    }

    fn cannot_save(&self, cause: io::Error) -> Failure {
        Failure::failed(anyhow!(
            "cannot write {}: {cause}",
            self.pgn.clone().unwrap_or_default().display()
        ))
    }
}

impl<G: Searchable> Arena<'_, G> {
    /// Plays two of the players against each other, until the end or an interruption.
    pub fn play(&mut self, pair: [usize; 2], sprt: Option<Sprt>) -> Result<MatchResult, Failure> {
        let ArenaOptions { games, seed, concurrency, .. } = *self.options;
        let [(a, first), (b, second)] = pair.map(|player| &self.players[player]);
        let (bar, mut saved) = (progress_bar("games", games.into()), Ok(()));
        let watch = |finished: &Finished<G>, so_far: &MatchResult| {
            let names = if finished.first_player == Side::First { [a, b] } else { [b, a] };
            if let Some(forfeit) = &finished.forfeit {
                let loser = names[finished.game.side_to_move().index()];
                tracing::warn!("game {}: {loser} {forfeit}, and loses", finished.number + 1);
            }
            if let Some(file) = &mut self.pgn {
                saved = file.write_all(record_of(finished, names.map(String::as_str)).as_bytes());
            }
            bar.inc(1);
            let is_pair_complete = finished.number % 2 == 1;
            let is_decided =
                is_pair_complete && sprt.is_some_and(|sprt| sprt.verdict(so_far.score).is_some());
            if is_decided || saved.is_err() {
                ControlFlow::Break(())
            } else {
                ControlFlow::Continue(())
            }
        };
        let games = Match {
            players: [first, second],
            games,
            openings: &self.openings,
            seed: Seed::new(seed),
            concurrency: concurrency.unwrap_or(0).into(),
            cancel: self.stop.flag().into(),
        };
        let result = games.play(watch)?;
        saved.map_err(|cause| self.options.cannot_save(cause))?;
        Ok(result)
    }

    pub fn is_interrupted(&self) -> bool {
        self.stop.is_requested()
    }

    /// The command's end, once the results so far have been printed.
    pub fn close(self) -> Result<(), Failure> {
        if self.is_interrupted() { Err(Failure::Interrupted) } else { Ok(()) }
    }
}

fn record_of<G: Searchable>(finished: &Finished<G>, names: [&str; 2]) -> String {
    let (mut record, round) = (finished.record(), (finished.number + 1).to_string());
    let tags = [
        ("Event", "xqrl match"),
        ("Round", &round),
        (&G::SPEC.title(Side::First), names[0]),
        (&G::SPEC.title(Side::Second), names[1]),
        ("Termination", finished.cause()),
    ];
    record.tags = tags.map(|(name, value)| (name.to_owned(), value.to_owned())).into();
    G::WRITERS[0].1(&record)
}
