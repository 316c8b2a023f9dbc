//! Moves as people write them: Chinese notation, WXF notation, coordinates and algebraic notation.

use super::coordinates::Coordinates;
use super::{Board, BoardRanks, Kind, Move, Piece, RED, Square};
use crate::Side;

/// A written move. It takes a board to tell which move it is.
///
/// ```
/// # use xqrl_games::xiangqi::{Fen, Notation};
/// for text in ["炮二平五", "C2.5", "h2e2", "Che2"] {
///     let (notation, _) = Notation::read(text).unwrap();
///     assert_eq!(notation.readings(&Fen::default().board), ["h2e2".parse().unwrap()]);
/// }
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Notation(Form);

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Form {
    Squares(Move),
    /// `C3e3` is both: the squares c3 and e3, and the cannon of rank 3 to e3.
    Coordinates([Option<Coordinates>; 2]),
    /// `number` is a file, or for a straight move along a file its steps.
    Relative {
        subject: Subject,
        action: Action,
        number: u8,
    },
}

/// The piece that moves. Files count 1-9 from the mover's right.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
struct Subject {
    kind: Kind,
    file: Option<u8>,
    place: Option<Place>,
}

/// A piece's place among its like on one file.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Place {
    Front,
    Middle,
    Rear,
    /// From 1 at the front. Without a file, the count runs on through the files from the right.
    Numbered(u8),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Action {
    Advance,
    Retreat,
    Traverse,
}

impl From<Move> for Notation {
    fn from(mv: Move) -> Notation {
        Notation(Form::Squares(mv))
    }
}

impl Notation {
    /// Reads the move that `text` starts with, and returns the rest of the text.
    pub fn read(text: &str) -> Option<(Notation, &str)> {
        let algebraic = || Coordinates::read_algebraic(text);
        let (form, rest) = match Coordinates::read(text) {
            Some((squares, rest)) => {
                let is_named = |(_, after): &(_, &str)| {
                    after.len() == rest.len() && text.starts_with(char::is_uppercase)
                };
                (
                    Form::Coordinates([Some(squares), algebraic().filter(is_named).map(|it| it.0)]),
                    rest,
                )
            }
            None => read_relative(text, 2).or_else(|| read_relative(text, 3)).or_else(|| {
                algebraic().map(|(named, rest)| (Form::Coordinates([None, Some(named)]), rest))
            })?,
        };
        Some((Notation(form), rest))
    }

    /// Whether what it means depends on the [`BoardRanks`].
    pub fn names_ranks(self) -> bool {
        matches!(self.0, Form::Coordinates(_))
    }

    /// Whether it is only a square, as a soldier's `g5` is, and many a name too.
    pub fn is_bare_square(self) -> bool {
        matches!(self.0, Form::Coordinates([None, Some(named)]) if named.is_bare())
    }

    /// The move, if it was made from one.
    pub fn squares(self) -> Option<Move> {
        if let Form::Squares(mv) = self.0 { Some(mv) } else { None }
    }

    /// The legal moves that fit, the front piece's first. Records often name a piece by a file
    /// on which two stand, so there can be several.
    pub fn readings(self, board: &Board) -> Vec<Move> {
        self.readings_with(board, BoardRanks::Unknown)
    }

    /// The same, where ranks may be counted otherwise.
    pub fn readings_with(self, board: &Board, ranks: BoardRanks) -> Vec<Move> {
        let mut moves = match self.0 {
            Form::Squares(mv) => vec![mv],
            Form::Coordinates(forms) => {
                let mut moves: Vec<_> =
                    forms.iter().flatten().flat_map(|form| form.candidates(board, ranks)).collect();
                moves.dedup();
                moves
            }
            Form::Relative { subject, action, number } => {
                let piece = Piece { side: board.side_to_move(), kind: subject.kind };
                let mv = |from| Some(Move { from, to: target(piece, from, action, number)? });
                subject.squares(board).into_iter().filter_map(mv).collect()
            }
        };
        moves.retain(|&mv| board.is_legal(mv));
        moves
    }
}

impl Subject {
    fn squares(self, board: &Board) -> Vec<Square> {
        let side = board.side_to_move();
        let mut squares = in_counting_order(board, self.kind);
        squares.retain(|&square| self.file.is_none_or(|wanted| file(square, side) == wanted));
        let Some(place) = self.place else { return squares };
        let stacks = squares.chunk_by(|a, b| a.column() == b.column()).filter(|s| s.len() > 1);
        match place {
            Place::Front => stacks.map(|stack| stack[0]).collect(),
            Place::Rear => stacks.map(|stack| stack[stack.len() - 1]).collect(),
            Place::Middle => {
                stacks.filter(|stack| stack.len() % 2 == 1).map(|s| s[s.len() / 2]).collect()
            }
            Place::Numbered(n) => {
                stacks.flatten().copied().skip(usize::from(n) - 1).take(1).collect()
            }
        }
    }
}

