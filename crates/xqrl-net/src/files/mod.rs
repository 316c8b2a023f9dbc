//! Checkpoints: our safetensors format, and MyCChessRL's `.pt` files.

pub(crate) mod checkpoint;
pub(crate) mod error;
mod io;
pub(crate) mod progress;
mod pytorch;
mod safetensors;
mod tensors;
