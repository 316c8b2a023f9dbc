use std::any::Any;
use std::fmt;

use rayon::prelude::*;
use serde::Serialize;
use xqrl_env::{Batch, Encodable, Encoding};
use xqrl_games::{
    Drawn, Game as TypedGame, GameName, Ruling, View, move_texts, read_move, with_game,
};

use crate::error::check_range;
use crate::observation::encoding_named;
use crate::{Error, Observation, PositionLine, Rules};

/// A game of xiangqi or Renju: a position, and the moves that led to it.
///
/// Moves are text: `h2e2` in xiangqi and `H8` in Renju. A move's *slot* is its place among
/// [`Game::legal_moves`], which is also its place in a net's policy.
///
/// ```
/// let mut game = xqrl::Game::new("xiangqi")?;
/// assert_eq!(game.legal_moves().len(), 44);
/// game.play("炮二平五")?;
/// assert_eq!(game.side_to_move(), "black");
/// assert_eq!(game.undo().as_deref(), Some("h2e2"));
/// assert_eq!(game.perft(2)?, 1920);
/// # Ok::<(), xqrl::Error>(())
/// ```
pub struct Game {
    kind: GameName,
    /// Of the type that `with_game!` gives `kind`.
    state: Box<dyn Any + Send + Sync>,
}

/// How a game ended.
///
/// ```
/// use xqrl::{Game, Rules};
///
/// let game = Game::from_fen("xiangqi", "3k5/R8/9/9/9/9/9/9/9/4K4 b", Rules::default())?;
/// let outcome = game.outcome().unwrap();
/// assert_eq!((outcome.winner, outcome.reason), (Some("red"), "stalemate"));
/// # Ok::<(), xqrl::Error>(())
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Outcome {
    /// One of [`Game::sides`], or `None` for a draw.
    pub winner: Option<&'static str>,
    /// The rule that ended it, such as `checkmate` or `five in a row`.
    pub reason: &'static str,
}

/// Evaluates an expression with a name bound to the typed game within a [`Game`].
macro_rules! with_state {
    ($game:expr, $state:ident => $body:expr) => {
        with_game!($game.kind, G => {
            let $state: &G = $game.state.downcast_ref().expect("the state is of its kind");
            $body
        })
    };
    ($game:expr, mut $state:ident => $body:expr) => {
        with_game!($game.kind, G => {
            let $state: &mut G = $game.state.downcast_mut().expect("the state is of its kind");
            $body
        })
    };
}

impl Game {
    /// The initial position of `xiangqi` or `renju`.
    pub fn new(name: &str) -> Result<Game, Error> {
        Game::with_rules(name, Rules::default())
    }

    /// The initial position, under other rules.
    pub fn with_rules(name: &str, rules: Rules) -> Result<Game, Error> {
        Game::from_line(name, &PositionLine::default(), rules)
    }

    /// A game that starts from a position.
    pub fn from_fen(name: &str, fen: &str, rules: Rules) -> Result<Game, Error> {
        Game::from_line(name, &PositionLine { fen: Some(fen.to_owned()), moves: Vec::new() }, rules)
    }

    /// The game at the end of `line`. Like a record, a line may play on past a repetition or the
    /// limit on plies without a capture.
    pub fn from_line(name: &str, line: &PositionLine, rules: Rules) -> Result<Game, Error> {
        with_game!(named(name)?, G => {
            line.replay::<G>(rules.of::<G>()?).map(Game::wrap).map_err(Error::bad_input)
        })
    }

