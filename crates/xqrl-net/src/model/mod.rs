//! The one description of the net: a [`trunk`], and the [`heads`] that read it.
//!
//! Each layer declares its tensors in a [`layout`], and keeps their ids. Initialisation, the
//! checkpoint and the optimisers walk the layout, and the back ends find a layer's tensors by id.
//! The order of declaration is that of the random draws, so changing it changes what a seed gives.

pub(crate) mod architecture;
pub(crate) mod config;
pub(crate) mod heads;
pub(crate) mod layout;
pub(crate) mod linear;
pub(crate) mod trunk;
pub(crate) mod weights;
