//! The Rust side of `cuda.cpp`.

#![expect(unsafe_code, reason = "declares C++ functions")]

use std::ffi::c_void;
use std::ptr::NonNull;

// SAFETY: these match cuda.cpp, where none throws or touches more than its arguments.
unsafe extern "C" {
    safe fn xqrl_cuda_empty_cache() -> bool;
    safe fn xqrl_cuda_allocator_bytes(device: i8, bytes: &mut [u64; 3]) -> bool;
    safe fn xqrl_cuda_reset_peak(device: i8) -> bool;
    safe fn xqrl_cuda_record(device: i8) -> Option<NonNull<c_void>>;
    fn xqrl_cuda_wait(event: NonNull<c_void>) -> bool;
}

/// A place in a card's queue of work.
pub(crate) struct Event(NonNull<c_void>);

// SAFETY: it has one owner, and CUDA lets any thread wait for an event.
unsafe impl Send for Event {}

impl Event {
    /// The end of what has been queued so far. A CPU has no queue.
    pub fn record(device: tch::Device) -> Option<Event> {
        let tch::Device::Cuda(index) = device else { return None };
        Some(Event(xqrl_cuda_record(index as i8).expect("CUDA records an event")))
    }

    /// Waits for the work before it, and not for any that came later.
    pub fn wait(self) {
        // SAFETY: the pointer is from `xqrl_cuda_record`, and `self` is used up with it.
        assert!(unsafe { xqrl_cuda_wait(self.0) }, "CUDA failed in a pass");
    }
}

pub(crate) fn empty_cache() {
    if !xqrl_cuda_empty_cache() {
        tracing::warn!("CUDA's cache could not be emptied");
    }
}

/// Bytes in tensors now and at the peak, and bytes held from the driver.
pub(crate) fn allocator_bytes(device: usize) -> Option<[u64; 3]> {
    let mut bytes = [0; 3];
    xqrl_cuda_allocator_bytes(device.try_into().ok()?, &mut bytes).then_some(bytes)
}

pub(crate) fn reset_peak(device: usize) {
    if !i8::try_from(device).is_ok_and(|device| xqrl_cuda_reset_peak(device)) {
        tracing::warn!("CUDA's peak of memory could not be reset");
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn a_missing_card_is_no_crash() {
        super::reset_peak(100);
        assert_eq!(super::allocator_bytes(100), None);
    }
}
