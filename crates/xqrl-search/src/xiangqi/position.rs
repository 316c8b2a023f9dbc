use xqrl_games::Game;
use xqrl_games::xiangqi::{Bitboard, Board, Kind, Move, Piece, Rules, Square, Xiangqi};

use super::{Weights, evaluation};
use crate::alphabeta::{Position, Verdict};

/// A move and what it captured; none for a pass.
type Played = Option<(Move, Option<Piece>)>;

/// A board and its history, which unlike a game's does not list the legal moves at every step.
#[derive(Clone)]
pub struct SearchBoard {
    board: Board,
    rules: Rules,
    now: State,
    /// Each ply, with the state before it.
    steps: Vec<(State, Played)>,
}

#[derive(Clone, Copy)]
struct State {
    key: u64,
    in_check: bool,
    /// Plies that count towards the draw.
    quiet_plies: u32,
    /// Plies back to the last capture or pass, before which no position can be this one.
    reversible: usize,
}

impl State {
    fn of(board: &Board, quiet_plies: u32, reversible: usize) -> State {
        State { key: board.key(), in_check: board.in_check(), quiet_plies, reversible }
    }
}

impl SearchBoard {
    fn push(&mut self, played: Played) {
        let before = self.now;
        let (quiet_plies, reversible) = match played {
            Some((_, None)) => (before.quiet_plies.saturating_add(1), before.reversible + 1),
            Some((_, Some(_))) => (0, 0),
            None => (before.quiet_plies, 0),
        };
        self.now = State::of(&self.board, quiet_plies, reversible);
        self.steps.push((before, played));
    }

    /// The length of the cycle to rule on, if there is one.
    fn cycle_length(&self, ply: usize) -> Option<usize> {
        let lengths = (4..=self.now.reversible).step_by(2);
        let repeats =
            lengths.filter(|length| self.steps[self.steps.len() - length].0.key == self.now.key);
        let mut numbered = (2..).zip(repeats);
        numbered
            .find(|&(occurrence, length)| length < ply || occurrence >= self.rules.repetition_count)
            .map(|(_, length)| length)
    }
}

impl Position for SearchBoard {
    type Game = Xiangqi;
    type Weights = Weights;

    const TOKENS: usize = 2 * Kind::ALL.len() * Square::COUNT;

    fn of(game: &Xiangqi) -> SearchBoard {
        let start = game.start();
        let board = start.board().clone();
        let now = State::of(&board, start.position().quiet_plies, 0);
        let mut position = SearchBoard { board, rules: game.rules(), now, steps: Vec::new() };
        game.moves().iter().for_each(|&mv| position.make(mv));
        // Some checks do not count, so a game can be going on past the limit.
        position.now.quiet_plies =
            position.now.quiet_plies.min(game.rules().no_capture_limit.saturating_sub(1));
        position
    }

    fn key(&self) -> u64 {
        self.now.key
    }

    fn in_check(&self) -> bool {
        self.now.in_check
    }

    fn evaluate(&self, weights: &Weights) -> i32 {
        // A lead shrinks as the draw nears, so that the side ahead makes progress.
        let limit = i64::from(self.rules.no_capture_limit) * 2;
        let left = (limit - i64::from(self.now.quiet_plies)).max(0);
        (i64::from(evaluation::evaluate(&self.board, weights)) * left / limit) as i32
    }

    fn verdict(&self, ply: usize) -> Option<Verdict> {
        if let Some(length) = self.cycle_length(ply) {
            let steps = &self.steps[self.steps.len() - length..];
            let cycle: Vec<Move> =
                steps.iter().filter_map(|(_, played)| Some(played.as_ref()?.0)).collect();
            let outcome = self.board.rule_repetition(&cycle, self.rules.chase_rule);
            return Some(match outcome.winner {
                None => Verdict::Draw,
                Some(winner) if winner == self.board.side_to_move() => Verdict::WinIn(0),
                Some(_) => Verdict::LossIn(0),
            });
        }
        // A mate on the last ply stands.
        (self.now.quiet_plies >= self.rules.no_capture_limit)
            .then(|| if self.board.has_legal_move() { Verdict::Draw } else { Verdict::LossIn(0) })
    }

    fn moves(&self, only_gains: bool, visit: impl FnMut(Move)) {
        let squares = if only_gains { self.board.occupied() } else { !Bitboard::EMPTY };
        self.board.for_each_legal_to(squares, visit);
    }

    fn make(&mut self, mv: Move) {
        let captured = self.board.make(mv);
        self.push(Some((mv, captured)));
    }

    fn try_pass(&mut self) -> bool {
        let board = &self.board;
        let movers =
            board.of_kind(Kind::Chariot) | board.of_kind(Kind::Horse) | board.of_kind(Kind::Cannon);
        let has_spare_moves = !(movers & board.of_side(board.side_to_move())).is_empty();
        if has_spare_moves {
            self.board.pass();
            self.push(None);
        }
        has_spare_moves
    }

    fn unmake(&mut self) {
        let played;
        (self.now, played) = self.steps.pop().expect("only what was made is unmade");
        match played {
            Some((mv, captured)) => self.board.unmake(mv, captured),
            None => self.board.pass(),
        }
    }

    fn gain(&self, mv: Move) -> i32 {
        self.board.worth_at(mv.to)
    }

    fn exchange(&self, mv: Move) -> i32 {
        self.board.exchange(mv)
    }

    fn token(&self, mv: Move) -> usize {
        let code = |piece: Piece| piece.side.index() * Kind::ALL.len() + piece.kind.index();
        self.board.piece_at(mv.from).map_or(0, code) * Square::COUNT + mv.to.index()
    }

    fn code(mv: Move) -> u16 {
        (mv.from.index() * Square::COUNT + mv.to.index()) as u16
    }
}
