// CUDA cards in main memory. `scripts/build-torch stand-in` links this in place of LibTorch's CUDA
// library, so xqrl takes its real path for a card, and a tensor on the wrong device fails.
//
// There are `STAND_IN_CARDS` cards, or none. A tensor of more than `STAND_IN_BYTES` does not fit.
// At exit, the counts of copies go to the file `STAND_IN_COUNTS`.
//
// With `STAND_IN_PASS_NS`, a pass keeps the card busy for that long for each byte of its planes, and
// three times as long in training. The share of the time that the card waits is printed at exit.
#include <ATen/ATen.h>
#include <ATen/EmptyTensor.h>
#include <ATen/detail/CUDAHooksInterface.h>
#include <ATen/native/CPUFallback.h>
#include <c10/core/CachingDeviceAllocator.h>
#include <c10/util/ScopeExit.h>
#include <torch/library.h>

#include <chrono>
#include <fstream>
#include <thread>

using namespace at;
using Clock = std::chrono::steady_clock;
using Copies = std::vector<std::pair<Tensor, Tensor>>;

static long setting(const char* name, long usual) { return getenv(name) ? atol(getenv(name)) : usual; }

static struct Counts {
  std::atomic<int> uploads, waiting_uploads, downloads, waiting_downloads, fused;
  ~Counts() {
    if (const char* path = getenv("STAND_IN_COUNTS"))
      std::ofstream(path) << uploads << ' ' << waiting_uploads << ' ' << downloads << ' '
                          << waiting_downloads << ' ' << fused;
  }
} counts;

static struct Timeline {
  std::mutex mutex;
  Clock::time_point start, end;
  Clock::duration busy{};
  void add(long bytes) {
    char thread[16];
    pthread_getname_np(pthread_self(), thread, sizeof thread);
    const int passes = strcmp(thread, "inference") ? 3 : 1;
    const std::chrono::nanoseconds work(passes * bytes * setting("STAND_IN_PASS_NS", 0));
    const std::lock_guard lock(mutex);
    if (!busy.count()) start = Clock::now();
    busy += work, end = std::max(end, Clock::now()) + work;
  }
  Clock::time_point free_at() {
    const std::lock_guard lock(mutex);
    return end;
  }
  ~Timeline() {
    if (busy.count()) fprintf(stderr, "the card waited %.1f%%\n", 100 - 100.0 * busy / (end - start));
  }
} timeline;

struct Recorded {
  Copies copies;
  Clock::time_point due = timeline.free_at();
};
static thread_local DeviceIndex current = 0;
// The copies that carry an operation to the CPU and back are not the program's.
static thread_local bool is_computing = false;
// Downloads that arrive only once the next event is waited for.
static thread_local Copies queued;

static void check_card(DeviceIndex card) { TORCH_CHECK(card < setting("STAND_IN_CARDS", 0), "invalid device"); }

static struct Memory : c10::DeviceAllocator {
  Memory() { c10::SetAllocator(kCUDA, this); }
  DataPtr allocate(size_t bytes) override {
    check_card(current);
    TORCH_CHECK(long(bytes) <= setting("STAND_IN_BYTES", LONG_MAX), "CUDA out of memory");
    void* data = malloc(bytes);
    return {data, data, free, Device(kCUDA, current)};
  }
  void copy_data(void* to, const void* from, size_t bytes) const override { memcpy(to, from, bytes); }
  bool initialized() override { return true; }
  void emptyCache(c10::MempoolId_t) override {}
  void recordStream(const DataPtr&, Stream) override {}
  c10::CachingDeviceAllocator::DeviceStats getDeviceStats(DeviceIndex card) override {
    check_card(card);
    return {};
  }
  void resetAccumulatedStats(DeviceIndex) override {}
  void resetPeakStats(DeviceIndex) override {}
} memory;

// Pinned memory is known by this deleter.
static void free_pinned(void* data) { free(data); }

static struct Pinned : Allocator {
  DataPtr allocate(size_t bytes) override {
    void* data = malloc(bytes);
    return {data, data, free_pinned, kCPU};
  }
  void copy_data(void* to, const void* from, size_t bytes) const override { memcpy(to, from, bytes); }
} pinned;

