//! The bodies of requests, and their checks.

use std::fmt::Display;
use std::ops::RangeInclusive;
use std::time::Duration;

use serde::Deserialize;
use xqrl_arena::{PlayerSpec, Searchable};
use xqrl_games::xiangqi::BoardRanks;
use xqrl_games::{Game, GameName, PositionLine, Side};
use xqrl_search::{AlphaBetaSpec, Limits, MctsSpec};

use crate::error::{ApiError, ApiResult};
use crate::limits;

const DEFAULT_THINK_MS: u64 = 1000;
const DEFAULT_REVIEW_MS: u64 = 200;

/// A game, and what else a route needs.
#[derive(Deserialize)]
pub(crate) struct Request<T> {
    pub game: Option<GameName>,
    #[serde(flatten)]
    pub line: PositionLine,
    #[serde(flatten)]
    pub params: T,
}

impl<T> Request<T> {
    pub fn replay<G: Game>(&self) -> ApiResult<G> {
        within("the number of moves", self.line.moves.len(), 0..=limits::PLIES)?;
        self.line.replay(G::Rules::default()).map_err(ApiError::bad)
    }

    /// The same for a game that needs a next move.
    pub fn ongoing<G: Game>(&self) -> ApiResult<G> {
        let game: G = self.replay()?;
        game.outcome().map_or(Ok(game), |outcome| {
            Err(ApiError::bad(format!("the game is over: {}", outcome.ending)))
        })
    }
}

#[derive(Deserialize)]
pub(crate) struct NoParams {}

#[derive(Deserialize)]
pub(crate) struct Move {
    pub player: Player,
    /// Decides the book's line.
    #[serde(default)]
    pub seed: u64,
}

/// No kind of player names a path or a program.
#[derive(Clone, Copy, Deserialize)]
#[serde(rename_all = "lowercase")]
pub(crate) enum Kind {
    Net,
    Mcts,
    Ab,
    Rung,
}

#[derive(Deserialize)]
pub(crate) struct Player {
    pub kind: Kind,
    #[serde(flatten)]
    pub net: NetChoice,
    think_ms: Option<u64>,
    rung: Option<usize>,
    #[serde(default)]
    pub knowledge: bool,
}

#[derive(Deserialize)]
pub(crate) struct NetChoice {
    pub checkpoint: Option<String>,
    pub simulations: Option<u64>,
    c_puct: Option<f32>,
}

#[derive(Deserialize)]
pub(crate) struct Export {
    pub format: String,
    pub resigned: Option<String>,
    /// A record's own, which stands in place of our ruling.
    pub result: Option<String>,
    #[serde(default)]
    pub tags: Vec<(String, String)>,
}

#[derive(Deserialize)]
pub(crate) struct Review {
    pub ply: usize,
    think_ms: Option<u64>,
}

#[derive(Deserialize)]
pub(crate) struct Import {
    pub game: Option<GameName>,
    /// Asks for the game to be found from the record, and is taken if it cannot be.
    pub likely: Option<GameName>,
    pub index: Option<usize>,
    #[serde(default)]
    pub ranks: BoardRanks,
}

#[derive(Deserialize)]
pub(crate) struct Learn {
    pub id: String,
    pub resigned: Option<String>,
}

/// For what a request leaves out.
#[derive(Clone, Copy)]
pub(crate) struct Defaults {
    pub simulations: u64,
    pub c_puct: f32,
}

impl Player {
    pub fn spec<G: Searchable>(&self, defaults: Defaults) -> ApiResult<PlayerSpec> {
        let search = alpha_beta(self.think_ms.unwrap_or(DEFAULT_THINK_MS))?;
        Ok(match self.kind {
            Kind::Net => PlayerSpec::Net { path: None, temperature: 0.0 },
            Kind::Mcts => PlayerSpec::Mcts(self.net.mcts(defaults)?),
            Kind::Ab => PlayerSpec::AlphaBeta(search),
            Kind::Rung => {
                PlayerSpec::Rung(within("rung", self.rung.unwrap_or(0), 0..=G::LADDER.len() - 1)?)
            }
        })
    }
}

impl Review {
    pub fn search(&self) -> ApiResult<AlphaBetaSpec> {
        let think_ms = self.think_ms.unwrap_or(DEFAULT_REVIEW_MS);
        // A move takes two searches.
        alpha_beta(within("think_ms", think_ms, 1..=limits::THINK_MS)?.div_ceil(2))
    }
}

fn alpha_beta(think_ms: u64) -> ApiResult<AlphaBetaSpec> {
    let time = Duration::from_millis(within("think_ms", think_ms, 1..=limits::THINK_MS)?);
    Ok(AlphaBetaSpec { hash_mb: 16, ..AlphaBetaSpec::plain(Limits::movetime(time)) })
}

impl NetChoice {
    pub fn mcts(&self, defaults: Defaults) -> ApiResult<MctsSpec> {
        let simulations = self.simulations.unwrap_or(defaults.simulations);
        let simulations = within("simulations", simulations, 1..=limits::SIMULATIONS)?;
        let longest = Limits::movetime(Duration::from_millis(limits::THINK_MS));
        let limits = Limits { nodes: Some(simulations), ..longest };
        let c_puct = within("c_puct", self.c_puct.unwrap_or(defaults.c_puct), MctsSpec::C_PUCT)?;
        Ok(MctsSpec { c_puct, ..MctsSpec::plain(limits) })
    }
}

pub(crate) fn within<T: PartialOrd + Display>(
    name: &str,
    value: T,
    range: RangeInclusive<T>,
) -> ApiResult<T> {
    let (least, most) = (range.start(), range.end());
    let error = ApiError::bad(format!("{name} must be from {least} to {most}, not {value}"));
    if range.contains(&value) { Ok(value) } else { Err(error) }
}

pub(crate) fn side_named<G: Game>(name: Option<&str>) -> ApiResult<Option<Side>> {
    let side = |name| {
        let side = G::SPEC.side_named(name);
        side.ok_or_else(|| ApiError::bad(format!("`{name}` is no side in {}", G::SPEC.name)))
    };
    name.map(side).transpose()
}