    /// `xiangqi` or `renju`.
    pub fn name(&self) -> &'static str {
        self.kind.spec().name
    }

    /// The names of the side that starts and the other: `red` and `black`, or `black` and `white`.
    pub fn sides(&self) -> [&'static str; 2] {
        self.kind.spec().sides
    }

    /// The number of slots: no position of this game has more legal moves.
    pub fn slots(&self) -> usize {
        self.kind.spec().slots
    }

    /// The number of [actions](Game::legal_actions): 8,100 in xiangqi and 225 in Renju.
    pub fn actions(&self) -> usize {
        let spec = self.kind.spec();
        spec.squares() * if spec.moves_have_origin { spec.squares() } else { 1 }
    }

    /// One of [`Game::sides`].
    pub fn side_to_move(&self) -> &'static str {
        self.sides()[with_state!(self, game => game.side_to_move()).index()]
    }

    /// The current position.
    pub fn fen(&self) -> String {
        with_state!(self, game => game.fen())
    }

    /// Where the game started, and the moves since.
    pub fn line(&self) -> PositionLine {
        with_state!(self, game => PositionLine::of(game))
    }

    /// The legal moves, in slot order. A game that ended by repetition or by the limit on plies
    /// without a capture still lists them, so ask [`Game::outcome`] whether it is over.
    pub fn legal_moves(&self) -> Vec<String> {
        with_state!(self, game => move_texts(game.legal_moves()))
    }

    /// The same moves as *actions*: `from * 90 + to` in xiangqi, and the point in Renju. The
    /// squares are those of an [`Observation`], so they are flipped for Black as the planes are.
    ///
    /// ```
    /// let mut game = xqrl::Game::new("xiangqi")?;
    /// assert_eq!(game.action_of("h2e2")?, 70 * 90 + 67);
    /// game.play("h2e2")?;
    /// assert_eq!(game.move_of(70 * 90 + 67)?, "h7e7");
    /// assert!(game.legal_actions().contains(&(70 * 90 + 67)));
    /// # Ok::<(), xqrl::Error>(())
    /// ```
    pub fn legal_actions(&self) -> Vec<usize> {
        with_state!(self, game => game.legal_moves().iter().map(|&mv| game.action_of(mv)).collect())
    }

    /// The action of a legal move, in any notation.
    pub fn action_of(&self, text: &str) -> Result<usize, Error> {
        with_state!(self, game => read_move(game, text).map(|mv| game.action_of(mv)))
            .map_err(Error::bad_input)
    }

    /// The move of a legal action.
    pub fn move_of(&self, action: usize) -> Result<String, Error> {
        let text = with_state!(self, game => {
            game.legal_moves().iter().find(|&&mv| game.action_of(mv) == action).map(ToString::to_string)
        });
        text.ok_or_else(|| {
            Error::bad_input(format!("action {action} is not legal at {}", self.fen()))
        })
    }

    /// The points that are forbidden to the side to move, each with its foul: `33`, `44` or
    /// `overline`. Only Black in Renju has any.
    pub fn forbidden(&self) -> Vec<(String, &'static str)> {
        with_state!(self, game => {
            let fouls = game.forbidden().unwrap_or_default();
            fouls.into_iter().map(|(point, foul)| (point.to_string(), foul)).collect()
        })
    }

    /// Whether the side to move is in check.
    pub fn in_check(&self) -> bool {
        with_state!(self, game => game.in_check())
    }

    /// How the game has ended, if it has.
    pub fn outcome(&self) -> Option<Outcome> {
        let outcome = with_state!(self, game => game.outcome())?;
        let winner = outcome.winner.map(|side| self.sides()[side.index()]);
        Some(Outcome { winner, reason: outcome.ending.name() })
    }

    /// The FEN, the legal moves, the check, the outcome and the forbidden points, under the keys
    /// that `xqrl position` prints.
    pub fn describe(&self) -> impl Serialize + use<> {
        with_state!(self, game => Ruling::of(game))
    }

    /// Plays a move. In xiangqi it may also be written as `炮二平五` or `C2.5`.
    pub fn play(&mut self, text: &str) -> Result<(), Error> {
        self.check_ongoing()?;
        with_state!(self, mut game => game.play(read_move(game, text).map_err(Error::bad_input)?));
        Ok(())
    }

    /// Plays the move in a slot.
    pub fn play_slot(&mut self, slot: usize) -> Result<(), Error> {
        self.check_ongoing()?;
        with_state!(self, mut game => {
            check_range("the slot", slot, 0..=game.legal_moves().len() - 1)?;
            game.play(game.legal_moves()[slot]);
        });
        Ok(())
    }

    /// Takes back the last move and returns it, if there is one.
    pub fn undo(&mut self) -> Option<String> {
        with_state!(self, mut game => game.undo().map(|mv| mv.to_string()))
    }

    /// What a net is told in the encoding `planes` or `tactical`, as a batch of one.
    pub fn observation(&self, encoding: &str) -> Result<Observation<'static>, Error> {
        let encoding = encoding_named(encoding)?;
        let batch = with_game!(self.kind, G => {
            Batch::of::<G>(encoding, &[self.typed::<G>()?.sample()])
        });
        Ok(Observation::owned(batch))
    }

    /// The planes of that alone, flat and several times as fast.
    pub fn planes(&self) -> Vec<u8> {
        let mut planes = vec![0; self.planes_shape().iter().product()];
        with_state!(self, game => game.write_planes(&mut planes));
        planes
    }

    /// The planes, the rows and the columns of [`Game::planes`].
    pub fn planes_shape(&self) -> [usize; 3] {
        let spec = self.kind.spec();
        [Encoding::Planes.shape(self.kind).planes, spec.rows, spec.columns]
    }

    /// The board as lines of text, with the first side at the bottom.
    pub fn diagram(&self) -> String {
        with_state!(self, game => game.draw(View::default()))
    }

    /// Counts the sequences of `depth` legal moves, on all threads. `depth` is at most 64.
    pub fn perft(&self, depth: u32) -> Result<u64, Error> {
        let counts = self.perft_by_move(depth)?;
        Ok(if depth == 0 { 1 } else { counts.iter().map(|(_, count)| count).sum() })
    }

    /// The part of [`Game::perft`] under each first move; at depth 0 there is none.
    pub fn perft_by_move(&self, depth: u32) -> Result<Vec<(String, u64)>, Error> {
        check_range("the depth", depth, 0..=64)?;
        let Some(rest) = depth.checked_sub(1) else { return Ok(Vec::new()) };
        Ok(with_state!(self, game => count_after_each_move(game, rest)))
    }

    pub(crate) fn check_ongoing(&self) -> Result<(), Error> {
        self.outcome().map_or(Ok(()), |Outcome { reason, .. }| {
            Err(Error::bad_input(format!("the game is over ({reason})")))
        })
    }

    pub(crate) fn wrap<G: TypedGame>(game: G) -> Game {
        Game { kind: GameName::of::<G>(), state: Box::new(game) }
    }

    pub(crate) fn kind(&self) -> GameName {
        self.kind
    }

    pub(crate) fn typed<G: TypedGame>(&self) -> Result<&G, Error> {
        let other = || format!("the game is {}, not {}", self.kind, G::SPEC.name);
        self.state.downcast_ref().ok_or_else(|| Error::bad_input(other()))
    }
}

