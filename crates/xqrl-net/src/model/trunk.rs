//! The trunk: the residual tower, and whatever else is computed square by square.
//!
//! It maps a batch to one row a position: the mean of the tower's features, then, if it has a
//! [`MoveHead`], the logits of the first `width` slots. It is nearly all of the work, so each back
//! end computes it in its own way.

use burn::Tensor;

use super::config::{Arch, NetConfig};
use super::layout::{Init, Layout, Role, TensorId, TensorSpec};
use super::linear::Linear;

pub(crate) const NORM_EPSILON: f64 = 1e-5;
/// Multiplies the tables of [`SlotFeatures`]. Adam moves every number at one pace, and at the
/// tower's pace these would take most of a short run to grow.
pub(crate) const SLOT_GAIN: f32 = 6.0;

/// What a batch norm divides by during training. Only the classic arch has any.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Norm {
    /// The running statistics, so that training and inference compute the same function.
    Frozen,
    /// The batch's own statistics, which also update the running ones.
    Batch,
}

/// What follows each convolution.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Activation {
    Relu,
    Elu,
}

/// The trunk's layers.
#[derive(Clone)]
pub(crate) struct Trunk {
    /// The stem, then two for each block.
    pub convolutions: Vec<Convolution>,
    pub activation: Activation,
    pub embeddings: Option<Embeddings>,
    pub move_head: Option<MoveHead>,
    /// How many of the parameters' tensors are the trunk's. They come first.
    pub tensors: usize,
}

impl Trunk {
    pub fn declare(config: &NetConfig, parameters: &mut Layout, statistics: &mut Layout) -> Trunk {
        let is_default = config.arch == Arch::Default;
        let declare = |layer| Convolution::declare(config, layer, parameters, statistics);
        let convolutions = (0..config.layers()).map(declare).collect();
        let activation = if is_default { Activation::Relu } else { Activation::Elu };
        let embeddings = is_default.then(|| Embeddings::declare(config, parameters));
        let move_head = is_default.then(|| MoveHead::declare(config, parameters));
        Trunk { convolutions, activation, embeddings, move_head, tensors: parameters.specs().len() }
    }

    /// Whether a pass with this `norm` measures its batch's statistics.
    pub fn measures_statistics(&self, norm: Norm) -> bool {
        self.convolutions.iter().any(|convolution| convolution.gain(norm).is_some())
    }

    /// The length of a row of the output.
    pub fn output_width(&self, config: &NetConfig, width: usize) -> usize {
        config.filters + if self.move_head.is_some() { width } else { 0 }
    }

    /// Runs the tower in order. `layer` gets a convolution, its input, and what to add before the
    /// activation.
    pub fn run_tower<X>(
        &self,
        planes: X,
        embeddings: Option<X>,
        mut layer: impl FnMut(&Convolution, &X, Option<X>) -> X,
    ) -> X {
        let stem = layer(&self.convolutions[0], &planes, embeddings);
        self.convolutions[1..].as_chunks().0.iter().fold(stem, |features, [first, second]| {
            let hidden = layer(first, &features, None);
            layer(second, &hidden, Some(features))
        })
    }
}

/// A 3x3 convolution.
#[derive(Clone, Copy)]
pub(crate) struct Convolution {
    pub inputs: usize,
    /// `[output, input, row, column]`
    pub weight: TensorId,
    pub norm: Option<BatchNorm>,
    /// Added after the norm.
    pub bias: TensorId,
}

#[derive(Clone, Copy)]
pub(crate) struct BatchNorm {
    pub gain: TensorId,
    /// These two are among the statistics.
    pub mean: TensorId,
    pub variance: TensorId,
}

impl Convolution {
    fn declare(
        config: &NetConfig,
        layer: usize,
        parameters: &mut Layout,
        statistics: &mut Layout,
    ) -> Convolution {
        let NetConfig { arch, filters, .. } = *config;
        let name = |part: &str| match layer.checked_sub(1) {
            None => format!("stem_{part}"),
            Some(index) => format!("blocks.{}.{part}{}", index / 2, index % 2 + 1),
        };
        let inputs = if layer == 0 { config.planes } else { filters };
        let gain = match arch {
            // Few inputs are set, so the stem needs more gain to give features of unit size.
            Arch::Default if layer == 0 => 4.0,
            // With no norm, the branches together must add no more variance than one would.
            Arch::Default if layer.is_multiple_of(2) => 0.5 / (config.blocks as f32).sqrt(),
            _ => arch.init_gain(),
        };
        let shape = [filters, inputs, 3, 3];
        let weight = parameters.declare(TensorSpec::weight(&name("conv"), &shape, gain));
        let of_norm = |part: &str, start| {
            TensorSpec::new(format!("{}.{part}", name("bn")), &[filters], Init::Constant(start))
        };
        let norm = (arch == Arch::Classic).then(|| BatchNorm {
            gain: parameters.declare(of_norm("weight", 1.0)),
            mean: statistics.declare(of_norm("running_mean", 0.0)),
            variance: statistics.declare(of_norm("running_var", 1.0)),
        });
        let bias_owner = name(if norm.is_some() { "bn" } else { "conv" });
        let bias = parameters.declare(TensorSpec::bias(&bias_owner, filters));
        Convolution { inputs, weight, norm, bias }
    }

