//! The Renju International Federation's XML database, in which games name their players, their
//! tournament and their rule by id.

use std::collections::HashMap;

use quick_xml::Reader;
use quick_xml::escape::unescape;
use quick_xml::events::{BytesStart, Event};
use xqrl_games::renju::{BLACK, WHITE};

use super::Draft;
use crate::{Fault, GameResult};

type Attributes = HashMap<String, String>;

pub(super) fn read(text: &str) -> Vec<Result<Draft, Fault>> {
    let mut reader = Reader::from_str(text);
    reader.config_mut().allow_dangling_amp = true;
    reader.config_mut().expand_empty_elements = true;
    // The name of each player, tournament and rule, by its element and its id.
    let mut names = HashMap::new();
    let mut games = Vec::new();
    let mut open = None::<(Attributes, &str)>;
    let mut content = 0;
    let fault = loop {
        let before = reader.buffer_position() as usize;
        match reader.read_event() {
            Ok(Event::Start(element)) => {
                content = reader.buffer_position() as usize;
                let mut attributes = attributes(&element);
                match element.name().as_ref() {
                    "game" if attributes.contains_key("bresult") => open = Some((attributes, "")),
                    kind @ ("player" | "tournament" | "rule") => {
                        let [id, name, surname] = ["id", "name", "surname"]
                            .map(|key| attributes.remove(key).unwrap_or_default());
                        names.insert((kind.to_owned(), id), format!("{name} {surname}"));
                    }
                    _ => {}
                }
            }
            Ok(Event::End(element)) => match (element.name().as_ref(), &mut open) {
                ("move", Some((_, moves))) => {
                    *moves = text.get(content..before).unwrap_or_default()
                }
                ("game", _) => games.extend(open.take()),
                _ => {}
            },
            Ok(Event::Eof) => break open.map(|_| Fault::Truncated),
            Err(error) => {
                break (open.is_some() || !games.is_empty())
                    .then(|| Fault::Malformed(error.to_string()));
            }
            _ => {}
        }
    };
    let draft = |(game, moves): (Attributes, &str)| {
        let mut draft = Draft {
            moves: moves.split_whitespace().map(str::to_owned).collect(),
            ..Draft::default()
        };
        let name = |kind: &str, key: &str| names.get(&(kind.to_owned(), game.get(key)?.clone()));
        for (tag, kind, key) in [
            ("Event", "tournament", "tournament"),
            ("Black", "player", "black"),
            ("White", "player", "white"),
        ] {
            draft.tag(tag, name(kind, key).map_or("", String::as_str));
        }
        draft.tag("Round", game.get("round").map_or("", String::as_str));
        if name("rule", "rule").is_some_and(|rule| rule.to_lowercase().contains("gomoku")) {
            draft.tag("Rule", "gomoku");
        }
        draft.result = match &*game["bresult"] {
            "1" => Some(GameResult::Win(BLACK)),
            "0" => Some(GameResult::Win(WHITE)),
            "0.5" => Some(GameResult::Draw),
            _ => None,
        };
        Ok(draft)
    };
    games.into_iter().map(draft).chain(fault.map(Err)).collect()
}

fn attributes(element: &BytesStart<'_>) -> Attributes {
    let mut attributes = element.attributes();
    let pairs = attributes.with_checks(false).map_while(Result::ok).map(|attribute| {
        let value = unescape(&attribute.value).unwrap_or(attribute.value.clone()).into_owned();
        (attribute.key.as_ref().to_owned(), value)
    });
    pairs.collect()
}
