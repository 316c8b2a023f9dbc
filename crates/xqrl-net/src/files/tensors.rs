//! From a file's named tensors to a net's weights, in any format.

use super::error::Fault;
use crate::model::architecture::Architecture;
use crate::model::config::NetConfig;
use crate::model::layout::{Layout, TensorSpec};
use crate::model::weights::Weights;

/// A file's tensors, by name.
pub(super) trait Tensors {
    fn count(&self) -> usize;

    /// A tensor's shape and numbers.
    fn get(&self, name: &str) -> Result<(Vec<usize>, Vec<f32>), Fault>;

    /// The tensors named by `prefix` and `layout`, end to end.
    fn gather(&self, prefix: &str, layout: &Layout) -> Result<Vec<f32>, Fault> {
        let mut flat = Vec::new();
        for TensorSpec { name, shape: expected, .. } in layout.specs() {
            let (shape, values) = self.get(&format!("{prefix}{name}"))?;
            if shape != *expected {
                let reason = format!("{prefix}{name} has shape {shape:?}, not {expected:?}");
                return Err(Fault::Damaged(reason));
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
        let architecture = Architecture::new(&config);
        let parameters = self.gather(prefix, &architecture.parameters)?;
        let statistics = self.gather(prefix, &architecture.statistics)?;
        Ok(Weights { config, parameters, statistics })
    }
}
