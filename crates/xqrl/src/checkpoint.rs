use std::collections::BTreeMap;
use std::path::Path;
use std::sync::Arc;
use std::{fmt, fs};

use serde::{Serialize, Serializer};
use serde_json::{Value, json};
use xqrl_net::{Origin, Progress, Weights};

use crate::Error;
use crate::game::named;

/// A net's weights in main memory, and what is known of their training. [`Net`](crate::Net) runs
/// them. Clones share the weights.
///
/// ```
/// use xqrl::Checkpoint;
///
/// # let folder = tempfile::tempdir().unwrap();
/// # let path = folder.path().join("net.safetensors");
/// let bundled = Checkpoint::bundled("renju")?;
/// bundled.export(&path)?;
/// assert_eq!(Checkpoint::load(&path)?.describe(), bundled.describe());
/// # Ok::<(), xqrl::Error>(())
/// ```
#[derive(Clone)]
pub struct Checkpoint {
    pub(crate) weights: Arc<Weights>,
    progress: Progress,
    origin: Origin,
    provenance: Value,
    /// The run's settings and counters, if it can be resumed.
    state: Option<Value>,
}

/// What `xqrl inspect` prints. It is serialised under that command's keys.
///
/// ```
/// let description = xqrl::Checkpoint::bundled("renju")?.describe();
/// assert_eq!(description.game, "renju");
/// assert!(description.parameters > 0 && !description.resumable);
/// # Ok::<(), xqrl::Error>(())
/// ```
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Description {
    /// The version of our format, or `None` for a file of MyCChessRL's.
    #[serde(serialize_with = "version_or_pytorch")]
    pub format: Option<u64>,
    /// The algorithm that trained it, such as `ppo` or `sl`.
    pub kind: String,
    /// `xiangqi` or `renju`.
    pub game: String,
    /// `default` or `classic`.
    pub arch: String,
    /// What the net is told: `planes` or `tactical`.
    pub encoding: String,
    /// The version of that encoding.
    pub encoding_version: u32,
    /// How many pieces a square sees in each direction of its row and column.
    pub sight: u8,
    /// Residual blocks.
    pub blocks: usize,
    /// Channels in each block.
    pub filters: usize,
    /// The policy's width.
    pub slots: usize,
    /// The value is `tanh` times this.
    #[serde(serialize_with = "as_f64")]
    pub value_scale: f32,
    /// The value of a won game.
    #[serde(serialize_with = "as_f64")]
    pub win_value: f32,
    /// The number of trainable weights.
    pub parameters: usize,
    /// The algorithm's word for a round, such as `update` or `epoch`.
    #[serde(skip)]
    pub counter: String,
    /// The last finished round: 0 is the first, and -1 none.
    #[serde(skip)]
    pub round: i64,
    /// Those two as they are serialised, such as `"update": 9`.
    #[serde(flatten)]
    round_by_counter: BTreeMap<String, i64>,
    /// The plies of self-play so far, if the file says.
    pub plies: Option<u64>,
    /// A digest of the weights, in hexadecimal.
    pub weights_sha256: String,
    /// Whether the file also holds what its run needs to go on.
    pub resumable: bool,
    /// What made it: `version`, `commit`, `command`, the `start` and the fingerprint of the
    /// `records`, among others. Null if the file does not say.
    pub provenance: Value,
    /// The run's best result so far; null in an export.
    pub best: Value,
    /// The run's settings; null in an export.
    pub settings: Value,
}

impl Checkpoint {
    /// Reads one of our checkpoints, or one of MyCChessRL's.
    pub fn load(path: impl AsRef<Path>) -> Result<Checkpoint, Error> {
        xqrl_net::Checkpoint::load(path.as_ref()).map(Checkpoint::wrap).map_err(Error::bad_input)
    }

    /// The net that is built in for a game: `xiangqi` or `renju`.
    pub fn bundled(game: &str) -> Result<Checkpoint, Error> {
        Ok(Checkpoint::wrap(xqrl_net::Checkpoint::bundled(named(game)?)))
    }

    pub(crate) fn wrap(file: xqrl_net::Checkpoint) -> Checkpoint {
        let xqrl_net::Checkpoint { weights, progress, training, origin, provenance } = file;
        let state = training.map(|training| training.state);
        Checkpoint { weights: Arc::new(weights), progress, origin, provenance, state }
    }

    /// The net's shape, and how far it was trained.
    pub fn describe(&self) -> Description {
        let config = self.weights.config();
        let state = self.state.as_ref().unwrap_or(&Value::Null);
        Description {
            format: match self.origin {
                Origin::Native(version) => Some(version),
                Origin::PyTorch => None,
            },
            kind: self.progress.kind.clone(),
            game: config.game.clone(),
            arch: json!(config.arch).as_str().unwrap_or_default().to_owned(),
            encoding: config.encoding.to_string(),
            encoding_version: config.encoding_version,
            sight: config.sight,
            blocks: config.blocks,
            filters: config.filters,
            slots: config.slots,
            value_scale: config.value_scale,
            win_value: config.win_value,
            parameters: self.weights.parameter_count(),
            counter: self.progress.counter.clone(),
            round: self.progress.round,
            round_by_counter: [(self.progress.counter.clone(), self.progress.round)].into(),
            plies: state["trainer"]["plies"].as_u64(),
            weights_sha256: self.weights.sha256(),
            resumable: self.state.is_some(),
            provenance: self.provenance.clone(),
            best: state["best"].clone(),
            settings: state["settings"].clone(),
        }
    }

