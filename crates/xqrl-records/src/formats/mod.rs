//! The record formats. Each of xiangqi's readers only takes a file apart into [`Draft`]s, which one piece
//! of code then checks against the rules.

mod cbf;
mod cbr;
mod cursor;
mod dhtmlxq;
mod draft;
mod jsonl;
mod movetext;
mod pgn;
mod renju;
mod wxf;
mod xqf;

use rayon::prelude::*;
use xqrl_games::xiangqi::{BLACK, RED, Xiangqi, half_width};

pub use self::cbf::to_cbf;
use self::draft::Draft;
pub use self::jsonl::to_jsonl;
pub use self::pgn::to_pgn;
use crate::{Fault, GameResult, Record, Recorded, Writer, encoding};

impl Recorded for Xiangqi {
    const EXTENSIONS: &[&str] = &["cbf", "pgn", "pgns", "wxf", "xqf", "cbr", "cbl", "ubb"];
    const WRITERS: &[(&str, Writer<Xiangqi>)] = &[("pgn", to_pgn), ("cbf", to_cbf)];

    fn read_records(bytes: &[u8]) -> Vec<Result<Record<Xiangqi>, Fault>> {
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
            _ => drafts.into_par_iter().with_min_len(16).map(Draft::replay).collect(),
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
        pgn::read(text)
    }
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
    let word: String =
        text.chars().map(plain).filter(|&glyph| !" 方棋局".contains(glyph)).collect();
    Some(match &*word {
        "1-0" | "1:0" | "2-0" | "红胜" | "红先胜" | "先胜" | "黑负" => Win(RED),
        "0-1" | "0:1" | "0-2" | "黑胜" | "红先负" | "先负" | "红负" => Win(BLACK),
        "1/2-1/2" | "½-½" | "0.5-0.5" | "1-1" | "和" | "红先和" | "先和" => Draw,
        "*" => Unknown,
        _ => return None,
    })
}
