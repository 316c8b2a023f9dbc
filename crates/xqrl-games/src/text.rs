//! Reading the text files that people write.

use std::fmt::Display;
use std::fs::File;
use std::io::{self, BufRead, BufReader, Read};
use std::path::Path;

/// The most bytes in a line, with its end.
pub const LINE_BYTES: u64 = 1 << 20;
/// The most bytes in a file that is read whole.
pub const FILE_BYTES: u64 = 512 << 20;

/// The number, from 1, of a line of more than [`LINE_BYTES`].
#[derive(Debug, PartialEq, Eq, thiserror::Error)]
#[error("line {0} is longer than the limit of {limit} MB", limit = LINE_BYTES >> 20)]
pub struct LongLine(usize);

/// The lines of `input`, each with its end. One that is too long is reported as soon as it passes
/// the limit, and the rest of it is skipped only if another line is asked for.
pub fn lines(
    mut input: impl BufRead,
) -> impl Iterator<Item = io::Result<Result<Vec<u8>, LongLine>>> {
    let mut is_mid_line = false;
    let mut next = move |number| {
        if is_mid_line {
            input.skip_until(b'\n')?;
        }
        let mut line = Vec::new();
        let is_long =
            (&mut input).take(LINE_BYTES + 1).read_until(b'\n', &mut line)? as u64 > LINE_BYTES;
        is_mid_line = is_long && !line.ends_with(b"\n");
        Ok((!line.is_empty()).then_some(if is_long { Err(LongLine(number)) } else { Ok(line) }))
    };
    (1..).map_while(move |number| next(number).transpose())
}

/// Decodes UTF-8, or UTF-16 with a byte order mark, and ends every line with `\n`.
///
/// Bytes that are neither become U+FFFD, so that a comment in a local code page is harmless
/// and anything else is refused by whatever parses the text.
pub fn decode(bytes: &[u8]) -> String {
    let (text, ..) = encoding_rs::UTF_8.decode(bytes);
    with_plain_line_ends(&text)
}

/// Ends every line with `\n`.
pub fn with_plain_line_ends(text: &str) -> String {
    text.replace("\r\n", "\n").replace('\r', "\n")
}

/// Reads a file of [`lines`], unless one of them or the whole is past its limit.
pub fn read_bytes(path: &Path) -> io::Result<Vec<u8>> {
    let mut bytes = Vec::new();
    for line in lines(BufReader::new(File::open(path)?)) {
        let line = line?.map_err(io::Error::other)?;
        if (bytes.len() + line.len()) as u64 > FILE_BYTES {
            let reason = format!("the file is larger than the limit of {} MB", FILE_BYTES >> 20);
            return Err(io::Error::other(reason));
        }
        bytes.extend(line);
    }
    Ok(bytes)
}

/// [Reads](read_bytes) and [`decode`]s a file.
pub fn read(path: &Path) -> io::Result<String> {
    Ok(decode(&read_bytes(path)?))
}

/// Why a file of format `found` is refused by a build that reads format `known`.
pub fn unknown_format(found: impl Display, known: impl Display) -> String {
    format!("it has format {found}, and this xqrl reads format {known}")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_long_line_is_reported_at_once_and_costs_no_other() {
        let most = LINE_BYTES as usize;
        let text = [most - 1, most, 3 * most, 0, 2].map(|length| "x".repeat(length)).join("\n");
        let found = lines(text.as_bytes()).map(|line| line.unwrap().map(|line| line.len()));
        assert!(found.eq([Ok(most), Err(LongLine(2)), Err(LongLine(3)), Ok(1), Ok(2)]));
        let endless = lines(BufReader::new(io::repeat(0))).next();
        assert_eq!(endless.unwrap().unwrap(), Err(LongLine(1)));
    }

    #[test]
    fn marks_and_line_ends_are_normalised() {
        assert_eq!(decode(b"\xEF\xBB\xBFa\r\nb\rc\n"), "a\nb\nc\n");
        assert_eq!(decode(b"\xFF\xFEa\0\r\0\n\0"), "a\n");
    }
}
