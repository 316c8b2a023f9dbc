// CUDA's caching allocator, which tch does not expose. The device-neutral interface used here
// needs no CUDA headers, so this builds against a CPU-only LibTorch too.
#include <c10/core/CachingDeviceAllocator.h>

#include <cstdint>

static c10::DeviceAllocator* cuda_allocator() {
  c10::DeviceAllocator* allocator = c10::getDeviceAllocator(c10::DeviceType::CUDA);
  return allocator->initialized() ? allocator : nullptr;
}

// No exception may cross into Rust, so these functions report failure by returning false.

extern "C" bool xqrl_cuda_empty_cache() noexcept {
  try {
    c10::DeviceAllocator* allocator = cuda_allocator();
    if (allocator) allocator->emptyCache();
    return allocator != nullptr;
  } catch (...) {
    return false;
  }
}

extern "C" bool xqrl_cuda_allocator_bytes(int8_t device, uint64_t bytes[3]) noexcept {
  try {
    c10::DeviceAllocator* allocator = cuda_allocator();
    if (!allocator) return false;
    const auto stats = allocator->getDeviceStats(device);
    // Entry 0 is the sum over the allocator's pools.
    bytes[0] = stats.allocated_bytes[0].current;
    bytes[1] = stats.allocated_bytes[0].peak;
    bytes[2] = stats.reserved_bytes[0].current;
    return true;
  } catch (...) {
    return false;
  }
}

extern "C" bool xqrl_cuda_reset_peak(int8_t device) noexcept {
  try {
    c10::DeviceAllocator* allocator = cuda_allocator();
    if (allocator) allocator->resetPeakStats(device);
    return allocator != nullptr;
  } catch (...) {
    return false;
  }
}
