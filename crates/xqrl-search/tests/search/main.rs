//! The players, and the tree search that any loop can drive.

mod players;
mod renju;
mod support;
mod tree;
