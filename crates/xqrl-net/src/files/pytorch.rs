//! Importing MyCChessRL's checkpoints. The pickle is parsed as data; none of it is run.

use std::path::Path;

use pytorch_reader::{DType, PickleValue, PytorchReader};
use xqrl_env::Encoding;
use xqrl_games::GameName;

use super::checkpoint::{Checkpoint, Origin};
use super::error::Fault;
use super::progress::Progress;
use super::tensors::Tensors;
use crate::model::config::{Arch, NetConfig};

/// Whether a file starts as a zip archive does, or as the pickle of PyTorch's older format.
pub(super) fn is_pytorch(bytes: &[u8]) -> bool {
    bytes.starts_with(b"PK\x03\x04") || bytes.starts_with(b"\x80\x02\x8a\x0a")
}

pub(super) fn read(path: &Path) -> Result<Checkpoint, Fault> {
    let foreign =
        |why: &str| Fault::Foreign(format!("unlike MyCChessRL's, this PyTorch file {why}"));
    let root = PytorchReader::read_pickle_data(path, None).map_err(|error| {
        Fault::Damaged(format!("it is truncated, or is not PyTorch's ({error})"))
    })?;
    let PickleValue::Dict(root) = root else { return Err(foreign("holds no dictionary")) };
    let tensors =
        PytorchReader::with_top_level_key(path, "model").map_err(|_| foreign("has no `model`"))?;
    let outputs = |name: &str| {
        let size = tensors.get(name).and_then(|tensor| tensor.shape().first().copied());
        size.ok_or_else(|| foreign(&format!("has no `{name}`")))
    };
    let blocks =
        (0..).take_while(|block| tensors.get(&format!("blocks.{block}.conv1.weight")).is_some());
    let filters = outputs("stem_conv.weight")?;
    let mut config =
        NetConfig::new(GameName::Xiangqi, Arch::Classic, Encoding::Planes, blocks.count(), filters);
    config.slots = outputs("policy_head.weight")?;
    match root.get("value_scale") {
        Some(&PickleValue::Float(scale)) => config.value_scale = scale as f32,
        Some(&PickleValue::Int(scale)) => config.value_scale = scale as f32,
        _ => {}
    }
    let counter = |key| if let Some(&PickleValue::Int(count)) = root.get(key) { count } else { -1 };
    let progress = if root.get("kind") == Some(&PickleValue::String("sl".to_owned())) {
        config.win_value = config.value_scale;
        Progress::new("sl", "epoch", counter("epoch"))
    } else {
        Progress::new("ppo", "update", counter("update"))
    };
    let weights = tensors.weights("", config)?;
    Ok(Checkpoint { origin: Origin::PyTorch, ..Checkpoint::of_weights(weights, progress) })
}

impl Tensors for PytorchReader {
    fn count(&self) -> usize {
        self.len()
    }

    fn get(&self, name: &str) -> Result<(Vec<usize>, Vec<f32>), Fault> {
        let tensor = PytorchReader::get(self, name)
            .ok_or_else(|| Fault::Damaged(format!("it has no `{name}`")))?;
        let bytes = tensor.read().map_err(|error| Fault::Damaged(format!("{name}: {error}")))?;
        let halves = bytes.as_chunks().0.iter().copied();
        let mut values: Vec<f32> = match tensor.dtype() {
            DType::F32 => bytes.as_chunks().0.iter().copied().map(f32::from_le_bytes).collect(),
            DType::F16 => halves.map(|bits| half::f16::from_le_bytes(bits).into()).collect(),
            DType::BF16 => halves.map(|bits| half::bf16::from_le_bytes(bits).into()).collect(),
            other => {
                return Err(Fault::Damaged(format!("{name} is {other:?}, not a float tensor")));
            }
        };
        // MyCChessRL feeds its planes upside down, which flipping each kernel's rows undoes.
        if let [_, _, 3, 3] = tensor.shape() {
            for kernel in values.as_chunks_mut::<3>().0.chunks_exact_mut(3) {
                kernel.swap(0, 2);
            }
        }
        Ok((tensor.shape().to_vec(), values))
    }
}
