//! Settings: one flat set of keys, shared by presets, files, flags and checkpoints.
//!
//! Each key is declared once, with its type, range and help, by the macro `group!`. An algorithm
//! gathers its groups into one typed value with `settings!`.

mod common;
mod field;
mod layers;
mod schema;

pub use common::{
    BestBy, EvaluationSettings, GameSettings, MachineSettings, NetSettings, RuleSettings,
    RunSettings, TimeLimit,
};
pub use field::{Field, SettingsError};
pub(crate) use field::{group, settings};
pub use layers::Choices;
pub(crate) use layers::Layers;
pub(crate) use schema::History;
pub use schema::Schema;
