//! XQStudio's records: a 1 KB header, then the tree of moves, depth first.
//! From version 11 the pieces and the moves are scrambled with keys from the header.

use std::ops::{Range, RangeInclusive};

use xqrl_games::xiangqi::Square;

use super::cursor::Cursor;
use super::draft::{Draft, Start};
use crate::{Fault, GameResult};

const VERSIONS: RangeInclusive<u8> = 10..=18;
const FIRST_SCRAMBLED: u8 = 11;
/// From this version the list of pieces is rotated too.
const FIRST_ROTATED: u8 = 12;
const HEADER_BYTES: usize = 1024;
const PIECES: Range<usize> = 16..48;
const RESULT_AT: usize = 51;
/// Each tag's offset and size; its first byte is its length.
const TAGS: [(&str, usize, usize); 6] = [
    ("Title", 80, 64),
    ("Event", 208, 64),
    ("Date", 272, 16),
    ("Site", 288, 16),
    ("Red", 304, 16),
    ("Black", 320, 16),
];
/// The format derives its key stream from this text.
const STREAM_SEED: &[u8; 32] = b"[(C) Copyright Mr. Dong Shiwei.]";
const FROM_OFFSET: u8 = 24;
const TO_OFFSET: u8 = 32;

pub(super) fn is_xqf(bytes: &[u8]) -> bool {
    bytes.starts_with(b"XQ") && bytes.iter().take(HEADER_BYTES).any(|&byte| byte == 0)
}

#[derive(Default)]
struct Keys {
    piece: u8,
    from: u8,
    to: u8,
    comment_length: u32,
    stream: [u8; 32],
}

impl Keys {
    fn of(header: &[u8]) -> Keys {
        let mask = header[3];
        let extra = &header[8..12];
        let seeds = &header[12..16];
        let mix = |seed: u8, factor: u8| {
            seed.wrapping_mul(seed).wrapping_mul(54).wrapping_add(221).wrapping_mul(factor)
        };
        let piece = mix(seeds[1], seeds[1]);
        let from = mix(seeds[2], piece);
        let comment_length = u32::from(u16::from_be_bytes([seeds[0], seeds[1]])) % 32_000 + 767;
        let stream =
            std::array::from_fn(|at| STREAM_SEED[at] & (seeds[at % 4] & mask | extra[at % 4]));
        Keys { piece, from, to: mix(seeds[3], from), comment_length, stream }
    }
}

pub(super) fn read(bytes: &[u8], draft: &mut Draft<'_>) -> Result<(), Fault> {
    let (header, body) = bytes.split_at_checked(HEADER_BYTES).ok_or(Fault::Truncated)?;
    let version = header[2];
    if !VERSIONS.contains(&version) {
        return Err(Fault::Unsupported(format!("XQF version {version}")));
    }
    let is_scrambled = version >= FIRST_SCRAMBLED;
    let keys = if is_scrambled { Keys::of(header) } else { Keys::default() };
    for (name, at, size) in TAGS {
        let text = &header[at + 1..][..usize::from(header[at]).min(size - 1)];
        draft.tag(name, &encoding_rs::GB18030.decode_without_bom_handling(text).0);
    }
    draft.result = GameResult::from_code(header[RESULT_AT]);
    let mut places = header[PIECES].to_vec();
    if version >= FIRST_ROTATED {
        places.rotate_right((usize::from(keys.piece) + 1) % PIECES.len());
    }
    draft.start =
        Start::lined_up(places.iter().map(|place| square(place.wrapping_sub(keys.piece))));

    let stream = keys.stream.iter().cycle();
    let body: Vec<u8> =
        body.iter().zip(stream).map(|(byte, key)| byte.wrapping_sub(*key)).collect();
    let mut cursor = Cursor(&body);
    let mut is_root = true;
    while !draft.has_failed() {
        let [from, to, flags, _] = cursor.four_bytes()?;
        if !std::mem::take(&mut is_root) {
            let from = from.wrapping_sub(FROM_OFFSET).wrapping_sub(keys.from);
            let to = to.wrapping_sub(TO_OFFSET).wrapping_sub(keys.to);
            draft.push_squares(square(from), square(to), || format!("{from} to {to}"));
        }
        let (has_next, has_comment) = if is_scrambled {
            (flags & 0x80 != 0, flags & 0x20 != 0)
        } else {
            (flags & 0xF0 != 0, true)
        };
        if !has_next {
            break;
        }
        if has_comment {
            cursor.skip_comment(keys.comment_length)?;
        }
    }
    Ok(())
}

/// Ten times the column, plus the rank from Red's side.
fn square(place: u8) -> Option<Square> {
    Square::new(usize::from(place / 10), usize::from(9 - place % 10))
}
