//! CCBridge's XML records.

use quick_xml::Reader;
use quick_xml::escape::{escape, unescape};
use quick_xml::events::{BytesStart, Event};
use xqrl_games::xiangqi::{Square, Xiangqi};

use super::draft::{Draft, Start, square_of_digits};
use crate::{Fault, GameResult, Record, limits};

pub(super) const ROOT: &str = "<ChineseChessRecord";
/// Stands before the first move, to carry a comment on the start.
const NO_MOVE: &str = "00-00";
/// Each element of the head, and its tag.
const TAGS: [(&str, &str); 10] = [
    ("Name", "Title"),
    ("Contest", "Event"),
    ("Round", "Round"),
    ("Date", "Date"),
    ("Site", "Site"),
    ("Red", "Red"),
    ("RedTeam", "RedTeam"),
    ("Black", "Black"),
    ("BlackTeam", "BlackTeam"),
    ("ECCO", "ECCO"),
];

/// Files that were joined have several roots.
pub(super) fn read(text: &str) -> Vec<Draft<'static>> {
    let starts: Vec<_> = text.match_indices(ROOT).map(|(at, _)| at).chain([text.len()]).collect();
    let records = starts.windows(2).map(|ends| &text[ends[0]..ends[1]]);
    records.map(|text| Draft::filled(|draft| read_record(text, draft))).collect()
}

fn read_record(text: &str, draft: &mut Draft<'_>) -> Result<(), Fault> {
    let mut reader = Reader::from_str(text);
    reader.config_mut().allow_dangling_amp = true;
    reader.config_mut().expand_empty_elements = true;
    // For each open element, where its content starts.
    let mut open = Vec::new();
    let mut is_main_line = true;
    loop {
        let before = reader.buffer_position() as usize;
        match reader.read_event().map_err(malformed)? {
            Event::Start(_) if open.len() == limits::NESTING => return Err(Fault::TooDeep),
            Event::Start(element) => {
                // Anything deeper than the root's list is a variation.
                if is_main_line && open.len() == 2 && element.name().as_ref() == "Move" {
                    is_main_line = read_move(&element, draft)?;
                }
                open.push(reader.buffer_position() as usize);
            }
            Event::End(element) => {
                let content = open.pop().and_then(|start| text.get(start..before));
                match (open.len(), element.name().as_ref()) {
                    (0, _) => return Ok(()),
                    (1, "MoveList") => is_main_line = false,
                    (2, name) => read_field(name, content.unwrap_or_default(), draft),
                    _ => {}
                }
            }
            Event::Eof => return Err(Fault::Truncated),
            _ => {}
        }
    }
}

fn malformed(error: impl ToString) -> Fault {
    Fault::Malformed(error.to_string())
}

/// Adds a move, and says whether the main line goes on.
fn read_move(element: &BytesStart<'_>, draft: &mut Draft<'_>) -> Result<bool, Fault> {
    let attribute = |name: &str| {
        let value = element.try_get_attribute(name).map_err(malformed)?.map(|found| found.value);
        Ok(value.unwrap_or_default().trim().to_owned())
    };
    let value = attribute("value")?;
    if value != NO_MOVE || draft.plies() > 0 {
        let (from, to) = value.split_once('-').unwrap_or_default();
        let [from, to] = [from, to].map(|digits| square_of_digits(digits.as_bytes()));
        draft.push_squares(from, to, || value.clone());
    }
    Ok(attribute("end")? != "1")
}

fn read_field(name: &str, content: &str, draft: &mut Draft<'_>) {
    // Only XML's five own entities are known here; text with any other stays as it is written.
    let text = || match content.trim().strip_prefix("<![CDATA[") {
        Some(data) => data.trim_end_matches("]]>").to_owned(),
        None => unescape(content.trim()).unwrap_or(content.into()).into_owned(),
    };
    if name == "FEN" {
        draft.start = Start::Fen(text().into());
    } else if name == "RecordResult" {
        draft.result = GameResult::from_code(text().parse().unwrap_or(0));
    } else if let Some((_, tag)) = TAGS.iter().find(|(element, _)| *element == name) {
        draft.tag(tag, &text());
    }
}

/// A record as a .cbf file.
pub fn to_cbf(record: &Record<Xiangqi>) -> String {
    let mut xml =
        format!("<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n{ROOT} Version=\"1.0\">\n <Head>\n");
    let result = record.result.code().to_string();
    let tags = TAGS.iter().filter_map(|&(element, tag)| Some((element, record.tag(tag)?)));
    for (element, value) in tags.chain([("RecordResult", &*result), ("FEN", record.fen())]) {
        let value = escape(value.replace(char::is_control, " "));
        xml += &format!("  <{element}>{value}</{element}>\n");
    }
    xml += " </Head>\n <MoveList>\n";
    let digits = |square: Square| format!("{}{}", square.column(), square.row());
    let values = record.moves().iter().map(|mv| format!("{}-{}", digits(mv.from), digits(mv.to)));
    for (ply, value) in std::iter::once(NO_MOVE.to_owned()).chain(values).enumerate() {
        let end = if ply == record.moves().len() { " end=\"1\"" } else { "" };
        xml += &format!("  <Move value=\"{value}\"{end} />\n");
    }
    xml + " </MoveList>\n</ChineseChessRecord>\n"
}
