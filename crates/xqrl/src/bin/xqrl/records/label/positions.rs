//! Which positions to label: those of records, of a player's own games, or of earlier labels.

use std::collections::HashSet;
use std::ops::ControlFlow;
use std::path::{Path, PathBuf};
use std::str::FromStr;

use anyhow::anyhow;
use clap::Args;
use xqrl_games::{Game, Seed};
use xqrl_net::Device;
use xqrl_records::{CheckedLabel, Record, label_key, load_openings, position_key, read_labels};
use xqrl_search::{Cancel, Contestant, Match, Openings, Question, Searchable};
use xqrl_train::prepare_player;

use crate::failure::Failure;
use crate::matches::NamedPlayer;
use crate::options::number_in;
use crate::records::Collection;

/// Random plies before a self-played game, so that a player without chance varies too.
const OPENING_PLIES: u32 = 2;

#[derive(Args)]
#[command(next_help_heading = "Positions")]
pub struct Positions {
    /// Label this many games of --player, in place of records
    #[arg(long, value_name = "GAMES", conflicts_with = "Collection")]
    self_play: Option<u32>,
    /// Who plays them [default: net:temperature=1]
    #[arg(long, requires = "self_play")]
    player: Option<NamedPlayer>,
    /// Whom against [default: itself]
    #[arg(long, value_name = "PLAYER", requires = "self_play")]
    opponent: Option<NamedPlayer>,
    /// Where they start: records, or a file with a FEN or moves on each line
    #[arg(long, value_name = "PATH", requires = "self_play")]
    openings: Option<PathBuf>,
    /// Plies of a record that make an opening
    #[arg(long, value_name = "N", default_value_t = 8, requires = "openings")]
    record_plies: usize,
    /// Give a second opinion on the hard positions among these labels, in place of records
    #[arg(long, value_name = "LABELS", conflicts_with_all = ["Collection", "self_play"])]
    review: Option<PathBuf>,
    /// A position is hard if the record has another move, or if the win probabilities of the
    /// two best moves are closer than this
    #[arg(long, default_value_t = 0.01, requires = "review", value_parser = number_in(0.0..=1.0_f32))]
    margin: f32,
    /// Label only this share of the positions, spread over all games
    #[arg(long, default_value_t = 1.0, value_parser = number_in(0.0..=1.0))]
    share: f64,
    /// Label only part I of N, counted from 0; no two parts have a position in common
    #[arg(long, value_name = "I/N", default_value = "0/1")]
    shard: Shard,
    /// Decides the self-played games
    #[arg(long, value_name = "N", default_value_t = 0)]
    seed: u64,
    #[command(flatten)]
    collection: Collection,
}

#[derive(Clone, Copy)]
struct Shard {
    index: u64,
    count: u64,
}

impl FromStr for Shard {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Shard, Self::Err> {
        let read = |(index, count): (&str, &str)| {
            Some(Shard { index: index.parse().ok()?, count: count.parse().ok()? })
        };
        let shard = text.split_once('/').and_then(read).filter(|shard| shard.index < shard.count);
        shard.ok_or("expected I/N with I below N, as in 0/8")
    }
}

pub enum Source<'a, G> {
    Records(&'a Collection),
    SelfPlay { games: u32, players: [Contestant<G>; 2], openings: Openings<G> },
    Review(&'a Path),
}

impl Positions {
    pub fn open<G: Searchable>(
        &self,
        out: &Path,
        rules: G::Rules,
        device: &Device,
    ) -> Result<Source<'_, G>, Failure> {
        if let Some(labels) = &self.review {
            let real = labels.canonicalize().map_err(|cause| {
                Failure::bad_input(anyhow!("cannot read {}: {cause}", labels.display()))
            })?;
            if out.canonicalize().is_ok_and(|out| out == real) {
                return Err(Failure::bad_input(anyhow!("a review needs an --out of its own")));
            }
            return Ok(Source::Review(labels));
        }
        let Some(games) = self.self_play else {
            self.collection.list::<G>()?;
            return Ok(Source::Records(&self.collection));
        };
        let player = self.player.clone().map_or_else(|| "net:temperature=1".parse(), Ok)?;
        let [own, other] = [&player, self.opponent.as_ref().unwrap_or(&player)]
            .map(|player| prepare_player(&player.spec, device));
        let mut openings = Openings::random(rules, OPENING_PLIES);
        if let Some(path) = &self.openings {
            openings.starts = load_openings(path, rules, self.record_plies)?;
        }
        Ok(Source::SelfPlay { games, players: [own?, other?], openings })
    }
}