struct Guard : c10::impl::DeviceGuardImplInterface {
  DeviceType type() const override { return kCUDA; }
  DeviceIndex deviceCount() const noexcept override { return setting("STAND_IN_CARDS", 0); }
  Device getDevice() const override { return {kCUDA, current}; }
  Device exchangeDevice(Device to) const override { return {kCUDA, std::exchange(current, to.index())}; }
  void setDevice(Device to) const override { current = to.index(); }
  void uncheckedSetDevice(Device to) const noexcept override { current = to.index(); }
  Stream getStream(Device device) const override { return Stream(Stream::DEFAULT, device); }
  Stream getDefaultStream(Device device) const override { return getStream(device); }
  Stream exchangeStream(Stream stream) const override { return stream; }
  void record(void** event, const Stream& stream, DeviceIndex, c10::EventFlag) const override {
    TORCH_CHECK(stream.device_index() == current, "CUDA would open the thread's card too");
    *event = new Recorded{std::exchange(queued, {})};
  }
  void block(void*, const Stream&) const override {}
  bool queryEvent(void* event) const override {
    auto& [copies, due] = *static_cast<Recorded*>(event);
    std::this_thread::sleep_until(due);
    for (auto& [to, from] : copies) to.copy_(from);
    return true;
  }
  void destroyEvent(void* event, DeviceIndex) const noexcept override { delete static_cast<Recorded*>(event); }
};
C10_REGISTER_GUARD_IMPL(CUDA, Guard);

namespace at {
struct CUDAHooks : CUDAHooksInterface {
  CUDAHooks(CUDAHooksArgs) {}
  void init() const override {}
  bool isBuilt() const override { return true; }
  bool hasCUDA() const override { return deviceCount() > 0; }
  bool hasCUDART() const override { return true; }
  long versionCUDART() const override { return 13000; }
  DeviceIndex deviceCount() const override { return setting("STAND_IN_CARDS", 0); }
  bool hasPrimaryContext(DeviceIndex) const override { return true; }
  Allocator* getPinnedMemoryAllocator() const override { return &pinned; }
};
REGISTER_CUDA_HOOKS(CUDAHooks);

// burn-tch names these, to keep the linker from dropping the library.
namespace cuda {
void* getCurrentCUDABlasHandle() { return nullptr; }
int warp_size() { return 32; }
}  // namespace cuda
}  // namespace at

static Tensor on_host(const Tensor& tensor) {
  return from_blob(tensor.data_ptr(), tensor.sizes(), tensor.strides(), tensor.dtype());
}

static Tensor& transfer(Tensor& to, const Tensor& from, bool may_queue) {
  const Tensor& host = to.is_cuda() ? from : to;
  const bool is_queued = may_queue && host.storage().data_ptr().get_deleter() == free_pinned;
  if (!is_computing && from.is_cpu()) ++(is_queued ? counts.uploads : counts.waiting_uploads);
  if (!is_computing && to.is_cpu()) ++(is_queued ? counts.downloads : counts.waiting_downloads);
  if (!is_computing && from.is_cpu() && from.dtype() == kByte) timeline.add(from.numel());
  if (!is_computing && !is_queued && host.is_cpu()) std::this_thread::sleep_until(timeline.free_at());
  if (to.is_cpu() && is_queued) queued.emplace_back(to.fill_(NAN), on_host(from).clone());
  else on_host(to).copy_(on_host(from));
  return to;
}

static void compute(const c10::OperatorHandle& op, torch::jit::Stack* stack) {
  std::optional<Device> card;
  std::vector<IValue> kept;
  for (const IValue& argument : torch::jit::last(*stack, op.schema().arguments().size())) {
    std::vector<Tensor> tensors = argument.isTensorList() ? argument.toTensorVector() : std::vector<Tensor>();
    if (argument.isTensor()) tensors.push_back(argument.toTensor());
    for (const Tensor& tensor : tensors) {
      if (!tensor.defined() || (tensor.is_cpu() && tensor.dim() == 0)) continue;
      card = card.value_or(tensor.device());
      TORCH_CHECK(tensor.device() == card, op.schema().name(), " got tensors on ", *card, " and ", tensor.device());
    }
  }
  counts.waiting_downloads += op.schema().name() == "aten::_local_scalar_dense";
  // A batch norm changes its running statistics, though its schema does not say so.
  if (op.schema().name() == "aten::native_batch_norm")
    for (int index : {3, 4}) {
      IValue& statistic = torch::jit::peek(*stack, index, op.schema().arguments().size());
      kept.push_back(std::exchange(statistic, on_host(statistic.toTensor())));
    }
  is_computing = true;
  const auto restore = c10::make_scope_exit([] { is_computing = false; });
  native::cpu_fallback(op, stack, true);
}

