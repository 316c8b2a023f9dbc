//! Our own form: a position line for each game, with its file and its result.

use std::path::Path;

use serde::Deserialize;
use xqrl_games::xiangqi::{BoardRanks, Notation, Xiangqi};
use xqrl_games::{Game, move_texts};

use super::draft::{Draft, Start};
use super::result_named;
use crate::{Fault, GameResult, Record};

/// The version of a line, in its key `format`.
const FORMAT: u64 = 1;

#[derive(Deserialize)]
pub(super) struct Line {
    format: Option<u64>,
    pub fen: Option<String>,
    pub moves: Vec<String>,
    pub result: Option<String>,
    #[serde(default)]
    tags: serde_json::Map<String, serde_json::Value>,
}

impl Line {
    pub fn read(text: &str) -> Result<Line, Fault> {
        let line: Line =
            serde_json::from_str(text).map_err(|error| Fault::Malformed(error.to_string()))?;
        match line.format.filter(|&format| format > FORMAT) {
            Some(format) => Err(Fault::Unsupported(format!("format {format}, of a newer xqrl,"))),
            None => Ok(line),
        }
    }

    pub fn tags(&self) -> impl Iterator<Item = (&str, &str)> {
        self.tags.iter().map(|(name, value)| (name.as_str(), value.as_str().unwrap_or_default()))
    }
}

/// PGN can open with a brace too, but not with a quoted key.
pub(super) fn is_jsonl(text: &str) -> bool {
    text.strip_prefix('{').is_some_and(|object| object.trim_start().starts_with('"'))
        && text.contains("\"moves\"")
}

pub(super) fn read(text: &str) -> Vec<Draft<'static>> {
    let lines = text.lines().filter(|line| !line.trim().is_empty());
    lines.map(|line| Draft::filled(|draft| read_line(line, draft))).collect()
}

fn read_line(text: &str, draft: &mut Draft<'_>) -> Result<(), Fault> {
    let line = Line::read(text)?;
    if let Some(word) = &line.result {
        let unknown = || Fault::Malformed(format!("`{word}` is not a result"));
        let result = GameResult::named(word, Xiangqi::SPEC).or_else(|| result_named(word));
        draft.result = result.ok_or_else(unknown)?;
    }
    draft.ranks = BoardRanks::FromZero;
    draft.start = Start::Fen(line.fen.clone().unwrap_or_default().into());
    line.tags().for_each(|(name, value)| draft.tag(name, value));
    for text in &line.moves {
        match Notation::read(text.trim()) {
            Some((notation, "")) => draft.push(notation, text.clone()),
            _ => draft.refuse_move(text),
        }
    }
    Ok(())
}

/// A record as one line of JSON, without the line's end.
pub fn to_jsonl<G: Game>(record: &Record<G>, file: &Path) -> String {
    let tags = record.tags.iter().map(|(name, value)| (name.clone(), value.as_str().into()));
    let line = serde_json::json!({
        "file": file.display().to_string(),
        "fen": record.fen(),
        "moves": move_texts(record.moves()),
        "result": record.result.name(G::SPEC),
        "tags": serde_json::Map::from_iter(tags),
        "format": FORMAT,
    });
    line.to_string()
}
