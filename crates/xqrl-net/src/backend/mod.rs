//! Where a network runs. Nothing outside this folder names a back end.
//!
//! The trunk is computed in three ways: in plain Burn as the [`reference`](mod@reference), tuned
//! for a [`cpu`], and tuned for LibTorch. [`dispatch`] is their common interface.

mod autodiff;
pub(crate) mod cards;
mod cpu;
pub(crate) mod device;
pub(crate) mod dispatch;
pub(crate) mod memory;
mod nvidia;
mod reference;
pub(crate) mod system;
#[cfg(feature = "tch")]
mod torch;
