use serde::{Deserialize, Serialize};

use crate::{Game, move_texts};

/// A game as text: where it started and what was played.
///
/// ```
/// # use xqrl_games::{Game, PositionLine, xiangqi::Xiangqi};
/// let line = PositionLine::from_json(r#"{"moves": ["h2e2"]}"#)?;
/// let game: Xiangqi = line.replay(Default::default())?;
/// assert_eq!(game.legal_moves().len(), 45);
/// # Ok::<(), xqrl_games::LineError>(())
/// ```
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct PositionLine {
    /// The start; the initial position if absent.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub fen: Option<String>,
    /// The moves from there.
    #[serde(default)]
    pub moves: Vec<String>,
}

/// Why a position line was refused.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum LineError {
    /// It is not the expected JSON.
    #[error(r#"expected a line like {{"fen": "...", "moves": ["h2e2"]}}: {0}"#)]
    Json(String),
    /// Its FEN is malformed or impossible.
    #[error("bad FEN: {0}")]
    Fen(String),
    /// A move cannot be read or played.
    #[error("move {ply} ({text}): {reason}")]
    #[non_exhaustive]
    Move {
        /// Its place in the line, from 1.
        ply: usize,
        /// The move as written.
        text: String,
        /// What is wrong with it.
        reason: String,
    },
}

impl PositionLine {
    /// Reads a JSON object. Other keys may stand beside `fen` or `moves`, but not in place of
    /// both: a misspelt key must not pass for the initial position.
    pub fn from_json(text: &str) -> Result<PositionLine, LineError> {
        let bad = |error: serde_json::Error| LineError::Json(error.to_string());
        let object: serde_json::Map<_, _> = serde_json::from_str(text).map_err(bad)?;
        let is_ours = |key: &str| matches!(key, "fen" | "moves");
        let is_near_miss = |key: &str| {
            !is_ours(key) && matches!(key.trim().to_lowercase().as_str(), "fen" | "move" | "moves")
        };
        let has_ours = object.keys().any(|key| is_ours(key));
        if let Some(key) = object.keys().find(|key| !has_ours || is_near_miss(key)) {
            return Err(LineError::Json(format!("unknown key `{key}`")));
        }
        serde_json::from_value(object.into()).map_err(bad)
    }

    /// Reads [JSON](PositionLine::from_json), a FEN, moves from the initial position, or
    /// `FEN moves ...`. A `#` after any but the first starts a comment.
    pub fn from_text(text: &str) -> Result<PositionLine, LineError> {
        let line = text.split('#').next().unwrap_or(text).trim();
        // A comment alone must not pass for the initial position.
        if line.is_empty() || line.starts_with(['{', '[']) {
            return PositionLine::from_json(text);
        }
        let (fen, moves) = match line.split_once("moves") {
            Some((fen, moves)) => (fen, moves),
            None if line.contains('/') => (line, ""),
            None => ("", line),
        };
        let fen = Some(fen.trim().to_owned()).filter(|fen| !fen.is_empty());
        Ok(PositionLine { fen, moves: moves.split_whitespace().map(str::to_owned).collect() })
    }

    /// The line that leads to `game`.
    pub fn of<G: Game>(game: &G) -> PositionLine {
        let fen = Some(game.start().fen()).filter(|fen| *fen != G::new(G::Rules::default()).fen());
        PositionLine { fen, moves: move_texts(game.moves()) }
    }

    /// Plays the line.
    pub fn replay<G: Game>(&self, rules: G::Rules) -> Result<G, LineError> {
        let mut game = match &self.fen {
            Some(fen) => G::from_fen(fen, rules).map_err(|e| LineError::Fen(e.to_string()))?,
            None => G::new(rules),
        };
        for (index, text) in self.moves.iter().enumerate() {
            let refuse = |reason| LineError::Move { ply: index + 1, text: text.clone(), reason };
            let mv = text.parse::<G::Move>().map_err(|error| refuse(error.to_string()))?;
            if !game.legal_moves().contains(&mv) {
                let plain = || format!("not legal in {}", game.fen());
                return Err(refuse(game.why_illegal(mv).unwrap_or_else(plain)));
            }
            game.play(mv);
        }
        Ok(game)
    }
}
