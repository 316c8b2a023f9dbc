//! The real binary, run as a user runs it.

mod bad_input;
#[cfg(target_os = "linux")]
mod card;
mod checkpoints;
mod commands;
mod encodings;
mod engine;
mod experience;
#[cfg(unix)]
mod folders;
mod harness;
#[cfg(unix)]
mod interruption;
mod knowledge;
mod labels;
#[cfg(unix)]
mod matches;
mod plans;
mod play;
mod ranks;
mod records;
mod release;
mod renju;
mod review;
mod runs;
mod serve;
mod supervised;
