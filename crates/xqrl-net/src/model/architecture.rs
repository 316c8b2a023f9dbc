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

#[cfg(test)]
mod tests {
    use xqrl_games::GameName;

    use super::*;
    use crate::model::config::Arch;
    use crate::model::layout::{Role, TensorSpec};

    fn names(arch: Arch, is_wanted: fn(&TensorSpec) -> bool) -> String {
        let config = NetConfig::new(GameName::Xiangqi, arch, arch.usual_encoding(), 0, 8);
        let layout = Architecture::new(&config).parameters;
        let specs = layout.specs().iter().filter(|spec| is_wanted(spec));
        specs.map(|spec| spec.name.as_str()).collect::<Vec<_>>().join(" ")
    }

    #[test]
    fn muon_gets_the_linear_maps_and_no_table_gain_or_single_row() {
        let matrices = |arch| names(arch, |spec| spec.matrix.is_some());
        let expected = "stem_conv.weight query_key.weight value_hidden.weight";
        assert_eq!(matrices(Arch::Default), expected);
        assert_eq!(matrices(Arch::Classic), "stem_conv.weight policy_head.weight");
    }

    #[test]
    fn the_value_head_is_what_only_the_value_reads() {
        let value_head = |arch| names(arch, |spec| spec.role == Role::ValueHead);
        let expected = "value_hidden.weight value_hidden.bias value_fc.weight value_fc.bias";
        assert_eq!(value_head(Arch::Default), expected);
        assert_eq!(value_head(Arch::Classic), "value_fc.weight value_fc.bias");
    }
}
