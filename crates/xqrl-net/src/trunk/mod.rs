//! The trunk: the residual tower and whatever else is computed square by square.
//!
//! It is nearly all of the work, so it exists three times: in plain Burn as the [`reference`],
//! tuned for CPUs, and tuned for LibTorch. Each maps a batch to one row a position: the mean of
//! the tower's features, then, in the default arch, the logits of the first `width` slots.

mod autodiff;
pub(crate) mod reference;

pub(crate) use autodiff::custom_op;

use crate::{Arch, NetConfig};

pub(crate) const NORM_EPSILON: f64 = 1e-5;
/// Multiplies the tables of [`SlotFeatures`]. Adam moves every number at one pace, and at the
/// tower's pace these would take most of a short run to grow.
pub(crate) const SLOT_GAIN: f32 = 6.0;

/// A weight and its bias.
#[derive(Clone)]
pub(crate) struct Affine<T> {
    pub weight: T,
    pub bias: T,
}

/// A 3x3 convolution. Its weight is `[output, input, row, column]`.
#[derive(Clone)]
pub(crate) struct Convolution<T> {
    pub weight: T,
    /// If present, the output is normalised by the batch's statistics and multiplied by this.
    pub gain: Option<T>,
    pub bias: T,
}

/// What the default arch adds to the stem's output.
#[derive(Clone)]
pub(crate) struct Surroundings<T> {
    /// `[square, filter]`: where a square is.
    pub square_bias: T,
    /// `[row, filter]`: the table of its own features, if it has any.
    pub square_features: Option<T>,
    /// `[row, filter]`: that of the whole position's.
    pub position_features: Option<T>,
}

/// The default arch's policy.
#[derive(Clone)]
pub(crate) struct MoveHead<T> {
    /// From a square's features to its query, then its key.
    pub query_key: Affine<T>,
    /// By from-square and to-square.
    pub move_bias: T,
    pub features: Option<SlotFeatures<T>>,
}

/// What a move's features add to its logit, directly and through one hidden layer:
/// `SLOT_GAIN * (sum(logits) + output . relu(query + key + SLOT_GAIN * sum(hidden)))`.
#[derive(Clone)]
pub(crate) struct SlotFeatures<T> {
    /// `[row]`
    pub logits: T,
    /// `[row, key_size]`
    pub hidden: T,
    /// `[key_size]`
    pub output: T,
}

/// The trunk's weights, or their gradients, as flat tensors of any kind.
#[derive(Clone)]
pub(crate) struct Trunk<T> {
    /// The stem, then two for each block.
    pub convolutions: Vec<Convolution<T>>,
    pub surroundings: Option<Surroundings<T>>,
    pub moves: Option<MoveHead<T>>,
}

impl<T> Trunk<T> {
    /// Builds a trunk from `next`, which is asked for each tensor in turn by its length.
    pub fn take(
        config: &NetConfig,
        with_gains: bool,
        mut next: impl FnMut(usize) -> T,
    ) -> Trunk<T> {
        let (filters, query_key) = (config.filters, 2 * config.key_size());
        let convolutions = (0..config.layers())
            .map(|layer| Convolution {
                weight: next(filters * config.inputs(layer) * 9),
                gain: with_gains.then(|| next(filters)),
                bias: next(filters),
            })
            .collect();
        let rows = config.table_rows();
        let surroundings = (config.arch == Arch::Default).then(|| Surroundings {
            square_bias: next(config.squares() * filters),
            square_features: (rows.square > 0).then(|| next(rows.square * filters)),
            position_features: config.tables.map(|rows| next(rows.position * filters)),
        });
        let moves = (config.arch == Arch::Default).then(|| MoveHead {
            query_key: Affine { weight: next(query_key * filters), bias: next(query_key) },
            move_bias: next(config.distinct_moves()),
            features: config.tables.map(|rows| SlotFeatures {
                logits: next(rows.slot),
                hidden: next(rows.slot * config.key_size()),
                output: next(config.key_size()),
            }),
        });
        Trunk { convolutions, surroundings, moves }
    }

    /// The tensors in the order of [`Trunk::take`].
    pub fn into_tensors(self) -> Vec<T> {
        let mut tensors = Vec::new();
        for Convolution { weight, gain, bias } in self.convolutions {
            tensors.extend([Some(weight), gain, Some(bias)].into_iter().flatten());
        }
        if let Some(Surroundings { square_bias, square_features, position_features }) =
            self.surroundings
        {
            tensors.extend(
                [Some(square_bias), square_features, position_features].into_iter().flatten(),
            );
        }
        if let Some(MoveHead { query_key, move_bias, features }) = self.moves {
            tensors.extend([query_key.weight, query_key.bias, move_bias]);
            if let Some(SlotFeatures { logits, hidden, output }) = features {
                tensors.extend([logits, hidden, output]);
            }
        }
        tensors
    }
}

/// The length of a row of the trunk's output.
pub(crate) fn output_width(config: &NetConfig, width: usize) -> usize {
    config.filters + if config.arch == Arch::Default { width } else { 0 }
}

/// Multiplies the product of a query and a key, to keep its variance independent of their length.
pub(crate) fn logit_scale(config: &NetConfig) -> f32 {
    (config.key_size() as f32).sqrt().recip()
}

/// Runs the tower's layers in order. `layer` gets a layer's number, its input, and what to add
/// before the activation.
pub(crate) fn run_tower<X>(
    config: &NetConfig,
    planes: X,
    surroundings: Option<X>,
    mut layer: impl FnMut(usize, &X, Option<X>) -> X,
) -> X {
    let stem = layer(0, &planes, surroundings);
    (0..config.blocks).fold(stem, |features, block| {
        let hidden = layer(2 * block + 1, &features, None);
        layer(2 * block + 2, &hidden, Some(features))
    })
}
