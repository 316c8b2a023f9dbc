use std::ops::{Range, RangeInclusive};

use super::history::QuietLine;
use super::{
    BLACK, Board, Due, Fen, FenError, Kind, Move, Notation, Piece, Sample, Square, Verdict,
};
use crate::{Ending, Game, GameSpec, Outcome, RuleBook, Shaping, Side};

/// A side cannot check its way to the no-capture draw: only this many of its checks count.
const COUNTED_CHECKS: u32 = 10;

/// The rules that differ between tournaments and programs.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Rules {
    /// The occurrence of a position at which a repetition is ruled: 3 or 4.
    pub repetition_count: u32,
    /// Whether a perpetual chase loses. If not, it is a plain repetition.
    pub chase_rule: bool,
    /// The game is drawn after this many plies without a capture. A side's checks after its
    /// tenth, and the replies to them, do not count.
    pub no_capture_limit: u32,
}

impl Rules {
    /// The values that a user may give [`Rules::repetition_count`].
    pub const REPETITION_COUNTS: RangeInclusive<u32> = 3..=4;
    /// The values that a user may give [`Rules::no_capture_limit`].
    pub const NO_CAPTURE_LIMITS: RangeInclusive<u32> = 1..=10_000;
}

impl Default for Rules {
    fn default() -> Rules {
        Rules { repetition_count: 3, chase_rule: true, no_capture_limit: 120 }
    }
}

/// A game of xiangqi.
#[derive(Clone, Debug)]
pub struct Xiangqi {
    rules: Rules,
    position: Fen,
    legal: Vec<Move>,
    moves: Vec<Move>,
    /// One entry for each of `moves`.
    history: Vec<Undo>,
}

/// What it takes to undo a move.
#[derive(Clone, Copy, Debug)]
struct Undo {
    key: u64,
    quiet_plies: u32,
    move_number: u32,
    captured: Option<Piece>,
    was_in_check: bool,
}

impl Xiangqi {
    /// A game that starts from `position`.
    pub fn starting_at(position: Fen, rules: Rules) -> Xiangqi {
        let legal = position.board.legal_moves();
        Xiangqi { rules, position, legal, moves: Vec::new(), history: Vec::new() }
    }

    /// The current position, with its move counters.
    pub fn position(&self) -> &Fen {
        &self.position
    }

    /// The current board.
    pub fn board(&self) -> &Board {
        &self.position.board
    }

    /// Plays a move, and leaves the list of legal moves stale.
    #[inline]
    fn make(&mut self, mv: Move) {
        let Fen { quiet_plies, move_number, .. } = self.position;
        let key = self.board().key();
        let mover = self.side_to_move();
        let was_in_check = self.in_check();
        let captured = self.position.board.make(mv);
        self.position.quiet_plies =
            if captured.is_some() { 0 } else { quiet_plies.saturating_add(1) };
        self.position.move_number = move_number.saturating_add((mover == BLACK).into());
        self.moves.push(mv);
        self.history.push(Undo { key, quiet_plies, move_number, captured, was_in_check });
    }

    /// Takes back a move, and leaves the list of legal moves stale.
    fn unmake(&mut self) -> Option<Move> {
        let (mv, undo) = self.moves.pop().zip(self.history.pop())?;
        self.position.board.unmake(mv, undo.captured);
        self.position.quiet_plies = undo.quiet_plies;
        self.position.move_number = undo.move_number;
        Some(mv)
    }

    fn refresh_legal_moves(&mut self) {
        self.legal.clear();
        self.position.board.for_each_legal(|mv| self.legal.push(mv));
    }

    /// The outcome, found without the list of legal moves.
    #[inline]
    fn adjudicate(&self, has_legal_move: bool) -> Option<Outcome> {
        if !has_legal_move {
            let ending = if self.in_check() { Ending::Checkmate } else { Ending::Stalemate };
            Some(Outcome::loss(self.side_to_move(), ending))
        } else if let Some(cycle) = self.repetition_cycle() {
            Some(self.board().rule_repetition(cycle, self.rules.chase_rule))
        } else {
            self.has_reached_no_capture_limit().then(|| Outcome::draw(Ending::NoCaptureLimit))
        }
    }

    fn plies_since_capture(&self) -> Range<usize> {
        self.history.len().saturating_sub(self.position.quiet_plies as usize)..self.history.len()
    }

    fn has_reached_no_capture_limit(&self) -> bool {
        let Some(spare) = self.position.quiet_plies.checked_sub(self.rules.no_capture_limit) else {
            return false;
        };
        let mut checks = [0; 2];
        let mut uncounted = 0;
        for ply in self.plies_since_capture() {
            let reply = self.history.get(ply + 1);
            if reply.map_or_else(|| self.in_check(), |reply| reply.was_in_check) {
                checks[ply % 2] += 1;
                if checks[ply % 2] > COUNTED_CHECKS {
                    uncounted += 1 + u32::from(reply.is_some());
                }
            }
        }
        uncounted <= spare
    }

    /// The moves that have brought this position back often enough for a ruling, if they have.
    fn repetition_cycle(&self) -> Option<&[Move]> {
        let earlier = self.plies_since_capture().rev();
        let mut occurrences = earlier.filter(|&ply| self.history[ply].key == self.board().key());
        let first = occurrences.nth(self.rules.repetition_count.saturating_sub(2) as usize)?;
        Some(&self.moves[first..])
    }
}

