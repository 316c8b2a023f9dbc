//! An optimiser's arithmetic in one pass, in place. As tensor operations Adam's is a dozen passes
//! on one thread, half of them into fresh memory, and a third of a large net's step.

use burn::Tensor;
use burn::backend::Flex;
use rayon::prelude::*;

/// Numbers for one thread at a time.
const CHUNK: usize = 1 << 16;

/// Replaces the three numbers at each index by what `map` makes of them.
pub(crate) fn map_in_place(
    tensors: [Tensor<1>; 3],
    map: impl Fn([f32; 3]) -> [f32; 3] + Clone + Send,
) -> [Tensor<1>; 3] {
    let mut tensors = tensors.map(|tensor| {
        tensor.try_into_primitive::<Flex>().expect("the net is on Flex").to_contiguous()
    });
    let [xs, ys, zs] =
        tensors.each_mut().map(|tensor| tensor.storage_mut::<f32>().par_chunks_mut(CHUNK));
    (xs, ys, zs).into_par_iter().for_each_with(map, |map, (xs, ys, zs)| {
        for ((x, y), z) in xs.iter_mut().zip(ys).zip(zs) {
            [*x, *y, *z] = map([*x, *y, *z]);
        }
    });
    tensors.map(Tensor::from_primitive::<Flex>)
}
