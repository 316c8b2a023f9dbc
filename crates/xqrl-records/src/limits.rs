//! What a reader refuses to go past. Each limit is far above any real record.

/// Bytes in a file.
pub const FILE_BYTES: u64 = xqrl_games::text::FILE_BYTES;
/// Levels of variations in PGN, and of elements in XML.
pub const NESTING: usize = 1000;
/// Plies in a main line.
pub const PLIES: usize = 10_000;
/// Times that one game goes back to try another reading of an ambiguous move.
pub const REREADINGS: usize = 256;
