//! The trunk, tuned for CPUs.
//!
//! Boards are stored channels last, and convolved as [`winograd`] tiles. A batch is cut into
//! slices that stay in a core's cache through the whole tower. The code is generic over the
//! vector instructions, which are chosen when it runs.

mod activation;
mod backward;
mod buffer;
pub(super) mod elementwise;
mod embeddings;
mod filters;
mod forward;
mod grid;
mod lone;
mod matmul;
mod move_head;
mod plan;
pub(super) mod simd;
mod slot_features;
mod table;
mod taps;
mod winograd;

use std::sync::Arc;

use burn::Tensor;
use burn::backend::Flex;
use burn::backend::flex::FlexTensor;
use burn::tensor::TensorData;
use pulp::{Simd, WithSimd};
use xqrl_env::Batch;

use self::forward::Packed;
use super::autodiff::custom_op;
use crate::model::architecture::Architecture;

/// From the flat weights and the gradient of the output, to the gradient of the weights.
type Pullback = Box<dyn FnOnce(&[f32], &[f32]) -> Vec<f32> + Send>;

/// A [`Packed`] trunk, whatever its vector instructions.
trait Kernel: Send + Sync {
    fn add_lone_blocks(&mut self, weights: &[f32]);
    fn infer(&self, batch: &Batch, width: usize) -> Vec<f32>;
    fn train(self: Box<Self>, batch: &Batch, width: usize) -> (Vec<f32>, Pullback);
}

impl<S: Simd> Kernel for Packed<S> {
    fn add_lone_blocks(&mut self, weights: &[f32]) {
        Packed::add_lone_blocks(self, weights);
    }

    fn infer(&self, batch: &Batch, width: usize) -> Vec<f32> {
        Packed::infer(self, batch, width)
    }

    fn train(self: Box<Self>, batch: &Batch, width: usize) -> (Vec<f32>, Pullback) {
        let (output, tape) = self.record(batch, width);
        (output, Box::new(move |weights, gradient| tape.backward(weights, gradient)))
    }
}

struct Pack<'a>(&'a Architecture, &'a [f32]);

impl WithSimd for Pack<'_> {
    type Output = Box<dyn Kernel>;

    fn with_simd<S: Simd>(self, simd: S) -> Box<dyn Kernel> {
        Box::new(Packed::new(simd, self.0, self.1))
    }
}

fn pack(net: &Architecture, weights: &FlexTensor) -> Box<dyn Kernel> {
    with_floats(weights, |weights| pulp::Arch::new().dispatch(Pack(net, weights)))
}

fn with_floats<T>(tensor: &FlexTensor, read: impl FnOnce(&[f32]) -> T) -> T {
    match tensor.as_slice() {
        Some(floats) => read(floats),
        None => read(tensor.to_contiguous().storage()),
    }
}

fn output_tensor(net: &Architecture, output: Vec<f32>, batch: &Batch, width: usize) -> FlexTensor {
    let shape = [batch.len(), net.trunk.output_width(&net.config, width)];
    FlexTensor::from_data(TensorData::new(output, shape))
}

pub(super) fn prepare(
    net: Arc<Architecture>,
    tensors: Vec<Tensor<1>>,
) -> impl Fn(&Batch, usize) -> Tensor<2> + Send + Sync {
    let flat = Tensor::cat(tensors, 0).try_into_primitive::<Flex>().expect("the net is on Flex");
    let mut kernel = pack(&net, &flat);
    with_floats(&flat, |weights| kernel.add_lone_blocks(weights));
    move |batch: &Batch, width| {
        let output = kernel.infer(batch, width);
        Tensor::from_primitive::<Flex>(output_tensor(&net, output, batch, width))
    }
}

pub(super) fn forward(
    net: &Architecture,
    tensors: Vec<Tensor<1>>,
    batch: &Batch,
    width: usize,
) -> Tensor<2> {
    custom_op::<Flex, _>(Tensor::cat(tensors, 0), |flat| {
        let (output, pullback) = pack(net, &flat).train(batch, width);
        let pullback = move |of_output: FlexTensor| {
            let gradient =
                with_floats(&flat, |flat| with_floats(&of_output, |of| pullback(flat, of)));
            let shape = [gradient.len()];
            FlexTensor::from_data(TensorData::new(gradient, shape))
        };
        (output_tensor(net, output, batch, width), pullback)
    })
}

#[cfg(test)]
mod tests {
    use xqrl_env::Encoding;
    use xqrl_games::xiangqi::Xiangqi;
    use xqrl_games::{Game, GameName, Seed};

    use super::*;
    use crate::model::config::{Arch, NetConfig};
    use crate::model::weights::Weights;

    /// This machine has one vector width; pulp's emulations stand in for the others.
    fn assert_same_at_every_width(
        filters: usize,
        run: impl Fn(Box<dyn Kernel>, &[f32]) -> Vec<f32>,
    ) {
        let config =
            NetConfig::new(GameName::Xiangqi, Arch::Default, Encoding::Tactical, 1, filters);
        let net = Architecture::new(&config);
        let weights = Weights::random(config, Seed::new(1)).parameters;
        let pack = || Pack(&net, &weights);
        let native = run(pulp::Arch::new().dispatch(pack()), &weights);
        let size = native.iter().fold(0.0, |size, value| value.abs().max(size));
        for kernel in [
            pack().with_simd(pulp::Scalar),
            pack().with_simd(pulp::Scalar128b),
            pack().with_simd(pulp::Scalar256b),
            pack().with_simd(pulp::Scalar512b),
        ] {
            let other = run(kernel, &weights);
            assert_eq!(other.len(), native.len());
            assert!(other.iter().zip(&native).all(|(a, b)| (a - b).abs() < 1e-4 * size));
        }
    }

    fn openings(count: usize) -> Batch {
        let start = Xiangqi::new(Default::default()).sample();
        Batch::of::<Xiangqi>(Encoding::Tactical, &vec![start; count])
    }

    #[test]
    fn every_vector_width_trains_the_same() {
        assert_same_at_every_width(20, |kernel, weights| {
            let (output, pullback) = kernel.train(&openings(2), 44);
            [pullback(weights, &output), output].concat()
        });
    }

    #[test]
    fn a_lone_position_gives_what_a_slice_gives_at_every_vector_width() {
        assert_same_at_every_width(136, |mut kernel, weights| {
            let sliced = kernel.infer(&openings(1), 44);
            kernel.add_lone_blocks(weights);
            let lone = kernel.infer(&openings(1), 44);
            assert!(lone.iter().zip(&sliced).all(|(a, b)| (a - b).abs() < 1e-3));
            lone
        });
    }
}