impl Game for Xiangqi {
    type Move = Move;
    type Rules = Rules;
    type Sample = Sample;
    type FenError = FenError;

    const SPEC: GameSpec = GameSpec {
        name: "xiangqi",
        sides: ["red", "black"],
        rows: Square::ROWS,
        columns: Square::COLUMNS,
        slots: 128,
        moves_have_origin: true,
        symmetries: 2,
        has_shaping: true,
        endings: &[
            Ending::Checkmate,
            Ending::Stalemate,
            Ending::PerpetualCheck,
            Ending::PerpetualChase,
            Ending::MutualPerpetualCheck,
            Ending::Repetition,
            Ending::NoCaptureLimit,
        ],
    };

    fn rules_in(book: &RuleBook) -> Rules {
        book.xiangqi
    }

    fn new(rules: Rules) -> Xiangqi {
        Xiangqi::starting_at(Fen::default(), rules)
    }

    fn from_fen(fen: &str, rules: Rules) -> Result<Xiangqi, FenError> {
        Ok(Xiangqi::starting_at(fen.parse()?, rules))
    }

    fn fen(&self) -> String {
        self.position.to_string()
    }

    fn bare_fen(&self) -> String {
        self.fen().split(' ').take(2).collect::<Vec<_>>().join(" ")
    }

    fn rules(&self) -> Rules {
        self.rules
    }

    fn start(&self) -> Xiangqi {
        let mut start = self.clone();
        while start.unmake().is_some() {}
        start.refresh_legal_moves();
        start
    }

    fn moves(&self) -> &[Move] {
        &self.moves
    }

    fn side_to_move(&self) -> Side {
        self.board().side_to_move()
    }

    fn legal_moves(&self) -> &[Move] {
        &self.legal
    }

    fn notation(&self, mv: Move) -> String {
        self.board().chinese(mv)
    }

    fn readings(&self, text: &str) -> Option<Vec<Move>> {
        let compact: String = text.split_whitespace().collect();
        let (notation, rest) = Notation::read(&compact)?;
        rest.is_empty().then(|| notation.readings(self.board()))
    }

    fn play(&mut self, mv: Move) {
        self.make(mv);
        self.refresh_legal_moves();
    }

    fn play_line(&mut self, line: &[Move]) {
        line.iter().for_each(|&mv| self.make(mv));
        self.refresh_legal_moves();
    }

    fn outcome_after(&mut self, mv: Move) -> Option<Outcome> {
        self.make(mv);
        let outcome = self.adjudicate(self.board().has_legal_move());
        self.unmake();
        outcome
    }

    fn undo(&mut self) -> Option<Move> {
        self.unmake().inspect(|_| self.refresh_legal_moves())
    }

    fn outcome(&self) -> Option<Outcome> {
        self.adjudicate(!self.legal.is_empty())
    }

    fn in_check(&self) -> bool {
        self.board().in_check()
    }

    fn has_captured(&self) -> bool {
        self.history.last().is_some_and(|undo| undo.captured.is_some())
    }

    fn perft(&mut self, depth: u32) -> u64 {
        self.board().perft(depth)
    }

    fn shaping_reward(&self, weights: Shaping) -> f32 {
        let Some((&mv, undo)) = self.moves.last().zip(self.history.last()) else { return 0.0 };
        weights.reward(self.board(), mv, undo.captured.map(|piece| piece.kind))
    }

    fn greedy_score(&self, mv: Move) -> i32 {
        self.board().piece_at(mv.to).map_or(0, |piece| material(piece.kind))
    }

    fn sample(&self) -> Sample {
        let plies = self.plies_since_capture();
        let moves = self.moves[plies.clone()].to_vec();
        let keys = self.history[plies].iter().map(|undo| undo.key).collect();
        let line = QuietLine { rules: self.rules, board: self.board().clone(), moves, keys };
        Sample::of(self.board(), line.history(&self.legal, self.position.quiet_plies))
    }

    fn position_bytes(sample: &Sample) -> &[u8] {
        &bytemuck::bytes_of(sample)[..std::mem::offset_of!(Sample, history)]
    }

    fn repetition_bytes(sample: &Sample) -> &[u8] {
        sample.history.entries().as_flattened()
    }

    fn loses_by_repetition(sample: &Sample, slot: usize) -> bool {
        let repetition = sample.history.repetition(slot);
        repetition.is_some_and(|it| it.verdict == Verdict::Loss && it.due != Due::Later)
    }

    fn has_history(&self) -> bool {
        self.position.quiet_plies > 0
    }

    fn abridged(&self) -> Xiangqi {
        let plies = self.plies_since_capture();
        let mut start = self.clone();
        plies.clone().for_each(|_| _ = start.undo());
        let mut game = Xiangqi::starting_at(start.position, self.rules);
        self.moves[plies].iter().for_each(|&mv| game.play(mv));
        game
    }
}

/// The traditional values, in tenths of a soldier.
fn material(kind: Kind) -> i32 {
    match kind {
        Kind::King => 0,
        Kind::Soldier => 10,
        Kind::Advisor | Kind::Elephant => 20,
        Kind::Horse => 40,
        Kind::Cannon => 45,
        Kind::Chariot => 90,
    }
}
