//! What an engine prints.

use std::collections::VecDeque;
use std::io::{BufReader, Read};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

const LONGEST_LINE: usize = 1 << 16;
const KEPT_LINES: usize = 6;
const KEPT_GLYPHS: usize = 200;

/// The lines that are not empty. Piskvork's protocol lets a lone CR end one.
pub(super) fn read_lines(pipe: impl Read) -> impl Iterator<Item = String> {
    let is_end = |byte: &u8| matches!(byte, b'\r' | b'\n');
    let mut bytes = BufReader::new(pipe).bytes().map_while(Result::ok);
    std::iter::from_fn(move || {
        let line = bytes.by_ref().skip_while(is_end).take_while(|byte| !is_end(byte));
        let line: Vec<_> = line.take(LONGEST_LINE).collect();
        (!line.is_empty()).then(|| String::from_utf8_lossy(&line).trim().to_owned())
    })
}

/// Its last lines on either pipe, which say why it failed. Clones share them.
#[derive(Clone, Default)]
pub(super) struct LastWords(Arc<Mutex<VecDeque<String>>>);

impl LastWords {
    pub fn add(&self, line: &str) {
        let is_routine = ["option ", "id ", "uciok", "ucciok", "readyok"];
        if line.is_empty() || is_routine.iter().any(|start| line.starts_with(start)) {
            return;
        }
        let mut lines = self.lines();
        if lines.len() == KEPT_LINES {
            lines.pop_front();
        }
        lines.push_back(
            line.chars().filter(|glyph| !glyph.is_control()).take(KEPT_GLYPHS).collect(),
        );
    }

    /// For the end of a message; empty if there are none.
    pub fn quoted(&self) -> String {
        let lines = Vec::from(self.lines().clone());
        if lines.is_empty() {
            String::new()
        } else {
            format!("; its last output was `{}`", lines.join("`, `"))
        }
    }

    fn lines(&self) -> MutexGuard<'_, VecDeque<String>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

#[test]
fn any_line_end_ends_a_line() {
    assert!(read_lines(&b"OK\r7,7\r\n\n a \nb"[..]).eq(["OK", "7,7", "a", "b"]));
}