    /// If present, a back end normalises the output by the batch's statistics and multiplies it
    /// by this. A frozen norm has been [folded](Convolution::fold_norm) away.
    pub fn gain(&self, norm: Norm) -> Option<TensorId> {
        self.norm.filter(|_| norm == Norm::Batch).map(|norm| norm.gain)
    }

    /// A frozen batch norm is an affine map, so it becomes part of the weight and the bias.
    /// Gradients still reach its gain through these products.
    pub fn fold_norm(&self, tensors: &mut [Tensor<1>], statistics: &[Tensor<1>]) {
        let Some(BatchNorm { gain, mean, variance }) = self.norm else { return };
        let deviation = (variance.of(statistics).clone() + NORM_EPSILON).sqrt();
        let scale = gain.of(tensors).clone() / deviation;
        let weight = self.weight.of_mut(tensors);
        let by_output = weight.clone().reshape([scale.dims()[0] as i32, -1]);
        *weight = (by_output * scale.clone().unsqueeze_dim::<2>(1)).flatten(0, 1);
        let bias = self.bias.of_mut(tensors);
        *bias = bias.clone() - mean.of(statistics).clone() * scale;
    }
}

/// Learned vectors that are added to the stem's output.
#[derive(Clone, Copy)]
pub(crate) struct Embeddings {
    /// `[square, filter]`: where a square is.
    pub square_bias: TensorId,
    /// `[row, filter]`: the table of its own features, if it has any.
    pub square_features: Option<TensorId>,
    /// `[row, filter]`: that of the whole position's.
    pub position_features: Option<TensorId>,
}

impl Embeddings {
    fn declare(config: &NetConfig, layout: &mut Layout) -> Embeddings {
        let mut table = |name: &str, rows: &[usize], deviation| {
            let shape = [rows, &[config.filters]].concat();
            layout.declare(TensorSpec::new(name, &shape, Init::Random(deviation)))
        };
        Embeddings {
            square_bias: table("square_bias", &[config.squares()], 0.1),
            square_features: match config.tables {
                Some(rows) => Some(table("square_features", &[rows.square], 0.12)),
                None => (config.sight > 0).then(|| table("sight_bias", &config.sight_rows(), 0.15)),
            },
            position_features: (config.tables)
                .map(|rows| table("position_features", &[rows.position], 0.05)),
        }
    }
}

/// A policy that computes each slot's logit from the move that is in it.
#[derive(Clone, Copy)]
pub(crate) struct MoveHead {
    /// From a square's features to its query, then its key.
    pub query_key: Linear,
    /// Multiplies the product of a query and a key, to keep its variance independent of their length.
    pub scale: f32,
    /// By from-square and to-square.
    pub move_bias: TensorId,
    pub features: Option<SlotFeatures>,
}

/// What a move's features add to its logit, directly and through one hidden layer:
/// `SLOT_GAIN * (sum(logits) + output . relu(query + key + SLOT_GAIN * sum(hidden)))`.
#[derive(Clone, Copy)]
pub(crate) struct SlotFeatures {
    /// `[row]`
    pub logits: TensorId,
    /// `[row, key_size]`
    pub hidden: TensorId,
    /// `[key_size]`
    pub output: TensorId,
}

impl MoveHead {
    fn declare(config: &NetConfig, layout: &mut Layout) -> MoveHead {
        let size = config.key_size();
        let shape = [2 * size, config.filters];
        let query_key = Linear::declare(layout, "query_key", shape, 0.7, Role::General);
        let mut table =
            |name: &str, shape: &[usize], init| layout.declare(TensorSpec::new(name, shape, init));
        let scale = (size as f32).sqrt().recip();
        let move_bias = table("move_bias", &[config.distinct_moves()], Init::Constant(0.0));
        let features = config.tables.map(|rows| SlotFeatures {
            logits: table("slot_logits", &[rows.slot], Init::Constant(0.0)),
            hidden: table("slot_features", &[rows.slot, size], Init::Random(0.05)),
            output: table("slot_output", &[size], Init::Random(0.02)),
        });
        MoveHead { query_key, scale, move_bias, features }
    }
}
