//! A net's layers and tensors, without their numbers.

use super::config::NetConfig;
use super::heads::Heads;
use super::layout::Layout;
use super::trunk::Trunk;

/// All that a [`NetConfig`] declares.
pub(crate) struct Architecture {
    pub config: NetConfig,
    pub trunk: Trunk,
    pub heads: Heads,
    /// The trainable tensors: the trunk's, then the heads'.
    pub parameters: Layout,
    /// The tensors that are measured, and that no optimiser touches.
    pub statistics: Layout,
}

impl Architecture {
    pub fn new(config: &NetConfig) -> Architecture {
        let mut parameters = Layout::default();
        let mut statistics = Layout::default();
        let trunk = Trunk::declare(config, &mut parameters, &mut statistics);
        let heads = Heads::declare(config, &mut parameters);
        Architecture { config: config.clone(), trunk, heads, parameters, statistics }
    }
}
