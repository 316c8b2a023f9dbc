//! Xiangqi's board as text.

use super::{BLACK, RED, Square, Xiangqi};
use crate::{Drawn, Game, View};

/// Black's pieces have traditional forms, so that the sides differ without colour too.
const BLACK_GLYPHS: [char; 7] = ['士', '象', '砲', '將', '馬', '卒', '車'];
/// The files from the left, as the player at the bottom and the one at the top count them.
const NUMERALS: [&str; 2] = ["九八七六五四三二一", "１２３４５６７８９"];

impl Drawn for Xiangqi {
    const MOVE_FORMS: &str = "h2e2, 炮二平五 or C2.5";
    const TURNS_TO_ITS_PLAYER: bool = true;

    /// Every cell is four columns wide. Brackets mark the last move.
    fn draw(&self, view: View) -> String {
        let line = |label: char, mut cells: Vec<String>| {
            if view.is_flipped {
                cells.reverse();
            }
            format!("{label} {}", cells.concat()).trim_end().to_owned()
        };
        let heading =
            |glyphs: &str| line(' ', glyphs.chars().map(|glyph| format!(" {glyph} ")).collect());
        let mut lines = vec![heading(NUMERALS[BLACK.index()])];
        for (row, rank) in ('0'..='9').rev().enumerate() {
            let squares = (0..Square::COLUMNS).filter_map(|column| Square::new(column, row));
            lines.push(line(rank, squares.map(|square| cell(self, square, view)).collect()));
            if row + 1 == Square::ROWS / 2 {
                lines.push("   ~~~~~~ 楚 河 ~~~~~~~~ 汉 界 ~~~~~~".to_owned());
            }
        }
        lines.push(heading(NUMERALS[RED.index()]));
        if view.is_flipped {
            lines.reverse();
        }
        lines.push(heading("ａｂｃｄｅｆｇｈｉ"));
        lines.join("\n")
    }
}

fn cell(game: &Xiangqi, square: Square, view: View) -> String {
    let glyph = match game.board().piece_at(square) {
        Some(piece) if piece.side == BLACK => BLACK_GLYPHS[piece.kind.index()].to_string(),
        Some(piece) if view.has_colour => format!("\x1b[1;31m{}\x1b[0m", piece.glyph()),
        Some(piece) => piece.glyph().to_string(),
        None if square.is_in_palace(RED) || square.is_in_palace(BLACK) => "＋".to_owned(),
        None => "・".to_owned(),
    };
    let has_moved = game.moves().last().is_some_and(|mv| [mv.from, mv.to].contains(&square));
    if has_moved { format!("[{glyph}]") } else { format!(" {glyph} ") }
}
