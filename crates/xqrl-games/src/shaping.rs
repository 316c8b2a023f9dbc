//! Rewards for the plies before a game's end. Only xiangqi has them.

use crate::xiangqi::{Board, Kind, Move, Square};

/// The greatest distance between two squares.
const FARTHEST: f32 = (Square::ROWS - 1 + Square::COLUMNS - 1) as f32;

/// Weights of the rewards for non-terminal plies. A term is off at 0.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Shaping {
    /// For approaching and checking the enemy king.
    pub king: f32,
    /// For being ahead in material, on every ply; a chariot's lead earns three quarters of it.
    pub lead: f32,
    /// For captures.
    pub capture: f32,
    /// For captures too, by their worth in an exchange: this much for a chariot.
    pub material: f32,
}

impl Shaping {
    /// What `mv` earned its mover. `board` is the position after it.
    pub(crate) fn reward(self, board: &Board, mv: Move, captured: Option<Kind>) -> f32 {
        let opponent = board.side_to_move();
        let lead = board.material_lead(!opponent) as f32 / Kind::Chariot.worth() as f32;
        let proximity = 1.0 - mv.to.distance(board.king(opponent)) as f32 / FARTHEST;
        let check = if board.in_check() { 0.4 + 0.6 * proximity } else { 0.0 };
        let material = captured.map_or(0, Kind::worth) as f32 / Kind::Chariot.worth() as f32;
        let terms = [
            self.king * (proximity + check),
            self.lead * lead.tanh(),
            self.capture * captured.map_or(0.0, capture_reward),
            self.material * material,
        ];
        terms.iter().sum()
    }
}

fn capture_reward(kind: Kind) -> f32 {
    match kind {
        Kind::King => 0.0,
        Kind::Soldier => 1.0,
        Kind::Advisor | Kind::Elephant => 1.35,
        Kind::Horse => 1.85,
        Kind::Cannon => 2.6,
        Kind::Chariot => 3.2,
    }
}
