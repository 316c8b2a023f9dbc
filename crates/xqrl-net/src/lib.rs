//! [`JointPolicyValueNet`], its devices and tuned kernels, and the checkpoint format.
//!
//! Internal to xqrl: the stable API is the `xqrl` crate's.

mod adam;
mod checkpoint;
mod config;
mod cpu;
mod device;
mod heads;
mod layout;
mod memory;
mod muon;
mod net;
mod nvidia;
mod survey;
#[cfg(feature = "tch")]
mod torch;
mod trunk;
mod verify;
mod weights;

pub use adam::{Optimizer, OptimizerKind, OptimizerState, OptimizerStep};
pub use checkpoint::{Checkpoint, CheckpointError, FORMAT, Origin, Progress, TrainingState};
pub use config::{Arch, NetConfig};
pub use device::{
    Device, DeviceChoice, DeviceError, DeviceOptions, Kernels, Precision, set_threads,
};
pub use memory::{MemoryError, MemoryNeed, MemoryUse};
pub use net::{JointPolicyValueNet, Norm, TrainingPass};
pub use survey::SystemInfo;
pub use verify::Deviation;
pub use weights::{Weights, WrongGame};
