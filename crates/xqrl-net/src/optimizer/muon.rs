//! Muon: a matrix moves along its momentum with every singular value set to about 1.
//!
//! A tower without norms feeds each layer inputs with a large common part. Adam's steps follow
//! that one direction and switch most units off; these give all directions an equal say.

use std::collections::BTreeMap;

use burn::Tensor;

use crate::model::layout::Layout;

/// The Newton-Schulz polynomial, and its rounds, from Keller Jordan's description of Muon.
const COEFFICIENTS: [f32; 3] = [3.4445, -4.7750, 2.0315];
const ROUNDS: usize = 5;
/// The root mean square of a step, per unit of learning rate: about Adam's, so one rate suits both.
const STEP_SIZE: f32 = 0.2;

/// `change`, with the part of each weight matrix made from `momentum` instead.
pub(crate) fn replace_matrices(
    layout: &Layout,
    change: Tensor<1>,
    momentum: Tensor<1>,
    lr: f32,
) -> Tensor<1> {
    let mut changes = layout.split(change);
    let momenta = layout.split(momentum);
    // Matrices of one shape go together, which is most of the tower in one batch.
    let mut by_shape: BTreeMap<[usize; 2], Vec<usize>> = BTreeMap::new();
    for (index, spec) in layout.specs().iter().enumerate() {
        if let Some(shape) = spec.matrix {
            by_shape.entry(shape).or_default().push(index);
        }
    }
    for ([rows, columns], indices) in by_shape {
        let stack = Tensor::cat(indices.iter().map(|&index| momenta[index].clone()).collect(), 0);
        let steps = orthogonalise(stack.reshape([indices.len(), rows, columns]));
        let steps: Tensor<1> =
            (steps * (-lr * STEP_SIZE * (rows.max(columns) as f32).sqrt())).flatten(0, 2);
        for (index, step) in indices.into_iter().zip(steps.split(rows * columns, 0)) {
            changes[index] = step;
        }
    }
    Tensor::cat(changes, 0)
}

fn orthogonalise(matrices: Tensor<3>) -> Tensor<3> {
    let [_, rows, columns] = matrices.dims();
    if rows > columns {
        return orthogonalise(matrices.transpose()).transpose();
    }
    let [a, b, c] = COEFFICIENTS;
    let norms = matrices.clone().square().sum_dim(2).sum_dim(1).sqrt();
    (0..ROUNDS).fold(matrices / (norms + 1e-12), |x, _| {
        let gram = x.clone().matmul(x.clone().transpose());
        x.clone() * a + (gram.clone() * b + gram.clone().matmul(gram) * c).matmul(x)
    })
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::backend::device::Device;

    #[test]
    fn strong_and_weak_directions_come_out_alike_and_none_is_invented() {
        let device = Device::open(Default::default()).unwrap();
        let matrices = device.upload(vec![0.0, -50.0, 1.0, 0.0, 0.0, 0.0], [1, 3, 2]);
        let result = Device::download(orthogonalise(matrices));
        let kept = [-result[1], result[2]];
        assert!(kept.iter().all(|value| (0.65..1.2).contains(value)), "{result:?}");
        assert_eq!([0, 3, 4, 5].map(|index| result[index]), [0.0; 4]);
    }
}
