//! Reading what engines say of their searches.

use std::time::Duration;

use xqrl_games::Game;
use xqrl_search::{Assessment, Progress};

/// A line's words, for looking up what follows a key.
struct Words<'a>(Vec<&'a str>);

impl<'a> Words<'a> {
    fn after(&self, keys: &[&str]) -> &[&'a str] {
        let is_key = |word: &&str| keys.iter().any(|key| key.eq_ignore_ascii_case(word));
        self.0.iter().position(is_key).map_or(&[], |at| &self.0[at + 1..])
    }

    fn number<T: std::str::FromStr>(&self, keys: &[&str]) -> Option<T> {
        self.after(keys).first()?.parse().ok()
    }

    /// UCI's `score cp N` and `score mate N`, or UCCI's `score N`, unless it is only a bound.
    fn score(&self) -> Option<Assessment> {
        let mate = self.number::<i32>(&["mate"]).map(|moves| {
            match moves.unsigned_abs().saturating_mul(2) {
                plies if moves > 0 => Assessment::WinIn(plies - 1),
                plies => Assessment::LossIn(plies),
            }
        });
        mate.or(self.number(&["cp"]).or(self.number(&["score"])).map(Assessment::Points))
    }

    fn is_bound(&self) -> bool {
        self.0.iter().any(|&word| matches!(word, "lowerbound" | "upperbound"))
    }

    fn progress<G: Game>(
        &self,
        score: Option<Assessment>,
        time: Duration,
        pv: Vec<G::Move>,
    ) -> Progress<G> {
        // Rapfi's depth is a range, as `12-30`.
        let depth =
            self.after(&["depth"]).first().and_then(|it| it.split('-').next()?.parse().ok());
        let rank = self.number::<usize>(&["multipv"]).map_or(0, |place| place.saturating_sub(1));
        let nodes = self.number(&["nodes"]).unwrap_or(0);
        Progress { rank, depth: depth.unwrap_or(0), score, nodes, time, pv }
    }
}

/// An `info` line, if it has a line of play or a score, and that is no mere bound.
pub fn read_info<G: Game>(
    line: &str,
    time: Duration,
    read_move: impl Fn(&str) -> Option<G::Move>,
) -> Option<Progress<G>> {
    // What follows these is free text.
    let words = line.split_whitespace().take_while(|&word| !matches!(word, "string" | "message"));
    let words = Words(words.collect());
    let pv: Vec<_> = words.after(&["pv"]).iter().map_while(|word| read_move(word)).collect();
    let score = words.score();
    ((!pv.is_empty() || score.is_some()) && !words.is_bound())
        .then(|| words.progress(score, time, pv))
}

/// A Piskvork engine's `MESSAGE`, if it has the best move's score. The protocol has no form for
/// one, so this takes UCI's, and `eval` or `ev` with a number or a mate in plies, as `-M4`.
pub fn read_message<G: Game>(line: &str, time: Duration) -> Option<Progress<G>> {
    let words = line.split([' ', '|', '=', ':', ',', '\t']).filter(|word| !word.is_empty());
    let words = Words(words.collect());
    let evaluation = words.after(&["eval", "ev", "evaluation"]).first().and_then(|text| {
        Some(match text.split_once('M') {
            Some(("-", plies)) => Assessment::LossIn(plies.parse().ok()?),
            Some((_, plies)) => Assessment::WinIn(plies.parse().ok()?),
            None => Assessment::Points(text.parse().ok()?),
        })
    });
    let score = words.score().or(evaluation).filter(|_| !words.is_bound())?;
    let pv = words.after(&["pv"]).iter().map_while(|word| word.parse().ok()).collect();
    Some(words.progress(Some(score), time, pv)).filter(|progress| progress.rank == 0)
}

#[cfg(test)]
mod tests {
    use xqrl_games::renju::Renju;
    use xqrl_games::xiangqi::Xiangqi;
    use xqrl_search::Assessment::{LossIn, Points, WinIn};

    use super::*;

    #[test]
    fn a_bound_or_a_remark_is_no_score_and_a_second_line_has_its_rank() {
        let read = |line| {
            let info = read_info::<Xiangqi>(line, Duration::ZERO, |word| word.parse().ok())?;
            Some((info.rank, info.score?))
        };
        assert_eq!(read("info depth 6 score 4 pv b0c2 b9c7"), Some((0, Points(4))));
        assert_eq!(
            read("info depth 9 multipv 2 score cp -30 wdl 1 2 997 pv h2e2"),
            Some((1, Points(-30)))
        );
        assert_eq!(read("info depth 9 score cp 900 lowerbound pv h2e2"), None);
        assert_eq!(read("info depth 9 score mate -2 upperbound pv h2e2"), None);
        assert_eq!(read("info depth 5 score cp 20"), Some((0, Points(20))));
        assert_eq!(read("info string depth 9 score cp 5 pv h2e2"), None);
    }

    #[test]
    fn a_message_is_read_in_the_forms_that_engines_use() {
        let read = |line| {
            read_message::<Renju>(line, Duration::ZERO).map(|it| (it.depth, it.score.unwrap()))
        };
        assert_eq!(read("MESSAGE depth 3 score cp 25 nodes 9 pv H8"), Some((3, Points(25))));
        assert_eq!(
            read("MESSAGE Depth 12-30 | Eval -85 | Time 1s | H8 I9"),
            Some((12, Points(-85)))
        );
        assert_eq!(read("MESSAGE depth 7-9 ev +M5 n 3K pv H8"), Some((7, WinIn(5))));
        assert_eq!(read("MESSAGE eval=-M4"), Some((0, LossIn(4))));
        assert_eq!(read("MESSAGE depth 7-9 multipv 2 ev 3 pv H8"), None);
        assert_eq!(read("MESSAGE the evaluation file is loaded"), None);
    }
}
