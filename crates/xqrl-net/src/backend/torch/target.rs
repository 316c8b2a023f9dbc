//! Moving tensors onto a LibTorch device, and into Burn.

use burn::Tensor;
use burn::backend::LibTorch;
use burn::backend::libtorch::TchTensor;
use tch::Kind;

/// A LibTorch device, and the number format of the tower on it.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Target {
    pub device: tch::Device,
    pub kind: Kind,
}

impl Target {
    /// From pinned memory a copy is queued like any kernel; from ordinary memory it would wait
    /// for the card to finish everything before it.
    #[expect(unsafe_code, reason = "saves a copy of every batch")]
    pub fn upload<T: tch::kind::Element>(self, values: &[T]) -> tch::Tensor {
        if !self.device.is_cuda() {
            return tch::Tensor::from_slice(values);
        }
        let (data, len) = (values.as_ptr().cast(), values.len() as i64);
        // SAFETY: the view covers `values` exactly, is only read, and ends with this function.
        let view = unsafe { tch::Tensor::from_blob(data, &[len], &[1], T::KIND, tch::Device::Cpu) };
        // `pin_memory` takes a device in tch, for which LibTorch prints a warning at every call.
        view.internal_pin_memory(self.device).to_device_(self.device, T::KIND, true, false)
    }

    pub fn upload_to_burn<const D: usize>(self, values: &[f32], shape: [usize; D]) -> Tensor<D> {
        into_burn(self.upload(values).reshape(shape.map(|size| size as i64)))
    }
}

pub(super) fn into_burn<const D: usize>(tensor: tch::Tensor) -> Tensor<D> {
    Tensor::from_primitive::<LibTorch>(TchTensor::new(tensor))
}