impl Clone for Game {
    fn clone(&self) -> Game {
        with_state!(self, game => Game::wrap(game.clone()))
    }
}

impl fmt::Debug for Game {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Game").field(&self.name()).field(&self.line()).finish()
    }
}

pub(crate) fn named(name: &str) -> Result<GameName, Error> {
    name.parse().map_err(Error::bad_input)
}

fn count_after_each_move<G: TypedGame>(game: &G, depth: u32) -> Vec<(String, u64)> {
    let count = |&mv: &G::Move| {
        let mut game = game.clone();
        game.play(mv);
        (mv.to_string(), game.perft(depth))
    };
    game.legal_moves().par_iter().map(count).collect()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::error::assert_refused;

    fn after(name: &str, moves: &str) -> Game {
        let mut game = Game::new(name).unwrap();
        moves.split(' ').for_each(|mv| game.play(mv).unwrap());
        game
    }

    #[test]
    fn a_bad_start_is_refused() {
        assert_refused(Game::new("go"), "is no game");
        assert_refused(Game::from_fen("renju", "9/9 w", Rules::default()), "bad FEN");
        let line = PositionLine { fen: None, moves: vec!["h2e3".into()] };
        assert_refused(Game::from_line("xiangqi", &line, Rules::default()), "move 1");
    }

    #[test]
    fn a_bad_argument_is_refused_and_leaves_the_game_as_it_was() {
        let mut game = Game::new("xiangqi").unwrap();
        assert_refused(game.play("H8"), "not a move");
        assert_refused(game.play("h2e3"), "not legal");
        assert_refused(game.play_slot(44), "from 0 to 43");
        assert_refused(game.perft(u32::MAX), "depth");
        assert_refused(game.observation("pixels"), "planes");
        assert_eq!(game.undo(), None);
    }

    #[test]
    fn a_slot_is_a_place_among_the_legal_moves() {
        let mut game = after("renju", "H8");
        let moves = game.legal_moves();
        game.play_slot(7).unwrap();
        assert_eq!(game.line().moves, ["H8", &moves[7]]);
    }

    #[test]
    fn a_finished_game_takes_no_move_until_one_is_undone() {
        let mut game = after("xiangqi", &["b0c2 b9c7 c2b0 c7b9"; 2].join(" "));
        assert_eq!(game.outcome(), Some(Outcome { winner: None, reason: "plain repetition" }));
        assert_refused(game.play("b0c2"), "over");
        assert_refused(game.play_slot(0), "over");
        game.undo();
        game.play("h9g7").unwrap();
    }

    #[test]
    fn a_forbidden_point_is_listed_and_refused() {
        let mut game = after("renju", "G8 A1 I8 A3 H7 A5 H9 A7");
        assert_eq!(game.forbidden(), [("H8".to_owned(), "33")]);
        assert_refused(game.play("H8"), "forbidden");
    }
}
