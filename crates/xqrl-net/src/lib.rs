//! [`JointPolicyValueNet`], its devices and tuned kernels, its optimisers, and the checkpoint format.
//!
//! Each part imports only those above it:
//!
//! | part | its job |
//! | --- | --- |
//! | `model/` | declares each layer once: its tensors' names, shapes, initial values and roles |
//! | `backend/` | opens a device, and computes the trunk on it |
//! | `net.rs` | puts a model's weights on a device, for inference and training |
//! | `verify.rs` | compares a device with the reference |
//! | `optimizer/` | Adam and Muon |
//! | `files/` | reads and writes checkpoints, and exports to ONNX |
//!
//! Internal to xqrl: the stable API is the `xqrl` crate's.

mod backend;
mod files;
mod model;
mod net;
mod optimizer;
mod verify;

pub use backend::cards::Cards;
pub use backend::device::{
    Device, DeviceChoice, DeviceError, DeviceOptions, Kernels, Precision, set_threads,
};
pub use backend::memory::{
    MemoryError, MemoryNeed, MemoryUse, is_out_of_memory, unless_out_of_memory,
};
pub use backend::system::SystemInfo;
pub use files::checkpoint::{Checkpoint, FORMAT, Origin, TrainingState};
pub use files::error::CheckpointError;
pub use files::onnx::{NetInput, is_our_onnx};
pub use files::progress::Progress;
pub use model::config::{Arch, NetConfig};
pub use model::heads::TrainingPass;
pub use model::trunk::Norm;
pub use model::weights::{Weights, WrongGame};
pub use net::JointPolicyValueNet;
pub use optimizer::{Optimizer, OptimizerKind, OptimizerState, OptimizerStep};
pub use verify::Deviation;
