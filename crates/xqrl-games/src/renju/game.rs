use std::sync::OnceLock;

use super::{BLACK, Board, FenError, Point, Sample, Threat, fen};
use crate::{Ending, Game, GameSpec, Outcome, RuleBook, Side};

/// The rules that are settings.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Rules {
    /// Freestyle gomoku: nothing is forbidden, and five or more win for both sides.
    pub freestyle: bool,
}

/// A game of Renju. A forbidden point is no legal move, so nobody loses by playing one.
#[derive(Clone, Debug)]
pub struct Renju {
    board: Board,
    mover: Side,
    moves: Vec<Point>,
    /// Whether the side that has just moved has five in a row.
    is_won: bool,
    /// Listed only when asked for: a search plays many moves just to see whether they end the game.
    legal: OnceLock<Vec<Point>>,
}

impl Renju {
    /// A game that starts from `board`, where `mover` has no five.
    pub fn starting_at(board: Board, mover: Side) -> Renju {
        let is_won = board.stones(!mover).any(|stone| board.makes_five(stone, !mover));
        Renju { board, mover, moves: Vec::new(), is_won, legal: OnceLock::new() }
    }

    /// The current board.
    pub fn board(&self) -> &Board {
        &self.board
    }
}

impl Game for Renju {
    type Move = Point;
    type Rules = Rules;
    type Sample = Sample;
    type FenError = FenError;

    const SPEC: GameSpec = GameSpec {
        name: "renju",
        sides: ["black", "white"],
        rows: Point::SIDE,
        columns: Point::SIDE,
        slots: Point::COUNT,
        moves_have_origin: false,
        symmetries: 8,
        has_shaping: false,
        endings: &[Ending::Five, Ending::FullBoard, Ending::NoPlayablePoint],
    };

    fn rules_in(book: &RuleBook) -> Rules {
        book.renju
    }

    fn new(rules: Rules) -> Renju {
        Renju::starting_at(Board::new(rules), BLACK)
    }

    fn from_fen(fen: &str, rules: Rules) -> Result<Renju, FenError> {
        fen::read(fen, rules).map(|(board, mover)| Renju::starting_at(board, mover))
    }

    fn fen(&self) -> String {
        fen::write(&self.board, self.mover)
    }

    fn rules(&self) -> Rules {
        self.board.rules()
    }

    fn moves(&self) -> &[Point] {
        &self.moves
    }

    fn side_to_move(&self) -> Side {
        self.mover
    }

    fn legal_moves(&self) -> &[Point] {
        if self.is_won {
            return &[];
        }
        self.legal.get_or_init(|| {
            #[cfg(test)]
            crate::generations::count_one();
            self.board.playable(self.mover).collect()
        })
    }

    fn forbidden(&self) -> Option<Vec<(Point, &'static str)>> {
        let foul = |point| Some((point, self.board.foul(point, self.mover)?.name()));
        Some(self.board.empty().filter(|_| !self.is_won).filter_map(foul).collect())
    }

    fn why_illegal(&self, point: Point) -> Option<String> {
        if self.board.stone_at(point).is_some() {
            return Some("the point is taken".to_owned());
        }
        let foul = self.board.foul(point, self.mover)?;
        Some(format!("it makes {}, which is forbidden to Black", foul.in_words()))
    }

    fn play(&mut self, point: Point) {
        self.is_won = self.board.makes_five(point, self.mover);
        self.board.toggle(point, self.mover);
        self.moves.push(point);
        self.mover = !self.mover;
        self.legal = OnceLock::new();
    }

    fn undo(&mut self) -> Option<Point> {
        let point = self.moves.pop()?;
        self.mover = !self.mover;
        self.legal = OnceLock::new();
        self.is_won = false;
        self.board.toggle(point, self.mover);
        Some(point)
    }

    fn outcome(&self) -> Option<Outcome> {
        if self.is_won {
            Some(Outcome::loss(self.mover, Ending::Five))
        } else if self.board.empty().is_empty() {
            Some(Outcome::draw(Ending::FullBoard))
        } else {
            let is_stuck = self.board.playable(self.mover).next().is_none();
            is_stuck.then(|| Outcome::loss(self.mover, Ending::NoPlayablePoint))
        }
    }

    /// Blocks a five, and otherwise adds what a stone would make to what it would prevent.
    fn greedy_score(&self, point: Point) -> i32 {
        let [own, other] = [self.mover, !self.mover].map(|side| self.board.prospect(point, side));
        if other.threat == Threat::Five {
            return i32::MAX - 1;
        }
        let from_centre = [point.column(), point.row()].map(|line| line.abs_diff(Point::SIDE / 2));
        let is_central = from_centre.into_iter().all(|distance| distance <= 2);
        10 * i32::from(own.points) + 8 * i32::from(other.points) + i32::from(is_central)
    }

    fn sample(&self) -> Sample {
        Sample::of(&self.board, self.mover)
    }

    fn abridged(&self) -> Renju {
        Renju::starting_at(self.board, self.mover)
    }
}
