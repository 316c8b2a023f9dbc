//! Positions as text: the rows from the top, with `x` for Black, `o` for White and a number for
//! empty points; `b` or `w` for the mover; and the word `freestyle` if those are the rules.

use super::{BLACK, Board, Point, Rules, WHITE};
use crate::Side;

const STONES: [char; 2] = ['x', 'o'];
const MOVERS: [&str; 2] = ["b", "w"];
const FREESTYLE: &str = "freestyle";

/// Why a Renju FEN was refused.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[expect(missing_docs, reason = "each message documents its variant")]
pub enum FenError {
    #[error("expected the rows, then `b` or `w`, and then at most the word `freestyle`")]
    Fields,
    #[error("expected 15 rows, found {0}")]
    Rows(usize),
    #[error("row {0} does not have 15 points")]
    RowLength(usize),
    #[error("`{0}` is neither x, o nor a number")]
    Glyph(char),
    #[error("the side to move already has five in a row")]
    MoverHasWon,
}

pub(super) fn read(text: &str, rules: Rules) -> Result<(Board, Side), FenError> {
    let (rows, mover, freestyle) = match text.split_whitespace().collect::<Vec<_>>()[..] {
        [rows, mover] => (rows, mover, rules.freestyle),
        [rows, mover, FREESTYLE] => (rows, mover, true),
        _ => return Err(FenError::Fields),
    };
    let mover = MOVERS.iter().position(|known| known.eq_ignore_ascii_case(mover));
    let mover = Side::BOTH[mover.ok_or(FenError::Fields)?];
    let rows: Vec<_> = rows.split('/').collect();
    if rows.len() != Point::SIDE {
        return Err(FenError::Rows(rows.len()));
    }
    let mut board = Board::new(Rules { freestyle });
    for (row, text) in rows.into_iter().enumerate() {
        let mut column = 0;
        let mut gap = 0;
        let wrong_length = || FenError::RowLength(Point::SIDE - row);
        for glyph in text.chars() {
            let side = match (glyph.to_ascii_lowercase(), glyph.to_digit(10)) {
                (_, Some(digit)) => {
                    gap = (10 * gap + digit as usize).min(Point::COUNT);
                    continue;
                }
                ('x', _) => BLACK,
                ('o', _) => WHITE,
                _ => return Err(FenError::Glyph(glyph)),
            };
            board.toggle(Point::new(column + gap, row).ok_or_else(wrong_length)?, side);
            column += gap + 1;
            gap = 0;
        }
        if column + gap != Point::SIDE {
            return Err(wrong_length());
        }
    }
    let has_won = board.stones(mover).any(|stone| board.makes_five(stone, mover));
    if has_won { Err(FenError::MoverHasWon) } else { Ok((board, mover)) }
}

pub(super) fn write(board: &Board, mover: Side) -> String {
    let points: Vec<_> = Point::all().map(|point| board.stone_at(point)).collect();
    let run = |run: &[Option<Side>]| match run[0] {
        Some(side) => STONES[side.index()].to_string().repeat(run.len()),
        None => run.len().to_string(),
    };
    let rows = points.chunks(Point::SIDE).map(|row| row.chunk_by(|a, b| a == b).map(run).collect());
    let rows = rows.collect::<Vec<String>>().join("/");
    let fields = [&*rows, MOVERS[mover.index()]].into_iter();
    fields.chain(board.rules().freestyle.then_some(FREESTYLE)).collect::<Vec<_>>().join(" ")
}