/// The mover's pieces of a kind: from the right, and on each file from the front.
fn in_counting_order(board: &Board, kind: Kind) -> Vec<Square> {
    let side = board.side_to_move();
    let mut squares: Vec<Square> = (board.of_side(side) & board.of_kind(kind)).collect();
    squares.sort_by_key(|&square| (file(square, side), Square::ROWS - square.rank(side)));
    squares
}

fn file(square: Square, side: Side) -> u8 {
    (if side == RED { Square::COLUMNS - square.column() } else { square.column() + 1 }) as u8
}

fn moves_straight(kind: Kind) -> bool {
    !matches!(kind, Kind::Advisor | Kind::Elephant | Kind::Horse)
}

fn target(piece: Piece, from: Square, action: Action, number: u8) -> Option<Square> {
    let number = isize::from(number);
    let mut files = number - isize::from(file(from, piece.side));
    let ranks = match (action, piece.kind) {
        (Action::Traverse, _) => 0,
        (_, Kind::Advisor) => 1,
        (_, Kind::Elephant) => 2,
        (_, Kind::Horse) => Some(3 - files.abs()).filter(|&ranks| ranks > 0)?,
        _ => {
            files = 0;
            number
        }
    };
    let ranks = if action == Action::Retreat { -ranks } else { ranks };
    if piece.side == RED { from.offset(-files, -ranks) } else { from.offset(files, ranks) }
}

/// The ASCII character that a full-width one stands for.
pub fn half_width(glyph: char) -> char {
    match glyph {
        '！'..='～' => char::from((u32::from(glyph) - 0xFEE0) as u8),
        '−' | '–' | '—' => '-',
        other => other,
    }
}

/// Whether Chinese notation has a use for it.
pub fn is_move_glyph(glyph: char) -> bool {
    kind(glyph).is_some()
        || place(glyph).is_some()
        || action(glyph).is_some()
        || numeral(half_width(glyph)).is_some()
}

fn action(glyph: char) -> Option<Action> {
    match glyph {
        '进' | '進' | '+' => Some(Action::Advance),
        '退' | '-' => Some(Action::Retreat),
        '平' | '.' | '=' => Some(Action::Traverse),
        _ => None,
    }
}

/// Reads a move whose subject has `length` glyphs.
fn read_relative(text: &str, length: usize) -> Option<(Form, &str)> {
    // Web pages put spaces inside Chinese moves. Between ASCII words they separate moves.
    let is_chinese = text.starts_with(|glyph| !half_width(glyph).is_ascii());
    let mut rest = text;
    let mut next = || {
        let mut glyphs = if is_chinese { rest.trim_start_matches(' ') } else { rest }.chars();
        let glyph = half_width(glyphs.next()?);
        rest = glyphs.as_str();
        Some(glyph)
    };
    let first = next()?;
    let second = next()?;
    let subject = match length {
        2 => subject(first, second)?,
        _ => Subject {
            kind: kind(second)?,
            place: Some(place(first)?),
            file: Some(numeral(next()?)?),
        },
    };
    let action = action(next()?)?;
    let number = numeral(next()?)?;
    Some((Form::Relative { subject, action, number }, rest))
}

fn subject(first: char, second: char) -> Option<Subject> {
    let numbered = |glyph| numeral(glyph).filter(|&n| n <= 5).map(Place::Numbered);
    let (kind, file, place) = match (kind(first), numeral(second), kind(second)) {
        (Some(kind), file @ Some(_), _) => (kind, file, None),
        (Some(Kind::Soldier), ..) if matches!(second, 'a'..='e') => {
            (Kind::Soldier, None, Some(Place::Numbered(second as u8 - b'a' + 1)))
        }
        (Some(kind), ..) => (kind, None, Some(place(second)?)),
        (None, _, Some(kind)) => (kind, None, Some(place(first).or(numbered(first))?)),
        // Only soldiers can be stacked on two files, so their name is left out.
        (None, file @ Some(_), _) => (Kind::Soldier, file, Some(place(first).or(numbered(first))?)),
        (None, None, None) => (Kind::Soldier, Some(numeral(first)?), Some(place(second)?)),
    };
    Some(Subject { kind, file, place })
}

fn kind(glyph: char) -> Option<Kind> {
    Some(match glyph {
        '仕' | '士' => Kind::Advisor,
        '相' | '象' => Kind::Elephant,
        '炮' | '砲' | '包' => Kind::Cannon,
        '帅' | '帥' | '将' | '將' => Kind::King,
        '马' | '馬' | '傌' | '㐷' => Kind::Horse,
        '兵' | '卒' => Kind::Soldier,
        '车' | '車' | '俥' | '伡' => Kind::Chariot,
        letter => Piece::from_letter(letter)?.kind,
    })
}

fn place(glyph: char) -> Option<Place> {
    match glyph {
        '前' | '+' => Some(Place::Front),
        '中' | '.' | '=' => Some(Place::Middle),
        '后' | '後' | '-' => Some(Place::Rear),
        _ => None,
    }
}

const CHINESE_NUMERALS: [char; 9] = ['一', '二', '三', '四', '五', '六', '七', '八', '九'];
const WIDE_DIGITS: [char; 9] = ['１', '２', '３', '４', '５', '６', '７', '８', '９'];

