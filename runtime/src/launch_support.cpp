// The parts of a launch that are kept out of the headers: grids, clusters and spilled parameters.
#include <cstring>
#include <cuf/launch.cuh>
#include <vector>

#include "captures.h"
#include "context.h"

namespace cuf {
namespace {

thread_local std::vector<char> spilled_parameters;

}  // namespace

::dim3 to_dim3(const std::int64_t (&extents)[3]) {
  const auto fit = [](std::int64_t extent) {
    return extent < 0 || extent > UINT32_MAX ? UINT32_MAX : unsigned(extent);
  };
  return ::dim3(fit(extents[0]), fit(extents[1]), fit(extents[2]));
}

::dim3 resident_grid(const void* function, const Launch& launch) {
  const ::dim3 block = to_dim3(launch.block);
  const double threads = double(block.x) * block.y * block.z;
  int blocks = 0;
  if (threads >= 1 && threads <= 1024) {
    cudaOccupancyMaxActiveBlocksPerMultiprocessor(&blocks, function, static_cast<int>(threads),
                                                  static_cast<std::size_t>(launch.shared_bytes));
  }
  // When no block fits, one block lets the launch itself fail, with the reason.
  return ::dim3(blocks > 0 ? static_cast<unsigned>(blocks * current_device(launch.site).multiprocessors) : 1);
}

void require_clusters(const Kernel& kernel, const Launch& launch) {
#if defined(CUF_CPU)
  static_cast<void>(kernel);
  static_cast<void>(launch);
#else
  const DeviceInfo& device = current_device(launch.site);
  int built_for = 0;
  cudaFuncAttributes attributes;
  if (cudaFuncGetAttributes(&attributes, kernel.variants[0]) == cudaSuccess) built_for = attributes.ptxVersion;
  if (built_for < 90) {
    stop(launch.site,
         "kernel '%s' has cluster_dims, which needs compute capability 9.0; it was built for %s and this GPU has %d.%d",
         kernel.name, kernel.built_for, device.major, device.minor);
  }
#endif
}

void Spill::reserve(std::size_t bytes) {
  spilled_parameters.resize(bytes);
  if (!is_capturing(launch_.stream)) {
    device_ = static_cast<char*>(scratch(Scratch::automatic_arrays, bytes, launch_.stream, launch_.site));
    return;
  }
  device_ = graph_memory(bytes, launch_.stream, launch_.site).base;
#if defined(CUF_CPU)
  cpu::will_use({device_, bytes, 1, false, false, false});
#endif
}

const void* Spill::add(const void* value, std::size_t bytes) {
  const std::size_t offset = used_;
  std::memcpy(spilled_parameters.data() + offset, value, bytes);
  used_ += (bytes + 7) / 8 * 8;
  return device_ + offset;
}

// A copy from ordinary memory has taken its bytes when it returns, so the buffer is free for the next launch.
// A captured one would read the buffer at each replay, so a graph's launch has memory of its own, which is set now.
void Spill::copy() {
  const char* const parameters = spilled_parameters.data();
  require(is_capturing(launch_.stream)
              ? upload_now(device_, parameters, used_)
              : cudaMemcpyAsync(device_, parameters, used_, cudaMemcpyHostToDevice, launch_.stream),
          launch_.site, "cannot pass the kernel its array bounds");
}

}  // namespace cuf
