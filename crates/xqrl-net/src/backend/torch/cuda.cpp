// CUDA's caching allocator and its events, which tch does not expose. The device-neutral interface
// used here needs no CUDA headers, so this builds against a CPU-only LibTorch too.
#include <c10/core/CachingDeviceAllocator.h>
#include <c10/core/Event.h>

#include <chrono>
#include <cstdint>
#include <memory>
#include <thread>

static c10::DeviceAllocator* cuda_allocator() {
  c10::DeviceAllocator* allocator = c10::getDeviceAllocator(c10::DeviceType::CUDA);
  return allocator->initialized() ? allocator : nullptr;
}

// An event ends by choosing the thread's card again, which opens card 0 if the thread never chose one.
static c10::Stream choose_card(int8_t device) {
  const c10::impl::VirtualGuardImpl cuda(c10::kCUDA);
  cuda.setDevice({c10::kCUDA, device});
  return cuda.getStream({c10::kCUDA, device});
}

// No exception may cross into Rust, so these functions report failure by returning false or null.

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

extern "C" c10::Event* xqrl_cuda_record(int8_t device) noexcept {
  try {
    auto event = std::make_unique<c10::Event>(c10::kCUDA);
    event->record(choose_card(device));
    return event.release();
  } catch (...) {
    return nullptr;
  }
}

// Also frees the event. CUDA's own wait would spin on a core that the games need.
extern "C" bool xqrl_cuda_wait(c10::Event* recorded) noexcept {
  try {
    const std::unique_ptr<c10::Event> event(recorded);
    choose_card(event->device_index());
    while (!event->query()) std::this_thread::sleep_for(std::chrono::microseconds(10));
    return true;
  } catch (...) {
    return false;
  }
}
