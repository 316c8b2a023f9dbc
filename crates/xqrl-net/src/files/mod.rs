//! Checkpoints: our safetensors format, MyCChessRL's `.pt` files, and exports to ONNX.

pub(crate) mod checkpoint;
pub(crate) mod error;
mod io;
pub(crate) mod onnx;
pub(crate) mod progress;
mod pytorch;
mod safetensors;
mod tensors;
