//! The static evaluation: a sum of weights, each counted as often as its term applies.
//!
//! It reads tables of where pieces bear, and never generates or tests a move.

use xqrl_games::Side;
use xqrl_games::xiangqi::{Bitboard, Board, Kind, Piece, Square};

use super::weights::{Term, Weights};

/// [`phase`] with every piece on the board.
pub const FULL_PHASE: i32 = 32;
/// [`winning_chances`] when nothing holds a lead back.
pub const FULL_CHANCES: i32 = 8;

/// The mover's score.
pub fn evaluate(board: &Board, weights: &Weights) -> i32 {
    let mut opening = 0;
    let mut endgame = 0;
    for_each_term(board, |index, count| {
        opening += weights.0[index][0] * count;
        endgame += weights.0[index][1] * count;
    });
    let phase = phase(board);
    let score = (opening * phase + endgame * (FULL_PHASE - phase)) / FULL_PHASE;
    let leader = if score > 0 { board.side_to_move() } else { !board.side_to_move() };
    score * winning_chances(board, leader) / FULL_CHANCES
}

/// The opening weights' share of the score, by the attacking pieces that are left.
pub fn phase(board: &Board) -> i32 {
    let minor = board.of_kind(Kind::Horse) | board.of_kind(Kind::Cannon);
    (4 * board.of_kind(Kind::Chariot).len() + 2 * minor.len()) as i32
}

/// The share of a lead that counts. Advisors and elephants cannot mate, and they hold off a
/// single attacker.
pub fn winning_chances(board: &Board, leader: Side) -> i32 {
    let guards = board.of_kind(Kind::Advisor) | board.of_kind(Kind::Elephant);
    let others = !(guards | board.of_kind(Kind::King));
    let attackers = board.of_side(leader) & others;
    match attackers.len_up_to_three() {
        0 => 0,
        1 => {
            let defence = (board.of_side(!leader) & guards).len()
                + 2 * (board.of_side(!leader) & others).len();
            let beaten = if (attackers & board.of_kind(Kind::Chariot)).is_empty() { 1 } else { 3 };
            if defence > beaten { 1 } else { FULL_CHANCES }
        }
        _ => FULL_CHANCES,
    }
}

/// Calls `add` with the index of each weight that applies, and how often: for the mover
/// positive, and for the other side negative.
#[inline(always)]
pub fn for_each_term(board: &Board, mut add: impl FnMut(usize, i32)) {
    let mover = board.side_to_move();
    let mut sides = [SideState::new(board, mover, 1), SideState::new(board, !mover, -1)];
    for side in &mut sides {
        side.soldiers(&mut add);
        side.guards(&mut add);
    }
    let cheap = [sides[1].controlled, sides[0].controlled];
    for (side, enemy_cheap) in sides.iter_mut().zip(cheap) {
        side.horses(enemy_cheap, &mut add);
        side.cannons(&mut add);
        side.chariots(&mut add);
        side.king(&mut add);
    }
    for (own, enemy) in [(0, 1), (1, 0)] {
        sides[own].against(&sides[enemy], &mut add);
    }
    add(Term::Tempo.at(0), 1);
}

/// One side, and what has been gathered about it.
struct SideState<'a> {
    board: &'a Board,
    side: Side,
    sign: i32,
    enemy_king: Square,
    /// Squares that its pieces bear on, and that those below a chariot do.
    controlled: Bitboard,
    controlled_by_lesser: Bitboard,
    /// Chariots, horses, cannons, and soldiers across the river.
    attackers: [i32; 4],
    /// Its force across the river and on its own side: on the left, in the centre, on the right.
    invading: [i32; 3],
    defending: [i32; 3],
}

fn files_from_centre(square: Square) -> usize {
    square.column().abs_diff(Square::COLUMNS / 2)
}

