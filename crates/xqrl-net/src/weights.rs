use rand::RngExt;
use sha2::{Digest, Sha256};
use xqrl_games::{GameSpec, Seed};

use crate::NetConfig;
use crate::layout::{self, Init, TensorSpec};

/// A network's numbers in main memory, tied to no device.
#[derive(Clone, Debug, PartialEq)]
pub struct Weights {
    pub(crate) config: NetConfig,
    /// In the order of [`layout::parameters`].
    pub(crate) parameters: Vec<f32>,
    /// In the order of [`layout::statistics`].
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
        let mut draw = |specs: Vec<TensorSpec>| {
            let inits = specs.iter().flat_map(|spec| std::iter::repeat_n(spec.init, spec.len()));
            let value = |init| match init {
                Init::Constant(value) => value,
                Init::Random(deviation) => {
                    deviation * 3_f32.sqrt() * random.random_range(-1.0..1.0)
                }
            };
            inits.map(value).collect()
        };
        let parameters = draw(layout::parameters(&config));
        let statistics = draw(layout::statistics(&config));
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
        let mut tensors: Vec<_> = self.tensors().collect();
        tensors.sort_by(|(a, _), (b, _)| a.name.cmp(&b.name));
        let mut hash = Sha256::new();
        for (_, values) in tensors {
            hash.update(bytemuck::cast_slice(values));
        }
        format!("{:x}", hash.finalize())
    }

    /// Checks that the net is for `game`. Loading has checked that it fits its own.
    pub fn check_game(&self, game: GameSpec) -> Result<(), WrongGame> {
        let (net, wanted) = (self.config.game.clone(), game.name);
        if net == wanted { Ok(()) } else { Err(WrongGame { net, wanted }) }
    }

    pub(crate) fn tensors(&self) -> impl Iterator<Item = (TensorSpec, &[f32])> {
        layout::split(layout::parameters(&self.config), &self.parameters)
            .chain(layout::split(layout::statistics(&self.config), &self.statistics))
    }
}