    /// Each tensor's name, its shape as in PyTorch, and its numbers.
    pub fn tensors(&self) -> impl Iterator<Item = (String, Vec<usize>, &[f32])> {
        self.weights.named_tensors()
    }

    /// The net's shape, as under `net` in a checkpoint's header.
    pub fn config(&self) -> impl Serialize {
        self.weights.config()
    }

    /// The net alone, as the contents of a safetensors file.
    pub fn to_bytes(&self) -> Vec<u8> {
        let weights = Weights::clone(&self.weights);
        let export = xqrl_net::Checkpoint::of_weights(weights, self.progress.clone());
        xqrl_net::Checkpoint { provenance: self.provenance.clone(), ..export }.to_bytes()
    }

    /// Reads the contents of one of our safetensors files.
    pub fn from_bytes(bytes: &[u8]) -> Result<Checkpoint, Error> {
        xqrl_net::Checkpoint::from_bytes(bytes).map(Checkpoint::wrap).map_err(Error::bad_input)
    }

    /// Writes the net alone: for ONNX Runtime if the name ends in `.onnx`, and else as a
    /// safetensors file. It replaces only an earlier export, which can be made again, as a run's
    /// optimiser or someone else's file cannot.
    pub fn export(&self, path: impl AsRef<Path>) -> Result<(), Error> {
        let path = path.as_ref();
        let refuse = |reason| Err(Error::bad_input(format!("{} {reason}", path.display())));
        let extension = path.extension().unwrap_or_default().to_ascii_lowercase();
        if extension == "pt" || extension == "pth" {
            return refuse(
                "would not be a PyTorch file. Export to .safetensors, and load that or any \
                 checkpoint with `xqrl.torch.load(path)`, from `pip install ./crates/xqrl-py`",
            );
        }
        if path.exists() && !is_spare(path) {
            return refuse("exists and is not an earlier export; choose another name");
        }
        let bytes = if extension == "onnx" {
            self.weights.to_onnx(named(&self.weights.config().game)?)
        } else {
            self.to_bytes()
        };
        xqrl_run::write_atomically(path, &bytes).map_err(Error::failed)
    }
}

/// Whether a file is empty or an export.
fn is_spare(path: &Path) -> bool {
    let is_export = |old: Checkpoint| old.state.is_none() && old.origin != Origin::PyTorch;
    let is_onnx = |bytes: Vec<u8>| bytes.is_empty() || xqrl_net::is_our_onnx(&bytes);
    path.is_file()
        && Checkpoint::load(path).map_or_else(|_| fs::read(path).is_ok_and(is_onnx), is_export)
}

impl fmt::Debug for Checkpoint {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let config = self.weights.config();
        write!(f, "Checkpoint({} {config})", config.game)
    }
}

fn version_or_pytorch<S: Serializer>(format: &Option<u64>, to: S) -> Result<S::Ok, S::Error> {
    format.map_or(json!("pytorch"), Value::from).serialize(to)
}

/// Writes every digit, for a reader that has only doubles.
fn as_f64<S: Serializer>(number: &f32, to: S) -> Result<S::Ok, S::Error> {
    to.serialize_f64((*number).into())
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::error::assert_refused;

    #[test]
    fn a_file_that_is_no_checkpoint_is_neither_loaded_nor_written_over() {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("notes.txt");
        assert_refused(Checkpoint::load(&path), "cannot load");
        fs::write(&path, "mine").unwrap();
        assert_refused(Checkpoint::load(&path), "cannot load");
        assert_refused(Checkpoint::bundled("renju").unwrap().export(&path), "exists");
        assert_eq!(fs::read_to_string(&path).unwrap(), "mine");
    }

    #[test]
    fn an_export_is_what_its_extension_says() {
        let folder = tempfile::tempdir().unwrap();
        let net = Checkpoint::bundled("renju").unwrap();
        assert_refused(net.export(folder.path().join("net.pt")), "xqrl.torch.load");
        assert!(!folder.path().join("net.pt").exists());

        let path = folder.path().join("net.ONNX");
        net.export(&path).unwrap();
        net.export(&path).unwrap();
        assert_refused(Checkpoint::load(&path), "an export for ONNX Runtime");
        let mut foreign = fs::read(&path).unwrap();
        foreign[4..8].copy_from_slice(b"them");
        fs::write(&path, foreign).unwrap();
        assert_refused(net.export(&path), "exists");
    }
}
