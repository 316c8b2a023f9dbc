use xqrl_arena::Searchable;

/// How a board is shown.
#[derive(Clone, Copy)]
pub struct View {
    /// Whether the second player's side is at the bottom.
    pub is_flipped: bool,
    pub has_colour: bool,
}

/// A game that can be played in a terminal.
pub trait Drawn: Searchable {
    /// Examples of a typed move.
    const MOVE_FORMS: &str;
    /// Whether a person who has the second side sees the board from there.
    const TURNS_TO_ITS_PLAYER: bool;

    fn draw(&self, view: View) -> String;
}
