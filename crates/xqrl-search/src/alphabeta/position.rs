use xqrl_games::Game;

/// The move type of a [`Position`].
pub type MoveOf<P> = <<P as Position>::Game as Game>::Move;

/// A result that needs no search, for the mover, with the plies until it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Verdict {
    WinIn(u32),
    LossIn(u32),
    Draw,
}

/// A game as alpha-beta needs it: quick to change, and with an opinion about itself.
/// Scores are the mover's, in points. A mover without a move has lost.
pub trait Position: Clone + Send {
    type Game: Game;
    /// What decides the evaluation.
    type Weights: Send + Sync;

    /// [`Position::token`]s are below this.
    const TOKENS: usize;
    /// Plies from the root in which no move is pruned, or reduced to end within them.
    const FULL_WIDTH_PLIES: usize = 0;
    /// Whether pruning stops once a win is known, so that no quicker one is missed.
    const SEEKS_QUICKEST_WIN: bool = true;
    /// Whether a check is searched a ply deeper.
    const EXTENDS_CHECKS: bool = true;

    fn of(game: &Self::Game) -> Self;

    /// A hash of the position.
    fn key(&self) -> u64;

    fn in_check(&self) -> bool;

    /// The static score.
    fn evaluate(&self, weights: &Self::Weights) -> i32;

    /// The result, if it is plain. A repetition of a position since the root, `ply` moves ago,
    /// counts as carried through to its ruling.
    fn verdict(&self, ply: usize) -> Option<Verdict>;

    /// The plies of a win that a search of the game's own finds, at the end of a line.
    fn forced_win(&self) -> Option<u32> {
        None
    }

    /// Calls `visit` with the legal moves, or only with those that have a [`Position::gain`].
    fn moves(&self, only_gains: bool, visit: impl FnMut(MoveOf<Self>));

    fn make(&mut self, mv: MoveOf<Self>);

    /// Gives up the turn, if that is likely to be worse than any move.
    fn try_pass(&mut self) -> bool;

    /// Takes back a move or a pass.
    fn unmake(&mut self);

    /// What a move wins at once; 0 for a quiet one.
    fn gain(&self, mv: MoveOf<Self>) -> i32;

    /// What is left of that gain after the best recaptures.
    fn exchange(&self, mv: MoveOf<Self>) -> i32 {
        self.gain(mv)
    }

    /// How early to try a quiet move, on the scale of the history's scores.
    fn promise(&self, _mv: MoveOf<Self>) -> i32 {
        0
    }

    /// A number that like moves share in every position.
    fn token(&self, mv: MoveOf<Self>) -> usize;

    /// A number that tells a move from every other, and is not 0.
    fn code(mv: MoveOf<Self>) -> u16;
}
