//! The cards of a job whose ranks have one each.

use burn::Tensor;

use super::device::{Device, DeviceError};

/// Sums tensors from card to card, without going through main memory.
pub struct Cards(Box<dyn Fn(Tensor<1>) -> Result<Tensor<1>, String>>);

impl Cards {
    /// All ranks call this, with their rank and their number in `place`. `concat` gives their
    /// bytes end to end. `None` on every rank, unless each has NCCL and a card to itself.
    #[cfg_attr(not(feature = "tch"), expect(unused_variables))]
    pub fn join(
        device: &Device,
        place: [usize; 2],
        concat: impl Fn(Vec<u8>) -> Vec<u8>,
    ) -> Result<Option<Cards>, DeviceError> {
        #[cfg(feature = "tch")]
        if let Some(joined) =
            super::torch::nccl::Communicator::join(device.card_in_use(), place, concat)
                .map_err(DeviceError::Nccl)?
        {
            return Ok(Some(Cards(Box::new(move |own| joined.sum(own)))));
        }
        Ok(None)
    }

    /// Queues the sum of the ranks' tensors, which all must have the same length.
    pub fn sum(&self, own: Tensor<1>) -> Result<Tensor<1>, DeviceError> {
        self.0(own).map_err(DeviceError::Nccl)
    }
}
