//! Reading UCI's and UCCI's commands.

use std::time::Duration;

use xqrl_games::{Game, PositionLine, Side};
use xqrl_search::Limits;

/// `position startpos|fen FEN [moves ...]`, after its first word.
pub(super) fn position<G: Game>(words: &[&str], rules: G::Rules) -> Result<G, String> {
    let (start, moves) =
        words.split_at(words.iter().position(|&word| word == "moves").unwrap_or(words.len()));
    let fen = match start {
        ["startpos"] => None,
        ["fen", fen @ ..] => Some(fen.join(" ")),
        _ => return Err("expected `startpos` or `fen FEN`, and then any `moves`".to_owned()),
    };
    let line = PositionLine { fen, moves: moves.iter().skip(1).map(ToString::to_string).collect() };
    line.replay(rules).map_err(|error| error.to_string())
}

/// A word as a legal move of `game`.
pub(super) fn legal_move<G: Game>(word: &str, game: &G) -> Option<G::Move> {
    word.parse().ok().filter(|mv| game.legal_moves().contains(mv))
}

/// `setoption name NAME [value VALUE]` or UCCI's `setoption NAME [VALUE]`, after the first word.
/// The name comes in lower case, and without spaces or underscores.
pub(super) fn option(words: &[&str]) -> (String, String) {
    let (name, value) = match words {
        ["name", rest @ ..] => {
            let mut parts = rest.splitn(2, |&word| word == "value");
            (parts.next().unwrap_or_default(), parts.next().unwrap_or_default())
        }
        _ => words.split_at(words.len().min(1)),
    };
    (name.concat().replace('_', "").to_lowercase(), value.join(" "))
}

/// What `go` asks for.
#[derive(Debug, Default, PartialEq)]
pub(super) struct Go<'a> {
    pub limits: Limits,
    pub is_infinite: bool,
    pub is_ponder: bool,
    /// The only moves to consider, if any are named.
    pub only: &'a [&'a str],
    /// Words that were not understood.
    pub unknown: Vec<&'a str>,
}

/// How `go` gives times.
#[derive(Clone, Copy)]
pub(super) struct Clock {
    /// The unit of UCCI's `time` and `increment`.
    pub unit: Duration,
    /// What is kept back for the way to the GUI.
    pub overhead: Duration,
}

impl<'a> Go<'a> {
    pub fn read(mut words: &'a [&'a str], mover: Side, clock: Clock) -> Go<'a> {
        let mut go = Go::default();
        let mut left = None;
        let mut increment = Duration::ZERO;
        let mut moves_to_go = None;
        let [own_time, own_increment] = [["wtime", "winc"], ["btime", "binc"]][mover.index()];
        let is_digit = |glyph: char| glyph.is_ascii_digit();
        while let Some(&word) = words.split_off_first() {
            // A clock that has run out is sent as a negative number.
            let number = words.first().and_then(|word| word.parse::<i64>().ok());
            let number = number.map(|number| number.max(0) as u64);
            let count = number.map(|number| u32::try_from(number).unwrap_or(u32::MAX));
            let time = |unit: Duration| unit * count.unwrap_or(0);
            let millisecond = Duration::from_millis(1);
            match (word, number) {
                ("infinite", _) => go.is_infinite = true,
                ("ponder", _) => go.is_ponder = true,
                ("searchmoves", _) => {
                    let moves = words.iter().take_while(|word| word.contains(is_digit)).count();
                    go.only = words.split_off(..moves).unwrap_or_default();
                }
                ("draw", _) => {}
                ("depth", None) if words.first() == Some(&"infinite") => {}
                ("depth", Some(_)) => go.limits.depth = count,
                ("mate", Some(_)) => {
                    go.limits.depth = count.map(|moves| moves.saturating_mul(4).saturating_add(2))
                }
                ("nodes", Some(_)) => go.limits.nodes = number,
                ("movetime", Some(_)) => {
                    go.limits = go.limits.and(Limits::movetime(time(millisecond)))
                }
                ("time", Some(_)) => left = Some(time(clock.unit)),
                ("increment", Some(_)) => increment = time(clock.unit),
                ("movestogo", Some(_)) => moves_to_go = count.filter(|&moves| moves > 0),
                (_, Some(_)) if word == own_time => left = Some(time(millisecond)),
                (_, Some(_)) if word == own_increment => increment = time(millisecond),
                ("wtime" | "btime" | "winc" | "binc", Some(_)) => {}
                ("opptime" | "oppincrement" | "oppmovestogo", Some(_)) => {}
                _ => go.unknown.push(word),
            }
            if number.is_some() {
                words.split_off_first();
            }
        }
        if let Some(left) = left {
            let left = left.saturating_sub(clock.overhead);
            go.limits = go.limits.and(Limits::on_clock(left, increment, moves_to_go));
        }
        go
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_protocols_clock_is_the_movers() {
        let limits = |line: &str, unit| {
            let words: Vec<_> = line.split(' ').collect();
            let clock = Clock { unit: Duration::from_millis(unit), overhead: Duration::ZERO };
            let go = Go::read(&words, Side::Second, clock);
            assert!(go.unknown.is_empty(), "{go:?}");
            go.limits
        };
        let expected = Limits::on_clock(Duration::from_secs(60), Duration::from_secs(2), Some(9));
        assert_eq!(limits("wtime 5 btime 60000 winc 7 binc 2000 movestogo 9", 1000), expected);
        assert_eq!(limits("draw time 60 increment 2 movestogo 9 opptime 5", 1000), expected);
        assert_eq!(limits("time 60000 increment 2000 movestogo 9", 1), expected);
        assert_eq!(limits("btime -20", 1).hard, Some(Duration::ZERO));
        let counts = Limits { depth: Some(3), nodes: Some(50), ..Limits::default() };
        assert_eq!(limits("searchmoves h2e2 b2e2 depth 3 nodes 50", 1), counts);
    }
}
