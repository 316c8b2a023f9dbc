//! Giving players their nets: search knows no checkpoint, and a net no player.

use std::path::Path;
use std::sync::Arc;

use xqrl_arena::{Contestant, PlayerError, PlayerSpec, Searchable};
use xqrl_env::{Encodable, Evaluator};
use xqrl_games::GameName;
use xqrl_net::{Checkpoint, Device, JointPolicyValueNet};

/// A checkpoint's net on `device`, or without a path the bundled one.
pub fn load_evaluator<G: Encodable>(
    path: Option<&Path>,
    device: &Device,
) -> Result<Arc<dyn Evaluator<G>>, PlayerError> {
    let checkpoint =
        path.map_or_else(|| Ok(Checkpoint::bundled(GameName::of::<G>())), Checkpoint::load);
    let weights = checkpoint.map_err(|error| PlayerError::Net(error.into()))?.weights;
    weights.check_game(G::SPEC).map_err(|error| PlayerError::Net(error.into()))?;
    Ok(Arc::new(JointPolicyValueNet::new(&weights, device)))
}

/// Loads what a player needs, with any net on `device`.
pub fn prepare_player<G: Searchable>(
    spec: &PlayerSpec,
    device: &Device,
) -> Result<Contestant<G>, PlayerError> {
    spec.prepare(&|path| load_evaluator(path, device))
}
