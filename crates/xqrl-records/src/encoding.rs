//! From bytes to text. What a file declares is ignored, since it is often wrong.

use std::borrow::Cow;

use chardetng::{EncodingDetector, Iso2022JpDetection, Utf8Detection};
use encoding_rs::{BIG5, Encoding, GB18030, UTF_8, UTF_16BE, UTF_16LE};

/// The bytes that a guess is made from, counted from the first that is not ASCII.
const SAMPLE_BYTES: usize = 1 << 16;

/// Decodes UTF-8, UTF-16, GB18030 or Big5, and ends every line with `\n`.
pub(crate) fn decode(bytes: &[u8]) -> Cow<'_, str> {
    let (text, ..) = detect(bytes).decode(bytes);
    if text.contains('\r') { xqrl_games::text::with_plain_line_ends(&text).into() } else { text }
}

fn detect(bytes: &[u8]) -> &'static Encoding {
    if let Some((encoding, _)) = Encoding::for_bom(bytes) {
        return encoding;
    }
    // Every format has plenty of ASCII, which in UTF-16 leaves zeros in every other byte.
    let start = &bytes[..bytes.len().min(512)];
    let zeros = |parity| start.iter().skip(parity).step_by(2).filter(|&&byte| byte == 0).count();
    if zeros(0).abs_diff(zeros(1)) > start.len() / 16 {
        return if zeros(1) > zeros(0) { UTF_16LE } else { UTF_16BE };
    }
    if str::from_utf8(bytes).is_ok() {
        return UTF_8;
    }
    // The moves' own few characters decide far more surely than general statistics can.
    let sample = &bytes[Encoding::ascii_valid_up_to(bytes)..];
    let sample = &sample[..sample.len().min(SAMPLE_BYTES)];
    let mut scores = [GB18030, BIG5, UTF_8].map(|encoding| (familiar(encoding, sample), encoding));
    scores.sort_by_key(|&(score, _)| score);
    let [_, (second, _), (best, encoding)] = scores;
    if best > 2 * second + 1 {
        return encoding;
    }
    let mut detector = EncodingDetector::new(Iso2022JpDetection::Deny);
    detector.feed(sample, false);
    if detector.guess(Some(b"cn"), Utf8Detection::Deny) == BIG5 { BIG5 } else { GB18030 }
}

/// How many characters are those of moves and results.
fn familiar(encoding: &'static Encoding, bytes: &[u8]) -> usize {
    let is_familiar = |glyph: &char| {
        matches!(glyph, '进' | '進' | '退' | '平' | '车' | '車' | '马' | '馬' | '炮' | '兵' | '卒')
            || matches!(glyph, '象' | '棋' | '红' | '紅' | '黑' | '胜' | '勝' | '和' | '１'..='９')
    };
    encoding.decode_without_bom_handling(bytes).0.chars().filter(is_familiar).count()
}
