//! Renju's board as text.

use super::{BLACK, Point, Renju};
use crate::{Drawn, Game, View};

const STARS: [&str; 5] = ["D4", "D12", "H8", "L4", "L12"];

impl Drawn for Renju {
    const MOVE_FORMS: &str = "H8";
    const TURNS_TO_ITS_PLAYER: bool = false;

    /// A point is two columns wide, since a terminal's cells are twice as high as wide.
    fn draw(&self, view: View) -> String {
        let mut points: Vec<_> = Point::all().collect();
        if view.is_flipped {
            points.reverse();
        }
        let forbidden = self.forbidden().unwrap_or_default();
        let last = self.moves().last();
        let glyph = |point: Point| match self.board().stone_at(point) {
            Some(BLACK) => painted('X', "1", view),
            Some(_) => painted('O', "1;36", view),
            None if forbidden.iter().any(|&(foul, _)| foul == point) => painted('!', "1;31", view),
            None if STARS.contains(&&*point.to_string()) => "+".to_owned(),
            None => ".".to_owned(),
        };
        let letters =
            points[..Point::SIDE].iter().map(|point| format!(" {:.1}", point.to_string()));
        let heading = format!("  {}", letters.collect::<String>());
        let mut lines = vec![heading.clone()];
        for row in points.chunks(Point::SIDE) {
            let marked = row.iter().position(|point| Some(point) == last);
            let gap = |place: usize| match marked {
                Some(marked) if place == marked => '[',
                Some(marked) if place == marked + 1 => ']',
                _ => ' ',
            };
            let cell = |(place, &point)| format!("{}{}", gap(place), glyph(point));
            let cells: String = row.iter().enumerate().map(cell).collect();
            let rank = Point::SIDE - row[0].row();
            lines.push(format!("{rank:2}{cells}{}{rank}", gap(Point::SIDE)));
        }
        let fouls = if forbidden.is_empty() { "" } else { ", ! forbidden" };
        lines.extend([heading, format!("   X Black, O White{fouls}")]);
        lines.join("\n")
    }
}

fn painted(glyph: char, style: &str, view: View) -> String {
    if view.has_colour { format!("\x1b[{style}m{glyph}\x1b[0m") } else { glyph.to_string() }
}
