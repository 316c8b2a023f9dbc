//! The record formats. Each of xiangqi's readers only takes a file apart into [`Draft`]s, which one piece
//! of code then checks against the rules.

mod cbf;
mod cbr;
mod cursor;
mod dhtmlxq;
mod draft;
mod headers;
mod jsonl;
mod lists;
mod movetext;
mod pgn;
mod pgn_writer;
mod prose;
mod renju;
mod wxf;
mod xqf;

use rayon::prelude::*;
use xqrl_games::xiangqi::{BLACK, BoardRanks, RED, Xiangqi, half_width};

pub use self::cbf::to_cbf;
use self::draft::Draft;
pub use self::jsonl::to_jsonl;
pub use self::pgn_writer::to_pgn;
use crate::{Fault, GameResult, Record, Recorded, Writer, encoding};

impl Recorded for Xiangqi {
    const EXTENSIONS: &[&str] = &["cbf", "pgn", "pgns", "wxf", "xqf", "cbr", "cbl", "ubb"];
    const WRITERS: &[(&str, Writer<Xiangqi>)] = &[("pgn", to_pgn), ("cbf", to_cbf)];

    fn annotate(record: &Record<Xiangqi>, comments: &[String]) -> String {
        pgn_writer::annotated(record, comments)
    }

    fn read_records_under(
        bytes: &[u8],
        _: Self::Rules,
        ranks: BoardRanks,
    ) -> Vec<Result<Record<Xiangqi>, Fault>> {
        let text;
        let drafts = if cbr::is_cbr(bytes) {
            cbr::read(bytes)
        } else if xqf::is_xqf(bytes) {
            vec![Draft::filled(|draft| xqf::read(bytes, draft))]
        } else {
            text = encoding::decode(bytes);
            read_text(trim_start(&text))
        };
        match drafts.len() {
            0 => vec![Err(Fault::NotARecord)],
            _ => drafts.into_par_iter().with_min_len(16).map(|draft| draft.replay(ranks)).collect(),
        }
    }
}

/// Without the space and the byte order marks that it begins with.
fn trim_start(text: &str) -> &str {
    text.trim_start_matches(|glyph: char| glyph.is_whitespace() || glyph == '\u{feff}')
}

fn read_text(text: &str) -> Vec<Draft<'_>> {
    // First, since a comment in PGN can quote any other format.
    if pgn::opens_with_tag(text) {
        pgn::read(text)
    } else if text.starts_with('<') && text.contains(cbf::ROOT) {
        cbf::read(text)
    } else if jsonl::is_jsonl(text) {
        jsonl::read(text)
    } else if text.contains(dhtmlxq::FIELD) {
        dhtmlxq::read(text)
    } else if text.contains(wxf::END) || text.contains(wxf::START) {
        wxf::read(text)
    } else if text.starts_with('<') {
        let blocks = text.split("<pre").skip(1);
        let blocks = blocks.filter_map(|block| block.split_once('>')?.1.split("</pre").next());
        blocks.flat_map(pgn::read).collect()
    } else {
        lists::read(text)
    }
}

/// A tag's value, such that no format takes a part of it for its own.
fn on_one_line(value: &str) -> String {
    value.replace(|glyph: char| glyph.is_control() || glyph == '\u{feff}', " ")
}

/// A tag's name as one word, unless it is one of a format's `own`.
fn tag_name(name: &str, own: &[&str]) -> Option<String> {
    let word =
        name.trim().chars().take(64).map(|glyph| if glyph.is_alphanumeric() { glyph } else { '_' });
    Some(word.collect::<String>()).filter(|word| {
        !word.is_empty() && !own.iter().any(|own| own.to_lowercase() == word.to_lowercase())
    })
}

/// A result in any of the ways that text formats spell one.
fn result_named(text: &str) -> Option<GameResult> {
    use GameResult::{Draw, Unknown, Win};
    let plain = |glyph| match half_width(glyph) {
        '紅' => '红',
        '勝' => '胜',
        '負' => '负',
        other => other,
    };
    // A header may go on to say why: `黑方胜 (认输)`.
    let glyphs = text.chars().map(plain).take_while(|glyph| !"(,".contains(*glyph));
    let word: String = glyphs
        .filter(|&glyph| !" 方棋局获利".contains(glyph))
        .flat_map(char::to_lowercase)
        .collect();
    Some(match &*word {
        "1-0" | "1:0" | "2-0" | "红胜" | "红先胜" | "先胜" | "黑负" | "redwins" | "redwon" => {
            Win(RED)
        }
        "0-1" | "0:1" | "0-2" | "黑胜" | "红先负" | "先负" | "红负" | "blackwins" | "blackwon" => {
            Win(BLACK)
        }
        "1/2-1/2" | "½-½" | "0.5-0.5" | "1-1" | "和" | "红先和" | "先和" | "红和" | "draw" => {
            Draw
        }
        "*" => Unknown,
        _ => return None,
    })
}
