//! A layer's 3x3 kernels in vectors, and their transform into Winograd points.

use pulp::Simd;

use super::buffer::line;
use super::simd::PANEL;
use super::winograd::Transform;

/// Weights in a 3x3 kernel.
pub(super) const TAPS: usize = 9;

/// The kernels from one input to one panel of outputs.
pub(super) type Kernels<S> = [[<S as Simd>::f32s; PANEL]; TAPS];

/// Flat weights: the kernel from input `i` to output `o` starts at `i * input + o * output`.
#[derive(Clone, Copy)]
pub(super) struct Strided<'a> {
    pub weights: &'a [f32],
    pub input: usize,
    pub output: usize,
    pub outputs: usize,
}

impl<'a> Strided<'a> {
    /// Of `[output, input, tap]` weights.
    pub fn of(weights: &'a [f32], inputs: usize, outputs: usize) -> Strided<'a> {
        Strided { weights, input: TAPS, output: inputs * TAPS, outputs }
    }

    /// Leaves the lanes past the last output as they are.
    #[inline(always)]
    pub fn gather<S: Simd>(self, input: usize, panel: usize, kernels: &mut Kernels<S>) {
        let lanes = PANEL * S::F32_LANES;
        let by_lane: &mut [f32] = bytemuck::cast_slice_mut(kernels.as_flattened_mut());
        for (lane, output) in (panel * lanes..self.outputs).take(lanes).enumerate() {
            let kernel = &self.weights[output * self.output + input * self.input..][..TAPS];
            for (tap, &weight) in kernel.iter().enumerate() {
                by_lane[tap * lanes + lane] = weight;
            }
        }
    }
}

/// Vectors from one point to the next, in the `[point][input][PANEL]` filters of one panel.
#[inline(always)]
pub(super) fn point_stride<S: Simd>(inputs: usize) -> usize {
    inputs * PANEL + line::<S>()
}

/// Writes one input's points to such filters.
#[inline(always)]
pub(super) fn transform<S: Simd>(
    simd: S,
    kernel: &Transform<3, 3, 7, 5>,
    kernels: &Kernels<S>,
    input: usize,
    stride: usize,
    points: &mut [S::f32s],
) {
    for (part, start) in (input * PANEL..).take(PANEL).enumerate() {
        kernel.apply(
            simd,
            #[inline(always)]
            |tap| kernels[tap][part],
            #[inline(always)]
            |point, value| points[point * stride + start] = value,
        );
    }
}
