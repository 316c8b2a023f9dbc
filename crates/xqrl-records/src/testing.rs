//! What the tests and the fuzzers share.

use crate::{Record, Recorded};

/// Checks that every format which can hold the record gives its game back, and no other.
#[track_caller]
pub fn assert_round_trips<G: Recorded>(record: &Record<G>) {
    let rules = G::Rules::default();
    let is_over = record.replay(rules, |_, _| ()).outcome().is_some();
    for format in G::WRITERS.iter().map(|&(format, _)| format).chain(["jsonl"]) {
        let Ok(text) = record.to_text(format, "".as_ref()) else { continue };
        let [Ok(read)] = &G::read_records(text.as_bytes())[..] else { panic!("{text}") };
        // A .psq has no rules and no result.
        if format == "psq" && record.fen() != G::new(rules).fen() {
            continue;
        }
        assert_eq!((read.fen(), read.moves()), (record.fen(), record.moves()), "{text}");
        assert!(read.result == record.result || format == "psq" && !is_over, "{text}");
    }
}