impl<'a> SideState<'a> {
    #[inline(always)]
    fn new(board: &'a Board, side: Side, sign: i32) -> SideState<'a> {
        let enemy_king = board.king(!side);
        let none = Bitboard::EMPTY;
        SideState {
            board,
            side,
            sign,
            enemy_king,
            controlled: none,
            controlled_by_lesser: none,
            attackers: [0; 4],
            invading: [0; 3],
            defending: [0; 3],
        }
    }

    #[inline(always)]
    fn pieces(&self, kind: Kind) -> Bitboard {
        self.board.of_side(self.side) & self.board.of_kind(kind)
    }

    /// Counts a piece's material, and returns where it bears.
    #[inline(always)]
    fn count_piece(
        &mut self,
        kind: Kind,
        at: Square,
        add: &mut impl FnMut(usize, i32),
    ) -> Bitboard {
        add(Term::Material.at(kind.index()), self.sign);
        let reach = self.board.controls(Piece { side: self.side, kind }, at);
        // A cannon bears only on what it can jump to.
        self.controlled |= if kind == Kind::Cannon { reach & self.board.occupied() } else { reach };
        reach
    }

    #[inline(always)]
    fn add_attacker(&mut self, attacker: usize, at: Square, force: i32) {
        self.attackers[attacker] += 1;
        let forces =
            if at.is_across_river(self.side) { &mut self.invading } else { &mut self.defending };
        forces[usize::from(at.column() >= 4) + usize::from(at.column() > 4)] += force;
    }

    #[inline(always)]
    fn palace_pressure(&self, attacker: usize, reach: Bitboard, add: &mut impl FnMut(usize, i32)) {
        let squares = reach & Bitboard::palace(!self.side);
        add(Term::PalacePressure.at(attacker), self.sign * squares.len_up_to_three() as i32);
    }

    #[inline(always)]
    fn soldiers(&mut self, add: &mut impl FnMut(usize, i32)) {
        let soldiers = self.pieces(Kind::Soldier);
        for at in soldiers {
            let reach = self.count_piece(Kind::Soldier, at, add);
            match (at.rank(self.side), files_from_centre(at)) {
                (..=3, file) => add(Term::SoldierAtHome.at(file / 2), self.sign),
                (4, file) => add(Term::SoldierOnBank.at(file / 2), self.sign),
                (rank, file) => {
                    add(Term::SoldierRank.at(rank - 5), self.sign);
                    add(Term::SoldierFile.at(file), self.sign);
                    if at.offset(1, 0).is_some_and(|beside| soldiers.contains(beside)) {
                        add(Term::SoldierCover.at(0), self.sign);
                    }
                    self.add_attacker(3, at, 1);
                    self.palace_pressure(2, reach, add);
                }
            }
        }
    }

    #[inline(always)]
    fn guards(&mut self, add: &mut impl FnMut(usize, i32)) {
        for (index, kind) in [Kind::Advisor, Kind::Elephant].into_iter().enumerate() {
            let guards = self.pieces(kind);
            let mut covered = Bitboard::EMPTY;
            for at in guards {
                covered |= self.count_piece(kind, at, add);
                let place = match (at.rank(self.side), files_from_centre(at)) {
                    (0, _) => continue,
                    (1, _) => 0,
                    (2, 1) => 1,
                    (2, 0) => 2,
                    (2, _) => 3,
                    _ => 4,
                };
                add(Term::GuardPlace.at(place), self.sign);
            }
            if !(covered & guards).is_empty() {
                add(Term::GuardCover.at(index), self.sign);
            }
        }
    }

    #[inline(always)]
    fn horses(&mut self, enemy_cheap: Bitboard, add: &mut impl FnMut(usize, i32)) {
        for at in self.pieces(Kind::Horse) {
            let reach = self.count_piece(Kind::Horse, at, add);
            let rank = at.rank(self.side);
            let file = files_from_centre(at);
            add(Term::HorseRank.at(rank), self.sign);
            add(Term::HorseFile.at(file), self.sign);
            let safe = reach & !self.board.of_side(self.side) & !enemy_cheap;
            add(Term::HorseMobility.at(safe.len()), self.sign);
            if (rank, file) == (1, 0) {
                add(Term::HorseInPalace.at(0), self.sign);
            }
            self.add_attacker(1, at, 2);
            self.palace_pressure(1, reach, add);
        }
    }

    /// The empty squares that a sliding piece reaches along its file, and along its rank.
    #[inline(always)]
    fn open_lines(&self, at: Square, reach: Bitboard) -> [usize; 2] {
        let open = reach & !self.board.occupied();
        let file = Bitboard::column(at.column());
        [(open & file).len(), (open & !file).len()]
    }

    #[inline(always)]
    fn cannons(&mut self, add: &mut impl FnMut(usize, i32)) {
        for at in self.pieces(Kind::Cannon) {
            let reach = self.count_piece(Kind::Cannon, at, add);
            add(Term::CannonRank.at(at.rank(self.side)), self.sign);
            add(Term::CannonFile.at(files_from_centre(at)), self.sign);
            for (line, open) in self.open_lines(at, reach).into_iter().enumerate() {
                add(Term::CannonOpenLines.at(line), self.sign * open as i32);
            }
            if let Some(screens) = self.board.screens(at, self.enemy_king) {
                let is_file = at.column() == self.enemy_king.column();
                let term = if is_file { Term::CannonOnKingFile } else { Term::CannonOnKingRank };
                add(term.at(screens), self.sign);
            }
            self.add_attacker(2, at, 1);
        }
        self.controlled_by_lesser = self.controlled;
    }

    #[inline(always)]
    fn chariots(&mut self, add: &mut impl FnMut(usize, i32)) {
        for at in self.pieces(Kind::Chariot) {
            let reach = self.count_piece(Kind::Chariot, at, add);
            let [file, rank] = self.open_lines(at, reach);
            add(Term::ChariotRank.at(at.rank(self.side)), self.sign);
            add(Term::ChariotFile.at(files_from_centre(at)), self.sign);
            add(Term::ChariotOpenFile.at(file), self.sign);
            add(Term::ChariotOpenRank.at(rank), self.sign);
            if let Some(screens @ 1..=2) = self.board.screens(at, self.enemy_king) {
                add(Term::ChariotOnKing.at(screens - 1), self.sign);
            }
            self.add_attacker(0, at, 2);
            self.palace_pressure(0, reach, add);
        }
    }

    #[inline(always)]
    fn king(&mut self, add: &mut impl FnMut(usize, i32)) {
        let at = self.board.king(self.side);
        self.count_piece(Kind::King, at, add);
        add(Term::KingRank.at(at.rank(self.side)), self.sign);
        add(Term::KingAside.at(0), self.sign * files_from_centre(at) as i32);
        if self.board.of_side(self.side) & Bitboard::column(at.column()) == Bitboard::of(at) {
            add(Term::KingOpenFile.at(0), self.sign);
        }
    }

    /// The terms that need both sides.
    #[inline(always)]
    fn against(&self, enemy: &SideState<'_>, add: &mut impl FnMut(usize, i32)) {
        let count = |set: Bitboard| set.len_up_to_three() as i32;
        let guards = [(Kind::Advisor, Term::AdvisorsGone), (Kind::Elephant, Term::ElephantsGone)];
        for (index, (kind, term)) in guards.into_iter().enumerate() {
            let gone = 2 - count(enemy.pieces(kind));
            for (attacker, number) in self.attackers.into_iter().enumerate() {
                add(term.at(attacker), self.sign * gone * number);
            }
            let screens = self.attackers[2] * count(self.pieces(kind));
            add(Term::CannonScreens.at(index), self.sign * screens);
        }
        let surplus = |wing: usize| self.invading[wing] + self.invading[1] - enemy.defending[wing];
        add(Term::Attack.at(self.invading.iter().sum::<i32>() as usize), self.sign);
        add(Term::WingAttack.at(surplus(0).max(surplus(2)).max(0) as usize), self.sign);

        let waiting = 2 * usize::from(self.sign < 0);
        let minor = enemy.pieces(Kind::Horse) | enemy.pieces(Kind::Cannon);
        let hanging = minor & self.controlled & !enemy.controlled;
        add(Term::Threats.at(waiting), self.sign * count(hanging));
        let hunted = enemy.pieces(Kind::Chariot) & self.controlled_by_lesser;
        add(Term::Threats.at(waiting + 1), self.sign * count(hunted));
        for (index, kind) in [Kind::Horse, Kind::Cannon].into_iter().enumerate() {
            add(Term::Loose.at(index), self.sign * count(self.pieces(kind) & !self.controlled));
        }
        let has_only_chariots = self.attackers[0] > 0 && enemy.attackers[0] == 0;
        add(Term::Balance.at(0), self.sign * i32::from(has_only_chariots));
        add(Term::Balance.at(1), self.sign * i32::from(!self.attackers[..3].contains(&0)));
    }
}

#[cfg(test)]
mod tests {
    use xqrl_games::xiangqi::{Fen, START_FEN};

