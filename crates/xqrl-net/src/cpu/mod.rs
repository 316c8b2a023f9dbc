//! The trunk, tuned for CPUs.
//!
//! Boards are stored channels last, and convolved as [`winograd`] tiles. A batch is cut into
//! slices that stay in a core's cache through the whole tower. The code is generic over the
//! vector instructions, which are chosen when it runs.

mod activation;
mod backward;
mod buffer;
mod filters;
mod forward;
mod grid;
mod lone;
mod matmul;
mod moments;
mod move_head;
mod slot_features;
mod surroundings;
mod table;
mod taps;
mod winograd;

use burn::Tensor;
use burn::backend::Flex;
use burn::backend::flex::FlexTensor;
use burn::tensor::TensorData;
use pulp::{Simd, WithSimd};
use xqrl_env::Batch;

use self::forward::Packed;
pub(crate) use self::moments::advance_moments;
use crate::NetConfig;
use crate::net::PreparedTrunk;
use crate::trunk::{Trunk, custom_op, output_width};

/// Vectors in a panel: the channels that the matrix product works on at once.
const PANEL: usize = 2;

/// Runs `work` with `simd`'s instructions enabled. They are enabled only in code that is inlined
/// here, so `work` and every closure in it must be `#[inline(always)]`. The `FnOnce` bound matters:
/// without it a closure is called through a shim that is not inlined, and is ten times slower.
#[inline(always)]
fn vectorized<S: Simd>(simd: S, work: impl FnOnce()) {
    simd.vectorize(work);
}

/// The vectors that hold `channels` numbers, in whole panels. The padding is kept at zero.
fn vectors<S: Simd>(channels: usize) -> usize {
    channels.div_ceil(PANEL * S::F32_LANES) * PANEL
}

#[inline(always)]
fn add_to<S: Simd>(simd: S, sums: &mut [S::f32s], values: &[S::f32s]) {
    for (sum, &value) in sums.iter_mut().zip(values) {
        *sum = simd.add_f32s(*sum, value);
    }
}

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

struct Pack<'a>(&'a NetConfig, &'a [f32]);

impl WithSimd for Pack<'_> {
    type Output = Box<dyn Kernel>;

    fn with_simd<S: Simd>(self, simd: S) -> Box<dyn Kernel> {
        Box::new(Packed::new(simd, self.0, self.1))
    }
}

fn pack(config: &NetConfig, weights: &FlexTensor) -> Box<dyn Kernel> {
    with_floats(weights, |weights| pulp::Arch::new().dispatch(Pack(config, weights)))
}

fn with_floats<T>(tensor: &FlexTensor, read: impl FnOnce(&[f32]) -> T) -> T {
    match tensor.as_slice() {
        Some(floats) => read(floats),
        None => read(tensor.to_contiguous().storage()),
    }
}

fn split_weights<'a>(config: &NetConfig, mut flat: &'a [f32]) -> Trunk<&'a [f32]> {
    Trunk::take(config, false, |length| flat.split_off(..length).expect("weights of this shape"))
}

fn output_tensor(config: &NetConfig, output: Vec<f32>, batch: &Batch, width: usize) -> FlexTensor {
    FlexTensor::from_data(TensorData::new(output, [batch.len(), output_width(config, width)]))
}

pub(crate) fn prepare(config: &NetConfig, weights: Trunk<Tensor<1>>) -> PreparedTrunk {
    let flat = Tensor::cat(weights.into_tensors(), 0);
    let flat = flat.try_into_primitive::<Flex>().expect("the net is on Flex");
    let mut kernel = pack(config, &flat);
    with_floats(&flat, |weights| kernel.add_lone_blocks(weights));
    let config = config.clone();
    Box::new(move |batch, width| {
        let output = kernel.infer(batch, width);
        Tensor::from_primitive::<Flex>(output_tensor(&config, output, batch, width))
    })
}

pub(crate) fn forward(
    config: &NetConfig,
    weights: Trunk<Tensor<1>>,
    batch: &Batch,
    width: usize,
) -> Tensor<2> {
    custom_op::<Flex, _>(Tensor::cat(weights.into_tensors(), 0), |flat| {
        let (output, pullback) = pack(config, &flat).train(batch, width);
        let pullback = move |of_output: FlexTensor| {
            let gradient =
                with_floats(&flat, |flat| with_floats(&of_output, |of| pullback(flat, of)));
            let shape = [gradient.len()];
            FlexTensor::from_data(TensorData::new(gradient, shape))
        };
        (output_tensor(config, output, batch, width), pullback)
    })
}

/// The name of the vector instructions in use.
pub(crate) fn instruction_set() -> &'static str {
    struct Lanes;
    impl WithSimd for Lanes {
        type Output = usize;

        fn with_simd<S: Simd>(self, _: S) -> usize {
            S::F32_LANES
        }
    }
    match pulp::Arch::new().dispatch(Lanes) {
        16 => "AVX-512",
        8 => "AVX2",
        4 => "NEON",
        _ => "scalar",
    }
}

#[cfg(test)]
mod tests {
    use xqrl_env::Encoding;
    use xqrl_games::xiangqi::Xiangqi;
    use xqrl_games::{Game, GameName, Seed};

    use super::*;
    use crate::{Arch, Weights};

    /// This machine has one vector width; pulp's emulations stand in for the others.
    fn assert_same_at_every_width(
        filters: usize,
        run: impl Fn(Box<dyn Kernel>, &[f32]) -> Vec<f32>,
    ) {
        let config =
            NetConfig::new(GameName::Xiangqi, Arch::Default, Encoding::Tactical, 1, filters);
        let weights = Weights::random(config.clone(), Seed::new(1)).parameters;
        let pack = || Pack(&config, &weights);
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
        Batch::of::<Xiangqi>(
            Encoding::Tactical,
            &vec![Xiangqi::new(Default::default()).sample(); count],
        )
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
