use std::collections::BTreeMap;

use serde::Serialize;

use crate::{Game, Side, move_texts};

/// The rules' view of a position, as `position` and `serve` print it.
#[derive(Clone, Debug, Serialize)]
pub struct Ruling {
    fen: String,
    legal: Vec<String>,
    in_check: bool,
    /// `ongoing`, `draw` or the winner.
    pub result: &'static str,
    /// The name of the ending, or `none`.
    pub reason: &'static str,
    #[serde(skip_serializing_if = "Option::is_none")]
    forbidden: Option<BTreeMap<String, &'static str>>,
}

impl Ruling {
    /// Rules on `game` as it stands.
    pub fn of<G: Game>(game: &G) -> Ruling {
        let outcome = game.outcome();
        let winner = outcome.map(|outcome| outcome.winner);
        let named = |(mv, foul): (G::Move, _)| (mv.to_string(), foul);
        let legal = move_texts(game.legal_moves());
        let name = |side: Side| G::SPEC.sides[side.index()];
        let result = winner.map_or("ongoing", |side| side.map_or("draw", name));
        let reason = outcome.map_or("none", |outcome| outcome.ending.name());
        let forbidden = game.forbidden().map(|fouls| fouls.into_iter().map(named).collect());
        Ruling { fen: game.fen(), legal, in_check: game.in_check(), result, reason, forbidden }
    }
}
