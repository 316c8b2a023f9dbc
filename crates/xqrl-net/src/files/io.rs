//! Reading a checkpoint from a file or from the program itself, and writing one.

use std::fs;
use std::io::ErrorKind::NotFound;
use std::path::Path;

use serde_json::Value;
use xqrl_games::GameName;

use super::checkpoint::Checkpoint;
use super::error::{CheckpointError, Fault};
use super::progress::Progress;
use super::{onnx, pytorch, safetensors};

impl Checkpoint {
    /// Reads either format, whatever the file is called. `bundled:GAME` and `bundled:human` are
    /// the built-in nets.
    pub fn load(path: &Path) -> Result<Checkpoint, CheckpointError> {
        let bundled = path.to_str().and_then(|path| match path.strip_prefix("bundled:")? {
            "human" => Checkpoint::human_prior(GameName::Xiangqi),
            game => game.parse().ok().map(Checkpoint::bundled),
        });
        bundled.map_or_else(|| Checkpoint::read(path), Ok).map_err(|fault| fault.in_file(path))
    }

    /// A game's strongest net of those that are built into the program. `nets/README.md` says how
    /// each was made.
    pub fn bundled(game: GameName) -> Checkpoint {
        Checkpoint::built_in(match game {
            GameName::Xiangqi => include_bytes!("../../nets/xiangqi.safetensors"),
            GameName::Renju => include_bytes!("../../nets/renju.safetensors"),
        })
    }

    /// The built-in net that has learned only from people's moves, if the game has one.
    pub fn human_prior(game: GameName) -> Option<Checkpoint> {
        let bytes = include_bytes!("../../nets/xiangqi-human.safetensors");
        (game == GameName::Xiangqi).then(|| Checkpoint::built_in(bytes))
    }

    fn built_in(bytes: &[u8]) -> Checkpoint {
        safetensors::read(bytes).expect("a bundled net is a checkpoint")
    }

    /// Reads only the progress and the trainer's `state`, from the header of a file of ours.
    pub fn load_summary(path: &Path) -> Result<(Progress, Option<Value>), CheckpointError> {
        safetensors::read_summary(path).map_err(|fault| fault.in_file(path))
    }

    /// Reads what [`Checkpoint::to_bytes`] wrote.
    pub fn from_bytes(bytes: &[u8]) -> Result<Checkpoint, CheckpointError> {
        safetensors::read(bytes).map_err(|fault| fault.in_file(Path::new("the bytes")))
    }

    /// The checkpoint as a safetensors file.
    pub fn to_bytes(&self) -> Vec<u8> {
        safetensors::write(self)
    }

    fn read(path: &Path) -> Result<Checkpoint, Fault> {
        if path.is_dir() {
            return Err(Fault::Folder);
        }
        let sibling = path.with_extension("safetensors");
        let bytes = fs::read(path).map_err(|cause| match cause.kind() {
            NotFound if sibling.is_file() => Fault::Misnamed(sibling),
            NotFound if path.to_string_lossy().starts_with("bundled:") => Fault::NotBundled,
            _ => cause.into(),
        })?;
        let is_pytorch = pytorch::is_pytorch(&bytes);
        let checkpoint = if is_pytorch { pytorch::read(path) } else { safetensors::read(&bytes) };
        let checkpoint = checkpoint
            .map_err(|fault| if onnx::is_our_onnx(&bytes) { Fault::Onnx } else { fault })?;
        if !checkpoint.is_finite() {
            return Err(Fault::Damaged("it holds numbers that are not finite".to_owned()));
        }
        Ok(checkpoint)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn any_algorithms_progress_comes_back_from_a_file() {
        let progress = Progress::new("zero", "generation", 3);
        let saved = Checkpoint::of_weights(Checkpoint::bundled(GameName::Renju).weights, progress);
        let file = tempfile::NamedTempFile::new().unwrap();
        fs::write(file.path(), saved.to_bytes()).unwrap();
        assert_eq!(Checkpoint::load(file.path()).unwrap(), saved);
        assert_eq!(Checkpoint::load_summary(file.path()).unwrap(), (saved.progress, None));
    }
}
