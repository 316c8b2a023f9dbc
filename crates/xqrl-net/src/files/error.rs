//! Why a checkpoint cannot be loaded.

use std::io;
use std::path::{Path, PathBuf};

use xqrl_env::Encoding;

use super::checkpoint::FORMAT;

/// Why a checkpoint cannot be loaded.
#[derive(Debug, thiserror::Error)]
#[error("cannot load {}: {fault}", path.display())]
pub struct CheckpointError {
    path: PathBuf,
    fault: Fault,
}

#[derive(Debug, thiserror::Error)]
pub(super) enum Fault {
    #[error("{0}")]
    Io(#[from] io::Error),
    #[error("it is a folder; name a checkpoint in it, such as last.safetensors")]
    Folder,
    #[error("there is no such file; did you mean {}?", .0.display())]
    Misnamed(PathBuf),
    #[error("the built-in nets are bundled:xiangqi, bundled:renju and bundled:human")]
    NotBundled,
    #[error("the file is truncated: it ends after {0} bytes")]
    Truncated(usize),
    #[error("it is not an xqrl checkpoint: {0}")]
    Foreign(String),
    #[error("it is an export for ONNX Runtime; name the checkpoint that it was made from")]
    Onnx,
    #[error("it has format {0}, and this xqrl reads formats up to {FORMAT}; upgrade xqrl")]
    Newer(u64),
    #[error(
        "its net was told version {0} of the encoding `{1}`, which this xqrl lacks; upgrade xqrl"
    )]
    Encoding(u32, Encoding),
    #[error("the file is damaged: {0}")]
    Damaged(String),
}

impl Fault {
    pub fn in_file(self, path: &Path) -> CheckpointError {
        CheckpointError { path: path.to_owned(), fault: self }
    }
}
