//! What one request may ask for, and how many there may be.

/// The size of its body.
pub const BODY_BYTES: usize = 1 << 20;
/// The plies of its game.
pub const PLIES: usize = 2000;
/// The simulations of MCTS.
pub const SIMULATIONS: u64 = 20_000;
/// The milliseconds of any search.
pub const THINK_MS: u64 = 30_000;
/// The games of a file that an import lists.
pub const ENTRIES: usize = 1000;
/// The connections at once: fewer than the 1,024 files that a process may usually have open.
pub const CONNECTIONS: usize = 900;
/// The requests at once whose bodies may be larger than [`SMALL_BODY_BYTES`].
pub const LARGE_BODIES: usize = 32;
/// More than any game of [`PLIES`] takes.
pub const SMALL_BODY_BYTES: u64 = 32 << 10;
