//! `inspect` and `export`.

use std::path::PathBuf;

use clap::Args;
use xqrl::Checkpoint;

use crate::failure::Failure;
use crate::output::Format;

#[derive(Args)]
#[command(after_help = "Example:\n  xqrl inspect runs/last.safetensors --json")]
pub struct Inspect {
    /// One of our checkpoints, or MyCChessRL's
    checkpoint: PathBuf,
    #[command(flatten)]
    format: Format,
}

impl Inspect {
    pub fn run(self) -> Result<(), Failure> {
        self.format.print(&Checkpoint::load(self.checkpoint)?.describe())
    }
}

#[derive(Args)]
#[command(after_help = "Example:\n  xqrl export runs/best.safetensors net.safetensors")]
pub struct Export {
    /// One of our checkpoints, or MyCChessRL's
    checkpoint: PathBuf,
    /// The file to write: NAME.safetensors, or NAME.onnx for ONNX Runtime
    out: PathBuf,
}

impl Export {
    pub fn run(self) -> Result<(), Failure> {
        Ok(Checkpoint::load(self.checkpoint)?.export(self.out)?)
    }
}
