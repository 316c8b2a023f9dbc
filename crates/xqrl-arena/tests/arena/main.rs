//! Matches between players.

mod matches;
