//! Reading the text files that people write.

use std::fmt::Display;
use std::path::Path;
use std::{fs, io};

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

/// Reads and [`decode`]s a file.
pub fn read(path: &Path) -> io::Result<String> {
    Ok(decode(&fs::read(path)?))
}

/// Why a file of format `found` is refused by a build that reads format `known`.
pub fn unknown_format(found: impl Display, known: impl Display) -> String {
    format!("it has format {found}, and this xqrl reads format {known}")
}

#[cfg(test)]
mod tests {
    use super::decode;

    #[test]
    fn marks_and_line_ends_are_normalised() {
        assert_eq!(decode(b"\xEF\xBB\xBFa\r\nb\rc\n"), "a\nb\nc\n");
        assert_eq!(decode(b"\xFF\xFEa\0\r\0\n\0"), "a\n");
    }
}
