//! One short game, won by Red, in every format.

use std::fs;
use std::path::Path;

use rand::seq::IndexedRandom;
use xqrl_games::xiangqi::{Fen, Move, Square, Xiangqi};
use xqrl_games::{Game, Seed};
use xqrl_records::{Fault, Found, Record, Recorded, RecordsError, Source, Summary};

pub const MOVES: &str = "[h2e2, h9g7, h0g2, i9h9, i0h0, g6g5]";
pub const PGN: &str = include_str!("fixtures/chinese.pgn");
pub const CBF: &str = include_str!("fixtures/game.cbf");
pub const TEXTS: [&str; 5] = [
    PGN,
    CBF,
    include_str!("fixtures/game.wxf"),
    include_str!("fixtures/page.html"),
    include_str!("fixtures/format-1.jsonl"),
];

pub fn all() -> Vec<Vec<u8>> {
    let binary = [xqf(10), xqf(11), xqf(12), xqf(18), cbr(), cbl(1)];
    TEXTS.iter().map(|text| text.as_bytes().to_vec()).chain(binary).collect()
}

fn moves() -> Vec<Move> {
    MOVES.trim_matches(['[', ']']).split(',').map(|mv| mv.parse().unwrap()).collect()
}

/// The keys are those that the seeds 1, 2, 3, 4 give, worked out by hand.
pub fn xqf(version: u8) -> Vec<u8> {
    let is_scrambled = version > 10;
    let (piece_key, from_key, to_key, length_key) =
        if is_scrambled { (106, 190, 70, 1025) } else { (0, 0, 0, 0) };
    let mut header = vec![0; 1024];
    header[..16]
        .copy_from_slice(&[b'X', b'Q', version, 0, 0, 0, 0, 0, 255, 255, 255, 255, 1, 2, 3, 4]);
    let red = [80, 70, 60, 50, 40, 30, 20, 10, 0, 72, 12, 83, 63, 43, 23, 3_u8];
    for (index, place) in red.into_iter().chain(red.map(|place| 89 - place)).enumerate() {
        header[16 + index] = place.wrapping_add(piece_key);
    }
    header[16..48].rotate_left(if version >= 12 { 107 % 32 } else { 0 });
    header[51] = 1;
    let place = |square: Square| (square.column() * 10 + 9 - square.row()) as u8;
    let nodes =
        [[0, 0]].into_iter().chain(moves().into_iter().map(|mv| [place(mv.from), place(mv.to)]));
    let mut body = Vec::new();
    for (ply, [from, to]) in nodes.enumerate() {
        let flags = if ply < 6 { 0xA0 } else { 0 };
        body.extend([(from + 24).wrapping_add(from_key), (to + 32).wrapping_add(to_key), flags, 0]);
        body.extend((2_u32 + length_key).to_le_bytes().into_iter().chain(*b"ok"));
    }
    let stream = b"[(C) Copyright Mr. Dong Shiwei.]".iter().cycle();
    header.extend(
        body.iter().zip(stream).map(|(byte, key)| byte.wrapping_add(key * u8::from(is_scrambled))),
    );
    header
}

pub fn cbr() -> Vec<u8> {
    let mut bytes = b"CCBridge Record\0".to_vec();
    bytes.resize(2214, 0);
    bytes[2076] = 1;
    bytes[2116] = 1;
    let index = |square: Square| square.row() * 9 + square.column();
    for (square, piece) in Fen::default().board.pieces() {
        let kind = "RNBAKCP".find(piece.letter().to_ascii_uppercase()).unwrap();
        bytes[2120 + index(square)] = (0x11 + 0x10 * piece.side.index() + kind) as u8;
    }
    bytes.extend([4, 0, 0, 0, 2, 0, 0, 0, b'!', 0]);
    for (ply, mv) in moves().into_iter().enumerate() {
        bytes.extend([u8::from(ply == 5), 0, index(mv.from) as u8, index(mv.to) as u8]);
    }
    bytes
}

pub fn cbl(games: usize) -> Vec<u8> {
    let mut bytes = b"CCBridgeLibrary\0".to_vec();
    bytes.resize(66_624 + 4 * 276, 0);
    bytes[60] = 4;
    for game in 0..games {
        bytes[66_624 + game * 276] = 7;
        let end = bytes.len() + 4096;
        bytes.extend(cbr());
        bytes.resize(end, 0);
    }
    bytes
}

pub fn read(bytes: impl AsRef<[u8]>) -> Vec<Result<Record<Xiangqi>, Fault>> {
    Xiangqi::read_records(bytes.as_ref())
}

/// Each game's moves, or its fault.
pub fn lines(bytes: impl AsRef<[u8]>) -> Vec<String> {
    let line = |game: Result<Record<Xiangqi>, Fault>| {
        game.map_or_else(|fault| fault.to_string(), |game| format!("{:?}", game.moves()))
    };
    read(bytes).into_iter().map(line).collect()
}

pub fn random_game(seed: u64, plies: usize) -> Record<Xiangqi> {
    let mut game = Xiangqi::new(Default::default());
    let mut random = Seed::new(seed).random();
    for _ in 0..plies {
        let Some(&mv) = game.legal_moves().choose(&mut random) else { break };
        game.play(mv);
    }
    Record::of(&game)
}

pub fn write(path: &Path, bytes: impl AsRef<[u8]>) {
    fs::create_dir_all(path.parent().unwrap()).unwrap();
    fs::write(path, bytes).unwrap();
}

pub fn source(path: &Path) -> Source {
    Source { paths: vec![path.to_owned()], ..Source::default() }
}

pub fn scan(source: &Source, mut visit: impl FnMut(&Found<'_, Xiangqi>)) -> Summary {
    let each = |games: &[Found<'_, Xiangqi>]| {
        games.iter().for_each(&mut visit);
        Ok::<_, RecordsError>(())
    };
    source.list::<Xiangqi>().unwrap().scan(&|_| true, each).unwrap()
}
