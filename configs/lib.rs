//! The files of this folder as text. They are a crate so that `cargo package` keeps them.

/// An algorithm's settings, in TOML.
pub struct Presets {
    /// What every preset starts from.
    pub defaults: &'static str,
    /// Each preset's name, and what it changes.
    pub named: &'static [(&'static str, &'static str)],
}

macro_rules! presets {
    ($folder:literal: $($name:literal),+) => {
        Presets {
            defaults: include_str!(concat!($folder, "/defaults.toml")),
            named: &[$(($name, include_str!(concat!($folder, "/", $name, ".toml")))),+],
        }
    };
}

/// The defaults of the settings that algorithms share.
pub const COMMON: &str = include_str!("common.toml");
/// The presets of `train ppo`.
pub const PPO: Presets = presets!("ppo": "cpu", "a100", "classic");
/// Those of `train sl`.
pub const SL: Presets = presets!("sl": "cpu", "a100", "classic");
/// Those of `train zero`.
pub const ZERO: Presets = presets!("zero": "cpu", "a100");
/// The weights of alpha-beta's evaluation.
pub const EVALUATION: &str = include_str!("evaluation.toml");
/// The same for the ladder's rungs.
pub const LADDER: &str = include_str!("ladder.toml");
