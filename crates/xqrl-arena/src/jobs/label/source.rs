//! Where the positions to label come from.

use std::ops::ControlFlow;
use std::path::{Path, PathBuf};

use xqrl_games::Seed;
use xqrl_records::{CheckedLabel, RecordsError, read_labels};
use xqrl_search::Cancel;

use super::filter::PositionFilter;
use crate::jobs::collection::report_damage;
use crate::jobs::{Collection, JobError, OpeningOptions, Result, StartProgress};
use crate::{Contestant, Match, MatchOptions, NetLoader, Openings, PlayerSpec, Searchable};

/// The positions that a [`LabelJob`](super::LabelJob) chooses from.
#[derive(Clone, Debug)]
pub enum PositionSource {
    /// Those of recorded games.
    Records(Collection),
    /// Those of games that are played for it.
    SelfPlay(Box<SelfPlay>),
    /// Those of earlier labels that deserve a second opinion.
    Review {
        /// A file of labels, or a folder of them.
        labels: PathBuf,
        /// See [`Label::is_hard`](xqrl_records::Label::is_hard).
        margin: f32,
    },
}

/// Games that are played for their positions.
#[derive(Clone, Debug)]
pub struct SelfPlay {
    /// How many.
    pub games: u32,
    /// Who plays them.
    pub players: [PlayerSpec; 2],
    /// Where they start.
    pub openings: OpeningOptions,
    /// Decides the openings and the players' random choices.
    pub seed: Seed,
}

/// A source whose files have been found, and whose players are loaded.
pub(super) enum OpenSource<'a, G> {
    Records(&'a Collection),
    SelfPlay { options: &'a SelfPlay, players: [Contestant<G>; 2], openings: Openings<G> },
    Review { labels: &'a Path, margin: f32 },
}

impl PositionSource {
    pub(super) fn open<G: Searchable>(
        &self,
        out: &Path,
        rules: G::Rules,
        load: NetLoader<'_, G>,
    ) -> Result<OpenSource<'_, G>> {
        match self {
            PositionSource::Records(collection) => {
                collection.source.list::<G>()?;
                Ok(OpenSource::Records(collection))
            }
            PositionSource::SelfPlay(options) => {
                let openings = options.openings.load(rules, None)?;
                let [own, other] = &options.players;
                let players = [own.prepare(load)?, other.prepare(load)?];
                Ok(OpenSource::SelfPlay { options, players, openings })
            }
            PositionSource::Review { labels, margin } => {
                let unreadable = |cause| RecordsError::Source { path: labels.clone(), cause };
                let real = labels.canonicalize().map_err(unreadable)?;
                if out.canonicalize().is_ok_and(|out| out == real) {
                    return Err(JobError::ReviewInPlace);
                }
                Ok(OpenSource::Review { labels, margin: *margin })
            }
        }
    }
}

impl<G: Searchable> OpenSource<'_, G> {
    /// Offers every position to `filter`, until that wants no more.
    pub fn feed(
        &self,
        mut filter: PositionFilter<'_, G>,
        cancel: &Cancel,
        progress: StartProgress<'_>,
    ) -> Result<()> {
        // The readers can be left early only by an error.
        let go_on = |wants_more: bool| wants_more.then_some(()).ok_or(RecordsError::Stopped);
        let read = match self {
            OpenSource::Records(collection) => collection.read::<G, _>(progress, |games| {
                go_on(games.iter().all(|found| filter.offer_game(&found.record, true)))
            }),
            OpenSource::Review { labels, margin } => read_labels::<G, _>(labels, |labels| {
                let mut hard = labels.into_iter().filter(|checked| checked.label.is_hard(*margin));
                go_on(hard.all(|CheckedLabel { label, game, .. }| {
                    filter.offer(&game, label.played, label.split_key)
                }))
            })
            .and_then(|count| report_damage(&count, false)),
            OpenSource::SelfPlay { options, players, openings } => {
                let options = MatchOptions::new(options.games, options.seed, cancel.clone());
                let games = Match { players: players.each_ref(), openings, options };
                games.play(|finished, _| match filter.offer_game(&finished.record(), false) {
                    true => ControlFlow::Continue(()),
                    false => ControlFlow::Break(()),
                })?;
                Ok(())
            }
        };
        match read {
            Ok(()) | Err(RecordsError::Stopped) => Ok(()),
            Err(error) => Err(error.into()),
        }
    }
}
