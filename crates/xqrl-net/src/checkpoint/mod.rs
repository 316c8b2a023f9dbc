//! Checkpoints: our safetensors format, and MyCChessRL's `.pt` files.

mod progress;
mod pytorch;
mod safetensors;

use std::path::{Path, PathBuf};
use std::{fs, io};

use xqrl_env::Encoding;
use xqrl_games::GameName;

pub use self::progress::Progress;
use crate::layout::{self, TensorSpec};
use crate::{NetConfig, OptimizerState, Weights};

/// The version of the format that this build writes, and the newest that it reads.
pub const FORMAT: u64 = 2;

#[cfg(target_endian = "big")]
compile_error!("checkpoints are little-endian, and are written straight from memory");

/// The format that a checkpoint was read from.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Origin {
    /// This version of ours.
    Native(u64),
    /// MyCChessRL's.
    PyTorch,
}

/// What a run needs besides its weights to go on exactly where it was.
#[derive(Clone, Debug, PartialEq)]
pub struct TrainingState {
    /// The optimiser.
    pub optimizer: OptimizerState,
    /// The weights that learn, if the checkpoint's own are an average of them.
    pub live: Option<Weights>,
    /// The trainer's settings and counters, which it alone interprets.
    pub state: serde_json::Value,
    /// Games in progress, as position lines.
    pub games: String,
}

/// A network, and perhaps the run that it belongs to.
#[derive(Clone, Debug, PartialEq)]
pub struct Checkpoint {
    /// The network.
    pub weights: Weights,
    /// How far it was trained.
    pub progress: Progress,
    /// Absent from exported and imported checkpoints.
    pub training: Option<TrainingState>,
    /// Where it was read from.
    pub origin: Origin,
}

/// Why a checkpoint cannot be loaded.
#[derive(Debug, thiserror::Error)]
#[error("cannot load {}: {fault}", path.display())]
pub struct CheckpointError {
    path: PathBuf,
    fault: Fault,
}

#[derive(Debug, thiserror::Error)]
enum Fault {
    #[error("{0}")]
    Io(#[from] io::Error),
    #[error("it is a folder; name a checkpoint in it, such as last.safetensors")]
    Folder,
    #[error("the file is truncated: it ends after {0} bytes")]
    Truncated(usize),
    #[error("it is not an xqrl checkpoint: {0}")]
    Foreign(String),
    #[error("it has format {0}, and this xqrl reads formats up to {FORMAT}; upgrade xqrl")]
    Newer(u64),
    #[error(
        "its net was told version {0} of the encoding `{1}`, which this xqrl lacks; upgrade xqrl"
    )]
    Encoding(u32, Encoding),
    #[error("the file is damaged: {0}")]
    Damaged(String),
}

impl Checkpoint {
    /// A checkpoint of a net alone.
    pub fn of_weights(weights: Weights, progress: Progress) -> Checkpoint {
        Checkpoint { weights, progress, training: None, origin: Origin::Native(FORMAT) }
    }

    /// Reads either format, whatever the file is called. `bundled:GAME` and `bundled:human` are
    /// the built-in nets.
    pub fn load(path: &Path) -> Result<Checkpoint, CheckpointError> {
        let bundled = path.to_str().and_then(|path| match path.strip_prefix("bundled:")? {
            "human" => Checkpoint::human_prior(GameName::Xiangqi),
            game => game.parse().ok().map(Checkpoint::bundled),
        });
        bundled
            .map_or_else(|| Checkpoint::read(path), Ok)
            .map_err(|fault| CheckpointError { path: path.to_owned(), fault })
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

    /// Reads only [`TrainingState::state`], from the header of a file of ours.
    pub fn load_state(path: &Path) -> Result<Option<serde_json::Value>, CheckpointError> {
        safetensors::read_state(path)
            .map_err(|fault| CheckpointError { path: path.to_owned(), fault })
    }

    /// The checkpoint as a safetensors file.
    pub fn to_bytes(&self) -> Vec<u8> {
        safetensors::write(self)
    }

    /// Whether no weight and no number of the optimiser is infinite or NaN.
    pub fn is_finite(&self) -> bool {
        let optimizer = self.training.iter().map(|training| &training.optimizer);
        let mut moments = optimizer.flat_map(|adam| adam.mean.iter().chain(&adam.square));
        let mut live = self.training.iter().flat_map(|training| &training.live);
        self.weights.is_finite()
            && live.all(Weights::is_finite)
            && moments.all(|value| value.is_finite())
    }

    fn read(path: &Path) -> Result<Checkpoint, Fault> {
        if path.is_dir() {
            return Err(Fault::Folder);
        }
        let bytes = fs::read(path)?;
        let checkpoint = if pytorch::is_pytorch(&bytes) {
            pytorch::read(path)?
        } else {
            safetensors::read(&bytes)?
        };
        if !checkpoint.is_finite() {
            return Err(Fault::Damaged("it holds numbers that are not finite".to_owned()));
        }
        Ok(checkpoint)
    }
}

/// A file's tensors, by name.
trait Tensors {
    fn count(&self) -> usize;

    /// A tensor's shape and numbers.
    fn get(&self, name: &str) -> Result<(Vec<usize>, Vec<f32>), Fault>;

    /// The tensors named by `prefix` and `specs`, end to end.
    fn gather(&self, prefix: &str, specs: &[TensorSpec]) -> Result<Vec<f32>, Fault> {
        let mut flat = Vec::new();
        for TensorSpec { name, shape: expected, .. } in specs {
            let (shape, values) = self.get(&format!("{prefix}{name}"))?;
            if shape != *expected {
                return Err(Fault::Damaged(format!(
                    "{prefix}{name} has shape {shape:?}, not {expected:?}"
                )));
            }
            flat.extend(values);
        }
        Ok(flat)
    }

    fn weights(&self, prefix: &str, config: NetConfig) -> Result<Weights, Fault> {
        if config.encoding_version != config.encoding.version() {
            return Err(Fault::Encoding(config.encoding_version, config.encoding));
        }
        // Sizes come from the file, so they are checked before anything is computed from them.
        let sizes = [config.rows, config.columns, config.planes, config.slots, config.filters];
        let scales = [config.value_scale, config.win_value];
        let tables =
            config.tables.map(|rows| [rows.position, rows.square, rows.slot]).unwrap_or_default();
        if config.blocks > self.count()
            || config.game.parse().is_ok_and(|game| !config.fits(game))
            || tables.iter().any(|&rows| rows > 1 << 16)
            || config.rows.saturating_mul(config.columns) > 1 << 15
            || sizes.iter().any(|size| !(1..=1 << 20).contains(size))
            || scales.iter().any(|scale| !scale.is_normal() || *scale < 0.0)
        {
            return Err(Fault::Damaged(format!("it describes an impossible net: {config:?}")));
        }
        let parameters = self.gather(prefix, &layout::parameters(&config))?;
        let statistics = self.gather(prefix, &layout::statistics(&config))?;
        Ok(Weights { config, parameters, statistics })
    }
}
