use crate::Game;

/// How a board is shown.
#[derive(Clone, Copy, Default)]
pub struct View {
    /// Whether the second player's side is at the bottom.
    pub is_flipped: bool,
    /// Whether to use a terminal's colours.
    pub has_colour: bool,
}

/// A game that can be shown in a terminal.
pub trait Drawn: Game {
    /// Examples of a typed move.
    const MOVE_FORMS: &str;
    /// Whether a person who has the second side sees the board from there.
    const TURNS_TO_ITS_PLAYER: bool;

    /// The board, as lines of text.
    fn draw(&self, view: View) -> String;
}
