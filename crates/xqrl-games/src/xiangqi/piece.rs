use self::Kind::{Advisor, Cannon, Chariot, Elephant, Horse, King, Soldier};
use super::{BLACK, RED, Square};
use crate::Side;

/// A kind of piece, in the order of the input planes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Kind {
    /// 仕, 士
    Advisor,
    /// 相, 象
    Elephant,
    /// 炮, 砲
    Cannon,
    /// 帅, 将
    King,
    /// 马
    Horse,
    /// 兵, 卒
    Soldier,
    /// 车
    Chariot,
}

impl Kind {
    /// Every kind, in the order of [`Kind::index`].
    pub const ALL: [Kind; 7] = [Advisor, Elephant, Cannon, King, Horse, Soldier, Chariot];

    /// The kind's input plane among its side's seven.
    pub const fn index(self) -> usize {
        self as usize
    }

    /// The English name.
    pub const fn name(self) -> &'static str {
        ["advisor", "elephant", "cannon", "king", "horse", "soldier", "chariot"][self.index()]
    }

    /// How many of this kind a side starts with.
    pub(super) const fn initial_count(self) -> usize {
        match self {
            King => 1,
            Soldier => 5,
            _ => 2,
        }
    }
}

/// A piece of one side.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Piece {
    /// Its owner.
    pub side: Side,
    /// Its kind.
    pub kind: Kind,
}

impl Piece {
    /// Reads a FEN letter, upper case for Red. `H` and `E` stand for `N` and `B`.
    pub fn from_letter(letter: char) -> Option<Piece> {
        let kind = match letter.to_ascii_lowercase() {
            'a' => Advisor,
            'b' | 'e' => Elephant,
            'c' => Cannon,
            'k' => King,
            'n' | 'h' => Horse,
            'p' => Soldier,
            'r' => Chariot,
            _ => return None,
        };
        Some(Piece { side: if letter.is_ascii_uppercase() { RED } else { BLACK }, kind })
    }

    /// The FEN letter.
    pub fn letter(self) -> char {
        char::from([b"ABCKNPR", b"abcknpr"][self.side.index()][self.kind.index()])
    }

    /// The simplified Chinese name.
    pub fn glyph(self) -> char {
        let glyphs = [
            ['仕', '相', '炮', '帅', '马', '兵', '车'],
            ['士', '象', '炮', '将', '马', '卒', '车'],
        ];
        glyphs[self.side.index()][self.kind.index()]
    }

    /// Whether any game can bring this piece to `square`.
    pub(super) fn can_stand_on(self, square: Square) -> bool {
        let column = square.column();
        let rank = square.rank(self.side);
        match self.kind {
            King => square.is_in_palace(self.side),
            Advisor => matches!((column, rank), (3 | 5, 0 | 2) | (4, 1)),
            Elephant => matches!((column, rank), (2 | 6, 0 | 4) | (0 | 4 | 8, 2)),
            Soldier => square.is_across_river(self.side) || (rank >= 3 && column.is_multiple_of(2)),
            Cannon | Horse | Chariot => true,
        }
    }
}
