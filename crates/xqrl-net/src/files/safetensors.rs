//! Our own format; docs/checkpoint-format.md describes it.

use std::collections::HashMap;
use std::fs::File;
use std::io::Read;
use std::path::Path;

use safetensors::tensor::TensorView;
use safetensors::{Dtype, SafeTensorError, SafeTensors};
use serde::{Deserialize, Serialize};
use serde_json::Value;
use sha2::{Digest, Sha256};

use super::checkpoint::{Checkpoint, FORMAT, Origin, TrainingState};
use super::error::Fault;
use super::progress::Progress;
use super::tensors::Tensors;
use crate::model::architecture::Architecture;
use crate::model::config::NetConfig;
use crate::model::weights::Weights;
use crate::optimizer::OptimizerState;

#[cfg(target_endian = "big")]
compile_error!("checkpoints are little-endian, and are written straight from memory");

const METADATA_KEY: &str = "xqrl";
const MODEL: &str = "model.";
const LIVE: &str = "live.";
const ADAM_MEAN: &str = "optimizer.exp_avg.";
const ADAM_SQUARE: &str = "optimizer.exp_avg_sq.";
const GAMES: &str = "games";
const REPLAY: &str = "replay.";
/// A file starts with the length of its JSON header, in this many bytes.
const LENGTH_BYTES: usize = 8;

#[derive(Serialize, Deserialize)]
struct Header {
    format: u64,
    #[serde(flatten)]
    progress: Progress,
    net: NetConfig,
    weights_sha256: String,
    #[serde(default, skip_serializing_if = "Value::is_null")]
    provenance: Value,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    training: Option<TrainingHeader>,
}

#[derive(Serialize, Deserialize)]
struct TrainingHeader {
    optimizer_steps: u64,
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    is_averaged: bool,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    replay_sha256: Vec<String>,
    state: Value,
}

pub(super) fn write(checkpoint: &Checkpoint) -> Vec<u8> {
    let Checkpoint { weights, progress, training, .. } = checkpoint;
    let view =
        |dtype, shape, bytes| TensorView::new(dtype, shape, bytes).expect("bytes of this shape");
    let mut floats: Vec<_> = weights.tensors().into_iter().map(|tensor| (MODEL, tensor)).collect();
    let mut tensors = Vec::new();
    if let Some(TrainingState { optimizer, live, games, replay, .. }) = training {
        floats.extend(live.iter().flat_map(Weights::tensors).map(|tensor| (LIVE, tensor)));
        let layout = Architecture::new(&weights.config).parameters;
        for (prefix, moments) in [(ADAM_MEAN, &optimizer.mean), (ADAM_SQUARE, &optimizer.square)] {
            let parts = layout.slices(moments);
            floats.extend(parts.map(|(spec, values)| (prefix, (spec.clone(), values))));
        }
        tensors.push((GAMES.to_owned(), view(Dtype::U8, vec![games.len()], games.as_bytes())));
        for (index, part) in replay.iter().enumerate() {
            tensors.push((format!("{REPLAY}{index}"), view(Dtype::U8, vec![part.len()], part)));
        }
    }
    for (prefix, (spec, values)) in floats {
        let tensor = view(Dtype::F32, spec.shape, bytemuck::cast_slice(values));
        tensors.push((format!("{prefix}{}", spec.name), tensor));
    }
    let header = Header {
        format: FORMAT,
        progress: progress.clone(),
        net: weights.config.clone(),
        weights_sha256: weights.sha256(),
        provenance: checkpoint.provenance.clone(),
        training: training.as_ref().map(|training| TrainingHeader {
            optimizer_steps: training.optimizer.steps,
            is_averaged: training.live.is_some(),
            replay_sha256: training.replay.iter().map(|part| sha256(part)).collect(),
            state: training.state.clone(),
        }),
    };
    let header = serde_json::to_string(&header).expect("a header is plain data");
    let metadata = HashMap::from([(METADATA_KEY.to_owned(), header)]);
    safetensors::serialize(tensors, Some(metadata))
        .expect("the header is small and the tensors whole")
}

