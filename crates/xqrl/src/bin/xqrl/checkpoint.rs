//! `inspect` and `export`.

use std::path::PathBuf;

use anyhow::anyhow;
use clap::Args;
use serde_json::json;
use xqrl_net::{Checkpoint, Origin, Progress};

use crate::failure::Failure;
use crate::output::Format;

#[derive(Args)]
#[command(after_help = "Example:\n  xqrl inspect runs/last.safetensors --json")]
pub struct Inspect {
    /// One of our checkpoints, or MyCChessRL's
    checkpoint: PathBuf,
    #[command(flatten)]
    format: Format,
}

impl Inspect {
    pub fn run(self) -> Result<(), Failure> {
        let Checkpoint { weights, progress, training, origin } =
            Checkpoint::load(&self.checkpoint).map_err(Failure::bad_input)?;
        let (kind, counter, round) = match progress {
            Progress::Ppo { update } => ("ppo", "update", update),
            Progress::Sl { epoch } => ("sl", "epoch", epoch),
        };
        let (config, state) = (weights.config(), training.as_ref().map(|training| &training.state));
        self.format.print(&json!({
            "format": match origin {
                Origin::Native(version) => json!(version),
                Origin::PyTorch => json!("pytorch"),
            },
            "kind": kind,
            "game": config.game,
            "arch": config.arch,
            "encoding": config.encoding,
            "encoding_version": config.encoding_version,
            "sight": config.sight,
            "blocks": config.blocks,
            "filters": config.filters,
            "slots": config.slots,
            "value_scale": config.value_scale,
            "win_value": config.win_value,
            "parameters": weights.parameter_count(),
            counter: round,
            "plies": state.map(|state| &state["trainer"]["plies"]),
            "weights_sha256": weights.sha256(),
            "resumable": training.is_some(),
            "best": state.map(|state| &state["best"]),
            "settings": state.map(|state| &state["settings"]),
        }))
    }
}

#[derive(Args)]
#[command(after_help = "Example:\n  xqrl export runs/best.safetensors net.safetensors")]
pub struct Export {
    /// One of our checkpoints, or MyCChessRL's
    checkpoint: PathBuf,
    /// The safetensors file to write
    out: PathBuf,
}

impl Export {
    pub fn run(self) -> Result<(), Failure> {
        let Checkpoint { weights, progress, .. } =
            Checkpoint::load(&self.checkpoint).map_err(Failure::bad_input)?;
        // An earlier export can be made again; a run's optimiser or someone else's file cannot.
        let is_export = |old: Checkpoint| old.training.is_none() && old.origin != Origin::PyTorch;
        let is_empty = |file: std::fs::Metadata| file.is_file() && file.len() == 0;
        if self.out.exists()
            && !self.out.metadata().is_ok_and(is_empty)
            && !Checkpoint::load(&self.out).is_ok_and(is_export)
        {
            let out = self.out.display();
            return Err(Failure::bad_input(anyhow!(
                "{out} exists and is not an earlier export; choose another name"
            )));
        }
        xqrl_run::write_atomically(&self.out, &Checkpoint::of_weights(weights, progress).to_bytes())
            .map_err(Failure::failed)
    }
}
