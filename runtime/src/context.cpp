#include "context.h"

#include <cuf/host.h>

#include <algorithm>
#include <atomic>
#include <cstdlib>
#include <cstring>
#include <mutex>
#include <vector>

#include "captures.h"
#include "errors.h"
#include "pool.h"
#include "registry.h"

namespace cuf {
namespace {

struct ScratchBuffer {
  int device;
  cudaStream_t stream;
  Scratch slot;
  Block block;
  Block of_graph;              // the graph owns it
  unsigned long long capture;  // of that graph
};

struct ThreadBuffers {
  std::vector<ScratchBuffer> scratch;
  void* mailbox = nullptr;
  ThreadBuffers* next_spare = nullptr;
};

std::mutex spare_lock;
ThreadBuffers* spare_buffers = nullptr;

// A thread that ends passes its buffers on to the next one, since CUDA may be gone by then.
struct BufferOwner {
  ThreadBuffers* buffers = nullptr;
  ~BufferOwner() {
    if (!buffers) return;
    std::lock_guard<std::mutex> hold(spare_lock);
    buffers->next_spare = spare_buffers;
    spare_buffers = buffers;
    buffers = nullptr;
  }
};

ThreadBuffers& thread_buffers() {
  thread_local BufferOwner owner;
  if (!owner.buffers) {
    std::lock_guard<std::mutex> hold(spare_lock);
    owner.buffers = spare_buffers ? spare_buffers : new ThreadBuffers;
    spare_buffers = owner.buffers->next_spare;
  }
  return *owner.buffers;
}

thread_local cudaStream_t chosen_stream = nullptr;

void drop(const ScratchBuffer& buffer) {
  if (buffer.block.base && !keep_for_graph(buffer.block)) pool::free_block(buffer.block);
}

std::size_t grown(const Block& block, std::size_t bytes) {
  constexpr std::size_t least = 4096, doubled_up_to = std::size_t{1} << 24;
  return std::max({bytes, least, std::min(2 * block.capacity, doubled_up_to)});
}

const Block& own_scratch(ScratchBuffer& buffer, std::size_t bytes, const char* site) {
  if (buffer.block.base && buffer.block.capacity >= bytes) return buffer.block;
  drop(buffer);
  buffer.block.capacity = grown(buffer.block, bytes);
  cudaError_t status = pool::new_block(buffer.block);
  if (status == cudaSuccess) status = zero_now(buffer.block.base, buffer.block.capacity);
  require(status, site, format("cannot allocate %s of work space on the GPU", size_text(bytes).c_str()).c_str());
  return buffer.block;
}

// The nodes that one stream adds to a graph run one after another, so they can share it.
const Block& graph_scratch(ScratchBuffer& buffer, std::size_t bytes, const char* site) {
  const unsigned long long capture = capture_info(buffer.stream).id;
  if (capture != buffer.capture || capture == 0) buffer.of_graph = {};
  buffer.capture = capture;
  if (buffer.of_graph.capacity < bytes)
    buffer.of_graph = graph_memory(grown(buffer.of_graph, bytes), buffer.stream, site);
  return buffer.of_graph;
}

cudaError_t new_mapped_memory(std::size_t bytes, void*& memory) {
  Block block{};
  block.space = Space::pinned;
  block.capacity = bytes;
  const cudaError_t status = pool::new_block(block);
  if (status == cudaSuccess) memory = std::memset(block.base, 0, bytes);
  return status;
}

}  // namespace

long setting(const char* variable, long otherwise) {
  const char* text = std::getenv(variable);
  if (!text || !*text) return otherwise;
  char* end = nullptr;
  const long value = std::strtol(text, &end, 10);
  if (*end || value < 0) stop(nullptr, "%s is `%s`: set it to a whole number, such as 0 or 1", variable, text);
  return value;
}

cudaError_t get_device(int& device) noexcept {
  const cudaError_t status = cudaGetDevice(&device);
  return status == cudaSuccess && device >= max_devices ? cudaErrorInvalidDevice : status;
}

bool is_capturing(cudaStream_t stream) noexcept {
  cudaStreamCaptureStatus capture = cudaStreamCaptureStatusNone;
  return stream && cudaStreamIsCapturing(stream, &capture) == cudaSuccess && capture != cudaStreamCaptureStatusNone;
}

OnDevice::OnDevice(int device) noexcept {
  int current = 0;
  if (cudaGetDevice(&current) == cudaSuccess && current != device && cudaSetDevice(device) == cudaSuccess)
    previous_ = current;
}

OnDevice::~OnDevice() {
  if (has_switched()) cudaSetDevice(previous_);
}

cudaError_t zero_now(void* memory, std::size_t bytes) noexcept {
  return run_now([=](cudaStream_t own) { return cudaMemsetAsync(memory, 0, bytes, own); });
}

cudaError_t upload_now(void* to, const void* from, std::size_t bytes) noexcept {
  return run_now([=](cudaStream_t own) { return cudaMemcpyAsync(to, from, bytes, cudaMemcpyDefault, own); });
}

cudaError_t set_symbol_now(const void* symbol, const void* value, std::size_t bytes) noexcept {
  return run_now(
      [=](cudaStream_t own) { return cudaMemcpyToSymbolAsync(symbol, value, bytes, 0, cudaMemcpyDefault, own); });
}

void* mapped_memory(std::size_t bytes, const char* site) {
  void* memory = nullptr;
  require(new_mapped_memory(bytes, memory), site, "cannot set up the GPU");
  return memory;
}

const DeviceInfo& current_device(const char* site) {
  static std::atomic<const DeviceInfo*> known[max_devices];
  int device = 0;
  require(get_device(device), site, "cannot use the GPU");
  if (const DeviceInfo* info = known[device].load(std::memory_order_acquire)) return *info;
  const auto read = [=](cudaDeviceAttr attribute) {
    int value = 0;
    require(cudaDeviceGetAttribute(&value, attribute, device), site, "cannot use the GPU");
    return value;
  };
  const auto* info =
      new DeviceInfo{device, read(cudaDevAttrMultiProcessorCount), read(cudaDevAttrMaxThreadsPerMultiProcessor),
                     read(cudaDevAttrComputeCapabilityMajor), read(cudaDevAttrComputeCapabilityMinor)};
  const DeviceInfo* none = nullptr;
  if (!known[device].compare_exchange_strong(none, info)) delete info;
  return *known[device].load();
}

cudaStream_t default_stream() noexcept { return chosen_stream; }
void set_default_stream(cudaStream_t stream) noexcept { chosen_stream = stream; }

void* scratch(Scratch slot, std::size_t bytes, cudaStream_t stream, const char* site) {
  const int device = current_device(site).ordinal;
  std::vector<ScratchBuffer>& buffers = thread_buffers().scratch;
  auto buffer = std::find_if(buffers.begin(), buffers.end(), [=](const ScratchBuffer& kept) {
    return kept.device == device && kept.stream == stream && kept.slot == slot;
  });
  if (buffer == buffers.end()) {
    buffer = buffers.insert(buffer, ScratchBuffer{device, stream, slot, Block{}, Block{}, 0});
    buffer->block.space = Space::device;
    buffer->block.device = device;
  }
  const Block& block = is_capturing(stream) ? graph_scratch(*buffer, bytes, site) : own_scratch(*buffer, bytes, site);
#ifdef CUF_CPU
  cpu::will_use({block.base, block.capacity, 1, true, false, false});
#endif
  return block.base;
}

void* mailbox(const char* site) {
  ThreadBuffers& buffers = thread_buffers();
  if (!buffers.mailbox) buffers.mailbox = mapped_memory(mailbox_bytes, site);
  return buffers.mailbox;
}

void* mailbox_if_possible() {
  ThreadBuffers& buffers = thread_buffers();
  if (!buffers.mailbox) {
    const KeepLastError keep;
    new_mapped_memory(mailbox_bytes, buffers.mailbox);
  }
  return buffers.mailbox;
}

void forget_stream(cudaStream_t stream) noexcept {
  if (chosen_stream == stream) chosen_stream = nullptr;
  registry::forget_stream(stream);
  std::vector<ScratchBuffer>& buffers = thread_buffers().scratch;
  const auto dropped =
      std::partition(buffers.begin(), buffers.end(), [=](const ScratchBuffer& kept) { return kept.stream != stream; });
  std::for_each(dropped, buffers.end(), drop);
  buffers.erase(dropped, buffers.end());
}

}  // namespace cuf