    use super::*;

    fn score(fen: &str) -> i32 {
        evaluate(&fen.parse::<Fen>().unwrap().board, &Weights::load(None).unwrap())
    }

    #[test]
    fn colours_and_mirror_images_score_alike() {
        let red = score("2bakab2/9/1cn6/p3C1p1p/2PP5/6r2/P7P/4B1N2/4A4/1R2KA3 w");
        assert_eq!(red, score("1r2ka3/4a4/4b1n2/p7p/6R2/2pp5/P3c1P1P/1CN6/9/2BAKAB2 b"));
        assert_eq!(red, score("2bakab2/9/6nc1/p1p1C3p/5PP2/2r6/P7P/2N1B4/4A4/3AK2R1 w"));
    }

    #[test]
    fn material_counts_unless_it_cannot_mate() {
        assert!(score(START_FEN).abs() < 60);
        assert!(score(&START_FEN.replacen('r', "1", 1)) > 600);
        assert_eq!(score("3k5/9/9/9/9/9/9/9/4A4/2BAK1B2 w"), 0);
        let against_all_guards = score("2bak1b2/4a4/9/9/9/9/9/9/R8/3K5 w");
        assert!(against_all_guards < score("3ak4/4a4/9/9/9/9/9/9/R8/3K5 w") / 4);
    }
}
