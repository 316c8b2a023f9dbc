//! The Rust side of `allocator.cpp`.

#![expect(unsafe_code, reason = "declares C++ functions")]

// SAFETY: these match allocator.cpp, where none throws or touches more than its arguments.
unsafe extern "C" {
    safe fn xqrl_cuda_empty_cache() -> bool;
    safe fn xqrl_cuda_allocator_bytes(device: i8, bytes: &mut [u64; 3]) -> bool;
    safe fn xqrl_cuda_reset_peak(device: i8) -> bool;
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
