//! The vector instructions, and the few things that every kernel does with them.

use pulp::{Simd, WithSimd};

/// Vectors in a panel: the channels that the matrix product works on at once.
pub(super) const PANEL: usize = 2;

/// Runs `work` with `simd`'s instructions enabled. They are enabled only in code that is inlined
/// here, so `work` and every closure in it must be `#[inline(always)]`. The `FnOnce` bound matters:
/// without it a closure is called through a shim that is not inlined, and is ten times slower.
#[inline(always)]
pub(super) fn vectorized<S: Simd>(simd: S, work: impl FnOnce()) {
    simd.vectorize(work);
}

/// The vectors that hold `channels` numbers, in whole panels. The padding is kept at zero.
pub(super) fn vectors<S: Simd>(channels: usize) -> usize {
    channels.div_ceil(PANEL * S::F32_LANES) * PANEL
}

#[inline(always)]
pub(super) fn add_to<S: Simd>(simd: S, sums: &mut [S::f32s], values: &[S::f32s]) {
    for (sum, &value) in sums.iter_mut().zip(values) {
        *sum = simd.add_f32s(*sum, value);
    }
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