impl<G: Searchable> Source<'_, G> {
    pub fn is_review(&self) -> bool {
        matches!(self, Source::Review(_))
    }

    /// Offers every position to `sieve`, until that wants no more.
    pub fn feed(&self, mut sieve: Sieve<'_, G>, cancel: &Cancel) -> Result<(), Failure> {
        let Positions { margin, seed, .. } = *sieve.options;
        // The readers can be left early only by an error.
        let go_on = |wants_more: bool| wants_more.then_some(()).ok_or(Failure::Interrupted);
        let result = match self {
            Source::Records(collection) => collection.read::<G>(|games| {
                go_on(games.iter().all(|found| sieve.offer_game(&found.record, true)))
            }),
            Source::Review(path) => read_labels::<G, Failure>(path, |labels| {
                let mut hard = labels.into_iter().filter(|checked| checked.label.is_hard(margin));
                go_on(hard.all(|CheckedLabel { label, game, .. }| {
                    sieve.offer(&game, label.played, label.split_key)
                }))
            })
            .map(|count| drop(count.warning().inspect(|warning| tracing::warn!("{warning}")))),
            Source::SelfPlay { games, players, openings } => {
                let (players, games, cancel) = (players.each_ref(), *games, cancel.clone());
                let seed = Seed::new(seed);
                let games = Match { players, games, openings, seed, concurrency: 0, cancel };
                let played =
                    games.play(|finished, _| match sieve.offer_game(&finished.record(), false) {
                        true => ControlFlow::Continue(()),
                        false => ControlFlow::Break(()),
                    });
                played.map(drop).map_err(Failure::from)
            }
        };
        result.or_else(
            |failure| if matches!(failure, Failure::Interrupted) { Ok(()) } else { Err(failure) },
        )
    }
}

/// Passes on the positions that are wanted, each once.
pub struct Sieve<'a, G: Game> {
    pub options: &'a Positions,
    pub rules: G::Rules,
    /// The keys of the positions that have a label, or have been asked about.
    pub labelled: HashSet<u64>,
    /// How many more, if there is a limit.
    pub wanted: Option<u64>,
    pub ask: &'a mut dyn FnMut(Question<G>) -> bool,
}

impl<G: Game> Sieve<'_, G> {
    /// Answers whether to go on.
    fn offer_game(&mut self, record: &Record<G>, is_recorded: bool) -> bool {
        let (split_key, mut goes_on) = (record.split_key(), true);
        record.replay(self.rules, |game, mv| {
            goes_on = goes_on && self.offer(game, is_recorded.then(|| mv.to_string()), split_key);
        });
        goes_on
    }

    fn offer(&mut self, game: &G, played: Option<String>, split_key: u64) -> bool {
        let (Positions { share, shard, .. }, key) = (self.options, position_key(game));
        // The high bits decide the share, and the low ones the shard.
        let is_ours =
            (key >> 32) as f64 / 2_f64.powi(32) < *share && key % shard.count == shard.index;
        if self.wanted == Some(0) || !is_ours {
            return self.wanted != Some(0);
        }
        let question = Question::new(game, self.rules, played, split_key);
        let Some(question) = question.filter(|new| self.labelled.insert(label_key(&new.game)))
        else {
            return true;
        };
        self.wanted = self.wanted.map(|wanted| wanted - 1);
        (self.ask)(question)
    }
}
