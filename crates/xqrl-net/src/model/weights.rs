//! A network's numbers in main memory.

use rand::RngExt;
use sha2::{Digest, Sha256};
use xqrl_games::{GameSpec, Seed};

use super::architecture::Architecture;
use super::config::NetConfig;
use super::layout::{Init, Layout, TensorSpec};

/// A network's numbers in main memory, tied to no device.
#[derive(Clone, Debug, PartialEq)]
pub struct Weights {
    pub(crate) config: NetConfig,
    /// In the order of [`Architecture::parameters`].
    pub(crate) parameters: Vec<f32>,
    /// In the order of [`Architecture::statistics`].
    pub(crate) statistics: Vec<f32>,
}

/// A net was given another game than its own.
#[derive(Debug, thiserror::Error)]
#[error("the net is for {net}, and cannot play {wanted}")]
pub struct WrongGame {
    net: String,
    wanted: &'static str,
}

impl Weights {
    /// Random weights, the same on every device for one seed.
    pub fn random(config: NetConfig, seed: Seed) -> Weights {
        let mut random = seed.random();
        let mut draw = |layout: &Layout| {
            let value = |spec: &TensorSpec| match spec.init {
                Init::Constant(value) => value,
                Init::Random(deviation) => {
                    deviation * 3_f32.sqrt() * random.random_range(-1.0..1.0)
                }
            };
            layout.spec_of_each_number().map(value).collect()
        };
        let architecture = Architecture::new(&config);
        let parameters = draw(&architecture.parameters);
        let statistics = draw(&architecture.statistics);
        Weights { config, parameters, statistics }
    }

    /// The net's shape.
    pub fn config(&self) -> &NetConfig {
        &self.config
    }

    /// The number of trainable numbers.
    pub fn parameter_count(&self) -> usize {
        self.parameters.len()
    }

    /// Whether no number is infinite or NaN.
    pub fn is_finite(&self) -> bool {
        self.parameters.iter().chain(&self.statistics).all(|value| value.is_finite())
    }

    /// The SHA-256, in hex, of the tensors' little-endian bytes in the order of their names.
    pub fn sha256(&self) -> String {
        let mut tensors = self.tensors();
        tensors.sort_by(|(a, _), (b, _)| a.name.cmp(&b.name));
        let mut hash = Sha256::new();
        for (_, values) in tensors {
            hash.update(bytemuck::cast_slice(values));
        }
        format!("{:x}", hash.finalize())
    }

    /// Checks that the net is for `game`. Loading has checked that it fits its own.
    pub fn check_game(&self, game: GameSpec) -> Result<(), WrongGame> {
        if self.config.game == game.name {
            return Ok(());
        }
        Err(WrongGame { net: self.config.game.clone(), wanted: game.name })
    }

    /// Each tensor's name in a checkpoint, its shape and its numbers.
    pub fn named_tensors(&self) -> impl Iterator<Item = (String, Vec<usize>, &[f32])> {
        self.tensors().into_iter().map(|(spec, values)| (spec.name, spec.shape, values))
    }

    /// The parameters, then the statistics, each with its numbers.
    pub(crate) fn tensors(&self) -> Vec<(TensorSpec, &[f32])> {
        let Architecture { parameters, statistics, .. } = Architecture::new(&self.config);
        let tensors =
            parameters.slices(&self.parameters).chain(statistics.slices(&self.statistics));
        tensors.map(|(spec, values)| (spec.clone(), values)).collect()
    }
}
