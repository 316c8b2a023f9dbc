//! Renju's record formats. Each reader only takes a file apart into [`Draft`]s.

mod psq;
mod rif;
mod sgf;
mod text;

use xqrl_games::Game;
use xqrl_games::renju::{Point, Renju, Rules, WHITE};
use xqrl_games::xiangqi::BoardRanks;

use super::jsonl;
use crate::{Fault, GameResult, Record, Recorded, Writer, encoding};

/// The tag of a last move that was forbidden.
const FOUL: &str = "Foul";

impl Recorded for Renju {
    const EXTENSIONS: &[&str] = &["renju", "psq", "sgf", "rif"];
    const WRITERS: &[(&str, Writer<Renju>)] =
        &[("renju", text::write), ("psq", psq::write), ("sgf", |record| sgf::write(record, &[]))];

    fn read_records_under(
        bytes: &[u8],
        rules: Rules,
        _: BoardRanks,
    ) -> Vec<Result<Record<Renju>, Fault>> {
        let text = encoding::decode(bytes);
        let text = super::trim_start(&text);
        let games = if jsonl::is_jsonl(text) {
            let lines = text.lines().filter(|line| !line.trim().is_empty());
            lines.map(|line| read_json(line)?.replay(rules)).collect()
        } else if text.starts_with(psq::HEADER) {
            psq::read(text, rules)
        } else if text.starts_with('<') {
            rif::read(text).into_iter().map(|draft| draft?.replay(rules)).collect()
        } else if sgf::is_sgf(text) {
            sgf::read(text).into_iter().map(|draft| draft?.replay(rules)).collect()
        } else {
            text::read(text, rules)
        };
        if games.is_empty() { vec![Err(Fault::NotARecord)] } else { games }
    }

    fn annotate(record: &Record<Renju>, comments: &[String]) -> String {
        sgf::write(record, comments)
    }

    fn moves_as_played(record: &Record<Renju>) -> Vec<Point> {
        let end = record.replay(Rules::default(), |_, _| ());
        let is_foul =
            |point: &Point| end.forbidden().unwrap_or_default().iter().any(|foul| foul.0 == *point);
        let foul = record.tag(FOUL).and_then(|point| point.parse().ok()).filter(is_foul);
        let has_lost = end.outcome().is_none() && record.result == GameResult::Win(WHITE);
        record.moves().iter().copied().chain(foul.filter(|_| has_lost)).collect()
    }

    fn why_unwritable(record: &Record<Renju>, extension: &str) -> Option<&'static str> {
        let start = record.start(Rules::default());
        let is_set_up = start.fen() != Renju::new(start.rules()).fen();
        (extension == "psq" && is_set_up).then_some("psq cannot hold a set-up position; use sgf")
    }
}

/// A game as a file gives it.
#[derive(Clone, Default)]
struct Draft {
    fen: Option<String>,
    moves: Vec<String>,
    result: Option<GameResult>,
    tags: Vec<(String, String)>,
}

fn read_json(text: &str) -> Result<Draft, Fault> {
    let line = jsonl::Line::read(text)?;
    let tags = line.tags().map(|(name, value)| (name.to_owned(), value.to_owned())).collect();
    let result = line.result.as_deref().map(result_named).transpose()?;
    Ok(Draft { fen: line.fen, moves: line.moves, result, tags })
}

fn result_named(word: &str) -> Result<GameResult, Fault> {
    GameResult::named(word, Renju::SPEC)
        .ok_or_else(|| Fault::Malformed(format!("`{word}` is not a result")))
}

fn rules_named(name: &str) -> Option<Rules> {
    match &*name.to_lowercase() {
        "renju" => Some(Rules { freestyle: false }),
        "freestyle" | "gomoku" => Some(Rules { freestyle: true }),
        _ => None,
    }
}

impl Draft {
    fn tag(&mut self, name: &str, value: &str) {
        self.tags
            .extend((!value.trim().is_empty()).then(|| (name.to_owned(), value.trim().to_owned())));
    }

    /// Checks the game against the rules that it names, or else `rules`.
    fn replay(self, rules: Rules) -> Result<Record<Renju>, Fault> {
        let Draft { fen, moves, mut result, mut tags } = self;
        let rule = tags.iter().find(|(name, _)| name.eq_ignore_ascii_case("rule"));
        let named = |(_, rule): &(_, String)| {
            rules_named(rule).ok_or_else(|| Fault::Unsupported(format!("the rule `{rule}`")))
        };
        let rules = rule.map_or(Ok(rules), named)?;
        let start = fen.map_or_else(|| Ok(Renju::new(rules)), |fen| Renju::from_fen(&fen, rules));
        let mut game = start.map_err(|error| Fault::Start(error.to_string()))?;
        let mut moves = moves.iter().zip(1..).peekable();
        while let Some((text, ply)) = moves.next() {
            let text: String = text.chars().take(20).collect();
            let Ok(point) = text.parse() else { return Err(Fault::NotAMove { ply, text }) };
            if game.slot_of(point).is_some() {
                game.play(point);
            } else if moves.peek().is_none()
                && result.is_none_or(|result| result == GameResult::Win(WHITE))
                && game.outcome().is_none()
                && game.board().stone_at(point).is_none()
            {
                // Over the board a foul is played, and loses.
                result = Some(GameResult::Win(WHITE));
                tags.push((FOUL.to_owned(), point.to_string()));
            } else {
                return Err(Fault::Illegal { ply, text, fen: game.fen() });
            }
        }
        let record = Record::of(&game);
        let result = result.filter(|_| game.outcome().is_none()).unwrap_or(record.result);
        Ok(Record { result, tags, ..record })
    }
}
