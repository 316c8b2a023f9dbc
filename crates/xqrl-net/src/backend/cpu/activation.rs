//! The activations on vectors, forward and backward.

use pulp::Simd;

use crate::model::trunk::Activation;

impl Activation {
    #[inline(always)]
    pub(super) fn apply<S: Simd>(self, simd: S, input: S::f32s) -> S::f32s {
        let zero = simd.splat_f32s(0.0);
        let positive = simd.max_f32s(zero, input);
        match self {
            Activation::Relu => positive,
            Activation::Elu => {
                simd.add_f32s(positive, exp_minus_one(simd, simd.min_f32s(zero, input)))
            }
        }
    }

    /// The gradient of the input, from the output and its gradient.
    #[inline(always)]
    pub(super) fn pull_back<S: Simd>(self, simd: S, output: S::f32s, gradient: S::f32s) -> S::f32s {
        let zero = simd.splat_f32s(0.0);
        match self {
            Activation::Relu => {
                simd.select_f32s(simd.greater_than_f32s(output, zero), gradient, zero)
            }
            Activation::Elu => simd.mul_add_e_f32s(simd.min_f32s(zero, output), gradient, gradient),
        }
    }
}

/// `exp(x) - 1` for `x <= 0`, to within 2e-7: `2^n` for the nearest whole `n`, times a series.
#[inline(always)]
fn exp_minus_one<S: Simd>(simd: S, x: S::f32s) -> S::f32s {
    // Adding 1.5 * 2^23 rounds to a whole number, and leaves it in the lowest bits. With 127
    // more, those bits are the exponent field of 2^n.
    const ROUNDER: f32 = 12_582_912.0 + 127.0;
    let x = simd.max_f32s(simd.splat_f32s(-30.0), x);
    let rounded =
        simd.mul_add_e_f32s(x, simd.splat_f32s(std::f32::consts::LOG2_E), simd.splat_f32s(ROUNDER));
    let n = simd.sub_f32s(rounded, simd.splat_f32s(ROUNDER));
    let power = simd.wrapping_dyn_shl_u32s(simd.transmute_u32s_f32s(rounded), simd.splat_u32s(23));
    let rest = simd.mul_add_e_f32s(n, simd.splat_f32s(-std::f32::consts::LN_2), x);
    let mut series = simd.splat_f32s(1.0 / 720.0);
    for coefficient in [1.0 / 120.0, 1.0 / 24.0, 1.0 / 6.0, 0.5, 1.0, 1.0] {
        series = simd.mul_add_e_f32s(series, rest, simd.splat_f32s(coefficient));
    }
    simd.mul_add_e_f32s(series, simd.transmute_f32s_u32s(power), simd.splat_f32s(-1.0))
}

#[cfg(test)]
mod tests {
    use super::Activation;

    #[test]
    fn elu_matches_the_standard_library() {
        for input in (-5000..100).map(|step| step as f32 / 97.0).chain([-1e30]) {
            let expected = if input > 0.0 { input } else { input.exp_m1() };
            let actual = Activation::Elu.apply(pulp::Scalar, input);
            assert!((actual - expected).abs() < 2e-7, "{input}");
        }
    }
}