static Tensor& resized(const Tensor& tensor, IntArrayRef size, std::optional<MemoryFormat> format) {
  if (tensor.sizes() != size) {
    const Tensor fresh = at::empty(size, tensor.options(), format);
    tensor.unsafeGetTensorImpl()->set_storage_keep_dtype(fresh.storage());
    tensor.unsafeGetTensorImpl()->set_sizes_and_strides(size, fresh.strides(), 0);
  }
  return const_cast<Tensor&>(tensor);
}

static Tensor fused(const Tensor& input, const Tensor& weight, const std::optional<Tensor>& bias,
                    IntArrayRef stride, IntArrayRef padding, IntArrayRef dilation, int64_t groups) {
  TORCH_CHECK(!getenv("STAND_IN_UNFUSED"), "unable to find an engine");
  ++counts.fused;
  return at::conv2d(input, weight, bias, stride, padding, dilation, groups);
}

#define MADE(call)                                                                       \
  const c10::DeviceGuard guard(device.value_or(kCUDA));                                  \
  const DispatchKeySet keys(DispatchKey::CUDA);                                          \
  const ScalarType type = kind.value_or(kFloat);                                         \
  return call
#define OPTIONS \
  std::optional<ScalarType> kind, std::optional<Layout>, std::optional<Device> device, std::optional<bool>
#define CONVOLUTION IntArrayRef stride, IntArrayRef padding, IntArrayRef dilation, int64_t groups

TORCH_LIBRARY_IMPL(_, CUDA, library) { library.fallback(torch::CppFunction::makeFromBoxedFunction<compute>()); }

TORCH_LIBRARY_IMPL(aten, CUDA, library) {
  library.impl("empty.memory_format", [](IntArrayRef size, OPTIONS, std::optional<MemoryFormat> format) -> Tensor {
    MADE(at::detail::empty_generic(size, &memory, keys, type, format));
  });
  library.impl("empty_strided", [](IntArrayRef size, IntArrayRef stride, OPTIONS) -> Tensor {
    MADE(at::detail::empty_strided_generic(size, stride, &memory, keys, type));
  });
  // Whole, since the CPU's own choice of kernel is much the faster.
  for (const char* name : {"convolution", "convolution_backward"})
    library.impl(name, torch::CppFunction::makeFromBoxedFunction<compute>());
  library.impl("as_strided", native::as_strided_tensorimpl);
  library.impl("view", native::view);
  library.impl("_reshape_alias", native::_reshape_alias);
  library.impl("resize_", [](const Tensor& tensor, IntArrayRef size, std::optional<MemoryFormat> format) -> const Tensor& {
    return resized(tensor, size, format);
  });
  library.impl("copy_", transfer);
  library.impl("_copy_from_and_resize", [](const Tensor& from, const Tensor& to) -> Tensor {
    return transfer(resized(to, from.sizes(), {}), from, false);
  });
  library.impl("cudnn_convolution_relu", [](const Tensor& input, const Tensor& weight, const std::optional<Tensor>& bias, CONVOLUTION) {
    return fused(input, weight, bias, stride, padding, dilation, groups).relu();
  });
  library.impl("cudnn_convolution_add_relu", [](const Tensor& input, const Tensor& weight, const Tensor& added,
                                                const std::optional<Scalar>& share, const std::optional<Tensor>& bias, CONVOLUTION) {
    const Tensor output = fused(input, weight, bias, stride, padding, dilation, groups);
    TORCH_CHECK(output.sizes() == added.sizes(), "cuDNN does not broadcast");
    return output.add(added, share.value_or(1)).relu();
  });
}
