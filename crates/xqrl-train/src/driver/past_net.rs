use xqrl_net::{Checkpoint, Device, JointPolicyValueNet, Progress, Weights};

/// A net that no longer learns. The run folder stores it once, under its hash.
#[derive(Clone)]
pub(crate) struct PastNet {
    pub sha256: String,
    pub net: JointPolicyValueNet,
    progress: Progress,
}

impl PastNet {
    pub(super) fn new(weights: &Weights, progress: Progress, device: &Device) -> PastNet {
        let net = JointPolicyValueNet::new(weights, device);
        PastNet { sha256: weights.sha256(), net, progress }
    }

    pub(super) fn to_checkpoint(&self) -> Checkpoint {
        Checkpoint::of_weights(self.net.weights(), self.progress.clone())
    }
}