pub(super) fn read(bytes: &[u8]) -> Result<Checkpoint, Fault> {
    let Header { format, progress, net, weights_sha256, provenance, training } =
        parse_header(bytes)?;
    let tensors = SafeTensors::deserialize(bytes).map_err(|error| match error {
        SafeTensorError::MetadataIncompleteBuffer => Fault::Truncated(bytes.len()),
        other => Fault::Damaged(other.to_string()),
    })?;
    let weights = tensors.weights(MODEL, net)?;
    if weights.sha256() != weights_sha256 {
        return Err(Fault::Damaged("the weights do not match their SHA-256".to_owned()));
    }
    let training = training.map(|header| {
        let TrainingHeader { optimizer_steps, is_averaged, replay_sha256, state } = header;
        let layout = Architecture::new(&weights.config).parameters;
        let mean = tensors.gather(ADAM_MEAN, &layout)?;
        let square = tensors.gather(ADAM_SQUARE, &layout)?;
        let games = tensors.tensor(GAMES).map_err(damaged)?;
        let games = String::from_utf8_lossy(games.data()).into_owned();
        let live =
            is_averaged.then(|| tensors.weights(LIVE, weights.config.clone())).transpose()?;
        let optimizer = OptimizerState { steps: optimizer_steps, mean, square };
        let part = |(index, hash): (usize, &String)| {
            let bytes = tensors.tensor(&format!("{REPLAY}{index}")).map_err(damaged)?.data();
            let mismatch = || damaged("the replay window does not match its SHA-256");
            (sha256(bytes) == *hash).then(|| bytes.into()).ok_or_else(mismatch)
        };
        let replay = replay_sha256.iter().enumerate().map(part).collect::<Result<_, _>>()?;
        Ok::<_, Fault>(TrainingState { optimizer, live, state, games, replay })
    });
    let training = training.transpose()?;
    Ok(Checkpoint { weights, progress, provenance, training, origin: Origin::Native(format) })
}

fn sha256(bytes: &[u8]) -> String {
    format!("{:x}", Sha256::digest(bytes))
}

pub(super) fn read_summary(path: &Path) -> Result<(Progress, Option<Value>), Fault> {
    let mut file = File::open(path)?;
    let mut length = [0; LENGTH_BYTES];
    file.read_exact(&mut length)?;
    let mut bytes = length.to_vec();
    file.take(u64::from_le_bytes(length)).read_to_end(&mut bytes)?;
    let Header { progress, training, .. } = parse_header(&bytes)?;
    Ok((progress, training.map(|training| training.state)))
}

/// Reads our metadata from the start of a file. The version is checked before anything that a
/// newer version may have changed.
fn parse_header(bytes: &[u8]) -> Result<Header, Fault> {
    let Some((length, rest @ [first, ..])) = bytes.split_first_chunk::<LENGTH_BYTES>() else {
        return Err(Fault::Truncated(bytes.len()));
    };
    if *first != b'{' {
        return Err(Fault::Foreign("it is neither a safetensors nor a PyTorch file".to_owned()));
    }
    let length = usize::try_from(u64::from_le_bytes(*length)).ok();
    let json = length.and_then(|length| rest.get(..length)).ok_or(Fault::Truncated(bytes.len()))?;
    let outer: Value = serde_json::from_slice(json).map_err(damaged)?;
    let ours = outer["__metadata__"][METADATA_KEY].as_str();
    let ours = ours
        .ok_or_else(|| Fault::Foreign("this safetensors file has no xqrl metadata".to_owned()))?;
    let ours: Value = serde_json::from_str(ours).map_err(damaged)?;
    match ours["format"].as_u64() {
        Some(format) if format > FORMAT => Err(Fault::Newer(format)),
        _ => serde_json::from_value(ours).map_err(damaged),
    }
}

fn damaged(error: impl ToString) -> Fault {
    Fault::Damaged(error.to_string())
}

impl Tensors for SafeTensors<'_> {
    fn count(&self) -> usize {
        self.len()
    }

    fn get(&self, name: &str) -> Result<(Vec<usize>, Vec<f32>), Fault> {
        let tensor = self.tensor(name).map_err(damaged)?;
        if tensor.dtype() != Dtype::F32 {
            return Err(Fault::Damaged(format!("{name} is {}, not F32", tensor.dtype())));
        }
        let values = tensor.data().as_chunks().0.iter().copied().map(f32::from_le_bytes);
        Ok((tensor.shape().to_vec(), values.collect()))
    }
}
