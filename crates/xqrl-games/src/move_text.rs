//! Moves as people read and type them.

use crate::Game;

/// Why a text names no single legal move.
#[derive(Debug, thiserror::Error)]
#[expect(missing_docs, reason = "each message documents its variant")]
pub enum MoveError {
    #[error("`{0}` is not a move")]
    NotAMove(String),
    #[error("{0} is not legal here")]
    Illegal(String),
    #[error("{text} is not legal: {reason}")]
    RuledOut { text: String, reason: String },
    #[error("{text} could be {}", readings.join(" or "))]
    Ambiguous { text: String, readings: Vec<String> },
}

/// The one legal move that `text` means, in any of the game's notations.
pub fn read_move<G: Game>(game: &G, text: &str) -> Result<G::Move, MoveError> {
    let text = text.to_owned();
    match game.readings(&text).as_deref() {
        None => Err(MoveError::NotAMove(text)),
        Some(&[mv]) => Ok(mv),
        Some([]) => Err(match text.parse().ok().and_then(|mv| game.why_illegal(mv)) {
            Some(reason) => MoveError::RuledOut { text, reason },
            None => MoveError::Illegal(text),
        }),
        Some(several) => {
            let readings = several.iter().map(|&mv| spelled(game, mv)).collect();
            Err(MoveError::Ambiguous { text, readings })
        }
    }
}

/// A legal move in plain notation, and as its players write it if that differs.
pub fn spelled<G: Game>(game: &G, mv: G::Move) -> String {
    let plain = mv.to_string();
    let own = game.notation(mv);
    if plain == own { plain } else { format!("{plain} {own}") }
}

/// Moves in plain notation.
pub fn move_texts(moves: &[impl ToString]) -> Vec<String> {
    moves.iter().map(ToString::to_string).collect()
}
