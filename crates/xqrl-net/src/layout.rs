//! The names, shapes and order of a network's tensors.
//!
//! Parameters live end to end in one vector, so that the optimiser, the gradient norm and a sum
//! across machines are each a few operations however deep the net is.

use crate::{Arch, NetConfig};

/// How a tensor starts.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Init {
    Constant(f32),
    /// Uniform around 0, with this standard deviation.
    Random(f32),
}

/// One named tensor, shaped as PyTorch would shape it.
#[derive(Clone, Debug)]
pub(crate) struct TensorSpec {
    pub name: String,
    pub shape: Vec<usize>,
    pub init: Init,
}

impl TensorSpec {
    fn new(name: impl Into<String>, shape: &[usize], init: Init) -> TensorSpec {
        TensorSpec { name: name.into(), shape: shape.to_vec(), init }
    }

    /// A weight whose outputs have `gain` times the deviation of its inputs.
    fn weight(layer: &str, shape: &[usize], gain: f32) -> TensorSpec {
        let fan_in = shape[1..].iter().product::<usize>() as f32;
        TensorSpec::new(format!("{layer}.weight"), shape, Init::Random(gain / fan_in.sqrt()))
    }

    fn bias(layer: &str, size: usize) -> TensorSpec {
        TensorSpec::new(format!("{layer}.bias"), &[size], Init::Constant(0.0))
    }

    pub fn len(&self) -> usize {
        self.shape.iter().product()
    }
}

/// Each tensor with its part of `values`, which holds them all end to end.
pub(crate) fn split(
    specs: Vec<TensorSpec>,
    mut values: &[f32],
) -> impl Iterator<Item = (TensorSpec, &[f32])> {
    specs.into_iter().map(move |spec| {
        let (part, rest) = values.split_at(spec.len());
        values = rest;
        (spec, part)
    })
}

/// The trainable tensors: the trunk's, in the order of [`Trunk`](crate::trunk::Trunk), then the heads'.
pub(crate) fn parameters(config: &NetConfig) -> Vec<TensorSpec> {
    match config.arch {
        Arch::Default => default_parameters(config),
        Arch::Classic => classic_parameters(config),
    }
}

/// Each batch norm's running mean and variance.
pub(crate) fn statistics(config: &NetConfig) -> Vec<TensorSpec> {
    let norms = if config.arch == Arch::Classic { config.layers() } else { 0 };
    let of_layer = |layer| {
        [("running_mean", 0.0), ("running_var", 1.0)].map(|(name, start)| {
            let name = format!("{}.{name}", layer_name(layer, "bn"));
            TensorSpec::new(name, &[config.filters], Init::Constant(start))
        })
    };
    (0..norms).flat_map(of_layer).collect()
}

fn layer_name(layer: usize, part: &str) -> String {
    match layer.checked_sub(1) {
        None => format!("stem_{part}"),
        Some(index) => format!("blocks.{}.{part}{}", index / 2, index % 2 + 1),
    }
}

fn convolution(config: &NetConfig, layer: usize, gain: f32) -> TensorSpec {
    let shape = [config.filters, config.inputs(layer), 3, 3];
    TensorSpec::weight(&layer_name(layer, "conv"), &shape, gain)
}

fn linear(name: &str, outputs: usize, inputs: usize, gain: f32) -> [TensorSpec; 2] {
    [TensorSpec::weight(name, &[outputs, inputs], gain), TensorSpec::bias(name, outputs)]
}

fn default_parameters(config: &NetConfig) -> Vec<TensorSpec> {
    let (filters, relu_gain) = (config.filters, 2_f32.sqrt());
    let mut specs = Vec::new();
    for layer in 0..config.layers() {
        let gain = match layer {
            // Few inputs are set, so the stem needs more gain to give features of unit size.
            0 => 4.0,
            _ if layer % 2 == 1 => relu_gain,
            // With no norm, the branches together must add no more variance than one would.
            _ => 0.5 / (config.blocks as f32).sqrt(),
        };
        specs.push(convolution(config, layer, gain));
        specs.push(TensorSpec::bias(&layer_name(layer, "conv"), filters));
    }
    specs.push(TensorSpec::new("square_bias", &[config.squares(), filters], Init::Random(0.1)));
    if let Some(rows) = config.tables {
        specs.push(TensorSpec::new("square_features", &[rows.square, filters], Init::Random(0.12)));
        specs.push(TensorSpec::new(
            "position_features",
            &[rows.position, filters],
            Init::Random(0.05),
        ));
    } else if config.sight > 0 {
        let [places, kinds] = config.sightings();
        specs.push(TensorSpec::new("sight_bias", &[places, kinds, filters], Init::Random(0.15)));
    }
    specs.extend(linear("query_key", 2 * config.key_size(), filters, 0.7));
    specs.push(TensorSpec::new("move_bias", &[config.distinct_moves()], Init::Constant(0.0)));
    if let Some(rows) = config.tables {
        let size = config.key_size();
        specs.push(TensorSpec::new("slot_logits", &[rows.slot], Init::Constant(0.0)));
        specs.push(TensorSpec::new("slot_features", &[rows.slot, size], Init::Random(0.05)));
        specs.push(TensorSpec::new("slot_output", &[size], Init::Random(0.02)));
    }
    specs.extend(linear("value_hidden", filters, filters, relu_gain));
    specs.extend(linear("value_fc", 1, filters, 0.1));
    specs
}

fn classic_parameters(config: &NetConfig) -> Vec<TensorSpec> {
    let (filters, pytorch_gain) = (config.filters, 3_f32.sqrt().recip());
    let mut specs = Vec::new();
    for layer in 0..config.layers() {
        let norm = layer_name(layer, "bn");
        specs.push(convolution(config, layer, pytorch_gain));
        specs.push(TensorSpec::new(format!("{norm}.weight"), &[filters], Init::Constant(1.0)));
        specs.push(TensorSpec::bias(&norm, filters));
    }
    specs.extend(linear("policy_head", config.slots, filters, pytorch_gain));
    specs.extend(linear("value_fc", 1, filters, pytorch_gain));
    specs
}
