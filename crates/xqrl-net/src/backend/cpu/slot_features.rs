//! What a move's features add to its logit; [`SlotFeatures`] has the formula.

use pulp::Simd;

use super::buffer::Buffer;
use super::simd::add_to;
use super::table::Table;
use crate::model::trunk::{SLOT_GAIN, SlotFeatures};

/// The tables, or their gradients. Keys are whole panels long, so nothing is padded.
pub(super) struct PackedSlotFeatures<S> {
    simd: S,
    layer: SlotFeatures,
    logits: Vec<f32>,
    hidden: Table<S>,
    output: Buffer<S>,
}

/// A move's features, and the query and the key of its squares.
pub(super) struct Slot<'a, S: Simd> {
    pub features: &'a [u16],
    pub query: &'a [S::f32s],
    pub key: &'a [S::f32s],
}

impl<S: Simd> PackedSlotFeatures<S> {
    pub fn new(simd: S, layer: SlotFeatures, weights: &[f32]) -> Self {
        let output = layer.output.slice(weights);
        let logits = layer.logits.slice(weights).to_vec();
        let hidden = Table::new(simd, layer.hidden, weights, output.len());
        let output = Buffer::padded(output, output.len());
        PackedSlotFeatures { simd, layer, logits, hidden, output }
    }

    /// A gradient of this shape.
    pub fn zeros_like(&self) -> Self {
        let logits = vec![0.0; self.logits.len()];
        let output = Buffer::zeros(self.output.len());
        PackedSlotFeatures { logits, hidden: self.hidden.zeros_like(), output, ..*self }
    }

    /// Adds this gradient to that of the flat weights.
    pub fn add_unpadded(&self, gradient: &mut [f32]) {
        let of_logits = self.layer.logits.slice_mut(gradient);
        of_logits.iter_mut().zip(&self.logits).for_each(|(sum, value)| *sum += value);
        self.hidden.add_unpadded(gradient);
        let of_output = self.layer.output.slice_mut(gradient);
        self.output.add_unpadded(of_output, of_output.len());
    }

    /// Returns the addition to the logit, and leaves the hidden layer in `hidden`.
    #[inline(always)]
    pub fn forward(&self, slot: &Slot<'_, S>, hidden: &mut [S::f32s]) -> f32 {
        let simd = self.simd;
        let zero = simd.splat_f32s(0.0);
        let gain = simd.splat_f32s(SLOT_GAIN);
        hidden.fill(zero);
        self.hidden.add_rows(slot.features, hidden);
        let mut sum = zero;
        for (lane, (unit, &weight)) in hidden.iter_mut().zip(&*self.output).enumerate() {
            let squares = simd.add_f32s(slot.query[lane], slot.key[lane]);
            *unit = simd.max_f32s(zero, simd.mul_add_e_f32s(*unit, gain, squares));
            sum = simd.mul_add_e_f32s(*unit, weight, sum);
        }
        let direct: f32 = slot.features.iter().map(|&row| self.logits[usize::from(row)]).sum();
        SLOT_GAIN * (direct + simd.reduce_sum_f32s(sum))
    }

    /// The backward pass of [`PackedSlotFeatures::forward`]. It adds to `of_self`, and to the
    /// gradients of the query and the key. `hidden` is working memory.
    #[inline(always)]
    pub fn backward(
        &self,
        slot: &Slot<'_, S>,
        of_logit: f32,
        hidden: &mut [S::f32s],
        of_query_and_key: [&mut [S::f32s]; 2],
        of_self: &mut Self,
    ) {
        let simd = self.simd;
        let factor = of_logit * SLOT_GAIN;
        self.forward(slot, hidden);
        slot.features.iter().for_each(|&row| of_self.logits[usize::from(row)] += factor);
        let zero = simd.splat_f32s(0.0);
        let gain = simd.splat_f32s(SLOT_GAIN);
        let factor = simd.splat_f32s(factor);
        for ((unit, &weight), of_weight) in
            hidden.iter_mut().zip(&*self.output).zip(&mut *of_self.output)
        {
            *of_weight = simd.mul_add_e_f32s(*unit, factor, *of_weight);
            let is_on = simd.greater_than_f32s(*unit, zero);
            *unit = simd.select_f32s(is_on, simd.mul_f32s(weight, factor), zero);
        }
        for sums in of_query_and_key {
            add_to(simd, sums, hidden);
        }
        for unit in &mut *hidden {
            *unit = simd.mul_f32s(*unit, gain);
        }
        of_self.hidden.add_to_rows(slot.features, hidden);
    }
}