fn numeral(glyph: char) -> Option<u8> {
    match glyph {
        '1'..='9' => Some(glyph as u8 - b'0'),
        _ => CHINESE_NUMERALS.iter().position(|&numeral| numeral == glyph).map(|n| n as u8 + 1),
    }
}

impl Board {
    /// A legal move in simplified Chinese notation, in a form that has only one reading.
    pub fn chinese(&self, mv: Move) -> String {
        let piece = self.piece_at(mv.from).expect("a legal move starts on a piece");
        let side = piece.side;
        let name = piece.glyph();
        let numeral = |n: u8| [CHINESE_NUMERALS, WIDE_DIGITS][side.index()][usize::from(n) - 1];
        let like = in_counting_order(self, piece.kind);
        let stacks = like.chunk_by(|a, b| a.column() == b.column()).filter(|s| s.len() > 1);
        let stacked: Vec<Square> = stacks.flatten().copied().collect();
        // Of two advisors or elephants on a file, only one can advance and only one retreat.
        let is_guard = matches!(piece.kind, Kind::Advisor | Kind::Elephant);
        let subject = match (stacked.iter().position(|&at| at == mv.from), stacked.len()) {
            (None, _) => [name, numeral(file(mv.from, side))],
            _ if is_guard => [name, numeral(file(mv.from, side))],
            (Some(place), 2) => [['前', '后'][place], name],
            (Some(place), 3) => [['前', '中', '后'][place], name],
            (Some(place), _) => [CHINESE_NUMERALS[place], name],
        };
        let from = mv.from.rank(side);
        let to = mv.to.rank(side);
        let action = ['退', '平', '进'][usize::from(to >= from) + usize::from(to > from)];
        let counts_steps = moves_straight(piece.kind) && from != to;
        let number = if counts_steps { from.abs_diff(to) as u8 } else { file(mv.to, side) };
        subject.into_iter().chain([action, numeral(number)]).collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::xiangqi::{Fen, START_FEN};

    #[track_caller]
    fn assert_reads(fen: &str, spellings: &str, expected: &str) {
        let board = fen.parse::<Fen>().unwrap().board;
        for text in spellings.split(',') {
            let (notation, rest) = Notation::read(text).expect(text);
            assert_eq!(format!("{:?}", notation.readings(&board)), expected, "{text}");
            assert_eq!(rest, "", "{text}");
        }
    }

    #[test]
    fn every_script_names_the_same_move() {
        assert_reads(START_FEN, "马二进三,傌２進３,馬 2 進 3,H2+3,n2+3,Ｈ２＋３,H0-G2", "[h0g2]");
        let black = START_FEN.replace(" w ", " b ");
        assert_reads(&black, "砲８平５,包八平五,c8=5,C8.5", "[h7e7]");
        assert_reads(&black, "象3进5", "[c9e7]");
        assert_reads(&black, "车1进2", "[a9a7]");
        assert_reads(START_FEN, "马二平三,马二退五,车一退一,前炮平五,炮三平五", "[]");
    }

    #[test]
    fn algebraic_moves_name_as_much_of_the_square_as_they_need() {
        assert_reads(START_FEN, "Che2,Ch2-e2,Ch2e2,h2xe2", "[h2e2]");
        assert_reads(START_FEN, "Ce2,C2e2", "[b2e2, h2e2]");
        assert_reads(START_FEN, "g4,Pg4,Pgg4", "[g3g4]");
        assert_reads(START_FEN, "Cxh9", "[h2h9]");
        assert_reads(START_FEN, "Hg3,Rh10,h3e3", "[]");
        let board = Fen::default().board;
        for (text, expected) in
            [("Hg3", "[h0g2]"), ("Cxh10", "[h2h9]"), ("h3h10", "[h2h9]"), ("h0g2", "[]")]
        {
            let moves = Notation::read(text).unwrap().0.readings_with(&board, BoardRanks::FromOne);
            assert_eq!(format!("{moves:?}"), expected);
        }
        assert!(
            ["h2e", "h2z2", "Rh", "g55", "C45"].iter().all(|text| Notation::read(text).is_none())
        );
    }

    #[test]
    fn stacked_pieces_are_told_apart() {
        let cannons = "3k5/9/9/9/2C6/9/2C6/9/9/4K4 w";
        assert_reads(cannons, "前炮平五,炮前平五,C+.5,+C=5,前炮七平五", "[c5e5]");
        assert_reads(cannons, "後炮平五,C-.5", "[c3e3]");
        assert_reads(cannons, "炮七平五", "[c5e5, c3e3]");
        assert_reads(cannons, "炮七进三", "[c5c8]");
        let soldiers = "3k5/9/2P3P2/2P3P2/2P6/9/9/9/9/4K4 w";
        assert_reads(soldiers, "中兵平八,四兵平八,二七平八,27=8,Pd.8", "[c6b6]");
        assert_reads(soldiers, "前三平二,一兵平二,+3.2,3+.2,前兵平二", "[g7h7]");
    }
}
