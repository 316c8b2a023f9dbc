//! From bytes to text. What a file declares is ignored, since it is often wrong.

use std::borrow::Cow;

use chardetng::{EncodingDetector, Iso2022JpDetection, Utf8Detection};
use encoding_rs::{BIG5, Encoding, GB18030, UTF_8};

/// The bytes that a guess is made from, counted from the first that is not ASCII.
const SAMPLE_BYTES: usize = 1 << 16;

/// Decodes text, and ends every line with `\n`. A byte order mark decides before any guess does.
pub(crate) fn decode(bytes: &[u8]) -> Cow<'_, str> {
    let sample = &bytes[Encoding::ascii_valid_up_to(bytes)..];
    let sample = &sample[..sample.len().min(SAMPLE_BYTES)];
    // The detector would say the same of UTF-8, but takes longer than the rest of the reading.
    let by_glyphs = str::from_utf8(bytes).ok().map(|_| UTF_8).or_else(|| by_own_glyphs(sample));
    let encoding = by_glyphs.unwrap_or_else(|| {
        let mut detector = EncodingDetector::new(Iso2022JpDetection::Deny);
        detector.feed(sample, false);
        detector.guess(None, Utf8Detection::Allow)
    });
    let (text, ..) = encoding.decode(bytes);
    if text.contains('\r') { xqrl_games::text::with_plain_line_ends(&text).into() } else { text }
}

/// The encoding in which a text is full of the characters of moves and results, if there is one.
/// A few moves are too little, and too unlike prose, for a general detector.
fn by_own_glyphs(bytes: &[u8]) -> Option<&'static Encoding> {
    let is_own = |glyph: &char| {
        matches!(glyph, '进' | '進' | '退' | '平' | '车' | '車' | '马' | '馬' | '炮' | '兵' | '卒')
            || matches!(glyph, '象' | '棋' | '红' | '紅' | '黑' | '胜' | '勝' | '和' | '１'..='９')
    };
    let count = |encoding: &'static Encoding| {
        (encoding.decode_without_bom_handling(bytes).0.chars().filter(is_own).count(), encoding)
    };
    let mut counts = [GB18030, BIG5, UTF_8].map(count);
    counts.sort_by_key(|&(count, _)| count);
    let [_, (second, _), (best, encoding)] = counts;
    (best > 2 * second + 1).then_some(encoding)
}
