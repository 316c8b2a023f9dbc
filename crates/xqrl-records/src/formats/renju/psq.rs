//! Piskvork's saved games: a header, then `column,row,milliseconds` from 1 at the top left, then
//! perhaps the players, and a status. They name no rules and no result.

use xqrl_games::renju::{Point, Renju, Rules};

use super::Draft;
use crate::formats::on_one_line;
use crate::{Fault, Record, Recorded};

pub(super) const HEADER: &str = "Piskvorky";

/// A game that only freestyle allows is read as that.
pub(super) fn read(text: &str, rules: Rules) -> Vec<Result<Record<Renju>, Fault>> {
    let replay = |text| {
        let draft = read_game(text)?;
        let freestyle = |fault| draft.clone().replay(Rules { freestyle: true }).or(Err(fault));
        draft.clone().replay(rules).or_else(freestyle)
    };
    text[HEADER.len()..].split(&format!("\n{HEADER}")).map(replay).collect()
}

/// Damaged or not, a move has two numbers, and starts with no name.
fn is_move(line: &str) -> bool {
    let fields = || line.split([',', '.']).map(str::trim);
    fields().next().is_some_and(|first| first.len() <= 2)
        && fields().filter(|field| field.parse::<u64>().is_ok()).count() > 1
}

fn read_game(text: &str) -> Result<Draft, Fault> {
    let mut lines = text.lines().map(str::trim);
    let header: Vec<_> = lines.next().unwrap_or_default().split(',').map(str::trim).collect();
    if header[0] != "15x15" {
        return Err(Fault::Unsupported(format!("a board of `{}`", header[0])));
    }
    let lines: Vec<_> = lines.filter(|line| !line.is_empty()).collect();
    let (moves, rest) =
        lines.split_at(lines.iter().rposition(|line| is_move(line)).map_or(0, |last| last + 1));
    let point = |line: &str| {
        let mut numbers = line.split(',').map(|it| it.trim().parse::<usize>().ok()?.checked_sub(1));
        Point::new(numbers.next()??, numbers.next()??)
    };
    let text =
        |line: &&str| point(line).map_or_else(|| format!("({line})"), |point| point.to_string());
    let mut draft = Draft { moves: moves.iter().map(text).collect(), ..Draft::default() };
    // Gomocup adds the winner and the tournament, as `1,Freestyle15`.
    if rest.get(3).is_some_and(|line| line.contains(",Freestyle")) {
        draft.tag("Rule", "freestyle");
    }
    if let [first, second, _status, ..] = rest {
        // The header's last number says which of them began.
        let [black, white] =
            if header.get(2) == Some(&"1") { [second, first] } else { [first, second] };
        draft.tag("Black", black.trim_start_matches('_'));
        draft.tag("White", white.trim_start_matches('_'));
    }
    Ok(draft)
}

pub(super) fn write(record: &Record<Renju>) -> String {
    let mut text = format!("{HEADER} 15x15, 0:0, 0\n");
    for point in Renju::moves_as_played(record) {
        text += &format!("{},{},0\n", point.column() + 1, point.row() + 1);
    }
    let names = ["Black", "White"].map(|side| on_one_line(record.tag(side).unwrap_or_default()));
    for name in names.iter().filter(|_| names.iter().any(|name| !name.is_empty())) {
        // So that it passes for no move and no header.
        let is_plain =
            name.starts_with(char::is_alphabetic) && !name.starts_with(HEADER) && !is_move(name);
        text += &format!("{}{name}\n", if is_plain { "" } else { "___" });
    }
    text + "0\n"
}
